"""Copilot CLI and Cursor don't wait for the start hook before they run the first prompt's."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from byheart.locks import Lock
from tests.support.rules import Repo

RULE, CARD, HOT_CACHE = "HARD: Never push to main.", "Charts the tides.", "## ledger-sync"
PROMPT = "Do it as in the tidepool repo"


@pytest.fixture(params=["copilot-cli", "cursor"])
def hook(request, world):
    """Runs a conversation's "start" or "prompt" hook, and returns its reply as text."""
    world.claude(world.project("code/tidepool", readme=CARD)).turn()
    repo = Repo(world)
    world.claude(repo.folder).turn()
    repo.add("Never push to main.")
    world.ingest()

    def run(event, conversation="one"):
        if request.param == "cursor":
            name = {"start": "sessionStart", "prompt": "beforeSubmitPrompt"}[event]
            payload = {"conversation_id": conversation, "hook_event_name": name}
        else:
            payload = {"sessionId": conversation, "source": "new"}
        payload |= {"cwd": str(repo.folder)} | ({"prompt": PROMPT} if event == "prompt" else {})
        return json.dumps(world.run_hook(json.dumps(payload).encode(), request.param, settle=False))

    return run


def counts(replies):
    return ["".join(replies).count(each) for each in (RULE, CARD, HOT_CACHE)]


def test_a_start_that_comes_late_repeats_and_forgets_nothing(hook):
    assert counts([hook("prompt"), hook("start"), hook("prompt")]) == [1, 1, 1]


def test_side_by_side_everything_is_said_once(world, hook):
    with ThreadPoolExecutor(2) as pool:
        for conversation in "abcdef":
            replies = list(pool.map(hook, ["start", "prompt"], [conversation] * 2))
            assert counts([*replies, hook("prompt", conversation)]) == [1, 1, 1]


def test_a_hook_that_hangs_doesnt_silence_the_next(world, hook):
    hook("start")
    (path,) = (world.store / "cache/conversations").glob("*.lock")
    world.lower_deadlines(CONVERSATION_LOCK=0.01)
    with Lock(str(path)):
        assert CARD in hook("prompt")
