"""Where programs keep their files on each system, and where people keep their projects."""

import os

from byheart import folders
from byheart.files import entries
from byheart.locations import Locations

# Not looked into: they hold no projects, or macOS asks the user before it lets a program in.
_PASSED = frozenset(
    "library applications appdata downloads pictures music movies videos node_modules snap go".split()
)
_GUARDED = ("desktop", "documents") if os.path.isdir("/System/Library") else ()
_DEPTH, _MOST_LISTED = 3, 400


def app_data(locations: Locations, *inner: str) -> list[str]:
    """That folder as Linux, macOS and Windows have it."""
    bases = (
        locations.folder("XDG_CONFIG_HOME", ".config"),
        os.path.join(locations.user_home, "Library", "Application Support"),
        locations.folder("APPDATA", os.path.join("AppData", "Roaming")),
    )
    return [os.path.join(base, *inner) for base in bases]


def folders_near(user_home: str) -> list[str]:
    """The home, and the folders a few levels below it, down to the top of each repository."""
    found, level, room = [user_home], [user_home], _MOST_LISTED
    for _ in range(_DEPTH):
        listed = [each for each in level if each == user_home or not os.path.exists(f"{each}/.git")][:room]
        room -= len(listed)
        level = [
            entry.path
            for folder in listed
            for entry in entries(folder)[:500]
            if entry.name[0] != "."
            and entry.name.lower() not in (*_PASSED, *_GUARDED)
            and entry.is_dir(follow_symlinks=False)
        ]
        found += level
    return list(map(folders.normal, found))
