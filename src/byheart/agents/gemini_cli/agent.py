import os
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from byheart.agents.base import Agent, MemoryFile
from byheart.agents.formats.hook_settings import Hook
from byheart.agents.reading import Checkpoint, Reader
from byheart.files import entries, find_files
from byheart.locations import Locations
from byheart.model import Event

if TYPE_CHECKING:
    from byheart.agents.settings_files import Commands, Edit


_TIMEOUT = 5000  # in milliseconds here


class GeminiCli(Agent):
    id = "gemini-cli"
    name = "Gemini CLI"
    hooks = (
        Hook("SessionStart", timeout=_TIMEOUT),
        Hook("BeforeAgent", timeout=_TIMEOUT),
        Hook("BeforeTool", "run_shell_command|replace|write_file", _TIMEOUT),
        Hook("PreCompress", "manual", _TIMEOUT),  # the automatic one fires before every request
        Hook("AfterAgent", timeout=_TIMEOUT),
        Hook("SessionEnd", timeout=_TIMEOUT),
    )

    def home(self, locations: Locations) -> str:
        return os.path.join(locations.folder("GEMINI_CLI_HOME", ""), ".gemini")

    def transcripts(self, home: str) -> Iterator[str]:
        for project in entries(os.path.join(home, "tmp")):
            found = find_files(os.path.join(project.path, "chats"), (".jsonl", ".json"), depth=2)
            yield from sorted(found, key=lambda path: path.count(os.sep))

    def reader(self, path: str, state: str) -> Reader | None:
        from byheart.agents.gemini_cli.history import ChatReader

        return ChatReader(path, state) if path.endswith(".jsonl") else None

    def read(self, path: str, state: str, locations: Locations) -> Iterable[Event | Checkpoint]:
        from byheart.agents.gemini_cli.history import read_whole

        return read_whole(path)

    def memory_files(self, home: str, known_folders: Callable[[], list[str]]) -> Iterator[MemoryFile]:
        for project in entries(os.path.join(home, "tmp")):
            for path in find_files(os.path.join(project.path, "memory"), (".md",)):
                from byheart.agents.gemini_cli.history import project_root

                yield MemoryFile(path, project_root(project.path))

    def edits(self, home: str, locations: Locations, commands: "Commands") -> "list[Edit]":
        from byheart.agents.formats.server_settings import JsonServerEdit
        from byheart.agents.settings_files import CombinedEdit

        return [
            CombinedEdit(
                [
                    *super().edits(home, locations, commands),
                    JsonServerEdit(self.hook_file(home), commands.server_entry()),
                ]
            )
        ]


AGENT = GeminiCli()
