"""The words in which lessons are told. Of a trap they quote only commands that were run, and never an output."""

import time

from byheart.cards.card import COMMANDS, ITEM, PLAIN, Card, Line, Part, Source
from byheart.cards.ready_lessons import COMMAND, INSTRUCTION, TRAP, ReadyFix, ReadyLesson
from byheart.cards.rendering import cost
from byheart.text.budget import clip
from byheart.text.quoting import as_code, quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.model import Fix, Lesson

_COMMAND_TOKENS = 45
_FAILED_TOKENS = 28
_SAID_TOKENS = 70
_LESSONS = Source("the lessons")


def commands_line(commands: "Sequence[ReadyLesson] | Sequence[Lesson]") -> Line:
    parts: list[Part] = []
    purpose = ""
    for command in commands:
        text = _placed(command.text, command.folder)
        if command.purpose == purpose:
            parts[-1].text += f", {text}"
        else:
            parts.append(Part(f"{command.purpose} {text}"))
        purpose = command.purpose
    latest = _day(max([command.time for command in commands]))
    return Line(
        COMMANDS,
        f"Commands that worked, last on {latest}" if latest else "Commands that worked",
        parts,
        _LESSONS,
    )


def how_to_run(project: str, commands: list[ReadyLesson]) -> Card:
    lines = [Line(PLAIN, f"Commands that worked in {project}, the usual one first:", (), _LESSONS)]
    for command in commands:
        part = Part(_placed(command.text, command.folder), remark=_evidence(command))
        lines.append(Line(ITEM, command.purpose, [part], _LESSONS))
    return Card(lines)


def at_the_start(lessons: list[ReadyLesson]) -> list[Line]:
    commands = [lesson for lesson in lessons if lesson.kind == COMMAND]
    traps = [lesson for lesson in lessons if lesson.kind == TRAP]
    instructions = [lesson for lesson in lessons if lesson.kind == INSTRUCTION]
    lines = [commands_line(commands)] if commands else []
    if traps:
        lines.append(Line(PLAIN, "Traps that agents keep meeting:", (), _LESSONS))
        lines += [
            Line(ITEM, "", [Part(fix_text(trap.fixes[0]), remark=_evidence(trap))], _LESSONS)
            for trap in traps
        ]
    if instructions:
        lines.append(Line(PLAIN, "How the user has asked for work to be done:", (), _LESSONS))
        lines += map(_instruction_line, instructions)
    return lines


def after_a_failure(trap: ReadyLesson, fixes: list[ReadyFix], elsewhere: str, budget: int) -> Card:
    """``elsewhere`` is the name of the trap's project, if that isn't this one."""
    where = f" in {elsewhere}" if elsewhere else ""
    when = f" ({_evidence(trap)})" if _evidence(trap) else ""
    lines = [Line(PLAIN, f"This error has come before{where}{when}:", (), _LESSONS)]
    first = Line(ITEM, "", [Part(fix_text(fixes[0]))], _LESSONS)
    if cost(Card([*lines, first])) > budget:
        text = clip(f"What worked: {remedy(fixes[0])}", budget - cost(Card(lines)) - 4)
        first = Line(ITEM, "", [Part(text + "`" * (text.count("`") % 2))], _LESSONS)
    lines.append(first)
    for other in fixes[1:2]:
        second = Line(ITEM, "Another time", [Part(remedy(other))], _LESSONS)
        if cost(Card([*lines, second])) <= budget:
            lines.append(second)
    return Card(lines)


def fix_text(fix: "ReadyFix | Fix") -> str:
    return f"{as_code(clip(fix.failed, _FAILED_TOKENS))} failed; what worked: {remedy(fix)}"


def remedy(fix: "ReadyFix | Fix") -> str:
    steps = [as_code(clip(step, _COMMAND_TOKENS)) for step in fix.steps]
    last = as_code(clip(fix.worked, _COMMAND_TOKENS)) if fix.worked else "the same command"
    sandbox = " outside the sandbox, with approval" if fix.unsandboxed else ""
    return ", then ".join([*steps, last + sandbox])


def _instruction_line(instruction: ReadyLesson) -> Line:
    remarks = [_day(instruction.said_at)]
    if instruction.conversations > 1:
        remarks.append(f"said in {instruction.conversations} conversations")
    part = Part(quotes=[clip(instruction.text, _SAID_TOKENS)], remark=", ".join(filter(None, remarks)))
    return Line(ITEM, "", [part], _LESSONS)


def _placed(command: str, folder: str) -> str:
    code = as_code(clip(command, _COMMAND_TOKENS))
    return f"{code} in {as_code(clip(folder, 20))}" if folder else code


def _evidence(lesson: ReadyLesson) -> str:
    if lesson.conversations == 1:
        return _day(lesson.time)
    often = f"{lesson.conversations} conversations" + " in another project" * lesson.is_from_elsewhere
    return f"{often}, last {_day(lesson.time)}" if lesson.time > 0 else often


def _day(milliseconds: int) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(milliseconds // 1000)) if milliseconds > 0 else ""


def in_brief(lesson: "Lesson") -> str:
    if lesson.kind == INSTRUCTION:
        return quoted(lesson.text)
    if lesson.kind == COMMAND:
        where = f" in {as_code(lesson.folder)}" if lesson.folder else ""
        return f"{lesson.purpose}: {as_code(lesson.text)}{where}"
    return fix_text(lesson.fixes[0]) if lesson.fixes else f"{as_code(lesson.text)} failed"
