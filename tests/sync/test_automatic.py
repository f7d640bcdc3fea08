"""Automatic sync: what it leaves unsent, and how it gathers turns."""

import os

import pytest

from byheart.pipeline import automatic_sync, syncing


@pytest.fixture
def bare(world):
    world.git(world.folder, "init", "--bare", "-b", "main", "team.git")
    return world.folder / "team.git"


@pytest.fixture
def live(world):
    world.claude(world.project("code/tollgate", "Collects tolls.", git=True)).turn()
    return world.claude(world.project("code/ledger-sync", "Reconciles payouts.", git=True)).turn()


@pytest.fixture
def exchanges(monkeypatch):
    """Each time that a remote is spoken to. Nothing waits."""
    monkeypatch.setattr(automatic_sync, "GATHER_SECONDS", 0)
    calls = []
    real = syncing.exchange_with
    monkeypatch.setattr(
        syncing, "exchange_with", lambda *given, **options: calls.append(1) or real(*given, **options)
    )
    return calls


def connect(world, bare, *options):
    world.run("remote", "add", "team", bare, "--auto", *options)
    world.hook("Stop")


def pushed(world, bare):
    return world.git(bare, "log", "--patch")


def test_a_turn_that_changes_nothing_shared_leaves_the_remote_alone(world, bare, live, exchanges):
    connect(world, bare, "--all")
    exchanges.clear()
    live.turn("Round VAT per line", "VAT is rounded per line now.")
    world.hook("Stop")
    world.ingest()
    world.hook("Stop")
    assert not exchanges
    world.write("code/tollgate/README.md", "Collects the bridge's tolls.")
    world.hook("Stop")
    assert "bridge's tolls" in pushed(world, bare)


def test_only_a_chosen_projects_turns_are_sent(world, bare, live, exchanges):
    connect(world, bare, "--project", "tollgate", "--conversations")
    exchanges.clear()
    live.turn("Round VAT per line", "VAT is rounded per line now.")
    world.hook("Stop")
    assert not exchanges
    world.claude(world.home / "code/tollgate").turn(
        "Charge lorries by axle", "Lorries are charged by axle now."
    )
    world.hook("Stop")
    assert "charged by axle" in pushed(world, bare)


def test_news_is_fetched_now_and_then(world, bare, live, exchanges):
    connect(world, bare, "--all")
    exchanges.clear()
    os.utime(world.locations.last_sync, (0, 0))
    world.hook("Stop")
    world.hook("Stop")
    assert len(exchanges) == 1


def test_a_sync_that_failed_is_tried_again(world, bare, live, exchanges):
    connect(world, bare, "--all", "--conversations")
    bare.rename(world.folder / "offline")
    live.turn("Round VAT per line", "VAT is rounded per line now.")
    world.hook("Stop")
    (world.folder / "offline").rename(bare)
    world.hook("Stop")
    assert "rounded per line" in pushed(world, bare)


def test_quick_turns_go_in_one_push(world, bare, live, monkeypatch):
    connect(world, bare, "--all", "--conversations")
    commits = int(world.git(bare, "rev-list", "--count", "main"))
    waits = []

    def more_turns_meanwhile(seconds):
        waits.append(seconds)
        for subject in ("lorries", "trailers"):
            world.claude(world.home / "code/tollgate").turn(
                f"Charge {subject}", f"The {subject} are charged now."
            )
            world.hook("Stop")

    monkeypatch.setattr(automatic_sync, "GATHER_SECONDS", 1000)
    monkeypatch.setattr(automatic_sync, "sleep", more_turns_meanwhile)
    live.turn("Round VAT per line", "VAT is rounded per line now.")
    world.hook("Stop")
    assert len(waits) == 1 and 0 < waits[0] <= 1000
    assert int(world.git(bare, "rev-list", "--count", "main")) == commits + 1
    assert all(words in pushed(world, bare) for words in ("rounded per line", "lorries are", "trailers are"))


def test_a_sync_that_was_cut_short_is_tried_again(world, bare, live, exchanges, monkeypatch):
    connect(world, bare, "--all", "--conversations")
    live.turn("Round VAT per line", "VAT is rounded per line now.")
    with monkeypatch.context() as patch:
        patch.setattr(syncing, "exchange_with", lambda *_, **__: 1 / 0)
        world.hook("Stop")
    world.hook("Stop")
    assert "rounded per line" in pushed(world, bare)
