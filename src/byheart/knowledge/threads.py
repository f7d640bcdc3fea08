"""Grouping the parts of conversations into threads of work.

A part joins the thread of its pull request, of its plan or of its branch. On a trunk, where all kinds of
work meet, it joins one that it continues: by its files, or by doing what that one had left.
"""

from bisect import bisect_right
from collections.abc import Collection
from typing import NamedTuple

from byheart.knowledge.headlines import Origin
from byheart.knowledge.landing import Mainline, was_merged_before
from byheart.knowledge.work import Work
from byheart.model import Left, LeftKind
from byheart.text.topics import topic_terms

_DAY = 86_400_000
_BRANCH_REUSED_AFTER = 60 * _DAY
_CONTINUED_WITHIN = 3 * _DAY
_SAME_SITTING = _DAY // 4
_SMALL = 15  # messages
_LOOKED_AHEAD = 50  # parts, for one that does what was left
_LOOKED_BACK = 12  # threads, for one that a part on a trunk continues


class Part(NamedTuple):
    """A stretch of one conversation."""

    work: Work  # its files are relative to the project
    agent: str
    session_id: str
    branch: str
    folder: str
    forked_from: str = ""


class Group:
    """The parts of one thread, oldest first."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.work = Work()
        self.own_branch = ""  # empty on a trunk

    def add(self, part: Part, own_branch: str) -> None:
        self.parts.append(part)
        self.work = self.work.followed_by(part.work)
        self.own_branch = own_branch or self.own_branch


def group(parts: list[Part], mainline: Mainline) -> list[Group]:
    """The threads, in the order in which they were last worked on. ``parts`` come oldest first."""
    groups: list[Group] = []
    for part in _with_plans_where_they_were_carried_out(parts):
        own_branch = "" if part.branch in mainline.trunks else part.branch
        found = _by_name(groups, part, own_branch, mainline) or _continued(groups, part, own_branch)
        if found:
            groups.remove(found)
        groups.append(found or Group())
        groups[-1].add(part, own_branch)
    _close_what_other_threads_did(groups, parts, mainline.trunks)
    return groups


def _with_plans_where_they_were_carried_out(parts: list[Part]) -> list[Part]:
    """A plan is often made on one branch, and carried out in a new conversation on another."""
    branches: dict[str, str] = {}  # by plan
    moved = []
    for part in reversed(parts):
        plans = part.work.texts(Origin.PLAN)
        branch = part.branch
        if plans and not part.work.made_changes():
            branch = branches.get(plans[-1], branch)
        branches.update(dict.fromkeys(plans, branch))
        moved.append(part._replace(branch=branch))
    return moved[::-1]


def _by_name(groups: list[Group], part: Part, own_branch: str, mainline: Mainline) -> Group | None:
    """The thread with the same branch, pull request or plan."""
    numbers = {pull.number for pull in part.work.pull_requests} - {0}
    plans = set(part.work.texts(Origin.PLAN))
    recent = [one for one in reversed(groups) if part.work.started - one.work.ended < _BRANCH_REUSED_AFTER]
    for candidate in recent:
        if own_branch and candidate.own_branch == own_branch:
            # A name such as "fix" is used again once its work is merged.
            is_after_a_pause = part.work.started - candidate.work.ended > _DAY and part.work.made_changes()
            is_used_again = is_after_a_pause and was_merged_before(
                candidate.work, own_branch, mainline, part.work.started
            )
            return None if is_used_again else candidate
    if not (numbers or plans):
        return None
    for candidate in recent:
        if any(pull.number in numbers for pull in candidate.work.pull_requests):
            return candidate
        if _may_join(candidate, own_branch) and plans.intersection(candidate.work.texts(Origin.PLAN)):
            return candidate
    return None


def _may_join(candidate: Group, own_branch: str) -> bool:
    return not candidate.own_branch or candidate.own_branch == own_branch


def _continued(groups: list[Group], part: Part, own_branch: str) -> Group | None:
    work = part.work
    is_the_latest_here = True
    for candidate in groups[: -_LOOKED_BACK - 1 : -1]:
        last = candidate.parts[-1]
        pause = work.started - candidate.work.ended
        same_conversation = last.session_id in (part.session_id, part.forked_from)
        follows = same_conversation or (last.folder == part.folder and pause < _SAME_SITTING)
        # What only tidies up, or has no subject of its own, belongs to whatever came just before.
        if is_the_latest_here and follows and _is_an_afterthought(work, candidate.work, same_conversation):
            if _may_join(candidate, own_branch) or (same_conversation and not own_branch):
                return candidate
        is_the_latest_here = is_the_latest_here and last.folder != part.folder
        if not _may_join(candidate, own_branch) or (own_branch and candidate.work.is_committed()):
            continue
        if (
            same_conversation
            and work.committed
            and not work.switched
            and last.work.changed > last.work.committed
        ):
            return candidate  # one commit has them both
        if any(_does_unasked(work, item) for item in candidate.work.left):
            return candidate
        if pause < _CONTINUED_WITHIN and _shares_files(candidate.work, work, same_conversation):
            return candidate
    return None


def _is_an_afterthought(work: Work, earlier: Work, same_conversation: bool) -> bool:
    if work.texts(Origin.PLAN) or work.switched:
        return False
    if same_conversation:
        is_other_work = len(work.terms()) > 1 and work.terms().isdisjoint(earlier.terms())
        if is_other_work and work.files and set(work.files).isdisjoint(earlier.files):
            return False
        return not (work.committed and work.changed) and (not work.changed or work.size < _SMALL)
    return not (work.texts(Origin.REQUEST) or (work.changed and work.size >= _SMALL))


def _does_unasked(work: Work, item: Left) -> bool:
    """Whether work that isn't known to go on from ``item`` does it. One word in common is too little for that."""
    return item.kind != LeftKind.FAILING and len(topic_terms(item.text)) > 1 and work.does(item)


def _shares_files(earlier: Work, later: Work, same_conversation: bool) -> bool:
    """Files such as a README or a changelog are changed by all kinds of work, so a file alone says little."""
    shared = len(set(earlier.files).intersection(later.files))
    if not shared or 2 * shared < min(len(earlier.files), len(later.files)):
        return False
    shared_terms = len(earlier.terms() & later.terms())
    if not later.terms():
        return True
    if earlier.is_committed() or later.texts(Origin.PLAN):
        return shared_terms >= (2 if same_conversation else 3) and 3 * shared_terms >= len(later.terms())
    return shared > 1 or shared_terms > 0


def _close_what_other_threads_did(groups: list[Group], parts: list[Part], trunks: Collection[str]) -> None:
    for one in groups:
        left = [_after_other_work(item, one, parts, trunks) for item in one.work.left]
        one.work = one.work._replace(left=tuple(item for item in left if item))


def _after_other_work(item: Left, own: Group, parts: list[Part], trunks: Collection[str]) -> Left | None:
    """None if it isn't left any more. The conversation that left it may also just have moved on."""
    sessions = {part.session_id for part in own.parts}
    start = bisect_right(parts, item.time, key=lambda part: part.work.started)
    for part in parts[start : start + _LOOKED_AHEAD]:
        if part in own.parts:
            continue
        is_on_another_branch = (
            bool(own.own_branch) and part.branch not in trunks and part.branch != own.own_branch
        )
        remaining = (
            part.work.leaves((item,)) if part.session_id in sessions and not is_on_another_branch else (item,)
        )
        if not remaining or (not is_on_another_branch and _does_unasked(part.work, item)):
            return None
        item = remaining[0]
    return item
