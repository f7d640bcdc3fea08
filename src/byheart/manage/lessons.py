"""The owner's choices among lessons: pinning one, dismissing it, or making it a rule."""

import os
from typing import NamedTuple

from byheart.api import lessons
from byheart.api.lessons import Taught
from byheart.api.reader import Reader
from byheart.api.rules import rules_folder
from byheart.cards.lesson_lines import remedy
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.manage.rules import ratify_suggestion
from byheart.model import HAS_STOPPED, Choice, Entity, Lesson, LessonKind
from byheart.notes import lesson_choices, note_writing
from byheart.notes.note_files import CHOICES
from byheart.pipeline.refresh import changing
from byheart.privacy.masking import MASK
from byheart.privacy.visibility import PRIVATE
from byheart.projects.entities import Knowledge
from byheart.text.quoting import as_code, one_line

_BODY = "A choice about one of the lessons that `byheart lessons --all` lists. Delete this file to take it back.\n"


class Chosen(NamedTuple):
    taught: Taught
    file: str  # of the note
    rule: str = ""  # its sentence
    warning: str = ""


def choose(locations: Locations, lesson_id: str, choice: Choice, project_name: str, cwd: str) -> Chosen:
    """Record a choice about a lesson of the project that is named, or else of any. Raises ``ByheartError``."""
    reader = Reader(locations)
    rule = warning = ""
    if choice == Choice.RULE:  # first, as the rules have a lock of their own
        taught = _find(reader, lesson_id, project_name, cwd)
        rule = _as_a_rule(taught.lesson)
        warning = ratify_suggestion(locations, rules_folder(locations, taught.project), rule)
    with changing(locations) as refreshed:
        taught = _find(Reader(locations), lesson_id, project_name, cwd, is_held=True)
        if choice == Choice.PINNED and not taught.lesson._replace(choice=choice).is_told_at_the_start():
            raise ByheartError(f"That lesson can't be pinned, as {taught.lesson.retired}.")
        project = refreshed.knowledge.entity_with_uid(taught.project.uid)
        assert project  # only what was learned here has lessons
        path = _note_on(taught.lesson, project, refreshed.knowledge, locations)
        fields = {
            "lesson": taught.lesson.id,
            "choice": choice.value,
            "project": project.path,
            "first_commit": project.first_commit,
        }
        locations.create(locations.notes)
        note_writing.write(path, {key: value for key, value in fields.items() if value}, _BODY)
    return Chosen(taught, path, rule, warning)


def _find(reader: Reader, lesson_id: str, project_name: str, cwd: str, *, is_held: bool = False) -> Taught:
    view = reader.held_view(PRIVATE, cwd) if is_held else reader.view(cwd, PRIVATE, owner=True)
    wanted = lesson_id.strip().lower()
    scopes = [lessons.projects_meant(reader, view, project_name)]
    if not project_name:
        scopes.append(list(view.local_cards()))
    for projects in scopes:
        found = [taught for taught in lessons.of_projects(view, projects) if wanted in taught.lesson.ids]
        if len(found) > 1:
            names = ", ".join(one_line(taught.project.name) for taught in found)
            raise ByheartError(f"Several projects have that lesson: {names}. Name one.")
        if found:
            return found[0]
    raise ByheartError(f"No lesson has the id {one_line(lesson_id)[:40]}. byheart lessons --all lists them.")


def _note_on(lesson: Lesson, project: Entity, knowledge: Knowledge, locations: Locations) -> str:
    """The file of an earlier choice about it, or a new one."""
    for note in sorted(knowledge.choices, key=lambda note: -note.time):
        if note.lesson in lesson.ids and lesson_choices.is_about(note, project) and os.path.exists(note.file):
            return note.file
    return note_writing.new_path(os.path.join(locations.notes, CHOICES), lesson.id)


def _as_a_rule(lesson: Lesson) -> str:
    if lesson.retired not in ("", HAS_STOPPED):
        raise ByheartError(f"That lesson can't be made a rule, as {lesson.retired}.")
    if MASK in repr((lesson.text, lesson.fixes[:1])):
        raise ByheartError(
            "That lesson names something private. Word the rule yourself, with byheart rules add."
        )
    if lesson.kind == LessonKind.INSTRUCTION:
        return one_line(lesson.text).removeprefix("…")
    if lesson.kind == LessonKind.COMMAND:
        where = f" in {as_code(lesson.folder)}" if lesson.folder else ""
        return f"To {lesson.purpose} this project, run {as_code(lesson.text)}{where}."
    fix = lesson.fixes[0]
    return f"Where {as_code(fix.failed)} would fail, run {remedy(fix)}."
