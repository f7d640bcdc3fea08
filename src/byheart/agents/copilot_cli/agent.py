"""Where Copilot CLI keeps its history and its settings."""

import os
from collections.abc import Iterator

from byheart.agents.base import POWERSHELL, Agent
from byheart.agents.copilot_cli import runs_claude_code_hooks
from byheart.agents.copilot_cli.dialect import TOOLS
from byheart.agents.dialect import SHELL
from byheart.agents.formats.copilot_hooks import hook_file
from byheart.agents.formats.server_settings import JsonServerEdit
from byheart.agents.places import shared_skills
from byheart.agents.reading import Reader
from byheart.agents.settings_files import Commands, Edit
from byheart.files import entries
from byheart.locations import Locations


class CopilotCli(Agent):
    id = "copilot-cli"
    name = "Copilot CLI"
    windows_shell = POWERSHELL
    instruction_files = ("AGENTS.md", ".github/copilot-instructions.md")

    def home(self, locations: Locations) -> str:
        return runs_claude_code_hooks.home(locations)

    def homes(self, locations: Locations) -> list[str]:
        home = self.home(locations)
        return [] if _holds_only_our_hooks(home) else [home]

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
            hook_file(os.path.join(home, runs_claude_code_hooks.HOOK_FILE), commands, TOOLS.matcher(SHELL)),
            JsonServerEdit(os.path.join(home, "mcp-config.json"), server),
        ]


def _holds_only_our_hooks(home: str) -> bool:
    """Whether the folder is there only because setup made it for VS Code, which reads its hooks from it."""
    hooks_folder, our_file = os.path.split(runs_claude_code_hooks.HOOK_FILE)
    if [entry.name for entry in entries(home)] != [hooks_folder]:
        return False
    return [entry.name for entry in entries(os.path.join(home, hooks_folder))] in ([our_file], [])


AGENT = CopilotCli()
