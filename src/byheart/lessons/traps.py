"""A project's traps: the failures that came from the machine, a tool or the repository, each with what worked."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from byheart.lessons.evidence import Choices, Recency, Witness, lesson_from, with_choice
from byheart.lessons.outcomes import Outcomes
from byheart.lessons.purposes import RELEASE, RUN
from byheart.lessons.recoveries import Failure
from byheart.model import HAS_STOPPED, Fix, Lesson, LessonKind, Sighting, Sign

FIX_FAILS = "its fix has stopped working"
FIX_IS_GONE = "its fix needs something that has left the repository"

_MOST_TRAPS = 150
_MOST_FIXES = 4
_MOST_SIGNS = 12
_CLEAN_CONVERSATIONS = 3  # in which the command that failed has worked since, for the trap to have stopped
_QUIET_CONVERSATIONS = 60  # without it, likewise
_FORGOTTEN_AFTER_DAYS = 365  # of the project's work
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_CHANGE_NOTHING = frozenset("npx bunx pnpx time timeout env nice".split())

# Tells whether the repository still has what a command needs.
CanRun = Callable[[str], bool]


class _Seen(NamedTuple):
    witness: Witness
    failure: Failure


class _Way(NamedTuple):
    """One way out of a trap, with all the times that it was taken."""

    failure: Failure  # the latest
    fix: Fix  # likewise
    sessions: set[str]

    def commands(self) -> list[str]:
        """Those that the failure's own line didn't have."""
        return [*self.fix.steps, self.fix.worked] if self.fix.worked else list(self.fix.steps)


def gather(witnesses: list[Witness], can_run: CanRun, choices: Choices) -> list[Lesson]:
    """The ones that recur most first."""
    recency = Recency(witnesses)
    outcomes = Outcomes(witnesses)
    seen = [_Seen(witness, failure) for witness in witnesses for failure in witness.observed.failures]
    seen.sort(key=lambda one: one.failure.time)
    about_the_code = _marks_about_the_code(seen)
    weighted = []
    for group in _grouped(seen, about_the_code):
        ways = _ways_in(group, recency) or _borrowed_way(group, outcomes)
        if ways:
            trap = with_choice(_Trap(group, outcomes, recency).lesson(ways, about_the_code, can_run), choices)
            if recency.days_since(trap.time) < _FORGOTTEN_AFTER_DAYS or not trap.time or trap.choice:
                weighted.append((recency.weight(one.witness.session_id for one in group), trap))
    weighted.sort(key=lambda pair: (bool(pair[1].retired), -pair[0]))
    return [trap for place, (_, trap) in enumerate(weighted) if place < _MOST_TRAPS or trap.choice]


def _marks_about_the_code(seen: list[_Seen]) -> set[str]:
    """The errors that edits have mended at least as often as anything else did."""
    balance: Counter[str] = Counter()
    for _, failure in seen:
        for sign in failure.signs:
            balance[sign.mark] += failure.was_the_codes - bool(failure.fix)
    edited = {sign.mark for _, failure in seen if failure.was_the_codes for sign in failure.signs}
    return {mark for mark in edited if balance[mark] >= 0}


def _grouped(seen: list[_Seen], about_the_code: set[str]) -> list[list[_Seen]]:
    """By their first error line, and by program if that line could come from any."""
    groups: dict[tuple[str, str], list[_Seen]] = defaultdict(list)
    for one in seen:
        first = one.failure.signs[0]
        if first.mark not in about_the_code:
            groups[first.mark, one.failure.subject].append(one)
    return list(groups.values())


def _ways_in(group: list[_Seen], recency: Recency) -> list[_Way]:
    """Those that were taken most first."""
    by_shape: dict[tuple[object, ...], _Way] = {}
    for witness, failure in group:
        if failure.fix:
            key = (failure.fix_shapes, failure.fix.unsandboxed)
            sessions = by_shape[key].sessions if key in by_shape else set()
            sessions.add(witness.session_id)
            by_shape[key] = _Way(failure, failure.fix._replace(conversations=len(sessions)), sessions)
    return sorted(by_shape.values(), key=lambda way: (len(way.sessions) == 1, -recency.weight(way.sessions)))


def _borrowed_way(group: list[_Seen], outcomes: Outcomes) -> list[_Way]:
    """For a failure that was never mended, how other conversations did the same, if that can be the cause.

    It can if they put something before the same command, or gave the script to another package manager.
    """
    witness, failure = group[-1]
    if failure.purpose in ("", RUN, RELEASE):  # which one of those is meant depends on the task
        return []
    runs = [(session, run) for session, run in outcomes.runs(failure.purpose) if not run.folder]
    is_foreign = failure.core[0] in _PACKAGE_MANAGERS and all(
        run.words[0] != failure.core[0] for _, run in runs
    )
    is_no_accident = failure.is_misuse or len({one.witness.session_id for one in group}) > 1
    sessions = defaultdict(set)
    latest: dict[tuple[str, ...], int] = defaultdict(int)
    for session, run in runs:
        core = run.words[: run.length]
        if (is_foreign and core[0] in _PACKAGE_MANAGERS) or (is_no_accident and _wraps(core, failure.core)):
            sessions[core].add(session)
            latest[core] = max(latest[core], run.time)
    if not sessions:
        return []
    usual = max(sessions, key=lambda core: (len(sessions[core]), latest[core]))
    fix = Fix(" ".join(failure.core), (), " ".join(usual), unsandboxed=False, time=latest[usual])
    return [_Way(failure._replace(fix_shapes=(fix.worked,)), fix, {witness.session_id})]


def _wraps(outer: tuple[str, ...], inner: tuple[str, ...]) -> bool:
    before = set(outer[: -len(inner)]) - _CHANGE_NOTHING
    return outer[-len(inner) :] == inner and any(word[0].isalpha() for word in before)


class _Trap:
    def __init__(self, group: list[_Seen], outcomes: Outcomes, recency: Recency) -> None:
        self._group = group  # oldest first
        self._outcomes = outcomes
        self._recency = recency

    def lesson(self, ways: list[_Way], about_the_code: set[str], can_run: CanRun) -> Lesson:
        working = [way for way in ways if not self._has_stopped_working(way)]
        runnable = [way for way in working if all(map(can_run, way.commands()))]
        shown = (runnable or ways)[:_MOST_FIXES]
        sightings = [
            Sighting(witness.agent, witness.session_id, failure.time, failure.command)
            for witness, failure in self._group
        ]
        first = self._group[0].failure
        key = f"{first.signs[0].mark} {first.subject}"
        lesson = lesson_from(LessonKind.TRAP, [key], shown[0].fix.failed, sightings)
        retired = HAS_STOPPED if self._has_stopped_happening() else ""
        if not runnable:
            retired = FIX_IS_GONE if working else FIX_FAILS
        return lesson._replace(
            # Before a failure, a way out that only one conversation took isn't worth its tokens.
            is_sure=not retired and len(shown[0].sessions) > 1 and self._is_likely(),
            retired=retired,
            error=shown[0].failure.error,
            signs=self._signs(about_the_code) if runnable else (),
            fixes=tuple(way.fix for way in shown),
            in_tool=2 * sum(way.failure.in_tool for way in shown) > len(shown),
        )

    def _is_likely(self) -> bool:
        """Whether the command fails in most conversations that run it. "git push" is now and then refused everywhere."""
        if any(failure.is_misuse for _, failure in self._group):
            return True
        shapes = {failure.shape for _, failure in self._group if failure.fix}
        failing = {witness.session_id for witness, _ in self._group}
        succeeding = self._outcomes.succeeding(shapes, after=self._group[0].failure.time)
        return len(failing) >= len(succeeding - failing)

    def _signs(self, about_the_code: set[str]) -> tuple[Sign, ...]:
        """Those that most of its failures had. Another line may belong to another error that came with it."""
        counts = Counter(sign.mark for _, failure in self._group for sign in set(failure.signs))
        signs = [sign for _, failure in reversed(self._group) for sign in failure.signs]
        usual = [sign for sign in signs if 2 * counts[sign.mark] > len(self._group) or not sign.is_telling]
        return tuple(dict.fromkeys(sign for sign in usual if sign.mark not in about_the_code))[:_MOST_SIGNS]

    def _has_stopped_working(self, way: _Way) -> bool:
        """Whether it has failed since it last worked."""
        shapes = way.failure.fix_shapes
        if way.fix.worked:
            last_worked = max(way.fix.time, self._outcomes.last_success(shapes[-1]))
            return any(_undoes(failure, way) for failure in self._outcomes.failures(shapes[-1], last_worked))
        later = [failure for _, failure in self._group if failure.time > way.fix.time]
        return any(
            set(shapes) <= set(failure.despite) and failure.unsandboxed >= way.fix.unsandboxed
            for failure in later
        )

    def _has_stopped_happening(self) -> bool:
        last_witness, last = self._group[-1]
        ages = sorted({self._recency.conversations_since(one.witness.session_id) for one in self._group})
        if ages[0] >= _QUIET_CONVERSATIONS:
            return True
        # One that comes with each new checkout has always had its pauses.
        if ages[0] <= max([later - earlier for earlier, later in pairwise(ages)], default=0):
            return False
        shapes = {failure.shape for _, failure in self._group}
        remedies = {shape for _, failure in self._group for shape in failure.fix_shapes}
        clean = self._outcomes.succeeding(shapes - remedies, after=last.time) - self._outcomes.succeeding(
            remedies
        )
        return len(clean - {last_witness.session_id}) >= _CLEAN_CONVERSATIONS


def _undoes(failure: Failure, way: _Way) -> bool:
    """Whether the command that once worked now fails in the same way, or because it is called wrongly."""
    if failure.unsandboxed < way.fix.unsandboxed:
        return False
    if failure.shape == way.failure.shape:  # they differ only in their paths
        return failure.command == way.fix.worked
    return failure.is_misuse or failure.signs[0].mark == way.failure.signs[0].mark
