"""Finding the agents. A built-in one and a plugin are each a reference like "module:AGENT", loaded in one way."""

import os
import re
import sys
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from byheart.agents import built_in, module_of
from byheart.errors import ByheartError

if TYPE_CHECKING:
    from byheart.agents.base import Agent
    from byheart.locations import Locations
    from byheart.model import Event, Problem

GROUP = "byheart.agents"


@cache
def references() -> dict[str, str]:
    """By agent id. A plugin can't take a built-in one's."""
    found = {agent_id: f"{module_of(agent_id, 'agent')}:AGENT" for agent_id in built_in("agent")}
    if _any_plugin():
        from importlib.metadata import entry_points

        for point in entry_points(group=GROUP):
            found.setdefault(point.name, point.value)
    return found


def _any_plugin() -> bool:
    """Importing importlib.metadata takes longer than this, and every command asks."""
    for folder in filter(os.path.isdir, sys.path):
        for name in (each for each in os.listdir(folder) if each.endswith((".dist-info", ".egg-info"))):
            try:
                with open(os.path.join(folder, name, "entry_points.txt"), "rb") as file:
                    if f"[{GROUP}]".encode() in file.read():
                        return True
            except OSError:
                continue
    return False


def is_plugin(agent_id: str) -> bool:
    return not references().get(agent_id, "").startswith(f"{GROUP}.")


def load(agent_id: str) -> "Agent":
    from byheart.agents.base import Agent

    module, _, name = references()[agent_id].partition(":")
    try:
        agent = getattr(import_module(module), name.strip() or "AGENT")
        agent = agent() if isinstance(agent, type) else agent
        if (
            not isinstance(agent, Agent)
            or agent.id != agent_id
            or not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,50}", agent_id)
        ):
            raise TypeError(
                "it must be a byheart.plugin.Agent whose id is the entry point's name, in a-z, 0-9 and dashes"
            )
        str(agent.name)
    except (Exception, SystemExit) as error:
        raise ByheartError(
            f"The plugin {agent_id} is broken ({type(error).__name__}: {error}). Upgrade or remove it."
        ) from error
    return agent


def load_all(locations: "Locations") -> "tuple[list[Agent], list[Problem]]":
    """A broken plugin is reported and skipped."""
    from byheart.model import Problem
    from byheart.privacy.redaction import redact

    agents, problems = [], []
    for agent_id in references():
        try:
            agent = load(agent_id)
            homes = agent.homes(locations)
            if is_plugin(agent_id):  # these raise here, and not later in setup
                os.fspath(agent.hook_file(homes[0]))
                [hook.event for hook in agent.hooks]
            agents.append(agent)
        except Exception as error:  # noqa: BLE001 - a plugin may raise anything
            problems.append(Problem(f"the plugin {agent_id}", redact(str(error.__cause__ or error))[:300]))
    return agents, problems


def checked(event: "Event") -> "Event":
    """A plugin's. One of the wrong types would be archived, and then fail every later refresh."""
    import msgspec

    from byheart.model import Event, Message

    if not isinstance(event, Event):
        raise TypeError(f"a {type(event).__name__} is no event")
    if isinstance(event, Message) and isinstance(event.time, int | float) and not 0 <= event.time < 1e14:
        raise ValueError("a message's time must be in milliseconds since 1970")
    return msgspec.convert(tuple(event), type(event))
