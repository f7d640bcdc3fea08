"""The files that VS Code's URIs name. It stores a URI as a text, or as an object with its parts."""

from urllib.parse import unquote, urlsplit

from byheart import folders
from byheart.agents.formats.records import field

_ON_A_DISK = ("file", "git", "vscode-remote", "vscode-notebook-cell")
_MAX_DEPTH = 6


def path_of(uri: object) -> str:
    """Return the path that a URI names, also on a remote machine. It is empty for what is on no disk."""
    if isinstance(uri, str):
        try:
            parts = urlsplit(uri)
        except ValueError:
            return ""
        return _path(parts.scheme, unquote(parts.netloc), unquote(parts.path))
    if field(uri, "scheme"):
        return _path(
            field(uri, "scheme"), field(uri, "authority"), field(uri, "path") or field(uri, "fsPath")
        )
    return folders.normal(field(uri, "fsPath"))


def _path(scheme: str, host: str, path: str) -> str:
    if scheme not in _ON_A_DISK:
        return ""
    if scheme == "file" and host not in ("", "localhost"):
        return folders.normal(f"//{host}{path}")  # a network share
    is_on_a_drive = path[:1] == "/" and path[2:3] == ":"
    return folders.normal(path[1:] if is_on_a_drive else path)


def paths_within(value: object, depth: int = 0) -> list[str]:
    """List the paths of all the URI objects in a value, such as a location, a symbol or a list of them."""
    if isinstance(value, dict) and ("scheme" in value or "fsPath" in value):
        path = path_of(value)
        return [path] if path else []
    if isinstance(value, dict):
        value = list(value.values())
    paths = []
    if isinstance(value, list) and depth < _MAX_DEPTH:
        for item in value:
            paths += paths_within(item, depth + 1)
    return paths
