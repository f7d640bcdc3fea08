"""Folder paths as agents record them, on any system, and the globs that select them.

On the hook's path, so there is no ``pathlib`` or ``fnmatch`` here.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_IGNORE_CASE = sys.platform in ("darwin", "win32")


def normal(path: str) -> str:
    """One spelling for a folder: forward slashes, no dots, no trailing slash. Empty if not absolute."""
    if (
        path[:1] == "/"
        and path[-1] != "/"
        and not ("//" in path or "/./" in path or "/.." in path or "\0" in path or path[-1] == ".")
    ):
        return path
    path = path.removeprefix("\\\\?\\")
    if path[1:3] in (":\\", ":/") or path.startswith("\\\\"):
        path = path[0].upper() + path[1:]
        path = path.replace("\\", "/")
    elif not path.startswith("/") or "\0" in path:
        return ""
    start = "//" if os.name == "nt" and path.startswith("//") else "/" if path.startswith("/") else ""
    parts: list[str] = []
    for part in path.split("/"):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    return start + "/".join(parts)


def lineage(folder: str) -> list[str]:
    """The folder and those above it, nearest first, without the root."""
    found = []
    while folder.strip("/"):
        found.append(folder)
        folder = parent(folder)
    return found


def parent(folder: str) -> str:
    return folder.rpartition("/")[0]


def name(folder: str) -> str:
    return folder.rpartition("/")[2]


def inside(folder: str, outer: str) -> bool:
    """Whether ``folder`` is ``outer`` or lies below it."""
    return folder == outer or folder.startswith(outer + "/")


def is_obscured(folder: str) -> bool:
    """Whether a part of it was removed, so that no glob can tell whether it is restricted."""
    return "(forgotten)" in folder or "[redacted]" in folder


def spellings(folder: str) -> list[str]:
    """The folder as given and, if it differs, with links resolved."""
    real = normal(os.path.realpath(folder)) if os.path.isabs(folder) else folder
    return [folder] if real == folder else [folder, real]


def selects(globs: "Sequence[str]", folder: str) -> bool:
    """Whether one of the absolute globs matches the folder or a folder above it."""
    if not globs or not folder:
        return False
    for spelling in spellings(folder):
        parts = (spelling.lower() if _IGNORE_CASE else spelling).split("/")
        for glob in globs:
            pattern = (glob.lower() if _IGNORE_CASE else glob).split("/")
            # "clients/acme/*" is meant to cover work done in clients/acme itself too.
            while len(pattern) > 1 and pattern[-1] in ("*", "**", ""):
                pattern.pop()
            if _starts_with(parts, pattern):
                return True
    return False


def begins_with(parts: list[str], pattern: list[str]) -> bool:
    """Whether a path's first parts match a glob's, in the letter case that the system goes by."""
    if _IGNORE_CASE:
        parts, pattern = [part.lower() for part in parts], [piece.lower() for piece in pattern]
    return _starts_with(parts, pattern)


def _starts_with(parts: list[str], pattern: list[str]) -> bool:
    reached = {0}
    for piece in pattern:
        if piece == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fits(parts[at], piece)}
        if not reached:
            return False
    return True


def fits(part: str, piece: str) -> bool:
    if part == piece:
        return True
    if "[" in piece:
        from fnmatch import fnmatchcase

        return fnmatchcase(part, piece)
    reached = {0}
    for char in piece:
        if char == "*":
            reached = set(range(min(reached), len(part) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(part) and char in ("?", part[at])}
        if not reached:
            return False
    return len(part) in reached
