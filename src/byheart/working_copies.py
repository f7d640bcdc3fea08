"""Reading what Jujutsu, Mercurial and Sapling keep in a working copy, without running them.

The hook loads this in a folder that it doesn't know, so it imports nothing that the hook doesn't have already.
"""

import os

from byheart import folders
from byheart.git_files import Checkout, first_line, read_config

# By the folder that marks a working copy, the file in it that leads to another's store.
_POINTERS = {".jj": "repo", ".hg": "sharedpath", ".sl": "sharedpath"}
_CONFIGS = {".hg": "hgrc", ".sl": "config"}


class WorkingCopy:
    """A folder under one of those systems: a repository, a Jujutsu workspace or a share."""

    def __init__(self, folder: str, marker: str) -> None:
        self.folder = folder
        self._marker = marker
        self._pointer = f"{folder}/{marker}/{_POINTERS[marker]}"

    @property
    def main_folder(self) -> str:
        """The working copy that holds the store, which is the same for all that share it."""
        target = first_line(self._pointer)
        store = folders.normal(os.path.join(self.folder, self._marker, target)) if target else ""
        for outer in folders.lineage(store)[:2]:
            if folders.name(outer) in _POINTERS:
                return folders.parent(outer)
        return self.folder

    def made_once(self) -> str:
        """A file that is written when the working copy is made, and not again."""
        name = "working_copy/type" if self._marker == ".jj" else "requires"
        return f"{self.folder}/{self._marker}/{name}"

    def remote_url(self) -> str:
        """The URL that the repository pulls from. It may hold credentials."""
        main = self.main_folder
        if self._marker in _CONFIGS:
            return _default_path(read_config(f"{main}/{self._marker}/{_CONFIGS[self._marker]}"))
        store = f"{main}/.jj/repo/store"
        git_dir = os.path.join(store, first_line(f"{store}/git_target"))
        return Checkout(main, git_dir, git_dir).remote_url()


def working_copy_at(folder: str) -> WorkingCopy | None:
    """The working copy whose top is exactly ``folder``."""
    for marker in _POINTERS:
        if os.path.isdir(f"{folder}/{marker}"):
            return WorkingCopy(folder, marker)
    return None


def main_folder_of(folder: str) -> str:
    """The main folder of the nearest working copy that holds ``folder``; empty if none does."""
    for outer in folders.lineage(folder):
        working_copy = working_copy_at(outer)
        if working_copy:
            return working_copy.main_folder
    return ""


def _default_path(config: str) -> str:
    section = ""
    for line in config.split("\n"):
        key, _, value = line.partition("=")
        if line.startswith("["):
            section = line.strip()
        elif section == "[paths]" and key.strip() == "default":
            return value.strip()
    return ""
