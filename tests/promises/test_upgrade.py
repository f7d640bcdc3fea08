"""The upgrade reads again what the first release misread, and loses nothing whose transcript is gone."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.agents import stories as story
from tests.support import format_1
from tests.support.installation import CHECKOUT

MESSAGES = """SELECT session_id, kind, text, output FROM message JOIN conversation c ON c.id = conversation_id
              WHERE c.id IN (SELECT conversation_id FROM visit WHERE folder = '/srv/home/code/{}')
              ORDER BY session_id, message.id"""


def unpack(world):
    """The home as the release left it, without the transcripts of the project "deleted"."""
    for folder in filter(Path.is_dir, list(world.home.iterdir())):
        shutil.rmtree(folder)
    shutil.unpack_archive(format_1.MISREAD, world.folder)
    with closing(sqlite3.connect(world.store / "archive.db")) as db, db:
        db.execute("UPDATE source SET path = replace(path, '/srv/home', ?)", [str(world.home)])
    for path in world.home.glob(".c*/**/*.jsonl"):
        if "code/deleted" in path.read_text():
            path.unlink()


def messages(world, project):
    return world.query(MESSAGES.format(project))


def test_half_of_the_transcripts_are_gone(world):
    unpack(world)
    without_transcripts = messages(world, "deleted")
    assert len(without_transcripts) > 20
    assert story.REFUSAL not in [text for _, kind, text, _ in messages(world, "kept") if kind == "user"]
    assert world.ingest().problems == []
    upgraded = messages(world, "kept")
    assert messages(world, "deleted") == without_transcripts
    assert story.REFUSAL in [text for _, kind, text, _ in upgraded if kind == "user"]
    assert "xylophone" not in str(upgraded) and "Quokka" not in str(upgraded)

    (world.store / "archive.db").unlink()
    world.ingest()
    said = [row for row in messages(world, "kept") if row[1] in ("user", "assistant")]
    assert [row for row in upgraded if row[1] in ("user", "assistant")] == said


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5, 0.8])
def test_a_kill_midway(world, share):
    def run(point):
        unpack(world)
        command = [sys.executable, CHECKOUT / "tests/support/kill_at.py", str(point), "ingest"]
        return subprocess.run(command, env=world.env, capture_output=True, text=True, check=False)

    points = int(run(0).stdout.split()[-1])
    expected = messages(world, "kept"), messages(world, "deleted")
    assert run(int(points * share)).returncode == -9
    assert world.ingest().problems == []
    assert (messages(world, "kept"), messages(world, "deleted")) == expected
    assert world.json("search", "Firebird")
