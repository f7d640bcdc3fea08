"""Following a conversation's messages to the files and folders that they touched."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from byheart import files, folders
from byheart.model import Contact, Kind, Touch
from byheart.privacy.paths import commands, outputs, tools, written
from byheart.privacy.paths.written import Matching, WrittenPath

_MOST_FOLDERS = 12  # that a relative path is tried from
_MOST_NAMED_FOLDERS = 4  # likewise, for an output
_MOST_MATCHES = 200  # of a wildcard
_MOST_WILDCARDS = 3  # in one path; each more multiplies the folders to list

_UNKNOWN_START = re.compile(r"\$[\w?]+(?=/)")  # a variable, or what a command prints
_UNKNOWN_PART = re.compile(r"\(forgotten\)|\[redacted\]|\$USER(?:NAME)?\b")
_FILE_NAME = re.compile(r"[^.\s]*\.[A-Za-z][\w.]*")
# Agents name a transcript after its conversation. A plan that is handed to a new one points back to it.
_TRANSCRIPT = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:/events)?\.jsonl?\b")


class Trail:
    """What one conversation touched. It has to be told of each folder that the conversation was in."""

    def __init__(self, user_home: str, *, is_at_start: bool = False) -> None:
        self._is_at_start = is_at_start
        self._user_home = folders.normal(user_home)
        self._folders: list[str] = []
        self._named_folders: list[str] = []  # by the latest calls, whose outputs may be relative to them

    def enter(self, folder: str) -> None:
        """A message doesn't say which of its conversation's folders it is from, so the first and the latest count."""
        if folder and folder not in self._folders[:1]:
            self._folders = [known for known in self._folders if known != folder] + [folder]
            del self._folders[1 : 1 - _MOST_FOLDERS]

    def of_message(self, kind: str, text: str, label: str = "") -> list[Touch]:
        touches = self._paths_in(kind, text, label)
        if kind in (Kind.ASSISTANT, Kind.COMMAND, Kind.EDIT, Kind.TOOL):
            self._is_at_start = False
        if kind != Kind.ASSISTANT and ".json" in text:
            touches += [Touch(Contact.CONTINUED, session_id) for session_id in _TRANSCRIPT.findall(text)]
        return touches

    def of_attachment(self, path: str) -> list[Touch]:
        path = folders.from_url(path).replace("\\", "/")
        return self._touches(
            Contact.ATTACHED, [WrittenPath(path, how=Contact.ATTACHED, matching=Matching.FILES)]
        )

    def of_output(self, output: str) -> list[Touch]:
        sources = outputs.sources_of(output)
        touches = self._touches(Contact.SHOWN, sources)
        relative = [source.path for source in sources if not self._absolute(source.path)]
        for folder in self._named_folders:
            paths = [folders.normal(f"{folder}/{path}") for path in relative]
            touches += [
                Touch(Contact.SHOWN, path) for path in paths if _answers(path) and os.path.isfile(path)
            ]
        return touches

    def _paths_in(self, kind: str, text: str, label: str) -> list[Touch]:
        match kind:
            case Kind.SUMMARY if self._is_at_start:  # later, the calls that it sums up have been seen
                return self._touches(Contact.SUMMED_UP, written.in_summary(text))
            case Kind.EDIT:
                edited = [
                    WrittenPath(path.replace("\\", "/"), how=Contact.EDITED) for path in text.split("\n")
                ]
                return self._touches(Contact.EDITED, edited)
            case Kind.COMMAND:
                return self._of_call(Contact.COMMAND, commands.in_command(text))
            case Kind.TOOL:
                return self._of_call(Contact.TOOL, tools.in_arguments(label, text))
            case Kind.USER | Kind.DELEGATION | Kind.NOTICE:
                return self._touches(Contact.ATTACHED, written.attached_to(text))
        return []

    def _of_call(self, contact: Contact, named: list[WrittenPath]) -> list[Touch]:
        touches = self._touches(contact, named)
        other_folders = [
            touch.path for touch in touches if touch.path not in self._folders and folders.exists(touch.path)
        ]
        self._named_folders = list(dict.fromkeys(other_folders + self._named_folders))[:_MOST_NAMED_FOLDERS]
        # Some agents' shells stay where a command left them.
        entered = [path for path in named if path.is_entered]
        for touch in self._touches(contact, entered[-1:]):
            if folders.exists(touch.path):
                self.enter(touch.path)
        return touches

    def _touches(self, contact: Contact, named_paths: Iterable[WrittenPath]) -> list[Touch]:
        touches = []
        for named in dict.fromkeys(named_paths):
            how = named.how or contact
            if how in (Contact.CLONED, Contact.PRIVATE_MEMORY):  # these name no file
                touches.append(Touch(how, named.path))
                continue
            for path in self._meant_by(named):
                touches += [Touch(how, match) for match in _matches_of(path, named.matching)]
        return [touch for touch in dict.fromkeys(touches) if not self._searches_its_own_folder(touch)]

    def _searches_its_own_folder(self, touch: Touch) -> bool:
        """That is everyday work, and rarely shows anything of a restricted part."""
        return touch.how == Contact.SEARCHED and any(
            folders.inside(touch.path, own) for own in self._folders[:1]
        )

    def _meant_by(self, named: WrittenPath) -> list[str]:
        """The absolute paths that a written one may be."""
        if not named.path or "\0" in named.path:
            return []
        absolute = self._absolute(named.path)
        if absolute:
            return [absolute]
        unknown_start = _UNKNOWN_START.match(named.path)
        if unknown_start:  # it is most often the project's folder
            rest = named.path[unknown_start.end() :]
            guesses = [folders.normal(start + rest) for start in (*self._folders, self._user_home)]
            return [path for path in guesses if not _answers(path) or os.path.lexists(path)]
        candidates = [folders.normal(f"{start}/{named.path}") for start in self._starts_of(named)]
        if not all(map(_answers, candidates)):
            return candidates
        if _is_surely_a_path(named):  # it may have been deleted since
            return [path for path in candidates if os.path.lexists(path)] or candidates
        # "secrets" in "kubectl get secrets" is no folder, even where there is one.
        return list(filter(os.path.lexists if named.may_be_folder else os.path.isfile, candidates))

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
        first, slash, rest = path.partition("/")
        if first in ("~", f"~{folders.name(self._user_home)}"):
            return folders.normal(self._user_home + slash + rest)
        return folders.normal(path)


def _answers(path: str) -> bool:
    """Going by its folder, which is asked about once for all the words that may be names in it."""
    return folders.answers(folders.parent(path))


def _is_surely_a_path(named: WrittenPath) -> bool:
    if (
        named.how
        or named.is_entered
        or (named.matching != Matching.NOTHING and folders.has_wildcards(named.path))
    ):
        return True
    return "/" in named.path or bool(_FILE_NAME.fullmatch(named.path))


def _matches_of(path: str, matching: Matching) -> Iterator[str]:
    """The path, and what its wildcards stand for. A part that was redacted or forgotten may be anything."""
    if not path:
        return
    pattern = _UNKNOWN_PART.sub("*", path)
    yield pattern
    if pattern != path and folders.name(pattern) != "*":
        matching = Matching.ANYTHING
    wildcards = sum(map(folders.has_wildcards, pattern.split("/")))
    if matching == Matching.NOTHING or not 0 < wildcards <= _MOST_WILDCARDS:
        return
    if not os.path.isabs(pattern) or pattern.startswith("/*"):
        return
    for match in islice(files.matching(pattern), _MOST_MATCHES):
        if matching == Matching.ANYTHING or not folders.exists(match):
            yield match
