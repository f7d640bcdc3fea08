"""Recording a fact, for the owner or for an agent. Each fact is a note of its own in ``notes/facts``."""

import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from byheart import folders
from byheart.api.reader import Reader, nearest
from byheart.errors import ByheartError
from byheart.index.reader import CardRow, View
from byheart.locations import Locations, digest
from byheart.manage import working_folder
from byheart.model import Entity, Fact, MergedPart, day
from byheart.notes import note_writing
from byheart.notes.note_files import FACTS, MAX_FACT, MAX_NAME, Note
from byheart.periods import written_day
from byheart.pipeline.refresh import changing
from byheart.privacy import forgotten
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.privacy.verdicts import Scope
from byheart.privacy.visibility import PRIVATE, TEAM
from byheart.projects.entities import Knowledge
from byheart.recognition.matcher import match
from byheart.text.quoting import one_line
from byheart.text.spelling import name_key

_PATH_STARTS = (".", "/", "~")
_MAX_TYPE = 64


class NewFact(NamedTuple):
    """A fact as it was given."""

    text: str
    about: str = ""  # by default what the text names, else this folder's project, else nothing in particular
    type: str = ""  # of a new entity
    replaces: str = ""  # an earlier fact's id, or words of it
    date: str = ""
    by: str = ""  # the agent; empty for the owner
    everywhere: bool = False  # it is about nothing in particular, whatever it names


class Remembered(NamedTuple):
    """A fact as it was recorded. The fields are the keys of ``byheart remember --json``."""

    id: str
    about: str
    date: str
    file: str
    visibility: str
    new_entity: bool
    replaced: str  # the earlier fact's text
    near: list[str]  # known names that a new entity's may be a slip for


class Removed(NamedTuple):
    """A fact that was removed. The fields are the keys of ``byheart remember --remove --json``."""

    id: str
    text: str
    holds_again: str  # the text of the fact that it had replaced


class _KnownFact(NamedTuple):
    fact: Fact
    card: CardRow | None  # None if it is about nothing in particular
    file: str


def remember(locations: Locations, new: NewFact, cwd: str) -> Remembered:
    """Write a fact down, and put it on its card. Raises ``ByheartError``."""
    _check_lengths(new)
    date = _date_of(new)
    with changing(locations) as refreshed:
        gone = refreshed.workspace.forgotten
        reader = Reader(locations)
        view = reader.held_view(None if new.by else PRIVATE, cwd)
        text = _text_to_store(new, gone)

        card = _subject(reader, view, new)
        card = view.project_of(card) if card else None
        same = _same_fact(refreshed.knowledge, view, new._replace(text=text), card)
        replaced = None
        if new.replaces and not same:
            replaced, its_card, _ = _fact_meant(refreshed.knowledge, view, new, card)
            card = None if new.everywhere else its_card
        name = card.name if card else one_line(redact(new.about, gone))
        if new.by:
            _check_agent_may(working_folder.judge(locations, view).scope, name, card, replaced)

        level = card.level if card else TEAM
        if same:
            return Remembered(same.fact.id, name, same.fact.date, same.file, level, False, "", [])

        entity = refreshed.knowledge.entity_with_uid(card.uid) if card else None
        is_new_entity = bool(name) and not card
        part = _part_meant(entity, new, view, locations)
        own_path = entity.own_path() if entity else ""
        fields = {
            "about": part.name if part else name,
            "path": folders.normal(part.key) if part else own_path,
            "type": _defined_type(new, entity, replaced, is_new_entity=is_new_entity),
            "date": date,
            "by": new.by,
            "replaces": replaced.id if replaced else "",
        }
        fact_id = _new_id(refreshed.knowledge)
        path = os.path.join(locations.notes, FACTS, f"{date}-{fact_id}.md")
        locations.create(locations.notes)
        if card and card.level == PRIVATE and not entity:
            # Only a manifest says that it is private, which doesn't hold for the entity that the fact makes here.
            guard = note_writing.new_path(locations.notes, name)
            note_writing.write(guard, {"title": name, "visibility": PRIVATE})
        note_writing.write(path, {key: value for key, value in fields.items() if value}, f"{text}\n")
        return Remembered(
            id=fact_id,
            about=name,
            date=date,
            file=path,
            visibility=level,
            new_entity=is_new_entity,
            replaced=replaced.text if replaced else "",
            near=nearest(view, name) if is_new_entity else [],
        )


def remove(locations: Locations, fact: str, about: str, cwd: str) -> Removed:
    """Delete the fact that has this id, or the current one that has these words. Raises ``ByheartError``."""
    with changing(locations) as refreshed:
        facts = {note.fact.id: note for note, _ in refreshed.knowledge.notes if note.fact}
        note = facts.get(fact.strip().lower())
        if not note:
            reader = Reader(locations)
            view = reader.held_view(PRIVATE, cwd)
            subject = reader.find_one(view, about) if about else None
            note = facts[
                _fact_meant(refreshed.knowledge, view, NewFact("", about, replaces=fact), subject).fact.id
            ]
        assert note.fact
        successors = [later for later in facts.values() if later.replaces == note.fact.id]
        for later in successors:  # or what this one replaced would hold beside them
            note_writing.write(later.file, {"replaces": note.replaces or None})
        _drop_copies_of(note.fact.text, note, refreshed.knowledge, locations)
        os.unlink(note.file)
        earlier = None if successors else facts.get(note.replaces)
        return Removed(note.fact.id, note.fact.text, earlier.fact.text if earlier and earlier.fact else "")


def _drop_copies_of(text: str, fact: Note, knowledge: Knowledge, locations: Locations) -> None:
    """The first edit of an entity that a fact has made takes that fact for its summary."""
    (subjects,) = [subjects for note, subjects in knowledge.notes if note is fact]
    for note, its_subjects in knowledge.notes:
        is_a_copy = its_subjects == subjects and note.summary_stated and note.summary == text
        if is_a_copy and note.file.startswith(locations.notes + os.sep):
            note_writing.write(note.file, {"summary": None})


def _part_meant(whole: Entity | None, new: NewFact, view: View, locations: Locations) -> MergedPart | None:
    """The merged entity that a fact is about, or was learned in. The fact goes with it if it is split off again."""
    if not (whole and whole.merged):
        return None
    names = [new.about] if new.about else [found.words for found in match(view, new.text).matches]
    keys = set(map(name_key, names)) - {name_key(whole.name)}
    places = [locations.expand(new.about)] if new.about.startswith(_PATH_STARTS) else []
    if new.by or not new.about:
        places.append(view.cwd)
    above = [folder for place in places for folder in folders.lineage(folders.normal(place))]
    folder = next((folder for folder in above if folder in whole.folders), "")
    for part in reversed(whole.merged):  # a part's own parts first
        if part.id and (
            folder in part.folders or not keys.isdisjoint(map(name_key, (part.name, *part.aliases)))
        ):
            return part
    return None


def _same_fact(knowledge: Knowledge, view: View, new: NewFact, card: CardRow | None) -> _KnownFact | None:
    """Find the fact if it was recorded already, as by a double click."""
    if new.about and not card:
        return None
    replaces = {note.fact.id: note.replaces for note, _ in knowledge.notes if note.fact}
    for known in _current_facts(knowledge, view, for_an_agent=bool(new.by)):
        is_on_the_card = (known.card and known.card.id) == (card and card.id)
        says_the_same = (known.fact.text, known.fact.by) == (new.text, new.by)
        adds_nothing = new.replaces in ("", replaces[known.fact.id]) and new.date in ("", known.fact.date)
        if is_on_the_card and says_the_same and adds_nothing:
            return known
    return None


def _new_id(knowledge: Knowledge) -> str:
    """The time in hexadecimal, or the next number that is free: the clock may have stopped or gone back."""
    taken = {note.fact.id for note, _ in knowledge.notes if note.fact}
    number = int(time.time() * 1000)
    while f"{number:x}" in taken:
        number += 1
    return f"{number:x}"


def _check_lengths(new: NewFact) -> None:
    if not 0 < len(new.text.strip()) <= MAX_FACT:
        raise ByheartError(f"Say it in at most {MAX_FACT:,} characters. A longer text belongs in a note.")
    if not new.about or new.about.startswith(_PATH_STARTS):
        return
    if not name_key(new.about) or len(new.about) > MAX_NAME:
        raise ByheartError(f"A name needs a letter or a digit, and has at most {MAX_NAME} characters.")


def _date_of(new: NewFact) -> str:
    if not new.date:
        return day(int(time.time() * 1000))
    try:
        return written_day(new.date)
    except ValueError as error:
        raise ByheartError(f"That date is {error}.") from None


def _text_to_store(new: NewFact, gone: Forgotten) -> str:
    said = f"{new.about} {new.text}"
    if gone.scrub(said) != said or gone.has(forgotten.NAME, name_key(new.about)):
        raise ByheartError(
            "That names something which the user has had forgotten; byheart forget --lift allows it again."
        )
    text = one_line(redact(new.text, gone))
    if not text:
        raise ByheartError("There is nothing left of that to remember.")
    return text


def _subject(reader: Reader, view: View, new: NewFact) -> CardRow | None:
    """Find the card that the fact goes on. None for a new entity, and for a fact about nothing in particular."""
    if new.everywhere:
        if new.about or new.type:
            raise ByheartError(
                "A fact is either about one thing or for everywhere. Leave out --about and --type."
            )
        return None
    if new.about:
        must_exist = new.about.startswith(_PATH_STARTS) or new.about.startswith("uid:")
        if must_exist or view.named(name_key(new.about)):
            return reader.find_one(view, new.about)
        return None
    if new.type:
        raise ByheartError("A new entity needs a name: give it with --about.")
    named = [found.card for found in match(view, new.text).matches if not found.guess]
    names_this_project = view.here and any(card.id == view.here.id for card in named)
    if named and not names_this_project:
        return named[0]
    return view.here


def _fact_meant(knowledge: Knowledge, view: View, new: NewFact, subject: CardRow | None) -> _KnownFact:
    """Find the one current fact that has the id or the words. If a subject was named, words count only on its card."""
    wanted = new.replaces.strip().lower()
    found = []
    for known in _current_facts(knowledge, view, for_an_agent=bool(new.by)):
        is_on_subject = known.card and subject and known.card.id == subject.id
        in_scope = is_on_subject or not new.about
        if wanted == known.fact.id or (in_scope and wanted and wanted in known.fact.text.lower()):
            found.append(known)
    if len(found) == 1:
        return found[0]
    cause = f"{len(found)} facts have those words" if found else "No current fact has that id or those words"
    raise ByheartError(f"{cause}. byheart show NAME lists the facts with their ids.")


def _current_facts(knowledge: Knowledge, view: View, *, for_an_agent: bool) -> Iterator[_KnownFact]:
    """Yield the facts that hold, as the caller may read them, or their hidden words could be guessed at."""
    for note, subjects in knowledge.notes:
        if not note.fact or note.fact.replaced_on:
            continue
        if for_an_agent and note.visibility == PRIVATE:
            continue
        if not subjects:
            yield _KnownFact(note.fact, None, note.file)
            continue
        uid = digest(subjects[0])
        card = view.with_uids([uid]).get(uid)
        if not card:
            continue
        shown = next((fact for fact in card.details.facts if fact.id == note.fact.id), None)
        if shown:
            yield _KnownFact(shown, card, note.file)


def _defined_type(new: NewFact, entity: Entity | None, replaced: Fact | None, *, is_new_entity: bool) -> str:
    """The entity's type, if this fact is the one that says what the entity is; else ""."""
    if is_new_entity:
        return one_line(new.type)[:_MAX_TYPE] or "topic"
    if replaced and entity and entity.summary and entity.summary.text == replaced.text:
        return entity.type
    return ""


def _check_agent_may(scope: Scope | None, name: str, card: CardRow | None, replaced: Fact | None) -> None:
    """Refuse an agent's fact that would leave a restricted folder, reach every conversation, or replace the owner's."""
    if not _may_leave_folder(scope, card):
        raise ByheartError(
            "Nothing is remembered from a folder that is excluded or private, or out of an isolated one."
        )
    if not name:
        raise ByheartError("Say in about which project, person or thing this is about.")
    if replaced and not replaced.by:
        raise ByheartError("That fact is the user's own, and only they can replace it.")


def _may_leave_folder(scope: Scope | None, card: CardRow | None) -> bool:
    """Whether what was learned in a folder of this scope may go on the card."""
    if not scope or scope.level == PRIVATE:
        return False
    return not scope.group or (card is not None and card.group == scope.group)
