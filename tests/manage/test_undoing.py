"""Previewing and undoing a merge, removing a fact, and taking back "archived"."""

import pytest


@pytest.fixture
def two(world):
    world.claude(world.project("code/tidepool", readme="# tidepool\n\nPool graphs.")).turn()
    osprey = world.project("code/osprey")
    world.claude(osprey).turn(
        "osprey is a relay that forwards webhooks to the right team. Add retries to it."
    )
    world.ingest()


def entities(world):
    keys = ("name", "summary", "visibility", "aliases", "path")
    return sorted([one.get(key) or "" for key in keys] for one in world.entities(access="private"))


def test_a_preview_changes_nothing(world, two):
    world.run("edit", "osprey", "--visibility", "private")
    before = entities(world)
    said = world.run("edit", "tidepool", "--merge", "osprey", "--dry-run").stdout
    assert "with 1 conversation" in said and "Together they are private" in said and "Pool graphs." in said
    assert entities(world) == before
    assert "goes with --merge" in world.run("edit", "tidepool", "--mute", "--dry-run", status=1).stderr


@pytest.mark.parametrize("own_words", [[], ["--summary", "Relays hooks."]])
def test_the_whole_keeps_its_own_description(world, two, own_words):
    world.run("edit", "osprey", "--alias", "relay", *own_words)
    assert world.json("edit", "tidepool", "--merge", "osprey")["summary"] == "Pool graphs."


@pytest.mark.parametrize(
    "undo", [["tide", "--split", "fishhawk"], ["tide", "--split"], ["fishhawk", "--split"]]
)
def test_a_split_brings_the_part_back_whatever_was_edited_meanwhile(world, two, undo):
    world.run(
        "edit", "osprey", "--rename", "fishhawk", "--summary", "Relays hooks.", "--visibility", "private"
    )
    world.run("remember", "It retries twice.", "--about", "fishhawk")
    part = world.json("show", "fishhawk", "--access", "private")
    assert "--split fishhawk" in world.run("edit", "tidepool", "--merge", "fishhawk").stderr
    edited = world.run("edit", "tidepool", "--rename", "tide", "--summary", "Both.", "--visibility", "public")
    assert "keeps its own visibility" in edited.stderr

    assert "public again" in world.run("edit", *undo).stderr
    assert world.json("show", "fishhawk", "--access", "private") == part
    whole = world.json("show", "tide")
    assert (whole["summary"], whole["aliases"], whole["facts"]) == ("Both.", ["tidepool"], [])
    assert "Nothing was merged" in world.run("edit", "tide", "--split", status=1).stderr


def test_of_several_parts_one_has_to_be_named(world, two):
    world.run("remember", "The old name.", "--about", "Poolside")
    before = entities(world)
    for other in ("osprey", "Poolside"):
        world.run("edit", "tidepool", "--merge", other)
    assert "Say which part" in world.run("edit", "tidepool", "--split", status=1).stderr
    for other in ("poolside", "~/code/osprey"):
        world.run("edit", "tidepool", "--split", other)
    assert entities(world) == before


def facts(world):
    return [fact["text"] for fact in world.json("show", "tidepool")["facts"] if not fact["replaced_on"]]


def test_a_fact_is_kept_once_and_can_be_removed(world, two):
    first = world.json("remember", "It runs on Heroku.", "--about", "tidepool")
    assert world.json("remember", "It runs on Heroku.", "--about", "tidepool")["id"] == first["id"]
    middle = world.json("remember", "It runs on Render.", "--replaces", "heroku")
    for _ in range(2):
        world.run("remember", "It runs on Flyio.", "--about", "tidepool", "--replaces", middle["id"])
    world.run("remember", "--remove", middle["id"])
    assert facts(world) == ["It runs on Flyio."]
    assert world.json("remember", "--remove", "on flyio")["holds_again"] == "It runs on Heroku."
    assert facts(world) == ["It runs on Heroku."] and world.json("search", "Flyio") == []
    for words in ("on flyio", " "):
        assert "No current fact" in world.run("remember", "--remove", words, status=1).stderr


def test_a_preference_holds_everywhere_whatever_it_names(world, two):
    text = "Draw graphs as in tidepool."
    assert world.json("remember", text, "--everywhere", cwd=world.home / "code/tidepool")["about"] == ""
    assert text in world.hook("SessionStart", cwd=world.home / "code/osprey")
    world.run("remember", text, "--everywhere", "--about", "osprey", status=1)


@pytest.mark.parametrize(("folder", "status"), [("gone", "active"), ("there", "dormant")])
def test_archiving_can_always_be_taken_back(world, folder, status):
    app = world.project("code/tidepool")
    world.claude(app, days_ago=500).turn()
    if folder == "gone":
        app.rmdir()
    world.ingest()
    for flag, expected in (("--no-archive", status), ("--archive", "archived"), ("--no-archive", status)):
        result = world.run("edit", "tidepool", flag)
        assert (world.json("show", "tidepool")["status"], result.stderr) == (expected, "")
