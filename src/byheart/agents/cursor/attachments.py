"""The files that come with a prompt in Cursor's chats. Those that are only open or lately viewed are left out."""

import re
from typing import Any

from byheart.agents.cursor.dialect import local_path
from byheart.agents.formats.attachments import attached, paths_of_elements
from byheart.agents.formats.records import field, mapping, without_tags
from byheart.model import Attached

_FOLDER = re.compile(r"(?m)^Folder: (.+)\nContents of directory:")
_NUMBERED = re.compile(r"(?m)^\d+\. (.+)")
# The lists in a bubble, and in its "context". Each release has had some of them.
_IN_BUBBLE = (
    "attachedCodeChunks",
    "attachedFileCodeChunksMetadataOnly",
    "attachedFileCodeChunksUris",
    "attachedFolders",
    "attachedFoldersNew",
    "codebaseContextChunks",
)
_IN_CONTEXT = ("fileSelections", "folderSelections", "selections", "selectedImages", "selectedDocuments")
_PATH_KEYS = ("fsPath", "path", "relativeWorkspacePath", "relativePath")
_REMOTE = re.compile(r"^vscode-remote://[^/]*")


def in_prompt(prompt: str) -> list[Attached]:
    """Read what Cursor put around the typed words."""
    added = without_tags(prompt, "user_query")
    paths = paths_of_elements(added, "code_selection", "file_contents")
    paths += _FOLDER.findall(added)
    _, _, images = added.partition("<image_files>")
    paths += _NUMBERED.findall(images.partition("</image_files>")[0])
    return attached(map(_local, paths))


def in_bubble(bubble: dict[str, Any]) -> list[Attached]:
    """Read a prompt's row in the database."""
    context = mapping(bubble.get("context"))
    lists = [bubble.get(key) for key in _IN_BUBBLE] + [context.get(key) for key in _IN_CONTEXT]
    paths: list[str] = []
    for entries in lists:
        if isinstance(entries, list):
            paths += map(_path_of, entries)
    return attached(map(_local, paths)) + in_prompt(field(bubble, "text"))


def _path_of(entry: object) -> str:
    """An entry is a path or a URI, as a text or an object, or has one under "uri"."""
    if isinstance(entry, str):
        return entry
    return field(mapping(entry).get("uri"), *_PATH_KEYS) or field(entry, "uri", *_PATH_KEYS)


def _local(path: str) -> str:
    """Spell a path as the chat's folder is spelled, also if the window is a remote one."""
    return local_path(_REMOTE.sub("file://", path))
