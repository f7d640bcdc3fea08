"""A check that the agent has run by itself meets the contract."""

import json

import pytest

from tests.support.rules import Repo

PASSED = {"stdout": "", "stderr": "", "interrupted": False}


@pytest.fixture
def repo(world):
    made = Repo(world)
    made.rule = made.add("The tests pass.", "--verify", "make test")
    world.ingest()
    made.ask("Add retries")
    world.write(made.folder / "sub/app.py", "one")
    return made


def ran(repo, line, response=PASSED, event="PostToolUse", **fields):
    call = {"cwd": repo.folder, "tool_name": "Bash", "tool_input": {"command": line}} | fields
    repo.world.hook(event, tool_response=response, **call)
    assert repo.world.errors() == ""


@pytest.mark.parametrize("line", ["make test", "make test 2>&1", "cd '{top}' && make test"])
def test_it_holds_until_a_file_changes(world, repo, line):
    ran(repo, line.format(top=repo.folder))
    world.commit(repo.folder, "Retries")
    assert (repo.stop(), repo.contracts()) == ("", {repo.rule: "met"})
    world.write(repo.folder / "sub/app.py", "two")
    assert "make test" in repo.stop()


def test_nothing_less_counts(repo):
    for line in ("make test | tail", "make test || true", "make test-unit", "X=1 make test", "make test &"):
        ran(repo, line)
    ran(repo, "make test && touch other")
    ran(repo, "cd sub && make test")
    ran(repo, "make test", cwd=repo.folder / "sub")
    ran(repo, "make test", None, "PostToolUseFailure", error="Exit code 2")
    for doubt in ({"interrupted": True}, {"backgroundTaskId": "b1"}, {"returnCodeInterpretation": "Differs"}):
        ran(repo, "make test", PASSED | doubt)
    ran(repo, "make test", tool_input={"command": "make test", "run_in_background": True})
    ran(repo, "make test", {"taskId": "m1"}, tool_name="Monitor")
    assert repo.contracts() == {repo.rule: "open"}


def test_a_later_failure_opens_it_again(repo):
    ran(repo, "make test")
    ran(repo, "make test", PASSED | {"backgroundTaskId": "b1"})
    assert repo.contracts() == {repo.rule: "met"}
    ran(repo, "make test", None, "PostToolUseFailure", error="Exit code 2")
    assert repo.contracts() == {repo.rule: "open"}


@pytest.mark.parametrize(("written", "state"), [("README.md", "open"), ("report.xml", "met")])
def test_a_tracked_file_must_not_change_while_it_runs(world, repo, written, state):
    assert repo.refusal(command="make test") == ""
    world.write(repo.folder / written, "meanwhile")
    ran(repo, "make test")
    assert repo.contracts() == {repo.rule: state}


def test_a_check_may_change_folder_itself(repo):
    line = "cd sub && make lint"
    rule = repo.add("It is tidy.", "--verify", line)
    assert repo.refusal(command=line) == ""
    ran(repo, line, cwd=repo.folder / "sub")
    assert repo.contracts()[rule] == "met"


def test_a_rule_with_two_checks_needs_both_on_one_tree(world, repo):
    both = repo.add("It is tidy.", "--verify", "make lint", "--verify", "make types")
    ran(repo, "make lint")
    world.write(repo.folder / "sub/app.py", "two")
    ran(repo, "make types && make test")
    assert repo.contracts() == {repo.rule: "met", both: "open"}
    ran(repo, "make lint")
    assert repo.contracts()[both] == "met"


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("Output: ok", "met"),
        ("Output: no\nExit Code: 2", "open"),
        ("Output: (empty)\nSignal: 9", "open"),
        ("Command moved to background (PID: 7).", "open"),
        ("Command was cancelled by user before it could complete.", "open"),
    ],
)
def test_gemini_states_only_a_failure(repo, text, state):
    response = {"llmContent": f"<untrusted_context>\n{text}\n</untrusted_context>"}
    ran(repo, "make test", response, "AfterTool", agent="gemini-cli", tool_name="run_shell_command")
    assert repo.contracts() == {repo.rule: state}


def test_codex_has_the_status_in_its_transcript(world, repo):
    items = [{"id": "failed", "exit_code": 1}, {"id": "passed", "exit_code": 0, "output": "failed, running"}]
    transcript = world.write("rollout", "\n".join(json.dumps({"payload": {"item": item}}) for item in items))
    for call, state in (("failed", "open"), ("running", "open"), ("passed", "met")):
        ran(repo, "make test", "", agent="codex", transcript_path=transcript, tool_use_id=call)
        assert repo.contracts() == {repo.rule: state}
