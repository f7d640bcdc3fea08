"""Finding which agents there are, built in or installed as plugins, without loading any of them."""

import os
import sys
from functools import cache

from byheart.agents import built_in, module_of

ENTRY_POINT_GROUP = "byheart.agents"


def agent_ids() -> list[str]:
    """List the ids of the built-in agents and of the plugins, broken ones included."""
    return list(references())


@cache
def references() -> dict[str, str]:
    """Map each agent's id to where its ``Agent`` is, as "module:NAME". A plugin can't take a built-in's id."""
    found = {agent_id: f"{module_of(agent_id, 'agent')}:AGENT" for agent_id in built_in("agent")}
    if _any_plugin_is_installed():
        # Importing this takes longer than looking for plugins by hand, and every command asks.
        from importlib.metadata import entry_points

        for entry_point in entry_points(group=ENTRY_POINT_GROUP):
            found.setdefault(entry_point.name, entry_point.value)
    return found


def _any_plugin_is_installed() -> bool:
    for folder in filter(os.path.isdir, sys.path):
        for name in os.listdir(folder):
            if name.endswith((".dist-info", ".egg-info")) and _declares_an_agent(os.path.join(folder, name)):
                return True
    return False


def _declares_an_agent(metadata_folder: str) -> bool:
    try:
        with open(os.path.join(metadata_folder, "entry_points.txt"), "rb") as file:
            return f"[{ENTRY_POINT_GROUP}]".encode() in file.read()
    except OSError:
        return False
