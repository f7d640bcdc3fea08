"""Every way in answers a prompt as the hook does."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart import Memory
from byheart.api.conversation_state import ConversationState
from byheart.index.reader import CardVersion
from tests.support.library import in_process
from tests.support.page import serving

QUESTION = "Why did we round the VAT per line in ledger-sync?"
REASON = "We round VAT per line because the tax office checks each line."


@pytest.fixture
def hooks_answer(world):
    folder = world.project("code/ledger-sync", readme="# ledger-sync\n\nReconciles payouts every night.")
    world.claude(folder, days_ago=9).turn("Round the VAT on invoices", REASON)
    world.codex(folder, days_ago=1).turn("Add a CSV export", "Added it.")
    world.ingest()
    answer = world.ask(QUESTION)
    assert "## ledger-sync" in answer
    assert REASON in answer.partition("Evidence from earlier work")[2]
    return answer


def test_recognize_says_what_the_hook_says(world, hooks_answer):
    assert world.json("recognize", QUESTION)["context"] == hooks_answer


def test_the_page_says_what_the_hook_says(world, hooks_answer):
    with serving(world.env) as ui:
        page = ui.ask("/recognised", {"prompt": QUESTION}).text
    shown = re.search(r"(?s)<pre[^>]*>(.*)</pre>", page)[1]
    assert html.unescape(shown) == hooks_answer


def test_mcp_gives_the_hooks_cards_and_on_request_its_passages(world, hooks_answer):
    with in_process(world) as server:
        cards = server.call("prepare_recognition_context", prompt=QUESTION)["prompt_context"]
        deeper = server.call("get_deeper_context", prompt=QUESTION)["context"]
    assert "Evidence from earlier work" not in cards
    assert hooks_answer.startswith(cards.removesuffix("[/byheart]"))
    assert deeper == hooks_answer


def test_memory_hydrates_with_the_hooks_passages(hooks_answer):
    hydration = Memory().recognize(QUESTION).hydration.result()
    _, passages = hydration.split("\n\n")
    assert REASON in passages
    assert hooks_answer.endswith(passages)


def test_a_conversations_state_survives_storing():
    state = ConversationState()
    state.start_turn(at=1.5, transcript_size=70)
    state.add_card("uid", CardVersion("content", "git"))
    state.rules["r1"] = 'Never "force" a push — ever'
    restored = ConversationState.from_stored(state.to_stored())
    assert (restored.turn.started, restored.turn.transcript_size, restored.turn.sent_back) == (1.5, 70, False)
    assert restored.rules == {"r1": 'Never "force" a push — ever'}
    assert restored.has_card("uid", CardVersion("content", "git"))
    assert not restored.has_card("uid", CardVersion("content", "moved"))


@pytest.mark.parametrize(
    "stored",
    [
        "",
        "L0 0a1b \nturn 1.5 70\n",
        "[]",
        '{"turn":null,"rules":[]}',
        '{"turn":null,"to_stored":1}',
        '{"turn":{"begun":1}}',
    ],
)
def test_a_damaged_or_older_state_counts_as_empty(stored):
    assert ConversationState.from_stored(stored).to_stored() == ConversationState().to_stored()


@given(st.data())
def test_a_state_that_was_cut_short_counts_as_empty(data):
    state = ConversationState()
    state.add_card("uid", CardVersion("content", "git"))
    stored = state.to_stored()
    cut = stored[: data.draw(st.integers(0, len(stored) - 1))]
    assert not ConversationState.from_stored(cut).has_card("uid", CardVersion("content", "git"))
