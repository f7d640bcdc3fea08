"""Laying the owner's notes over the entities that were inferred."""

from typing import NamedTuple

from byheart import folders
from byheart.locations import Locations
from byheart.model import OWNERS_NOTE, Document, Entity, Pin, Problem, Quote, noon
from byheart.notes import facts, merges, note_files, overlay
from byheart.notes.note_files import Note
from byheart.privacy import forgotten, visibility
from byheart.privacy.forgotten import Forgotten
from byheart.settings import Settings
from byheart.text.spelling import name_key


class Noted(NamedTuple):
    entities: list[Entity]
    pins: list[Pin]
    documents: list[Document]
    merged: dict[str, str]  # the id of each entity that is now part of another, and that one's
    notes: list[tuple[Note, list[str]]]  # each with the ids of what it is about


def apply(
    inferred: list[Entity], locations: Locations, settings: Settings, gone: Forgotten, problems: list[Problem]
) -> Noted:
    entities = {entity.id: entity for entity in inferred}
    by_key: dict[str, list[str]] = {}
    for entity in inferred:
        _register(by_key, entity)
    overlays = [
        folder
        for folder in settings.overlays
        if not folders.selects(settings.exclude, folders.normal(folder))
    ]
    # A later note wins, so notes/ outranks a brain folder.
    written = [note for folder in overlays for note in overlay.read(folder, locations, gone, problems)]
    written += note_files.read_all(locations, gone, problems)
    kept: list[tuple[Note, list[str]]] = []
    written = [
        note
        for note in written
        if not (folders.selects(settings.exclude, note.path) or gone.has_project(note.path))
        if note.names[:1] != (forgotten.MARK,) or (note.path and note.visibility == visibility.PRIVATE)
        if not any(gone.has(forgotten.NAME, name_key(name)) for name in note.names)
    ]
    for note in (each for each in written if not each.fact):
        subjects = _subjects(note, entities, by_key)
        is_entity = note.named or note.type or note.path or not note.pinned
        if not subjects and is_entity and name_key(note.names[0]):
            entity = _new_entity(note)
            entities[entity.id], subjects = entity, [entity.id]
        for subject in subjects:
            entities[subject] = _override(entities[subject], note)
            _register(by_key, entities[subject])
        kept.append((note, subjects))
    for folder in overlays:
        names = [name for entity in entities.values() for name in (entity.name, *entity.aliases)]
        for key, log in overlay.shared_log(folder, names, gone, problems).items():
            for subject in by_key.get(key, ()):
                entities[subject] = _with_log(entities[subject], log)
    for note, fact in facts.with_replacements(written):
        subjects = _subjects(note, entities, by_key)
        if not subjects and note.names and (key := name_key(note.names[0])):
            subjects = [f"fact:{key}"]
            entities[subjects[0]] = Entity(subjects[0], note.names[0], "", visibility="")
            _register(by_key, entities[subjects[0]])
        for subject in subjects if note.visibility != visibility.PRIVATE else ():
            entities[subject] = facts.laid_over(entities[subject], note, fact)
        kept.append((note._replace(fact=fact), subjects))
    merged = merges.fold(
        entities, [(each, other) for note, own in kept for each in own[:1] for other in note.merges]
    )
    kept = [(note, [merged.get(each, each) for each in subjects]) for note, subjects in kept]
    pins, documents, general = [], [], []
    for note, subjects in kept:
        pin = _pin(note, [entities[subject] for subject in subjects], settings)
        if note.fact:
            text, time = facts.as_text(note, note.fact), noon(note.fact.date)
            documents.append(
                Document(
                    "memory" if note.fact.by else "note",
                    note.fact.by,
                    note.file,
                    "".join(subjects[:1]),
                    time,
                    text,
                    *pin[1:],
                )
            )
            if not (note.names or note.fact.by or note.fact.replaced_on):
                general.append(pin._replace(quote=Quote(text, note.fact.date, time)))
            continue
        pins += [pin] if note.pinned and note.body else []
        summary = "" if note.summary in note.body else note.summary
        told = [Quote(" ".join(filter(None, (summary, note.body))), note.file, note.time), *note.log]
        documents += [
            Document(
                "note",
                "",
                note.file,
                "".join(subjects[:1]),
                quote.time,
                f"{note.names[0]}: {quote.text}",
                *pin[1:],
            )
            for quote in told
            if quote.text
        ]
    return Noted(list(entities.values()), [*pins, *reversed(general)], documents, merged, kept)


def _register(by_key: dict[str, list[str]], entity: Entity) -> None:
    for key in {name_key(name) for name in (entity.name, *entity.aliases)}:
        if entity.id not in by_key.setdefault(key, []):
            by_key[key].append(entity.id)


def _subjects(note: Note, entities: dict[str, Entity], by_key: dict[str, list[str]]) -> list[str]:
    """The entities that a note is about. Namesakes all are, unless its ``path`` picks one."""
    if note.path:
        paths = set(folders.spellings(note.path))
        if there := [entity.id for entity in entities.values() if paths.intersection(entity.folders)]:
            return there
    for name in note.names:
        found = by_key.get(name_key(name), [])
        exact = [each for each in found if name_key(entities[each].name) == name_key(name)] or found
        if exact and not (
            note.path and any(entities[each].path and not entities[each].gone for each in exact)
        ):
            return exact
    # A note that gives a project a new name lists the old one among its aliases.
    renamed = {
        each
        for alias in note.aliases
        for each in by_key.get(name_key(alias), ())
        if name_key(entities[each].name) == name_key(alias)
    }
    return list(renamed) if len(renamed) == 1 and not note.path else []


def _new_entity(note: Note) -> Entity:
    return Entity(
        id=f"note:{note.file}",
        name=note.names[0],
        type="project" if note.path else "topic",
        aliases=note.names[1:],
        visibility="",
        last_touched=0 if note.last_touched or note.log else note.time,
    )


def _override(entity: Entity, note: Note) -> Entity:
    name = note.names[0] if note.named else entity.name
    aliases = {
        alias.casefold(): alias for alias in (*note.aliases, entity.name, *entity.aliases) if alias != name
    }
    levels = [level for level in (entity.visibility, note.visibility) if level]
    details = [Quote(note.details, OWNERS_NOTE, note.time, note.file)] if note.details else []
    if note.summary and entity.summary:
        details.append(entity.summary)  # an earlier note's
    entity = entity._replace(
        name=name,
        type=note.type or entity.type,
        aliases=tuple(aliases.values()),
        summary=Quote(note.summary, OWNERS_NOTE, note.time, note.file) if note.summary else entity.summary,
        tags=tuple(dict.fromkeys([*entity.tags, *note.tags])),
        visibility=max(levels, key=visibility.rank, default=""),
        status=note.status or entity.status,
        valid_from=note.valid_from or entity.valid_from,
        valid_to=note.valid_to or ("" if note.status else entity.valid_to),
        last_touched=max(entity.last_touched, noon(note.last_touched) if note.last_touched else 0),
        path=note.path or entity.path,
        folders=tuple(dict.fromkeys([*entity.folders, *(folders.spellings(note.path) if note.path else ())])),
        context=(*details, *entity.context),
        supersedes=(*entity.supersedes, *note.supersedes),
        superseded_by=note.superseded_by or entity.superseded_by,
        sources=(note.file, *entity.sources),
        noted=True,
        muted=entity.muted or note.muted,
    )
    return _with_log(entity, list(note.log))


def _with_log(entity: Entity, log: list[Quote]) -> Entity:
    days = {quote.time: quote for quote in reversed([*entity.milestones, *log])}
    milestones = sorted(days.values(), key=lambda quote: -quote.time)[:4]
    last_touched = max([entity.last_touched, *(quote.time for quote in milestones)])
    return entity._replace(milestones=tuple(milestones), last_touched=last_touched)


def _pin(note: Note, subjects: list[Entity], settings: Settings) -> Pin:
    """A pinned note is as restricted as what it is about."""
    places = [folder for entity in subjects for folder in entity.folders]
    levels = [
        note.visibility or visibility.TEAM,
        *(entity.visibility for entity in subjects if entity.visibility),
    ]
    if any(folders.selects(settings.private, folder) for folder in places):
        levels.append(visibility.PRIVATE)
    groups = [group for folder in places for group in settings.groups_of(folder)]
    return Pin(
        Quote(note.body, "".join(note.names[:1]), note.time),
        max(levels, key=visibility.rank),
        groups[0] if groups else "",
    )
