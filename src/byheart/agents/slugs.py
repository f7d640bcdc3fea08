"""Slugs: a folder's path with a dash for every other sign than a letter or a digit. Some agents name folders so."""

import re

from byheart import folders
from byheart.files import entries


def slug_of(folder: str) -> str:
    return re.sub("[^A-Za-z0-9]", "-", folder)


def folder_on_disk(slug: str, *, or_gone: bool = False) -> str:
    """Search the disk for the folder that a slug stands for; empty if there is none.

    This is for when no transcript tells the folder. With ``or_gone``, the part of the slug that is no longer
    on disk is taken for one folder's name.
    """
    # A dash may stand for a slash or be part of a name, so several folders may fit the slug's beginning.
    # Each candidate is such a folder, and the rest of the slug.
    drive = re.match("([A-Za-z])--(.*)", slug, re.DOTALL)
    candidates = [(f"{drive[1]}:/", drive[2]) if drive else ("/", slug[1:])]
    deepest_guess = ""
    while candidates:
        folder, rest = candidates.pop()
        for entry in entries(folder) if folders.answers(folder) else ():
            name = slug_of(entry.name)
            if rest == name and folders.exists(entry.path):
                return folders.normal(entry.path)
            if rest.startswith(f"{name}-"):
                below = rest.removeprefix(f"{name}-")
                candidates.append((entry.path, below))
                guess = f"{entry.path}/{below}"
                if guess.count("/") > deepest_guess.count("/"):
                    deepest_guess = guess
    return folders.normal(deepest_guess) if or_gone else ""
