"""Where Copilot CLI keeps its history and its settings."""

import json
import os
from collections.abc import Iterator

from byheart.agents.base import Agent
from byheart.agents.copilot_cli import runs_claude_code_hooks
from byheart.agents.copilot_cli.dialect import TOOLS
from byheart.agents.dialect import SHELL
from byheart.agents.formats.server_settings import JsonServerEdit
from byheart.agents.places import shared_skills
from byheart.agents.reading import Reader
from byheart.agents.settings_files import Commands, Edit, OwnFile
from byheart.files import entries
from byheart.locations import Locations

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


class CopilotCli(Agent):
    id = "copilot-cli"
    name = "Copilot CLI"
    instruction_files = ("AGENTS.md", ".github/copilot-instructions.md")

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

    def skills_folder(self, home: str, locations: Locations) -> str:
        if locations.environ.get("COPILOT_HOME"):  # it then doesn't read the shared folder
            return os.path.join(home, "skills")
        return shared_skills(locations)

    def edits(self, home: str, locations: Locations, commands: Commands) -> list[Edit]:
        server = {"type": "local"} | commands.server_entry() | {"tools": ["*"]}
        return [
            _hook_file(os.path.join(home, runs_claude_code_hooks.HOOK_FILE), commands),
            JsonServerEdit(os.path.join(home, "mcp-config.json"), server),
        ]


def _hook_file(path: str, commands: Commands) -> OwnFile:
    entry = {"type": "command", "bash": commands.hook, "powershell": commands.powershell(), "timeoutSec": 5}
    hooks = {event: [entry] for event in _EVENTS}
    hooks["postToolUse"] = [entry | {"matcher": TOOLS.matcher(SHELL)}]
    settings = {"version": 1, "hooks": hooks}
    content = json.dumps(settings, indent=2) + "\n"
    return OwnFile(
        path,
        f"{len(_EVENTS)} hooks",
        content,
        dict.fromkeys(_EVENTS, commands.hook),
        runs=json.dumps(commands.hook),
    )


AGENT = CopilotCli()
