"""Importing the agents' own memory files."""

import os
from collections.abc import Iterator
from functools import cache

from byheart import folders
from byheart.agents.base import Agent
from byheart.agents.reading import MemoryFile
from byheart.archive import agent_files, conversations
from byheart.archive.agent_files import Source
from byheart.archive.store import Archive
from byheart.files import UnreadableFile, read_text
from byheart.ingest.gate import ImportGate
from byheart.locations import digest, stamp
from byheart.model import AgentMemory, Problem
from byheart.privacy.redaction import redact

MAX_BYTES = 16 * 1024 * 1024


def import_memories(archive: Archive, gate: ImportGate, agent: Agent, homes: list[str]) -> list[Problem]:
    """Store an agent's memory files that have changed, and retire the memories of those that are gone."""
    present_keys = set()
    problems = []
    for file in _memory_files(archive, gate, agent, homes):
        # The exclusions are in the stamp because they decide which passages are stored.
        current_stamp = digest("\0".join((stamp(file.path), file.folder, *gate.excluded_globs)))
        key = digest(file.path)
        present_keys.add(key)
        if gate.kept_out.has_file(folders.normal(file.path), gate.excluded_globs):
            continue  # what it held before stays
        known = agent_files.load_source(archive, key)
        if known and known.stamp == current_stamp and not known.error:
            continue
        source = Source(key, redact(file.path, gate.forgotten), current_stamp)
        try:
            text = redact(read_text(file.path, MAX_BYTES), gate.forgotten)
            modified = int(os.path.getmtime(file.path) * 1000)
        except (UnreadableFile, OSError) as error:
            source = source._replace(error=str(error))
            problems.append(Problem(source.path, source.error))
        else:
            passages = _admitted_passages(gate, agent, file, text)
            agent_files.replace_memories(archive, source, agent.id, modified, passages)
        agent_files.save_source(archive, source)
    agent_files.retire_memories(archive, agent.id, present_keys)
    return problems


def _memory_files(archive: Archive, gate: ImportGate, agent: Agent, homes: list[str]) -> Iterator[MemoryFile]:
    visited_folders = cache(lambda: conversations.visited_folders(archive))
    for home in homes:
        for file in agent.memory_files(home, visited_folders):
            if not (file.folder and gate.excludes_folder(file.folder)):
                yield file


def _admitted_passages(gate: ImportGate, agent: Agent, file: MemoryFile, text: str) -> list[AgentMemory]:
    passages = []
    for passage in agent.memories(file, text):
        folder = folders.normal(passage.folder)
        if gate.excludes_conversation(agent.id, passage.session_id):
            continue
        if gate.kept_out.mark_of(agent.id, passage.session_id):
            continue
        if folder and gate.excludes_folder(folder):
            continue
        session_id = redact(passage.session_id, gate.forgotten)
        passages.append(passage._replace(folder=redact(folder, gate.forgotten), session_id=session_id))
    return passages
