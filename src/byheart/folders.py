"""Folder paths as agents record them, on any system, and the globs that select them.

On the hook's path, so there is no ``pathlib`` here, and ``fnmatch`` is loaded only for a glob with brackets.
"""

import os
import sys

from byheart import deadlines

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


def from_url(text: str) -> str:
    """The path that a file URL names. Any other text stays as it is."""
    if not text.startswith("file://"):
        return text
    from urllib.parse import unquote

    path = unquote(text.removeprefix("file://").removeprefix("localhost"))
    return path[1:] if path[2:3] == ":" else path  # "/C:/Users"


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
    if not os.path.isabs(folder):
        return folder
    if answers(folder):
        return normal(os.path.realpath(folder))
    from byheart import mounts

    target = normal(mounts.through_silent_link(folder))
    return folder if target == normal(folder) else resolved(target)


def answers(path: str) -> bool:
    """Whether looking at the path won't hang. Ask before looking at one that comes from the history."""
    if not deadlines.FOLDER:
        return True
    from byheart import mounts

    return mounts.answers(path)


def exists(folder: str) -> bool:
    """Whether it is a folder, on a file system that answers."""
    return answers(folder) and os.path.isdir(folder)


def real(path: str) -> str:
    """The path with links resolved; empty if it isn't absolute."""
    path = normal(from_git_bash(path) if os.name == "nt" else path)
    return normal(os.path.realpath(path)) if path and answers(path) else path


def spellings(folder: str) -> list[str]:
    """The folder as given and, if it differs, with links resolved."""
    real = resolved(folder)
    return [folder] if real == folder else [folder, real]


def ignores_case(path: str) -> bool:
    """Whether the path alone shows that its file system ignores case: by the system, or by a Windows drive."""
    return _IGNORE_CASE or bool(_on_drive(path))


def folded(path: str) -> str:
    """One spelling for all the paths that a file system which ignores case takes for this one."""
    if path.isascii():
        return path.lower()
    from unicodedata import normalize

    return normalize("NFC", path).casefold()


def synonyms(path: str) -> list[str]:
    """The path as given, with links resolved, and as Windows, WSL and Git Bash each spell it."""
    found = spellings(path)
    for spelling in tuple(found):
        on_drive = _on_drive(spelling)
        if on_drive:
            found += [f"{on_drive[0].upper()}:{on_drive[1:]}", f"/mnt/{on_drive}", f"/{on_drive}"]
        elif spelling.lstrip("/").lower().startswith(("wsl$/", "wsl.localhost/")):
            below_the_system = spelling.lstrip("/").split("/")[2:]
            found.append("/" + "/".join(below_the_system))
    return list(dict.fromkeys(found))


def from_git_bash(path: str) -> str:
    """A path such as "/c/Users/me" as Windows spells it. Any other stays as it is."""
    on_drive = _on_drive(path.removeprefix("/cygdrive")) if path.startswith("/") else ""
    return f"{on_drive[0].upper()}:{on_drive[1:] or '/'}" if on_drive else path


def _on_drive(path: str) -> str:
    """The path as "c/Users/me" if it is on a Windows drive; else empty."""
    has_colon = path[1:2] == ":"
    rest = path[0] + path[2:] if has_colon else path.removeprefix("/mnt").removeprefix("/")
    is_a_drive = rest[:1].isalpha() and rest[:1].isascii() and rest[1:2] in ("/", "")
    return rest[0].lower() + rest[1:] if is_a_drive else ""


def selects(globs: "Sequence[str]", path: str) -> bool:
    """Whether one of the absolute globs matches the path or a folder above it, however it is spelled."""
    return bool(globs and path) and selects_any(globs, synonyms(path))


def selects_any(globs: "Sequence[str]", paths: "Sequence[str]") -> bool:
    """Like ``selects``, for a path's ``synonyms``."""
    return any(_covers(top_of(glob), path) for glob in globs for path in paths)


def top_of(glob: str) -> str:
    """The glob without wildcards at its end: "clients/acme/*" is meant to cover clients/acme itself too."""
    while glob.endswith(("/*", "/**", "/")):
        glob = parent(glob)
    return glob


def has_wildcards(glob: str) -> bool:
    return "*" in glob or "?" in glob or "[" in glob


def _covers(glob: str, path: str) -> bool:
    if not _matches(folded(glob), folded(path)) and "[" not in glob:
        return False
    if _matches(glob, path):
        return True
    return _matches(folded(glob), folded(path)) and (ignores_case(path) or _disk_ignores_case(path))


def _matches(glob: str, path: str) -> bool:
    if not has_wildcards(glob):
        return inside(path, glob)
    return begins_with(path.split("/"), glob.split("/"))


def _disk_ignores_case(path: str) -> bool:
    """Ask the file system about the nearest part that exists, as for a USB stick or a network share."""
    for outer in lineage(path):
        other = f"{parent(outer)}/{name(outer).swapcase()}"
        if other != outer and answers(outer) and os.path.exists(outer):
            return os.path.exists(other) and os.path.samefile(outer, other)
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
    if not has_wildcards(piece):
        return False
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
