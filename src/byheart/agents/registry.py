"""Loading the agents. A built-in one and a plugin are loaded in the same way, and a plugin is checked."""

import os
import re
from importlib import import_module

from byheart.agents.base import Agent
from byheart.agents.discovery import agent_ids, references
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.model import Event, Message, Problem
from byheart.privacy.redaction import redact_secrets

_VALID_ID = r"[a-z0-9][a-z0-9_-]{0,50}"
_LATEST_TIME = 1e14  # in milliseconds; a time in microseconds is beyond it


def is_plugin(agent_id: str) -> bool:
    return not references().get(agent_id, "").startswith("byheart.agents.")


def load_agent(agent_id: str) -> Agent:
    """Import one agent. Raises ``ByheartError`` for a broken plugin."""
    reference = references()[agent_id]
    try:
        return _import_agent(agent_id, reference)
    except (Exception, SystemExit) as error:
        raise ByheartError(
            f"The plugin {agent_id} is broken ({type(error).__name__}: {error}). Upgrade or remove it."
        ) from error


def _import_agent(agent_id: str, reference: str) -> Agent:
    module, _, name = reference.partition(":")
    agent = getattr(import_module(module), name.strip() or "AGENT")
    if isinstance(agent, type):
        agent = agent()
    if not isinstance(agent, Agent) or agent.id != agent_id or not re.fullmatch(_VALID_ID, agent_id):
        raise TypeError(
            "it must be a byheart.plugin.Agent whose id is the entry point's name, in a-z, 0-9 and dashes"
        )
    str(agent.name)  # raises if it has none
    return agent


def load_all(locations: Locations) -> tuple[list[Agent], list[Problem]]:
    """Import every agent. A broken plugin is reported and skipped."""
    agents, problems = [], []
    for agent_id in agent_ids():
        try:
            agent = load_agent(agent_id)
            homes = agent.homes(locations)
            if is_plugin(agent_id):
                _try_hook_settings(agent, homes[0])
            agents.append(agent)
        except Exception as error:  # noqa: BLE001 - a plugin may raise anything
            reason = redact_secrets(str(error.__cause__ or error))
            problems.append(Problem(f"the plugin {agent_id}", reason[:300]))
    return agents, problems


def _try_hook_settings(plugin: Agent, home: str) -> None:
    """Use what setup will use, so that a faulty plugin raises here and not halfway through setup."""
    os.fspath(plugin.hook_file(home))
    for hook in plugin.hooks:
        str(hook.event)


def checked(event: Event) -> Event:
    """Validate a plugin's event. One with a wrong type would be archived, and then fail every later refresh."""
    import msgspec  # slow, and a refresh that finds nothing new doesn't need it

    if not isinstance(event, Event):
        raise TypeError(f"a {type(event).__name__} is no event")
    if isinstance(event, Message) and isinstance(event.time, int | float):
        if not 0 <= event.time < _LATEST_TIME:
            raise ValueError("a message's time must be in milliseconds since 1970")
    return msgspec.convert(tuple(event), type(event))
