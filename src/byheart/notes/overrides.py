"""Laying the owner's notes, facts and merges over the entities that were inferred. ``apply`` lists the steps."""

from collections.abc import Iterable
from typing import NamedTuple

from byheart import folders
from byheart.locations import Locations
from byheart.model import OWNERS_NOTE, Document, Entity, Fact, Pin, Problem, Quote, noon
from byheart.notes import excerpts
from byheart.notes.note_files import Note
from byheart.notes.overlay import MOST_MILESTONES
from byheart.notes.reader import NoteReader
from byheart.privacy import forgotten, visibility
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.visibility import strictest_stated
from byheart.settings import Settings
from byheart.text.spelling import name_key


class PlacedNote(NamedTuple):
    note: Note
    subjects: list[str]  # the ids of the entities that it is about


class Noted(NamedTuple):
    """The entities as the notes leave them, and what else the notes give."""

    entities: list[Entity]
    pins: list[Pin]
    documents: list[Document]
    merged: dict[str, str]  # the id of each entity that is now part of another, and that one's
    notes: list[PlacedNote]


def apply(
    inferred: list[Entity], locations: Locations, settings: Settings, gone: Forgotten, problems: list[Problem]
) -> Noted:
    """Read the notes and the brain folders, and lay them over the entities."""
    reader = NoteReader(locations, gone, problems)
    overlays = [
        folder
        for folder in settings.overlays
        if not folders.selects(settings.exclude, folders.normal(folder))
    ]
    # A later note wins, so notes/ outranks a brain folder.
    written = [note for folder in overlays for note in reader.overlay_notes(folder)] + reader.notes()
    hidden = {note for note in written if _is_hidden(note, settings, gone)}
    notes = [note for note in written if note not in hidden]

    catalogue = _Catalogue(inferred)
    for note in notes:
        if not note.fact:
            catalogue.add_note(note)
    for folder in overlays:
        catalogue.add_log(reader.shared_log(folder, catalogue.names()))
    for note, fact in _facts_in_order(notes):
        catalogue.add_fact(note, fact)
    merged = catalogue.merge()

    reader.save(hidden)
    pins, documents = excerpts.collect(catalogue.notes_with_entities(), settings)
    return Noted(list(catalogue.entities.values()), pins, documents, merged, catalogue.notes)


def _is_hidden(note: Note, settings: Settings, gone: Forgotten) -> bool:
    """Whether the note is about something that is excluded or forgotten."""
    if folders.selects(settings.exclude, note.path) or gone.has_project(note.path):
        return True
    # A note whose name has been forgotten may still be what keeps its folder private.
    guards_folder = note.path and note.visibility == visibility.PRIVATE
    if note.names[:1] == (forgotten.MARK,) and not guards_folder:
        return True
    return any(gone.has(forgotten.NAME, name_key(name)) for name in note.names)


class _Catalogue:
    """The entities while the notes are being applied, and the notes that have been."""

    def __init__(self, inferred: list[Entity]) -> None:
        self.entities: dict[str, Entity] = {}
        self.notes: list[PlacedNote] = []
        self._ids_by_name: dict[str, list[str]] = {}  # by the key of a name or an alias
        for entity in inferred:
            self._put(entity)

    def names(self) -> list[str]:
        return [name for entity in self.entities.values() for name in (entity.name, *entity.aliases)]

    def notes_with_entities(self) -> list[tuple[Note, list[Entity]]]:
        return [(note, [self.entities[subject] for subject in subjects]) for note, subjects in self.notes]

    def add_note(self, note: Note) -> None:
        subjects = self._subjects(note)
        is_preference = note.pinned and not (note.named or note.type or note.path)
        if not subjects and not is_preference and name_key(note.names[0]):
            entity = _new_entity(note)
            self.entities[entity.id] = entity
            subjects = [entity.id]
        for subject in subjects:
            self._put(_overridden(self.entities[subject], note))
        self.notes.append(PlacedNote(note, subjects))

    def add_log(self, log_by_name: dict[str, list[Quote]]) -> None:
        for key, log in log_by_name.items():
            for subject in self._ids_by_name.get(key, ()):
                self.entities[subject] = _with_log(self.entities[subject], log)

    def add_fact(self, note: Note, fact: Fact) -> None:
        subjects = self._subjects(note)
        if not subjects and note.names and name_key(note.names[0]):
            entity = Entity(f"fact:{name_key(note.names[0])}", note.names[0], type="", visibility="")
            self._put(entity)
            subjects = [entity.id]
        if note.visibility != visibility.PRIVATE:  # others may see the card
            for subject in subjects:
                self.entities[subject] = _with_fact(self.entities[subject], note, fact)
        self.notes.append(PlacedNote(note._replace(fact=fact), subjects))

    def merge(self) -> dict[str, str]:
        """Join the entities that the notes say are one. See ``_merge``."""
        wanted = [
            Merge(subjects[0], other) for note, subjects in self.notes if subjects for other in note.merges
        ]
        part_of = _merge(self.entities, wanted)
        self.notes = [
            PlacedNote(note, [part_of.get(subject, subject) for subject in subjects])
            for note, subjects in self.notes
        ]
        return part_of

    def _put(self, entity: Entity) -> None:
        self.entities[entity.id] = entity
        for name in (entity.name, *entity.aliases):
            ids = self._ids_by_name.setdefault(name_key(name), [])
            if entity.id not in ids:
                ids.append(entity.id)

    def _subjects(self, note: Note) -> list[str]:
        """Find the entities that a note is about. Namesakes all are, unless its ``path`` picks one."""
        if note.path:
            return self._at(note.path) or self._homeless_namesakes(note.names)
        for name in note.names:
            found = self._called(name)
            if found:
                return found
        # A note that gives a project a new name lists the old one among its aliases.
        renamed = {entity_id for alias in note.aliases for entity_id in self._named_exactly(alias)}
        return list(renamed) if len(renamed) == 1 else []

    def _at(self, path: str) -> list[str]:
        spellings = set(folders.spellings(path))
        return [entity.id for entity in self.entities.values() if spellings.intersection(entity.folders)]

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


def _new_entity(note: Note) -> Entity:
    return Entity(
        id=f"note:{note.file}",
        name=note.names[0],
        type="project" if note.path else "topic",
        aliases=note.names[1:],
        visibility="",
        last_touched=0 if note.last_touched or note.log else note.time,
    )


def _overridden(entity: Entity, note: Note) -> Entity:
    entity = _with_names(entity, note)
    entity = _with_words(entity, note)
    entity = _with_life(entity, note)
    if note.path:
        known_folders = dict.fromkeys([*entity.folders, *folders.spellings(note.path)])
        entity = entity._replace(path=note.path, folders=tuple(known_folders))
    entity = entity._replace(
        type=note.type or entity.type,
        tags=tuple(dict.fromkeys(entity.tags + note.tags)),
        visibility=strictest_stated(entity.visibility, note.visibility),
        sources=(note.file, *entity.sources),
        noted=True,
        muted=entity.muted or note.muted,
    )
    return _with_log(entity, note.log)


def _with_names(entity: Entity, note: Note) -> Entity:
    name = note.names[0] if note.named else entity.name
    others = (*note.aliases, entity.name, *entity.aliases)
    aliases = {alias.casefold(): alias for alias in others if alias != name}
    return entity._replace(name=name, aliases=tuple(aliases.values()))


def _with_words(entity: Entity, note: Note) -> Entity:
    summary = entity.summary
    context = []
    if note.details:
        context.append(Quote(note.details, OWNERS_NOTE, note.time, note.file))
    if note.summary:
        summary = Quote(note.summary, OWNERS_NOTE, note.time, note.file)
        if entity.summary:
            context.append(entity.summary)  # an earlier note's
    return entity._replace(summary=summary, context=tuple(context) + entity.context)


def _with_life(entity: Entity, note: Note) -> Entity:
    if note.status:  # an end that an earlier note gave no longer holds
        entity = entity._replace(status=note.status, valid_to="")
    if note.last_touched:
        entity = entity._replace(last_touched=max(entity.last_touched, noon(note.last_touched)))
    return entity._replace(
        valid_from=note.valid_from or entity.valid_from,
        valid_to=note.valid_to or entity.valid_to,
        supersedes=entity.supersedes + note.supersedes,
        superseded_by=note.superseded_by or entity.superseded_by,
    )


def _with_log(entity: Entity, log: Iterable[Quote]) -> Entity:
    """Make the first entry of each of the newest days a milestone."""
    by_day: dict[int, Quote] = {}
    for quote in (*entity.milestones, *log):
        by_day.setdefault(quote.time, quote)
    days = sorted(by_day, reverse=True)[:MOST_MILESTONES]
    milestones = tuple(by_day[day] for day in days)
    return entity._replace(milestones=milestones, last_touched=max([entity.last_touched, *days]))


def _facts_in_order(notes: list[Note]) -> list[tuple[Note, Fact]]:
    """Return the facts among the notes, oldest first, each with the day on which it was replaced."""
    facts = [(note, note.fact) for note in notes if note.fact and note.fact.text]
    facts.sort(key=lambda pair: (pair[1].date, pair[1].id))
    authors = {fact.id: fact.by for _, fact in facts}
    replaced_on: dict[str, str] = {}
    for note, fact in facts:
        agent_against_owner = fact.by and not authors.get(note.replaces)
        if note.replaces != fact.id and not agent_against_owner:
            replaced_on.setdefault(note.replaces, fact.date)
    return [(note, fact._replace(replaced_on=replaced_on.get(fact.id, ""))) for note, fact in facts]


def _with_fact(entity: Entity, note: Note, fact: Fact) -> Entity:
    """Add a fact to its entity."""
    time = noon(fact.date)
    if _defines(entity, note, fact):
        entity = entity._replace(type=note.type, summary=Quote(fact.text, fact.source(), time))
    if not entity.folders:  # a project is touched by work on it
        entity = entity._replace(last_touched=max(entity.last_touched, time))
    return entity._replace(facts=(fact, *entity.facts))


def _defines(entity: Entity, note: Note, fact: Fact) -> bool:
    """A fact that has a ``type`` says what a new entity is, unless something else has told by now."""
    if not note.type or entity.folders or entity.noted or fact.replaced_on:
        return False
    if not fact.by or not entity.summary:
        return True
    owners_words = [earlier.text for earlier in entity.facts if not earlier.by]
    return entity.summary.text not in owners_words


class Merge(NamedTuple):
    entity_id: str  # of the one that stays
    other: str  # the name or the folder of the one that becomes part of it


def _merge(entities: dict[str, Entity], merges: list[Merge]) -> dict[str, str]:
    """Join entities in place. Returns, for the id of each that is gone, the id of the one it is part of."""
    part_of: dict[str, str] = {}
    for merge in merges:
        whole = part_of.get(merge.entity_id, merge.entity_id)
        parts = [entity_id for entity_id in _named(merge.other, entities) if entity_id != whole]
        for part in parts:
            entities[whole] = _joined(entities[whole], entities.pop(part))
            for earlier, its_whole in part_of.items():
                if its_whole == part:
                    part_of[earlier] = whole
            part_of[part] = whole
        if not parts and not folders.normal(merge.other):
            # It may be in the library, whose rows follow an alias.
            entities[whole] = entities[whole]._replace(aliases=(*entities[whole].aliases, merge.other))
    return part_of


def _named(name_or_folder: str, entities: dict[str, Entity]) -> list[str]:
    folder = folders.normal(name_or_folder)
    if folder:
        return [entity.id for entity in entities.values() if folder in entity.folders]
    key = name_key(name_or_folder)
    return [entity.id for entity in entities.values() if name_key(entity.name) == key]


def _joined(whole: Entity, part: Entity) -> Entity:
    aliases = dict.fromkeys((part.name, *whole.aliases, *part.aliases))
    aliases.pop(whole.name, None)
    context = whole.context
    if whole.summary and part.summary:
        context += (part.summary,)
    facts = sorted(set(whole.facts + part.facts), key=lambda fact: (fact.date, fact.id), reverse=True)
    return whole._replace(
        aliases=tuple(aliases),
        summary=whole.summary or part.summary,
        tags=tuple(dict.fromkeys(whole.tags + part.tags)),
        visibility=strictest_stated(whole.visibility, part.visibility),
        last_touched=max(whole.last_touched, part.last_touched),
        path=whole.path or part.path,
        remote=whole.remote or part.remote,
        folders=whole.folders + part.folders,
        context=context + part.context,
        facts=tuple(facts),
        sources=whole.sources + part.sources,
    )
