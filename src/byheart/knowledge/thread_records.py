"""Making a thread's record from its parts: its title, its result, what is left and its state."""

import re
from collections.abc import Callable, Collection
from math import log2

from byheart.knowledge import headlines, landing
from byheart.knowledge.git_calls import DETACHED
from byheart.knowledge.headlines import Headline, Origin
from byheart.knowledge.landing import Afterwards, Landing, Mainline
from byheart.knowledge.threads import Group, Part, group
from byheart.knowledge.work import Work
from byheart.model import ACTIVE_DAYS, Basis, Left, LeftKind, Quote, State, Step, Thread
from byheart.text.topics import says_the_same, terms_of_branch, topic_terms

_DAY = 86_400_000
# What a merged thread had left is let go after so many days of later work, or so many later threads.
_FOLLOW_UP_DAYS = 7
_FOLLOW_UP_THREADS = 6
_MOST_STEPS = 6
_MOST_FILES = 12
_MOST_SESSIONS = 20
_SAME_FILES = 0.5  # of both together, for a commit that somebody made by hand to name the work
_SAYS_NOTHING = (
    r"(?i)merge (?:remote-tracking |branch |pull request |origin/|main |master )|init(?:ial commit)?$|fixup!"
)
# A commit is often only a detail of its thread, and a request takes many words.
_POORER_AS_A_STEP: dict[int, int] = {Origin.COMMIT: 2, Origin.REQUEST: 3}
# As a title. One more is worth as much as naming work of twice the size.
_MERITS = {
    Origin.RESULT: 0,
    Origin.REQUEST: 1,
    Origin.COMMIT: 4,
    Origin.TITLE: 5,
    Origin.PLAN: 5,
    Origin.PULL_REQUEST: 8,
}


# Tells whether the subject of a commit, with this time and these files, may be quoted.
MayQuote = Callable[[int, Collection[str]], bool]


def threads_of(parts: list[Part], mainline: Mainline, may_quote: MayQuote) -> list[Thread]:
    """The threads that the parts make up, the one that was last worked on first. Those without a subject are left out."""
    parts = sorted(parts, key=lambda part: part.work.started)
    last_work = max((part.work.ended for part in parts), default=0)
    deleted = {branch for part in parts for branch in part.work.deleted_branches}
    subjects = {headlines.of_commit(commit.subject) for commit in mainline.commits}
    last_commits = {
        (part.folder, part.branch): part.work.committed
        for part in parts
        if part.work.committed and subjects.isdisjoint(part.work.texts(Origin.COMMIT))
    }
    threads = []
    groups = group(parts, mainline)
    for position, one in enumerate(groups, 1):
        place = (one.parts[-1].folder, one.parts[-1].branch)
        afterwards = Afterwards(deleted, last_commits.get(place, 0) > one.work.changed)
        landed = landing.landing(one.work, one.own_branch or one.parts[-1].branch, mainline, afterwards)
        idle_days = (last_work - one.work.ended) / _DAY if _known(one.work.ended) else 0
        has_moved_on = idle_days > _FOLLOW_UP_DAYS or len(groups) - position > _FOLLOW_UP_THREADS
        left = _still_left(one.work, landed, has_moved_on)
        is_stale = idle_days > ACTIVE_DAYS
        thread = _thread(one, _with_what_is_left(landed, left, one.work, is_stale, mainline), left, may_quote)
        if thread.title:
            threads.append(thread)
    return sorted(threads, key=lambda thread: thread.time)[::-1]


def _still_left(work: Work, landed: Landing, has_moved_on: bool) -> tuple[Left, ...]:
    left = [item for item in work.left if _still_stands(item, work, landed, has_moved_on)]
    todos = [topic_terms(item.text) for item in left if item.kind == LeftKind.TODO]

    def is_a_todo_too(item: Left) -> bool:
        return item.kind == LeftKind.SAID and any(
            says_the_same(topic_terms(item.text), todo) for todo in todos
        )

    return tuple(item for item in left if not is_a_todo_too(item))


def _still_stands(item: Left, work: Work, landed: Landing, has_moved_on: bool) -> bool:
    is_merged = landed.basis in (Basis.MERGED, Basis.PROBABLY_MERGED)
    is_in_the_trunk = is_merged or landed.commit is not None
    if landed.state == State.ABANDONED or (is_merged and has_moved_on):
        return False
    if item.kind == LeftKind.TODO:
        # Agents often leave their list as it was, once they are through with it.
        return not is_merged and all(pull.time < item.time for pull in work.pull_requests)
    if item.kind == LeftKind.PLAN:
        return item.time > work.changed or not is_in_the_trunk
    if item.kind == LeftKind.FAILING:
        return not is_in_the_trunk and (work.made_changes() or not has_moved_on)
    return item.kind == LeftKind.SAID or not is_in_the_trunk


def _with_what_is_left(
    landed: Landing, left: tuple[Left, ...], work: Work, is_stale: bool, mainline: Mainline
) -> Landing:
    is_only_planned = not work.made_changes() and any(item.kind == LeftKind.PLAN for item in left)
    if is_only_planned:
        return Landing(State.ABANDONED if is_stale else State.OPEN, Basis.ONLY_PLANNED)
    if not is_stale:
        return landed._replace(state=State.OPEN) if left else landed
    if landed.state == State.OPEN and mainline.knows_of(work.started):
        return Landing(State.ABANDONED, Basis.LEFT_BEHIND)
    return landed


def _thread(one: Group, landed: Landing, left: tuple[Left, ...], may_quote: MayQuote) -> Thread:
    work = one.work
    latest_first = one.parts[::-1]
    main_first = sorted(latest_first, key=lambda part: not part.work.made_changes() and not part.work.left)
    named = [headline for part in one.parts for headline in _names_of(part.work)]
    from_git = (
        _name_from_git(work, landed)
        if landed.commit and may_quote(landed.commit.time, landed.commit.files)
        else []
    )
    title = _title(named + from_git, one.own_branch)
    numbers = [pull.number for pull in work.pull_requests if pull.number]
    if landed.commit and one.own_branch:
        numbers.insert(0, landing.pull_number(landed.commit))
    return Thread(
        title=title or one.own_branch or "".join(item.text for item in left[:1]),
        state=landed.state.value,
        basis=landed.basis.value,
        started=_known(work.started),
        time=_known(work.ended),
        size=work.size,
        agents=tuple(dict.fromkeys(part.agent for part in latest_first)),
        sessions=tuple(dict.fromkeys(part.session_id for part in main_first))[:_MOST_SESSIONS],
        branch=one.own_branch or latest_first[0].branch.replace(DETACHED, ""),
        on_trunk=not one.own_branch,
        folder=latest_first[0].folder,
        pull_request=numbers[-1] if numbers else 0,
        request=_first_request(work),
        result=_result(one),
        amendment=work.amendment,
        last_request="".join(work.texts(Origin.REQUEST)[1:][-1:]) if work.last_words else "",
        last_words=work.last_words
        if work.result and work.last_words not in (work.result.text, work.amendment)
        else "",
        left=tuple(item._replace(time=_known(item.time)) for item in left),
        steps=_steps(named, title),
        files=work.files[-_MOST_FILES:],
    )


def _known(time: int) -> int:
    """Messages without a time are only numbered."""
    return time if time > _DAY else 0


def _first_request(work: Work) -> str:
    """Empty if the work began otherwise, as with a plan: a later request isn't what it is about."""
    first = min(work.headlines, key=lambda headline: headline.time, default=None)
    return first.text if first and first.origin == Origin.REQUEST and len(topic_terms(first.text)) > 1 else ""


def _names_of(work: Work) -> list[Headline]:
    """What a part could be called: the best name for the whole of it, and then those of its further commits."""
    candidates = [
        Headline(Origin.PULL_REQUEST, pull.title, pull.time) for pull in reversed(work.pull_requests)
    ]
    candidates += [headline for headline in reversed(work.headlines) if headline.origin >= Origin.TITLE]
    commits = [headline for headline in work.headlines if headline.origin == Origin.COMMIT]
    candidates += sorted(commits, key=lambda commit: -commit.size)
    requests = [headline for headline in work.headlines if headline.origin == Origin.REQUEST]
    # The first sets the subject, unless far more work followed a later one.
    candidates += sorted(requests, key=lambda request: -request.size * (4 if request is requests[0] else 1))[
        :1
    ]
    if work.result:
        candidates.append(work.result._replace(text=headlines.of_request(work.result.text)))
    telling = [one for one in candidates if topic_terms(one.text) and not re.match(_SAYS_NOTHING, one.text)]
    if not telling:
        return []
    best = max(telling, key=lambda headline: headline.origin)
    others = [headline for headline in telling if headline is not best and headline.origin >= Origin.COMMIT]
    share = work.size // (len(others) + 1)
    size = work.size if best.origin >= Origin.COMMIT or work.made_changes() else work.size // 8
    return [best._replace(size=size, time=work.ended), *(other._replace(size=share) for other in others)]


def _name_from_git(work: Work, landed: Landing) -> list[Headline]:
    commit = landed.commit
    if not commit or re.match(_SAYS_NOTHING, commit.subject):
        return []
    subject = headlines.of_commit(commit.subject)
    is_squashed = bool(landing.pull_number(commit))
    files = set(work.files)
    has_its_files = len(files & commit.files) >= _SAME_FILES * len(files | commit.files)
    is_about_it = not (work.terms() | topic_terms(work.result.text if work.result else "")).isdisjoint(
        topic_terms(subject)
    )
    is_its_merge = is_squashed and landed.basis != Basis.COMMITTED
    if len(topic_terms(subject)) < 2 or not (is_its_merge or (has_its_files and is_about_it)):
        return []
    return [
        Headline(Origin.PULL_REQUEST if is_squashed else Origin.COMMIT, subject, commit.time, work.size - 1)
    ]


def _title(named: list[Headline], own_branch: str) -> str:
    of_the_branch = terms_of_branch(own_branch)

    def merit(headline: Headline) -> float:
        like_the_branch = min(len(topic_terms(headline.text) & of_the_branch), 2)
        return _MERITS[Origin(headline.origin)] + log2(1 + headline.size) + like_the_branch

    return max(named, key=merit).text if named else ""


def _steps(named: list[Headline], title: str) -> tuple[Step, ...]:
    """The other names that add to the title and to each other."""
    told = [topic_terms(title)]
    steps = []
    sized = [one._replace(size=one.size // _POORER_AS_A_STEP.get(one.origin, 1)) for one in named]
    for headline in sorted(sized, key=lambda headline: -headline.size):
        terms = topic_terms(headline.text)
        is_new = not any(_are_alike(terms, other) for other in told)
        is_telling = len(terms) > (1 if headline.origin > Origin.REQUEST else 3)
        if headline.origin > Origin.RESULT and is_telling and is_new:
            steps.append(Step(headline.text, _known(headline.time), headline.size))
            told.append(terms)
    return tuple(steps[:_MOST_STEPS])


def _are_alike(terms: set[str], other: set[str]) -> bool:
    shared = len(terms & other)
    return says_the_same(terms, other) or (shared > 2 and 2 * shared >= min(len(terms), len(other)))


def _result(one: Group) -> Quote | None:
    result = one.work.result
    if not result:
        return None
    agent = next(part.agent for part in one.parts if part.work.result == result)
    return Quote(result.text, agent, _known(result.time))
