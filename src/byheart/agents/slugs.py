"""The folder behind a slug: its path with a dash for every sign, as some agents name their own folders."""

import os
import re

from byheart import folders
from byheart.files import entries


def slug_of(folder: str) -> str:
    return re.sub("[^A-Za-z0-9]", "-", folder)


def folder_on_disk(slug: str, *, or_gone: bool = False) -> str:
    """The folder that a slug stands for. Memory outlives the transcripts that would have told us.

    With ``or_gone``, the part that is no longer there is taken for one folder's name.
    """
    nearest = ""
    drive = re.match("([A-Za-z])--", slug)
    trails = [(f"{drive[1]}:/", slug[3:]) if drive else ("/", slug[1:])]
    while trails:
        folder, rest = trails.pop()
        for entry in entries(folder):
            part = slug_of(entry.name)
            if rest == part and os.path.isdir(entry):
                return folders.normal(entry.path)
            if rest.startswith(part + "-"):
                trails.append((entry.path, rest[len(part) + 1 :]))
                nearest = max(nearest, "/".join(trails[-1]), key=lambda path: path.count("/"))
    return folders.normal(nearest) if or_gone else ""
