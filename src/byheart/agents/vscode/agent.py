"""Where VS Code keeps Copilot Chat's history and its settings.

Each of its homes is the ``User`` folder of one edition. Imports inside methods keep modules off a refresh that
finds nothing new.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

from byheart.agents.base import POWERSHELL, Agent, Check
from byheart.agents.formats import jsonc
from byheart.agents.formats.copilot_hooks import hook_file
from byheart.agents.formats.server_settings import JsonServerEdit
from byheart.agents.places import app_data, shared_skills
from byheart.agents.reading import Checkpoint
from byheart.agents.settings_files import LAUNCHER, Commands, Edit
from byheart.agents.vscode import runs_claude_code_hooks
from byheart.files import UnreadableFile, entries, find_files, read_text
from byheart.locations import Locations
from byheart.model import Event

# Each edition's folder of settings, and the folder in the user's home that has its extensions.
_EDITIONS = {"Code": ".vscode", "Code - Insiders": ".vscode-insiders"}
_EXTENSION = "github.copilot-chat"
_PEEKED_BYTES = 64 * 1024

# The hooks are in Copilot CLI's file, which has to come out the same whichever of the two it is written for.
_CLI_ID = "copilot-cli"
_CLI_SHELL_TOOLS = "bash|powershell"
_HOOKS_FOLDER = "~/.copilot/hooks"


class VsCode(Agent):
    id = "vscode"
    name = "VS Code"
    windows_shell = POWERSHELL
    instruction_files = ("AGENTS.md", ".github/copilot-instructions.md")

    def home(self, locations: Locations) -> str:
        """Return Copilot Chat's own folder: it is that, and not the editor, which has to be present."""
        folders = app_data(locations, "Code", "User", "globalStorage", _EXTENSION)
        by_platform = {"darwin": folders.macos, "win32": folders.windows}
        return by_platform.get(sys.platform, folders.linux)

    def homes(self, locations: Locations) -> list[str]:
        homes = []
        for edition, dot_folder in _EDITIONS.items():
            extensions = os.path.join(locations.user_home, dot_folder, "extensions")
            for home in app_data(locations, edition, "User"):
                if os.path.isdir(home) and self._has_copilot_chat(home, extensions):
                    homes.append(home)
        return homes

    def _has_copilot_chat(self, home: str, extensions: str) -> bool:
        if os.path.isdir(os.path.join(home, "globalStorage", _EXTENSION)):
            return True
        if any(entry.name.lower().startswith(f"{_EXTENSION}-") for entry in entries(extensions)):
            return True
        # In a remote window the extension runs on the other machine, and only the chats are here.
        return any(map(_has_a_request, self.transcripts(home)))

    def transcripts(self, home: str) -> Iterator[str]:
        folders = [os.path.join(home, "globalStorage", "emptyWindowChatSessions")]
        for workspace in entries(os.path.join(home, "workspaceStorage")):
            folders.append(os.path.join(workspace.path, "chatSessions"))
        for folder in folders:
            paths = list(find_files(folder, (".jsonl", ".json"), depth=0))
            # A chat that went on as a log has left its older document behind.
            replaced = {path.removesuffix("l") for path in paths if path.endswith(".jsonl")}
            yield from (path for path in paths if path not in replaced)

    def read(self, path: str, state: str, locations: Locations) -> Iterable[Event | Checkpoint]:
        from byheart.agents.vscode.history import read

        return read(path)

    def skills_folder(self, home: str, locations: Locations) -> str:
        return shared_skills(locations)

    def edits(self, home: str, locations: Locations, commands: Commands) -> list[Edit]:
        server = {"type": "stdio"} | commands.server_entry()
        return [
            hook_file(
                runs_claude_code_hooks.hook_file(locations), _naming_the_cli(commands), _CLI_SHELL_TOOLS
            ),
            JsonServerEdit(os.path.join(home, "mcp.json"), server, section="servers"),
        ]

    def check(self, home: str) -> Iterator[Check]:
        path = os.path.join(home, "settings.json")
        settings = {}
        with suppress(UnreadableFile, ValueError):
            settings = jsonc.root(read_text(path)).value
        if settings.get("chat.useHooks") is False:
            yield Check(
                "problem", self.name, "its hooks are switched off", f"Remove chat.useHooks from {path}."
            )
        folders = settings.get("chat.hookFilesLocations")
        if isinstance(folders, dict) and folders.get(_HOOKS_FOLDER) is False:
            remedy = f"Remove that folder from chat.hookFilesLocations in {path}."
            yield Check("problem", self.name, f"the hooks in {_HOOKS_FOLDER} are switched off", remedy)


def _has_a_request(path: str) -> bool:
    """The editor also saves chats in which nothing was ever asked."""
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            return b'"requestId"' in file.read(_PEEKED_BYTES)
    except OSError:
        return False


def _naming_the_cli(commands: Commands) -> Commands:
    """Return the commands with Copilot CLI's id in place of ours. The hook tells by its input who is calling."""
    python, launcher, rest = commands.hook.partition(LAUNCHER)
    return commands._replace(
        hook=python + launcher + rest.replace(VsCode.id, _CLI_ID, 1),
        hook_arguments=[_CLI_ID if word == VsCode.id else word for word in commands.hook_arguments],
    )


AGENT = VsCode()
