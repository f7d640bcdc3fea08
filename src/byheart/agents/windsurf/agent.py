import os
from typing import TYPE_CHECKING

from byheart.agents.base import Agent
from byheart.locations import Locations

if TYPE_CHECKING:
    from byheart.agents.settings_files import Commands, Edit


class Windsurf(Agent):
    id = "windsurf"
    name = "Windsurf"

    def home(self, locations: Locations) -> str:
        return os.path.join(locations.user_home, ".codeium", "windsurf")

    def edits(self, home: str, locations: Locations, commands: "Commands") -> "list[Edit]":
        from byheart.agents.formats.server_settings import JsonServerEdit

        return [JsonServerEdit(os.path.join(home, "mcp_config.json"), commands.server_entry())]


AGENT = Windsurf()
