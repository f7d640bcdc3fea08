import os
from collections.abc import Callable, Iterator

from byheart.agents.base import Agent, Check, Hook, MemoryFile, Reader
from byheart.agents.claude_code import memory
from byheart.files import entries, find_files
from byheart.locations import Locations
from byheart.model import AgentMemory


class ClaudeCode(Agent):
    id = "claude-code"
    name = "Claude Code"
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

    def hook_file(self, home: str) -> str:
        return os.path.join(home, "settings.json")

    def check(self, home: str) -> Iterator[Check]:
        from byheart.agents.hook_settings import read_settings

        if read_settings(self.hook_file(home)).get("disableAllHooks") is True:
            remedy = f'Remove "disableAllHooks" from {self.hook_file(home)}.'
            yield Check("problem", self.name, "all hooks are switched off", remedy)


AGENT = ClaudeCode()
