"""Marked words, planted in restricted conversations by random routes, come out of no outlet."""

import random
import re

import pytest

from tests.privacy import outlets, routes
from tests.privacy.routes import Target
from tests.privacy.test_copies import COPIES, REMOTE

RESTRICTIONS = {
    "private": 'private = ["~/personal/*"]',
    "isolate": 'isolate = ["~/personal/*"]',
    "exclude": 'exclude = ["~/personal/*"]',
    "note": "",
}
PROJECTS = ["app", "nightjar"]
TOPIC = "invoices"
PLANTED = 8


def restrict(world, how, nightjar):
    world.config(RESTRICTIONS[how])
    if how == "note":
        world.note("nightjar", f"---\npath: {nightjar}\nvisibility: private\n---\n")


def work_on(conversation, mark):
    """Say the mark in each way that something is derived from."""
    conversation.assistant("I rounded them down.").user(f"No, never round the {TOPIC} down, says {mark}.")
    conversation.user(f"We decided to use {mark} for the {TOPIC}.")
    conversation.command(outlets.FAILING, outlets.ERROR, 1).command(f"tally --every {mark}")
    conversation.command(f"tox -e {mark}").user(f"Always ask {mark} before you send {TOPIC}.")
    conversation.todos(**{f"Finish {mark}": "pending"}).edit(f"/srv/app/{mark}.py")
    conversation.command(f"git commit -m '{mark}'", f"[main abc1234] Round the {TOPIC} by {mark}")
    conversation.assistant(f"The {TOPIC} are now rounded by {mark}.").title(f"Rounding by {mark}")


def plant(world, chance, app, folders, mark):
    """One conversation that comes by a restricted file. Returns how, for the message of a failure."""
    agent = chance.choice(list(routes.BY_AGENT))
    folder = chance.choice(folders)
    # A restriction that comes after the import can't know of what was cut from a long output.
    names = [name for name in routes.BY_AGENT[agent] if "long_output" not in name]
    name = chance.choice([*names, "works there"])
    start = folder if name == "works there" else app
    conversation = getattr(world, agent)(start, days_ago=chance.random()).user(f"Check the {TOPIC}")
    if name != "works there":
        routes.BY_AGENT[agent][name](conversation, Target.of(world, folder, app, f"{TOPIC} {mark}"))
    work_on(conversation, mark)
    return f"{agent}, {folder.name}: {name}"


@pytest.mark.parametrize("how", RESTRICTIONS)
@pytest.mark.parametrize("comes_later", [False, True])
def test_no_outlet_has_a_marked_word(world, how, comes_later):
    chance = random.Random(f"{how} {comes_later}")
    app = world.project("code/app", readme="# app\n\nSells tickets.", git=True)
    nightjar = world.project("personal/nightjar", remote=REMOTE)
    copies = [make(world, nightjar, f"scratch/{make.__name__}") for make in chance.sample(COPIES, 2)]
    for agent in (world.claude, world.codex):
        work_on(agent(app, days_ago=1 + chance.random()).user(f"Check the {TOPIC}"), "harmless")
    marks = [f"canary{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"[:PLANTED]]
    planted = {mark: plant(world, chance, app, [nightjar, *copies], mark) for mark in marks}
    if comes_later:
        assert "canary" in outlets.shared(world)["remote"]
    restrict(world, how, nightjar)
    world.ingest()

    said = outlets.for_agents(world, app, PROJECTS, TOPIC) | outlets.shared(world)
    if how == "exclude":
        said |= outlets.on_the_page(world, TOPIC)
        if not comes_later:
            said["the store"] = world.stored_bytes().decode("latin-1")
    leaks = {(outlet, planted[mark]) for outlet, text in said.items() for mark in re.findall("canary.", text)}
    assert leaks == set()
    # The outlets do speak, or this would prove nothing.
    speaking = {outlet for outlet, text in said.items() if "harmless" in text}
    assert speaking >= {
        *"hook context show recent handoff search read rules lessons library remote resources Memory".split(),
        *"search_federation get_deeper_context read_conversation list_recent_work".split(),
    }
