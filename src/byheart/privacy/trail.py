"""Following a conversation's messages to the files and folders that they touched."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from byheart import folders
from byheart.model import Contact, Kind, Touch
from byheart.privacy import written_paths
from byheart.privacy.written_paths import WrittenPath

_MOST_FOLDERS = 12  # that a relative path is tried from
_MOST_MATCHES = 200  # of a wildcard
_MOST_WILDCARDS = 3  # in one path; each more multiplies the folders to list

_USERS_HOME = re.compile(r"~[\w.-]*(?=/|$)")
_OBSCURED = re.compile(r"\(forgotten\)|\[redacted\]")
# Agents name a transcript after its conversation. A plan that is handed to a new one points back to it.
_TRANSCRIPT = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:/events)?\.jsonl?\b")
_ASKS_FOR_PRIVATE = re.compile(r"""\bbyheart\b[^\n;|&]{0,500}--access[ =]+["']?private""")


class Trail:
    """What one conversation touched. It has to be told of each folder that the conversation was in."""

    def __init__(self, user_home: str, *, is_at_start: bool = False) -> None:
        self._is_at_start = is_at_start
        self._user_home = folders.normal(user_home)
        self._folders: list[str] = []

    def enter(self, folder: str) -> None:
        """A message doesn't say which of its conversation's folders it is from, so the first and the latest count."""
        if folder and folder not in self._folders[:1]:
            self._folders = [known for known in self._folders if known != folder] + [folder]
            del self._folders[1 : 1 - _MOST_FOLDERS]

    def of_message(self, kind: str, text: str) -> list[Touch]:
        touches = self._paths_in(kind, text)
        if kind in (Kind.ASSISTANT, Kind.COMMAND, Kind.EDIT, Kind.TOOL):
            self._is_at_start = False
        if kind != Kind.ASSISTANT and ".json" in text:
            touches += [Touch(Contact.CONTINUED, session_id) for session_id in _TRANSCRIPT.findall(text)]
        return touches

    def _paths_in(self, kind: str, text: str) -> list[Touch]:
        match kind:
            case Kind.SUMMARY if self._is_at_start:  # later, the calls that it sums up have been seen
                return self._touches(Contact.SUMMED_UP, written_paths.in_summary(text))
            case Kind.EDIT:
                edited = [WrittenPath(path.replace("\\", "/"), is_changed=True) for path in text.split("\n")]
                return self._touches(Contact.EDITED, edited)
            case Kind.COMMAND:
                return self._of_command(text)
            case Kind.TOOL:
                return self._touches(Contact.TOOL, written_paths.in_arguments(text))
            case Kind.USER | Kind.DELEGATION:
                return self._touches(Contact.ATTACHED, written_paths.attached_to(text))
        return []

    def of_attachment(self, path: str) -> list[Touch]:
        path = folders.from_url(path).replace("\\", "/")
        is_relative = path and not self._absolute(path)
        return self._touches(Contact.ATTACHED, [WrittenPath(f"./{path}" if is_relative else path)])

    def of_output(self, output: str) -> list[Touch]:
        return self._touches(Contact.SHOWN, written_paths.quoted_in(output))

    def _of_command(self, line: str) -> list[Touch]:
        written = written_paths.in_command(line)
        touches = self._touches(Contact.COMMAND, written)
        # Some agents' shells stay where a command left them, and the output is relative to that too.
        entered = [path for path in written if path.is_entered]
        for touch in self._touches(Contact.COMMAND, entered[-1:]):
            if os.path.isdir(touch.path):
                self.enter(touch.path)
        if _ASKS_FOR_PRIVATE.search(line):
            touches.append(Touch(Contact.PRIVATE_MEMORY, ""))
        return touches

    def _touches(self, contact: Contact, written: Iterable[WrittenPath]) -> list[Touch]:
        touches = []
        for named in dict.fromkeys(written):
            how = Contact.EDITED if named.is_changed else contact
            for path in self._meant_by(named):
                touches += [Touch(how, match) for match in _matches_of(path)]
        return list(dict.fromkeys(touches))

    def _meant_by(self, named: WrittenPath) -> list[str]:
        """The absolute paths that a written one may be."""
        if not named.path or "\0" in named.path:
            return []
        absolute = self._absolute(named.path)
        if absolute:
            return [absolute]
        starts = self._starts_of(named)
        candidates = [folders.normal(f"{start}/{named.path}") for start in starts]
        existing = [path for path in candidates if os.path.lexists(path)]
        # "secrets" in "kubectl get secrets" is no folder, unless there is one.
        is_surely_a_path = named.is_changed or named.is_entered or "/" in named.path or "*" in named.path
        return existing or (candidates if is_surely_a_path else [])

    def _starts_of(self, named: WrittenPath) -> list[str]:
        if not named.folder:
            return self._folders
        absolute = self._absolute(named.folder)
        if absolute:
            return [absolute]
        return [f"{folder}/{named.folder}" for folder in self._folders]

    def _absolute(self, path: str) -> str:
        """Empty if the path is relative."""
        if path.startswith("$PWD"):
            return folders.normal(self._folders[-1] + path.removeprefix("$PWD")) if self._folders else ""
        home = _USERS_HOME.match(path)
        return folders.normal(self._user_home + path[home.end() :] if home else path)


def _matches_of(path: str) -> Iterator[str]:
    """The path, and what its wildcards stand for. A part that was redacted or forgotten may be anything."""
    if not path:
        return
    pattern = _OBSCURED.sub("*", path)
    yield pattern
    wildcards = sum(map(folders.has_wildcards, pattern.split("/")))
    if not 0 < wildcards <= _MOST_WILDCARDS or not os.path.isabs(pattern) or pattern.startswith("/*"):
        return
    lists_a_folder = folders.name(path) in ("*", "**")  # as "du -s ~/*" does, which only names what is there
    for match in islice(glob.iglob(pattern), _MOST_MATCHES):
        if not (lists_a_folder and os.path.isdir(match)):
            yield folders.normal(match)
