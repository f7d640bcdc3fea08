"""Where Claude Code keeps its history, its memory and its settings."""

import os
from collections.abc import Callable, Iterator

from byheart.agents.base import GIT_BASH, Agent, Check
from byheart.agents.claude_code import dialect
from byheart.agents.claude_code.dialect import TOOLS
from byheart.agents.dialect import EDIT, SHELL
from byheart.agents.formats.claude import memory
from byheart.agents.formats.hook_settings import Hook, HookEdit, read_settings
from byheart.agents.formats.server_settings import JsonServerEdit
from byheart.agents.reading import MemoryFile, Reader
from byheart.agents.settings_files import Commands, Edit
from byheart.files import entries, find_files
from byheart.locations import Locations
from byheart.model import AgentMemory


class ClaudeCode(Agent):
    id = "claude-code"
    name = "Claude Code"
    role = "Manager and reviewer: plans the work, settles the design and reviews the code."
    windows_shell = GIT_BASH
    instruction_files = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
    hooks = (
        Hook("SessionStart"),
        Hook("SubagentStart"),
        Hook("UserPromptSubmit"),
        Hook("PreToolUse", matcher=TOOLS.matcher(SHELL, EDIT)),
        Hook("PostToolUse", matcher=TOOLS.matcher(SHELL)),  # "make | tail" fails with the status 0
        Hook("PostToolUseFailure", matcher=TOOLS.matcher(SHELL)),
        Hook("Stop"),
        Hook("SessionEnd"),
    )

    def home(self, locations: Locations) -> str:
        return dialect.home(locations)

    def transcripts(self, home: str) -> Iterator[str]:
        for project in entries(os.path.join(home, "projects")):
            session_folders = []
            for entry in entries(project.path):
                if entry.name.endswith(".jsonl"):
                    yield entry.path
                else:
                    session_folders.append(entry.path)
            for folder in session_folders:
                yield from find_files(os.path.join(folder, "subagents"), (".jsonl",))

    def reader(self, path: str, state: str) -> Reader:
        # Slow to import, and a refresh that finds nothing new doesn't need it.
        from byheart.agents.formats.claude.history import TranscriptReader

        return TranscriptReader(path, state, TOOLS)

    def memory_files(self, home: str, known_folders: Callable[[], list[str]]) -> Iterator[MemoryFile]:
        return memory.find(home, known_folders)

    def memories(self, file: MemoryFile, text: str) -> Iterator[AgentMemory]:
        return memory.read(file, text)

    def skills_folder(self, home: str, locations: Locations) -> str:
        return os.path.join(home, "skills")

    def edits(self, home: str, locations: Locations, commands: Commands) -> list[Edit]:
        server = {"type": "stdio"} | commands.server_entry()
        return [
            HookEdit(self.hook_file(home), self.hooks, commands.hook),
            JsonServerEdit(_server_file(home, locations), server),
        ]

    def check(self, home: str) -> Iterator[Check]:
        if read_settings(self.hook_file(home)).get("disableAllHooks") is True:
            remedy = f'Remove "disableAllHooks" from {self.hook_file(home)}.'
            yield Check("problem", self.name, "all hooks are switched off", remedy)


def _server_file(home: str, locations: Locations) -> str:
    """Return the file that lists its MCP servers: beside its folder, or in it if CLAUDE_CONFIG_DIR names that."""
    is_usual_home = home == os.path.join(locations.user_home, ".claude")
    if is_usual_home and not locations.environ.get("CLAUDE_CONFIG_DIR"):
        return os.path.join(locations.user_home, ".claude.json")
    return os.path.join(home, ".claude.json")


AGENT = ClaudeCode()
