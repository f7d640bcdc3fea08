"""Folder paths as agents record them, on any system, and the globs that select them.

On the hook's path, so there is no ``pathlib`` here, and ``fnmatch`` is loaded only for a glob with brackets.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_IGNORE_CASE = sys.platform in ("darwin", "win32")


def normal(path: str) -> str:
    """One spelling for a folder: forward slashes, no dots, no trailing slash. Empty if not absolute."""
    # Nearly every path is normal already, and this is called for many.
    has_plain_ends = path[:1] == "/" and path[-1] not in "/."
    if has_plain_ends and not ("//" in path or "/./" in path or "/.." in path or "\0" in path):
        return path
    path = path.removeprefix("\\\\?\\")
    is_windows_path = path[1:3] in (":\\", ":/") or path.startswith("\\\\")
    if is_windows_path:
        path = path[0].upper() + path[1:]
        path = path.replace("\\", "/")
    elif not path.startswith("/") or "\0" in path:
        return ""
    parts: list[str] = []
    for part in path.split("/"):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    return _leading_slashes(path) + "/".join(parts)


def _leading_slashes(path: str) -> str:
    if os.name == "nt" and path.startswith("//"):  # a network share
        return "//"
    return "/" if path.startswith("/") else ""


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


def resolved(folder: str) -> str:
    """The folder with links resolved. One of another system's stays as it is."""
    return normal(os.path.realpath(folder)) if os.path.isabs(folder) else folder


def spellings(folder: str) -> list[str]:
    """The folder as given and, if it differs, with links resolved."""
    real = resolved(folder)
    return [folder] if real == folder else [folder, real]


def selects(globs: "Sequence[str]", folder: str) -> bool:
    """Whether one of the absolute globs matches the folder or a folder above it."""
    if not globs or not folder:
        return False
    for spelling in spellings(folder):
        parts = spelling.split("/")
        for glob in globs:
            pattern = glob.split("/")
            # "clients/acme/*" is meant to cover work done in clients/acme itself too.
            while len(pattern) > 1 and pattern[-1] in ("*", "**", ""):
                pattern.pop()
            if begins_with(parts, pattern):
                return True
    return False


def begins_with(parts: list[str], pattern: list[str]) -> bool:
    """Whether a path's first parts match a glob's, in the letter case that the system goes by."""
    if _IGNORE_CASE:
        parts = [part.lower() for part in parts]
        pattern = [piece.lower() for piece in pattern]
    # How many parts the pieces so far can have matched. Keeping every count means no backtracking.
    reached = {0}
    for piece in pattern:
        if piece == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {count + 1 for count in reached if count < len(parts) and fits(parts[count], piece)}
        if not reached:
            return False
    return True


def fits(part: str, piece: str) -> bool:
    """Whether one part of a path matches one piece of a glob."""
    if part == piece:
        return True
    if "[" in piece:
        from fnmatch import fnmatchcase

        return fnmatchcase(part, piece)
    reached = {0}  # as above, in characters
    for char in piece:
        if char == "*":
            reached = set(range(min(reached), len(part) + 1))
        else:
            reached = {count + 1 for count in reached if count < len(part) and char in ("?", part[count])}
        if not reached:
            return False
    return len(part) in reached
