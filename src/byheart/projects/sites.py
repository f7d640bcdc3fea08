"""Where a recorded folder stands on disk. What is found is kept, because folders get deleted."""

import os
from functools import cache
from typing import NamedTuple

from byheart import folders
from byheart.archive.store import Archive
from byheart.git_files import Checkout, checkout_at
from byheart.privacy.forgotten import Forgotten
from byheart.projects import git, landmarks
from byheart.projects.landmarks import Landmarks
from byheart.projects.metadata import PACKAGE_FILES


class Site(NamedTuple):
    checkout: str  # the top of the folder's worktree or package; else the folder itself
    root: str  # the main checkout that it belongs to
    remote: str = ""
    repository: bool = False  # it was seen to be one


class Sites:
    def __init__(self, archive: Archive, marks: Landmarks, forgotten: Forgotten) -> None:
        self._forgotten = forgotten
        self._archive, self.landmarks = archive, marks
        self._stored = archive.facts("site")
        self._checkouts: dict[str, Checkout | None] = {}
        self._remotes: dict[str, str] = {}
        self._exists: dict[str, bool] = {}
        self._sites: dict[str, Site] = {}
        self._real = cache(lambda folder: folders.spellings(folder)[-1])

    def exists(self, folder: str) -> bool:
        if folder not in self._exists:
            above = folders.parent(folder)
            reachable = self.exists(above) if above.strip("/") and "/" in above[2:] else True
            self._exists[folder] = reachable and os.path.isabs(folder) and os.path.isdir(folder)
        return self._exists[folder]

    def is_known(self, folder: str) -> bool:
        """Whether the folder was ever seen on disk."""
        return folder in self._stored

    def checkout_of(self, folder: str) -> Checkout | None:
        """The nearest checkout at or above ``folder``. A home kept in git doesn't make one project of all."""
        if folder not in self._checkouts:
            found = None
            if folder.strip("/") and not self.landmarks.is_never_a_project(folder):
                found = checkout_at(folder) if self.exists(folder) else None
                found = found or self.checkout_of(folders.parent(folder))
            self._checkouts[folder] = found
        return self._checkouts[folder]

    def peek(self, folder: str) -> Site:
        """The folder's site, leaving no trace of it in the archive."""
        if folder not in self._sites:
            self._sites[folder] = self._locate(folder)
        return self._sites[folder]

    def _locate(self, folder: str) -> Site:
        if self.exists(folder):
            return self._on_disk(self._real(folder))
        if folder in self._stored:
            return Site(*self._stored[folder])
        if worktree := landmarks.managed_worktree(folder):
            return Site(worktree[0], worktree[0])
        nested = landmarks.nested_worktree(folder)
        if nested and not (
            self.landmarks.is_never_a_project(nested[1]) or self.landmarks.is_shelf(nested[1])
        ):
            return self.peek(nested[1])._replace(checkout=nested[0])
        nearest = next(filter(self.exists, folders.lineage(folder)), "")
        return self.peek(nearest) if self.checkout_of(nearest) else Site(folder, folder)

    def site_of(self, folder: str) -> Site:
        site = self.peek(folder)
        if self.exists(folder) and list(site) != self._stored.get(folder):
            self._stored[folder] = list(site)
            self._archive.set_fact("site", folder, site)
        return site

    def _on_disk(self, folder: str) -> Site:
        if checkout := self.checkout_of(folder):
            if checkout.common_dir not in self._remotes:
                self._remotes[checkout.common_dir] = git.remote_identity(
                    checkout.remote_url(), self._forgotten
                )
            root = self._real(checkout.main_folder)
            if self.landmarks.is_never_a_project(root):
                root = checkout.folder
            return Site(checkout.folder, root, self._remotes[checkout.common_dir], repository=True)
        for outer in folders.lineage(folder):
            if self.landmarks.is_never_a_project(outer) or (
                outer != folder and self.landmarks.is_shelf(outer)
            ):
                break
            if has_package_file(outer):
                return Site(outer, outer)
        return Site(folder, folder)


def has_package_file(folder: str) -> bool:
    return any(os.path.exists(f"{folder}/{name}") for name in PACKAGE_FILES)
