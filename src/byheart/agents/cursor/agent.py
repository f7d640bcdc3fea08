"""Where Cursor's editor and its CLI keep their history and their settings.

Imports inside methods keep modules off a refresh that finds nothing new.
"""

import os
from collections.abc import Iterable, Iterator

from byheart.agents.base import POWERSHELL, Agent
from byheart.agents.cursor.dialect import EVENTS, TOOLS
from byheart.agents.dialect import AFTER_TOOL, EDIT, SHELL
from byheart.agents.formats.server_settings import JsonServerEdit
from byheart.agents.places import app_data, shared_skills
from byheart.agents.reading import Checkpoint, Reader, UnknownFormat
from byheart.agents.settings_files import Commands, Edit
from byheart.files import entries, find_files
from byheart.locations import Locations
from byheart.model import Event


class Cursor(Agent):
    id = "cursor"
    name = "Cursor"
    role = "Debugger: tracks down faults in the editor, close to the running code."
    appends_payload = True
    windows_shell = POWERSHELL
    instruction_files = ("AGENTS.md", ".cursorrules")

    def home(self, locations: Locations) -> str:
        return os.path.join(locations.user_home, ".cursor")

    def homes(self, locations: Locations) -> list[str]:
        # The editor's database comes first, because it has the real times.
        return [*app_data(locations, "Cursor", "User"), self.home(locations)]

    def transcripts(self, home: str) -> Iterator[str]:
        for project in entries(os.path.join(home, "projects")):
            chats = find_files(os.path.join(project.path, "agent-transcripts"), (".jsonl", ".txt"), depth=2)
            yield from sorted(chats, key=lambda path: path.count(os.sep))  # a sub-agent's lies deeper
        database = os.path.join(home, "globalStorage", "state.vscdb")
        if os.path.exists(database):
            yield database

    def reader(self, path: str, state: str) -> Reader | None:
        from byheart.agents.cursor.transcripts import TranscriptReader

        return TranscriptReader(path, state) if path.endswith(".jsonl") else None

    def read(self, path: str, state: str, locations: Locations) -> Iterable[Event | Checkpoint]:
        from byheart.agents.cursor.composers import read

        if path.endswith(".txt"):
            raise UnknownFormat("it is a transcript in plain text")
        return read(path, state)

    def skills_folder(self, home: str, locations: Locations) -> str:
        return shared_skills(locations)

    def edits(self, home: str, locations: Locations, commands: Commands) -> list[Edit]:
        from byheart.agents.formats.hook_lists import HookListEdit

        hooks = {event: _hook_entry(event, commands.hook) for event in EVENTS}
        settings_folder = self.home(locations)  # whichever of its homes is being wired
        return [
            HookListEdit(os.path.join(settings_folder, "hooks.json"), hooks, version=1),
            JsonServerEdit(os.path.join(settings_folder, "mcp.json"), commands.server_entry()),
        ]


def _hook_entry(event: str, command: str) -> dict[str, object]:
    entry = {"command": command, "timeout": 5}
    if event == "preToolUse":
        entry["matcher"] = TOOLS.matcher(EDIT)  # the shell has an event of its own
    elif EVENTS[event] == AFTER_TOOL:
        entry["matcher"] = TOOLS.matcher(SHELL)
    return entry


AGENT = Cursor()
