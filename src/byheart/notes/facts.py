"""Facts: dated notes of a sentence or two, of which a later one may replace an earlier."""

from byheart.model import Entity, Fact, Quote, noon
from byheart.notes.note_files import Note


def with_replacements(written: list[Note]) -> list[tuple[Note, Fact]]:
    """The facts among the notes, oldest first. An agent's never replaces the owner's."""
    pairs = sorted(
        ((note, note.fact) for note in written if note.fact and note.fact.text),
        key=lambda each: (each[1].date, each[1].id),
    )
    authors = {fact.id: fact.by for _, fact in pairs}
    ends = {
        note.replaces: fact.date
        for note, fact in reversed(pairs)
        if note.replaces != fact.id and (authors.get(note.replaces) or not fact.by)
    }
    return [(note, fact._replace(replaced_on=ends.get(fact.id, ""))) for note, fact in pairs]


def laid_over(entity: Entity, note: Note, fact: Fact) -> Entity:
    """One that has a ``type`` says what a new entity is, unless something else has told by now."""
    time = noon(fact.date)
    if note.type and not (entity.folders or entity.noted or fact.replaced_on):
        by_the_owner = any(
            not each.by and entity.summary and each.text == entity.summary.text for each in entity.facts
        )
        if not (fact.by and by_the_owner):
            entity = entity._replace(type=note.type, summary=Quote(fact.text, fact.source(), time))
    return entity._replace(
        facts=(fact, *entity.facts),
        last_touched=entity.last_touched if entity.folders else max(entity.last_touched, time),
    )


def as_text(note: Note, fact: Fact) -> str:
    """For search."""
    marks = [fact.by and fact.source(), fact.replaced_on and f"no longer so since {fact.replaced_on}"]
    said = "".join(f" ({mark})" for mark in marks if mark)
    return ": ".join((*note.names, fact.text)) + said
