"""Setup and uninstall: putting our hooks, our MCP server and our skill into the agents' settings, and taking them out."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from byheart import settings
from byheart.agents.base import Agent
from byheart.agents.formats.hook_settings import Hook
from byheart.agents.registry import is_plugin, load_agent, load_all
from byheart.agents.settings_files import BACKUP_SUFFIX, Edit, SettingsFile
from byheart.archive import store
from byheart.errors import ByheartError
from byheart.ingest.importing import agent_homes
from byheart.install.launching import commands
from byheart.install.skill import SkillFile
from byheart.locations import Locations

# The archive's facts: the agent of each home that setup has wired, and the plugin of each file that it has hooked.
_WIRED, _HOOKED = "wired", "hooked"
# An agent's state, as ``byheart status --json`` gives it.
WIRED, NEEDS_ATTENTION, NOT_WIRED = "wired", "needs attention", "not wired"


class AgentHome(NamedTuple):
    agent: Agent
    folder: str


class Change(NamedTuple):
    """What setup or uninstall would do to one settings file."""

    agent: Agent
    home: str
    edit: Edit
    needed: bool
    refusal: str = ""  # why the file has to be left alone

    def backup_path(self) -> str:
        """Where setup keeps the file as it was; "" if there is no file yet."""
        return self.edit.path + BACKUP_SUFFIX if os.path.exists(self.edit.path) else ""


class SetupPlan(NamedTuple):
    looked_for: list[Agent]
    found: list[Agent]
    changes: list[Change]
    library: str  # the folder that the manifests will go to


def plan_setup(locations: Locations, only: list[str] | None = None) -> SetupPlan:
    """Work out what setup would do, for all agents or ``only`` some. Nothing is changed."""
    # First, because a mistake in config.toml is better heard of before anything else.
    library = library_folder(locations)
    agents = _agents(locations, only)
    homes = _existing_homes(agents, locations)
    found = [agent for agent in agents if any(home.agent is agent for home in homes)]
    return SetupPlan(agents, found, _plan(locations, homes, SettingsFile.lacks), library)


def plan_uninstall(locations: Locations, only: list[str] | None = None) -> list[Change]:
    """List the settings files that have our entries, or that can't be read. Nothing is changed."""
    homes = wired_homes(locations) + _homes_of_lost_plugins(locations)
    leaving = [home for home in homes if not only or home.agent.id in only]
    # Several agents read one copy of the skill, and VS Code runs Copilot CLI's hooks.
    shared = {edit.path for agent, folder in leaving for edit in edits_of(agent, folder, locations)}
    staying = [home for home in homes if home not in leaving and _is_wired(locations, home, shared)]
    still_used = {edit.path for agent, folder in staying for edit in edits_of(agent, folder, locations)}
    changes = [
        change for change in _plan(locations, leaving, SettingsFile.has) if change.edit.path not in still_used
    ]
    return [change for change in changes if change.needed or change.refusal]


def edits_of(agent: Agent, home: str, locations: Locations) -> list[Edit]:
    """All that setup writes for one of an agent's homes."""
    edits = agent.edits(home, locations, commands(agent, locations))
    skills = agent.skills_folder(home, locations)
    return [*edits, SkillFile(skills)] if skills else edits


def _is_wired(locations: Locations, home: AgentHome, shared: set[str]) -> bool:
    """Whether setup has wired a home. A file that another agent has too doesn't show that."""
    changes = _plan(locations, [home], SettingsFile.has)
    own = [change for change in changes if change.edit.path not in shared]
    return any(change.needed for change in own if not isinstance(change.edit, SkillFile))


def wiring_states(locations: Locations) -> dict[Agent, str]:
    """Tell for each agent on this machine how far setup has wired it. Nothing is run or changed."""
    states = {}
    for agent in _agents(locations):
        homes = _existing_homes([agent], locations)
        if homes:
            states[agent] = _state_of(locations, homes)
    return states


def _state_of(locations: Locations, homes: list[AgentHome]) -> str:
    if not any(_is_wired(locations, home, set()) for home in homes):
        return NOT_WIRED
    is_lacking = any(
        change.needed or change.refusal for change in _plan(locations, homes, SettingsFile.lacks)
    )
    return NEEDS_ATTENTION if is_lacking or any(map(_has_a_problem, homes)) else WIRED


def _has_a_problem(home: AgentHome) -> bool:
    try:
        return any(check.level == "problem" for check in home.agent.check(home.folder))
    except ByheartError:
        return True


def create_home(locations: Locations) -> None:
    """Make byheart's home, with a folder for notes and a ``config.toml``."""
    locations.create(locations.notes)
    settings.create_template(locations)
    settings.keep_library(locations)


def wire(locations: Locations, change: Change) -> None:
    """Add our entries to one settings file. Raises ``ByheartError``."""
    with _applying(change) as file:
        file.install(change.edit)
        with store.writing(locations) as archive:
            archive.set_fact(_WIRED, change.home, change.agent.id)
            if is_plugin(change.agent.id):
                archive.set_fact(_HOOKED, change.edit.path, change.agent.id)


def unwire(change: Change) -> None:
    """Take our entries out of one settings file. Raises ``ByheartError``."""
    with _applying(change) as file:
        file.uninstall(change.edit)
    if isinstance(change.edit, SkillFile):
        change.edit.remove_empty_folders()


def library_folder(locations: Locations) -> str:
    """Find the library by the settings. Raises ``ByheartError`` if they are broken."""
    return locations.library(settings.load(locations).library)


def wired_homes(locations: Locations) -> list[AgentHome]:
    """List every agent home that may hold our hooks."""
    agents = _agents(locations)
    if os.path.exists(locations.archive):
        # A damaged archive mustn't stand in the way of removing them.
        with suppress(ByheartError), store.writing(locations) as archive:
            return [
                AgentHome(agent, folder)
                for agent in agents
                for folder in agent_homes(agent, locations, archive)
            ]
    return _existing_homes(agents, locations)


@contextmanager
def _applying(change: Change) -> Iterator[SettingsFile]:
    """Read a change's file again: the agent may have written to it while the user was looking at the plan."""
    if change.refusal:
        raise ByheartError(change.refusal)
    try:
        yield SettingsFile(change.edit.path)
    except OSError as error:
        raise ByheartError(
            f"{change.edit.path} was left alone: {error.strerror}. Make it writable and run this again."
        ) from error


def _agents(locations: Locations, only: list[str] | None = None) -> list[Agent]:
    """Load the agents. A broken plugin is an error only if it was asked for."""
    if only:
        return [load_agent(agent_id) for agent_id in only]
    agents, _ = load_all(locations)
    return agents


def _existing_homes(agents: list[Agent], locations: Locations) -> list[AgentHome]:
    homes = []
    for agent in agents:
        homes += [AgentHome(agent, folder) for folder in agent.homes(locations) if os.path.exists(folder)]
    return homes


def _plan(
    locations: Locations, homes: list[AgentHome], is_needed: Callable[[SettingsFile, Edit], bool]
) -> list[Change]:
    changes: dict[str, Change] = {}
    for agent, folder in homes:
        for edit in edits_of(agent, folder, locations):
            if edit.path in changes:
                continue  # two of an agent's homes may lead to one file
            try:
                changes[edit.path] = Change(agent, folder, edit, is_needed(SettingsFile(edit.path), edit))
            except ByheartError as error:
                changes[edit.path] = Change(agent, folder, edit, needed=False, refusal=str(error))
    return list(changes.values())


class _LostPlugin(Agent):
    """A plugin that was removed, or has broken, since setup. Its home stands for the file that has its hooks."""

    hooks = (Hook(""),)

    def __init__(self, agent_id: str) -> None:
        self.id = agent_id
        self.name = agent_id

    def home(self, locations: Locations) -> str:
        return ""

    def hook_file(self, home: str) -> str:
        return home


def _homes_of_lost_plugins(locations: Locations) -> list[AgentHome]:
    working = {agent.id for agent in _agents(locations)}
    try:
        with store.open_nonblocking(locations) as archive:
            hooked = archive.facts(_HOOKED)
    except (ByheartError, sqlite3.Error):
        return []
    return [
        AgentHome(_LostPlugin(agent_id), path) for path, agent_id in hooked.items() if agent_id not in working
    ]
