"""One pass of learning: import what is new, and work out the entities."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from byheart import folders
from byheart.agents.base import Agent
from byheart.agents.places import folders_near
from byheart.agents.registry import is_plugin
from byheart.archive import conversations, erasing, sources
from byheart.archive.store import Archive
from byheart.ingest.agent_memory import import_memories
from byheart.ingest.gate import ImportGate
from byheart.ingest.transcripts import Progress, TranscriptImport, problem_of
from byheart.knowledge import episode_builder
from byheart.locations import Locations
from byheart.model import Problem
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.projects.entities import EntityBuilder, Knowledge
from byheart.projects.landmarks import Landmarks
from byheart.projects.sites import Sites
from byheart.search.word_indexer import discard_search_indexes
from byheart.settings import Settings


class Report(NamedTuple):
    conversations: int  # that have new messages
    messages: int
    problems: list[Problem]  # met in this pass
    earlier_problems: list[Problem]  # in files that haven't changed since
    manifests: int = 0  # of the library, read in this pass


def learn(
    archive: Archive,
    locations: Locations,
    config: Settings,
    forgotten: Forgotten,
    everyone: list[Agent],
    only: list[str] | None,
    progress: Progress | None,
    when_stored: Callable[[int], None],
) -> tuple[Knowledge, Report]:
    """Import from the agents in ``only`` (by default, from all) and from the notes.

    ``when_stored`` is told how many messages are new, once they are committed and none will be erased.
    """
    chosen = [agent for agent in everyone if only is None or agent.id in only]
    homes = {agent.id: agent_homes(agent, locations, archive) for agent in everyone}
    marks = Landmarks(
        locations, [home for each in homes.values() for home in each], list(archive.facts("home"))
    )
    sites = Sites(archive, marks, forgotten)
    gate = ImportGate(locations, config.exclude, forgotten, sites)
    is_excluded = gate.excludes_folder
    transcripts = TranscriptImport(archive, locations, gate)
    problems = transcripts.problems
    known = cache(lambda: [each for each in project_folders(archive, locations) if not is_excluded(each)])
    files: list[tuple[Agent, str]] = []
    for agent in chosen:
        with _guarded(agent, forgotten, problems):
            files += [(agent, path) for home in homes[agent.id] for path in agent.transcripts(home)]
            files += [(agent, path) for path in agent.project_transcripts(locations, known)]
    transcripts.run(files, progress)
    for agent in chosen:
        with _guarded(agent, forgotten, problems):
            problems += import_memories(archive, gate, agent, homes[agent.id])
    if config.retention_days and erasing.expire(archive, config.retention_days):
        discard_search_indexes(locations)
    else:
        when_stored(transcripts.writer.added)
    episode_builder.update(archive)
    builder = EntityBuilder(archive, locations, config, forgotten, sites, marks, is_excluded)
    knowledge = builder.build({agent.id: agent.name for agent in everyone}, problems)
    reported = {problem.path for problem in problems}
    earlier = [
        problem
        for source in sources.with_bad_lines(archive)
        if (problem := problem_of(source)) and source.path not in reported and os.path.exists(source.path)
    ]
    return knowledge, Report(
        len(transcripts.writer.conversations), transcripts.writer.added, problems, earlier
    )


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
