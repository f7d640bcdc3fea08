"""Where OpenCode keeps its history and its settings.

Imports inside methods are slow ones, which a refresh that finds nothing new doesn't need.
"""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from byheart.agents.base import Agent
from byheart.agents.formats.server_settings import JsonServerEdit
from byheart.agents.opencode.dialect import TOOLS
from byheart.agents.places import app_data, shared_skills
from byheart.agents.reading import Checkpoint
from byheart.agents.settings_files import Commands, Edit
from byheart.files import entries
from byheart.locations import Locations
from byheart.model import Event


class OpenCode(Agent):
    id = "opencode"
    name = "OpenCode"
    instruction_files = ("AGENTS.md",)

    def home(self, locations: Locations) -> str:
        data = locations.folder("XDG_DATA_HOME", os.path.join(".local", "share"))
        return os.path.join(data, "opencode")

    def homes(self, locations: Locations) -> list[str]:
        return [self.home(locations), _config_folder(locations)]

    def transcripts(self, home: str) -> Iterator[str]:
        for entry in entries(home):
            if entry.name.startswith("opencode") and entry.name.endswith(".db"):
                yield entry.path

    def read(self, path: str, state: str, locations: Locations) -> Iterable[Event | Checkpoint]:
        from byheart.agents.formats.opencode.history import read

        return read(path, state, TOOLS)

    def skills_folder(self, home: str, locations: Locations) -> str:
        return shared_skills(locations)

    def edits(self, home: str, locations: Locations, commands: Commands) -> list[Edit]:
        from byheart.agents.formats.opencode.plugin import plugin_file

        config_folder = _config_folder(locations)
        server: dict[str, Any] = {"type": "local", "command": commands.server}
        if commands.server_environment:
            server["environment"] = commands.server_environment
        return [
            plugin_file(os.path.join(config_folder, "plugins", "byheart.js"), TOOLS, commands),
            JsonServerEdit(_settings_file(config_folder), server, section="mcp"),
        ]


def _config_folder(locations: Locations) -> str:
    return app_data(locations, "opencode").linux  # it goes by XDG on every system


def _settings_file(config_folder: str) -> str:
    """Return ``opencode.json``, unless the user has only ``opencode.jsonc``."""
    plain = os.path.join(config_folder, "opencode.json")
    with_comments = os.path.join(config_folder, "opencode.jsonc")
    if os.path.exists(with_comments) and not os.path.exists(plain):
        return with_comments
    return plain


AGENT = OpenCode()
