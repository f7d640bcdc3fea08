import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from byheart.agents.base import Agent
from byheart.agents.places import app_data
from byheart.agents.reading import Checkpoint
from byheart.files import entries
from byheart.locations import Locations
from byheart.model import Event

if TYPE_CHECKING:
    from byheart.agents.settings_files import Commands, Edit


class OpenCode(Agent):
    id = "opencode"
    name = "OpenCode"

    def home(self, locations: Locations) -> str:
        return os.path.join(locations.folder("XDG_DATA_HOME", os.path.join(".local", "share")), "opencode")

    def homes(self, locations: Locations) -> list[str]:
        """It goes by XDG on every system."""
        return [self.home(locations), app_data(locations, "opencode")[0]]

    def transcripts(self, home: str) -> Iterator[str]:
        return (
            entry.path
            for entry in entries(home)
            if entry.name.startswith("opencode") and entry.name.endswith(".db")
        )

    def read(self, path: str, state: str, locations: Locations) -> Iterable[Event | Checkpoint]:
        from byheart.agents.opencode.history import read

        return read(path, state)

    def edits(self, home: str, locations: Locations, commands: "Commands") -> "list[Edit]":
        import json
        from importlib.resources import files

        from byheart.agents.formats.server_settings import JsonServerEdit
        from byheart.agents.settings_files import OwnFile

        config = self.homes(locations)[1]
        plugin = (
            files(__package__)
            .joinpath("plugin.js")
            .read_text("utf-8")
            .replace('["HOOK"]', json.dumps(commands.hook_arguments))
        )
        hooks = dict.fromkeys(("SessionStart", "UserPromptSubmit", "PreToolUse", "SessionEnd"), commands.hook)
        settings = [os.path.join(config, name) for name in ("opencode.json", "opencode.jsonc")]
        entry = {
            "type": "local",
            "command": commands.server,
            **({"environment": commands.server_environment} if commands.server_environment else {}),
        }
        return [
            OwnFile(os.path.join(config, "plugins", "byheart.js"), "a plugin", plugin, hooks),
            JsonServerEdit(next(filter(os.path.exists, settings), settings[0]), entry, "mcp"),
        ]


AGENT = OpenCode()
