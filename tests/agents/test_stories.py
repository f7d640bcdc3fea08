"""Who spoke, what was undone and what was a robot, for every agent. ``stories`` has the transcripts."""

import json

import pytest

from tests.agents import samples, stories
from tests.agents.stories import (
    ABANDONED_REQUEST,
    ANSWER,
    CLOSING,
    COMMAND,
    LATER_CLOSING,
    LATER_REQUEST,
    OTHERS_WORDS,
    QUESTION,
    REFUSAL,
    REQUEST,
)
from tests.agents.stories.gemini_cli import Chat

MODULES = stories.modules(sorted(set(map(samples.agent_of, samples.WRITERS))))


def in_every_agent(story):
    cases = [
        pytest.param(tell, id=f"{agent_id}-{name}")
        for agent_id, module in MODULES.items()
        for name, tell in stories.tellings(module, story).items()
    ]
    return pytest.mark.parametrize("tell", cases)


@pytest.fixture
def told(world, tell):
    tell(world, world.project("code/tidewright", git=True))
    world.ingest()
    return world


def data(world, *arguments):
    return json.loads(world.run(*arguments, "--json").stdout)


def users_words(world):
    return [text for (text,) in world.query("SELECT text FROM message WHERE kind = 'user' ORDER BY id")]


def handoff(world):
    return world.run("handoff", "tidewright").stdout


def taken_back(world):
    return " ".join(text for (text,) in world.query("SELECT text FROM message WHERE undone ORDER BY id"))


@pytest.mark.parametrize("agent_id", MODULES)
def test_an_agent_has_each_story_or_a_reason_not_to(agent_id):
    module = MODULES[agent_id]
    untold = {story for story in stories.STORIES if not stories.tellings(module, story)}
    assert untold == set(module.LACKS)


@in_every_agent("refused_call")
def test_words_typed_at_a_refusal_are_the_users(told):
    assert users_words(told) == [REQUEST, REFUSAL]
    assert "Firebird" in handoff(told)
    assert data(told, "recent")[0]["request"] == REQUEST


@in_every_agent("refused_plan")
def test_a_refused_plan_is_kept_and_is_no_decision(told):
    assert users_words(told) == [REQUEST, REFUSAL]
    assert "We will use MongoDB" in taken_back(told)
    assert "Firebird" in handoff(told)
    assert "We will use MongoDB" not in handoff(told)


@in_every_agent("approved_plan")
def test_an_approved_plan_is_the_agents_text_and_starts_work(told):
    assert "MongoDB" not in " ".join(users_words(told))
    assert "Keep readings in a document store" in handoff(told)
    assert CLOSING in handoff(told)


@in_every_agent("answered_question")
def test_an_answer_is_the_users_decision(told):
    assert users_words(told) == [REQUEST, ANSWER]
    assert QUESTION in handoff(told)
    assert ANSWER in handoff(told)
    assert ANSWER in told.run("search", "datum heights measured").stdout


@in_every_agent("slash_command")
def test_a_slash_command_is_a_request(told):
    assert users_words(told) == [COMMAND]
    assert CLOSING in told.card("tidewright")


@in_every_agent("wrapped_prompt")
def test_a_wrappers_text_is_not_the_request(told):
    assert users_words(told) == [REQUEST]
    assert "side by side" not in handoff(told)


@in_every_agent("other_agents_message")
def test_another_agents_message_is_not_the_users(told):
    assert users_words(told) == [REQUEST]
    assert OTHERS_WORDS not in handoff(told)


@in_every_agent("notification")
def test_a_notification_is_no_prompt(told):
    assert users_words(told) == [REQUEST]
    assert OTHERS_WORDS not in handoff(told)


@in_every_agent("rewound_turn")
def test_a_rewound_turn_is_kept_and_does_not_count(told):
    assert users_words(told) == [REQUEST, ABANDONED_REQUEST, LATER_REQUEST]
    assert "Memcached" in taken_back(told)
    assert not any(words in taken_back(told) for words in (REQUEST, CLOSING, LATER_REQUEST, LATER_CLOSING))
    assert "Memcached" not in handoff(told) + told.card("tidewright")


@in_every_agent("fork")
def test_a_fork_and_its_origin_are_one_piece_of_work(told):
    assert [episode["outcome"] for episode in data(told, "recent")] == [LATER_CLOSING]


@in_every_agent("headless_run")
def test_a_scripts_run_is_no_work_and_is_found_only_when_asked_for(told):
    assert told.names() == []
    assert data(told, "recent") == []
    assert data(told, "search", "defects") == []
    assert data(told, "search", "defects", "--automated")


@in_every_agent("headless_work")
def test_a_scripts_run_that_edits_is_work(told):
    assert CLOSING in told.card("tidewright")


@in_every_agent("housekeeping")
def test_an_agents_housekeeping_stays_out_of_search(told):
    assert [episode["outcome"] for episode in data(told, "recent")] == [CLOSING]
    assert data(told, "search", "defects") == []
    assert data(told, "search", "defects", "--automated")


def headless(world, folder, prompt):
    world.codex(folder, source="exec", originator="codex_exec").turn(prompt, "No defects found.")
    world.ingest()


def test_a_single_headless_question_is_remembered_and_displaces_no_work(world):
    folder = world.project("code/tidewright", git=True)
    world.claude(folder, days_ago=1).turn(REQUEST, CLOSING)
    headless(world, folder, "Look over the parser, and list any defects.")
    assert data(world, "search", "defects")
    assert CLOSING in world.card("tidewright")
    assert "defects" not in handoff(world)


def test_headless_runs_that_begin_alike_are_a_robots(world):
    folder = world.project("code/tidewright", git=True)
    for commit in ("4f0a9c1", "77b20de", "c0ffee2"):
        headless(world, folder, f"Look over commit {commit} and list any defects.")
    assert world.names() == []
    assert data(world, "search", "defects") == []


def test_words_typed_at_gemini_clis_plan_are_the_users(world):
    output = f"Plan rejected. User feedback: {REFUSAL}\n\nThe plan is stored at: /p.md\nRevise the plan."
    Chat(world, world.project("code/tidewright")).user(REQUEST).call(
        "exit_plan_mode", output, plan_path="p.md"
    )
    world.ingest()
    assert users_words(world) == [REQUEST, REFUSAL]


def test_headless_runs_that_write_files_through_the_shell_are_work(world):
    folder = world.project("code/tidewright", git=True)
    for part in range(3):
        world.codex(folder, source="exec").user(f"Build part {part} of the importer").command(
            f"touch part{part}"
        )
    assert world.names() == ["tidewright"]
