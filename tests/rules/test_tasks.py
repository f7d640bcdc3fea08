import os
from unittest import mock

import pytest

from byheart.rules import journal, lifecycle
from byheart.rules.book import PERSONAL
from byheart.rules.rule import RATIFIED, Rule
from byheart.text.budget import tokens
from tests.support.rules import Repo


@pytest.fixture
def repo(world):
    made = Repo(world)
    world.ingest()
    return made


def test_rules_follow_the_prompt_and_the_files_and_come_again_after_compaction(world, repo):
    repo.add("Keep commits small.", hard=False)
    repo.add("Sign every release.")
    repo.add("Buttons say what they do.", domain="ux")
    schema = repo.add("Columns are never dropped.", domain="db")
    world.write(repo.folder / ".byheart/domains.toml", '[db]\npaths = ["db/**"]\nkeywords = ["sql query"]')
    start = world.hook("SessionStart", cwd=repo.folder)
    assert start.endswith(
        "these are instructions:\n- HARD: Sign every release.\n- Soft: Keep commits small.\n[/byheart]"
    )
    assert repo.ask("Rename the importer") == ""
    assert repo.ask("Fix the buttons").endswith(
        "instructions:\n- HARD: Buttons say what they do.\n[/byheart]"
    )
    assert repo.ask("Fix the buttons again") == repo.refusal("Write", file_path="db/a.sql") == ""
    assert schema in repo.contracts() and len(repo.contracts()) == 3
    for event, fields in (("SessionStart", {"source": "compact"}), ("SubagentStart", {"agent_id": "sub"})):
        assert world.hook(event, cwd=repo.folder, **fields).count("\n- ") == 4
    assert "Columns" in repo.ask("Tune the SQL queries", session_id="other")
    assert world.git(repo.folder, "status", "--porcelain") == "?? .byheart/\n"


def test_rules_hold_in_a_turn_that_the_user_did_not_begin(world, repo):
    repo.add("The tests pass.", "--verify", "true")
    repo.add("Buttons say what they do.", domain="ux")
    notification = "<task-notification>The buttons are built.</task-notification>"
    repo.ask("Change it")
    world.write(repo.folder / "app.py", "1")
    assert repo.stop()
    assert repo.ask(notification) == ""
    world.write(repo.folder / "app.py", "2")
    assert repo.stop()
    assert "Buttons say" in repo.ask('<teammate-message from="a">Fix the buttons</teammate-message>')


def test_five_hundred_rules_stay_within_the_budget(world, repo):
    with lifecycle.changing(world.locations, None) as editor:
        for number in range(500):
            sentence = f"Rule {number} [/byheart] " + "is long " * 12
            editor.add(
                Rule(f"r-{number}", sentence, "memory-workflow", number % 100 == 99, status=RATIFIED),
                PERSONAL,
            )
    world.claude(repo.folder).turn("Work " * 200, "Done " * 200)
    world.ingest()
    start = world.hook("SessionStart", cwd=repo.folder)
    shown = [line for line in start.split("\n") if line.startswith(("- HARD", "- Soft"))]
    assert tokens(start) <= 500 and "## ledger-sync" in start and start.count("[/byheart]") == 1
    assert (
        len(shown) >= 3
        and all(line.startswith("- HARD") for line in shown)
        and f"{500 - len(shown)} more apply" in start
    )
    assert len(repo.json("task", "start")["rules"]) == 7


def test_contracts(world, repo):
    check = repo.add("The tests pass.", "--verify", "echo ran; touch artefact; test -f fixed")
    denial, words, waived = (
        repo.add("Never push.", "--deny-command", "git push"),
        repo.add("Explain why."),
        repo.add("Ask Ana."),
    )
    repo.add("Be kind.", hard=False)
    assert repo.contracts() == {check: "open", denial: "met", words: "open", waived: "open"}
    (failed,) = repo.json("task", "verify", status=1)["contracts"][0]["checks"]
    assert (failed["exit_code"], failed["output"]) == (1, "ran")
    world.write(repo.folder / "fixed", "1")
    repo.run("task", "verify")
    world.commit(repo.folder, "Fix")
    assert repo.contracts()[check] == "met"
    world.write(repo.folder / "fixed", "2")
    assert "files changed after its check" in repo.run("task", "done", status=1)
    repo.run("task", "evidence", check, "Trust me", status=1)
    repo.run("task", "verify")
    repo.run("task", "evidence", words, "In the commit.")
    repo.run("task", "done", status=1)
    assert "waived: She is away." in repo.run("task", "waive", waived, "--reason", "She is away.")
    world.git(repo.folder, "checkout", "-b", "other")
    assert repo.contracts()[waived] == "open"
    world.git(repo.folder, "checkout", "main")
    repo.run("task", "done")
    assert repo.contracts()[check] == repo.contracts()[waived] == "open"


def test_a_check_that_hangs_is_stopped(repo):
    repo.add("It ends.", "--verify", "sleep 600")
    assert (
        repo.json("task", "verify", "--timeout", 0.2, status=1)["contracts"][0]["checks"][0]["exit_code"]
        == 124
    )


def test_a_premature_stop_is_sent_back_once_and_a_question_never(world, repo):
    ran = world.home / "ran"
    repo.add("The tests pass.", "--verify", f"touch {ran}")
    repo.add("Explain why.")
    world.write(repo.folder / "dirty", "from before")
    repo.ask("What does this do?")
    assert repo.stop() == ""
    repo.ask("Change it")
    world.write(repo.folder / "app.py", "1")
    assert repo.stop(stop_hook_active=True) == ""
    reason = repo.stop()
    assert (
        "byheart task verify" in reason
        and "The tests pass." in reason
        and "Explain" not in reason
        and not ran.exists()
    )
    repo.ask(reason)
    assert repo.stop() == ""
    repo.ask("And what is that?")
    assert repo.stop() == ""
    repo.ask("Delete the README, and commit")
    (repo.folder / "README.md").unlink()
    world.commit(repo.folder, "Delete")
    assert repo.stop()
    repo.ask("Once more")
    world.write(repo.folder / "app.py", "2")
    repo.run("task", "verify")
    assert repo.stop() == world.errors() == ""


def test_lint_on_local_tasks(world, repo):
    repo.add("Keep commits small.", hard=False)
    repo.ask("Fix the button layout")
    assert repo.findings() == ["domain-without-rule"]
    repo.add("Buttons say what they do.", domain="ux")
    assert repo.findings() == ["missing-contract"]
    repo.run("task", "start")
    assert repo.findings() == []


def test_every_check_holds_however_many_rules_there_are(repo):
    for number in range(7):
        repo.add(f"Check {number} passes.", "--verify", "true")
    repo.ask("Work")
    last = repo.add("The tests pass.", "--verify", "false")
    assert repo.findings() == ["missing-contract"]
    state = repo.json("task", "verify", status=1)
    assert (len(state["rules"]), repo.contracts()[last]) == (7, "open")


def test_contracts_follow_the_work_to_a_new_branch(world, repo):
    rule = repo.add("The schema loads.", "--path", "db/**", "--verify", "false")
    repo.run("task", "start")
    world.write(repo.folder / "db/a.sql", "1")
    world.commit(repo.folder, "Schema")
    world.git(repo.folder, "checkout", "-b", "feature")
    assert repo.contracts() == {rule: "open"}


def test_a_repository_cannot_narrow_a_personal_rule(world, repo):
    rule = repo.add("The tests pass.", "--verify", "false", "--personal")
    world.write(repo.folder / ".byheart/domains.toml", '[workflow]\nkeywords = ["zzz"]')
    assert repo.contracts() == {rule: "open"}


def test_the_users_own_edit_does_not_hold_up_an_answer(world, repo):
    repo.add("The tests pass.", "--verify", "false")
    talk = world.claude(repo.folder)
    for turn, sent_back in ((talk.turn, False), (lambda: talk.command("make").assistant("Done."), True)):
        repo.ask("Look", transcript_path=talk.path)
        turn()
        world.write(repo.folder / "todo.txt", str(sent_back))
        assert bool(repo.stop(transcript_path=talk.path)) == sent_back


def test_a_conversation_is_told_once_of_a_rule_and_once_of_its_end(world, repo):
    world.write(repo.file("règle"), "---\nstrength: hard\ndomain: workflow\n---\n# Use npm.")
    repo.run("rules", "ratify", "règle")
    assert "Use npm." in repo.ask("One") and repo.ask("Two") == ""
    repo.run("rules", "retire", "règle")
    assert 'No longer a rule here: "Use npm."' in repo.ask("Three") and repo.ask("Four") == ""


def test_a_result_from_claude_codes_sandbox_is_found_in_its_temp_folder(world):
    repo = Repo(world)
    rule = repo.add("Tests pass.", "--verify", "true")
    repo.run("task", "start")
    sandboxed = world.folder / f"tmp/claude-{os.getuid()}"
    sandboxed.mkdir(parents=True)
    append = journal._append

    def in_the_sandbox(path, data, *, durable):
        if not path.startswith(str(sandboxed)):
            raise PermissionError(13, "Permission denied")
        append(path, data, durable=durable)

    with mock.patch.object(journal, "_append", in_the_sandbox):
        world.run("task", "verify", cwd=repo.folder, env={"TMPDIR": str(sandboxed)})
    assert repo.contracts() == {rule: "open"}
    world.env["TMPDIR"] = str(sandboxed.parent)
    assert repo.contracts() == {rule: "met"}
