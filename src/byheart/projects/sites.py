"""Which checkout or package a recorded folder is in. What is found is kept, because folders get deleted."""

import json
import os
import time
from itertools import islice
from typing import NamedTuple

from byheart import folders
from byheart.archive import records
from byheart.archive.store import SITES, Archive
from byheart.files import entries, is_folder, matching
from byheart.git_files import Checkout, checkout_at
from byheart.privacy.forgotten import Forgotten
from byheart.projects import git, landmarks
from byheart.projects.landmarks import Landmarks
from byheart.projects.metadata import PACKAGE_FILES
from byheart.working_copies import WorkingCopy, working_copy_at

# How far a restricted folder is searched for repositories.
_MOST_LEVELS = 8
_MOST_FOLDERS = 1000
_CLOCK_TICK = 20_000_000  # nanoseconds, by which the time of a file may lag


class Site(NamedTuple):
    """Where a folder stands. It is stored as a JSON array, so the fields keep their order."""

    checkout: str  # the top of the folder's worktree or package; else the folder itself
    root: str  # the main checkout that it belongs to
    remote: str = ""
    repository: bool = False  # it was seen to be one

    @classmethod
    def at(cls, top: str) -> "Site":
        """The site of a folder that is its own top, and isn't known to be a repository."""
        return cls(checkout=top, root=top)


class Sites:
    """Finds folders' sites for one refresh, and looks at each thing on disk only once."""

    def __init__(self, archive: Archive, marks: Landmarks, forgotten: Forgotten) -> None:
        self.landmarks = marks
        self.first_look = time.time_ns() - _CLOCK_TICK  # by the times of files, no later than this
        self._archive = archive
        self._forgotten = forgotten
        self._stored = archive.fact_texts(SITES)  # in JSON, which is decoded only once a folder has gone
        self._sites: dict[str, Site] = {}
        self._exists: dict[str, bool] = {}
        self._real_paths: dict[str, str] = {}
        self._checkouts: dict[str, Checkout | None] = {}
        self._working_copies: dict[str, WorkingCopy | None] = {}
        self._remotes: dict[str, str] = {}  # by the folder that a repository's worktrees share
        self._all_remotes: dict[str, list[str]] = {}  # by root
        self._upstreams: dict[str, str] = {}  # likewise
        self._repositories_below: dict[str, list[str]] = {}

    def site_of(self, folder: str) -> Site:
        """The folder's site, which is stored while the folder exists."""
        site = self.peek(folder)
        if self.exists(folder) and json.dumps(site) != self._stored.get(folder):
            self._stored[folder] = json.dumps(site)
            self._archive.set_fact(SITES, folder, site)
        return site

    def peek(self, folder: str) -> Site:
        """The folder's site, leaving no trace of it in the archive."""
        if folder not in self._sites:
            self._sites[folder] = self._locate(folder)
        return self._sites[folder]

    def exists(self, folder: str) -> bool:
        if folder not in self._exists:
            self._exists[folder] = self._may_exist(folder) and folders.exists(folder)
        return self._exists[folder]

    def was_seen(self, folder: str) -> bool:
        """Whether the folder was ever seen on disk."""
        return self._stored_site(folder) is not None

    def checkout_of(self, folder: str) -> Checkout | None:
        """The nearest checkout at or above ``folder``. A home kept in git doesn't make one project of all."""
        if folder not in self._checkouts:
            self._checkouts[folder] = self._find_checkout(folder)
        return self._checkouts[folder]

    def remote_identity(self, url: str) -> str:
        return git.remote_identity(url, self._forgotten) if url else ""

    def all_remotes(self, site: Site) -> list[str]:
        """The identities of a repository's remotes, and of what it was cloned from."""
        if site.root not in self._all_remotes:
            checkout = self.checkout_of(site.checkout) if self.exists(site.checkout) else None
            urls = [*checkout.remote_urls().values(), checkout.cloned_from()] if checkout else []
            remotes = dict.fromkeys([site.remote, *map(self.remote_identity, urls)])
            self._all_remotes[site.root] = [remote for remote in remotes if remote]
        return self._all_remotes[site.root]

    def own_remotes(self, site: Site) -> list[str]:
        """Like ``all_remotes``, without the repository that this one is a fork of."""
        if site.root not in self._upstreams:
            checkout = self.checkout_of(site.checkout) if self.exists(site.checkout) else None
            url = checkout.remote_urls().get("upstream", "") if checkout else ""
            self._upstreams[site.root] = self.remote_identity(url)
        upstream = self._upstreams[site.root]
        return [remote for remote in self.all_remotes(site) if remote == site.remote or remote != upstream]

    def folders_matching(self, pattern: str) -> list[str]:
        """What a glob of the settings stands for. One that may match at any depth would take a search of the disk."""
        top = folders.top_of(pattern)
        if "**" in top or not os.path.isabs(top):
            return []
        if not folders.has_wildcards(top) or self.exists(top):
            return [top]
        return list(islice(matching(top), _MOST_FOLDERS))

    def repositories_below(self, top: str) -> list[str]:
        """The checkouts in a folder, nearest first. Only names are looked at."""
        if top not in self._repositories_below:
            found = []
            waiting = [top] if self.exists(top) else []
            for folder in islice(waiting, _MOST_FOLDERS):
                if not self.exists(folder):
                    continue
                if is_checkout(folder):
                    found.append(folder)
                elif folder.count("/") - top.count("/") < _MOST_LEVELS:
                    waiting += _subfolders(folder)
            self._repositories_below[top] = found
        return self._repositories_below[top]

    def _may_exist(self, folder: str) -> bool:
        """Asking about the parent first rules out all that is below a missing one, in one look."""
        above = folders.parent(folder)
        is_near_the_top = not above.strip("/") or "/" not in above[2:]  # like "/home", "C:" or "//server"
        return os.path.isabs(folder) and (is_near_the_top or self.exists(above))

    def _find_checkout(self, folder: str) -> Checkout | None:
        if not folder.strip("/") or self.landmarks.is_never_a_project(folder):
            return None
        checkout = checkout_at(folder) if self.exists(folder) else None
        return checkout or self.checkout_of(folders.parent(folder))

    def _working_copy_of(self, folder: str) -> WorkingCopy | None:
        """Like ``checkout_of``, for the other version control systems. ``folder`` exists."""
        if not folder.strip("/") or self.landmarks.is_never_a_project(folder):
            return None
        if folder not in self._working_copies:
            nearest = working_copy_at(folder) or self._working_copy_of(folders.parent(folder))
            self._working_copies[folder] = nearest
        return self._working_copies[folder]

    def _locate(self, folder: str) -> Site:
        if self.exists(folder):
            return self._site_on_disk(self._real(folder))
        return self._stored_site(folder) or self._guess(folder)

    def _stored_site(self, folder: str) -> Site | None:
        return records.decode(self._stored[folder], Site) if folder in self._stored else None

    def _site_on_disk(self, folder: str) -> Site:
        checkout = self.checkout_of(folder)
        if not checkout:
            return self._site_without_git(folder)
        root = self._real(checkout.main_folder)
        if self.landmarks.is_never_a_project(root):
            root = checkout.folder
        return Site(checkout.folder, root, self._remote_of(checkout), repository=True)

    def _site_without_git(self, folder: str) -> Site:
        working_copy = self._working_copy_of(folder)
        if not working_copy:
            return Site.at(self._package_around(folder) or folder)
        root = self._real(working_copy.main_folder)
        if self.landmarks.is_never_a_project(root):
            root = working_copy.folder
        remote = self.remote_identity(working_copy.remote_url())
        return Site(working_copy.folder, root, remote, repository=True)

    def _guess(self, folder: str) -> Site:
        """The site of a folder that was gone before we could look at it."""
        managed = landmarks.managed_worktree(folder)
        if managed:
            return Site.at(managed.top)
        nested = landmarks.nested_worktree(folder)
        if nested and not self._is_no_repository(nested.repository):
            return self.peek(nested.repository)._replace(checkout=nested.top)
        nearest = next(filter(self.exists, folders.lineage(folder)), "")
        if self.checkout_of(nearest) or self._working_copy_of(nearest):
            return self.peek(nearest)
        return Site.at(folder)

    def _is_no_repository(self, folder: str) -> bool:
        """A tool's own folder, such as ``~/.tool``, holds the worktrees of many."""
        is_hidden_and_plain = folders.name(folder).startswith(".") and not self.checkout_of(folder)
        return is_hidden_and_plain or self.landmarks.is_above_projects(folder)

    def _package_around(self, folder: str) -> str:
        """The nearest folder at or above this one that has a package file; empty if there is none."""
        for outer in folders.lineage(folder):
            if self.landmarks.is_never_a_project(outer):
                break
            if outer != folder and self.landmarks.is_shelf(outer):
                break
            if has_package_file(outer):
                return outer
        return ""

    def _remote_of(self, checkout: Checkout) -> str:
        shared = folders.normal(checkout.common_dir)
        if shared not in self._remotes:
            self._remotes[shared] = git.remote_identity(checkout.remote_url(), self._forgotten)
        return self._remotes[shared]

    def _real(self, folder: str) -> str:
        if folder not in self._real_paths:
            self._real_paths[folder] = folders.resolved(folder)
        return self._real_paths[folder]


def _subfolders(folder: str) -> list[str]:
    names = [entry.name for entry in entries(folder) if is_folder(entry)]
    return [f"{folder}/{name}" for name in names if not name.startswith(".") and name not in landmarks.PARTS]


def is_checkout(folder: str) -> bool:
    """Whether the folder is the top of a checkout, under any version control system that we know."""
    if not folders.answers(folder):
        return False
    return os.path.exists(f"{folder}/.git") or working_copy_at(folder) is not None


def has_package_file(folder: str) -> bool:
    return folders.answers(folder) and any(os.path.exists(f"{folder}/{name}") for name in PACKAGE_FILES)
