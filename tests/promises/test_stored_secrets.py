"""The passwords that the first release stored and shared are taken out by the upgrade."""

import json
import shutil

import pytest

from tests.promises.stored_secrets import TELLTALE
from tests.support import format_1


def holding_a_password(*folders):
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return sorted(path for path in files if TELLTALE.encode() in path.read_bytes().lower())


@pytest.fixture
def ours(world):
    """The folders that byheart writes in, as the release left them."""
    shutil.unpack_archive(format_1.SECRETS, world.folder)
    folders = (world.store, world.home / "agent-library")
    places = {path.relative_to(world.home).parts[1] for path in holding_a_password(*folders)}
    assert places == {"archive.db", "cache", "repositories", "versions", "withheld", "received", "agents"}
    return folders


@pytest.mark.parametrize("transcripts", ["kept", "deleted"])
def test_the_first_import_takes_them_out_of_every_file(world, ours, transcripts):
    if transcripts == "deleted":
        shutil.rmtree(world.home / ".claude/projects")
        shutil.rmtree(world.home / ".codex/sessions")
    count = len(world.query("SELECT id FROM message"))
    assert world.ingest().problems == []
    assert holding_a_password(*ours) == []
    assert len(world.messages()) == count
    assert ("user", "Reseed staging. The password for the prompt is [redacted]") in world.messages()
    assert world.json("search", "zebra")
    assert "The password for the committed row is [redacted]" in world.ask("What is vexmoor?")


def test_a_backup_brings_none_back(world, ours):
    for folder in ours:
        shutil.rmtree(folder)
    world.run("restore", world.folder / "backup.zip")
    assert world.json("search", "zebra")
    assert holding_a_password(*ours) == []


def test_the_next_sync_takes_them_off_the_remote(world, ours):
    theirs = world.folder / "theirs"
    remote = world.folder / "remote.git"
    world.git(theirs, "init", "-b", "main")
    world.commit(theirs, "As the release left it")
    world.git(world.folder, "clone", "--bare", theirs, remote)
    remotes = world.store / "remotes.json"
    remotes.write_text(remotes.read_text().replace('"/srv/remote.git"', json.dumps(str(remote))))
    assert len(holding_a_password(theirs / "agents")) > 1

    world.run("sync")
    world.git(theirs, "pull", remote)
    assert [path.name for path in holding_a_password(theirs / "agents")] == [
        "dana.l5.yaml"
    ]  # which is not ours
    assert "The password for the title is [redacted]" in world.git(theirs, "show")
    assert holding_a_password(*ours) == []
