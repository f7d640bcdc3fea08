"""VS Code runs the hooks that are in Copilot CLI's file, and perhaps Claude Code's too."""

import json
import subprocess
import sys

import pytest

from byheart.agents import speaker
from byheart.install import doctor
from tests.agents import vscode_chats
from tests.agents.vscode_chats import EXTENSION, USER
from tests.support.rules import Repo
from tests.support.world import PATIENCE

HOOKS = ".copilot/hooks/byheart.json"
TIME = {"timestamp": "2026-06-01T10:00:00.000Z"}
TRANSCRIPT = f"{USER}/workspaceStorage/w/GitHub.copilot-chat/transcripts/s.jsonl"
RULE = "Never push."


@pytest.fixture
def repo(world):
    repo = Repo(world)
    repo.add(RULE, "--deny-command", "git push", "--deny-path", "vendor/**", "--verify", "true")
    world.claude(world.project("code/tidepool", readme="Charts the tides.")).turn()
    world.ingest()
    return repo


def payload_of(repo, event, **fields):
    payload = {"hook_event_name": event, "session_id": "s", "cwd": str(repo.folder), **TIME, **fields}
    return json.dumps(payload).replace("$REPO", str(repo.folder)).encode()


def hook(repo, event, named="copilot-cli", env=None, **fields):
    """What the reply has in the one place where VS Code looks."""
    reply = repo.world.run_hook(payload_of(repo, event, **fields), named, env)
    assert repo.world.errors() == ""
    if reply is None:
        return {}
    assert reply["hookSpecificOutput"]["hookEventName"] == event
    return reply["hookSpecificOutput"]


def test_the_installed_command_answers_each_of_the_two_in_its_own_way(world, repo):
    world.project(EXTENSION)
    world.run("setup", "--yes")
    (entry,) = json.loads((world.home / HOOKS).read_text())["hooks"]["preToolUse"]

    def run(payload):
        result = subprocess.run(
            entry["bash"],
            shell=True,
            input=payload,
            env=world.env,
            capture_output=True,
            check=True,
            timeout=PATIENCE,
        )
        return json.loads(result.stdout)

    push = {"command": "git push"}
    from_editor = payload_of(repo, "PreToolUse", tool_name="run_in_terminal", tool_input=push)
    assert run(from_editor)["hookSpecificOutput"]["permissionDecision"] == "deny"
    from_cli = {
        "sessionId": "c",
        "timestamp": 1,
        "cwd": str(repo.folder),
        "toolName": "bash",
        "toolArgs": push,
    }
    assert run(json.dumps(from_cli).encode())["permissionDecision"] == "deny"


def test_a_conversation(world, repo):
    assert RULE in hook(repo, "SessionStart", source="new")["additionalContext"]
    assert RULE in hook(repo, "SubagentStart", agent_id="a")["additionalContext"]
    assert "tides" in hook(repo, "UserPromptSubmit", prompt="What is tidepool?")["additionalContext"]
    assert hook(repo, "UserPromptSubmit", prompt="What is tidepool?") == {}
    assert hook(repo, "PreCompact", trigger="auto") == {}
    assert RULE in hook(repo, "UserPromptSubmit", prompt="Go on")["additionalContext"]
    world.write(repo.folder / "a.py", "1")
    assert hook(repo, "Stop", stop_hook_active=True) == {}
    stop = hook(repo, "Stop", stop_hook_active=False)
    assert stop["decision"] == "block"
    assert "task verify" in stop["reason"]


def test_a_turn_without_a_tool_is_not_sent_back_for_the_users_own_changes(world, repo):
    transcript = world.write(TRANSCRIPT, '{"type":"session.start"}\n')
    hook(repo, "UserPromptSubmit", prompt="Explain it", transcript_path=str(transcript))
    world.write(repo.folder / "a.py", "1")
    world.write(transcript, transcript.read_text() + '{"type":"assistant.message"}\n')
    assert hook(repo, "Stop", transcript_path=str(transcript)) == {}


def test_a_terminals_notification_asks_for_nothing(repo):
    hook(repo, "SessionStart")
    prompt = "[Terminal 4f0a9c notification: command completed.]\nTerminal output:\nWhat is tidepool?"
    assert "tides" not in str(hook(repo, "UserPromptSubmit", prompt=prompt))


def test_every_shell_and_edit_tool_comes_under_the_rules(repo):
    file = "$REPO/vendor/a.py"
    denied = [
        ("run_in_terminal", {"command": "git push"}),
        ("send_to_terminal", {"id": "t", "command": "git push"}),
        ("create_and_run_task", {"workspaceFolder": "$REPO", "task": {"command": "git", "args": ["push"]}}),
        ("create_file", {"filePath": file, "content": ""}),
        ("create_directory", {"dirPath": "$REPO/vendor/new"}),
        ("replace_string_in_file", {"filePath": file}),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": "$REPO/a.py"}, {"filePath": file}]}),
        ("insert_edit_into_file", {"filePath": file}),
        ("edit_notebook_file", {"filePath": f"file://{file}"}),
        ("apply_patch", {"input": f"*** Begin Patch\n*** Delete File: {file}\n*** End Patch"}),
        ("vscode_renameSymbol", {"uri": f"file://{file}", "symbol": "a", "newName": "b"}),
        ("editFiles", {"files": ["vendor/a.py"]}),
    ]
    for name, arguments in denied:
        assert (
            hook(repo, "PreToolUse", tool_name=name, tool_input=arguments)["permissionDecision"] == "deny"
        ), name
    allowed = [
        ("read_file", {"filePath": file}),
        ("run_in_terminal", {"command": "git status"}),
        ("multi_replace_string_in_file", {"replacements": [None, {"filePath": 1}]}),
        ("create_file", None),
    ]
    for name, arguments in allowed:
        assert hook(repo, "PreToolUse", tool_name=name, tool_input=arguments) == {}, name


def test_a_failed_command_gets_its_fix(world, repo):
    error = "tally: error: unrecognized arguments: --all"
    for days_ago in (3, 2):
        conversation = world.claude(repo.folder, days_ago=days_ago).user("Count them")
        conversation.command("tally --all", error, 1).command("tally --every", "done")
    world.ingest()
    call = {"tool_name": "run_in_terminal", "tool_input": {"command": "tally --all"}}
    reply = hook(repo, "PostToolUse", tool_response=f"{error}\n\nCommand exited with code 2", **call)
    assert "`tally --every`" in reply["additionalContext"]


def test_claude_codes_hook_answers_only_where_no_other_will(world, repo):
    push = {"tool_name": "run_in_terminal", "tool_input": {"command": "git push"}}
    assert hook(repo, "PreToolUse", "claude-code", **push)["permissionDecision"] == "deny"
    world.project(EXTENSION)
    world.run("vscode", "setup", "--yes")
    assert hook(repo, "PreToolUse", "claude-code", **push) == {}


@pytest.mark.parametrize(
    ("named", "payload", "variables", "expected"),
    [
        ("copilot-cli", TIME, {"COPILOT_CLI": "1"}, "vscode"),
        ("copilot-cli", {"transcript_path": TRANSCRIPT.replace("/", "\\")}, {}, "vscode"),
        ("copilot-cli", TIME | {"sessionId": "s"}, {}, "copilot-cli"),
        ("copilot-cli", TIME | {"transcript_path": "/a/session-state/s/events.jsonl"}, {}, "copilot-cli"),
        ("claude-code", TIME | {"transcript_path": TRANSCRIPT}, {"CLAUDE_CODE_ENTRYPOINT": "cli"}, "vscode"),
        ("claude-code", TIME, {"COPILOT_CLI": "1"}, "copilot-cli"),
        ("claude-code", TIME | {"transcript_path": "/a/.claude/projects/p/s.jsonl"}, {}, "claude-code"),
        ("claude-code", {}, {"TERM_PROGRAM": "vscode", "VSCODE_PID": "1"}, "claude-code"),
    ],
)
def test_who_is_running_the_hook(world, named, payload, variables, expected):
    world.env |= variables
    agent_id, _ = speaker(named, {"hook_event_name": "Stop"} | payload, world.locations)
    assert agent_id == expected


@pytest.mark.parametrize("chat_id", ["s", "a fork of it"])
def test_a_chat_with_byheart_off_is_never_recorded(world, repo, chat_id):
    assert hook(repo, "SessionStart", env={"BYHEART_OFF": "1"}) == {}
    turn = vscode_chats.request("Say xylophone", "Xylophone.", metadata={"sessionId": "s"})
    vscode_chats.write(world, repo.folder, turn, name=chat_id)
    world.ingest()
    assert b"xylophone" not in world.stored_bytes()


def test_the_hook_loads_little(world):
    script = """if True:
        import sys
        from byheart.agents import speaker
        from byheart.locations import Locations
        before = set(sys.modules)
        speaker("copilot-cli", {"hook_event_name": "Stop", "timestamp": "2026"}, Locations())
        print(*set(sys.modules) - before)"""
    loaded = subprocess.check_output([sys.executable, "-c", script], env=world.env, text=True).split()
    assert "byheart.agents.vscode.dialect" in loaded
    assert [name for name in loaded if name.endswith(".agent") or ".formats" in name] == []


# Setup.


@pytest.mark.parametrize("edition", ["Code", "Code - Insiders"])
@pytest.mark.parametrize("settings", [".config", "Library/Application Support", "AppData/Roaming"])
def test_setup_adds_the_server_beside_the_users_and_nothing_for_the_cli(world, settings, edition):
    world.project(f"{settings}/{edition}/User/globalStorage/github.copilot-chat")
    mine = '{\n\t"servers": {\n\t\t"mine": {"command": "mine"}\n\t},\n\t"inputs": []\n}'
    file = world.write(f"{settings}/{edition}/User/mcp.json", mine)
    world.run("setup", "--yes")
    servers = json.loads(file.read_text())["servers"]
    assert list(servers) == ["mine", "byheart"]
    assert (servers["byheart"]["type"], servers["byheart"]["args"][-1]) == ("stdio", "serve")
    assert list(world.home.glob(".agents/skills/*/SKILL.md"))
    assert "Copilot CLI" not in world.run("setup", "--yes").stdout
    world.run("uninstall", "--yes")
    assert file.read_text() == mine
    assert not (world.home / HOOKS).exists()


def test_an_editor_without_copilot_chat_is_left_alone(world):
    vscode_chats.write(world, world.project("code/app"))
    assert "No agent was found" in world.run("setup", "--yes").stdout
    world.project(".vscode/extensions/github.copilot-chat-0.31.5")
    world.run("setup", "--yes")
    assert (world.home / HOOKS).exists()


def test_the_hooks_are_the_same_whichever_of_the_two_they_are_written_for(world):
    world.env["BYHEART_HOME"] = str(world.home / "vscode")
    world.project(EXTENSION)
    world.write(".copilot/config.json", "{}")
    world.run("vscode", "setup", "--yes")
    for_the_editor = (world.home / HOOKS).read_text()
    world.run("copilot-cli", "setup", "--yes")
    assert (world.home / HOOKS).read_text() == for_the_editor


def test_the_editors_hooks_do_not_move_with_the_clis_home(world):
    world.env["COPILOT_HOME"] = str(world.project("elsewhere"))
    world.project(EXTENSION)
    world.run("setup", "--yes")
    assert (world.home / HOOKS).exists()
    assert (world.home / "elsewhere/hooks/byheart.json").exists()


@pytest.mark.parametrize(("leaving", "staying"), [("vscode", "copilot-cli"), ("copilot-cli", "vscode")])
def test_uninstalling_one_of_the_two_leaves_the_other_working(world, leaving, staying):
    world.project(EXTENSION)
    world.write(".copilot/config.json", "{}")
    world.run("setup", "--yes")
    world.run("uninstall", "--agent", leaving, "--yes")
    assert "8 hooks ran" in world.run("doctor", "--agent", staying).stdout
    assert (world.home / USER / "mcp.json").exists() == (staying == "vscode")
    world.run("uninstall", "--agent", staying, "--yes")
    assert not (world.home / HOOKS).exists()


@pytest.mark.parametrize(
    "settings",
    ['{"chat.useHooks": false, // mine\n}', '{"chat.hookFilesLocations": {"~/.copilot/hooks": false}}'],
)
def test_doctor_tells_when_the_hooks_are_switched_off(world, settings):
    world.project(EXTENSION)
    world.write(f"{USER}/settings.json", settings)
    world.run("setup", "--yes")
    (finding,) = [check.finding for check in doctor.examine(world.locations) if check.level != "ok"]
    assert "switched off" in finding
