"""What every step of the pipeline works with."""

import os
from typing import NamedTuple

from byheart import folders, mounts, settings
from byheart.agents import registry
from byheart.agents.base import Agent
from byheart.archive.store import Archive
from byheart.library.folder import LibraryFolder
from byheart.locations import Locations, digest
from byheart.model import Problem
from byheart.privacy import forgotten
from byheart.privacy.forgotten import Forgotten
from byheart.settings import Settings


class Workspace(NamedTuple):
    """The open archive, with the owner's settings and the agents as they were when the write lock was taken."""

    locations: Locations
    archive: Archive
    settings: Settings
    forgotten: Forgotten
    agents: list[Agent]
    broken_plugins: list[Problem]
    library: LibraryFolder

    def agent_names(self) -> dict[str, str]:
        return {agent.id: agent.name for agent in self.agents}


def load_workspace(locations: Locations, archive: Archive) -> Workspace:
    """Read the settings and what is forgotten. Call it under the write lock, as the wait for that may be long."""
    mounts.start_anew()
    gone = forgotten.load(locations.forgotten)
    home = folders.normal(locations.user_home)
    earlier_homes = _note_current(archive, "home", home)
    config = settings.load(locations, cached=True).also_under(home, earlier_homes)
    agents, broken_plugins = registry.load_all(locations)
    mark = _manifest_mark(locations)
    earlier_marks = _note_current(archive, "mark", mark)
    library = LibraryFolder(
        locations.library(config.library), locations.withheld, (mark, *earlier_marks), locations.received
    )
    return Workspace(locations, archive, config, gone, agents, broken_plugins, library)


def _note_current(archive: Archive, topic: str, current: str) -> list[str]:
    """Record a value that changes when the memory is moved, and return the values that it had before."""
    known = archive.facts(topic)
    if current not in known:
        archive.set_fact(topic, current, True)
    return sorted(known.keys() - {current})


def _manifest_mark(locations: Locations) -> str:
    """What tells this memory's manifests from others'.

    It isn't random, so that a memory made anew in the same place still knows its files.
    """
    machine = os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME", "")
    return digest(f"{machine}\0{locations.home}")[:12]
