"""Where Cline's extension and its CLI keep their history and their settings."""

import os
from collections.abc import Iterable, Iterator

from byheart.agents.base import POWERSHELL, Agent
from byheart.agents.cline.dialect import TOOLS
from byheart.agents.formats.cline.hook_files import hook_files
from byheart.agents.formats.server_settings import JsonServerEdit
from byheart.agents.places import app_data, shared_skills
from byheart.agents.reading import Checkpoint
from byheart.agents.settings_files import Commands, Edit
from byheart.files import find_files
from byheart.locations import Locations
from byheart.model import Event

_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")


class Cline(Agent):
    id = "cline"
    name = "Cline"
    role = "Throwaway work: quick experiments and one-off scripts."
    after_setup = "In the editor, switch on Hooks in Cline's settings."
    windows_shell = POWERSHELL
    instruction_files = ("AGENTS.md", ".clinerules")

    def home(self, locations: Locations) -> str:
        return locations.folder("CLINE_DIR", ".cline")

    def homes(self, locations: Locations) -> list[str]:
        homes = [self.home(locations)]
        moved_data = locations.environ.get("CLINE_DATA_DIR")
        if moved_data:
            homes.append(locations.expand(moved_data))
        for editor in _EDITORS:
            homes += app_data(locations, editor, "User", "globalStorage", "saoudrizwan.claude-dev")
        return homes

    def transcripts(self, home: str) -> Iterator[str]:
        for data in (home, os.path.join(home, "data")):
            yield from find_files(os.path.join(data, "tasks"), ("api_conversation_history.json",), depth=1)
            yield from find_files(os.path.join(data, "sessions"), (".messages.json",), depth=1)

    def read(self, path: str, state: str, locations: Locations) -> Iterable[Event | Checkpoint]:
        # Slow to import, and a refresh that finds nothing new doesn't need it.
        from byheart.agents.formats.cline.history import read

        return read(path, TOOLS)

    def skills_folder(self, home: str, locations: Locations) -> str:
        return shared_skills(locations)

    def edits(self, home: str, locations: Locations, commands: Commands) -> list[Edit]:
        edits = []
        for folder in _documents_folders(locations):
            edits += hook_files(os.path.join(folder, "Cline", "Hooks"), commands)
        # The CLI's home has a data folder. Every other home is one.
        data = os.path.join(home, "data") if home == self.home(locations) else home
        server_file = os.path.join(data, "settings", "cline_mcp_settings.json")
        edits.append(JsonServerEdit(server_file, commands.server_entry()))
        return edits


def _documents_folders(locations: Locations) -> list[str]:
    """The CLI looks in ~/Documents. The editor asks the system, which may answer with OneDrive or another language."""
    from platformdirs import user_documents_dir  # the hook doesn't need it

    found = [os.path.join(locations.user_home, "Documents"), os.path.normpath(user_documents_dir())]
    if os.path.isdir(os.path.join(locations.user_home, "Cline", "Hooks")):
        found.append(locations.user_home)  # what a Linux without such a folder has told the editor
    return list(dict.fromkeys(found))


AGENT = Cline()
