"""The folders that were open in a chat's window."""

import os

from byheart import folders
from byheart.agents.formats import jsonc
from byheart.agents.formats.records import field, mappings
from byheart.agents.vscode.uris import path_of
from byheart.files import UnreadableFile, read_text


def folders_of(chat_path: str) -> list[str]:
    """List them in the window's order. There are none for an empty window, or if they can't be found out."""
    storage = os.path.dirname(os.path.dirname(chat_path))
    window = _settings_in(os.path.join(storage, "workspace.json"))
    folder = path_of(window.get("folder"))
    if folder:
        return [folder]
    workspace = field(window, "workspace", "configuration")
    if not workspace.startswith("file:"):
        return []  # a file at the same path on this machine would be another one
    return _roots_of(path_of(workspace))


def _roots_of(workspace_file: str) -> list[str]:
    """Read a ``.code-workspace`` file. A path in it may be relative to the file."""
    roots = []
    for root in mappings(_settings_in(workspace_file).get("folders")):
        path = field(root, "path").replace("\\", "/")
        if path:
            roots.append(folders.normal(path) or folders.normal(f"{folders.parent(workspace_file)}/{path}"))
        else:
            roots.append(path_of(root.get("uri")))
    return [root for root in roots if root]


def _settings_in(path: str) -> dict[str, object]:
    try:
        settings: dict[str, object] = jsonc.root(read_text(path)).value
    except (UnreadableFile, ValueError):
        return {}
    return settings
