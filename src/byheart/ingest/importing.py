"""One import: finding the agents' files, and storing what is new in them."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from byheart import folders
from byheart.agents.base import Agent
from byheart.agents.places import folders_near
from byheart.agents.registry import is_plugin
from byheart.archive import conversations, sources
from byheart.archive.store import Archive
from byheart.ingest.agent_memory import import_memories
from byheart.ingest.gate import ImportGate
from byheart.ingest.transcripts import Progress, TranscriptImport, problem_of
from byheart.locations import Locations
from byheart.model import Problem
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact


class Imported(NamedTuple):
    conversations: int  # that have new messages
    messages: int
    problems: list[Problem]  # met in this import
    earlier_problems: list[Problem]  # in files that haven't changed since


def import_history(
    archive: Archive, locations: Locations, gate: ImportGate, agents: list[Agent], progress: Progress | None
) -> Imported:
    """Store what is new in the agents' transcripts and memory files. The messages are committed."""

    @cache
    def known_folders() -> list[str]:
        return [folder for folder in project_folders(archive, locations) if not gate.excludes_folder(folder)]

    homes = {agent.id: agent_homes(agent, locations, archive) for agent in agents}
    transcripts = TranscriptImport(archive, locations, gate)
    problems = transcripts.problems
    files: list[tuple[Agent, str]] = []
    for agent in agents:
        with _guarded(agent, gate.forgotten, problems):
            files += [(agent, path) for home in homes[agent.id] for path in agent.transcripts(home)]
            files += [(agent, path) for path in agent.project_transcripts(locations, known_folders)]
    transcripts.run(files, progress)
    for agent in agents:
        with _guarded(agent, gate.forgotten, problems):
            problems += import_memories(archive, gate, agent, homes[agent.id])
    writer = transcripts.writer
    return Imported(len(writer.conversations), writer.added, problems, _earlier_problems(archive, problems))


def _earlier_problems(archive: Archive, reported: list[Problem]) -> list[Problem]:
    reported_paths = {problem.path for problem in reported}
    earlier = []
    for source in sources.with_bad_lines(archive):
        problem = problem_of(source)
        if problem and source.path not in reported_paths and os.path.exists(source.path):
            earlier.append(problem)
    return earlier


@contextmanager
def _guarded(agent: Agent, forgotten: Forgotten, problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not is_plugin(agent.id) or isinstance(error, sqlite3.Error):
            raise
        problems.append(Problem(f"the plugin {agent.id}", redact(repr(error), forgotten)[:300]))


def project_folders(archive: Archive, locations: Locations) -> list[str]:
    """Those that agents have worked in, with the folders above them, and those found near the home."""
    visited: set[str] = set()
    level = {each for each in conversations.visited_folders(archive) if each.strip("/")}
    while level:  # they share most of the folders above them
        visited |= level
        level = set(filter(None, map(folders.parent, level))) - visited
    return sorted(visited.union(folders_near(locations.user_home)))


def agent_homes(agent: Agent, locations: Locations, archive: Archive) -> list[str]:
    """Its home, and any other that setup has wired: one agent's hook doesn't see the other's variables."""
    wired = [home for home, agent_id in archive.facts("wired").items() if agent_id == agent.id]
    return [home for home in dict.fromkeys([*agent.homes(locations), *wired]) if os.path.exists(home)]
