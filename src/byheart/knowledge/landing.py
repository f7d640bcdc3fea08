"""Whether a thread's work has landed, going by its conversations and by the repository's main branch."""

import re
from collections.abc import Collection
from typing import NamedTuple

from byheart.knowledge import headlines
from byheart.knowledge.git_calls import DETACHED, Fate
from byheart.knowledge.headlines import Origin
from byheart.knowledge.work import Work
from byheart.model import Basis, State
from byheart.text.topics import says_the_same, terms_of_branch, topic_terms

# Branches that all kinds of work end up in.
TRUNKS = ("main", "master", "trunk", "develop", "development", "dev")

_DAY = 86_400_000
_CLOCK_SLACK = 60_000  # git's times are in whole seconds, and may be another machine's
_COMMITTED_WITHIN = 14 * _DAY
_MOST_OF_THE_FILES = 0.75
_PULL_NUMBER = r"^Merge pull request #(\d{1,9})\b|\(#(\d{1,9})\)$"


class MainCommit(NamedTuple):
    subject: str
    time: int  # when it was committed
    files: frozenset[str]


class Mainline(NamedTuple):
    """The latest commits of a repository's trunks."""

    trunks: frozenset[str] = frozenset(
        ("", DETACHED, *TRUNKS)
    )  # work without a branch is grouped as on a trunk
    commits: tuple[MainCommit, ...] = ()  # newest first
    unmerged: frozenset[str] = frozenset()  # the local branches whose last commit isn't among them
    is_whole: bool = False  # there are no older commits

    def knows_of(self, time: int) -> bool:
        """Whether it would have a commit of that time. It knows nothing if there is no repository."""
        return self.is_whole or any(oldest.time <= time for oldest in self.commits[-1:])


class Afterwards(NamedTuple):
    """What the project's other conversations did."""

    deleted_branches: Collection[str]
    committed_there: (
        bool  # later, in the same folder and on the same branch, with a commit that git doesn't show
    )


class Landing(NamedTuple):
    state: State
    basis: Basis
    commit: MainCommit | None = None  # that holds the work


def pull_number(commit: MainCommit) -> int:
    """The number of the pull request that a commit merged; 0 if it names none."""
    found = re.search(_PULL_NUMBER, commit.subject)
    return int(found[1] or found[2]) if found else 0


def landing(work: Work, branch: str, mainline: Mainline, afterwards: Afterwards) -> Landing:
    """What has become of the work's changes. ``branch`` is empty if none was checked out, or it isn't known."""
    own_branch = "" if branch in mainline.trunks else branch
    since = max(work.changed, work.started) - _CLOCK_SLACK
    later = [commit for commit in reversed(mainline.commits) if commit.time >= since]
    subjects = work.texts(Origin.COMMIT)[-1:] + [pull.title for pull in work.pull_requests if pull.title]
    if _is_reverted(subjects, later):
        return Landing(State.ABANDONED, Basis.REVERTED)
    commit = _commit_that_names(work, own_branch, subjects, later)
    fates = [pull.fate for pull in work.pull_requests if pull.time >= work.changed]
    if commit or Fate.MERGED in fates:
        return Landing(State.LANDED, Basis.MERGED if own_branch or fates else Basis.COMMITTED, commit)
    if fates[-1:] == [Fate.CLOSED]:
        return Landing(State.ABANDONED, Basis.CLOSED)
    if own_branch in mainline.unmerged:
        return Landing(State.OPEN, Basis.NOT_MERGED)
    if not (work.made_changes() or work.pull_requests):
        return Landing(State.LANDED, Basis.FINISHED if work.wrote else Basis.NO_CHANGES)
    if own_branch:  # it is gone, so a touch-up after its merge is nowhere to be taken up again
        meanwhile = [one for one in mainline.commits[::-1] if work.started <= one.time < since]
        commit = _commit_that_names(work, own_branch, subjects, meanwhile)
        if commit and work.changed - commit.time < _DAY:
            return Landing(State.LANDED, Basis.MERGED, commit)
    if work.discarded > work.changed and not work.committed:
        return Landing(State.ABANDONED, Basis.DISCARDED)
    commit = _commit_with_its_files(work, own_branch, later)
    if commit:
        return Landing(State.LANDED, Basis.COMMITTED if not own_branch else Basis.PROBABLY_MERGED, commit)
    return _without_a_commit_in_main(work, own_branch, mainline, afterwards)


def was_merged_before(work: Work, own_branch: str, mainline: Mainline, time: int) -> bool:
    landed = landing(work, own_branch, mainline, Afterwards((), committed_there=False))
    return landed.basis == Basis.MERGED and (landed.commit is None or landed.commit.time < time)


def _without_a_commit_in_main(
    work: Work, own_branch: str, mainline: Mainline, afterwards: Afterwards
) -> Landing:
    if own_branch and own_branch in afterwards.deleted_branches:
        return Landing(State.ABANDONED, Basis.BRANCH_DELETED)
    if own_branch or (work.branch == DETACHED and mainline.knows_of(work.started)):
        return Landing(State.OPEN, Basis.NO_MERGE_KNOWN)
    if work.is_committed() or (work.committed and not work.files):
        return Landing(State.LANDED, Basis.COMMITTED)
    if work.files and mainline.knows_of(work.started) and not afterwards.committed_there:
        return Landing(State.OPEN, Basis.NO_COMMIT_KNOWN)
    return Landing(State.LANDED, Basis.FINISHED)


def _is_reverted(subjects: list[str], later: list[MainCommit]) -> bool:
    """A revert can be reverted too."""
    undoing = [one.subject for one in later if one.subject.startswith(('Revert "', 'Reapply "'))]
    own = [text for text in undoing if any(f'"{subject}' in text for subject in subjects)]
    return bool(own) and own[-1].startswith("Revert") and own[-1].count('Revert "') % 2 == 1


def _commit_that_names(
    work: Work, own_branch: str, subjects: list[str], later: list[MainCommit]
) -> MainCommit | None:
    """The first that names the work's last pull request, its branch or its last commit."""
    numbers = [pull.number for pull in work.pull_requests if pull.number][-1:]
    merges_the_branch = rf"^Merge .*(?:from [^/\s]+/|branch '(?:origin/)?){re.escape(own_branch)}(?:'|$)"
    for commit in later:
        if pull_number(commit) in numbers:
            return commit
        # Any branch may have a commit such as "Fix lint errors".
        subject = headlines.of_commit(commit.subject)
        if subject in subjects and (len(topic_terms(subject)) > 1 or not commit.files.isdisjoint(work.files)):
            return commit
        if own_branch and own_branch in commit.subject and re.search(merges_the_branch, commit.subject):
            return commit
    return None


def _commit_with_its_files(work: Work, own_branch: str, later: list[MainCommit]) -> MainCommit | None:
    """People commit by hand, and reword what they squash."""
    files = set(work.files)
    touching = [commit for commit in later if not files.isdisjoint(commit.files)]
    if own_branch:
        return next((commit for commit in touching if _squashes(commit, work, own_branch)), None)
    # Whoever commits one of the files next takes the changes in it along.
    committed = {file for commit in touching for file in files & commit.files}
    return touching[0] if touching and 2 * len(committed) >= len(files) else None


def _squashes(commit: MainCommit, work: Work, own_branch: str) -> bool:
    """Another branch may have changed the same files, so it takes nearly all of them, or the branch's words too."""
    is_another_pull = pull_number(commit) and any(pull.number for pull in work.pull_requests)
    if is_another_pull or commit.time > work.ended + _COMMITTED_WITHIN:
        return False
    shared = len(commit.files.intersection(work.files))
    named = terms_of_branch(own_branch)
    if len(named) > 1 and says_the_same(named, topic_terms(commit.subject)):
        return True
    if not work.committed and work.terms().isdisjoint(topic_terms(commit.subject)):
        return False
    return shared >= _MOST_OF_THE_FILES * len(work.files) and 2 * shared >= len(commit.files)
