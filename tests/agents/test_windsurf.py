"""Devin and Cascade, through the commands that setup writes. The payloads follow their documentation."""

import json
import subprocess

import pytest

from tests.support.rules import Repo

DEVIN, CASCADE, CLAUDE = ".config/devin/config.json", ".codeium/windsurf/hooks.json", ".claude/settings.json"


@pytest.fixture
def repo(world):
    made = Repo(world)
    world.claude(made.folder).turn()
    made.add("Never push; gen is generated.", "--deny-command", "git push", "--deny-path", "gen/**")
    world.write(DEVIN, '{\n  // mine\n  "theme": "dark"\n}\n')
    world.project(".codeium/windsurf")
    world.run("setup", "--yes")
    return made


def command_in(world, file):
    text = (world.home / file).read_text()
    return json.JSONDecoder().raw_decode(text.partition('"command": ')[2])[0]


def run(repo, line, payload, **env):
    world = repo.world
    options = {"cwd": repo.folder, "env": world.env | env, "capture_output": True, "text": True}
    result = subprocess.run(["bash", "-c", line], input=json.dumps(payload), check=False, **options)
    world.settle()
    return result


def devin(repo, file, event, **fields):
    payload = {"hook_event_name": event, "session_id": "calm-otter", **fields}
    result = run(repo, command_in(repo.world, file), payload, DEVIN_PROJECT_DIR=str(repo.folder))
    assert (result.returncode, repo.world.errors()) == (0, "")
    return json.loads(result.stdout or "{}")


def test_devin_is_told_once_although_it_runs_claude_codes_hooks_too(repo):
    assert devin(repo, CLAUDE, "SessionStart") == {}
    start = devin(repo, DEVIN, "SessionStart")["hookSpecificOutput"]["additionalContext"]
    assert "ledger-sync" in start and "HARD: Never push" in start
    assert devin(repo, DEVIN, "UserPromptSubmit", prompt="go on") == {}
    devin(repo, DEVIN, "PostCompaction", summary="Retries.")
    assert "HARD: Never push" in str(devin(repo, DEVIN, "UserPromptSubmit", prompt="go on"))


@pytest.mark.parametrize("file", [DEVIN, CLAUDE])
def test_devins_tools_are_held_to_the_rules(world, repo, file):
    if file == CLAUDE:
        (world.home / DEVIN).unlink()
    for tool, arguments in (("exec", {"command": "git push"}), ("write", {"file_path": "gen/a.py"})):
        reply = devin(repo, file, "PreToolUse", tool_name=tool, tool_input=arguments)
        assert reply["decision"] == "block" and "Never push" in reply["reason"]
    assert devin(repo, file, "PreToolUse", tool_name="read", tool_input={"file_path": "gen/a.py"}) == {}


def test_a_claude_code_that_devin_started_is_still_held(repo):
    call = {"tool_name": "Bash", "tool_input": {"command": "git push"}, "cwd": str(repo.folder)}
    reply = devin(repo, CLAUDE, "PreToolUse", transcript_path="/chats/one.jsonl", **call)
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_cascade_is_refused_by_the_status_and_only_by_a_rule(world, repo):
    line = command_in(world, CASCADE)

    def step(line, name, **details):
        return run(repo, line, {"agent_action_name": name, "trajectory_id": "t", "tool_info": details})

    refused = step(line, "pre_run_command", command_line="git push", cwd=str(repo.folder))
    assert refused.returncode == 2 and "Never push" in refused.stderr
    assert step(line, "pre_write_code", file_path=f"{repo.folder}/gen/a.py", edits=[]).returncode == 2
    assert step(line, "pre_run_command", command_line="git status").returncode == 0
    uninstalled = line.replace("byheart-hook.py", "removed.py")
    assert step(uninstalled, "pre_run_command", command_line="git push").returncode == 0


def test_both_get_the_server_and_are_left_as_they_were(world, repo):
    for folder in (".config/devin", ".codeium/windsurf"):
        assert "byheart" in json.loads((world.home / folder / "mcp_config.json").read_text())["mcpServers"]
    assert "9 hooks ran" in world.run("doctor").stdout
    world.run("uninstall", "--yes")
    assert (world.home / DEVIN).read_text() == '{\n  // mine\n  "theme": "dark"\n}\n'
    assert list((world.home / ".codeium/windsurf").iterdir()) == []
