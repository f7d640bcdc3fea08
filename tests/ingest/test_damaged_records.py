"""What the archive keeps only to save work is made again when it is damaged."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from byheart.archive import conversations, records, store
from byheart.knowledge.digests import digest_of
from byheart.projects.sites import Site

REMOTE = "git@example.com:acme/app.git"


@pytest.fixture
def app(world):
    return world.project("code/app", readme="# app\n\nReconciles the payouts.", remote=REMOTE)


def alter(world, statement, *parameters):
    with closing(sqlite3.connect(world.store / "archive.db")) as db, db:
        assert db.execute(statement, parameters).rowcount


def facts(world, topic):
    return [json.loads(value) for (value,) in world.query("SELECT value FROM fact WHERE topic = ?", topic)]


@pytest.mark.parametrize("damage", ["{junk", "[1, 2]", '{"commits": [["only a subject"]]}'])
def test_a_site_and_a_survey(world, app, damage):
    world.claude(app).turn()
    card = world.card("app")
    before = facts(world, "site"), facts(world, "survey")
    alter(world, "UPDATE fact SET value = ? WHERE topic IN ('site', 'survey')", damage)
    assert world.card("app") == card
    assert (facts(world, "site"), facts(world, "survey")) == before


def test_a_site_and_a_survey_are_stored_as_in_the_first_release(world, app):
    world.claude(app).turn()
    world.ingest()
    committed = int(world.git(app, "log", "--format=%at")) * 1000
    assert facts(world, "site") == [[str(app), str(app), "example.com/acme/app", True]]
    assert facts(world, "survey")[0]["commits"] == [["Start app", "commit", committed]]


@pytest.mark.parametrize(
    "damaged_state", ["''", "'{junk' || state", "replace(state, 'opened', 'other')", "state || 'junk'"]
)
def test_the_place_in_a_transcript(world, app, damaged_state):
    transcript = world.claude(app).turn("Fix the build", "Fixed.")
    before = world.messages("conversation_id, text")
    alter(world, f"UPDATE source SET state = {damaged_state}")
    transcript.user("Now ship it")
    assert world.ingest().problems == []
    assert world.messages("conversation_id, text") == [*before, (1, "Now ship it")]


@pytest.mark.parametrize("damage", ["{junk", "[]", '{"request": 5}', '{"decisions": {"Use uv.": []}}'])
@pytest.mark.parametrize("goes_on", [False, True])
def test_a_digest(world, app, damage, goes_on):
    transcript = world.claude(app).turn("Fix the build", "Fixed.").turn("Now ship it", "Shipped.")
    world.ingest()
    alter(world, "UPDATE episode SET digest = ?", damage)
    if goes_on:
        transcript.assistant("Shipped.")
    assert "Shipped." in world.card("app")
    ((digest,),) = world.query("SELECT digest FROM episode")
    assert json.loads(digest)["request"] == "Fix the build"


def test_a_reader_takes_a_damaged_digest_for_an_empty_one(world, app):
    transcript = world.claude(app).turn()
    world.ingest()
    alter(world, "UPDATE episode SET digest = '{junk'")
    with store.reading(world.locations) as archive:
        (conversation,) = conversations.load(archive)
        episode = digest_of(archive, conversation).episode(conversation)
    assert (episode.session_id, episode.request) == (transcript.id, "")


def test_a_damaged_digest_still_leaves_its_conversation_private(world):
    world.config('private = ["~/secret"]\n')
    world.claude(world.home).user("Tidy up the payroll").edit(f"{world.home}/secret/pay.py")
    world.ingest()
    alter(world, "UPDATE episode SET digest = '{junk'")
    world.ingest()
    ((conversation_id, session_id),) = world.query("SELECT id, session_id FROM conversation")
    assert world.view(access="team").owner_of(conversation_id, session_id) is None
    assert world.view(access="private").owner_of(conversation_id, session_id) == ""


def test_a_site_with_undecodable_bytes_in_its_path_is_not_taken_for_damaged():
    site = Site.at(os.fsdecode(b"/code/caf\xe9"))
    assert records.decode(json.dumps(site), Site) == site
