"""Where Codex keeps its history, its memory and its settings.

Imports inside methods are slow ones, which a refresh that finds nothing new doesn't need.
"""

import os
from collections.abc import Callable, Iterator

from byheart.agents.base import POWERSHELL, Agent, Check
from byheart.agents.codex import dialect
from byheart.agents.codex.dialect import TOOLS
from byheart.agents.dialect import EDIT, SHELL
from byheart.agents.formats.codex import memory
from byheart.agents.formats.hook_settings import Hook, HookEdit
from byheart.agents.places import shared_skills
from byheart.agents.reading import MemoryFile, Reader
from byheart.agents.settings_files import Commands, Edit
from byheart.files import UnreadableFile, find_files
from byheart.locations import Locations
from byheart.model import AgentMemory

_TITLES = "session_index.jsonl"
_CONFIG = "config.toml"


class Codex(Agent):
    id = "codex"
    name = "Codex"
    role = "Lead author: writes most of the code, and carries a task through to the end."
    windows_shell = POWERSHELL
    instruction_files = ("AGENTS.md", "AGENTS.override.md")
    # Codex asks the user to trust a hook again whenever its entry changes: leave these as they are.
    hooks = (
        Hook("SessionStart"),
        Hook("SubagentStart"),
        Hook("UserPromptSubmit"),
        Hook("PreToolUse", matcher=TOOLS.matcher(SHELL, EDIT)),
        Hook("PostToolUse", matcher=TOOLS.matcher(SHELL)),
        Hook("Stop"),
        Hook("SessionEnd", timeout=3),  # the most that Codex allows here
    )
    after_setup = 'Start codex and accept "Hooks need review". Until then it skips them without a word.'

    def home(self, locations: Locations) -> str:
        return dialect.home(locations)

    def transcripts(self, home: str) -> Iterator[str]:
        for folder in ("archived_sessions", "sessions"):
            yield from find_files(os.path.join(home, folder), (".jsonl", ".jsonl.zst"))
        titles = os.path.join(home, _TITLES)
        if os.path.exists(titles):
            yield titles

    def reader(self, path: str, state: str) -> Reader:
        from byheart.agents.formats.codex.history import RolloutReader, TitleReader

        if os.path.basename(path) == _TITLES:
            return TitleReader()
        return RolloutReader(path, state, TOOLS)

    def memory_files(self, home: str, known_folders: Callable[[], list[str]]) -> Iterator[MemoryFile]:
        return map(MemoryFile, memory.find(home))

    def memories(self, file: MemoryFile, text: str) -> Iterator[AgentMemory]:
        return memory.read(file.path, text)

    def hook_file(self, home: str) -> str:
        return os.path.join(home, "hooks.json")

    def skills_folder(self, home: str, locations: Locations) -> str:
        return shared_skills(locations)

    def edits(self, home: str, locations: Locations, commands: Commands) -> list[Edit]:
        from byheart.agents.formats.codex.server_settings import TomlServerEdit

        server = commands.server_entry()
        # Codex hands a server only the variables that are listed.
        server["env_vars"] = ["BYHEART_OFF", "BYHEART_HOME", "BYHEART_LIBRARY"]
        return [
            HookEdit(self.hook_file(home), self.hooks, commands.hook),
            TomlServerEdit(os.path.join(home, _CONFIG), server),
        ]

    def check(self, home: str) -> Iterator[Check]:
        yield self._check_trust(home)

    def _check_trust(self, home: str) -> Check:
        from byheart.agents.formats.codex.trust import HookTrust

        config_file = os.path.join(home, _CONFIG)
        try:
            trust = HookTrust(config_file)
        except (UnreadableFile, ValueError) as error:
            return Check("problem", self.name, f"hook trust is unknown: {error}", f"Fix {config_file}.")
        if trust.hooks_are_off:
            remedy = f"Remove features.hooks from {config_file}."
            return Check("problem", self.name, "hooks are switched off", remedy)
        untrusted = trust.untrusted_events(self.hook_file(home))
        if untrusted:
            finding = f"hooks are not trusted yet, so Codex skips them: {', '.join(untrusted)}"
            remedy = 'Start codex and accept "Hooks need review", or use /hooks there.'
            return Check("problem", self.name, finding, remedy)
        return Check("ok", self.name, "the hooks are trusted")


AGENT = Codex()
