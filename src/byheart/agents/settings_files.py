"""Making and undoing our edits in an agent's settings, so that all else stays as it was."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from byheart.decoding import decode_for_editing
from byheart.errors import ByheartError
from byheart.files import UnreadableFile, read_bytes, write_atomic
from byheart.text.windows_lines import windows_line

LAUNCHER = "byheart-hook.py"
BACKUP_SUFFIX = ".byheart-backup"
_MAX_BYTES = 64 * 1024 * 1024
T = TypeVar("T")


class Commands(NamedTuple):
    """How an agent is to start byheart."""

    hook: str  # a shell line
    server: list[str]
    server_environment: dict[str, str]
    hook_arguments: list[str]  # the same as ``hook``, for starting it without a shell

    def server_entry(self) -> dict[str, Any]:
        """Describe our MCP server in the way that most agents' settings do."""
        entry: dict[str, Any] = {"command": self.server[0], "args": self.server[1:]}
        if self.server_environment:
            entry["env"] = self.server_environment
        return entry

    def powershell(self) -> str:
        """Spell the hook's command for PowerShell."""
        if os.name == "nt":
            return f"{windows_line(self.hook_arguments)}; exit 0"
        # No agent runs this on another system, so there is no reason to change the files that have it.
        quoted = ["'" + argument.replace("'", "''") + "'" for argument in self.hook_arguments]
        return f"$input | & {' '.join(quoted)}; exit 0"


class Edit(ABC):
    """Our entries in one file. The methods raise ``ValueError`` for text that can't be edited safely."""

    path: str
    what: str  # for the plan: "6 hooks"
    events: tuple[str, ...] = ()  # that it hooks
    mode: int | None = None  # of the file, if that matters
    windows_shell = ""  # that runs its hooks, if that isn't the agent's usual one

    def installed(self, text: str) -> dict[str, str]:
        """Return the shell line of each of our hooks in ``text``, by event."""
        return {}

    @abstractmethod
    def applied(self, text: str) -> str:
        """Return ``text`` with our entries as they should be."""

    @abstractmethod
    def undone(self, text: str) -> str:
        """Return ``text`` without our entries; unchanged, if it has none."""


class CombinedEdit(Edit):
    """Several edits of one file."""

    def __init__(self, edits: list[Edit]) -> None:
        self.path = edits[0].path
        self.what = " and ".join(edit.what for edit in edits)
        self.events = tuple(event for edit in edits for event in edit.events)
        self._edits = edits

    def installed(self, text: str) -> dict[str, str]:
        found: dict[str, str] = {}
        for edit in self._edits:
            found |= edit.installed(text)
        return found

    def applied(self, text: str) -> str:
        for edit in self._edits:
            text = edit.applied(text)
        return text

    def undone(self, text: str) -> str:
        for edit in reversed(self._edits):
            text = edit.undone(text)
        return text


class OwnFile(Edit):
    """A file that is all ours. ``hooks`` are the shell lines that it runs, by event.

    If it has several, ``runs`` is how it spells their command. By that an earlier release's file is known to work.
    """

    def __init__(
        self,
        path: str,
        what: str,
        content: str,
        hooks: dict[str, str],
        mode: int | None = None,
        runs: str = "",
    ) -> None:
        self.path = path
        self.what = what
        self.events = tuple(hooks)
        self.mode = mode
        self._content = content
        self._hooks = hooks
        self._runs = runs

    def installed(self, text: str) -> dict[str, str]:
        if text == self._content:
            return self._hooks
        if not (self._runs and self._runs in text):
            return {}  # another installation wrote it
        return {event: line for event, line in self._hooks.items() if f'"{event}"' in text}

    def applied(self, text: str) -> str:
        if self.undone(text).strip():
            raise ValueError("it is the user's own, and has no room for byheart")
        return self._content

    def undone(self, text: str) -> str:
        return "" if LAUNCHER in text else text


class SettingsFile:
    """One settings file as it is now. Raises ``ByheartError`` if we can't edit it safely."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.exists = os.path.exists(path)
        try:
            self._data = read_bytes(path, _MAX_BYTES) if self.exists else b""
            self.text, self._encoding = decode_for_editing(self._data)
        except (UnreadableFile, ValueError) as error:
            raise self._refusal(error) from error

    def _refusal(self, error: Exception) -> ByheartError:
        return ByheartError(f"{self.path} was left alone: {error}. Fix it and run this again.")

    def through(self, function: Callable[[str], T]) -> T:
        """Call ``function`` with the text. Its ``ValueError`` becomes an error that names the file."""
        try:
            return function(self.text)
        except ValueError as error:
            raise self._refusal(error) from error

    def lacks(self, edit: Edit) -> bool:
        """Whether installing the edit would change the file."""
        return self.through(edit.applied) != self.text

    def has(self, edit: Edit) -> bool:
        """Whether uninstalling the edit would change the file."""
        return self.through(edit.undone) != self.text

    def install(self, edit: Edit) -> None:
        """Write our entries into the file, after making a backup of it."""
        text = self.through(edit.applied)
        if text == self.text:
            return
        # Only a file without our entries is worth going back to. It may hold keys, hence the mode.
        if self.exists and not self.has(edit):
            write_atomic(self.path + BACKUP_SUFFIX, self._data, 0o600)
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        write_atomic(self.path, text.encode(self._encoding), edit.mode)

    def uninstall(self, edit: Edit) -> None:
        """Take our entries out. If nothing else has changed since setup, put back what was there before."""
        rest = self.through(edit.undone)
        if rest == self.text:
            return
        original = self._original_of(rest, edit)
        if original and original.exists:
            write_atomic(self.path, original._data)
            os.unlink(original.path)
        elif original and not os.path.islink(self.path):
            os.unlink(self.path)  # there is no backup, because we made the file
        else:
            write_atomic(self.path, rest.encode(self._encoding))

    def _original_of(self, rest: str, edit: Edit) -> "SettingsFile | None":
        """Return the backup, if making and undoing the edit in it gives ``rest``. A missing one counts as empty."""
        try:
            backup = SettingsFile(self.path + BACKUP_SUFFIX)
            expected = backup.through(lambda text: edit.undone(edit.applied(text)))
        except ByheartError:
            return None
        return backup if rest == expected else None


def newline_of(text: str) -> str:
    """Return the line ending that ``text`` uses."""
    return "\r\n" if "\r\n" in text else "\n"
