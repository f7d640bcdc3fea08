import time
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart.archive import store
from byheart.archive.clock import DAY, LEEWAY, TRIAL_DAYS, Clock
from byheart.library import rewriting
from byheart.privacy.forgotten import NOTHING_FORGOTTEN


@pytest.fixture
def shift_clock(monkeypatch):
    real = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: real() + days * 86_400)


@pytest.fixture
def app(world):
    world.config("retention_days = 90")
    return world.project("code/app")


def requests(world):
    return [text for kind, text in world.messages() if kind == "user"]


def test_a_clock_that_jumps_erases_nothing_though_the_archive_is_the_only_copy(world, app, shift_clock):
    conversation = world.claude(app).turn("Tune the xylophone")
    world.ingest()
    conversation.path.unlink()
    shift_clock(365)
    world.claude(app, days_ago=-365).turn("Dated next year")
    assert "retention_days spares 1 conversation" in world.run("ingest").stderr
    for days in (366, 400, 730, -4000, 0):
        shift_clock(days)
        assert requests(world) == ["Tune the xylophone", "Dated next year"]
    assert world.ingest().problems == []


def test_after_a_long_absence_old_work_expires_in_a_week_and_comes_back_if_that_was_wrong(
    world, app, shift_clock
):
    world.claude(app).title("Tuning").turn("Tune the xylophone")
    world.ingest()
    for days in range(200, 200 + TRIAL_DAYS):
        shift_clock(days)
        assert requests(world) == ["Tune the xylophone"]
    shift_clock(201 + TRIAL_DAYS)
    assert requests(world) == []
    shift_clock(0)
    assert requests(world) == ["Tune the xylophone"]
    assert world.query("SELECT title FROM conversation") == [("Tuning",)]
    assert world.run("search", "xylophone").stdout.count("xylophone")


def test_a_first_import_under_a_wrong_clock_is_made_good(world, app, shift_clock):
    conversation = world.claude(app).turn("Tune the xylophone")
    shift_clock(365)
    world.ingest()
    shift_clock(0)
    world.ingest()
    conversation.path.unlink()
    shift_clock(365)
    assert requests(world) == ["Tune the xylophone"]


def test_work_that_was_dated_by_a_slow_clock_is_kept_and_what_expired_stays_out(world, app, shift_clock):
    world.claude(app, days_ago=100).turn("Really old")
    world.claude(app).turn("Recent")
    reset = world.claude(app)
    reset.time = datetime(2001, 1, 1, tzinfo=UTC)
    reset.turn("After the battery died")
    world.ingest()
    shift_clock(-365)
    world.claude(app, days_ago=365).turn("Dated last year")
    for days in (-365, 0):
        shift_clock(days)
        assert sorted(requests(world)) == ["After the battery died", "Dated last year", "Recent"]


@pytest.mark.parametrize("by_first_release", [False, True])
def test_raising_retention_brings_back_what_it_covers_in_order(world, app, by_first_release):
    world.claude(app, days_ago=400).turn("Too old for both")
    world.claude(app, days_ago=150).turn("Left alone")
    resumed = world.claude(app, days_ago=100).turn("The beginning")
    assert requests(world) == []
    resumed.time = datetime.now(UTC)
    resumed.turn("Resumed")
    assert requests(world) == ["Resumed"]
    if by_first_release:
        with store.writing(world.locations) as archive:
            archive.db.execute("DELETE FROM fact WHERE topic IN ('expired', 'clock')")
    world.config("retention_days = 365")
    resumed.turn("The end")
    assert [text for text in requests(world) if text != "Left alone"] == [
        "The beginning",
        "Resumed",
        "The end",
    ]
    assert "Left alone" in requests(world)
    assert world.ingest().messages == 0
    world.config("")
    assert "Too old for both" in requests(world)


@given(st.lists(st.integers(-20_000, 20_000), max_size=TRIAL_DAYS))
def test_no_few_readings_move_the_time_by_more_than_a_day_each(days):
    start = 20_000 * DAY
    clock = Clock(start, start)
    for shift in days:
        clock = clock.after(start + shift * DAY)
    assert clock.surely_reached() <= start + len(days) * LEEWAY


@given(st.lists(st.integers(1, 400), min_size=20, max_size=40))
def test_a_right_clock_is_followed_however_long_the_pauses(pauses):
    clock = Clock(DAY, DAY)
    readings = []
    for pause in pauses:
        readings.append(clock.reading + pause * DAY)
        clock = clock.after(readings[-1])
    assert readings[-TRIAL_DAYS - 2] <= clock.believed <= readings[-1]


def test_the_first_and_the_latest_copies_of_a_manifest_outlast_a_clock_that_goes_back(world):
    folder = world.write("versions/29990101T000000000000Z.l5.yaml", "by hand").parent
    for number in range(25):
        rewriting.keep_version(world.write("manifest", f"copy {number}"), str(folder), NOTHING_FORGOTTEN)
    kept = [path.read_text() for path in sorted(folder.iterdir())]
    assert kept == ["by hand", *(f"copy {number}" for number in range(5, 25))]


def test_a_note_written_after_forgetting_under_a_fast_clock_is_kept(world, monkeypatch):
    name = "heron"
    world.note(name, "A bird.")
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: 4e9)
        world.run("forget", name, "--yes")
    note = world.note("later", f"---\nname: {name}\n---\nWritten since.")
    world.run("forget", "--text", "xylophone", "--yes")
    assert any("Written since." in path.read_text() for path in note.parent.iterdir())


def test_what_was_forgotten_does_not_come_back_with_what_expired(world, app):
    world.config("")
    world.claude(app, days_ago=100).turn("Tune the xylophone")
    unwanted = world.claude(app, days_ago=100).turn("Plan the takeover")
    world.claude(world.project("code/nightjar"), days_ago=100).turn("Count the plankton")
    world.ingest()
    world.run("forget", "--session", unwanted.id, "--yes")
    world.run("forget", "nightjar", "--yes")
    world.config("retention_days = 90")
    assert requests(world) == []
    world.run("forget", "--text", "xylophone", "--yes")
    world.config("")
    assert requests(world) == ["Tune the (forgotten)"]
