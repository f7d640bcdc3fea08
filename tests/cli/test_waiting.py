"""A command that has to wait for another process says so."""

import subprocess

import pytest

from byheart.locks import Lock
from tests.support.world import BYHEART


@pytest.mark.parametrize("command", ["ingest", "backup memory.zip"])
def test_a_command_that_waits_for_the_lock_says_so_once(world, command):
    world.claude(world.project("code/ledger-sync")).turn()
    world.ingest()
    with Lock(world.locations.write_lock):
        process = subprocess.Popen(
            [BYHEART, *command.split()],
            cwd=world.home,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        said = process.stderr.readline()
    assert "waiting for another process" in said and "write.lock" in said
    assert "waiting" not in "".join(process.communicate())
    assert process.returncode == 0
