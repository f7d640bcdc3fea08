"""Putting each fact on its entity's card.

A fact stays with the entity that it was about at the last refresh, whatever that is called now. If that can't
be found, the fact goes by its name, unless more would then see it: in that case it is kept private.
"""

from collections import Counter
from typing import NamedTuple

from byheart.model import Entity, Fact, Problem, Quote, noon
from byheart.notes import excerpts, note_files, ties
from byheart.notes.catalogue import Catalogue, PlacedNote
from byheart.notes.note_files import Note
from byheart.notes.ties import Tie
from byheart.privacy import visibility
from byheart.privacy.verdicts import UNRESTRICTED, Boundaries
from byheart.privacy.visibility import PRIVATE
from byheart.text.spelling import name_key

# How surely each mark of a note shows an entity to be the same. A new note may get the file of a renamed one.
_WEIGHTS = {ties.WORDS: 2, ties.FILE: 1}


class _Subjects(NamedTuple):
    ids: list[str]
    is_sure: bool  # they are what the owner means, whoever may see them


class FactPlacer:
    """Make it once the catalogue has all the other notes."""

    def __init__(self, catalogue: Catalogue, boundaries: Boundaries, problems: list[Problem]) -> None:
        self._catalogue = catalogue
        self._ties = catalogue.ties
        self._boundaries = boundaries
        self._problems = problems
        self._merged, self._part_of = catalogue.merged()
        self._note_marks: dict[str, list[str]] = {}  # by the id of the entity
        self._ids_by_note_mark: dict[str, list[str]] = {}
        self._ids_by_file_name: dict[str, list[str]] = {}
        for note, subjects in catalogue.notes:
            self._enter_note(note, subjects)

    def place(self, notes: list[Note]) -> None:
        """Add the facts among the notes to the catalogue."""
        for note, fact in _facts_in_order(notes):
            self._place(note._replace(fact=fact), fact)
        for entity in list(self._catalogue.entities.values()):
            if entity.id.startswith("fact:") and not entity.facts:  # only private facts tell of it
                self._catalogue.put(entity._replace(visibility=PRIVATE))

    def _enter_note(self, note: Note, subjects: list[str]) -> None:
        marks = self._ties.marks_of_note(note)
        for subject in subjects:
            self._note_marks.setdefault(subject, []).extend(marks)
        # Notes may share their words, so these count only for a file that is new, as a renamed one is.
        for mark in marks:
            if mark.startswith(ties.FILE) or not self._ties.of(note):
                self._ids_by_note_mark.setdefault(mark, []).extend(subjects)
        if note.named:
            self._ids_by_file_name.setdefault(name_key(note_files.stem(note.file)), subjects)

    def _place(self, note: Note, fact: Fact) -> None:
        tie = self._ties.of(note)
        subjects, is_sure = self._subjects(note, tie)
        if self._may_have_lost_a_private_entity(note, subjects):
            tie = self._ties.doubt(note)
            is_sure = False
        if tie and not is_sure and self._shows_more(note, subjects, tie):
            self._report_lost(note)
            self._ties.loosen(note)
            note, subjects = self._withheld(note)
        elif self._is_from_restricted_folder(note, subjects):
            note, subjects = self._withheld(note)
        else:
            subjects = subjects or self._made_for(note, level="")
            self._tie(note, subjects)
        if note.visibility != PRIVATE:  # others may see the card
            entities = self._catalogue.entities
            for subject in subjects:
                entities[subject] = _with_fact(entities[subject], note, fact)
        self._catalogue.notes.append(PlacedNote(note, subjects))

    def _subjects(self, note: Note, tie: Tie | None) -> _Subjects:
        if not tie:
            return _Subjects(self._catalogue.named_by(note) or self._once_called(note), is_sure=True)
        is_released = note.visibility not in ("", PRIVATE, tie.stated_level)
        if tie.said != ties.said_by(note):
            named = self._catalogue.named_by(note)
            return _Subjects(named, is_sure=bool(named) or is_released)
        found = self._tied_by(tie)
        if found:
            # Its note may have been given over to something else.
            keeps_its_name = all(ties.name_mark(self._catalogue.entities[one]) in tie.marks for one in found)
            return _Subjects(found, is_sure=keeps_its_name or is_released)
        was_only_a_name = tie.level != PRIVATE and not (tie.marks_of(ties.FILE) or tie.marks_of(ties.FOLDER))
        return _Subjects(self._catalogue.named_by(note), is_sure=was_only_a_name or is_released)

    def _may_have_lost_a_private_entity(self, note: Note, subjects: list[str]) -> bool:
        """Once the ties are damaged, a name that only facts have may be a private entity's former one."""
        if not self._ties.was_damaged or subjects or not note.names:
            return False
        return any(other.visibility == PRIVATE for other, _ in self._catalogue.notes if not other.fact)

    def _tied_by(self, tie: Tie) -> list[str]:
        if tie.marks_of(ties.FOLDER):
            projects = self._catalogue.tied_by(tie)
            if projects:
                return projects
        scores: Counter[str] = Counter()
        for kind, weight in _WEIGHTS.items():
            for mark in tie.marks_of(kind):
                scores.update(dict.fromkeys(self._ids_by_note_mark.get(mark, ()), weight))
        return [entity_id for entity_id, _ in scores.most_common(1)]

    def _once_called(self, note: Note) -> list[str]:
        """Without ties, a note's file still tells what its entity was called when ``edit`` wrote it."""
        if not (self._ties.is_first_use and note.names) or note.path:
            return []
        return self._ids_by_file_name.get(name_key(note.names[0]), [])

    def _placing(self, subjects: list[str]) -> excerpts.Placing:
        wholes = [self._part_of.get(subject, subject) for subject in subjects]
        entities = [self._merged.get(whole) or self._catalogue.entities[whole] for whole in wholes]
        # A fact is on its card, so it is public if that is.
        stated = visibility.strictest_stated(*(entity.visibility or visibility.TEAM for entity in entities))
        configured = [excerpts.as_configured(entity, self._boundaries) for entity in entities]
        return excerpts.placing_of(configured, stated)

    def _shows_more(self, note: Note, subjects: list[str], tie: Tie) -> bool:
        now = self._placing(subjects)
        if PRIVATE in (now.level, note.visibility) and subjects:
            return False
        may_be_excluded = (
            self._boundaries.exclude and tie.marks_of(ties.FOLDER) and not (note.path or subjects)
        )
        leaves_its_group = tie.group not in ("", ties.group_mark(now.group))
        return (
            bool(may_be_excluded)
            or leaves_its_group
            or visibility.rank(now.level) < visibility.rank(tie.level)
        )

    def _is_from_restricted_folder(self, note: Note, subjects: list[str]) -> bool:
        """Whether its project is no longer known, so that nothing else would apply the settings for its folder."""
        if not note.path or any(self._catalogue.entities[subject].folders for subject in subjects):
            return False
        return self._boundaries.scope_of([note.path]) != UNRESTRICTED

    def _withheld(self, note: Note) -> tuple[Note, list[str]]:
        """Give the fact a private entity, or no card at all if another entity has the name by now."""
        if note.names and not self._catalogue.first_called(note.names):
            return note, self._made_for(note, level=PRIVATE)
        stand_in = self._catalogue.entities.get(_id_for(note))
        if stand_in and stand_in.visibility == PRIVATE:
            return note, [stand_in.id]
        return note._replace(visibility=PRIVATE), []

    def _made_for(self, note: Note, level: str) -> list[str]:
        """Make the entity that only facts tell of."""
        entity_id = _id_for(note)
        if entity_id and entity_id not in self._catalogue.entities:
            self._catalogue.put(Entity(entity_id, note.names[0], type="", visibility=level))
        return [entity_id] if entity_id else []

    def _tie(self, note: Note, subjects: list[str]) -> None:
        marks = []
        for subject in subjects:
            entity = self._catalogue.entities[subject]
            marks += [ties.name_mark(entity), *self._ties.marks_of_entity(entity)]
            marks += self._note_marks.get(subject, [])
        placing = self._placing(subjects)
        self._ties.set(note, marks, placing.level, placing.group)

    def _report_lost(self, note: Note) -> None:
        if self._is_from_restricted_folder(note, []) or note.visibility == PRIVATE:
            return  # it is as private as the owner has asked
        reason = "what this fact was about can't be found, and more might see it now, so it is kept private"
        remedy = (
            "Put that entity's present name in about, or add visibility: team to share the fact as it is."
        )
        self._problems.append(Problem(note.file, reason, whole_file=False, remedy=remedy))


def _id_for(note: Note) -> str:
    key = name_key(note.names[0]) if note.names else ""
    return f"fact:{key}" if key else ""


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
