"""The JavaScript plugin through which OpenCode, which has no hook settings, calls our hook."""

import json
from importlib.resources import files

from byheart.agents.dialect import EDIT, SHELL, ToolTable
from byheart.agents.settings_files import Commands, OwnFile

_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "SessionEnd",
)  # that plugin.js sends


def plugin_file(path: str, tools: ToolTable, commands: Commands) -> OwnFile:
    """Fill in the tools and the hook's command, for which ``plugin.js`` has TOOLS, SHELLS and ``["HOOK"]``."""
    source = files(__package__).joinpath("plugin.js").read_text("utf-8")
    source = source.replace("TOOLS", tools.matcher(SHELL, EDIT))  # first, as a path may have that word
    source = source.replace("SHELLS", tools.matcher(SHELL))
    arguments = json.dumps(commands.hook_arguments)
    source = source.replace('["HOOK"]', arguments)
    return OwnFile(path, "a plugin", source, dict.fromkeys(_EVENTS, commands.hook), runs=arguments)
