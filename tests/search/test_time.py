"""Which days a conversation counts on, and what becomes of times that are unknown or in the future."""

import os
import random
import re
import sqlite3
import time
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import pytest

from byheart.api import conversations, overview
from byheart.api.reader import Reader
from tests.support.library import shelve
from tests.support.page import serving

DAY = 86_400


@pytest.fixture
def app(world):
    return world.project("code/ledger-sync")


@pytest.fixture
def shift_clock(monkeypatch):
    real = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: real() + days * DAY)


def ago(days):
    return (date.fromtimestamp(time.time()) - timedelta(days)).isoformat()


def on(transcript, days_ago):
    transcript.time = datetime.fromisoformat(f"{ago(days_ago)}T12:00").astimezone(UTC)
    return transcript


def recent(world, *options):
    return [episode["session_id"] for episode in world.json("recent", "--limit", 50, *options)]


def entity(world):
    (found,) = world.entities()
    return found


def test_a_conversation_counts_on_exactly_the_days_that_it_has_messages(world, app):
    chance = random.Random(8)
    days_of = {}
    for number in range(8):
        transcript = world.claude(app)
        days_of[transcript.id] = chance.sample(range(1, 13), chance.randint(1, 4))
        for days in sorted(days_of[transcript.id], reverse=True):
            on(transcript, days).turn(f"Fix the almanac {number} {days}", f"Fixed {number} {days}.")
    world.ingest()
    for last in range(1, 13):
        first = last + chance.choice([0, 0, 1, 3])
        period = ("--period", f"{ago(first)}..{ago(last)}")
        expected = {key for key, days in days_of.items() if any(last <= day <= first for day in days)}
        assert set(recent(world, *period)) == expected
        assert {
            hit["session_id"] for hit in world.json("search", "almanac", "--limit", 99, *period)
        } == expected


def test_small_talk_counts_on_its_day_too(world, app):
    transcript = on(world.claude(app), 9).turn()
    on(transcript, 3).turn("thanks", "You're welcome.")
    world.ingest()
    assert [recent(world, "--period", ago(days)) for days in (9, 6, 3)] == [
        [transcript.id],
        [],
        [transcript.id],
    ]


def test_recall_and_the_page_leave_out_the_days_between(world, app):
    transcript = on(world.claude(app), 40).turn("Rewrite the importer", "The importer streams now.")
    on(transcript, 20).turn("Add a cache", "Cached.")
    on(transcript, 2).turn("Tidy the exporter", "Tidied.")
    world.ingest()
    for days, counts in ((40, True), (30, False), (20, True), (10, False), (2, True)):
        told = world.ask(f"what did we do on {ago(days)}?", cwd=app, session_id=f"asking-{days}")
        assert ("Rewrite the importer" in told) == counts
    with serving(world.env) as ui:
        listed = [days for days in (40, 30, 20, 10, 2) if "ledger-sync" in ui.ask("/", period=ago(days)).text]
        assert listed == [40, 20, 2]
        assert len(re.findall("<rect", ui.ask("/").text)) == 3
    reader, view = Reader(world.locations), world.view()
    (card,) = view.all_cards()
    span = conversations.span_of(f"{ago(29)}..{ago(10)}")
    assert overview.activity(reader, view, card.uid, span, 20) == [(9, "claude-code", 1)]


@pytest.mark.parametrize("period", ["..2999", "..9999", "1970", "1970..", "1960..2999", "9999d", "today"])
def test_an_unknown_time_matches_no_period(world, app, period):
    transcript = world.claude(app).turn("Fix the almanac", "Fixed.")
    transcript.path.write_text(re.sub('"timestamp": "[^"]*", ', "", transcript.path.read_text()))
    world.ingest()
    assert recent(world) == [transcript.id] and world.json("search", "almanac")
    assert recent(world, "--period", period) == []
    assert world.json("search", "almanac", "--period", period) == []


@pytest.mark.parametrize("days_ahead", [0.2, 3, 400])
@pytest.mark.parametrize("imported_between", [False, True])
def test_work_that_follows_a_conversation_from_the_future_is_the_last(
    world, app, days_ahead, imported_between
):
    world.claude(app, days_ago=-days_ahead).turn("Try the old thing", "We chose OLDWORK because it is cheap.")
    if imported_between:
        world.ingest()
    later = world.claude(app)
    later.time = datetime.now(UTC)
    later.turn("Ship the new thing", "NEWWORK")
    for _ in range(2):
        assert "NEWWORK" in world.card("ledger-sync")
        assert recent(world)[0] == later.id
        assert world.json("handoff", "ledger-sync")["episodes"][0]["session_id"] == later.id
        said = world.run("recent", "--json").stdout + world.run("show", "ledger-sync", "--json").stdout
        assert max(re.findall(r"\d{4}-\d\d-\d\d", said)) <= later.time.astimezone().date().isoformat()
        with closing(sqlite3.connect(world.store / "archive.db")) as db, db:
            db.execute("DELETE FROM episode")


def test_a_conversation_from_a_fast_clock_is_dated_by_its_import(world, app, shift_clock):
    world.claude(app, days_ago=50).turn()
    world.ingest()
    fast = world.claude(app, days_ago=-400).turn("Ship the new thing", "NEWWORK")
    assert (entity(world)["status"], entity(world)["last_touched"]) == ("active", ago(0))
    assert recent(world, "--period", "7d") == recent(world)[:1] == [fast.id]
    assert recent(world, "--period", f"{ago(-300)}..") == []
    shift_clock(60)
    assert (entity(world)["status"], entity(world)["last_touched"]) == ("dormant", ago(60))


def test_one_message_from_the_future_does_not_date_its_conversation(world, app):
    transcript = on(world.claude(app), 60).turn()
    on(transcript, -400).assistant("Still here.")
    assert (entity(world)["status"], entity(world)["last_touched"]) == ("dormant", ago(60))
    on(transcript, 5).turn("Add a cache", "Cached.")
    assert (entity(world)["status"], entity(world)["last_touched"]) == ("active", ago(5))


@pytest.mark.parametrize("source", ["commit", "memory", "manifest", "note"])
def test_nothing_else_from_the_future_dates_a_project(world, app, source):
    transcript = on(world.claude(app), 60).turn("Ship the new thing", "NEWWORK")
    future = time.time() + 400 * DAY
    if source == "commit":
        world.git(app, "init")
        world.git(app, "commit", "--allow-empty", "-m", "Travel in time", f"--date={int(future)} +0000")
    elif source == "memory":
        os.utime(
            world.write(transcript.path.parent / "memory/plan.md", "The ledger is append-only."), (0, future)
        )
    elif source == "manifest":
        session = {"date": ago(-400), "project_focus": ["ledger-sync"], "key_actions": ["Travelled"]}
        shelve(
            world, "clyde", [{"name": "ledger-sync", "last_touched": ago(-400)}], recent_sessions=[session]
        )
    else:
        world.note("ledger-sync", f"---\nlast_touched: {ago(-400)}\n---\nThe ledger is append-only.\n")
    assert (entity(world)["status"], entity(world)["last_touched"]) == ("dormant", ago(60))
    assert "NEWWORK" in world.card("ledger-sync") and ago(-400) not in world.card("ledger-sync")


@pytest.mark.parametrize("imported_before", [False, True])
def test_a_slow_clock_spoils_no_date_for_good(world, app, shift_clock, imported_before):
    older = on(world.claude(app), 20).turn("Try the old thing", "OLDWORK")
    newer = on(world.claude(app), 10).turn("Ship the new thing", "NEWWORK")
    if imported_before:
        world.ingest()
    shift_clock(-500)
    assert "NEWWORK" in world.card("ledger-sync")
    assert recent(world) == [newer.id, older.id]
    shift_clock(0)
    assert [entity(world)[key] for key in ("valid_from", "last_touched", "status")] == [
        ago(20),
        ago(10),
        "active",
    ]
    assert recent(world, "--period", ago(20)) == [older.id]
    assert world.query("SELECT * FROM fact WHERE topic = 'ahead'") == []
