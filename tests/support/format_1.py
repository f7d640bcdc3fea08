"""What the first release stored. The files are never made again: every later release has to open them."""

import json
import shutil
from contextlib import closing

from tests.support.installation import CHECKOUT
from tests.support.team import Server

BACKUP = CHECKOUT / "tests/owner/format-1.zip"
# Made by tests/promises/stores.py, in /srv.
STORES = CHECKOUT / "tests/owner/format-1-stores.zip"
# Made by tests/promises/stored_secrets.py.
SECRETS = CHECKOUT / "tests/owner/format-1-secrets.zip"
# Made by tests/promises/misread.py.
MISREAD = CHECKOUT / "tests/owner/format-1-misread.zip"


def unpack_stores(world):
    """Make it the world's home. Returns its session ids, and the members' tokens by kind of database."""
    shutil.unpack_archive(STORES, world.folder)
    return json.loads((world.folder / "facts.json").read_text())


def assert_the_team_is_served(world, tokens, *store):
    """With its members, their levels, manifests, index and log; and it can still be written to."""
    members = world.json("member", "list", *store)
    assert [(member["name"], member["level"], bool(member["revoked"])) for member in members] == [
        ("ana", "team", False),
        ("gone", "team", True),
        ("pat", "public", False),
    ]
    log = world.json("member", "audit", "ana", *store)
    assert ("put", "ana/clyde") in [(line["action"], line["subject"]) for line in log]

    with closing(Server(world.env, *store)) as server:

        def call(member, tool, **arguments):
            return server.call(tokens[member], tool, **arguments)[1]

        (osprey,) = call("ana", "find_entity", name="hookpipe")["matches"]
        assert osprey["summaries"] == {"clyde@ana": "Forwards webhooks."}
        assert call("ana", "search_federation", query="Kafka")["total_matches"] == 2
        assert call("pat", "find_entity", name="hookpipe")["matches"] == []
        assert call("pat", "find_entity", name="tidepool")["matches"]
        assert server.ask(tokens["gone"], "GET", "/v1/manifests")[0] == 401
        assert len(server.ask(tokens["ana"], "GET", "/v1/manifests/ana/clyde")[1]["known_entities"]) == 2
        commit = call("ana", "commit_to_federation", agent_id="clyde", entities=[{"name": "vexmoor"}])
        assert commit["total_entities"] == 3
