"""The first release's stores that need more than the plain tests have."""

import json
import subprocess
from contextlib import closing

import pytest

from tests.support import format_1
from tests.support.team import POSTGRES, Postgres
from tests.support.world import BYHEART

pytestmark = pytest.mark.integration


def test_a_teams_postgres_database(world):
    if not POSTGRES:
        pytest.skip("needs Debian's postgresql")
    facts = format_1.unpack_stores(world)
    with closing(Postgres()) as postgres:
        url = postgres.database()
        restore = [f"{POSTGRES}/psql", "--set=ON_ERROR_STOP=1", "--file", world.folder / "postgres.sql", url]
        subprocess.run(restore, check=True, stdout=subprocess.DEVNULL)
        format_1.assert_the_team_is_served(world, facts["postgres"], "--database", url)


def test_an_import_goes_on_where_the_release_stopped(world):
    """A file's position is stored under its path, so the home is mounted where it was made."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("can't make a mount namespace here")
    facts = format_1.unpack_stores(world)
    (path,) = world.home.glob(f".claude/projects/*/{facts['build']}.jsonl")
    conversation = world.claude("/srv/home/code/ledger-sync")
    conversation.id, conversation.path, conversation.call_id = facts["build"], path, facts["call"]
    conversation.result("undefined symbol").assistant("It fails to link.")

    script = 'mount --bind "$0" /srv && HOME=/srv/home "$1" ingest --json'
    result = subprocess.run(
        [*unshare, "sh", "-c", script, world.folder, BYHEART], env=world.env, capture_output=True, check=True
    )
    report = json.loads(result.stdout)
    assert (report["conversations"], report["messages"], report["problems"]) == (1, 1, [])
    assert world.query("SELECT output FROM message WHERE text = 'make'") == [("undefined symbol",)]
