"""The owner's corrections. Each is a field of the entity's note, so it outlasts every import and rebuild."""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.index.reader import CardRow, View
from byheart.locations import Locations
from byheart.model import Entity, day
from byheart.notes import note_writing
from byheart.notes.note_files import MAX_NAME, Note
from byheart.notes.note_writing import Field
from byheart.pipeline.refresh import changing, refreshing
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.privacy.visibility import PRIVATE, PUBLIC, TEAM
from byheart.text.quoting import one_line
from byheart.text.spelling import name_key

_MAX_SUMMARY = 2000
# Other spellings of a field, which would contradict it.
_ALSO = {"summary": ("description",), "visibility": ("private",), "muted": ("mute",)}


class Correction(NamedTuple):
    """None leaves a thing as it is."""

    summary: str | None = None  # empty goes back to the inferred one
    aliases: Sequence[str] = ()
    dropped_aliases: Sequence[str] = ()
    rename: str | None = None
    merge: str | None = None
    visibility: str | None = None
    archived: bool | None = None
    muted: bool | None = None


class Edited(NamedTuple):
    card: CardRow
    file: str
    warnings: list[str]


def edit(locations: Locations, name: str, correction: Correction, cwd: str = "") -> Edited:
    """With an empty correction it only makes sure that there is a note. Raises ``ByheartError``."""
    reader = Reader(locations)
    with changing(locations) as done:
        view = reader.held_view(PRIVATE, cwd)
        card = reader.find_one(view, name)
        entity = done.knowledge.entity_with_uid(card.uid)
        notes = [note for note in done.knowledge.notes_on(entity, locations.notes) if not note.fact]
        # A note without a path is about all namesakes, and one that was merged in is about its own name.
        shared = {note.file for note, subjects in done.knowledge.notes if subjects[1:]}
        own = [note for note in notes if note.file not in shared and _is_about(note, card, entity)]
        main = own[-1] if own else Note(note_writing.new_path(locations.notes, card.name), 0, ())
        fields = _fields(reader, view, card, main, correction, done.workspace.forgotten)
        for note in (each for each in notes if each is not main and each.file not in shared):
            if stated := note_writing.stated_in(note.file) & (fields.keys() - {"aliases", "merges"}):
                note_writing.write(note.file, {key: fields[key] for key in stated})
        if not own:
            fields = _identity(card, entity) | fields
        if fields:
            note_writing.write(main.file, fields)
    view = reader.view(cwd, PRIVATE, owner=True)
    after = view.with_uids([card.uid]).get(card.uid) or reader.find(view, correction.rename or card.name)[0]
    return Edited(after, main.file, _overruled(after, correction, locations))


def _is_about(note: Note, card: CardRow, entity: Entity | None) -> bool:
    return (note.path and entity is not None and note.path == entity.path) or name_key(card.name) in map(
        name_key, note.names
    )


def _identity(card: CardRow, entity: Entity | None) -> dict[str, Field]:
    if entity and entity.path:
        return {"name": card.name, "path": entity.path}
    # With a note, the facts no longer say what it is.
    summary = (
        entity.summary.text
        if entity and entity.summary and not any(each.by for each in entity.facts)
        else None
    )
    level = PRIVATE if card.level == PRIVATE else None  # or the note would uncover a private row's name
    return {"name": card.name, "type": card.details.type or None, "summary": summary, "visibility": level}


def _name(text: str, forgotten: Forgotten) -> str:
    name = one_line(redact(text, forgotten))
    if not name_key(name) or len(name) > MAX_NAME:
        raise ByheartError(f"A name needs a letter or a digit, and has at most {MAX_NAME} characters.")
    return name


def _refuse_anothers(view: View, card: CardRow, name: str) -> None:
    if any(
        each.uid != card.uid and name_key(each.name) == name_key(name) for each in view.named(name_key(name))
    ):
        raise ByheartError(f"There is a {name} already. If the two are one, merge them instead.")


def _fields(
    reader: Reader, view: View, card: CardRow, note: Note, correction: Correction, forgotten: Forgotten
) -> dict[str, Field]:
    fields: dict[str, Field] = {}
    dropped = set(map(name_key, correction.dropped_aliases))
    aliases = [
        *(_name(alias, forgotten) for alias in correction.aliases),
        *(each for each in note.aliases if name_key(each) not in dropped),
    ]
    for alias in correction.aliases:
        _refuse_anothers(view, card, alias)
    if correction.summary is not None:
        if len(correction.summary) > _MAX_SUMMARY:
            raise ByheartError(f"A summary has at most {_MAX_SUMMARY:,} characters.")
        fields["summary"] = one_line(redact(correction.summary, forgotten)) or None
    if correction.rename is not None and (name := _name(correction.rename, forgotten)) != card.name:
        _refuse_anothers(view, card, name)
        fields["name"], aliases = name, [card.name, *(each for each in aliases if each != name)]
    if aliases != list(note.aliases):
        fields |= {"aliases": list(dict.fromkeys(aliases)) or None, "alias": None}
    if correction.merge is not None:
        others = [each for each in view.named(name_key(correction.merge)) if each.uid != card.uid]
        other = others[0] if len(others) == 1 else reader.find_one(view, correction.merge)
        if other.uid == card.uid:
            raise ByheartError(f"That is {card.name} itself.")
        fields["merges"] = [
            *note.merges,
            other.details.path if other.observed else other.name,
        ]
    if correction.visibility:
        fields["visibility"] = correction.visibility
    if correction.archived is not None and correction.archived != (card.details.status == "archived"):
        today = day(int(time.time() * 1000))
        ended = {"status": "archived", "valid_to": today}
        fields |= (
            ended if correction.archived else {"status": None if note.status else "active", "valid_to": None}
        )
    if correction.muted is not None:
        fields["muted"] = correction.muted or None
    return fields | {other: None for key in fields for other in _ALSO.get(key, ())}


def _own_level(card: CardRow, correction: Correction, locations: Locations) -> str:
    """Others' team rows make a card team, but what was learned here is as public as its owner says."""
    if (correction.visibility, card.level) != (PUBLIC, TEAM):
        return card.level
    with refreshing(locations, []) as done:
        entity = done.knowledge.entity_with_uid(card.uid)
    return entity.visibility if entity else card.level


def _overruled(card: CardRow, correction: Correction, locations: Locations) -> list[str]:
    entity, warnings = card.details, []
    if correction.visibility not in (None, card.level, _own_level(card, correction, locations)):
        causes = f"{os.path.basename(locations.config)}, a tag, another note or a manifest's row"
        warnings.append(f"It is still {card.level}, as the strictest counts: look at {causes}.")
    if correction.archived is False and entity.status == "archived":
        warnings.append("It is still archived, by a note's text or a tag.")
    if kept := [
        each for each in correction.dropped_aliases if name_key(each) in map(name_key, entity.aliases)
    ]:
        warnings.append(f"{', '.join(kept)} stays, as the project itself or a manifest calls it so.")
    return warnings
