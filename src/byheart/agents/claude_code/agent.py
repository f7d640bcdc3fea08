import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from byheart.agents.base import Agent, Check, MemoryFile
from byheart.agents.claude_code import memory
from byheart.agents.formats.hook_settings import Hook
from byheart.agents.reading import Reader
from byheart.files import entries, find_files
from byheart.locations import Locations
from byheart.model import AgentMemory

if TYPE_CHECKING:
    from byheart.agents.settings_files import Commands, Edit


class ClaudeCode(Agent):
    id = "claude-code"
    name = "Claude Code"
    role = "Manager and reviewer: plans the work, settles the design and reviews the code."
    hooks = (
        Hook("SessionStart"),
        Hook("SubagentStart"),
        Hook("UserPromptSubmit"),
        Hook("PreToolUse", matcher="Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit"),
        Hook("Stop"),
        Hook("SessionEnd"),
    )

    def home(self, locations: Locations) -> str:
        return locations.folder("CLAUDE_CONFIG_DIR", ".claude")

    def transcripts(self, home: str) -> Iterator[str]:
        for project in entries(os.path.join(home, "projects")):
            held = entries(project.path)
            yield from (entry.path for entry in held if entry.name.endswith(".jsonl"))
            for entry in held:
                if not entry.name.endswith(".jsonl"):
                    yield from find_files(os.path.join(entry.path, "subagents"), (".jsonl",))

    def reader(self, path: str, state: str) -> Reader:
        from byheart.agents.claude_code.history import TranscriptReader

        return TranscriptReader(path, state)

    def memory_files(self, home: str, known_folders: Callable[[], list[str]]) -> Iterator[MemoryFile]:
        return memory.find(home, known_folders)

    def memories(self, file: MemoryFile, text: str) -> Iterator[AgentMemory]:
        return memory.read(file, text)

    def edits(self, home: str, locations: Locations, commands: "Commands") -> "list[Edit]":
        from byheart.agents.formats.hook_settings import HookEdit
        from byheart.agents.formats.server_settings import JsonServerEdit

        # Its servers are listed beside its folder, unless CLAUDE_CONFIG_DIR names that.
        named = home != os.path.join(locations.user_home, ".claude") or locations.environ.get(
            "CLAUDE_CONFIG_DIR"
        )
        entry: dict[str, Any] = {"type": "stdio", **commands.server_entry()}
        return [
            HookEdit(self.hook_file(home), self.hooks, commands.hook),
            JsonServerEdit(os.path.join(home if named else locations.user_home, ".claude.json"), entry),
        ]

    def check(self, home: str) -> Iterator[Check]:
        from byheart.agents.formats.hook_settings import read_settings

        if read_settings(self.hook_file(home)).get("disableAllHooks") is True:
            remedy = f'Remove "disableAllHooks" from {self.hook_file(home)}.'
            yield Check("problem", self.name, "all hooks are switched off", remedy)


AGENT = ClaudeCode()
