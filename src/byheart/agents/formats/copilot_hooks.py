"""The file of hooks that Copilot CLI began. VS Code runs the same file."""

import json

from byheart.agents.settings_files import Commands, OwnFile

_EVENTS = (
    "sessionStart",
    "subagentStart",
    "userPromptSubmitted",
    "preToolUse",
    "postToolUse",
    "preCompact",
    "agentStop",
    "sessionEnd",
)


def hook_file(path: str, commands: Commands, shell_matcher: str) -> OwnFile:
    entry = {"type": "command", "bash": commands.hook, "powershell": commands.powershell(), "timeoutSec": 5}
    hooks = {event: [entry] for event in _EVENTS}
    hooks["postToolUse"] = [entry | {"matcher": shell_matcher}]
    settings = {"version": 1, "hooks": hooks}
    content = json.dumps(settings, indent=2) + "\n"
    return OwnFile(
        path,
        f"{len(_EVENTS)} hooks",
        content,
        dict.fromkeys(_EVENTS, commands.hook),
        runs=json.dumps(commands.hook),
    )
