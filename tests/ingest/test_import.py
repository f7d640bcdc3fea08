import os
import random
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from byheart.archive import schema
from byheart.ingest import lines
from byheart.locations import Locations
from byheart.pipeline.refresh import refresh
from tests.support.secrets import SECRETS
from tests.support.world import BYHEART

CONTENT = """SELECT agent, session_id, title, started, ended, kind, time, text, ok, exit_code, output
             FROM message JOIN conversation c ON c.id = conversation_id ORDER BY agent, session_id, time, kind, text"""


def archived(home):
    """Import into the store at ``home``, and return all that it then holds."""
    refresh(Locations(str(home)))
    with closing(sqlite3.connect(home / "archive.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        return db.execute(CONTENT).fetchall()


def cards(home):
    with closing(sqlite3.connect(home / "cache" / "index.db")) as db:
        return sorted(db.execute("SELECT card FROM entity"))


@pytest.mark.parametrize("agent", ["claude", "codex", "older codex"])
def test_reading_in_any_pieces_equals_reading_at_once(world, tmp_path_factory, agent):
    folder = world.project("code/app")
    talk = world.claude(folder) if agent == "claude" else world.codex(folder, paginated=agent == "codex")
    talk.user("Fix the build 🙂").command("make", "no", 2).edit("/x/a").todos(Ship="pending").assistant(
        "Fixed."
    )
    talk.user("Now commit it all").command("git commit", "[main 1234567] Fix the build").assistant(
        "Committed."
    ).turn("thanks", "Welcome.")
    whole = talk.path.read_bytes()
    fresh = archived(world.store)

    @settings(max_examples=12)
    @given(st.lists(st.integers(0, len(whole)), min_size=2, max_size=6))
    def in_pieces(cuts):
        home = tmp_path_factory.mktemp("store")
        for cut in sorted(cuts):
            talk.path.write_bytes(whole[:cut])
            assert refresh(Locations(str(home))).problems == []
        talk.path.write_bytes(whole)
        assert archived(home) == fresh
        assert cards(home) == cards(world.store)

    in_pieces()


def test_a_file_rewritten_in_place_adds_what_is_new_and_loses_nothing(world):
    talk = (
        world.claude(world.project("code/app")).turn("Say it in red", "It is red.").turn("And now?", "Yes.")
    )
    before = world.messages()
    talk.path.write_bytes(talk.path.read_bytes().replace(b"is red", b"is tan"))
    talk.user("Appended as well")
    assert world.messages() == [*before, ("assistant", "It is tan."), ("user", "Appended as well")]


def test_a_transcript_that_shrinks_or_vanishes_removes_nothing(world):
    talk = world.claude(world.project("code/app")).turn()
    before, card = world.messages(), world.card("app")
    talk.path.write_text("")
    assert world.messages() == before
    talk.path.unlink()
    assert (world.messages(), world.card("app")) == (before, card)


def test_bad_lines_are_counted_and_the_rest_is_imported(world):
    talk = world.claude(world.project("code/app")).raw("\ufeff").user("first")
    talk.raw('{"type": "user", "mess\n').raw(b"\x00\xff\xfe\n").raw("[1]\n\n").raw("[" * 100_000 + "\n")
    talk.user("x" * 3_000_000).user("lone \ud83d surrogate").raw(
        b'{"type":"user","message":{"content":"bad \xff byte"}}\r\n'
    )
    result = world.run("ingest")
    assert f"{talk.path}: 4 bad lines skipped" in result.stderr
    assert [text for _, text in world.messages()] == [
        "first",
        "x" * 3_000_000,
        "lone \ufffd surrogate",
        "bad \ufffd byte",
    ]
    assert "4 bad lines" in world.run("doctor", status=1).stdout


def test_a_line_over_the_limit_costs_that_line(world, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 1000)
    world.claude(world.project("code/app")).user("before").user("x" * 3_000_000).user("after")
    assert "1 bad line " in world.ingest().problems[0].reason
    assert world.messages() == [("user", "before"), ("user", "after")]


def test_a_file_that_cannot_be_read_is_named_and_tried_again(world):
    talk = world.claude(world.project("code/app")).turn()
    pipe = talk.path.with_name("pipe.jsonl")
    os.mkfifo(pipe)
    assert f"Skipped {pipe}: it is not a regular file" in world.run("ingest").stderr
    pipe.unlink()
    pipe.write_text('{"type":"user","message":{"content":"now readable"}}\n')
    assert ("user", "now readable") in world.messages()


@pytest.mark.integration
def test_a_kill_at_any_moment_loses_nothing(world):
    for number in range(6):
        talk = (world.claude if number % 2 else world.codex)(world.project(f"code/app{number}"))
        for turn in range(6):
            talk.user(f"Request {turn} of many").command(f"step {turn}", "out", turn % 2).assistant(
                f"Answer {turn}."
            )
    clean = archived(world.folder / "clean")
    # Each run kills itself at a later call of our code, with small batches so that there are many commits.
    script = """if True:
        import os, sys
        from byheart.ingest import transcripts
        from byheart.pipeline import refresh
        from byheart.locations import Locations
        transcripts.BATCH_BYTES, left = 3000, int(sys.argv[1])
        def count(frame, event, argument):
            global left
            left -= "byheart" in frame.f_code.co_filename
            if left < 0:
                os.kill(os.getpid(), 9)
        sys.setprofile(count)
        refresh.refresh(Locations())"""
    world.leave_unmeasured()
    chance, kills = random.Random(1), 0
    while (
        subprocess.run(
            [sys.executable, "-c", script, str(chance.randint(1500 * kills, 1500 * (kills + 1)))], check=False
        ).returncode
        == -signal.SIGKILL
    ):
        kills += 1
    assert kills >= 6
    assert archived(world.store) == clean
    assert cards(world.store) == cards(world.folder / "clean")


def test_sixteen_processes_create_and_write_one_store(world):
    processes = []
    for number in range(16):
        world.claude(world.project(f"code/app{number}")).turn()
        processes.append(
            subprocess.Popen([BYHEART, "ingest"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        )
    for process in processes:
        said = process.communicate()[1].splitlines()
        assert process.returncode == 0
        assert all(line.startswith(b"byheart: waiting for another process") for line in said)
    assert world.query("SELECT count(*) FROM message") == [(32,)]


def test_a_newer_archive_is_refused_and_left_alone(world):
    world.ingest()
    world.query(f"PRAGMA user_version = {len(schema.MIGRATIONS) + 1}")
    before = (world.store / "archive.db").read_bytes()
    assert "Upgrade byheart" in world.run("ingest", status=1).stderr
    assert (world.store / "archive.db").read_bytes() == before


def test_a_damaged_archive_is_named_and_left_alone(world):
    path = world.write(".byheart/archive.db", "not a database " * 100)
    assert f"{path} is damaged" in world.run("ingest", status=1).stderr
    assert path.read_text() == "not a database " * 100


def test_secrets_reach_no_byte_that_we_write_or_print(world):
    everything = "\n\n".join(text for text, _ in SECRETS)
    token = SECRETS[2][0]
    remote = f"https://deploy:{token}@example.com/acme/app.git"
    folder = world.project("code/app", readme=f"# app\n\nLog in with {token} to use it.", remote=remote)
    world.commit(folder, f"Rotate {token}")
    world.note("app", f"---\naliases: [{token}]\npinned: true\n---\nUse {token} here.")
    world.write(".codex/memories/MEMORY.md", f"# x\napplies_to: cwd={folder}\n\n{everything}")
    for talk in (
        world.claude(folder, branch=token),
        world.codex(folder, remote=remote),
        world.codex(folder, paginated=False),
    ):
        talk.user(everything).title(f"Rotate {token}").todos(**{f"Revoke {token}": "pending"}).edit(
            f"/x/{token}"
        )
        for text, _ in SECRETS:
            talk.command(text, text)
        talk.assistant(f"It was {token}.\n\n{everything}").raw(f"bad line {token}\n")
    world.write(talk.path.with_name(f"{token}.jsonl"), "junk\n")
    printed = [
        world.run(*command)
        for command in (["setup", "--yes"], ["list", "--json"], ["show", "app"], ["context"])
    ]
    printed.append(world.run("doctor", status=1))
    world.run_hook(f"junk {token}".encode())
    injected = world.ask(f"What do you know about app? {token}", session_id=token)
    assert "[redacted]" in injected
    seen = (
        world.stored_bytes()
        + "".join(each.stdout + each.stderr for each in printed).encode()
        + injected.encode()
    )
    assert [text for text, secret in SECRETS if secret.encode() in seen] == []
