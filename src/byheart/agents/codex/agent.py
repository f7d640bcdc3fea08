import os
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from byheart.agents.base import Agent, Check, MemoryFile
from byheart.agents.formats.hook_settings import Hook
from byheart.agents.reading import Reader
from byheart.files import find_files
from byheart.locations import Locations
from byheart.model import AgentMemory

if TYPE_CHECKING:
    from byheart.agents.settings_files import Commands, Edit

_TITLES = "session_index.jsonl"


class Codex(Agent):
    id = "codex"
    name = "Codex"
    role = "Lead author: writes most of the code, and carries a task through to the end."
    # Codex asks the user to trust a hook again whenever its entry changes: leave these as they are.
    hooks = (
        Hook("SessionStart"),
        Hook("SubagentStart"),
        Hook("UserPromptSubmit"),
        Hook("PreToolUse", matcher="Bash|Edit|Write|apply_patch"),
        Hook("Stop"),
        Hook("SessionEnd", timeout=3),  # the most that Codex allows here
    )
    after_setup = 'Start codex and accept "Hooks need review". Until then it skips them without a word.'

    def home(self, locations: Locations) -> str:
        return locations.folder("CODEX_HOME", ".codex")

    def transcripts(self, home: str) -> Iterator[str]:
        for folder in ("archived_sessions", "sessions"):
            yield from find_files(os.path.join(home, folder), (".jsonl", ".jsonl.zst"))
        if os.path.exists(os.path.join(home, _TITLES)):
            yield os.path.join(home, _TITLES)

    def reader(self, path: str, state: str) -> Reader:
        from byheart.agents.codex.history import RolloutReader, TitleReader

        return TitleReader() if os.path.basename(path) == _TITLES else RolloutReader(path, state)

    def memory_files(self, home: str, known_folders: Callable[[], list[str]]) -> Iterator[MemoryFile]:
        memories = os.path.join(home, "memories")
        yield from map(MemoryFile, find_files(memories, (".md",), depth=0))
        yield from map(MemoryFile, find_files(os.path.join(memories, "rollout_summaries"), (".md",)))

    def memories(self, file: MemoryFile, text: str) -> Iterator[AgentMemory]:
        """One file covers many projects. A section that names a ``cwd`` is about that folder."""
        one_conversation = os.path.basename(os.path.dirname(file.path)) == "rollout_summaries"
        for section in [text] if one_conversation else re.split(r"(?m)^(?=# |## Thread\b)", text):
            folder = re.search(r"""\bcwd *[:=] *[`"']?((?:/|[A-Za-z]:[\\/])[^\n`"';,)]*)""", section)
            thread = re.search(r"(?:\bthread_id *[:=] *|## Thread `)([\w-]+)", section)
            about = re.search(r"(?m)^(?:scope|description): *(.+)$", section)
            prose = re.sub(r"(?m)^[a-z_]+: .*\n?", "", section).strip()
            if prose or about:
                yield AgentMemory(
                    folder[1].strip() if folder else "",
                    prose,
                    description=about[1] if about else "",
                    session_id=thread[1] if thread else "",
                )

    def hook_file(self, home: str) -> str:
        return os.path.join(home, "hooks.json")

    def edits(self, home: str, locations: Locations, commands: "Commands") -> "list[Edit]":
        from byheart.agents.formats.hook_settings import HookEdit
        from byheart.agents.formats.server_settings import TomlServerEdit

        # Codex hands a server only the variables that are listed.
        entry: dict[str, Any] = commands.server_entry()
        entry |= {"env_vars": ["BYHEART_OFF", "BYHEART_HOME", "BYHEART_LIBRARY"]}
        return [
            HookEdit(self.hook_file(home), self.hooks, commands.hook),
            TomlServerEdit(os.path.join(home, "config.toml"), entry),
        ]

    def check(self, home: str) -> Iterator[Check]:
        from byheart.agents.codex.trust import check_trust

        yield check_trust(self.name, self.hook_file(home), os.path.join(home, "config.toml"))


AGENT = Codex()
