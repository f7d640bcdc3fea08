"""Putting our hooks and our MCP server into the agents' settings, and taking them out."""

import os
import shlex
import sqlite3
import sys
import sysconfig
from collections.abc import Callable
from typing import NamedTuple

from byheart.agents.base import Agent
from byheart.agents.formats.hook_settings import Hook
from byheart.agents.registry import is_plugin, load_agent, load_all
from byheart.agents.settings_files import LAUNCHER, Commands, Edit, SettingsFile
from byheart.archive import store
from byheart.errors import ByheartError
from byheart.ingest.importing import agent_homes
from byheart.locations import Locations


class Change(NamedTuple):
    """What setup or uninstall would do to one settings file."""

    agent: Agent
    home: str
    edit: Edit
    needed: bool
    refusal: str = ""  # why the file has to be left alone


def all_agents(locations: Locations, only: list[str] | None = None) -> list[Agent]:
    return [*map(load_agent, only)] if only else load_all(locations)[0]


def present_agents(locations: Locations, only: list[str] | None = None) -> list[Agent]:
    return [agent for agent in all_agents(locations, only) if _homes(agent, locations)]


def _homes(agent: Agent, locations: Locations) -> list[str]:
    return list(filter(os.path.exists, agent.homes(locations)))


def hook_command(agent: Agent, locations: Locations) -> str:
    """One command for all of an agent's events. It stays the same from release to release.

    Exit status 2 from a hook erases the user's prompt, and is what Python gives when the
    launcher has been removed; hence ``|| exit 0``.
    """
    return f"{shell_line(_hook_arguments(agent, locations), windows=os.name == 'nt')} || exit 0"


def _hook_arguments(agent: Agent, locations: Locations) -> list[str]:
    arguments = [
        sys.executable,
        "-IS",
        _launcher(),
        f"{agent.id}:{agent.dialect}" if is_plugin(agent.id) else agent.id,
    ]
    return (
        arguments
        if locations.home == os.path.join(locations.user_home, ".byheart")
        else [*arguments, locations.home]
    )


def shell_line(arguments: list[str], *, windows: bool) -> str:
    if not windows:
        return shlex.join(arguments)
    # Both bash and cmd may run it there. Bash would eat backslashes, and cmd knows no single quotes.
    paths = (argument.replace("\\", "/") for argument in arguments)
    return " ".join(path if shlex.quote(path) == path else f'"{path}"' for path in paths)


def _launcher() -> str:
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    for folder in (
        os.path.dirname(sys.executable),
        *(sysconfig.get_path("scripts", each) for each in schemes),
    ):
        if os.path.isfile(path := os.path.join(folder, LAUNCHER)):
            return path
    raise ByheartError(f"{LAUNCHER} is missing from this installation. Install byheart again.")


def commands(agent: Agent, locations: Locations) -> Commands:
    # -P and -E: the project's folder and its PYTHONPATH must not supply our modules.
    server = [sys.executable, "-P", "-E", "-m", "byheart", "serve"]
    moved = locations.home != os.path.join(locations.user_home, ".byheart")
    return Commands(
        hook_command(agent, locations),
        server,
        {"BYHEART_HOME": locations.home} if moved else {},
        _hook_arguments(agent, locations),
    )


def plan_setup(locations: Locations, agents: list[Agent]) -> list[Change]:
    return _plan(
        locations,
        [(agent, home) for agent in agents for home in _homes(agent, locations)],
        SettingsFile.lacks,
    )


def plan_uninstall(locations: Locations) -> list[Change]:
    return _plan(locations, [*wired_homes(locations), *_of_lost_plugins(locations)], SettingsFile.has)


class _LostPlugin(Agent):
    """One that was removed, or has broken, since setup. Its home stands for the file that has its hooks."""

    hooks = (Hook(""),)

    def __init__(self, agent_id: str) -> None:
        self.id = self.name = agent_id

    def home(self, locations: Locations) -> str:
        return ""

    def hook_file(self, home: str) -> str:
        return home


def _of_lost_plugins(locations: Locations) -> list[tuple[Agent, str]]:
    working = {agent.id for agent in all_agents(locations)}
    try:
        with store.open_nonblocking(locations) as archive:
            return [
                (_LostPlugin(each), path)
                for path, each in archive.facts("hooked").items()
                if each not in working
            ]
    except (ByheartError, sqlite3.Error):
        return []


def _plan(
    locations: Locations, homes: list[tuple[Agent, str]], needed: Callable[[SettingsFile, Edit], bool]
) -> list[Change]:
    changes: list[Change] = []
    for agent, home in homes:
        for edit in agent.edits(home, locations, commands(agent, locations)):
            if any(edit.path == each.edit.path for each in changes):
                continue  # two of an agent's homes may lead to one file
            try:
                changes.append(Change(agent, home, edit, needed(SettingsFile(edit.path), edit)))
            except ByheartError as error:
                changes.append(Change(agent, home, edit, False, str(error)))
    return changes


def wire(locations: Locations, change: Change) -> None:
    # Read again: the agent may have written to it while the user was looking at the plan.
    SettingsFile(change.edit.path).install(change.edit)
    with store.writing(locations) as archive:
        archive.set_fact("wired", change.home, change.agent.id)
        if is_plugin(change.agent.id):
            archive.set_fact("hooked", change.edit.path, change.agent.id)


def unwire(change: Change) -> None:
    SettingsFile(change.edit.path).uninstall(change.edit)


def wired_homes(locations: Locations) -> list[tuple[Agent, str]]:
    """Every agent home that may hold our hooks. A damaged archive mustn't stand in the way of removing them."""
    agents = all_agents(locations)
    if os.path.exists(locations.archive):
        try:
            with store.writing(locations) as archive:
                return [(agent, home) for agent in agents for home in agent_homes(agent, locations, archive)]
        except ByheartError:
            pass
    return [(agent, home) for agent in agents for home in _homes(agent, locations)]
