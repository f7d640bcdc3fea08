"""The owner's choices among the lessons. Each is a small note, so it outlasts a rebuild.

A note names its lesson by id and doesn't quote it, so that it holds nothing of a conversation that is forgotten later.
"""

from collections.abc import Sequence

from byheart.model import Entity, Lesson
from byheart.notes.note_files import Note


def applied(project: Entity, choices: Sequence[Note]) -> Entity:
    """The project with the owner's choices on its lessons. The latest note counts."""
    notes = sorted((note for note in choices if is_about(note, project)), key=lambda note: note.time)
    if not notes:
        return project
    return project._replace(lessons=tuple(_with_choice(lesson, notes) for lesson in project.lessons))


def is_about(note: Note, project: Entity) -> bool:
    """A folder may move, and its first commit goes with it. A note that names neither holds in every project."""
    if note.first_commit and note.first_commit == project.first_commit:
        return True
    return note.path in project.folders or not (note.path or note.first_commit)


def _with_choice(lesson: Lesson, notes: list[Note]) -> Lesson:
    chosen = [note.choice for note in notes if note.lesson in lesson.ids]
    return lesson._replace(choice=chosen[-1]) if chosen else lesson
