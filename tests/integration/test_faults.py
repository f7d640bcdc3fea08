"""Whenever a command is killed or the disk is full, the store is as before it or as after it."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.rules import Repo
from tests.support.world import BYHEART, CHECKOUT, PATIENCE

pytestmark = pytest.mark.integration
COMMANDS = {
    "import": ["ingest"],
    "edit": ["edit", "ledger-sync", "--summary", "Corrected.", "--visibility", "public"],
    "forget": ["forget", "tidepool", "--yes"],
    "forget text": ["forget", "--text", "xylophone", "--yes"],
    "restore": ["restore", "../b.zip", "--yes"],
}
MOST_POINTS = 45


@pytest.fixture
def prepared(world):
    owner = Repo(world, "", new=False)
    gone = world.claude(world.project("code/ledger-sync", readme="Reconciles Stripe payouts.")).turn(
        "The only copy", "Kept " * 20_000
    )
    world.codex(world.project("code/tidepool")).turn("The xylophone")
    owner.run("export")
    gone.path.unlink()
    owner.run("backup", "../b.zip")
    owner.run("remember", "Acknowledged.", "--about", "ledger-sync")
    owner.run("remember", "A xylophone.", "--about", "tidepool")
    world.codex(world.home / "code/ledger-sync").turn("Not imported yet", "New " * 20_000)
    shutil.copytree(world.home, world.folder / "before")


def state(world):
    messages = sorted(world.messages())
    assert world.query("PRAGMA integrity_check") == [("ok",)] and ("user", "The only copy") in messages
    cards = [card.text for card in world.view(access="private").all_cards()]
    return (
        messages,
        sorted(cards),
        b"xylophone" in world.stored_bytes(),
        len(list(world.store.glob("notes/**/*.md"))),
    )


def reset(world):
    shutil.rmtree(world.home)
    shutil.copytree(world.folder / "before", world.home)
    os.chdir(world.home)


def killed_at(world, point, command):
    reset(world)
    runner = [sys.executable, CHECKOUT / "tests/support/kill_at.py", str(point), *command]
    return subprocess.run(runner, env=world.env, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_kill_at_any_point(world, prepared, name):
    reset(world)
    before = state(world)
    points = int(killed_at(world, 0, COMMANDS[name]).stdout.split()[-1])
    after, seen = state(world), []
    assert points > 10 and (before != after or name == "import")
    for point in range(1, points + 1, points // MOST_POINTS + 1):
        assert killed_at(world, point, COMMANDS[name]).returncode == -9
        seen.append(state(world))
        assert seen[-1] in (before, after), f"killed at {point} of {points}"
    assert (seen[0], seen[-1]) == (before, after)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_full_disk(world, prepared, name):
    """The store is on a small file system of its own, in a mount namespace."""
    script = """set -e; cp -a .byheart ../store; mount -t tmpfs -o size=8m none .byheart; cp -a ../store/. .byheart; rm -r ../store
        head -c $(( ($(df -k --output=avail .byheart | tail -1) - $0) * 1024 )) /dev/zero >.byheart/cache/filler
        mv .byheart/cache/filler .byheart/filler.tmp; "$@" && echo succeeded || true; rm -f .byheart/filler.tmp; cp -a .byheart ../store"""
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"], check=False).returncode:
        pytest.skip("can't make a mount namespace here")
    reset(world)
    before = state(world)
    killed_at(world, 0, COMMANDS[name])
    after, outcomes = state(world), set()
    for free in (0, 8, 40, 100, 200, 300, 450, 4000):
        reset(world)
        result = subprocess.run(
            [
                "unshare",
                "--map-root-user",
                "--mount",
                "bash",
                "-c",
                script,
                str(free),
                BYHEART,
                *COMMANDS[name],
            ],
            env=world.env,
            capture_output=True,
            text=True,
            check=True,
        )
        shutil.rmtree(world.store)
        shutil.move(world.folder / "store", world.store)
        outcomes.add(succeeded := result.stdout.endswith("succeeded\n"))
        assert succeeded or (result.stderr.count("\n") == 1 and "space" in result.stderr), result.stderr
        assert state(world) in ([after] if succeeded else [before, after])
    assert outcomes == {False, True}


_ON_A_DEAD_MOUNT = """
import ctypes, os, subprocess, sys
device = os.open("/dev/fuse", os.O_RDWR)  # which nobody ever reads
options = f"fd={device},rootmode=40000,user_id=0,group_id=0".encode()
if ctypes.CDLL(None).mount(b"away", b"nas", b"fuse", 0, options):
    sys.exit(77)
for command in ("ingest", "doctor", "edit old-site --mute", "backup memory.zip"):
    subprocess.run([sys.argv[1], *command.split()])
"""


def test_a_mount_that_never_answers(world):
    if not os.access("/dev/fuse", os.W_OK):
        pytest.skip("there is no /dev/fuse here")
    world.claude(world.project("nas/old-site", git=True)).turn()
    world.ingest()
    world.claude(world.project("code/ledger-sync")).turn("Round per line", "It rounds per line now.")
    world.lower_deadlines(FOLDER=0.5)
    command = ["unshare", "--map-root-user", "--mount", sys.executable, "-c", _ON_A_DEAD_MOUNT, BYHEART]
    result = subprocess.run(
        command, capture_output=True, text=True, check=False, timeout=PATIENCE, cwd=world.home
    )
    if result.returncode:
        pytest.skip(f"can't mount with FUSE here: {result.stderr}")
    assert "nas: it doesn't answer" in result.stdout
    assert (world.home / "memory.zip").exists()
    assert "rounds per line" in world.ask("What is ledger-sync?")
    assert world.ask("What is old-site?") == ""
