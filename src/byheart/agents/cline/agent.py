import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from byheart.agents.base import Agent
from byheart.agents.places import app_data
from byheart.agents.reading import Checkpoint
from byheart.files import find_files
from byheart.locations import Locations
from byheart.model import Event

if TYPE_CHECKING:
    from byheart.agents.settings_files import Commands, Edit


_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_EVENTS = ("TaskStart", "TaskResume", "UserPromptSubmit", "PreToolUse", "PreCompact", "TaskComplete")


class Cline(Agent):
    id = "cline"
    name = "Cline"
    role = "Throwaway work: quick experiments and one-off scripts."
    after_setup = "In the editor, switch on Hooks in Cline's settings."

    def home(self, locations: Locations) -> str:
        return locations.folder("CLINE_DIR", ".cline")

    def homes(self, locations: Locations) -> list[str]:
        moved = [locations.folder("CLINE_DATA_DIR", "")] if locations.environ.get("CLINE_DATA_DIR") else []
        extensions = (
            app_data(locations, editor, "User", "globalStorage", "saoudrizwan.claude-dev")
            for editor in _EDITORS
        )
        return [self.home(locations), *moved, *(folder for each in extensions for folder in each)]

    def transcripts(self, home: str) -> Iterator[str]:
        for data in (home, os.path.join(home, "data")):
            yield from find_files(os.path.join(data, "tasks"), ("api_conversation_history.json",), depth=1)
            yield from find_files(os.path.join(data, "sessions"), (".messages.json",), depth=1)

    def read(self, path: str, state: str, locations: Locations) -> Iterable[Event | Checkpoint]:
        from byheart.agents.cline.history import read

        return read(path)

    def edits(self, home: str, locations: Locations, commands: "Commands") -> "list[Edit]":
        from byheart.agents.formats.server_settings import JsonServerEdit
        from byheart.agents.settings_files import OwnFile

        hooks = os.path.join(locations.user_home, "Documents", "Cline", "Hooks")
        suffix, script = (
            (".ps1", commands.powershell()) if os.name == "nt" else ("", f"#!/bin/sh\n{commands.hook}")
        )
        data = os.path.join(home, "data") if home == self.home(locations) else home
        return [
            *(
                OwnFile(
                    os.path.join(hooks, event + suffix),
                    "a hook",
                    f"{script}\n",
                    {event: commands.hook},
                    0o700,
                )
                for event in _EVENTS
            ),
            JsonServerEdit(
                os.path.join(data, "settings", "cline_mcp_settings.json"), commands.server_entry()
            ),
        ]


AGENT = Cline()
