"""Where Claude Desktop keeps its settings."""

import glob
import os
import sys

from byheart.agents.base import Agent
from byheart.agents.formats.server_settings import JsonServerEdit
from byheart.agents.places import app_data
from byheart.agents.settings_files import Commands, Edit
from byheart.locations import Locations


class ClaudeDesktop(Agent):
    id = "claude-desktop"
    name = "Claude Desktop"
    after_setup = "Quit it completely, and start it again."

    def home(self, locations: Locations) -> str:
        homes = app_data(locations, "Claude")
        by_platform = {"darwin": homes.macos, "win32": homes.windows}
        return by_platform.get(sys.platform, homes.linux)

    def homes(self, locations: Locations) -> list[str]:
        # The Windows package has a private copy of the folder of settings, and reads that one.
        local = locations.folder("LOCALAPPDATA", os.path.join("AppData", "Local"))
        packaged = os.path.join(glob.escape(local), "Packages", "Claude_*", "LocalCache", "Roaming", "Claude")
        return [*app_data(locations, "Claude"), *sorted(glob.glob(packaged))]

    def edits(self, home: str, locations: Locations, commands: Commands) -> list[Edit]:
        return [JsonServerEdit(os.path.join(home, "claude_desktop_config.json"), commands.server_entry())]


AGENT = ClaudeDesktop()
