"""All that is specific to one agent lives in its folder here, or in a plugin. This module is on the hook's path.

An agent's folder is found by what it holds:

``agent.py``
    ``AGENT``: where its history is, and what setup writes. See ``base.Agent``.
``dialect.py``, if it has hooks
    ``TOOLS``, the one table of its tools' names, and ``DIALECT``. See ``dialect.py`` here. The hook loads this
    module and not ``agent.py``. It may have ``is_surely_running(payload, locations)``, which saves the hook
    from loading the modules below.
``runs_<other agent>_hooks.py``, if it also runs the hooks in another agent's settings
    ``is_running(payload, environ)``, and ``hook_file(locations)``, the file that has its own hooks.
    That is empty if the other agent's hooks are its own too.

No agent's folder imports another's. What they share is in ``formats``.
"""

import os
import sys

from byheart.agents.dialect import Dialect
from byheart.locations import Locations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

_HERE = os.path.dirname(__file__)


def built_in(module: str) -> list[str]:
    """List the ids of the built-in agents whose folder has this module."""
    agent_ids = []
    for name in os.listdir(_HERE):
        if "." not in name and os.path.isfile(f"{_HERE}/{name}/{module}.py"):
            agent_ids.append(name.replace("_", "-"))
    return sorted(agent_ids)


def module_of(agent_id: str, module: str) -> str:
    """Return the full name of a module in a built-in agent's folder."""
    return f"{__name__}.{agent_id.replace('-', '_')}.{module}"


def speaker(named: str, payload: dict[str, object], locations: Locations) -> tuple[str, Dialect] | None:
    """Return the id and the dialect of the agent that is running the hook. None if another hook of ours will answer.

    ``named`` is from the hook's command: an id, or for a plugin "id:module", so that the hook needn't look for it.
    """
    agent_id, is_plugin, plugin_module = named.partition(":")
    if is_plugin:
        dialect = _import(plugin_module).DIALECT if plugin_module else Dialect()
        return agent_id, dialect

    named_agent = _import(module_of(agent_id, "dialect"))
    if hasattr(named_agent, "is_surely_running") and named_agent.is_surely_running(payload, locations):
        return agent_id, named_agent.DIALECT

    detector_name = f"runs_{agent_id.replace('-', '_')}_hooks"
    for other_id in built_in(detector_name):
        detector = _import(module_of(other_id, detector_name))
        if detector.is_running(payload, locations.environ):
            dialect = _import(module_of(other_id, "dialect")).DIALECT
            if _has_our_hook(detector.hook_file(locations)):
                return (other_id, _Deferring()) if dialect.always_replies else None
            return other_id, dialect
    return agent_id, named_agent.DIALECT


class _Deferring(Dialect):
    """For an agent that needs a reply, although another hook of ours will answer."""

    always_replies = True

    def parse(self, payload: dict[str, object], locations: Locations) -> None:
        return None


def _has_our_hook(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return b"byheart-hook.py" in file.read()
    except OSError:
        return False


def _import(name: str) -> "ModuleType":
    try:
        __import__(name)
    except ModuleNotFoundError:
        import site  # the hook starts without it, and a plugin may be installed as editable

        site.main()
        __import__(name)
    return sys.modules[name]
