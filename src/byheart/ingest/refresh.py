"""One pass of learning: import what is new, work out the entities, and publish them to the hook."""

import os
from functools import cache
from typing import NamedTuple

from byheart import folders, settings
from byheart.agents import agent_ids, load_agent
from byheart.agents.base import Agent
from byheart.archive import sources, store
from byheart.archive.store import Archive
from byheart.ingest import episodes
from byheart.ingest.agent_memory import import_memories
from byheart.ingest.entities import EntityBuilder
from byheart.ingest.landmarks import Landmarks
from byheart.ingest.sites import Sites
from byheart.ingest.transcripts import Progress, TranscriptImport, problem_of
from byheart.locations import Locations
from byheart.model import Problem
from byheart.recognition import indexer
from byheart.recognition.masking import Masker


class Report(NamedTuple):
    conversations: int  # that have new messages
    messages: int
    problems: list[Problem]  # met in this pass
    earlier_problems: list[Problem]  # in files that haven't changed since


def refresh(
    locations: Locations, agents: list[str] | None = None, progress: Progress | None = None
) -> Report:
    """Import from ``agents`` (by default, all) and from the notes. Returns when the hook can see the result."""
    everyone = [load_agent(agent_id) for agent_id in agent_ids()]
    chosen = [agent for agent in everyone if agents is None or agent.id in agents]
    with store.writing(locations) as archive:
        # Read under the lock: the wait for it may have been long.
        config = settings.load(locations)
        homes = {agent.id: agent_homes(agent, locations, archive) for agent in everyone}
        marks = Landmarks(locations, [home for each in homes.values() for home in each])
        sites = Sites(archive, marks)

        @cache
        def is_excluded(folder: str) -> bool:
            globs = config.exclude
            return bool(globs) and (
                folders.selects(globs, folder) or folders.selects(globs, sites.peek(folder).root)
            )

        transcripts = TranscriptImport(archive, locations, config.exclude, is_excluded)
        transcripts.run(((agent, home) for agent in chosen for home in homes[agent.id]), progress)
        problems = transcripts.problems
        for agent in chosen:
            problems += import_memories(
                archive, locations, agent, homes[agent.id], config.exclude, is_excluded
            )
        episodes.update(archive)

        names = {agent.id: agent.name for agent in everyone}
        entities, pins = EntityBuilder(archive, locations, config, sites, marks, is_excluded).build(
            names, problems
        )
        archive.commit()
        masker = Masker(entities, config.access)
        indexer.publish(locations, config, [*map(masker.entity, entities)], [*map(masker.pin, pins)], names)

        reported = {problem.path for problem in problems}
        earlier = [
            problem
            for source in sources.with_bad_lines(archive)
            if (problem := problem_of(source)) and source.path not in reported and os.path.exists(source.path)
        ]
        return Report(len(transcripts.writer.conversations), transcripts.writer.added, problems, earlier)


def agent_homes(agent: Agent, locations: Locations, archive: Archive) -> list[str]:
    """Its home, and any other that setup has wired: one agent's hook doesn't see the other's variables."""
    wired = [home for home, agent_id in archive.facts("wired").items() if agent_id == agent.id]
    return [home for home in dict.fromkeys([agent.home(locations), *wired]) if os.path.isdir(home)]
