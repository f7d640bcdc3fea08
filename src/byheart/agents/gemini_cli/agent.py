"""Where Gemini CLI keeps its history, its memory and its settings.

Imports inside methods are slow ones, which a refresh that finds nothing new doesn't need.
"""

import os
from collections.abc import Callable, Iterable, Iterator

from byheart.agents.base import POWERSHELL, Agent
from byheart.agents.dialect import EDIT, SHELL
from byheart.agents.formats.hook_settings import Hook, HookEdit
from byheart.agents.formats.server_settings import JsonServerEdit
from byheart.agents.gemini_cli.dialect import TOOLS
from byheart.agents.places import shared_skills
from byheart.agents.reading import Checkpoint, MemoryFile, Reader
from byheart.agents.settings_files import CombinedEdit, Commands, Edit
from byheart.files import entries, find_files
from byheart.locations import Locations
from byheart.model import Event

_TIMEOUT = 5000  # in milliseconds here


class GeminiCli(Agent):
    id = "gemini-cli"
    name = "Gemini CLI"
    windows_shell = POWERSHELL
    instruction_files = ("GEMINI.md",)
    hooks = (
        Hook("SessionStart", timeout=_TIMEOUT),
        Hook("BeforeAgent", timeout=_TIMEOUT),
        Hook("BeforeTool", matcher=TOOLS.matcher(SHELL, EDIT), timeout=_TIMEOUT),
        Hook("AfterTool", matcher=TOOLS.matcher(SHELL), timeout=_TIMEOUT),
        Hook("PreCompress", matcher="manual", timeout=_TIMEOUT),  # "auto" fires before every request
        Hook("AfterAgent", timeout=_TIMEOUT),
        Hook("SessionEnd", timeout=_TIMEOUT),
    )

    def home(self, locations: Locations) -> str:
        return os.path.join(locations.folder("GEMINI_CLI_HOME", ""), ".gemini")

    def transcripts(self, home: str) -> Iterator[str]:
        for project in entries(os.path.join(home, "tmp")):
            chats = find_files(os.path.join(project.path, "chats"), (".jsonl", ".json"), depth=2)
            yield from sorted(chats, key=lambda path: path.count(os.sep))  # a sub-agent's lies deeper

    def reader(self, path: str, state: str) -> Reader | None:
        from byheart.agents.formats.gemini.history import ChatReader

        return ChatReader(path, state, TOOLS) if path.endswith(".jsonl") else None

    def read(self, path: str, state: str, locations: Locations) -> Iterable[Event | Checkpoint]:
        from byheart.agents.formats.gemini.history import read_document

        return read_document(path, TOOLS)

    def memory_files(self, home: str, known_folders: Callable[[], list[str]]) -> Iterator[MemoryFile]:
        for project in entries(os.path.join(home, "tmp")):
            for path in find_files(os.path.join(project.path, "memory"), (".md",)):
                from byheart.agents.formats.gemini.projects import project_root

                yield MemoryFile(path, project_root(project.path))

    def skills_folder(self, home: str, locations: Locations) -> str:
        return shared_skills(locations)

    def edits(self, home: str, locations: Locations, commands: Commands) -> list[Edit]:
        settings_file = self.hook_file(home)
        hooks = HookEdit(settings_file, self.hooks, commands.hook)
        server = JsonServerEdit(settings_file, commands.server_entry())
        return [CombinedEdit([hooks, server])]


AGENT = GeminiCli()
