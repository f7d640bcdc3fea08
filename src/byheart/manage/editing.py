"""The owner's corrections. Each is a field of the entity's note, so it outlasts every import and rebuild."""

import os
import time
from typing import NamedTuple

from byheart.api.overview import open_problems
from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.index.reader import CardRow, View
from byheart.locations import Locations
from byheart.model import Entity, Problem, day
from byheart.notes import note_writing
from byheart.notes.note_files import MAX_NAME, Note
from byheart.notes.note_writing import Field
from byheart.notes.suffixes import NOTE_SUFFIXES
from byheart.notes.ties import Ties
from byheart.pipeline import exporting
from byheart.pipeline.refresh import changing, refreshing
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.privacy.visibility import PRIVATE, PUBLIC, TEAM
from byheart.text.quoting import one_line
from byheart.text.spelling import name_key

_MAX_SUMMARY = 2000
# The other spelling of a field, which would contradict it.
_SYNONYMS = {"summary": "description", "visibility": "private", "muted": "mute"}
# The notes on an entity add these up. Of any other field, one note's value wins.
_ADDED_UP = {"aliases", "merges"}

Fields = dict[str, Field]


class Correction(NamedTuple):
    """What to change about an entity. None leaves a thing as it is."""

    summary: str | None = None  # empty goes back to the inferred one
    aliases: tuple[str, ...] = ()
    dropped_aliases: tuple[str, ...] = ()
    rename: str | None = None
    merge: str | None = None
    visibility: str | None = None
    archived: bool | None = None
    muted: bool | None = None

    def is_empty(self) -> bool:
        return self == Correction()


class Edited(NamedTuple):
    card: CardRow  # as it is now
    file: str  # the note
    warnings: list[str]  # about the parts of the correction that something else overrules


def edit(locations: Locations, name: str, correction: Correction, cwd: str = "") -> Edited:
    """Write a correction to an entity's note. An empty one only makes sure that there is a note.

    Raises ``ByheartError``.
    """
    reader = Reader(locations)
    with changing(locations) as refreshed:
        view = reader.held_view(PRIVATE, cwd)
        card = reader.find_one(view, name)
        entity = refreshed.knowledge.entity_with_uid(card.uid)
        notes = refreshed.knowledge.notes_only_on(entity, locations.notes)
        facts = [note for note in notes if note.fact]
        notes = [note for note in notes if not note.fact and note.file.lower().endswith(NOTE_SUFFIXES)]
        has_merges = any(note.merges for note in notes)
        # Those of a merged entity stay as they are, for when it is split off again.
        notes = [note for note in notes if note.file not in refreshed.knowledge.notes_on_parts]
        own_note = _own_note(notes, card, entity)
        note = own_note or Note(note_writing.new_path(locations.notes, card.name), time=0, names=())

        fields = _FieldMaker(reader, view, card, note, refreshed.workspace.forgotten).fields_for(correction)
        for other in notes:
            if other is not note:
                _update_stated_fields(other, fields, card)
        if not own_note:
            fields = _identifying_fields(card, entity) | fields
        if fields:
            note_writing.write(note.file, fields)
        name_now = str(fields.get("name") or card.name)
        _take_facts_along(facts, _names_given_up(card, name_now, correction, has_merges), name_now)
        if correction.visibility in (TEAM, PUBLIC):
            _release(facts, locations)

    view = reader.view(cwd, PRIVATE, owner=True)
    # A new note or a new name may have given the entity another uid.
    edited = view.with_uids([card.uid]).get(card.uid) or reader.find(view, correction.rename or card.name)[0]
    if correction.archived is False and edited.details.status == "archived":
        edited = _stated_as_active(locations, edited, note.file)
    return Edited(edited, note.file, _warnings(locations, edited, correction))


def _stated_as_active(locations: Locations, card: CardRow, path: str) -> CardRow:
    """It isn't this note that archives it, so the note has to say otherwise."""
    with changing(locations):
        note_writing.write(path, {"status": "active"})
    return Reader(locations).view("", PRIVATE, owner=True).with_uids([card.uid]).get(card.uid, card)


def take_up_note(locations: Locations, path: str) -> list[Problem]:
    """Put a note that was edited by hand into effect, in the manifests too. Returns what is wrong with it."""
    with refreshing(locations, []) as refreshed:
        exporting.withdraw(refreshed.workspace, refreshed.knowledge)
    return [problem for problem in refreshed.report.problems if problem.path == path]


def _names_given_up(card: CardRow, name_now: str, correction: Correction, has_merges: bool) -> set[str]:
    """The keys of the names that the correction takes away."""
    keys: set[str] = set()
    # A fact that came with a merged entity keeps that one's name, so that the merge can be undone.
    if not has_merges:
        keys.update(map(name_key, correction.dropped_aliases))
    if name_now != card.name:
        keys.add(name_key(card.name))
    return keys


def _take_facts_along(facts: list[Note], former_keys: set[str], name: str) -> None:
    for fact in facts:
        if fact.names and name_key(fact.names[0]) in former_keys:
            note_writing.rename_subject(fact, name)


def _release(facts: list[Note], locations: Locations) -> None:
    """Let facts that were kept private in doubt be as visible as their entity."""
    ties = Ties(locations, [])
    ties.release(facts)
    ties.save()


def _own_note(notes: list[Note], card: CardRow, entity: Entity | None) -> Note | None:
    """Find the note that outranks the others."""
    for note in reversed(notes):
        has_its_path = entity and note.path and note.path == entity.path
        has_its_name = any(name_key(name) == name_key(card.name) for name in note.names)
        if has_its_path or has_its_name:
            return note
    return None


def _update_stated_fields(note: Note, fields: Fields, card: CardRow) -> None:
    """Change the fields that another note on the entity states too, so that it doesn't contradict them."""
    stated = note_writing.stated_in(note.file) - _ADDED_UP
    if name_key(note.names[0]) in {name_key(name) for name in card.details.aliases} and not note.path:
        stated.discard("name")  # it finds the entity by that name
    changed = {key: value for key, value in fields.items() if key in stated}
    if changed:
        note_writing.write(note.file, changed)


def _identifying_fields(card: CardRow, entity: Entity | None) -> Fields:
    """The fields by which a new note says what it is about."""
    if entity and entity.own_path():
        return {"name": card.name, "path": entity.path}
    fields: Fields = {
        "name": card.name,
        "type": card.details.type or None,
        "summary": None,
        "visibility": None,
    }
    # Once there is a note, the facts no longer say what it is. An agent's words mustn't become the owner's.
    if entity and entity.summary and not any(fact.by for fact in entity.facts):
        fields["summary"] = entity.summary.text
    if card.level == PRIVATE:
        fields["visibility"] = PRIVATE  # or the note would uncover a private row's name
    return fields


class _FieldMaker:
    """Checks a correction, and turns it into fields of one note. A field that is None is to be removed."""

    def __init__(self, reader: Reader, view: View, card: CardRow, note: Note, forgotten: Forgotten) -> None:
        self._reader = reader
        self._view = view
        self._card = card
        self._note = note
        self._forgotten = forgotten

    def fields_for(self, correction: Correction) -> Fields:
        fields: Fields = {}
        aliases = self._aliases(correction)
        if correction.summary is not None:
            fields["summary"] = self._summary(correction.summary)
        new_name = self._new_name(correction.rename)
        if new_name:
            fields["name"] = new_name
            aliases = [self._card.name] + [alias for alias in aliases if alias != new_name]
        if aliases != list(self._note.aliases):
            fields["aliases"] = list(dict.fromkeys(aliases)) or None
            fields["alias"] = None
        if correction.merge is not None:
            fields["merges"] = [*self._note.merges, self._merge_target(correction.merge)]
        if correction.visibility:
            fields["visibility"] = correction.visibility
        if correction.archived is not None:
            fields |= self._status_fields(archived=correction.archived)
        if correction.muted is not None:
            fields["muted"] = correction.muted or None
        synonyms = [_SYNONYMS[key] for key in fields if key in _SYNONYMS]
        return fields | dict.fromkeys(synonyms)

    def _aliases(self, correction: Correction) -> list[str]:
        added = [self._valid_name(alias) for alias in correction.aliases]
        for alias in correction.aliases:
            self._check_name_is_free(alias)
        dropped = {name_key(alias) for alias in correction.dropped_aliases}
        return added + [alias for alias in self._note.aliases if name_key(alias) not in dropped]

    def _summary(self, text: str) -> str | None:
        if len(text) > _MAX_SUMMARY:
            raise ByheartError(f"A summary has at most {_MAX_SUMMARY:,} characters.")
        return one_line(redact(text, self._forgotten)) or None

    def _new_name(self, typed: str | None) -> str | None:
        """The name to change to; None if it stays."""
        if typed is None:
            return None
        name = self._valid_name(typed)
        if name == self._card.name:
            return None
        self._check_name_is_free(name)
        if any(name_key(name) == name_key(part.key) for part in self._card.details.merged):
            raise ByheartError(
                f"{name} is merged into it by that name. Split it off, and merge the other way round."
            )
        return name

    def _merge_target(self, name: str) -> str:
        """How the note names the entity to merge: by its folder if it was worked on here, else by its name."""
        other = other_to_merge(self._reader, self._view, self._card, name)
        return other.details.path if other.observed else other.name

    def _status_fields(self, *, archived: bool) -> Fields:
        is_archived = self._card.details.status == "archived"
        if archived == is_archived:
            return {}
        if archived:
            return {"status": "archived", "valid_to": day(int(time.time() * 1000))}
        return {"status": None, "valid_to": None}

    def _valid_name(self, typed: str) -> str:
        name = one_line(redact(typed, self._forgotten))
        if not name_key(name) or len(name) > MAX_NAME:
            raise ByheartError(f"A name needs a letter or a digit, and has at most {MAX_NAME} characters.")
        return name

    def _check_name_is_free(self, name: str) -> None:
        if any(name_key(other.name) == name_key(name) for other in self._others_called(name)):
            raise ByheartError(f"There is a {name} already. If the two are one, merge them instead.")

    def _others_called(self, name: str) -> list[CardRow]:
        return [card for card in self._view.named(name_key(name)) if card.uid != self._card.uid]


def other_to_merge(reader: Reader, view: View, card: CardRow, name: str) -> CardRow:
    """Find what ``name`` means beside ``card``, which may be its namesake. Raises ``ByheartError``."""
    others = [other for other in view.named(name_key(name)) if other.uid != card.uid]
    other = others[0] if len(others) == 1 else reader.find_one(view, name)
    if other.uid == card.uid:
        raise ByheartError(f"That is {card.name} itself.")
    if other.level == PRIVATE != card.level and not view.is_local(other):
        raise ByheartError(
            f"Only another program's manifest knows {other.name}, and keeps it private, so it stays apart."
        )
    return other


def _warnings(locations: Locations, card: CardRow, correction: Correction) -> list[str]:
    """Tell which parts of the correction didn't take effect on the card, and what it uncovers."""
    warnings = []
    if correction.visibility is not None and not _has_level(locations, card, correction.visibility):
        causes = f"{os.path.basename(locations.config)}, a tag, another note or a manifest's row"
        warnings.append(f"It is still {card.level}, as the strictest counts: look at {causes}.")
        if card.details.merged:
            parts = ", ".join(part.name for part in card.details.merged)
            warnings.append(
                f"What was merged into it keeps its own visibility, until it is split off: {parts}."
            )
        warnings += [f"{problem.path}: {problem.explanation()}" for problem in open_problems(locations, card)]
    if correction.archived is False and card.details.status == "archived":
        warnings.append(
            "It is still archived: a note's text, a tag or a manifest's row says that it has ended."
        )
    alias_keys = {name_key(alias) for alias in card.details.aliases}
    kept = [alias for alias in correction.dropped_aliases if name_key(alias) in alias_keys]
    if kept:
        warnings.append(f"{', '.join(kept)} stays, as the project itself or a manifest calls it so.")
    dropped = ", ".join(alias for alias in correction.dropped_aliases if alias not in kept)
    if dropped and card.level == PRIVATE:
        warnings.append(f"Its facts stay private, but {dropped} is no longer masked in other text.")
    return warnings


def _has_level(locations: Locations, card: CardRow, level: str) -> bool:
    if level == PUBLIC and card.level == TEAM:
        # Others' team rows make a card team, but what was learned here is as public as its owner says.
        with refreshing(locations, []) as refreshed:
            entity = refreshed.knowledge.entity_with_uid(card.uid)
        return entity is not None and entity.visibility == PUBLIC
    return card.level == level
