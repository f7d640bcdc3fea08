"""What each note and fact was about at the last refresh, so that it stays with that entity when names change.

The notes say it by name, and the owner may change any name by hand. So ``ties.json`` keeps, as hashes, the
other marks by which the entity can be known again.
"""

import json
import os
from collections.abc import Iterable
from typing import NamedTuple

from byheart.files import UnreadableFile, read_utf8, write_atomic
from byheart.locations import Locations, digest
from byheart.model import Entity, Problem
from byheart.notes.note_files import FACTS, Note
from byheart.privacy.visibility import PRIVATE, PUBLIC
from byheart.text.spelling import name_key

_FORMAT = 1
_MOST_BYTES = 1 << 28

# The kinds of mark.
ID = "id"
COMMIT = "commit"  # the repository's first
FOLDER = "folder"
WORDS = "words"  # of a note on it
FILE = "file"  # of a note on it
NAME = "name"


class Tie(NamedTuple):
    """One note's or fact's tie. It is stored as a JSON array."""

    said: str  # a hash of the names and the path that the file gave
    marks: list[str]  # of its entity, each as "kind:hash"
    level: str  # of its entity
    group: str  # a hash of its entity's isolated group, if it had one
    stated_level: str  # in the file

    def marks_of(self, kind: str) -> list[str]:
        return [mark for mark in self.marks if mark.startswith(f"{kind}:")]


class Ties:
    """The ties of one memory. ``save`` stores what has been changed."""

    def __init__(self, locations: Locations, problems: list[Problem]) -> None:
        self._locations = locations
        self.was_damaged = False
        self._on_disk = self._load(problems)
        self._stored = dict(self._on_disk)  # as they were before this refresh
        self._ties = dict(self._stored)
        self.is_first_use = not self._stored

    def of(self, note: Note) -> Tie | None:
        return self._stored.get(self._key(note))

    def follow_moves(self, notes: list[Note]) -> None:
        """Give a fact in a new file the tie of a file that is gone, if that named the same entity."""
        present = {self._key(note) for note in notes}
        left = {tie.said: tie for key, tie in self._stored.items() if key not in present}
        for note in notes:
            tie = left.get(said_by(note))
            if tie and note.fact and not self.of(note):
                self._stored[self._key(note)] = tie
                self._ties[self._key(note)] = tie

    def set(self, note: Note, marks: list[str], level: str, group: str) -> None:
        self._ties[self._key(note)] = Tie(said_by(note), marks, level, group_mark(group), note.visibility)

    def loosen(self, note: Note) -> None:
        """Drop the marks of notes that are gone, or a later note in the same file would pass for one of them."""
        tie = self._stored[self._key(note)]
        marks = [mark for mark in tie.marks if not mark.startswith((FILE, WORDS))]
        self._ties[self._key(note)] = tie._replace(marks=marks, level=PRIVATE)

    def doubt(self, note: Note) -> Tie:
        """Tie a fact to a private entity that is unknown."""
        tie = Tie(said_by(note), [], PRIVATE, "", note.visibility)
        self._stored[self._key(note)] = tie
        return tie

    def release(self, notes: Iterable[Note]) -> None:
        """Let these become as visible as their entity is about to be."""
        for key in self._ties.keys() & map(self._key, notes):
            self._ties[key] = self._ties[key]._replace(level=PUBLIC, group="")

    def keep_only(self, notes: Iterable[Note]) -> None:
        keys = {self._key(note) for note in notes}
        self._ties = {key: tie for key, tie in self._ties.items() if key in keys}

    def marks_of_entity(self, entity: Entity) -> list[str]:
        marks = [_mark(ID, self._portable(entity.id))]
        marks += [_mark(FOLDER, folder) for folder in entity.folders]
        if entity.first_commit:
            marks.append(_mark(COMMIT, entity.first_commit))
        return marks

    def marks_of_note(self, note: Note) -> list[str]:
        marks = [_mark(FILE, self._portable(note.file))]
        if note.body:
            marks.append(_mark(WORDS, note.body))
        return marks

    def save(self) -> None:
        if self._ties != self._on_disk or self.was_damaged:
            write_atomic(self._locations.ties, json.dumps({"format": _FORMAT, "ties": self._ties}), 0o600)

    def _key(self, note: Note) -> str:
        """A file keeps its tie when it is moved within ``notes/facts``, or can't be read for a while."""
        facts_folder = os.path.join(self._locations.notes, FACTS, "")
        if note.file.startswith(facts_folder):
            return digest(os.path.basename(note.file))
        return digest(self._portable(note.file))

    def _portable(self, path: str) -> str:
        """A backup may be restored to another home."""
        return path.replace(self._locations.notes, "", 1)

    def _load(self, problems: list[Problem]) -> dict[str, Tie]:
        path = self._locations.ties
        if not os.path.lexists(path):
            return {}
        try:
            stored = json.loads(read_utf8(path, _MOST_BYTES))
            return {key: Tie(*fields) for key, fields in stored["ties"].items()}
        except (UnreadableFile, ValueError, TypeError, LookupError, AttributeError) as error:
            remedy = (
                "If you have renamed an entity by hand, check that its facts name it as it is called now."
            )
            problems.append(Problem(path, f"it is damaged, and is made again ({error})", False, remedy))
            self.was_damaged = True
            return {}


def said_by(note: Note) -> str:
    return digest("\0".join([note.path, *map(name_key, note.names)]))


def name_mark(entity: Entity) -> str:
    return _mark(NAME, name_key(entity.name))


def group_mark(group: str) -> str:
    return digest(group) if group else ""


def _mark(kind: str, value: str) -> str:
    return f"{kind}:{digest(value)}"
