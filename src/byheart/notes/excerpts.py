"""What the notes give besides cards: pins for the start of a conversation, and documents for search."""

from typing import NamedTuple

from byheart import folders
from byheart.model import Document, Entity, Fact, Pin, Quote, noon
from byheart.notes.catalogue import PlacedNote
from byheart.notes.note_files import Note
from byheart.privacy import visibility
from byheart.privacy.verdicts import OWNER_ONLY, Boundaries, Scope
from byheart.privacy.visibility import strictest_stated
from byheart.text.spelling import name_key


class Excerpts(NamedTuple):
    pins: list[Pin]
    documents: list[Document]


class Placing(NamedTuple):
    """Where a note's words belong, and who may see them."""

    entity_id: str
    level: str
    group: str


def collect(notes: list[PlacedNote], entities: list[Entity]) -> Excerpts:
    """The entities have their final levels and groups."""
    by_id = {entity.id: entity for entity in entities}
    pinned_notes, general_facts, documents = [], [], []
    for note, subject_ids in notes:
        subjects = [by_id[subject] for subject in subject_ids]
        placing = placing_of(subjects, note.visibility)
        if not note.fact:
            documents += _note_documents(note, placing)
            if note.pinned and note.body:
                quote = Quote(note.body, "".join(note.names[:1]), note.time)
                pinned_notes.append(Pin(quote, placing.level, placing.group))
            continue
        document = _fact_document(_under_present_name(note, subjects), note.fact, placing)
        documents.append(document)
        if not (note.names or note.fact.by or note.fact.replaced_on):
            quote = Quote(document.text, note.fact.date, document.time)
            general_facts.append(Pin(quote, placing.level, placing.group))
    general_facts.reverse()  # newest first
    return Excerpts(pinned_notes + general_facts, documents)


def placing_of(subjects: list[Entity], stated_level: str = "") -> Placing:
    """A note is as restricted as what it is about."""
    level = stated_level or visibility.TEAM
    for entity in subjects:
        level = strictest_stated(level, entity.visibility)
    groups = sorted({entity.group for entity in subjects if entity.group})
    if len(groups) > 1:
        level = visibility.PRIVATE  # what spans two groups belongs in neither
    return Placing(subjects[0].id if subjects else "", level, groups[0] if groups else "")


def as_configured(entity: Entity, boundaries: Boundaries) -> Entity:
    """The entity with what the settings say of its folders, for a look ahead at its level and group."""
    for folder in entity.tops():
        scope = boundaries.scope_of([folder]) or OWNER_ONLY
        if scope.level == visibility.PRIVATE:
            entity = entity._replace(visibility=visibility.PRIVATE)
        entity = entity._replace(group=entity.group or scope.group)
    return entity


def _under_present_name(note: Note, subjects: list[Entity]) -> Note:
    """A fact's file may still have a name that its entity has dropped."""
    if not (note.names and subjects):
        return note
    keys = {name_key(name) for entity in subjects for name in (entity.name, *entity.aliases)}
    return note if name_key(note.names[0]) in keys else note._replace(names=(subjects[0].name,))


def _note_documents(note: Note, placing: Placing) -> list[Document]:
    """One for the note's text, and one for each entry of its log."""
    text = note.body
    if note.summary not in text:
        text = f"{note.summary} {text}".strip()
    quotes = [Quote(text, note.file, note.time), *note.log]
    return [
        _document(note, placing, quote.time, f"{note.names[0]}: {quote.text}")
        for quote in quotes
        if quote.text
    ]


def _fact_document(note: Note, fact: Fact, placing: Placing) -> Document:
    document = _document(note, placing, noon(fact.date), _fact_text(note, fact))
    return document._replace(kind="memory", agent=fact.by) if fact.by else document


def _document(note: Note, placing: Placing, time: int, text: str) -> Document:
    return Document(
        kind="note",
        agent="",
        source=note.file,
        entity_id=placing.entity_id,
        time=time,
        text=text,
        visibility=placing.level,
        group=placing.group,
    )


def _fact_text(note: Note, fact: Fact) -> str:
    """Spell a fact out for search."""
    text = ": ".join((*note.names, fact.text))
    if fact.by:
        text += f" ({fact.source()})"
    if fact.replaced_on:
        text += f" (no longer so since {fact.replaced_on})"
    return text


def restricted_notes(notes: list[PlacedNote], entities: list[Entity]) -> dict[str, Scope]:
    """Who may see each note that not everyone may, by its file."""
    scopes = {}
    by_id = {entity.id: entity for entity in entities}
    for note, subjects in notes:
        placing = placing_of([by_id[subject] for subject in subjects], note.visibility)
        if placing.level == visibility.PRIVATE:
            scopes[folders.normal(note.file)] = OWNER_ONLY
        elif placing.group:
            scopes[folders.normal(note.file)] = Scope(visibility.TEAM, placing.group)
    return scopes
