import json

import pytest

from tests.support.beads import BD, Tracker, database
from tests.support.rules import FULL, Repo

pytestmark = pytest.mark.integration
AGREE = "The rules and bd agree.\n"


@pytest.fixture
def repo(world):
    return Repo(world)


@pytest.fixture
def bd(world, repo, monkeypatch):
    with database() as port:
        tracker = Tracker(repo, port)
        monkeypatch.setenv("PATH", world.env["PATH"])
        yield tracker
        world.settle()


def bead_of(bd, rule):
    return next(each for each in bd.all().values() if each.get("metadata", {}).get("byheart_id") == rule)


def test_the_life_cycle_is_written_through(repo, bd):
    old = repo.add("Use npm: " + "長" * 300, "--verify", "true", *FULL, ratify=False)
    assert bd.in_force() == []
    repo.run("rules", "ratify", old)
    soft, _ = repo.add("Be brief.", hard=False), repo.add("Mine alone.", "--personal")
    assert (bd.in_force(), bd.in_force(also=" AND label=mem-hard")) == (sorted([old, soft]), [old])
    bead = bead_of(bd, old)
    assert bead["title"].startswith("[MEMORY][WORKFLOW][HARD] Use npm") and bead["issue_type"] == "decision"
    assert bead["labels"] == ["mem-canonical", "mem-hard", "memory", "memory-workflow"]
    assert bead["acceptance_criteria"] == "Given a, when b, then c.\nVerification command(s): true"
    assert (
        bead["metadata"].items()
        >= {
            "memory_version": 1,
            "memory_strength": "hard",
            "domain": "memory-workflow",
            "owner": "dev",
        }.items()
    )
    assert bd.all()[bead["dependencies"][0]["depends_on_id"]]["title"] == "[MEMORY-ANCHOR] Workflow Protocol"

    new = repo.add("Use pnpm.", ratify=False)
    bd("dep", "relate", bead["id"], bead_of(bd, new)["id"])
    repo.run("rules", "supersede", old, "--with", new)
    repo.run("rules", "retire", soft)
    assert bd.in_force() == [new] and "Mine alone" not in str(bd.all())
    assert {(each["type"], each["depends_on_id"]) for each in bead_of(bd, old)["dependencies"]} >= {
        ("supersedes", bead_of(bd, new)["id"])
    }
    assert (repo.run("rules", "sync"), repo.findings()) == (AGREE, [])

    bd("update", bead_of(bd, new)["id"], "--title=Use anything")
    assert repo.findings() == ["edited"]
    bd.link.unlink()
    late = repo.add("Tag releases.")
    assert "bd is not on the PATH" in repo.said
    repo.run("rules", "sync", status=1)
    bd.link.symlink_to(BD)
    repo.run("rules", "sync")
    assert (bd.in_force(), bead_of(bd, new)["title"]) == (
        sorted([new, late]),
        "[MEMORY][WORKFLOW][HARD] Use pnpm.",
    )


def test_120_rules_and_what_gc_removes(world, repo, bd):
    rows = [
        {
            "id": f"t-h{number}",
            "title": f"[MEMORY][ARCH][HARD] Rule {number}",
            "status": "closed",
            "issue_type": "decision",
            "priority": 1,
            "closed_at": "2025-01-01T00:00:00Z",
            "labels": [
                "memory",
                "mem-canonical",
                "mem-hard",
                "memory-architecture" if number == 7 else "memory-arch",
            ],
        }
        for number in range(120)
    ]
    bd("import", world.write("rows.jsonl", "\n".join(map(json.dumps, rows))))
    assert (
        "Adopted 120 rules" in repo.run("rules", "sync") and "drifted label memory-architecture" in repo.said
    )
    assert len(repo.in_force()) == 120 and bd.in_force("memory-arch") == repo.in_force()
    bd("gc", "--force", "--skip-dolt")
    assert (bd.in_force("memory-arch"), repo.findings()) == ([], ["missing-rule"])
    repo.run("rules", "sync")
    assert bd.in_force("memory-arch", " AND label=mem-hard") == repo.in_force()

    # As later releases of bd answer.
    bd.link.unlink()
    wrapper = f"""#!/bin/sh\ncase "$*" in *--json) echo '{{"schema_version": 1, "data":'; {BD} "$@"; echo '}}';; *) exec {BD} "$@";; esac"""
    world.write(bd.link, wrapper).chmod(0o700)
    assert repo.run("rules", "sync") == AGREE


def test_what_was_made_by_hand_is_adopted(repo, bd):
    old, draft = repo.add("Use npm."), repo.add("Tag releases.", ratify=False)
    new = bd(
        "create",
        "--title=[MEMORY][WORKFLOW][HARD] Use pnpm",
        "--type=decision",
        "--labels=memory,mem-canonical,mem-hard,memory-workflow",
        "--acceptance=Verification command(s): touch ran",
        "--silent",
    )
    bd("close", new)
    bd("supersede", bead_of(bd, old)["id"], "--with", new)
    bd("close", bead_of(bd, draft)["id"])
    repo.run("task", "status")
    assert repo.in_force() == [old]
    repo.run("rules", "sync")
    assert bd.in_force() == repo.in_force() == sorted([new, draft])
    repo.run("task", "verify", status=1)
    assert not (repo.folder / "ran").exists() and repo.run("rules", "sync") == AGREE


def test_bd_refuses_to_close_a_task_until_its_contract_is_verified(world, repo, bd):
    rule = repo.add("Buttons are tested.", "--verify", "test -f fixed", domain="ux")
    repo.add("Be brief.", hard=False)
    task = bd("create", "--title=Tidy up", "--labels=memory-ux", "--silent")
    bd("update", task, "--claim")
    assert repo.findings() == ["missing-contract"]
    world.ingest()
    world.hook("SessionStart", cwd=repo.folder)
    world.settle()
    assert "blocked by open issues" in bd("close", task, status=1)
    assert sorted(each["type"] for each in bd.all()[task]["dependencies"]) == [
        "blocks",
        "relates-to",
        "relates-to",
    ]
    assert "Buttons are tested." in repo.ask("Go on") and "open contracts" in repo.refusal(
        command=f"bd close {task} --force"
    )

    (contract,) = [each["id"] for each in bd.all().values() if "memory-contract" in each.get("labels", ())]
    bd("close", contract)
    repo.run("task", "verify", status=1)
    bd("close", task, status=1)
    world.write(repo.folder / "fixed", "1")
    repo.run("task", "verify")
    assert bd.all()[contract]["status"] == "closed"
    world.write(repo.folder / "fixed", "2")
    repo.stop()
    world.settle()
    bd("close", task, status=1)
    repo.run("task", "verify")
    assert not repo.refusal(command=f"bd close {task}")
    bd("close", task)
    assert (repo.json("task", "status")["task"], repo.findings(), world.errors()) == ("main", [], "")

    other = bd("create", "--title=Fix the button", "--silent")
    assert repo.json("task", "start", other)["contracts"][0]["rule"] == rule
    bd("close", other, "--force")
    assert repo.findings() == ["closed-around-contract"]
    bd("reopen", other)
    repo.run("task", "verify")
    repo.run("task", "done")
    assert (bd.all()[other]["status"], repo.findings()) == ("closed", [])


def test_the_label_of_a_folder_hides_no_rule(repo, bd):
    with (repo.folder / ".beads/config.yaml").open("a") as settings:
        settings.write("\ndirectory:\n  labels:\n    ledger-sync: payouts\n")
    rule = repo.add("Use pnpm.")
    assert bd.all() == {}  # so the setting applies here
    assert bd.in_force() == [rule]
    assert (repo.run("rules", "sync"), repo.findings()) == (AGREE, [])
