"""The card as a record: its lines' sources, and that what is stored renders to what is sent."""

import json

from hypothesis import given
from hypothesis import strategies as st

from byheart.cards import card as kinds
from byheart.cards.card import Card, Line, Part, Source
from byheart.cards.rendering import render
from tests.support.library import shelve

TEXTS = st.text(max_size=8) | st.sampled_from(["[/byheart]", "\n## x", '"'])
PARTS = st.builds(Part, TEXTS, st.lists(TEXTS, max_size=2), TEXTS)
KINDS = st.sampled_from([kinds.HEADING, kinds.WHAT, kinds.ITEM, kinds.MILESTONES, kinds.PLAIN])
LINES = st.builds(
    Line, KINDS, TEXTS, st.lists(PARTS, max_size=2), st.builds(Source, TEXTS), st.integers(0, 2)
)


def sources(row):
    return [(line.label, line.source.label, line.source.session_id) for line in row.card.lines]


def test_each_line_names_its_own_source(world):
    folder = world.project("code/ledger-sync", readme="# ledger-sync\n\nReconciles payouts every night.")
    conversation = world.claude(folder).turn("Fix the refunds", "Fixed.")
    # Two notes, so that the kind of source alone doesn't tell which file it is.
    older = world.note("a", "---\nname: ledger-sync\n---\n- Runs on the old server.")
    newer = world.note("b", "---\nname: ledger-sync\n---\n- Pays out on Fridays (README.md)")
    world.ingest()
    (row,) = world.view().named("ledgersync")
    said_in = ("Claude Code conversation", conversation.id)
    assert sources(row)[1:] == [
        ("What", f"{folder}/README.md", ""),
        ("Where", "the folder", ""),
        ("Note", str(newer), ""),
        ("Note", str(older), ""),
        ("Landed (with Claude Code):", "the conversations and git", ""),
        (f"{conversation.time.astimezone():%Y-%m-%d}", *said_in),
    ]
    assert render(row.card) == row.text


def test_a_line_from_the_library_names_its_manifest(world):
    path = shelve(world, "clyde", [{"name": "osprey", "summary": "Relays webhooks."}])
    world.ingest()
    (row,) = world.view().named("osprey")
    assert ("What", str(path), "") in sources(row)


def test_a_source_never_names_what_is_private(world):
    world.config('private = ["~/code/quillfeather"]')
    world.claude(world.project("code/quillfeather")).turn()
    world.claude(world.project("code/ledger-sync")).turn()
    world.note("quillfeather-billing", "---\nname: ledger-sync\n---\nBills customers.")
    world.ingest()
    (row,) = world.view().named("ledgersync")
    assert ("What", f"{world.store}/notes/[private]-billing.md", "") in sources(row)


@given(st.lists(LINES, min_size=1, max_size=3))
def test_any_card_keeps_its_lines_and_its_frame_when_stored_and_rendered(lines):
    card = Card(lines)
    text = render(card)
    assert render(Card.from_stored(json.dumps(card.to_stored()))) == text
    assert len(text.split("\n")) == len(lines)
    assert "[/byheart]" not in text
