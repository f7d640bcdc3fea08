import json
import random

import pytest

from byheart.model import Driven, Driver, Message, Opened
from tests.agents import samples
from tests.privacy.test_agents_tools import damaged
from tests.support.opencode_sessions import HEADLESS, START, OpenCodeSession

REFUSED = "The user rejected permission to use this specific tool call"


@pytest.fixture
def session(world):
    return OpenCodeSession(world, world.project("code/app"))


def events_of(session, event_type):
    events, _ = samples.read(session.world, "opencode", session.path)
    return [event for event in events if isinstance(event, event_type)]


def users_words(world):
    return [text for kind, text in world.messages() if kind == "user"]


def undone(world):
    return [text for text, is_undone in world.messages("text, undone") if is_undone]


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (f"{REFUSED} with the following feedback: Use pnpm\nalways", ["Use pnpm\nalways"]),
        (f"Error: {REFUSED} with the following feedback: Use pnpm", ["Use pnpm"]),
        (f"{REFUSED}.", []),
        (f"grep found: {REFUSED} with the following feedback: Use pnpm", []),
    ],
)
def test_the_words_of_a_refusal(world, session, error, words):
    session.call("bash", {"command": "npm install"}, error=error)
    assert users_words(world) == words


def test_each_answer_follows_its_question(world, session):
    questions = [{"question": text} for text in ("Which ports?", "Which unit?", "Which font?")]
    answers = [["Dover", "Hull"], [], ["Any"]]
    session.call("question", {"questions": questions}, metadata={"answers": answers})
    assert [text for _, text in world.messages()[1:]] == ["Which ports?", "Dover, Hull", "Which font?", "Any"]


@pytest.mark.parametrize(
    ("part", "words"),
    [
        ({"type": "subtask", "command": "review", "prompt": "You review code."}, "/review"),
        (
            {
                "text": "You are a code reviewer. Your job is to review code changes and say so.\n\n---\n\n"
                "Input: main\n\n---\n\nMore."
            },
            "/review main",
        ),
        (
            {
                "text": "Create or update `AGENTS.md` for this repository.\n\nThe goal is a file.\n\n"
                "Focus (honor these):\n\n\n## How to investigate"
            },
            "/init",
        ),
        ({"text": "Create or update `AGENTS.md` for this repository."}, None),
        ({"text": "On line 3", "synthetic": True, "metadata": {"opencodeComment": {"comment": "No"}}}, "No"),
    ],
)
def test_what_the_user_typed_for_a_part(world, session, part, words):
    session.message("user", {"type": "text"} | part)
    assert users_words(world) == [words or part["text"]]


def test_a_reverted_turn_is_undone_before_it_is_deleted(world, session):
    session.turn("One", "1")
    second = session.turn("Two", "2")
    assert undone(world) == []
    session.revert(second)
    assert undone(world) == ["Two", "2"]


def test_a_revert_may_begin_within_an_answer(world, session):
    session.prompt("One")
    answer = session.message("assistant", {"type": "text", "text": "a"}, {"type": "text", "text": "b"})
    session.revert(answer, partID=f"{answer}-1")
    assert undone(world) == ["b"]


@pytest.mark.parametrize("seed", range(4))
def test_exactly_what_was_deleted_is_undone(world, session, seed):
    randomly = random.Random(seed)
    sessions = [session, OpenCodeSession(world, session.folder, "t", time=START + 500)]
    kept = {session.id: [] for session in sessions}
    deleted = set()
    for number in range(8):
        chosen = randomly.choice(sessions)
        turns = kept[chosen.id]
        if turns and randomly.random() < 0.5:
            start = randomly.randrange(len(turns))
            chosen.delete_from(turns[start][0])
            deleted.update(text for _, text in turns[start:])
            del turns[start:]
        turns.append((chosen.turn(f"Step {number}", f"Step {number}"), f"Step {number}"))
        assert set(undone(world)) == deleted


def test_a_session_that_was_exported_and_imported_undoes_nothing(world, session):
    session.turn("One", "1")
    session.turn("Two", "2")
    world.ingest()
    session.execute(("UPDATE part SET rowid = rowid + 100, time_created = time_created + 90000",))
    assert undone(world) == []


def test_a_forks_origin_is_the_session_that_it_shares_most_with(world, session):
    session.prompt("One")
    for name, start, copied in (("a", 10_000, [1000]), ("b", 20_000, [1000, 12_000]), ("c", 30_000, [1000])):
        fork = OpenCodeSession(world, session.folder, name, time=START + start)
        for time in copied:
            fork.message("user", {"type": "text", "text": "Copied"}, created=START + time)
        fork.prompt("More")
    origins = {opened.session_id: opened.forked_from for opened in events_of(session, Opened)}
    assert origins == {"s": "", "a": "s", "b": "a", "c": "s"}


@pytest.mark.parametrize(
    ("fields", "driven"),
    [
        ({"permission": HEADLESS}, [Driven(Driver.SCRIPT)]),
        ({"permission": HEADLESS[:1]}, [Driven(Driver.SCRIPT)]),
        ({"permission": HEADLESS, "parent": "other"}, []),
        ({"permission": [{"permission": "bash", "action": "deny"}]}, []),
        ({}, []),
    ],
)
def test_only_a_run_says_who_drives_it(world, fields, driven):
    session = OpenCodeSession(world, "/app", **fields)
    session.prompt("Go")
    assert events_of(session, Driven) == driven


def test_damaged_replies_and_sessions_lose_nothing_else(session):
    randomly = random.Random(3)
    state = {
        "status": "completed",
        "input": {"questions": [{"question": "Which?"}]},
        "metadata": {"answers": [["This"]]},
        "error": f"{REFUSED} with the following feedback: No",
    }
    parts = [{"type": "tool", "tool": "question", "state": state}, {"type": "subtask", "command": "init"}]
    prompt = session.message("user", *(damaged(part, randomly) for part in parts * 100))
    session.answer("Done")
    for _ in range(20):
        columns = damaged([{"messageID": prompt, "partID": "p"}, HEADLESS], randomly)
        session.execute(("UPDATE session SET revert = ?, permission = ?", list(map(json.dumps, columns))))
        assert events_of(session, Message)[-1].text == "Done"
