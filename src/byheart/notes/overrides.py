"""Laying the owner's notes, facts and merges over the entities that were inferred. ``apply`` lists the steps."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from byheart import folders
from byheart.archive import future
from byheart.locations import Locations
from byheart.model import OWNERS_NOTE, Entity, Problem, Quote, noon
from byheart.notes import excerpts, ties
from byheart.notes.catalogue import Catalogue, PlacedNote
from byheart.notes.facts import FactPlacer
from byheart.notes.note_files import Note
from byheart.notes.overlay import MOST_MILESTONES
from byheart.notes.reader import NoteReader
from byheart.notes.ties import Ties
from byheart.privacy import forgotten, visibility
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.visibility import strictest_stated
from byheart.settings import Settings
from byheart.text.spelling import name_key


class Noted(NamedTuple):
    """The entities as the notes leave them, and what each note is about."""

    entities: list[Entity]
    merged: dict[str, str]  # the id of each entity that is now part of another, and that one's
    notes: list[PlacedNote]
    choices: list[Note]  # among lessons
    notes_on_parts: set[str]  # the files that came with a merged entity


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

    catalogue = Catalogue(inferred, Ties(locations, problems))
    catalogue.ties.follow_moves(written)
    tied = [(note, _add_note(catalogue, note, problems)) for note in notes if not note.fact]
    for folder in overlays:
        _add_log(catalogue, reader.shared_log(folder, catalogue.names()))
    boundaries = settings.boundaries()
    FactPlacer(catalogue, boundaries, problems).place(notes)
    entities, part_of = catalogue.merged()

    for note, subjects in tied:
        marks = [mark for one in subjects for mark in catalogue.ties.marks_of_entity(catalogue.entities[one])]
        wholes = [entities[part_of.get(one, one)] for one in subjects]
        placing = excerpts.placing_of([excerpts.as_configured(whole, boundaries) for whole in wholes])
        catalogue.ties.set(note, marks, placing.level, placing.group)
    if os.path.isdir(locations.notes):  # it may be a link to a disk that is away
        catalogue.ties.keep_only(written)
    catalogue.ties.save()
    reader.save(hidden)

    placed = [PlacedNote(note, [part_of.get(one, one) for one in ids]) for note, ids in catalogue.notes]
    on_parts = {note.file for note, ids in catalogue.notes if ids and all(one in part_of for one in ids)}
    return Noted(list(entities.values()), part_of, placed, reader.choices, on_parts)


def _is_hidden(note: Note, settings: Settings, gone: Forgotten) -> bool:
    """Whether the note is about something that is excluded or forgotten."""
    if folders.selects(settings.exclude, note.path) or gone.has_project(note.path):
        return True
    # A note whose name has been forgotten may still be what keeps its folder private.
    guards_folder = note.path and note.visibility == visibility.PRIVATE
    if note.names[:1] == (forgotten.MARK,) and not guards_folder:
        return True
    return any(gone.has(forgotten.NAME, name_key(name)) for name in note.names)


def _add_note(catalogue: Catalogue, note: Note, problems: list[Problem]) -> list[str]:
    """Lay a note over its entities. Returns those, and any others that it keeps private."""
    earlier = _earlier_subjects(catalogue, note)
    subjects = catalogue.named_by(note)
    is_private = note.visibility == visibility.PRIVATE
    if earlier and not note.path and not (subjects and is_private):
        subjects = earlier
    guarded = []
    if is_private:
        guarded = _guard(catalogue, note, subjects, earlier, problems)

    is_preference = note.pinned and not (note.named or note.type or note.path)
    if not subjects and not is_preference and name_key(note.names[0]):
        entity = _new_entity(note)
        catalogue.entities[entity.id] = entity
        subjects = [entity.id]
    for subject in subjects:
        catalogue.put(_overridden(catalogue.entities[subject], note))
    catalogue.notes.append(PlacedNote(note, subjects))
    return subjects + guarded


def _earlier_subjects(catalogue: Catalogue, note: Note) -> list[str]:
    """What a restricted note was about at the last refresh, unless the owner has turned it to something else."""
    tie = catalogue.ties.of(note)
    if not tie:
        return []
    is_private = note.visibility == visibility.PRIVATE
    if tie.said == ties.said_by(note):
        was_restricted = tie.level == visibility.PRIVATE or tie.group
        holds = is_private or was_restricted or not catalogue.named_by(note)
    else:
        holds = is_private and (note.path or not catalogue.named_by(note))
    return catalogue.tied_by(tie) if holds else []


def _guard(
    catalogue: Catalogue, note: Note, subjects: list[str], earlier: list[str], problems: list[Problem]
) -> list[str]:
    """Keep private what a private note may be meant for, though it doesn't name it. Returns the earlier ones."""
    left_behind = [entity_id for entity_id in earlier if entity_id not in subjects]
    doubts = dict.fromkeys(
        left_behind, ("this note was about it before", "give the note's file another name")
    )
    if note.path and not subjects and not folders.exists(note.path):
        namesakes = catalogue.first_called(note.names)
        doubts |= dict.fromkeys(namesakes, ("the note's path is no folder", "correct the path"))
    for entity_id, (cause, fix) in doubts.items():
        entity = catalogue.entities[entity_id]
        if entity.visibility != visibility.PRIVATE:
            catalogue.put(entity._replace(visibility=visibility.PRIVATE))
            reason = f"{entity.path or entity.name} is kept private too, as {cause}"
            problems.append(Problem(note.file, reason, False, f"If the note isn't meant for it, {fix}."))
    return left_behind


def _add_log(catalogue: Catalogue, log_by_name: dict[str, list[Quote]]) -> None:
    for key, log in log_by_name.items():
        for subject in catalogue.with_key(key):
            catalogue.entities[subject] = _with_log(catalogue.entities[subject], log)


def _new_entity(note: Note) -> Entity:
    return Entity(
        id=f"note:{note.file}",
        name=note.names[0],
        type="project" if note.path else "topic",
        aliases=note.names[1:],
        visibility="",
        last_touched=0 if note.last_touched or note.log else future.or_unknown(note.time),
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
    if note.last_touched and not future.is_future_day(noon(note.last_touched)):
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
    past_days = [day for day in days if not future.is_future_day(day)]
    return entity._replace(milestones=milestones, last_touched=max([entity.last_touched, *past_days]))
