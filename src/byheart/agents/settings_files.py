"""Making and undoing our edits in an agent's settings, so that all else stays as it was."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, TypeVar

from byheart.agents import jsonc
from byheart.errors import ByheartError
from byheart.files import UnreadableFile, encoding_of, read_bytes, write_atomic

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
        """As most agents spell an MCP server."""
        environment = {"env": self.server_environment} if self.server_environment else {}
        return {"command": self.server[0], "args": self.server[1:], **environment}

    def powershell(self) -> str:
        quoted = ("'" + each.replace("'", "''") + "'" for each in self.hook_arguments)
        return f"$input | & {' '.join(quoted)}; exit 0"


class Edit(ABC):
    """Our entries in one file. The methods raise ``ValueError`` for text that can't be edited safely."""

    path: str
    what: str  # for the plan: "6 hooks"
    events: tuple[str, ...] = ()  # that it hooks
    mode: int | None = None  # of the file, if that matters

    def installed(self, text: str) -> dict[str, str]:
        """The shell line of each of our hooks in ``text``, by event."""
        return {}

    @abstractmethod
    def applied(self, text: str) -> str:
        """``text`` with our entries as they should be."""

    @abstractmethod
    def undone(self, text: str) -> str:
        """``text`` without them; itself, if it has none."""


class Several(Edit):
    """Edits of one file."""

    def __init__(self, *edits: Edit) -> None:
        self._edits, self.path, self.what = edits, edits[0].path, " and ".join(each.what for each in edits)
        self.events = tuple(event for each in edits for event in each.events)

    def applied(self, text: str) -> str:
        return reduce(lambda text, edit: edit.applied(text), self._edits, text)

    def undone(self, text: str) -> str:
        return reduce(lambda text, edit: edit.undone(text), reversed(self._edits), text)

    def installed(self, text: str) -> dict[str, str]:
        return {event: line for each in self._edits for event, line in each.installed(text).items()}


class OwnFile(Edit):
    """A file that is all ours. ``hooks`` are the shell lines that it runs, by event."""

    def __init__(
        self, path: str, what: str, content: str, hooks: dict[str, str], mode: int | None = None
    ) -> None:
        self.path, self.what, self.events, self.mode = path, what, tuple(hooks), mode
        self._content, self._hooks = content, hooks

    def applied(self, text: str) -> str:
        if self.undone(text).strip():
            raise ValueError("it is the user's own, and has no room for byheart")
        return self._content

    def undone(self, text: str) -> str:
        return "" if LAUNCHER in text else text

    def installed(self, text: str) -> dict[str, str]:
        """One of another installation counts as missing."""
        return self._hooks if text == self._content else {}


class SettingsFile:
    """One file as it is now. Raises ``ByheartError`` if we can't edit it safely."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.exists = os.path.exists(path)
        try:
            self._data = read_bytes(path, _MAX_BYTES) if self.exists else b""
            self._encoding = encoding_of(self._data)
            self.text = self._data.decode(self._encoding)
        except (UnreadableFile, ValueError) as error:
            raise self._refusal(error) from error

    def _refusal(self, error: Exception) -> ByheartError:
        return ByheartError(f"{self.path} was left alone: {error}. Fix it and run this again.")

    def through(self, function: Callable[[str], T]) -> T:
        try:
            return function(self.text)
        except ValueError as error:
            raise self._refusal(error) from error

    def lacks(self, edit: Edit) -> bool:
        return self.through(edit.applied) != self.text

    def has(self, edit: Edit) -> bool:
        return self.through(edit.undone) != self.text

    def install(self, edit: Edit) -> None:
        text = self.through(edit.applied)
        if text != self.text:
            # Only a file without our entries is worth going back to. It may hold keys, hence the mode.
            if self.exists and not self.has(edit):
                write_atomic(self.path + BACKUP_SUFFIX, self._data, 0o600)
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            write_atomic(self.path, text.encode(self._encoding), edit.mode)

    def uninstall(self, edit: Edit) -> None:
        rest = self.through(edit.undone)
        if rest == self.text:
            return
        try:
            original = SettingsFile(self.path + BACKUP_SUFFIX)
            untouched = rest == original.through(lambda text: edit.undone(edit.applied(text)))
        except ByheartError:
            untouched = False
        if untouched and original.exists:
            write_atomic(self.path, original._data)
            os.unlink(original.path)
        elif untouched and not os.path.islink(self.path):
            os.unlink(self.path)  # we made it
        else:
            write_atomic(self.path, rest.encode(self._encoding))


def read_settings(path: str) -> dict[str, Any]:
    """Of a JSON file; empty if there is none."""
    settings: dict[str, Any] = SettingsFile(path).through(
        lambda text: jsonc.root(jsonc.or_empty_object(text)).value
    )
    return settings
