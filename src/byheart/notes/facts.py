"""Facts: dated notes of a sentence or two, of which a later one may replace an earlier."""

from byheart.model import Entity, Fact, Quote, noon
from byheart.notes.note_files import Note


def in_order(notes: list[Note]) -> list[tuple[Note, Fact]]:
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


def laid_over(entity: Entity, note: Note, fact: Fact) -> Entity:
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


def as_text(note: Note, fact: Fact) -> str:
    """Spell a fact out for search."""
    text = ": ".join((*note.names, fact.text))
    if fact.by:
        text += f" ({fact.source()})"
    if fact.replaced_on:
        text += f" (no longer so since {fact.replaced_on})"
    return text
