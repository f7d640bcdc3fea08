"""Whatever a user stored with the first release keeps opening."""

import hashlib
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest

from tests.support import format_1
from tests.support.library import on_shelf
from tests.support.rules import Repo

WAYS = ["in place", "restored"]
SAID = """SELECT agent, session_id, parent, title, started, ended, kind, time, text, label, ok, exit_code, output
          FROM message JOIN conversation c ON c.id = conversation_id ORDER BY message.id"""
VISITED = "SELECT conversation_id, folder, branch, remote FROM visit ORDER BY id"


def test_the_files_are_as_the_release_made_them():
    digests = [
        hashlib.sha256(path.read_bytes()).hexdigest()[:16]
        for path in (format_1.BACKUP, format_1.STORES, format_1.SECRETS, format_1.MISREAD)
    ]
    assert digests == ["ac0b69f8aaebee23", "1981ced68a12e637", "1da85142b30b2c0c", "0922b85e8d9b0e76"]


def rows_in(backup, folder, query):
    """As SQLite reads them from a backup's archive, without byheart."""
    with zipfile.ZipFile(backup) as members:
        path = members.extract("archive.db", folder / "as-stored")
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


# format-1.zip


@pytest.fixture(params=WAYS)
def small_store(request, world):
    if request.param == "restored":
        world.run("restore", format_1.BACKUP)
    else:
        shutil.unpack_archive(format_1.BACKUP, world.store)
    world.ingest()


def test_every_row_and_file_of_the_backup_is_kept(world, small_store):
    assert len(world.query(SAID)) == 13
    for query in (SAID, VISITED):
        assert world.query(query) == rows_in(format_1.BACKUP, world.folder, query)
    with zipfile.ZipFile(format_1.BACKUP) as members:
        for name in members.namelist():
            if name.startswith(("notes/", "rules/")):
                assert (world.store / name).read_bytes() == members.read(name)
    assert world.ingest().problems == []


def test_its_cards_have_their_summaries_work_notes_and_rules(world, small_store):
    answer = world.ask("What are lsync and Dana Okafor?")
    expected = [
        "Reconciles Stripe",
        "Import March again",
        "It runs on Fly.",
        "Our contact",
        "HARD: Never force-push.",
    ]
    assert [text for text in expected if text not in answer] == []
    assert "Heroku" in world.run("show", "lsync", "--as-of", "2026-02-01").stdout
    assert Repo(world, "", new=False).refusal(command="git push --force")


def test_its_conversations_are_searched_and_the_private_one_stays_hidden(world, small_store):
    assert world.names() == ["Dana Okafor", "ledger-sync", "photo_dedupe"]
    assert [len(world.json("recent", "--access", level)) for level in ("team", "private")] == [3, 4]
    assert world.json("search", "sharpness")
    assert not world.json("search", "graph")


def test_it_takes_new_work_without_what_was_forgotten(world, small_store):
    world.codex(world.project("code/new")).turn("Ask Zanzibar Quokka", "Asked.")
    assert world.messages()[13:] == [("user", "Ask (forgotten)"), ("assistant", "Asked.")]
    assert b"Quokka" not in world.stored_bytes()


# format-1-stores.zip: a whole home, with its caches, its library and the agents' files.


@pytest.fixture
def facts(world):
    return format_1.unpack_stores(world)


@pytest.fixture(params=WAYS)
def whole_store(request, world, facts):
    if request.param == "restored":
        shutil.rmtree(world.store)
        shutil.rmtree(world.home / "agent-library")
        world.run("restore", world.folder / "backup.zip")
    assert world.ingest().problems == []


def test_reading_the_transcripts_again_adds_nothing_and_brings_back_nothing(world, whole_store):
    assert world.query(SAID) == rows_in(world.folder / "backup.zip", world.folder, SAID)
    stored = world.stored_bytes().lower()
    # A forgotten project, conversation and phrase; a conversation that was switched off; an excluded folder.
    assert [
        word for word in (b"plankton", b"xylophone", b"quokka", b"marimba", b"reactor") if word in stored
    ] == []


def test_episodes_memories_and_facts_are_told(world, whole_store):
    (episode,) = world.json("recent", "--agent", "codex")
    assert (episode["title"], episode["todos"], episode["commits"]) == (
        "Money",
        ["Backfill"],
        ["Store cents"],
    )
    assert "integer cents" in episode["decisions"][0]["text"]
    assert episode["corrections"][0]["text"] == "No, use pnpm, not npm."
    assert world.json("read", episode["session_id"])["sub_agents"]
    assert world.json("search", "walrus")
    assert '"It runs on Fly." (noted by codex' in world.ask("What is ledger-sync?")


def test_committed_withheld_and_received_rows_keep_their_levels(world, whole_store):
    assert world.names() == ["harrowby", "ledger-sync", "vexmoor"]
    assert world.names(access="private") == [
        "acme",
        "diary",
        "harrowby",
        "ledger-sync",
        "ostrakon",
        "vexmoor",
    ]
    world.run("export")
    exported = on_shelf(world, "codex")
    assert sorted(row["name"] for row in exported["known_entities"]) == ["ledger-sync", "vexmoor"]
    assert exported["agent"]["role_narrative"] == "Tester."


def test_the_remotes_keep_what_was_chosen_for_them(world, whole_store):
    keys = ("name", "url", "kind", "level", "projects", "all", "conversations", "as")
    assert [[remote[key] for key in keys] for remote in world.json("remote", "list")] == [
        ["mine", "/srv/remote.git", "git", "team", ["ledger-sync"], False, True, "laptop"],
        ["team", "https://team.invalid", "server", "public", [], True, False, "laptop"],
    ]
    (planned,) = world.json("sync", "mine", "--dry-run")
    assert {row["name"] for sent in planned["manifests"] for row in sent["known_entities"]} == {"ledger-sync"}


def test_what_was_forgotten_can_be_lifted(world, facts):
    world.run("forget", "--session", facts["forgotten"], "--lift")
    world.run("forget", "nightjar", "--lift")
    assert {("user", "Tune the xylophone"), ("user", "Count the plankton")} <= set(world.messages())


def test_the_hook_replaces_the_old_caches(world, facts):
    world.hook("SessionStart")
    assert "Reconciles Stripe payouts." in world.ask("What is ledger-sync?", session_id="new")
    world.ask("Add a column to it", session_id="told")
    assert [line for line in world.errors().splitlines() if "a refresh was requested" not in line] == []
    assert world.json("why")[-1]["recognised"][0]["name"] == "ledger-sync"


def folder_name(path):
    """How the release named a repository's state after its path."""
    return hashlib.blake2b(str(path).encode(), digest_size=12).hexdigest()


@pytest.fixture
def repo(world, facts):
    """The repository, with its state filed under the path that it has here."""
    repo = Repo(world)
    (state,) = (world.store / "repositories").iterdir()
    (tasks,) = state.glob("tasks-*")
    tasks.rename(state / f"tasks-{folder_name(repo.folder)}")
    state.rename(state.with_name(folder_name(repo.folder / ".git")))
    return repo


def test_trusted_rules_hold_and_a_proposal_waits(repo):
    assert "Never push." in repo.refusal(command="git push")
    assert len(repo.in_force()) == 4
    drafts = [rule["sentence"] for rule in repo.json("rules", "list", "--all") if rule["status"] == "draft"]
    assert drafts == ["Squash merges."]


def test_a_task_goes_on(repo):
    task = repo.json("task", "status")
    contracts = {contract["sentence"]: contract for contract in task["contracts"]}
    assert task["task"] == "euros"
    assert {sentence: contract["state"] for sentence, contract in contracts.items()} == {
        "Never push.": "met",
        "The tests pass.": "open",
        "Explain why.": "met",
        "Ask Ana.": "waived",
    }
    assert contracts["The tests pass."]["checks"][0]["output"] == "3 failed"


def test_a_teams_folder(world, facts):
    format_1.assert_the_team_is_served(world, facts["folder"], "--library", world.folder / "team")


@pytest.mark.parametrize(
    ("name", "command"), [("forgotten.json", ["ingest"]), ("remotes.json", ["sync", "--dry-run"])]
)
def test_a_file_of_a_later_format_is_refused_and_left_alone(world, facts, name, command):
    path = world.store / name
    later = json.dumps(json.loads(path.read_text()) | {"format": 999})
    path.write_text(later)
    assert "newer byheart" in world.run(*command, status=1).stderr
    assert path.read_text() == later


def test_a_restriction_covers_what_the_releases_archive_read(world, small_store):
    ((session,),) = world.query(
        "SELECT session_id FROM conversation c JOIN message ON c.id = conversation_id WHERE kind = 'edit' LIMIT 1"
    )
    ((edited,),) = world.query("SELECT text FROM message WHERE kind = 'edit' LIMIT 1")
    world.run("read", session)
    world.config(f'private = ["{edited}"]')
    world.run("read", session, status=1)
    world.run("read", session, "--access", "private")
