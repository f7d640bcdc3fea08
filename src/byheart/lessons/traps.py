"""A project's traps: the failures that came from the machine, a tool or the repository, each with what worked."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from byheart.lessons.evidence import Recency, Witness, lesson_from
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
_CHANGE_NOTHING = frozenset("npx bunx pnpx time timeout env nice".split())

# Tells whether the repository still has what a command needs.
CanRun = Callable[[str], bool]


class _Seen(NamedTuple):
    witness: Witness
    failure: Failure


def gather(witnesses: list[Witness], can_run: CanRun) -> list[Lesson]:
    """The ones that recur most first."""
    recency = Recency(witnesses)
    seen = [_Seen(witness, failure) for witness in witnesses for failure in witness.observed.failures]
    seen.sort(key=lambda one: one.failure.time)
    about_the_code = _marks_about_the_code(seen)
    weighted = []
    for group in _grouped(seen, about_the_code):
        if not any(one.failure.fix for one in group):
            group[-1] = _with_borrowed_fix(group, witnesses)
        if any(one.failure.fix for one in group):
            trap = _Trap(group, witnesses, recency).lesson(about_the_code, can_run)
            if recency.days_since(trap.time) < _FORGOTTEN_AFTER_DAYS or not trap.time:
                weighted.append((recency.weight(one.witness.session_id for one in group), trap))
    weighted.sort(key=lambda pair: (bool(pair[1].retired), -pair[0]))
    return [trap for _, trap in weighted[:_MOST_TRAPS]]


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


def _with_borrowed_fix(group: list[_Seen], witnesses: list[Witness]) -> _Seen:
    """The last failure, with the way in which other conversations did the same, if that can be the cause.

    It can if they put something before the same command, or if its program has never worked here.
    """
    last = group[-1]
    failure = last.failure
    if failure.purpose in ("", RUN, RELEASE):  # which one of those is meant depends on the task
        return last
    runs = [(witness, run) for witness in witnesses for run in witness.observed.runs if not run.folder]
    is_foreign = all(run.words[0] != failure.core[0] for _, run in runs)
    recurs = len({one.witness.session_id for one in group}) > 1
    sessions = defaultdict(set)
    latest = {}
    for witness, run in sorted(runs, key=lambda pair: pair[1].time):
        core = run.words[: run.length]
        before = set(core[: -len(failure.core)]) - _CHANGE_NOTHING
        wraps_it = core[-len(failure.core) :] == failure.core and any(word[0].isalpha() for word in before)
        if run.purpose == failure.purpose and (is_foreign or (wraps_it and recurs)):
            sessions[core].add(witness.session_id)
            latest[core] = run.time
    if not sessions:
        return last
    usual = max(sessions, key=lambda core: (len(sessions[core]), latest[core]))
    fix = Fix(" ".join(failure.core), (), " ".join(usual), unsandboxed=False, time=latest[usual])
    return last._replace(failure=failure._replace(fix=fix, fix_shapes=(fix.worked,)))


class _Trap:
    def __init__(self, group: list[_Seen], witnesses: list[Witness], recency: Recency) -> None:
        self._group = group  # oldest first
        self._witnesses = witnesses
        self._recency = recency

    def lesson(self, about_the_code: set[str], can_run: CanRun) -> Lesson:
        fixed = [one for one in self._group if one.failure.fix]
        working = [one for one in fixed if not self._has_stopped_working(one.failure)]
        runnable = [one for one in working if all(map(can_run, _commands_of(one.failure)))]
        fixes = self._fixes(runnable or fixed)
        sightings = [
            Sighting(witness.agent, witness.session_id, failure.time, failure.command)
            for witness, failure in self._group
        ]
        first = self._group[0].failure
        key = f"{first.signs[0].mark} {first.subject}"
        lesson = lesson_from(LessonKind.TRAP, [key], fixes[0].failed, sightings)
        retired = HAS_STOPPED if self._has_stopped_happening() else ""
        if not runnable:
            retired = FIX_IS_GONE if working else FIX_FAILS
        return lesson._replace(
            is_sure=not retired and self._is_usual(runnable) and self._is_likely(),
            retired=retired,
            error=fixed[-1].failure.error,
            signs=self._signs(about_the_code) if runnable else (),
            fixes=fixes,
            in_tool=_mostly_in_tool(runnable),
        )

    def _fixes(self, fixed: list[_Seen]) -> tuple[Fix, ...]:
        """The latest of each shape, those that were used most first."""
        by_shape: dict[tuple[object, ...], list[_Seen]] = defaultdict(list)
        for one in fixed:
            by_shape[_way_of(one.failure)].append(one)
        sessions = {way: {one.witness.session_id for one in same} for way, same in by_shape.items()}
        ways = sorted(
            by_shape, key=lambda way: (len(sessions[way]) == 1, -self._recency.weight(sessions[way]))
        )
        fixes = []
        for way in ways[:_MOST_FIXES]:
            latest = by_shape[way][-1].failure.fix
            assert latest
            fixes.append(latest._replace(conversations=len(sessions[way])))
        return tuple(fixes)

    def _is_usual(self, fixed: list[_Seen]) -> bool:
        """Whether one way out was taken in several conversations. Before a failure, a guess isn't worth its tokens."""
        sessions = defaultdict(set)
        for witness, failure in fixed:
            sessions[_way_of(failure)].add(witness.session_id)
        return any(len(same) > 1 for same in sessions.values())

    def _is_likely(self) -> bool:
        """Whether the command fails in most conversations that run it. "git push" is now and then refused everywhere."""
        shapes = {failure.shape for _, failure in self._group if failure.fix}
        if any(failure.is_misuse for _, failure in self._group):
            return True
        failing = {witness.session_id for witness, _ in self._group}
        since = self._group[0].failure.time
        succeeding = {
            witness.session_id
            for witness in self._witnesses
            if any(witness.observed.successes.get(shape, 0) > since for shape in shapes)
        }
        return len(failing) >= len(succeeding - failing)

    def _signs(self, about_the_code: set[str]) -> tuple[Sign, ...]:
        """Those that most of its failures had. Another line may belong to another error that came with it."""
        counts = Counter(sign.mark for _, failure in self._group for sign in set(failure.signs))
        signs = [sign for _, failure in reversed(self._group) for sign in failure.signs]
        usual = [sign for sign in signs if 2 * counts[sign.mark] > len(self._group) or not sign.is_telling]
        return tuple(dict.fromkeys(sign for sign in usual if sign.mark not in about_the_code))[:_MOST_SIGNS]

    def _has_stopped_working(self, fixed: Failure) -> bool:
        """Whether the same way out has failed since it last worked."""
        assert fixed.fix
        way = _way_of(fixed)
        worked = [
            one.failure.fix.time for one in self._group if one.failure.fix and _way_of(one.failure) == way
        ]
        if fixed.fix.worked:
            worked += [witness.observed.successes.get(fixed.fix_shapes[-1], 0) for witness in self._witnesses]
            later = [failure for witness in self._witnesses for failure in witness.observed.failures]
            return any(self._undoes(failure, fixed) for failure in later if failure.time > max(worked))
        later = [one.failure for one in self._group if one.failure.time > max(worked)]
        return any(
            set(fixed.fix_shapes) <= set(failure.despite) and failure.unsandboxed >= fixed.fix.unsandboxed
            for failure in later
        )

    def _undoes(self, failure: Failure, fixed: Failure) -> bool:
        """Whether it is the command that once worked, now failing in the same way or for want of its program."""
        assert fixed.fix
        if failure.shape != fixed.fix_shapes[-1] or failure.unsandboxed < fixed.fix.unsandboxed:
            return False
        if failure.shape == fixed.shape:  # they differ only in their paths
            return failure.command == fixed.fix.worked
        return failure.is_misuse or failure.signs[0].mark == fixed.signs[0].mark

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
        clean = {
            witness.session_id
            for witness in self._witnesses
            if any(witness.observed.successes.get(shape, 0) > last.time for shape in shapes - remedies)
            and remedies.isdisjoint(witness.observed.successes)
        }
        return len(clean - {last_witness.session_id}) >= _CLEAN_CONVERSATIONS


def _way_of(failure: Failure) -> tuple[object, ...]:
    return failure.fix_shapes, bool(failure.fix and failure.fix.unsandboxed)


def _commands_of(failure: Failure) -> list[str]:
    assert failure.fix
    return [*failure.fix.steps, failure.fix.worked] if failure.fix.worked else list(failure.fix.steps)


def _mostly_in_tool(fixed: list[_Seen]) -> bool:
    return 2 * sum(one.failure.in_tool for one in fixed) > len(fixed)
