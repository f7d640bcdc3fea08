"""Finding the lessons for a start, a prompt or a failed command. It runs in the hook."""

from byheart.cards import frame, lesson_lines
from byheart.cards.ready_lessons import COMMAND, ReadyFix, ReadyLesson
from byheart.cards.rendering import render
from byheart.index import lessons as stored
from byheart.index.reader import CardRow, View
from byheart.text import failure_signs
from byheart.text.budget import tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.cards.start_lessons import Allows

FIX_TOKENS = 150  # with the frame
_MOST_FOR_A_PURPOSE = 3


class Offer:
    """A trap that a call has met, and the ways out of it, the nearest to that call first."""

    def __init__(self, trap: ReadyLesson, fixes: list[ReadyFix]) -> None:
        self.trap = trap
        self.fixes = fixes

    def text(self, elsewhere: str = "") -> str:
        budget = FIX_TOKENS - tokens(frame.framed([])) - 2
        return frame.framed([render(lesson_lines.after_a_failure(self.trap, self.fixes, elsewhere, budget))])


def for_the_start(view: View, agent: str, allows: "Allows") -> list[ReadyLesson]:
    lessons = stored.for_the_start(view, view.here) if view.here and view.here.has_brief else []
    if not (view.here and lessons):
        return []
    from byheart.cards.start_lessons import worth_telling

    return worth_telling(lessons, view.here.id, agent, allows)


def commands_for(view: View, project: CardRow, purposes: list[str]) -> list[ReadyLesson]:
    """The commands for these purposes, and the one that runs all the checks if a check is asked for."""
    known = [
        one for one in stored.of_project(view, project, COMMAND) if not (one.retired or one.is_dismissed)
    ]
    commands = []
    for purpose in purposes:
        commands += [one for one in known if one.purpose == purpose][:_MOST_FOR_A_PURPOSE]
    if "check" not in purposes and not {"test", "lint", "typecheck", "format"}.isdisjoint(purposes):
        commands += [one for one in known if one.purpose == "check"][:1]
    return commands


def offer_for(
    traps: list[ReadyLesson], here: int, command: str, marks: set[str], allows: "Allows", *, has_failed: bool
) -> Offer | None:
    """The trap that a call has met, given the marks of its output. ``here`` is the id of its project.

    Unless it is known that the call ``has_failed``, the error may be in a file that it showed. So it has to run the same program.
    """
    typed = failure_signs.word_marks(command)
    best = None
    best_fit: tuple[bool, int, int] = (False, 0, 0)
    for trap in traps:
        matching = [
            (set(program.split()) <= typed, is_telling)
            for mark, program, is_telling in trap.signs
            if mark in marks
        ]
        fit = sum(
            2 * is_same_program + (is_telling and has_failed) for is_same_program, is_telling in matching
        )
        fixes = _nearest_fixes(trap, command, allows) if fit else []
        if fixes and (trap.entity == here, fit, trap.conversations) > best_fit:
            best, best_fit = Offer(trap, fixes), (trap.entity == here, fit, trap.conversations)
    return best


def _nearest_fixes(trap: ReadyLesson, command: str, allows: "Allows") -> list[ReadyFix]:
    """A second one comes along only if it is another way out, and not the same for another command."""
    typed = set(failure_signs.pieces(command[:2000]))

    def nearness(fix: ReadyFix) -> float:
        failed = set(failure_signs.pieces(fix.failed))
        return len(failed & typed) / max(len(failed), 1) * float(fix.conversations**0.25)

    untried = [fix for fix in trap.fixes if fix.steps or fix.unsandboxed or not _is_tried(fix, command)]
    fixes = sorted([fix for fix in untried if all(map(allows, fix.commands()))], key=nearness, reverse=True)
    others = [
        fix
        for fix in fixes[1:]
        if 4 * fix.conversations >= fixes[0].conversations and not _added(fix) <= _added(fixes[0])
    ]
    return fixes[:1] + others[:1]


def _is_tried(fix: ReadyFix, command: str) -> bool:
    return fix.worked in command and fix.failed not in command and fix.worked not in fix.failed


def _added(fix: ReadyFix) -> set[str]:
    return set(failure_signs.pieces(" ".join(fix.commands()))) - set(failure_signs.pieces(fix.failed))
