"""Previewing and undoing a merge, removing a fact, and taking back "archived"."""

import pytest

from tests.support.library import shelve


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


@pytest.mark.parametrize(
    "restriction", ['private = ["~/code/osprey"]', '[isolate]\nclient = ["~/code/osprey"]']
)
def test_a_fact_about_a_restricted_part_goes_with_it(world, two, restriction):
    world.config(restriction)
    plan = world.run("edit", "tidepool", "--merge", "osprey", "--dry-run").stdout
    assert "they are private" in plan or "hidden from agents" in plan
    world.run("edit", "tidepool", "--merge", "osprey")
    world.run("remember", "A xylophone.", "--about", "osprey")
    world.run("remember", "Two xylophones.", cwd=world.home / "code/osprey")
    world.run("remember", "The osprey repo has three xylophones.")
    assert "team again" in world.run("edit", "tidepool", "--split").stderr
    assert facts(world) == []
    assert len(world.json("show", "osprey", "--access", "private")["facts"]) == 3


def test_a_note_does_not_take_the_folder_of_its_part(world, two):
    world.note("heronix", "---\nname: Heronix\nvisibility: private\n---\nA client.")
    world.run("edit", "Heronix", "--merge", "tidepool")
    world.run("remember", "It pays late.", "--about", "Heronix")
    world.run("edit", "Heronix", "--split")
    assert facts(world) == [] and world.json("show", "Heronix", "--access", "private")["facts"]


def test_what_could_not_be_undone_is_refused(world, two):
    world.note("egretta", "---\nname: Egretta\n---\nA bird.")
    shelve(world, "clyde", [{"name": "kestrel", "visibility": "private"}])
    world.run("edit", "tidepool", "--merge", "Egretta")
    assert "Split it off" in world.run("edit", "tidepool", "--rename", "Egretta", status=1).stderr
    assert "stays apart" in world.run("edit", "tidepool", "--merge", "kestrel", status=1).stderr


def test_a_removed_fact_does_not_stay_as_the_summary(world):
    world.run("remember", "A wrong thing.", "--about", "Quillon")
    world.run("edit", "Quillon", "--alias", "QLN")
    world.run("remember", "--remove", "wrong thing")
    assert "wrong" not in world.run("show", "Quillon").stdout
