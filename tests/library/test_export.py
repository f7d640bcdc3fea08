import fcntl
import subprocess
from contextlib import contextmanager

import pytest
import yaml

from byheart.manifest import validate_manifest
from tests.support.library import in_process, on_shelf, shelve
from tests.support.world import BYHEART, PATIENCE, wait_for


@pytest.fixture
def ledger(world):
    folder = world.project("code/ledger-sync", readme="# LedgerSync Pro\n\nReconciles Stripe payouts.")
    world.codex(folder).user("Fix the refunds").edit(folder / "refunds.py").todos(
        Reimport="pending"
    ).assistant("Fixed.")
    return folder


def names(manifest):
    return [row["name"] for row in manifest.get("known_entities", ())]


def test_each_agent_gets_a_valid_manifest(world, ledger):
    world.claude(world.project("code/archive/old-shop"), days_ago=90).turn()
    assert (
        "Wrote ~/agent-library/agents/codex.l5.yaml, with 1 entity and 1 conversation"
        in world.run("export").stdout
    )
    codex, claude = on_shelf(world, "codex"), on_shelf(world, "claude-code")
    assert validate_manifest(codex).errors == validate_manifest(claude).errors == []
    assert codex["agent"]["role_narrative"].startswith("Lead author")
    assert (
        codex["known_entities"][0].items()
        >= {"aliases": ["LedgerSync Pro"], "summary": "Reconciles Stripe payouts."}.items()
    )
    assert codex["recent_sessions"][0].items() >= {
        "cwd": str(ledger), "project_focus": ["ledger-sync"], "files_touched": ["refunds.py"],
        "key_actions": ["Asked: Fix the refunds", "Outcome: Fixed.", "To do: Reimport"],
    }.items()  # fmt: skip
    assert claude["known_entities"][0]["valid_to"] == claude["known_entities"][0]["last_touched"]


def test_a_manifest_is_written_only_when_it_changes(world, ledger):
    world.project(".claude")
    world.run("export")
    path = world.home / "agent-library/agents/codex.l5.yaml"
    before = path.stat()
    assert [each["changed"] for each in world.json("export")] == [False, False]
    assert (path.stat().st_mtime_ns, before.st_mode & 0o777) == (before.st_mtime_ns, 0o600)
    world.config('[roles]\ncodex = "Tester."')
    assert [each["changed"] for each in world.json("export")] == [False, True]
    assert list(world.json("export")[0]) == ["agent", "path", "changed", "entities", "sessions", "error"]
    assert on_shelf(world, "codex")["agent"]["role_narrative"] == "Tester."


def test_the_limits_keep_the_newest(world, ledger):
    for number in range(1005):
        world.note(
            f"n{number}",
            f"---\nname: {'x' * 150 * (number == 0)}thing-{number}\nlast_touched: {2020 if number > 990 else 2024}-01-01\n---\n{'Wörd ' * 500}",
        )
    for number in range(505):
        world.codex(ledger, days_ago=1 + number).turn(f"Task {number} " + "long " * 55)
    world.run("export")
    manifest = on_shelf(world, "codex")
    assert validate_manifest(manifest).errors == []
    assert (len(names(manifest)), len(manifest["recent_sessions"]), names(manifest)[0]) == (
        1000,
        500,
        "ledger-sync",
    )
    assert "thing-990" in names(manifest) and "Task 498 " in manifest["recent_sessions"][-1]["key_actions"][0]


@pytest.mark.parametrize(
    "theirs", ["spec_version: '0.1'\nagent: {id: codex}\nknown_entities: [{name: quillon}]\n", "a: ["]
)
def test_another_programs_file_is_never_replaced(world, ledger, theirs):
    path = world.write("agent-library/agents/codex.l5.yaml", theirs)
    world.run("export")
    assert (path.read_text(), on_shelf(world, "byheart-codex")["agent"]["id"]) == (theirs, "byheart-codex")
    assert "didn't write it" in world.run("export", "--out", path, status=1).stderr
    world.write("agent-library/agents/byheart-codex.l5.yaml", theirs)
    assert "Move one away" in world.run("export", status=1).stderr


def test_our_rows_are_not_news_and_others_rows_are_not_ours(world, ledger):
    note = world.note("quillon", "A thing of mine.")
    shelve(world, "clyde", [{"name": "ledger-sync", "aliases": ["tarnwick"]}, {"name": "vexmoor"}])
    with in_process(world) as server:
        server.commit("codex", entities=[{"name": "osprey-relay", "summary": "Forwards webhooks."}])
        world.run("export")
        server.commit("codex", entities=[{"name": "quillon", "tags": ["x"]}], mode="replace")
        server.commit("codex", entities=[{"name": "osprey-relay", "summary": "Forwards webhooks."}])
    world.run("export")
    assert set(names(on_shelf(world, "codex"))) == {"ledger-sync", "osprey-relay", "quillon"}
    assert "tarnwick" not in str(on_shelf(world, "codex"))
    note.unlink()
    assert "A thing of mine" not in world.card("quillon")
    assert "manifest" not in world.card("ledger-sync")


def test_an_export_from_another_home_is_news(world, ledger, tmp_path):
    other = type(world)(tmp_path / "other")
    world.run("codex", "export", "--out", other.home / "agent-library/agents/codex.l5.yaml")
    assert "Reconciles Stripe payouts." in other.card("ledger-sync")
    assert f"Where: {ledger}" in other.card("ledger-sync")
    assert names(yaml.safe_load(world.run("export", "--out", "-").stdout)) == ["ledger-sync"]


def test_as_a_hook_it_is_silent_whatever_happens(world, ledger):
    world.write("agent-library", "a file where the folder should be")
    for arguments in ([], ["--no-such-flag"]):
        result = world.run("codex", "export", *arguments)
        assert result.stdout + result.stderr == ""
    world.config("not toml")
    assert world.run("codex", "export").stderr == ""
    assert [cause in world.errors() for cause in ("agent-library", "--no-such-flag", "config.toml")] == [
        True
    ] * 3


def test_the_background_refresh_exports(world, ledger):
    world.hook("Stop", settle=False)
    world.settle()
    assert (names(on_shelf(world, "codex")), world.errors()) == (["ledger-sync"], "")


@contextmanager
def library_locked(world):
    with world.write("agent-library/.bourdon-agents.lock", "").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def test_it_waits_for_the_librarys_lock(world, ledger):
    refused = world.folder / "refused"
    world.at_startup(f"""
        import fcntl, pathlib
        def flock(descriptor, operation, real=fcntl.flock):
            try:
                real(descriptor, operation)
            except BlockingIOError:
                pathlib.Path({str(refused)!r}).touch()
                raise
        fcntl.flock = flock
    """)
    with library_locked(world):
        export = subprocess.Popen([BYHEART, "codex", "export"], env=world.env)
        wait_for(refused.exists, "the export to meet the lock")
        assert (export.poll(), list(world.home.glob("agent-library/agents/*"))) == (None, [])
    assert (export.wait(PATIENCE), names(on_shelf(world, "codex"))) == (0, ["ledger-sync"])


def test_it_writes_nothing_if_the_librarys_lock_is_never_released(world, ledger):
    world.lower_deadlines(LIBRARY_LOCK=0.01)
    with library_locked(world):
        assert "has held the lock" in world.spawn("export", status=1).stderr
    assert list(world.home.glob("agent-library/agents/*")) == []


def test_what_becomes_private_leaves_the_manifests_at_the_next_import(world, ledger):
    world.codex(world.project("code/osprey-relay")).turn("Port the retries from LedgerSync")
    with in_process(world) as server:
        for agent in ("codex", "cursor", "codex"):
            server.commit(
                agent,
                notes=[{"date": "2026-01-01", "text": "ledger-sync is late"}],
                entities=[{"name": "Ledger Sync"}],
            )
    world.run("export")
    world.config('private = ["~/code/ledger-sync"]')
    world.run("ingest")
    text = (world.home / "agent-library/agents/codex.l5.yaml").read_text().lower()
    assert "ledger" not in text and "port the retries from [private]" in text and "[private] is late" in text
    assert "ledger" not in str(on_shelf(world, "cursor"))
    world.config("")
    world.run("ingest")
    for agent in ("codex", "cursor"):
        assert [note["text"] for note in on_shelf(world, agent)["notes"]] == ["ledger-sync is late"]
        assert "Ledger Sync" in names(on_shelf(world, agent))


def test_a_committed_row_is_filled_in_for_other_readers(world, ledger):
    with in_process(world) as server:
        server.commit(
            "codex", entities=[{"name": "ledger-sync", "summary": "Runs nightly."}], instance="desk"
        )
    world.run("export")
    manifest = on_shelf(world, "codex")
    (row,) = manifest["known_entities"]
    assert (row["summary"], row["aliases"], manifest["agent"]["instance"]) == (
        "Runs nightly.",
        ["LedgerSync Pro"],
        "desk",
    )
    assert not any(each["changed"] for each in world.json("export"))
    world.config('exclude = ["~/code/ledger-sync"]')
    assert "aliases" not in world.entities()[0]


def test_an_export_that_is_no_longer_kept_up_is_emptied(world, ledger):
    world.run("export")
    path = world.home / "agent-library/agents/codex.l5.yaml"
    sound = path.read_text()
    path.write_text("a: [")
    world.run("export")
    path.write_text(sound)
    world.run("export")
    assert (names(on_shelf(world, "codex")), names(on_shelf(world, "byheart-codex"))) == (["ledger-sync"], [])


def test_doctor_says_when_bourdons_hooks_are_there_too(world, ledger):
    hooks = (
        '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "/opt/bin/bourdon codex export"}]}]}}'
    )
    world.write(".codex/hooks.json", hooks)
    world.run("setup", "--yes")
    assert "both Bourdon and byheart" in world.run("doctor", status=1).stdout


def test_a_masked_row_that_was_filled_in_comes_back_as_it_was_committed(world, ledger):
    world.codex(world.project("code/osprey-relay")).turn()
    with in_process(world) as server:
        server.commit("codex", entities=[{"name": "osprey-relay", "summary": "Feeds ledger-sync."}])

    def summary_after(config):
        world.config(config)
        world.run("export")
        rows = on_shelf(world, "codex")["known_entities"]
        return next(row["summary"] for row in rows if row["name"] == "osprey-relay")

    assert summary_after('private = ["~/code/ledger-sync"]') == "Feeds [private]."
    assert summary_after("") == "Feeds ledger-sync."
