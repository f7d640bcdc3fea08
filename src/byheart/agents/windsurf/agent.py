"""Where Windsurf keeps its settings."""

import os

from byheart.agents.base import Agent
from byheart.agents.formats.server_settings import JsonServerEdit
from byheart.agents.settings_files import Commands, Edit
from byheart.locations import Locations


class Windsurf(Agent):
    id = "windsurf"
    name = "Windsurf"

    def home(self, locations: Locations) -> str:
        return os.path.join(locations.user_home, ".codeium", "windsurf")

    def edits(self, home: str, locations: Locations, commands: Commands) -> list[Edit]:
        return [JsonServerEdit(os.path.join(home, "mcp_config.json"), commands.server_entry())]


AGENT = Windsurf()
