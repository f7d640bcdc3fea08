"""What the notes give besides cards: pins for the start of a conversation, and documents for search."""

from typing import NamedTuple

from byheart import folders
from byheart.model import Document, Entity, Fact, Pin, Quote, noon
from byheart.notes.note_files import Note
from byheart.privacy import visibility
from byheart.privacy.visibility import strictest_stated
from byheart.settings import Settings
from byheart.text.spelling import name_key


class Excerpts(NamedTuple):
    pins: list[Pin]
    documents: list[Document]


class Placing(NamedTuple):
    """Where a note's words belong, and who may see them."""

    entity_id: str
    level: str
    group: str


def collect(notes: list[tuple[Note, list[Entity]]], settings: Settings) -> Excerpts:
    """``notes`` pairs each note with what it is about."""
    pinned_notes, general_facts, documents = [], [], []
    for note, subjects in notes:
        placing = placing_of(subjects, settings, note.visibility)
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


def placing_of(subjects: list[Entity], settings: Settings, stated_level: str = "") -> Placing:
    """A note is as restricted as what it is about."""
    level = stated_level or visibility.TEAM
    groups = []
    for entity in subjects:
        level = strictest_stated(level, entity.visibility)
        for folder in entity.folders:
            groups += settings.groups_of(folder)
            if folders.selects(settings.private, folder):
                level = visibility.PRIVATE
    return Placing(subjects[0].id if subjects else "", level, groups[0] if groups else "")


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
