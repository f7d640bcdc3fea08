"""What the refresh after a turn touches, and what it leaves alone."""

from datetime import timedelta

import pytest

from byheart.pipeline import seal, turn
from tests.pipeline.rebuilding import after_a_turn, assert_equals_a_rebuild
from tests.support.library import on_shelf


@pytest.fixture
def live(world):
    """A conversation in one of three projects, after a first refresh."""
    world.codex(world.project("code/tollgate", "Collects tolls.", git=True), days_ago=2).turn()
    world.claude(world.project("code/weighbridge", git=True), days_ago=1).turn()
    conversation = world.claude(world.project("code/ledger-sync", git=True)).turn()
    assert after_a_turn(world)
    after_a_turn(world)  # a repository that was made just before it was read is read once more
    return conversation


def stamps(world):
    files = [
        path
        for top in (world.store, world.home / "agent-library")
        for path in top.rglob("*")
        if path.is_file()
    ]
    return {path.name: path.stat().st_mtime_ns for path in files}


def written_by_a_refresh(world):
    before = stamps(world)
    assert after_a_turn(world) == ""
    return {name for name, stamp in stamps(world).items() if before.get(name) != stamp} - {"turn.seal"}


def row_ids(world):
    return {card.name: card.id for card in world.view().all_cards()}


def test_with_nothing_new_nothing_is_written(world, live):
    assert written_by_a_refresh(world) == set()


def test_a_turn_touches_only_its_own_project_and_manifest(world, live):
    before = row_ids(world)
    live.turn("Round VAT per line", "VAT is rounded per line now.")
    written = written_by_a_refresh(world)
    assert "claude-code.l5.yaml" in written and "codex.l5.yaml" not in written
    assert [name for name, row_id in row_ids(world).items() if row_id != before[name]] == ["ledger-sync"]
    assert "rounded per line" in world.ask("What is ledger-sync?")
    assert "rounded per line" in str(on_shelf(world, "claude-code")["recent_sessions"])
    assert_equals_a_rebuild(world)


def test_a_commit_by_hand_in_another_project_is_seen(world, live):
    world.commit(world.home / "code/tollgate", "Charge lorries by their axles")
    assert after_a_turn(world) == ""
    assert "Charge lorries" in world.ask("What is tollgate?")


def test_an_old_conversation_that_is_resumed_is_seen(world, live):
    old = world.codex(world.home / "code/tollgate", days_ago=5).turn()
    after_a_turn(world)
    old.time += timedelta(days=5)
    old.turn("Charge lorries by their axles", "Lorries are charged by their axles now.")
    assert after_a_turn(world) == ""
    assert "by their axles now" in world.ask("What is tollgate?")


def test_a_manifest_keeps_the_latest_500_conversations(world, live):
    folder = world.home / "code/weighbridge"
    conversations = [
        world.claude(folder, days_ago=3 + number / 50).turn(f"Fix the scale {number}")
        for number in range(630)
    ]
    after_a_turn(world)
    oldest = conversations[-1]
    oldest.time = live.time
    oldest.turn("Weigh: trailers\n- too", "Trailers are weighed: yes.\n- And\xa0more. " * 9)
    world.claude(folder).turn("Print the ticket", "The ticket is printed.")
    assert after_a_turn(world) == ""
    sessions = on_shelf(world, "claude-code")["recent_sessions"]
    assert len(sessions) == 500 and "Trailers" in str(sessions[:4]) and "ticket" in str(sessions[:4])
    assert_equals_a_rebuild(world)


def test_rows_that_an_agent_has_committed_stay(world, live):
    manifest = world.home / "agent-library/agents/claude-code.l5.yaml"
    note = "notes:\n- date: '2026-01-02'\n  text: Tolls are due monthly.\n  origin: committed\n"
    manifest.write_text(manifest.read_text() + note)
    assert after_a_turn(world)
    live.turn("Round VAT per line", "VAT is rounded per line now.")
    assert after_a_turn(world) == ""
    assert "due monthly" in manifest.read_text() and "rounded per line" in manifest.read_text()


def test_a_turn_that_reads_something_private_hides_its_conversation_at_once(world, live):
    diary = world.project("personal/diary")
    world.config('private = ["~/personal"]')
    live.turn("Round VAT per line", "VAT is rounded per line now.")
    after_a_turn(world)
    live.user("Have a look").command(f"cat {diary}/may.md", "Dear diary").assistant("Seen.")
    after_a_turn(world)
    assert "per line" not in world.ask("What is ledger-sync?") + str(on_shelf(world, "claude-code"))


def test_a_whole_refresh_follows_within_the_hour(world, live, monkeypatch):
    monkeypatch.setattr(seal, "_SECONDS_BETWEEN_WHOLE", 0)
    assert after_a_turn(world)


def test_a_refresh_that_stopped_halfway_is_followed_by_a_whole_one(world, live, monkeypatch):
    live.title("Rounding of VAT")  # which adds no message
    with monkeypatch.context() as patch:
        patch.setattr(turn, "rework", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            after_a_turn(world)
    assert after_a_turn(world)
    assert_equals_a_rebuild(world)


@pytest.mark.parametrize("name", ["carryover.db", "turn.seal", "passages.db", "index.db"])
@pytest.mark.parametrize("content", [None, b"[1, 2, 3]"])
def test_a_cache_that_is_lost_or_damaged_is_made_again(world, live, name, content):
    path = world.store / "cache" / name
    path.unlink()
    if content is not None:
        path.write_bytes(content)
    live.turn("Round VAT per line", "VAT is rounded per line now.")
    after_a_turn(world)
    assert_equals_a_rebuild(world)


def test_a_fork_gets_what_its_origin_said_even_if_that_is_imported_later(world, live):
    folder = world.home / "code/tollgate"
    origin = world.codex(folder, days_ago=1).turn()
    world.codex(folder, forked_from_id=origin.id).turn("Go on", "It is done.")
    after_a_turn(world)
    origin.user("Charge lorries by their axles").edit(folder / "axles.py").assistant(
        "Lorries are charged by axle now."
    )
    assert after_a_turn(world) == ""
    assert_equals_a_rebuild(world)
