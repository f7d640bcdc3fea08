"""The installed command and its hooks on Windows Python, and the hooks' commands in PowerShell and bash."""

import json
import re
import shutil
import urllib.request
from contextlib import contextmanager
from http.cookiejar import CookieJar

import pytest

from byheart.agents.base import GIT_BASH, POWERSHELL
from byheart.install.probing import HookLine, probe
from byheart.text.windows_lines import windows_line
from tests.support.installation import LAUNCHER, PYTHON
from tests.support.transcripts import ClaudeTranscript
from tests.support.windows import PROFILE, Windows, as_sent, powershell_or_skip

pytestmark = pytest.mark.integration

REPO = f"{PROFILE}\\code\\ledger-sync"
DEVIN = "AppData/Roaming/devin"
AGENTS = (".claude", ".codex", ".gemini", ".copilot", ".cursor", ".cline", ".codeium/windsurf", DEVIN)
OPEN_READER = """
import sys, byheart
memory = byheart.Memory()
for prompt in sys.stdin:
    print(ascii([entity["name"] for entity in memory.recognize(prompt).matched_entities]), flush=True)
"""
SHARE_A_JOB = """
import time
from byheart.helper_process import HelperProcess
helper = HelperProcess(str.splitlines)
lines = helper.submit(str.splitlines, ["a\\r\\n\\x1a\\n" * 100_000]).result()
helper.submit(time.sleep, [3600])
helper.close()
print(lines == ["a", "\\x1a"] * 100_000)
"""


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    machine = Windows(tmp_path_factory.mktemp("windows"))
    try:
        machine.install()
        for folder in (
            *AGENTS,
            "code/ledger-sync/src/gen",
            "code/ledger-sync/.git/objects",
            "code/ledger-sync/.git/refs",
        ):
            (machine.home / folder).mkdir(parents=True)
        repo = machine.home / "code/ledger-sync"
        (repo / ".git/HEAD").write_text("ref: refs/heads/main\n")
        (repo / "README.md").write_text("# ledger-sync\n\nReconciles Stripe payouts.\n")
        ClaudeTranscript(machine.home / ".claude", REPO).turn()
        machine.run("setup", "--yes")
        denials = ("--deny-path", "src/gen/**", "--deny-path", "données/**", "--deny-path", "~/.ssh/**")
        machine.run(
            "rules", "add", "Leave these alone.", "--hard", "--ratify", "--personal", *denials, cwd=repo
        )
        yield machine
    finally:
        machine.shut_down()


def command_in(windows, file, key="command"):
    text = (windows.home / file).read_text("utf-8")
    return json.JSONDecoder().raw_decode(text[text.index('"hooks"') :].partition(f'"{key}": ')[2])[0]


def call(event, tool, **arguments):
    return {
        "hook_event_name": event,
        "session_id": "s",
        "cwd": REPO,
        "tool_name": tool,
        "tool_input": arguments,
    }


def assert_no_hook_failed(windows):
    errors = windows.home / ".byheart/log/errors.log"
    assert not errors.exists(), errors.read_text()


def test_each_agents_command_works_in_its_shell(windows):
    # With an accent, which is lost if the payload goes through PowerShell's own pipe.
    line = "Remove-Item données\\a.csv"
    copilot = {"sessionId": "s", "cwd": REPO, "toolName": "powershell", "toolArgs": {"command": line}}
    cline = {"hookName": "PreToolUse", "taskId": "s", "workspaceRoots": [REPO]}
    cline["preToolUse"] = {"toolName": "execute_command", "parameters": {"command": line}}
    script = windows.home / "Documents/Cline/Hooks/PreToolUse.ps1"
    assert script.read_bytes().startswith(b"\xef\xbb\xbf")
    claude = (command_in(windows, ".claude/settings.json"), call("PreToolUse", "PowerShell", command=line))
    devin = (command_in(windows, f"{DEVIN}/config.json"), call("PreToolUse", "exec", command=line))
    in_powershell = [
        claude,
        devin,
        (command_in(windows, ".codex/hooks.json"), call("PreToolUse", "Bash", command=line)),
        (command_in(windows, ".gemini/settings.json"), call("BeforeTool", "run_shell_command", command=line)),
        (command_in(windows, ".copilot/hooks/byheart.json", "powershell"), copilot),
        (script.read_text("utf-8-sig"), cline),
    ]
    for command, payload in in_powershell:
        assert "||" not in command and "&&" not in command  # PowerShell 5.1 has neither
        result = windows.in_powershell(command, payload)
        assert (result.returncode, "Leave these alone" in result.stdout) == (0, True), result
        uninstalled = windows.in_powershell(command.replace("byheart-hook.py", "removed.py"), payload)
        assert (uninstalled.returncode, uninstalled.stdout) == (0, "")
    for command, payload in (claude, devin):
        assert "Leave these alone" in windows.in_bash(command, payload).stdout

    # Cursor pipes the payload into the line, and in PowerShell 5.1 a byte order mark comes with it.
    payload = {"hook_event_name": "beforeShellExecution", "command": line, "workspace_roots": [f"/{REPO}"]}
    piped = f"$OutputEncoding = [Text.Encoding]::UTF8; @'\n{as_sent(payload)}\n'@ | "
    command = command_in(windows, ".cursor/hooks.json")
    for script in (f"{piped}& {command}", f"{piped}& {{ $input | {command} }}"):
        assert json.loads(windows.in_powershell(script).stdout)["permission"] == "deny"

    command = command_in(windows, ".codeium/windsurf/hooks.json")
    for step, status in ((line, 2), ("git status", 0)):
        payload = {"agent_action_name": "pre_run_command", "tool_info": {"command_line": step, "cwd": REPO}}
        assert windows.in_powershell(command, payload).returncode == status
    assert_no_hook_failed(windows)


def test_a_card_and_each_spelling_of_a_path(windows):
    command = command_in(windows, ".claude/settings.json")
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": PROFILE}
    assert "Reconciles Stripe" in windows.in_bash(command, prompt | {"prompt": "What is ledger-sync?"}).stdout

    in_git_bash = "/c" + REPO[2:].replace("\\", "/")
    denied = [
        call("PreToolUse", "Write", file_path=f"{REPO}\\src\\gen\\a.py"),
        call("PreToolUse", "Edit", file_path=f"{REPO.lower()}\\SRC\\Gen\\a.py"),
        call("PreToolUse", "Write", file_path=f"{PROFILE}\\.ssh\\config"),
        call("PreToolUse", "Bash", command=f'rm "{in_git_bash}/src/gen/a.py"'),
        call("PreToolUse", "Bash", command="rm src/gen/a.py") | {"cwd": in_git_bash},
        call("PreToolUse", "PowerShell", command="Set-Content src\\gen\\a.py 1"),
        call("PreToolUse", "PowerShell", command="Remove-Item $env:USERPROFILE\\.byheart\\config.toml"),
    ]
    allowed = [call("PreToolUse", "PowerShell", command="Set-Content src\\a.py 1")]
    assert [each for each in denied + allowed if "Refused" in windows.in_bash(command, each).stdout] == denied
    assert_no_hook_failed(windows)


def test_setup_mends_the_released_command(windows):
    file = windows.home / ".gemini/settings.json"
    mended, command = file.read_text("utf-8"), command_in(windows, ".gemini/settings.json")
    scripts = f"{PROFILE}/venv/Scripts".replace("\\", "/")
    released = f'"{scripts}/python.exe" -IS "{scripts}/byheart-hook.py" gemini-cli || exit 0'
    assert "Unexpected token" in windows.in_powershell(released).stderr
    settings = json.dumps(json.loads(mended)).replace(json.dumps(command), json.dumps(released))
    assert "|| exit 0" in settings
    file.write_text(settings)
    windows.run("setup", "--yes")
    assert json.loads(file.read_text("utf-8")) == json.loads(mended)


@contextmanager
def running(windows, *arguments):
    with windows.start(*arguments) as process:
        try:
            yield process
        finally:
            process.kill()


def test_the_memory_changes_beside_open_readers(windows):
    with (
        running(windows, "-c", OPEN_READER) as reader,
        running(windows, "-u", "-m", "byheart", "ui", "--no-browser") as page,
    ):
        address = next(found[0] for line in page.stdout if (found := re.search(r"http://127\S+", line)))
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(CookieJar()))

        def knows(name):
            print(f"What is {name}?", file=reader.stdin, flush=True)
            with browser.open(address) as response:
                return [name in reader.stdout.readline(), name in response.read().decode()]

        assert knows("ledger-sync") == [True, True]
        (windows.home / "code/tidepool").mkdir()
        (windows.home / "code/tidepool/README.md").write_text("# tidepool\n\nCharts the tides.\n")
        ClaudeTranscript(windows.home / ".claude", f"{PROFILE}\\code\\tidepool").turn()
        windows.run("ingest")
        assert knows("tidepool") == [True, True]
        windows.run("backup", "before.zip")
        windows.run("forget", "tidepool", "--yes")
        assert knows("tidepool") == [False, False]
        windows.run("restore", "before.zip", "--yes")
        assert knows("ledger-sync") == [True, True]


@pytest.mark.parametrize(("shell", "is_piped"), [(POWERSHELL, False), (POWERSHELL, True), (GIT_BASH, False)])
def test_doctor_runs_a_hook_in_its_agents_shell(world, shell, is_piped):
    """Without Git Bash, the last comes to PowerShell too."""
    world.ingest()
    world.write("bin/pwsh", f'#!/bin/sh\nexec {powershell_or_skip()} "$@"\n').chmod(0o700)
    world.locations.environ["PATH"] = f"{world.home}/bin:{world.env['PATH']}"

    def failure(line):
        return probe(HookLine(line, shell, is_piped), "SessionEnd", world.locations).failure

    released = f'"{PYTHON}" -IS "{LAUNCHER}" claude-code || exit 0'
    assert failure(f"{windows_line([PYTHON, '-IS', LAUNCHER, 'claude-code'])}; exit 0") == ""
    assert failure(released).isprintable() and failure(released)
    world.locations.environ["CLAUDE_CODE_GIT_BASH_PATH"] = shutil.which("bash")
    assert (failure(released) == "") == (shell == GIT_BASH)


def test_the_helper_answers_and_can_be_ended_in_the_middle_of_a_job(windows):
    with windows.start("-") as python:
        assert python.communicate(SHARE_A_JOB)[0].strip() == "True"
