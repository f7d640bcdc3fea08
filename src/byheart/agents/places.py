"""Where programs keep their files on each system, and where people keep their projects."""

import os
from typing import NamedTuple

from byheart import folders, mounts
from byheart.files import entries
from byheart.locations import Locations

_WITHOUT_PROJECTS = frozenset(
    "library applications appdata downloads pictures music movies videos node_modules snap go".split()
)
# macOS asks the user before it lets a program into these.
_GUARDED = ("desktop", "documents") if os.path.isdir("/System/Library") else ()
_DEPTH = 3
_MAX_FOLDERS_LISTED = 400
_MAX_ENTRIES_IN_A_FOLDER = 500


class AppData(NamedTuple):
    """Where a program's settings folder is on each system."""

    linux: str
    macos: str
    windows: str


def app_data(locations: Locations, *inner: str) -> AppData:
    """Return the path ``inner`` below each system's folder for programs' settings."""
    return AppData(
        linux=os.path.join(locations.folder("XDG_CONFIG_HOME", ".config"), *inner),
        macos=os.path.join(locations.user_home, "Library", "Application Support", *inner),
        windows=os.path.join(locations.folder("APPDATA", os.path.join("AppData", "Roaming")), *inner),
    )


def folders_near(user_home: str) -> list[str]:
    """List the home and the folders a few levels below it, down to the top of each repository."""
    found = [user_home]
    level = [user_home]
    listings_left = _MAX_FOLDERS_LISTED
    for _ in range(_DEPTH):
        parents = [folder for folder in level if folder == user_home or not os.path.exists(f"{folder}/.git")]
        parents = parents[:listings_left]
        listings_left -= len(parents)
        level = [folder for parent in parents for folder in _possible_projects_in(parent)]
        mounts.ask(level)
        level = list(filter(folders.answers, level))
        found += level
    return [folders.normal(folder) for folder in found]


def _possible_projects_in(folder: str) -> list[str]:
    found = []
    for entry in entries(folder)[:_MAX_ENTRIES_IN_A_FOLDER]:
        name = entry.name.lower()
        if name.startswith(".") or name in _WITHOUT_PROJECTS or name in _GUARDED:
            continue
        if entry.is_dir(follow_symlinks=False):
            found.append(entry.path)
    return found


def shared_skills(locations: Locations) -> str:
    """Return the folder of skills that most agents read."""
    return os.path.join(locations.user_home, ".agents", "skills")
