import os
import sys
from typing import TYPE_CHECKING

from byheart.agents.base import Agent
from byheart.agents.places import app_data
from byheart.locations import Locations

if TYPE_CHECKING:
    from byheart.agents.settings_files import Commands, Edit


class ClaudeDesktop(Agent):
    id = "claude-desktop"
    name = "Claude Desktop"
    after_setup = "Quit it completely, and start it again."

    def home(self, locations: Locations) -> str:
        return self.homes(locations)[{"darwin": 1, "win32": 2}.get(sys.platform, 0)]

    def homes(self, locations: Locations) -> list[str]:
        return app_data(locations, "Claude")

    def edits(self, home: str, locations: Locations, commands: "Commands") -> "list[Edit]":
        from byheart.agents.formats.server_settings import JsonServerEdit

        return [JsonServerEdit(os.path.join(home, "claude_desktop_config.json"), commands.server_entry())]


AGENT = ClaudeDesktop()
