"""A hidden name is masked wherever it stands on a visible entity."""

import typing

import pytest

from byheart.model import Entity, Pin, Quote
from byheart.privacy.masking import Masker, hidden_names_of

MASKER = Masker(hidden_names_of([Entity("1", "nightjar", visibility="private")], "team"))
# Every other text of an entity has to be masked, also in a field that is added later.
UNMASKED = {
    # What it is found by, and who may see it.
    "id",
    "name",
    "folders",
    "subfolders",
    "visibility",
    "group",
    # Our own words, dates, hashes and ids.
    "status",
    "valid_from",
    "valid_to",
    "first_commit",
    "episodes.agent",
    "episodes.session_id",
    "threads.state",
    "threads.basis",
    "threads.agents",
    "threads.sessions",
    "threads.left.kind",
    "memories.agent",
    "lessons.kind",
    "lessons.ids",
    "lessons.retired",
    "lessons.choice",
    "lessons.known_to",
    "lessons.purpose",
    "lessons.sightings.agent",
    "lessons.sightings.session_id",
    "lessons.signs.mark",
    "lessons.signs.program",
    "facts.id",
    "facts.date",
    "facts.by",
    "facts.replaced_on",
}


def with_the_name(kind):
    """For each text in a value of type ``kind``: its path, and a value that has the hidden name only there."""
    if kind is str:
        yield (), "as in NightJar"
    elif typing.get_origin(kind) is tuple:
        for path, value in with_the_name(typing.get_args(kind)[0]):
            yield path, (value,)
    elif hasattr(kind, "_fields"):
        kinds = typing.get_type_hints(kind)
        blank = {
            field: Quote("", "") if kinds[field] is Quote else kinds[field]()
            for field in kind._fields
            if field not in kind._field_defaults
        }
        for field in kind._fields:
            for path, value in with_the_name(kinds[field]):
                yield (field, *path), kind(**blank | {field: value})
    else:
        for alternative in typing.get_args(kind):
            yield from with_the_name(alternative)


ENTITIES = {".".join(path): entity for path, entity in with_the_name(Entity)}


def test_the_fields_are_all_found():
    assert {*UNMASKED, "remote", "summary.text", "milestones.source", "episodes.commands.line"} <= set(
        ENTITIES
    )


@pytest.mark.parametrize("field", sorted(set(ENTITIES) - UNMASKED))
def test_no_field_of_an_entity_keeps_a_hidden_name(field):
    assert "NightJar" in repr(ENTITIES[field])
    assert "NightJar" not in repr(MASKER.entity(ENTITIES[field]))


def test_an_entity_that_is_hidden_too_keeps_the_name():
    entity = ENTITIES["summary.text"]._replace(visibility="private")
    assert MASKER.entity(entity) == entity


def test_a_pinned_note_is_masked():
    assert MASKER.pin(Pin(Quote("Ask about nightjar", "a note"))).quote.text == "Ask about [private]"


def test_commits_and_titles_are_masked_on_the_card(world):
    world.note("nightjar", "---\nvisibility: private\n---\n")
    folder = world.project("code/ledger-sync", remote="git@example.com:nightjar/ledger-sync.git")
    world.commit(folder, "Port the parser from nightjar")
    world.claude(folder, days_ago=9).user("Copy it").edit(folder / "a.py").assistant("Done.").title(
        "Nightjar's lexer"
    )
    world.codex(folder).turn()
    card = world.card("ledger-sync")
    assert "Port the parser from [private]" in card
    assert "[private]'s lexer" in card
    assert "nightjar" not in str(world.json("show", "ledger-sync")).lower()
