import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from byheart.agents.base import Agent
from byheart.agents.reading import Reader
from byheart.files import entries
from byheart.locations import Locations

if TYPE_CHECKING:
    from byheart.agents.settings_files import Commands, Edit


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
        return locations.folder("COPILOT_HOME", ".copilot")

    def transcripts(self, home: str) -> Iterator[str]:
        for session in entries(os.path.join(home, "session-state")):
            path = (
                session.path
                if session.name.endswith(".jsonl")
                else os.path.join(session.path, "events.jsonl")
            )
            if os.path.exists(path):
                yield path

    def reader(self, path: str, state: str) -> Reader:
        from byheart.agents.copilot_cli.history import EventReader

        return EventReader(state)

    def edits(self, home: str, locations: Locations, commands: "Commands") -> "list[Edit]":
        import json

        from byheart.agents.copilot_cli.guest import HOOK_FILE
        from byheart.agents.formats.server_settings import JsonServerEdit
        from byheart.agents.settings_files import OwnFile

        entry = {
            "type": "command",
            "bash": commands.hook,
            "powershell": commands.powershell(),
            "timeoutSec": 5,
        }
        hooks = json.dumps({"version": 1, "hooks": {event: [entry] for event in _EVENTS}}, indent=2) + "\n"
        return [
            OwnFile(
                os.path.join(home, HOOK_FILE),
                f"{len(_EVENTS)} hooks",
                hooks,
                dict.fromkeys(_EVENTS, commands.hook),
            ),
            JsonServerEdit(
                os.path.join(home, "mcp-config.json"),
                {"type": "local", **commands.server_entry(), "tools": ["*"]},
            ),
        ]


AGENT = CopilotCli()
