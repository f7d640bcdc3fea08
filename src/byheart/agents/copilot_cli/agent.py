"""Where Copilot CLI keeps its history and its settings."""

import json
import os
from collections.abc import Iterator

from byheart.agents.base import Agent
from byheart.agents.copilot_cli import runs_claude_code_hooks
from byheart.agents.formats.server_settings import JsonServerEdit
from byheart.agents.reading import Reader
from byheart.agents.settings_files import Commands, Edit, OwnFile
from byheart.files import entries
from byheart.locations import Locations

_EVENTS = (
    "sessionStart",
    "subagentStart",
    "userPromptSubmitted",
    "preToolUse",
    "preCompact",
    "agentStop",
    "sessionEnd",
)


class CopilotCli(Agent):
    id = "copilot-cli"
    name = "Copilot CLI"

    def home(self, locations: Locations) -> str:
        return runs_claude_code_hooks.home(locations)

    def transcripts(self, home: str) -> Iterator[str]:
        for session in entries(os.path.join(home, "session-state")):
            path = session.path
            if not path.endswith(".jsonl"):
                path = os.path.join(path, "events.jsonl")
            if os.path.exists(path):
                yield path

    def reader(self, path: str, state: str) -> Reader:
        # Slow to import, and a refresh that finds nothing new doesn't need it.
        from byheart.agents.copilot_cli.history import EventReader

        return EventReader(state)

    def edits(self, home: str, locations: Locations, commands: Commands) -> list[Edit]:
        server = {"type": "local"} | commands.server_entry() | {"tools": ["*"]}
        return [
            _hook_file(os.path.join(home, runs_claude_code_hooks.HOOK_FILE), commands),
            JsonServerEdit(os.path.join(home, "mcp-config.json"), server),
        ]


def _hook_file(path: str, commands: Commands) -> OwnFile:
    entry = {"type": "command", "bash": commands.hook, "powershell": commands.powershell(), "timeoutSec": 5}
    settings = {"version": 1, "hooks": {event: [entry] for event in _EVENTS}}
    content = json.dumps(settings, indent=2) + "\n"
    return OwnFile(path, f"{len(_EVENTS)} hooks", content, dict.fromkeys(_EVENTS, commands.hook))


AGENT = CopilotCli()
