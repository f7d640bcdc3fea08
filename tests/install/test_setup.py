import json
import os
import pty
import re
import subprocess

import pytest

from byheart.agents.formats.codex.trust import trust_hash
from byheart.agents.formats.hook_settings import our_hooks
from byheart.install.launching import shell_line
from tests.support.world import BYHEART

THEIRS = '\ufeff{\r\n\t// mine\r\n\t"env": {"KEY": "é"},\r\n\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]},\r\n}'


@pytest.fixture
def history(world):
    world.claude(world.project("code/ledger-sync", readme="Reconciles Stripe payouts.")).turn()
    world.codex(world.project("code/tidepool"), days_ago=3).turn()


def files_in(folder):
    return {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and ".byheart" not in path.parts and "agent-library" not in path.parts
    }


def test_setup_imports_and_suggests_a_question(world, history):
    printed = world.run("setup", "--yes").stdout
    for expected in (
        "~/.claude/settings.json",
        "exclude",
        "private",
        "isolate",
        "Found 2 projects",
        "Hooks need review",
    ):
        assert expected in printed
    assert printed.endswith("What do you know about ledger-sync?\n")
    assert world.store.stat().st_mode & 0o777 == 0o700


def test_the_hooks_that_setup_installs_run(world, history):
    world.run("setup", "--yes")
    for path in (".claude/settings.json", ".codex/hooks.json"):
        hooks = json.loads((world.home / path).read_text())["hooks"]
        assert [event for event in hooks if event != "PostToolUseFailure"] == [
            "SessionStart",
            "SubagentStart",
            "UserPromptSubmit",
            "PreToolUse",
            "PostToolUse",
            "Stop",
            "SessionEnd",
        ]
        payload = '{"hook_event_name": "UserPromptSubmit", "prompt": "What is ledger-sync?"}'
        command = hooks["UserPromptSubmit"][0]["hooks"][0]["command"]
        assert (
            "Stripe payouts"
            in subprocess.run(
                command, shell=True, input=payload, capture_output=True, text=True, check=True
            ).stdout
        )


def test_setting_up_twice_and_uninstalling_restores_every_byte(world, history):
    target = world.write("dotfiles/claude.json", THEIRS)
    target.chmod(0o644)
    link = world.home / ".claude/settings.json"
    link.symlink_to(target)
    before = files_in(world.home)
    world.run("setup", "--yes")
    wired = files_in(world.home)
    assert "wired already" in world.run("setup", "--yes").stdout
    assert files_in(world.home) == wired
    backup = link.with_name("settings.json.byheart-backup")
    assert (backup.read_bytes(), backup.stat().st_mode & 0o777) == (THEIRS.encode(), 0o600)
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o644)
    assert f"kept in {world.store}" in world.run("uninstall", "--yes").stdout
    assert files_in(world.home) == before
    assert len(world.json("list")) == 2


def test_setup_adds_only_hooks_and_uninstall_keeps_later_changes(world, history):
    path = world.write(".claude/settings.json", '{"model": "opus", "hooks": null}')
    world.run("setup", "--yes")
    settings = json.loads(path.read_text())
    assert (set(settings), settings["model"]) == ({"model", "hooks"}, "opus")
    path.write_text(json.dumps(settings | {"theme": "dark"}, indent=2))
    world.run("uninstall", "--yes")
    assert json.loads(path.read_text()) == {"model": "opus", "theme": "dark"}


@pytest.mark.parametrize("text", ['{"model": ', "[]", '{"hooks": []}', '{"hooks": {"Stop": 1}}'])
def test_settings_that_cannot_be_understood_are_named_and_left_alone(world, history, text):
    path = world.write(".claude/settings.json", text)
    assert f"{path} was left alone" in world.run("setup", "--yes", status=1).stderr
    assert path.read_text() == text
    assert (world.home / ".codex/hooks.json").exists()


@pytest.mark.parametrize(("flags", "says"), [([], "--yes"), (["--dry-run", "--yes"], "dry run")])
def test_without_consent_no_settings_change(world, history, flags, says):
    before = files_in(world.home)
    assert says in world.run("setup", *flags).stdout
    assert files_in(world.home) == before


@pytest.mark.parametrize(("answer", "wired"), [("\n", True), ("n\n", False)])
def test_on_a_terminal_it_asks_and_shows_progress(world, history, answer, wired):
    world.claude(world.home / "code/tidepool").user("long " * 300_000)
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [BYHEART, "setup"], stdin=theirs, stdout=theirs, stderr=theirs, env=world.env | {"TERM": "xterm"}
    ):
        os.close(theirs)
        os.write(ours, answer.encode())
        screen = b""
        try:
            while chunk := os.read(ours, 4096):
                screen += chunk
        except OSError:
            pass  # how Linux says that the other end has closed
    os.close(ours)
    assert b"Go ahead?" in screen
    assert (b"Importing" in screen) == (world.home / ".claude/settings.json").exists() == wired


def test_only_agents_that_are_present_or_chosen_are_wired(world):
    assert "byheart demo" in world.run("setup", "--yes").stdout
    assert list(world.home.iterdir()) == []
    world.project(".claude")
    world.project(".codex")
    assert "no history" in world.run("codex", "setup", "--yes").stdout
    assert not (world.home / ".claude/settings.json").exists()


def test_homes_chosen_at_setup_hold_when_the_hook_runs_without_their_variables(world, history):
    talk = world.codex(world.home / "code/tidepool")
    moved = (world.home / ".codex").rename(world.home / "codex home")
    talk.path = moved / talk.path.relative_to(world.home / ".codex")
    store = world.home / "my memory"
    world.run("setup", "--yes", env={"CODEX_HOME": str(moved), "BYHEART_HOME": str(store)})
    talk.turn("Something later", "Seen from the other agent.")
    command = next(our_hooks(json.loads((world.home / ".claude/settings.json").read_text()))).entry["command"]
    subprocess.run(command, shell=True, input=b'{"hook_event_name": "Stop"}', check=True)
    world.env["BYHEART_HOME"] = str(store)
    world.settle()
    assert "Seen from the other agent." in world.ask("What is tidepool?")
    assert not world.store.exists()


def test_a_windows_path_survives_bash():
    line = shell_line(
        ["C:\\Program Files\\Python\\python.exe", "C:\\Users\\O'Neil\\byheart-hook.py", "C:\\x"], windows=True
    )
    words = subprocess.run(
        ["bash", "-c", f"printf '%s\\n' {line}"], capture_output=True, text=True, check=True
    ).stdout
    assert words.splitlines() == [
        "C:/Program Files/Python/python.exe",
        "C:/Users/O'Neil/byheart-hook.py",
        "C:/x",
    ]


def findings(world, status):
    return [check for check in world.json("doctor", status=status) if check["level"] != "ok"]


def test_doctor_follows_codexs_trust(world, history):
    world.run("setup", "--yes")
    (finding,) = findings(world, 1)
    assert "not trusted" in finding["finding"]
    assert "Hooks need review" in finding["remedy"]
    path = world.home / ".codex/hooks.json"
    states = []
    for hook in our_hooks(json.loads(path.read_text())):
        event = re.sub("(?<!^)(?=[A-Z])", "_", hook.event).lower()
        states.append(
            f'[hooks.state."{path}:{event}:0:0"]\ntrusted_hash = "{trust_hash(event, hook.matcher, hook.entry)}"\n'
        )
    world.write(".codex/config.toml", (world.home / ".codex/config.toml").read_text() + "".join(states))
    assert findings(world, 0) == []
    path.write_text(path.read_text().replace('"timeout": 3', '"timeout": 2'))
    assert findings(world, 1)[0]["finding"].endswith("skips them: SessionEnd")


def test_doctor_finds_a_broken_hook_an_unreadable_file_and_the_last_errors(world):
    talk = world.claude(world.project("code/app")).turn()
    assert "byheart setup" in world.run("doctor", status=1).stdout
    world.run("setup", "--yes")
    world.run_hook(b"junk")
    talk.path.with_name("folder.jsonl").mkdir()
    path = world.home / ".claude/settings.json"
    path.write_text(
        path.read_text().replace("-IS ", "-IS /moved").replace("{", '{"disableAllHooks": true,', 1)
    )
    found = findings(world, 1)
    assert [check["subject"] for check in found] == ["Files", "Claude Code", "Claude Code", "Hook log"]
    assert "doesn't run" in found[1]["finding"]
    assert all(check["remedy"] for check in found)


SKILLS = [f"{folder}/skills/byheart-recall-and-remember/SKILL.md" for folder in (".claude", ".agents")]


def test_the_skill_stays_while_an_agent_that_reads_it_does(world, history):
    world.project(".gemini")
    world.run("setup", "--yes")
    claudes, shared = (world.home / path for path in SKILLS)
    assert claudes.read_text() == shared.read_text() and "`remember`" in shared.read_text()
    world.run("uninstall", "--yes", "--agent", "codex")
    assert shared.exists()
    world.run("uninstall", "--yes", "--agent", "gemini-cli")
    assert claudes.exists() and not (world.home / ".agents").exists()

    claudes.write_text("My own.")
    world.run("setup", "--yes")
    world.run("uninstall", "--yes")
    assert claudes.read_text() == "My own." and not shared.exists()


def test_hooks_from_before_the_after_tool_events_work_and_stay_as_they_are(world, history):
    world.project(".copilot")
    world.project(".cline")
    world.run("setup", "--yes")
    earlier = {}
    for name in (".claude/settings.json", ".codex/hooks.json", ".copilot/hooks/byheart.json"):
        settings = json.loads((world.home / name).read_text())
        earlier[name] = {
            event: groups for event, groups in settings["hooks"].items() if "ostTool" not in event
        }
        world.write(name, json.dumps(settings | {"hooks": earlier[name]}))
    (world.home / "Documents/Cline/Hooks/PostToolUse").unlink()
    findings = world.run(
        "doctor", "--agent", "claude-code", "--agent", "copilot-cli", "--agent", "cline"
    ).stdout
    assert (
        "setup would add PostToolUse, PostToolUseFailure" in findings
        and "setup would add postToolUse" in findings
    )
    world.run("setup", "--yes")
    for name, hooks in earlier.items():
        now = json.loads((world.home / name).read_text())["hooks"]
        assert hooks.items() < now.items()


def test_an_earlier_matcher_is_reported_and_mended(world, history):
    world.run("setup", "--yes")
    path = world.home / ".claude/settings.json"
    wired = path.read_text()
    path.write_text(wired.replace("|Monitor", ""))
    assert "is incomplete" in world.run("doctor", "--agent", "claude-code").stdout
    world.run("setup", "--yes")
    assert path.read_text() == wired


def test_cursor_may_append_the_payload_to_the_line_and_always_gets_a_reply(world, history):
    world.project(".cursor")
    world.run("setup", "--yes")
    path = world.home / ".cursor/hooks.json"
    command = json.loads(path.read_text())["hooks"]["beforeSubmitPrompt"][0]["command"]
    for prompt, reply in (("What is ledger-sync?", "Stripe payouts"), ("Hello", "{}\n")):
        payload = json.dumps({"hook_event_name": "beforeSubmitPrompt", "prompt": prompt})
        for line, given in ((command, payload), (f"{command} <<'END'\n{payload}\nEND", "")):
            assert (
                reply
                in subprocess.run(
                    line, shell=True, input=given, capture_output=True, text=True, check=True
                ).stdout
            )

    wired = path.read_text()
    path.write_text(wired.replace('"{ ', '"').replace('; }"', '"'))  # as the first release wrote it
    released = json.loads(path.read_text())["hooks"]["beforeSubmitPrompt"][0]["command"]
    assert subprocess.check_output(released, shell=True, input=payload, text=True) == "{}\n"
    assert "the hook doesn't run" in world.run("doctor", "--agent", "cursor", status=1).stdout
    world.run("setup", "--yes")
    assert json.loads(path.read_text()) == json.loads(wired)


def test_the_windows_package_of_claude_desktop_is_wired_and_unwired(world):
    home = world.project("AppData/Local/Packages/Claude_abc123/LocalCache/Roaming/Claude")
    settings = world.write(home / "claude_desktop_config.json", "{}")
    world.run("setup", "--yes")
    assert "byheart" in json.loads(settings.read_text())["mcpServers"]
    world.run("uninstall", "--yes")
    assert settings.read_text() == "{}"
