"""All of one project's lessons, from what its conversations show and what its repository has."""

import re
from collections.abc import Mapping, Sequence

from byheart import folders
from byheart.lessons import commands, instructions, traps
from byheart.lessons.evidence import Choices, Witness
from byheart.lessons.observing import Observed
from byheart.lessons.repository import Repository
from byheart.model import Conversation, Lesson, LessonKind, Remembered

# By an agent's id, the files in a project that it reads at every start.
InstructionFiles = Mapping[str, Sequence[str]]


def witness(conversation: Conversation, observed: Observed, tops: Sequence[str]) -> Witness:
    """``tops`` are the project's checkouts."""
    start = conversation.first_folder
    top = max((top for top in tops if folders.inside(start, top)), key=len, default=start)
    if conversation.automated:
        observed = observed._replace(remarks=[])
    session_id = conversation.parent or conversation.session_id
    return Witness(conversation.agent, session_id, conversation.ended, observed, start[len(top) + 1 :])


def gather(
    witnesses: list[Witness],
    memories: list[Remembered],
    repository: Repository,
    files: InstructionFiles,
    choices: Choices,
) -> list[Lesson]:
    lessons = commands.gather(witnesses, repository.has, choices)
    lessons += traps.gather(witnesses, repository.can_run, choices)
    lessons += instructions.gather(witnesses, memories, choices)
    if not lessons:
        return []
    texts = {agent: " ".join(repository.instructions(names).split()) for agent, names in files.items()}
    return [_with_those_who_know(lesson, texts) for lesson in lessons]


def _with_those_who_know(lesson: Lesson, texts: dict[str, str]) -> Lesson:
    if lesson.kind == LessonKind.COMMAND:
        knowing = [agent for agent, text in texts.items() if _has_command(text, lesson.text)]
    elif lesson.kind == LessonKind.INSTRUCTION:
        words = lesson.text.rstrip(".!").casefold()
        knowing = [agent for agent, text in texts.items() if words in text.casefold()]
    else:
        return lesson  # it has happened, whatever the files say
    return lesson._replace(known_to=tuple(sorted({*lesson.known_to, *knowing})))


def _has_command(text: str, command: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(command)}(?![\w:-])", text))
