"""The commands by which an agent starts byheart's hook and its MCP server."""

import os
import shlex
import sys
import sysconfig

from byheart.agents.base import CMD, Agent
from byheart.agents.registry import is_plugin
from byheart.agents.settings_files import LAUNCHER, Commands
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.text.windows_lines import windows_line


def commands(agent: Agent, locations: Locations) -> Commands:
    server_environment = {}
    if _is_home_moved(locations):
        server_environment["BYHEART_HOME"] = locations.home
    return Commands(
        hook=hook_command(agent, locations),
        # -P and -E: the project's folder and its PYTHONPATH must not supply our modules.
        server=[sys.executable, "-P", "-E", "-m", "byheart", "serve"],
        server_environment=server_environment,
        hook_arguments=_hook_arguments(agent, locations),
    )


def hook_command(agent: Agent, locations: Locations) -> str:
    """Make the shell line for all of an agent's events. It stays the same from release to release.

    Exit status 2 from a hook erases the user's prompt, and is what Python gives when the
    launcher has been removed; hence ``|| exit 0``.
    """
    arguments = _hook_arguments(agent, locations)
    if os.name == "nt" and agent.windows_shell != CMD:
        return f"{windows_line(arguments)}; exit 0"  # PowerShell 5.1 has no "||"
    line = shell_line(arguments, windows=os.name == "nt")
    if agent.appends_payload and os.name != "nt":
        return f"{{ {line} || exit 0; }}"  # or the here-document would go to "exit"
    return f"{line} || exit 0"


def shell_line(arguments: list[str], *, windows: bool) -> str:
    if not windows:
        return shlex.join(arguments)
    return " ".join(_quoted_for_windows(argument) for argument in arguments)


def _quoted_for_windows(argument: str) -> str:
    """Both bash and cmd may run the line. Bash would eat backslashes, and cmd knows no single quotes."""
    path = argument.replace("\\", "/")
    return path if shlex.quote(path) == path else f'"{path}"'


def _hook_arguments(agent: Agent, locations: Locations) -> list[str]:
    agent_argument = agent.id
    if is_plugin(agent.id):
        agent_argument += f":{agent.dialect}"
    arguments = [sys.executable, "-IS", _launcher_path(), agent_argument]
    if _is_home_moved(locations):
        arguments.append(locations.home)
    return arguments


def _is_home_moved(locations: Locations) -> bool:
    return locations.home != os.path.join(locations.user_home, ".byheart")


def _launcher_path() -> str:
    script_folders = (
        os.path.dirname(sys.executable),
        sysconfig.get_path("scripts", sysconfig.get_default_scheme()),
        sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")),
    )
    for folder in script_folders:
        path = os.path.join(folder, LAUNCHER)
        if os.path.isfile(path):
            return path
    raise ByheartError(f"{LAUNCHER} is missing from this installation. Install byheart again.")
