"""Importing the agents' own memory files."""

import os
from functools import cache

from byheart import folders
from byheart.agents.base import Agent
from byheart.archive import conversations, memories, sources
from byheart.archive.sources import Source
from byheart.archive.store import Archive
from byheart.files import UnreadableFile, read_text
from byheart.ingest.gate import ImportGate
from byheart.locations import digest, stamp
from byheart.model import AgentMemory, Problem
from byheart.privacy.redaction import redact

MAX_BYTES = 16 * 1024 * 1024


def import_memories(archive: Archive, gate: ImportGate, agent: Agent, homes: list[str]) -> list[Problem]:
    present, problems = set(), []
    visited = cache(lambda: conversations.visited_folders(archive))
    for file in (file for home in homes for file in agent.memory_files(home, visited)):
        if file.folder and gate.excludes_folder(file.folder):
            continue
        key, current = (
            digest(file.path),
            digest("\0".join((stamp(file.path), file.folder, *gate.excluded_globs))),
        )
        present.add(key)
        known = sources.load(archive, key)
        if known and known.stamp == current and not known.error:
            continue
        source = Source(key, redact(file.path, gate.forgotten), current)
        try:
            text = redact(read_text(file.path, MAX_BYTES), gate.forgotten)
            modified = int(os.path.getmtime(file.path) * 1000)
        except (UnreadableFile, OSError) as error:
            source = source._replace(error=str(error))
            problems.append(Problem(source.path, source.error))
        else:
            passages: list[AgentMemory] = []
            for passage in agent.memories(file, text):
                folder = folders.normal(passage.folder)
                off = gate.excludes_conversation(agent.id, passage.session_id)
                if not off and not (folder and gate.excludes_folder(folder)):
                    passages.append(passage._replace(folder=redact(folder, gate.forgotten)))
            memories.replace(archive, key, agent.id, source.path, modified, passages)
        sources.save(archive, source)
    memories.retire_all_but(archive, agent.id, present)
    return problems
