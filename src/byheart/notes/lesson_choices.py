"""The owner's choices among the lessons. Each is a small note, so it outlasts a rebuild.

A note names its lesson by id and doesn't quote it, so that it holds nothing of a conversation that is forgotten later.
"""

import os
from collections.abc import Sequence

from byheart.files import find_files
from byheart.locations import Locations
from byheart.model import Entity
from byheart.notes import note_files
from byheart.notes.note_files import Note
from byheart.notes.suffixes import NOTE_SUFFIXES
from byheart.privacy.forgotten import NOTHING_FORGOTTEN


def made_in(project: Entity, choices: Sequence[Note]) -> dict[str, str]:
    """The choices about a project's lessons, by each lesson's id. The latest note counts."""
    notes = sorted((note for note in choices if is_about(note, project)), key=lambda note: note.time)
    return {note.lesson: note.choice for note in notes}


def is_about(note: Note, project: Entity) -> bool:
    """A folder may move, and its first commit goes with it. A note that names neither holds in every project."""
    if note.first_commit and note.first_commit == project.first_commit:
        return True
    return note.path in project.folders or not (note.path or note.first_commit)


def ids_settled_everywhere(locations: Locations) -> set[str]:
    """The ids in the choices that name no project, which is how a suggested rule is accepted or turned down."""
    notes = [
        note_files.read(path, note_files.stem(path), locations, NOTHING_FORGOTTEN, [])
        for path in find_files(os.path.join(locations.notes, note_files.CHOICES), NOTE_SUFFIXES)
    ]
    return {note.lesson for note in notes if note.lesson and not (note.path or note.first_commit)}
