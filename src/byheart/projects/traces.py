"""What work leaves behind, by which a folder that is gone can be told for a copy of a repository."""

import os
from collections import defaultdict
from typing import NamedTuple

from byheart import folders
from byheart.model import Conversation
from byheart.privacy.forgotten import Forgotten
from byheart.projects import git
from byheart.projects.changes import Changes
from byheart.projects.sites import Sites

_EVERYONES_BRANCHES = frozenset(("main", "master", "trunk", "develop", "dev", "HEAD"))
_MOST_COMMITS = 2000
_MOST_FILES = 300
_LEAST_SUBJECT = 25  # characters; many repositories have an "Initial commit"
_CONTAINER_SETTINGS = (".devcontainer", ".devcontainer.json")


class Copy(NamedTuple):
    """A checkout, which may be gone."""

    top: str
    visited: tuple[str, ...]  # the recorded folders in it
    branches: tuple[str, ...]


class Shared(NamedTuple):
    """What two checkouts have in common."""

    files: int  # that the first one's conversations changed
    deep_files: int  # of those, the ones in a subfolder: every repository has a README
    deep_files_changed: int  # shared or not
    branches: int
    commits: int


class Traces:
    def __init__(
        self, conversations: list[Conversation], changes: Changes, sites: Sites, forgotten: Forgotten
    ) -> None:
        self._changes = changes
        self._sites = sites
        self._forgotten = forgotten
        self._begun_in: dict[str, list[Conversation]] = defaultdict(list)
        for conversation in conversations:
            if conversation.places and not conversation.parent:
                self._begun_in[conversation.places[0].folder].append(conversation)
        self._work: dict[Copy, tuple[set[str], set[str]]] = {}
        self._logs: dict[str, set[str]] = {}

    def has_a_container(self, top: str) -> bool:
        return self._sites.exists(top) and any(
            os.path.exists(f"{top}/{name}") for name in _CONTAINER_SETTINGS
        )

    def shared(self, lost: Copy, other: Copy) -> Shared:
        """Raises ``DamagedDigest``."""
        # A repository on disk speaks for itself, so work in it is no reason to look again.
        witnesses = [lost] if self._sites.exists(other.top) else [lost, other]
        states = [self._changes.state_of(self._conversations(copy)) for copy in witnesses]
        question = repr((lost, other.top, other.branches, states))
        return Shared(*self._changes.remembered(question, lambda: self._compare(lost, other)))

    def _compare(self, lost: Copy, other: Copy) -> Shared:
        files, commits = self._work_in(lost)
        branches = set(lost.branches) - _EVERYONES_BRANCHES
        shared_branches = branches.intersection(other.branches)
        checkout = self._sites.checkout_of(other.top) if self._sites.exists(other.top) else None
        if checkout:
            if other.top not in self._logs:
                log = git.recent_commits(checkout, _MOST_COMMITS, self._forgotten)
                self._logs[other.top] = {commit.quote().text for commit in log}
            files = set(sorted(files)[:_MOST_FILES])
            shared_files = {file for file in files if os.path.isfile(f"{other.top}/{file}")}
            shared_branches.update(filter(checkout.has_branch, branches))
            other_commits = self._logs[other.top]
        else:
            other_files, other_commits = self._work_in(other)
            shared_files = files & other_files
        return Shared(
            files=len(shared_files),
            deep_files=sum("/" in file for file in shared_files),
            deep_files_changed=sum("/" in file for file in files),
            branches=len(shared_branches),
            commits=sum(len(subject) >= _LEAST_SUBJECT for subject in commits & other_commits),
        )

    def _work_in(self, copy: Copy) -> tuple[set[str], set[str]]:
        """The files that were changed, relative to its top, and the subjects of the commits."""
        if copy not in self._work:
            work = self._changes.work_of(self._conversations(copy))
            inside = [file for file in work.files if folders.inside(file, copy.top)]
            self._work[copy] = {file[len(copy.top) + 1 :] for file in inside}, set(work.commits)
        return self._work[copy]

    def _conversations(self, copy: Copy) -> list[Conversation]:
        return [conversation for folder in copy.visited for conversation in self._begun_in.get(folder, ())]
