"""The entities while the notes are being laid over them, and the ways of finding the one that a note is about."""

from collections.abc import Iterable
from typing import NamedTuple

from byheart import folders
from byheart.model import Entity
from byheart.notes import merges, ties
from byheart.notes.merges import Merge
from byheart.notes.note_files import Note
from byheart.notes.ties import Tie, Ties
from byheart.text.spelling import name_key


class PlacedNote(NamedTuple):
    note: Note
    subjects: list[str]  # the ids of the entities that it is about


class Catalogue:
    def __init__(self, inferred: list[Entity], known_ties: Ties) -> None:
        self.entities: dict[str, Entity] = {}
        self.notes: list[PlacedNote] = []  # that have been applied
        self.ties = known_ties
        self._ids_by_name: dict[str, list[str]] = {}  # by the key of a name or an alias
        self._ids_by_mark: dict[str, list[str]] = {}
        for entity in inferred:
            self.put(entity)

    def names(self) -> list[str]:
        return [name for entity in self.entities.values() for name in (entity.name, *entity.aliases)]

    def put(self, entity: Entity) -> None:
        self.entities[entity.id] = entity
        for name in (entity.name, *entity.aliases):
            _enter(self._ids_by_name, name_key(name), entity.id)
        for mark in self.ties.marks_of_entity(entity):
            _enter(self._ids_by_mark, mark, entity.id)

    def merged(self) -> tuple[dict[str, Entity], dict[str, str]]:
        """The entities once the notes' merges are made, and the id of each that is then part of another."""
        wanted = [
            Merge(subjects[0], other) for note, subjects in self.notes if subjects for other in note.merges
        ]
        entities = dict(self.entities)
        return entities, merges.merge(entities, wanted)

    def named_by(self, note: Note) -> list[str]:
        """Find the entities that a note names. Namesakes all are, unless its ``path`` picks one."""
        if note.path:
            return self.at(note.path) or self._homeless_namesakes(note.names)
        found = self.first_called(note.names)
        if found:
            return found
        # A note that gives a project a new name lists the old one among its aliases.
        renamed = {entity_id for alias in note.aliases for entity_id in self._named_exactly(alias)}
        return list(renamed) if len(renamed) == 1 else []

    def tied_by(self, tie: Tie) -> list[str]:
        """Find the entities that have the tie's folders, or else its ids."""
        in_folders = self._marked(tie.marks_of(ties.FOLDER))
        if not in_folders:
            return self._marked(tie.marks_of(ties.ID))
        same_history = self._marked(tie.marks_of(ties.COMMIT))
        still_there = [entity_id for entity_id in in_folders if entity_id in same_history]
        if not still_there and len(same_history) != 1:
            return in_folders
        # A repository may have moved, and left its folder to another.
        without_history = [entity_id for entity_id in in_folders if not self.entities[entity_id].first_commit]
        if len(tie.marks_of(ties.ID)) > 1:  # namesakes, which needn't all be repositories
            return still_there + without_history
        return still_there or same_history

    def at(self, path: str) -> list[str]:
        spellings = set(folders.spellings(path))
        return [entity.id for entity in self.entities.values() if spellings.intersection(entity.folders)]

    def first_called(self, names: Iterable[str]) -> list[str]:
        """Find the entities that go by the first of the names that any has."""
        return next(filter(None, map(self._called, names)), [])

    def _marked(self, marks: list[str]) -> list[str]:
        return list(
            dict.fromkeys(entity_id for mark in marks for entity_id in self._ids_by_mark.get(mark, ()))
        )

    def _homeless_namesakes(self, names: Iterable[str]) -> list[str]:
        """Find entities by name for a note with a path. One that has another folder is not what it means."""
        for name in names:
            found = [self.entities[entity_id] for entity_id in self._called(name)]
            if found and not any(entity.path and not entity.gone for entity in found):
                return [entity.id for entity in found]
        return []

    def _called(self, name: str) -> list[str]:
        """Find the entities that have the name, or else those that have it as an alias."""
        return self._named_exactly(name) or list(self._ids_by_name.get(name_key(name), ()))

    def _named_exactly(self, name: str) -> list[str]:
        key = name_key(name)
        ids = self._ids_by_name.get(key, ())
        return [entity_id for entity_id in ids if name_key(self.entities[entity_id].name) == key]

    def with_key(self, key: str) -> list[str]:
        """Find the entities whose name or alias has this key."""
        return self._ids_by_name.get(key, [])


def _enter(ids_by_key: dict[str, list[str]], key: str, entity_id: str) -> None:
    ids = ids_by_key.setdefault(key, [])
    if entity_id not in ids:
        ids.append(entity_id)
