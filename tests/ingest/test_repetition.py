"""Wrappers and robots that no tag or record gives away."""

import random

import pytest

from byheart.text.wrappers import split_prompt
from tests.agents.stories.claude_code import Chained

PREAMBLE = (
    "This workspace is managed by Harbourmaster. Your checkout is /work/{0}/app, so stay in it. "
    "Never push to the trunk, and keep your notes in the shared folder."
)
REQUESTS = ("Round the heights to centimetres", "Add spring tide warnings", "why is the chart upside down?")
REVIEW = "You are a commit checker. Look over commit 4f0a9c{} and list any defects."


@pytest.fixture
def folder(world):
    return world.project("code/tidewright", git=True)


def requests(world):
    world.ingest()
    return sorted(episode["request"] for episode in world.json("recent"))


@pytest.mark.parametrize(
    "layout",
    [
        "{preamble}\n\n{request}",
        "{preamble} {request}",
        "<brief>\n{preamble}\nBe brief.\n</brief>\n\n{request}",
        "{request}\n\n<brief>\n{preamble}\n</brief>",
        "{request}\n---\n{preamble}",
    ],
)
def test_repeated_text_leaves_the_request_of_earlier_conversations_too(world, folder, layout):
    for number, request in enumerate(REQUESTS):
        prompt = layout.format(preamble=PREAMBLE.format(f"city{number}"), request=request)
        Chained(world, folder, "sdk-ts", days_ago=number).turn(prompt, "Done.")
        world.ingest()
    assert requests(world) == sorted(REQUESTS)
    assert "trunk" not in world.run("handoff", "tidewright").stdout
    assert sum("Harbourmaster" in text for _, text in world.messages()) == 3


def test_copies_of_one_prompt_are_no_repetition(world, folder):
    prompt = f"{PREAMBLE}\n\n{REQUESTS[0]}"
    Chained(world, folder).turn(prompt, "Done.").copy().copy().copy()
    assert requests(world) == [prompt]


@pytest.mark.parametrize(("entrypoint", "are_robots"), [(None, True), ("sdk-py", True), ("cli", False)])
def test_runs_from_one_template_are_robots_unless_a_person_started_them(
    world, folder, entrypoint, are_robots
):
    for number in range(3):
        prompt = f"{REVIEW.format(number)}\n\ndiff --git a/tide.py b/tide.py\n+ {REQUESTS[number]}"
        Chained(world, folder, entrypoint, days_ago=number).turn(prompt, "No defects.")
    assert len(requests(world)) == (0 if are_robots else 3)


def test_a_robots_run_that_a_person_takes_up_is_work(world, folder):
    conversation = Chained(world, folder, "sdk-cli").turn(REVIEW.format(0), "One defect.")
    assert requests(world) == []
    conversation.entrypoint = "cli"
    conversation.turn("Explain the defect to me", "It is off by one.")
    assert "off by one" in world.card("tidewright")


def test_a_headless_run_is_work_if_its_sub_agent_edits(world, folder):
    conversation = Chained(world, folder, "sdk-cli").turn(f"You are a fixer. {REQUESTS[0]}", "Done.")
    conversation.path = conversation.path.with_suffix("") / "subagents/agent-a1.jsonl"
    conversation.turn("Find the rounding", "It is in walrus.py.")
    assert requests(world) == []
    assert world.json("search", "walrus") == []
    conversation.edit(folder / "walrus.py")
    assert requests(world) == [f"You are a fixer. {REQUESTS[0]}"]
    assert world.json("search", "walrus")


def test_a_robot_sets_no_dates(world, folder):
    Chained(world, folder, days_ago=90).turn(REQUESTS[0], "Done.")
    before = world.card("tidewright")
    Chained(world, folder, "sdk-cli").turn(REVIEW.format(0), "No defects.")
    assert world.card("tidewright") == before


def test_two_forks_that_both_went_on_are_both_listed(world, folder):
    conversation = Chained(world, folder).turn(REQUESTS[0], "Done.")
    origin = (conversation.id, conversation.path, conversation.last)
    conversation.copy().turn(REQUESTS[1], "Warned.")
    assert len(requests(world)) == 1
    conversation.id, conversation.path, conversation.last = origin
    conversation.turn("Turn the chart over", "Turned.")
    assert len(requests(world)) == 2


@pytest.mark.parametrize(
    "prompt",
    [
        "<task>Round the heights</task>",
        "<system_prompt>Be brief.</system_prompt> Is this a good prompt?",
        "Why does <system_instruction>x</system_instruction> appear in the log?",
        "<system_instruction> is never closed </b>",
    ],
)
def test_tags_that_people_type_stay(prompt):
    assert split_prompt(prompt) == ("", prompt)


def test_splitting_a_prompt_loses_no_character():
    chance = random.Random(0)
    pieces = [
        "<system-instruction>",
        "</system-instruction>",
        "<a-hook x>",
        "</a-hook>",
        "\n",
        " ",
        "word",
        "<",
        ">",
    ]
    for _ in range(3000):
        prompt = "".join(chance.choices(pieces, k=chance.randrange(12)))
        assert sorted("".join("".join(split_prompt(prompt)).split())) == sorted("".join(prompt.split()))
