"""One import: finding the agents' files, and storing what is new in them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from byheart import folders, mounts
from byheart.agents.base import Agent
from byheart.agents.places import folders_near
from byheart.archive import agent_files, conversations
from byheart.archive.store import Archive
from byheart.ingest import hearsay
from byheart.ingest.agent_memory import import_memories
from byheart.ingest.changes import (
    Progress,
    Transcript,
    changed_files,
    is_plugins_fault,
    problem_of,
    touched_since,
)
from byheart.ingest.gate import ImportGate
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
    archive: Archive,
    locations: Locations,
    gate: ImportGate,
    agents: list[Agent],
    progress: Progress | None,
    since: int = 0,
) -> Imported:
    """Store what is new in the agents' transcripts and memory files. The messages are committed.

    With ``since``, a time in nanoseconds, only the files that have been touched since then are looked into.
    """

    @cache
    def known_folders() -> list[str]:
        found = project_folders(archive, locations)
        mounts.ask(found)
        return [folder for folder in found if folders.answers(folder) and not gate.excludes_folder(folder)]

    homes = {agent.id: agent_homes(agent, locations, archive) for agent in agents}
    problems: list[Problem] = []
    transcripts = []
    for agent in agents:
        with _reporting_plugin_failure(agent, gate.forgotten, problems):
            paths = [path for home in homes[agent.id] for path in agent.transcripts(home)]
            if since:
                paths = list(touched_since(paths, since))
            if homes[agent.id] or not since:  # this looks into every project
                paths += agent.project_transcripts(locations, known_folders)
            transcripts += [Transcript(agent, path) for path in paths]

    hearsay.reconsider(archive, gate)
    changed = changed_files(archive, gate, transcripts)
    grown_conversations = new_messages = 0
    if changed:
        from byheart.ingest.transcripts import TranscriptImport  # it loads msgspec, which is slow

        transcript_import = TranscriptImport(archive, locations, gate, progress)
        transcript_import.run(changed)
        problems += transcript_import.problems
        grown_conversations = len(transcript_import.writer.grown_conversations)
        new_messages = transcript_import.writer.new_messages

    for agent in agents:
        with _reporting_plugin_failure(agent, gate.forgotten, problems):
            problems += import_memories(archive, gate, agent, homes[agent.id])
    gate.judge.remember_copies()

    return Imported(
        conversations=grown_conversations,
        messages=new_messages,
        problems=problems,
        earlier_problems=[] if since else _earlier_problems(archive, problems),
    )


def agent_homes(agent: Agent, locations: Locations, archive: Archive) -> list[str]:
    """The agent's homes that exist, with those that setup has wired: another agent's hook lacks its variables."""
    wired = [home for home, agent_id in archive.facts("wired").items() if agent_id == agent.id]
    homes = dict.fromkeys([*agent.homes(locations), *wired])
    return [home for home in homes if os.path.exists(home)]


def project_folders(archive: Archive, locations: Locations) -> list[str]:
    """The folders that agents have worked in, the folders above them, and those found near the home."""
    found: set[str] = set()
    for visited in conversations.visited_folders(archive):
        folder = visited
        while folder.strip("/") and folder not in found:  # they share most of the folders above them
            found.add(folder)
            folder = folders.parent(folder)
    found.update(folders_near(locations.user_home))
    return sorted(found)


@contextmanager
def _reporting_plugin_failure(agent: Agent, forgotten: Forgotten, problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not is_plugins_fault(agent, error):
            raise
        problems.append(Problem(f"the plugin {agent.id}", redact(repr(error), forgotten)[:300]))


def _earlier_problems(archive: Archive, reported: list[Problem]) -> list[Problem]:
    reported_paths = {problem.path for problem in reported}
    earlier = []
    for source in agent_files.sources_with_bad_lines(archive):
        problem = problem_of(source)
        if problem and source.path not in reported_paths and _is_there(source.path):
            earlier.append(problem)
    return earlier


def _is_there(path: str) -> bool:
    return folders.answers(path) and os.path.exists(path)
