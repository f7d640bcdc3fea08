import os
import shutil
import time

import pytest


@pytest.fixture
def ledger(world):
    folder = world.project("code/ledger-sync", readme="# ledger-sync\n\nWhat the README says it is.")
    world.claude(folder).turn()
    return folder


def test_a_note_outranks_what_was_inferred(world, ledger):
    world.note(
        "Ledger Sync",
        "---\naliases: lsync, books\ntags: [billing]\n---\nWhat I say it is.\n\nDeploys on Fridays.",
    )
    (entity,) = world.entities()
    assert (entity["name"], entity["summary"], entity["aliases"], entity["tags"]) == (
        "ledger-sync",
        "What I say it is.",
        ["lsync", "books"],
        ["billing"],
    )
    assert 'Note: "Deploys on Fridays." (the user\'s note' in world.card("lsync")


def test_a_note_adds_an_entity_of_any_type(world):
    world.note(
        "people/x",
        "---\nname: 2048\ntype: customer\nsummary: Pays late: always\nvalid_from: 2026-01-05\n---\n",
    )
    (entity,) = world.entities()
    assert [entity[key] for key in ("name", "type", "summary", "valid_from", "path")] == [
        "2048",
        "customer",
        "Pays late: always",
        "2026-01-05",
        None,
    ]


def test_a_note_renames_the_project_at_its_path_and_deleting_it_undoes_that(world, ledger):
    note = world.note("x", "---\nname: Books\npath: ~/code/ledger-sync\n---\n")
    assert [(each["name"], each["aliases"]) for each in world.entities()] == [("Books", ["ledger-sync"])]
    note.unlink()
    assert world.names() == ["ledger-sync"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_note_as_windows_saves_it(world, encoding):
    world.note("x", "---\r\nName: Café Noir\r\naliases:\r\n\t- noir\r\n---  \r\nA shop.\r\n".encode(encoding))
    assert [(each["name"], each["aliases"], each["summary"]) for each in world.entities()] == [
        ("Café Noir", ["noir"], "A shop.")
    ]


def test_a_bad_field_costs_that_field(world):
    note = world.note("Tide", "---\nvalid_to: 2026-13-45\naliases: {a: b}\n---\nPools.")
    assert [(problem.path, problem.reason.split()[0]) for problem in world.ingest().problems] == [
        (str(note), "valid_to"),
        (str(note), "aliases"),
    ]
    assert world.entities()[0]["summary"] == "Pools."


@pytest.mark.parametrize(
    "header",
    [
        "visibility: privat",
        "visibility: private\naliases: [open",
        "tags: [Financial]\nvisibility: public",
        "tags: #nda",
        "private: true",
    ],
)
def test_a_note_that_may_mean_private_is_taken_so(world, ledger, header):
    world.note("ledger-sync", f"---\n{header}\n---\n")
    assert world.names() == []
    assert world.names(access="private") == ["ledger-sync"]


def test_an_overlay_is_registered_and_read_from_then_on(world, ledger):
    world.config("# my comment\nhot_cache_tokens = 600\n")
    world.write(
        "brain/PROJECTS/ledger-sync/OVERVIEW.md",
        "# Overview\n\nAs the brain has it.\n\n## Status\n\nActive; v1 was archived 2025-01-01.",
    )
    world.write(
        "brain/PROJECTS/Gamma/OVERVIEW.md",
        "# Gamma\n\nStarted 2025-02-02.\n\n## Status\n\n**Archived** on 2026-04-14.",
    )
    undated = world.write(
        "brain/PROJECTS/Delta/OVERVIEW.md", "A trial.\n\n## Status: Canceled\n\n## Links\n\n2020-01-01"
    )
    os.utime(undated, (time.mktime((2026, 3, 9, 12, 0, 0, 0, 0, -1)),) * 2)
    world.write(
        "brain/LOG/2026-04-01-pc.md",
        "# Log\n\n## Gamma\n\n- Gave up on the microphone\n\n## Other\n\n- Lunch",
    )
    world.run("ingest", "--overlay", "brain")
    world.run("ingest", "--overlay", "brain")
    config = (world.store / "config.toml").read_text()
    assert config.startswith("# my comment\n")
    assert config.count("brain") == 1
    found = {each["name"]: (each["status"], each.get("valid_to")) for each in world.entities()}
    assert found == {
        "ledger-sync": ("active", None),
        "Gamma": ("archived", "2026-04-14"),
        "Delta": ("archived", "2026-03-09"),
    }
    assert "As the brain has it." in world.card("ledger-sync")
    assert world.card("Gamma").endswith('Milestones: 2026-04-01 log "Gave up on the microphone"')


@pytest.mark.parametrize("correction", [("--alias", "egret"), ("--merge", "bittern")])
def test_a_card_does_not_repeat_its_summary_as_a_note(world, correction):
    world.write("brain/PROJECTS/heron/OVERVIEW.md", "Counts fish.\n\nUses sonar.")
    world.note("bittern", "Counts fish.")
    world.run("ingest", "--overlay", "brain")
    world.run("edit", "heron", *correction)
    card = world.card("heron")
    assert card.count("Counts fish.") == 1
    assert 'Note: "Uses sonar."' in card


def test_a_folder_that_is_no_overlay_is_refused(world, ledger):
    assert "has no PROJECTS/ or LOG/" in world.run("ingest", "--overlay", ledger, status=1).stderr
    assert "is not a folder" in world.run("ingest", "--overlay", "missing", status=1).stderr


def test_a_note_that_cannot_be_read_keeps_its_subject_private(world, ledger):
    note = world.note("ledger-sync", "Too long. " * 1_000_000)
    assert [problem.path for problem in world.ingest().problems] == [str(note)]
    assert world.names() == []


@pytest.mark.parametrize(
    "content",
    [
        "---\nname: café\nvisibility: private\n---\n".encode() + "Déjà vu.".encode("cp1252"),
        "---\nname: café\nvisibility: private\n---\nТайна.".encode("utf-16-le"),
    ],
    ids=["mixed", "unmarked UTF-16"],
)
def test_a_note_whose_encoding_is_in_doubt_keeps_what_it_names_private(world, content):
    world.claude(world.project("code/café")).turn()
    world.note("x", content)
    assert (world.names(), world.names(access="private")) == ([], ["café"])
    assert "save it as UTF-8" in world.ingest().problems[0].reason


def test_editing_a_note_that_lacks_its_closing_fence_keeps_it_private(world, ledger):
    world.note("ledger-sync", "---\nvisibility: private\n\nUnannounced.")
    world.run("edit", "ledger-sync", "--alias", "books")
    assert (world.names(), world.names(access="private")) == ([], ["ledger-sync"])


def test_a_secret_behind_a_markdown_escape_is_redacted(world):
    world.note("Tide", "The token is ghp\\_" + "aB3" * 12)
    assert world.entities()[0]["summary"] == "The token is [redacted]"


def test_a_note_on_an_excluded_folder_is_not_cached(world):
    world.config('exclude = ["~/secret"]\noverlays = ["~/brain"]')
    world.write("brain/PROJECTS/heron/OVERVIEW.md", "---\npath: ~/secret\n---\nA xylophone.")
    world.write("brain/PROJECTS/egret/OVERVIEW.md", "Counts fish.")
    assert world.names() == ["egret"]
    assert b"xylophone" not in world.stored_bytes()


def test_a_refresh_that_finds_nothing_new_loads_no_parser_and_knows_the_same(world, ledger):
    world.config('private = ["~/personal"]\noverlays = ["~/brain"]')
    world.note("Tide", "---\nvalid_to: never\naliases: [ebb]\n---\nPools.")
    world.write("brain/PROJECTS/heron/OVERVIEW.md", "Counts fish.")
    world.write("brain/PROJECTS/heron/LOG/2026-04-02.md", "- Bought sonar")
    world.write("brain/LOG/2026-04-01.md", "- Started heron")
    world.codex(world.project("code/bare")).turn()
    memory = f".claude/projects/{str(world.home / 'code/bare').replace('/', '-').replace('_', '-')}/memory/MEMORY.md"
    world.write(memory, "# Bare\n\nSorts the day's post.")
    world.run("remember", "It runs nightly.", "--about", "ledger-sync")
    shutil.rmtree(world.store / "cache")
    problems, entities = world.ingest().problems, world.entities()
    world.at_startup("import sys\nsys.modules.update(charset_normalizer=None, markdown_it=None, yaml=None)")
    assert problems[0].reason in world.spawn("ingest").stderr
    assert world.entities() == entities
    assert "Sorts the day's post." in world.card("bare")
    assert "Bought sonar" in world.card("heron") and "Started heron" in world.card("heron")
