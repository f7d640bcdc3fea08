import hashlib
import json
import random
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from byheart.archive import salvage
from tests.support.library import in_process
from tests.support.rules import Repo
from tests.support.world import World


@pytest.fixture
def owner(world):
    for number in range(6):
        talk = world.claude(world.project("code/ledger-sync", readme="Reconciles Stripe payouts."))
        for turn in range(12):
            talk.turn(f"Request {number} {turn} é", f"Answer {turn} " + "word " * 12 * turn**2)
    world.ingest()
    return Repo(world, "", new=False)


def test_a_backup_taken_among_hooks_restores_on_another_machine(world, owner, tmp_path):
    owner.run("remember", "It runs on Fly.", "--about", "ledger-sync")
    owner.add("Never push.")
    world.config('private = ["~/personal"]')
    world.codex(world.project("personal/diary")).turn()
    with in_process(world) as server:
        world.ingest()
        server.commit(entities=[{"name": "osprey-relay", "summary": "Forwards webhooks."}])
    with ThreadPoolExecutor() as pool:
        hooks = pool.map(
            lambda _: (world.codex(world.home).turn(), world.hook("Stop", settle=False)), range(4)
        )
        world.spawn("backup", "b.zip")
        list(hooks)
    world.settle()
    with zipfile.ZipFile(world.home / "b.zip") as backup:
        files = json.loads(backup.read("backup.json"))["files"]
        assert {name: hashlib.sha256(backup.read(name)).hexdigest() for name in files} == {
            name: each["sha256"] for name, each in files.items()
        }
    other = World(tmp_path / "other")
    other.run("restore", world.home / "b.zip")
    assert "diary" not in other.names() and "diary" in other.names(access="private")
    answer = other.ask("What are ledger-sync and osprey-relay?")
    assert [
        each for each in ("Stripe payouts", "Fly", "Forwards webhooks", "Never push.") if each not in answer
    ] == []
    assert (
        other.messages()[:144] == world.messages()[:144]
        and (world.home / "b.zip").stat().st_mode & 0o777 == 0o600
    )


def test_a_restore_without_consent_or_from_a_bad_file_changes_nothing(world, owner):
    owner.run("backup", "b.zip")
    owner.run("remember", "Later.", "--about", "ledger-sync")
    whole = (world.home / "b.zip").read_bytes()
    with zipfile.ZipFile(world.write("evil.zip", whole), "w") as evil:
        evil.writestr(
            "backup.json",
            json.dumps(
                {
                    "format": 1,
                    "created": "",
                    "conversations": 0,
                    "messages": 0,
                    "files": {name: {"sha256": "", "modified": 0} for name in ("../x", "archive.db")},
                }
            ),
        )
    world.write("cut.zip", whole[:-300])
    world.write("flipped.zip", whole[:500] + b"!!" + whole[502:])
    for arguments in (
        ["b.zip"],
        *([name, "--yes"] for name in ("cut.zip", "flipped.zip", "evil.zip", "none.zip")),
    ):
        owner.run("restore", *arguments, status=1)
        assert "Later." in world.card("ledger-sync")


def test_a_backup_doesnt_overwrite_a_file_that_is_none(world, owner):
    owner.run("backup", "b.zip")
    cut = (world.home / "b.zip").read_bytes()[:-300]
    world.write("cut.zip", cut)
    owner.run("backup", "cut.zip", status=1)
    assert (world.home / "cut.zip").read_bytes() == cut


def test_a_restore_sets_the_earlier_memory_aside(world, owner):
    owner.run("backup", "b.zip")
    later = owner.json("remember", "Later.", "--about", "ledger-sync")["file"]
    assert "earlier memory is in" in owner.run("restore", "b.zip", "--yes") and "Later." not in world.card(
        "ledger-sync"
    )
    assert [path.name for path in world.home.glob(".byheart-set-aside/*/notes/facts/*")] == [
        later.rpartition("/")[2]
    ]


EMPTY_FILE = {"sha256": hashlib.sha256().hexdigest(), "modified": 0}


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        ({"format": 2, "files": "of another shape"}, "is from a newer byheart"),
        ({"messages": "many"}, "$.messages"),
        ({"files": {"archive.db": {"modified": 0}}}, "sha256"),
        ({"files": {"notes.md": EMPTY_FILE}}, "it has no archive"),
        ({"files": {"../notes.md": EMPTY_FILE, "archive.db": EMPTY_FILE}}, "is no file of a store"),
    ],
    ids=["newer", "wrong type", "missing field", "no archive", "outside the store"],
)
def test_restore_says_what_is_wrong_with_the_list_of_contents(world, stated, cause):
    contents = {"format": 1, "created": "", "conversations": 0, "messages": 0, "files": {}} | stated
    with zipfile.ZipFile(world.home / "b.zip", "w") as backup:
        backup.writestr("backup.json", json.dumps(contents))
        for name in ("archive.db", "notes.md", "../notes.md"):
            backup.writestr(name, "")
    assert cause in world.run("restore", "b.zip", "--yes", status=1).stderr
    assert list(world.home.rglob("notes.md")) == []


@pytest.mark.parametrize(
    ("start", "end", "least"),
    [(0, 0.01, 144), (0.5, 0.55, 100), (0.7, None, 60)],
    ids=["header", "middle", "cut"],
)
def test_doctor_finds_damage_and_repair_salvages_and_imports(world, owner, start, end, least):
    before, path = world.messages(), world.store / "archive.db"
    whole = path.read_bytes()
    first, last = int(len(whole) * start), int(len(whole) * (end or 0))
    path.write_bytes(damaged := whole[:first] + (b"\xff" * (last - first) + whole[last:] if end else b""))
    assert "doctor --repair" in owner.run("doctor", status=1)
    owner.run("doctor", "--repair", status=1)  # it still finds that nothing is wired
    assert int(owner.said.split()[1]) >= least and sorted(world.messages()) == sorted(before)
    assert [each.read_bytes()[100:] for each in world.home.glob(".byheart-set-aside/*/archive.db")] == [
        damaged[100:]
    ]
    assert world.query("PRAGMA integrity_check") == [("ok",)]


def test_salvage_reads_what_sqlite_reads(world, owner):
    path = world.store / "archive.db"
    with closing(sqlite3.connect(path)) as db:
        assert sorted(row for table, row in salvage.rows(path) if table == "message") == list(
            map(list, db.execute("SELECT * FROM message"))
        )


def test_salvage_survives_any_damage(world, owner):
    path, chance = world.store / "archive.db", random.Random(4)
    data = bytearray(path.read_bytes())
    for _ in range(60):
        for _ in range(40):
            data[
                chance.randrange(len(data) // 4096) * 4096
                + chance.choice((chance.randrange(24), chance.randrange(4096)))
            ] = chance.randrange(256)
        assert len(list(salvage.rows(world.write("fuzzed", bytes(data))))) < 1000


def test_what_was_made_private_since_the_backup_stays_so(world, owner):
    world.claude(world.project("code/tidepool")).turn()
    world.ingest()
    owner.run("backup", "b.zip")
    owner.run("edit", "ledger-sync", "--visibility", "private")
    world.config('private = "~/code/tidepool"')
    owner.run("restore", "b.zip", "--yes")
    assert (world.names(), world.names(access="private")) == ([], ["ledger-sync", "tidepool"])


def test_repair_leaves_no_stand_in_for_a_conversation_that_was_imported_again(world):
    for name in ("tidepool", "ledger-sync"):
        world.claude(world.project(f"code/{name}")).turn()
    world.ingest()
    with closing(sqlite3.connect(world.store / "archive.db")) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'conversation'").fetchone()
    with open(world.store / "archive.db", "rb+") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert "2 conversations and 4 messages" in world.run("doctor", "--repair", status=1).stdout


def test_an_emptied_archive_is_damage(world, owner):
    world.write(".byheart/archive.db", "")
    assert "has been emptied" in owner.run("doctor", status=1)
    owner.run("doctor", "--repair", status=1)
    assert len(world.messages()) == 144


def changed_copy(world, change):
    """Of b.zip, with a sound ZIP structure. ``change`` edits its members' bytes, and the listing of them."""
    with zipfile.ZipFile(world.home / "b.zip") as backup:
        members = {name: backup.read(name) for name in backup.namelist()}
    listing = json.loads(members.pop("backup.json"))
    change(members, listing)
    with zipfile.ZipFile(world.home / "changed.zip", "w") as copy:
        for name, content in (members | {"backup.json": json.dumps(listing)}).items():
            copy.writestr(name, content)
    return "changed.zip"


def of_a_later_format(members, listing):
    listing["format"] = 999


def without_the_archive(members, listing):
    del members["archive.db"], listing["files"]["archive.db"]


def with_a_changed_member(members, listing):
    members["archive.db"] += b"\0"


def of_a_damaged_archive(members, listing):
    whole = members["archive.db"]
    members["archive.db"] = whole[:-8192] + b"\xff" * 8192
    listing["files"]["archive.db"]["sha256"] = hashlib.sha256(members["archive.db"]).hexdigest()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (of_a_later_format, "newer byheart"),
        (without_the_archive, "has no archive"),
        (with_a_changed_member, "fails its checksum"),
        (of_a_damaged_archive, "Nothing was changed"),
    ],
)
def test_a_backup_that_cannot_be_trusted_replaces_nothing(world, owner, change, cause):
    owner.run("backup", "b.zip")
    owner.run("remember", "Later.", "--about", "ledger-sync")
    before = world.messages()
    owner.run("restore", changed_copy(world, change), "--yes", status=1)
    assert cause in owner.said
    assert "Later." in world.card("ledger-sync")
    assert world.messages() == before
    assert not (world.home / ".byheart-set-aside").exists()


def test_a_damaged_archive_doesnt_replace_a_sound_backup(world, owner):
    owner.run("backup", "b.zip")
    sound = (world.home / "b.zip").read_bytes()
    archive = world.store / "archive.db"
    archive.write_bytes(archive.read_bytes()[:-8192] + b"\xff" * 8192)
    owner.run("backup", "b.zip", status=1)
    assert "damaged" in owner.said
    assert (world.home / "b.zip").read_bytes() == sound


def test_a_backup_is_not_kept_in_the_folder_that_a_restore_replaces(world, owner):
    owner.run("backup", world.store / "b.zip", status=1)
    assert not (world.store / "b.zip").exists()


def test_what_was_switched_off_since_the_backup_stays_unrecorded(world, owner):
    owner.run("backup", "b.zip")
    conversation = world.claude(world.project("code/app")).turn("Tune the xylophone")
    world.ask("Tune the xylophone", session_id=conversation.id, env={"BYHEART_OFF": "1"})
    owner.run("restore", "b.zip", "--yes")
    world.ingest()
    assert b"xylophone" not in world.stored_bytes()


def test_access_that_was_lowered_since_the_backup_stays_so(world, owner):
    owner.run("backup", "b.zip")
    world.config('access = "public"')
    owner.run("restore", "b.zip", "--yes")
    assert world.ask("What is ledger-sync?") == world.errors() == ""
