"""What the refresh after a turn touches, and what it leaves alone."""

from datetime import timedelta

import pytest

from byheart.ingest import transcripts
from byheart.locations import Locations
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
@pytest.mark.parametrize("content", [None, b"[1, 2, 3, 4]"])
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


def test_a_project_that_is_moved_into_a_private_folder_is_hidden_at_once(world, live):
    world.config('private = ["~/personal"]')
    moonshot = world.project("code/moonshot", "Rockets.")
    world.claude(moonshot).turn()
    for _ in range(2):
        after_a_turn(world)
    moonshot.symlink_to(moonshot.rename(world.project("personal") / "moonshot"))
    after_a_turn(world)
    assert "moonshot" not in str(on_shelf(world, "claude-code"))


def test_a_whole_refresh_that_took_over_does_not_put_off_the_hourly_one(world, live):
    before = seal.read(world.locations).whole_at
    live.branch = "fix-rounding"
    live.turn()
    assert "branches" in after_a_turn(world)
    assert seal.read(world.locations).whole_at == before


def test_a_transcript_that_could_not_be_read_is_tried_at_the_next_turn(world, live, monkeypatch):
    def fail(_):
        raise OSError(5, "Input/output error")

    live.turn("Round VAT per line", "VAT is rounded per line now.")
    with monkeypatch.context() as patch:
        patch.setattr(seal, "_COARSEST_FILE_TIME", -(10**9))  # as if the next turn came much later
        patch.setattr(transcripts, "TranscriptFile", fail)
        after_a_turn(world)
    after_a_turn(world)
    assert "rounded per line" in world.ask("What is ledger-sync?")


def test_an_editors_files_in_a_brain_folder_are_no_change_but_its_notes_are(world, live):
    world.write("brain/PROJECTS/tollgate/OVERVIEW.md", "It collects tolls.")
    world.run("ingest", "--overlay", world.home / "brain")
    world.write("brain/.obsidian/workspace.json", "{}")
    assert after_a_turn(world) == ""
    world.write("brain/PROJECTS/tollgate/OVERVIEW.md", "It guards the bridge.")
    after_a_turn(world)
    assert "guards the bridge" in world.ask("What is tollgate?")


def test_a_conversation_that_began_in_a_removed_worktree_stays_cheap(world, live):
    worktree = world.home / "trees/rounding"
    world.git(live.cwd, "worktree", "add", "--detach", worktree)
    moved = world.claude(worktree).turn()
    after_a_turn(world)
    world.git(live.cwd, "worktree", "remove", worktree)
    moved.cwd = live.cwd
    for _ in range(2):
        moved.turn()
        reason = after_a_turn(world)
    assert reason == ""
    assert_equals_a_rebuild(world)


def test_a_clock_that_is_fast_stays_cheap(world, live):
    live.time += timedelta(days=3)
    live.turn("Round VAT per line", "VAT is rounded per line now.")
    assert after_a_turn(world) == ""
    assert_equals_a_rebuild(world)


def test_agents_that_see_different_homes_take_turns_cheaply(world, live):
    other = Locations(environ=world.env | {"CLAUDE_CONFIG_DIR": str(world.project("other-claude"))})
    reasons = []
    for locations in (other, world.locations) * 2:
        with turn.refreshing(locations) as updated:
            reasons.append(updated.whole_because)
    assert reasons[0] and reasons[2:] == ["", ""]


@pytest.mark.parametrize("how", ["push", "fetch"])
def test_work_that_lands_at_origin_is_seen_to(world, live, how):
    folder = world.home / "code/tollgate"
    world.git(world.folder, "clone", "--bare", folder, "origin.git")
    world.git(folder, "remote", "add", "origin", world.folder / "origin.git")
    world.git(folder, "fetch")
    world.git(folder, "switch", "--create", "axles")
    work = world.claude(folder, branch="axles").user("Charge lorries by their axles")
    work.edit(world.write(folder / "axles.py", "AXLES = 2")).command(
        'git commit -am "Charge lorries by their axles"'
    )
    work.assistant("Lorries are charged by their axles now.")
    world.commit(folder, "Charge lorries by their axles")
    for _ in range(2):
        after_a_turn(world)
    assert "Open work" in world.run("show", "tollgate").stdout
    if how == "push":
        world.git(folder, "push", "origin", "axles:main")
    else:
        world.git(world.folder / "origin.git", "fetch", folder, "axles:main")
        world.git(folder, "fetch")
    assert after_a_turn(world) == ""
    assert "Open work" not in world.run("show", "tollgate").stdout
