"""All that is specific to one agent lives in its folder here, or in a plugin.

A folder has ``agent.py`` with an ``AGENT`` (see ``base.Agent``) and, if the agent has hooks, ``dialect.py`` with a
``DIALECT`` (see ``dialect.Dialect``). They are apart because the hook loads only the second. An agent that also runs
another's hooks says so in ``guest.py``.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from byheart.agents.dialect import Dialect
    from byheart.locations import Locations

_HERE = os.path.dirname(__file__)


def built_in(part: str) -> list[str]:
    """The ids of the built-in agents that have this module."""
    names = (
        name for name in os.listdir(_HERE) if "." not in name and os.path.isfile(f"{_HERE}/{name}/{part}.py")
    )
    return sorted(name.replace("_", "-") for name in names)


def module_of(agent_id: str, part: str) -> str:
    return f"{__name__}.{agent_id.replace('-', '_')}.{part}"


def speaker(named: str, payload: dict[str, object], locations: "Locations") -> "tuple[str, Dialect] | None":
    """The agent that is running the hook, and its dialect. None if that agent's own hook will answer.

    ``named`` is from the hook's command: an id, or for a plugin "id:module", so that the hook needn't look for it.
    """
    agent_id, is_plugin, module = named.partition(":")
    for host in built_in("guest"):
        guest = _module(module_of(host, "guest"))
        if agent_id in guest.RUNS_HOOKS_OF and guest.is_running(payload, locations.environ):
            if _has_our_hook(guest.hook_file(locations)):
                return None
            agent_id = host
    if is_plugin and not module:
        from byheart.agents.dialect import Dialect

        return agent_id, Dialect()
    dialect: Dialect = _module(module or module_of(agent_id, "dialect")).DIALECT
    return agent_id, dialect


def _has_our_hook(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return b"byheart-hook.py" in file.read()
    except OSError:
        return False


def _module(name: str) -> "ModuleType":
    try:
        __import__(name)
    except ModuleNotFoundError:
        import site  # the hook starts without it, and a plugin may be installed as editable

        site.main()
        __import__(name)
    return sys.modules[name]
