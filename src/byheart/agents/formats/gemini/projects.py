"""Which folder a project's storage, ``<home>/tmp/<name>``, is for. Older releases named it by a hash of the path."""

import hashlib
import os
from contextlib import suppress
from functools import lru_cache
from typing import Any

from byheart.agents.formats.records import document, mapping
from byheart.agents.places import folders_near
from byheart.agents.reading import BadLine
from byheart.files import UnreadableFile, read_utf8

_HASH_LENGTH = 64


def project_root(storage: str) -> str:
    """Find the folder from the marker file, else from the agent's lists, else by hashing the folders nearby."""
    with suppress(UnreadableFile):
        return read_utf8(os.path.join(storage, ".project_root")).strip()
    name = os.path.basename(storage)
    home = os.path.dirname(os.path.dirname(storage))
    for folder, short_name in _listed_folders(home).items():
        if folder and name in (short_name, path_hash(folder)):
            return folder
    if len(name) == _HASH_LENGTH:
        return _nearby_by_hash(os.path.dirname(home)).get(name, "")
    return ""


def path_hash(path: str) -> str:
    return hashlib.sha256(path.encode("utf-8", "replace")).hexdigest()


def _listed_folders(home: str) -> dict[str, Any]:
    """Collect the folders that the agent knows. One from ``projects.json`` maps to its storage's name."""
    listed: dict[str, Any] = {}
    for file_name in ("trustedFolders.json", "projects.json"):
        with suppress(UnreadableFile, BadLine):
            content = mapping(document(os.path.join(home, file_name)))
            listed |= mapping(content.get("projects", content))
    return listed


@lru_cache(maxsize=1)
def _nearby_by_hash(user_home: str) -> dict[str, str]:
    return {path_hash(folder): folder for folder in folders_near(user_home)}
