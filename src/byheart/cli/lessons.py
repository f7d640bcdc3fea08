"""``byheart lessons``."""

import os
from argparse import Namespace
from itertools import groupby

from byheart.api import lessons
from byheart.api.lessons import Taught
from byheart.cards.lesson_lines import in_brief
from byheart.cli.options import open_view
from byheart.cli.output import note, print_json, say, styled, tilde
from byheart.locations import Locations
from byheart.model import Choice, LessonKind
from byheart.text.plurals import count
from byheart.text.quoting import one_line, quoted

_HEADINGS = {LessonKind.COMMAND: "Commands", LessonKind.TRAP: "Traps", LessonKind.INSTRUCTION: "Instructions"}
_INDENT = " " * 12


def run(options: Namespace) -> None:
    given = {Choice.PINNED: options.pin, Choice.DISMISSED: options.dismiss, Choice.RULE: options.rule}
    for choice, lesson_id in given.items():
        if lesson_id is not None:
            _choose(options, lesson_id, choice)
            return
    reader, view = open_view(options)
    projects = lessons.projects_meant(reader, view, " ".join(options.project))
    found = lessons.of_projects(view, projects, options.kind or "")
    listed = [taught for taught in found if options.all or taught.holds()]
    if options.json:
        print_json([lessons.as_json(taught) for taught in listed])
        return
    _print_lessons(listed)
    if len(found) > len(listed):
        note(
            f"--all also lists {count(len(found) - len(listed), 'lesson')} that retired, or that you dismissed or denied by a rule."
        )
    elif not found:
        note(
            "No such lesson is known. They come from the commands that agents run, and from what you tell them."
        )
        if options.access != "private":
            note("For a private project's, add --access private.")


def _choose(options: Namespace, lesson_id: str, choice: Choice) -> None:
    from byheart.manage.lessons import choose  # it loads all that a refresh needs

    locations = Locations()
    chosen = choose(locations, lesson_id, choice, " ".join(options.project), os.getcwd())
    lesson = chosen.taught.lesson._replace(choice=choice.value)
    if options.json:
        print_json(lessons.as_json(chosen.taught._replace(lesson=lesson)) | {"file": chosen.file})
    elif chosen.rule:
        say(f"This is now a soft rule of {one_line(chosen.taught.project.name)}: {chosen.rule}")
    else:
        say(
            f"{lessons.CHOSEN[choice].capitalize()} in {one_line(chosen.taught.project.name)}: {in_brief(lesson)}"
        )
        note(f"To take that back, delete {tilde(chosen.file, locations)}.")
    if chosen.warning:
        note(f"{chosen.warning}. The rule is kept, and byheart rules sync will catch up.")


def _print_lessons(listed: list[Taught]) -> None:
    sections = groupby(listed, key=lambda taught: (taught.project.uid, taught.lesson.kind))
    for position, (_, section) in enumerate(sections):
        same_kind = list(section)
        project, first = same_kind[0]
        heading = f"{_HEADINGS[LessonKind(first.kind)]} of {one_line(project.name)}"
        say("\n" * bool(position) + styled(heading, "bold"))
        for _, lesson in same_kind:
            say(f"  {lesson.id}  {in_brief(lesson)}")
            if lesson.error:
                say(f"{_INDENT}The error: {quoted(lesson.error)}")
            say(f"{_INDENT}{lessons.evidence(lesson)}")
