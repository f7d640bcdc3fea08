"""Choosing the lessons that a conversation is told when it starts."""

from itertools import zip_longest

from byheart.cards.card import Card
from byheart.cards.lesson_lines import at_the_start
from byheart.cards.ready_lessons import COMMAND, INSTRUCTION, TRAP, ReadyLesson
from byheart.cards.rendering import cost

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    # Tells whether the rules let a command be offered.
    Allows = Callable[[str], bool]

_MOST_TRAPS = 3
_FIRST_COMMANDS = 3
# Any project may need these, whatever it is built with.
_EVERYDAY_PROGRAMS = frozenset(
    "git gh glab cat sed grep find date xargs timeout od python python3 docker".split()
)


def worth_telling(lessons: list[ReadyLesson], here: int, agent: str, allows: "Allows") -> list[ReadyLesson]:
    """Those that this agent doesn't have already, and that the rules allow. ``here`` is the project's id."""
    programs = {lesson.text.split()[0] for lesson in lessons if lesson.kind == COMMAND} | _EVERYDAY_PROGRAMS
    told: dict[str, ReadyLesson] = {}
    for lesson in lessons:
        lesson.fixes = [fix for fix in lesson.fixes if all(map(allows, fix.commands()))]
        if agent in lesson.known_to and not lesson.is_pinned:
            continue
        if (lesson.kind == COMMAND and not allows(lesson.text)) or (lesson.kind == TRAP and not lesson.fixes):
            continue
        if lesson.kind == TRAP and lesson.fixes[0].unsandboxed and agent not in ("", *lesson.agents):
            continue  # each agent has its own sandbox
        if lesson.entity == here or lesson.fixes[0].commands()[-1].split()[0] in programs:
            lesson.is_from_elsewhere = lesson.entity != here
            told.setdefault(lesson.id, lesson)
    return list(told.values())


def fitting(lessons: list[ReadyLesson], beside: list[ReadyLesson], budget: int) -> list[ReadyLesson]:
    """As many as can be added to ``beside`` for ``budget`` tokens. The kinds take turns, so none crowds the others out."""
    traps = [lesson for lesson in lessons if lesson.kind == TRAP]
    instructions = [lesson for lesson in lessons if lesson.kind == INSTRUCTION]
    commands = [lesson for lesson in lessons if lesson.kind == COMMAND]
    if not all(trap.is_pinned for trap in traps):
        traps = traps[:_MOST_TRAPS]
    taking_turns = [lesson for pair in zip_longest(traps, instructions) for lesson in pair if lesson]
    wanted = taking_turns[:2] + commands[:_FIRST_COMMANDS] + taking_turns[2:] + commands[_FIRST_COMMANDS:]
    most = tokens_of(beside) + budget
    chosen: list[ReadyLesson] = []
    for lesson in wanted:
        if tokens_of([*beside, *chosen, lesson]) <= most:
            chosen.append(lesson)
    return [lesson for lesson in lessons if lesson in chosen]


def tokens_of(lessons: list[ReadyLesson]) -> int:
    return cost(Card(at_the_start(lessons))) + 1 if lessons else 0
