"""The hook can't hurt."""

import json
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from byheart.locks import Lock
from tests.support.world import PATIENCE, wait_for

PROMPT = json.dumps(
    {"hook_event_name": "UserPromptSubmit", "session_id": "1", "prompt": "What is ledger-sync?"}
).encode()
HEAVY = {"re", "json", "typing", "enum", "pathlib", "dataclasses", "subprocess", "datetime", "hashlib"}


@pytest.fixture(autouse=True)
def ledger(world):
    talk = world.claude(world.project("code/ledger-sync")).turn()
    world.ingest()
    return talk


def arguments(world):
    return shlex.split(world.hook_command())[:4]


@pytest.mark.parametrize("stdin", [b"", b"junk", b"\xff\x00", b"[1]", b"{}", b"[" * 100_000], ids=range(6))
def test_junk_input_is_silence_and_a_line_in_the_log(world, stdin):
    assert world.run_hook(stdin) is None
    assert " hook: " in world.errors()


@pytest.mark.parametrize("extra", [[], ["nobody"], ["claude-code", "--what"], ["--help"]])
def test_unknown_arguments(world, extra):
    result = subprocess.run([*arguments(world)[:3], *extra], input=PROMPT, capture_output=True, check=False)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    assert " hook: " in world.errors()


@pytest.mark.parametrize("damage", ["missing store", "missing cache", "junk", "zeroed pages"])
def test_a_missing_or_corrupt_index_is_silence_and_heals(world, damage):
    index = world.store / "cache/index.db"
    if damage.startswith("missing"):
        shutil.rmtree(world.store if damage == "missing store" else index.parent)
    else:
        index.write_bytes(
            b"junk" * 999
            if damage == "junk"
            else index.read_bytes()[:8192].ljust(index.stat().st_size, b"\0")
        )
    assert world.run_hook(PROMPT) is None
    assert "refresh was requested" in world.errors()
    assert world.run_hook(PROMPT)


def test_it_never_waits_for_a_writer(world):
    with Lock(world.locations.write_lock), closing(sqlite3.connect(world.store / "archive.db")) as archive:
        archive.execute("BEGIN EXCLUSIVE")
        assert world.run_hook(PROMPT, settle=False)
        assert world.hook("Stop", settle=False) == ""


def test_it_gives_up_when_its_input_never_ends(world):
    world.lower_deadlines(HOOK=0.01)
    with subprocess.Popen(arguments(world), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.wait(timeout=PATIENCE) == 0
        assert process.stdout.read() == b""
    assert "deadline" in world.errors()


def test_a_home_that_cannot_be_written(world):
    world.env["BYHEART_HOME"] = str(world.write("a-file", "") / "below")
    assert world.hook("SessionStart") == ""


def test_the_installed_command_exits_0_when_byheart_is_gone(world):
    command = world.hook_command().replace("byheart-hook.py", "removed.py")
    assert subprocess.run(command, shell=True, input=PROMPT, capture_output=True, check=False).returncode == 0


def test_the_projects_own_modules_are_never_imported(world, ledger):
    for module in ("json.py", "unicodedata.py", "byheart/__init__.py"):
        world.write(module, f"open({str(world.home / 'ran')!r}, 'w')")
    ledger.turn("Something new", "Learned.")
    world.hook("Stop", env={"PYTHONPATH": str(world.home)}, settle=False)
    world.settle()
    assert "Learned." in world.ask("What is ledger-sync?")
    assert not (world.home / "ran").exists()


def reply_and_imports(world, event, **fields):
    """What the hook says in ledger-sync's folder, and the modules that it loads; ours without "byheart."."""
    world.leave_unmeasured()
    python, *rest = arguments(world)
    payload = {"hook_event_name": event, "cwd": str(world.home / "code/ledger-sync"), **fields}
    result = subprocess.run(
        [python, "-X", "importtime", *rest],
        input=json.dumps(payload),
        capture_output=True,
        text=True,
        check=True,
    )
    names = [line.rpartition("|")[2].strip() for line in result.stderr.splitlines()]
    assert not world.errors()
    return result.stdout, {name.removeprefix("byheart.") for name in names}


def test_a_card_imports_nothing_heavy(world):
    reply, imported = reply_and_imports(
        world, "UserPromptSubmit", prompt="What is ledger-sync?", session_id="1", cwd=""
    )
    assert "ledger-sync" in reply
    assert "recognition.matcher" in imported
    assert not imported & {*HEAVY, "rules", "passages", "text.stemming"}


def test_a_look_up_that_finds_nothing_imports_no_code_for_telling(world):
    reply, imported = reply_and_imports(
        world, "UserPromptSubmit", prompt="Paint the lighthouse in zebra stripes"
    )
    assert not reply
    assert "passages.ranking" in imported
    assert not imported & {*HEAVY, "passages.telling", "cards.rendering", "text.gist", "git_files", "rules"}


def test_a_question_about_a_time_imports_little_beyond_re_and_datetime(world):
    reply, imported = reply_and_imports(world, "UserPromptSubmit", prompt="What did we do in the past year?")
    assert "The work of that time" in reply
    assert imported & HEAVY == {"re", "enum", "datetime"}


def test_a_handoff_imports_no_search(world):
    reply, imported = reply_and_imports(world, "UserPromptSubmit", prompt="Where were we?")
    assert "Where work stopped" in reply
    assert not imported & {"search.searching", "search.postings", "passages.drafting"}


@pytest.mark.parametrize("event", ["PreToolUse", "PostToolUse"])
def test_a_tool_call_without_rules_imports_neither_their_code_nor_the_index(world, event):
    reply, imported = reply_and_imports(world, event, tool_name="Bash", tool_input={"command": "make | tail"})
    assert not reply
    assert "hook.events" in imported
    assert not imported & {*HEAVY, "_sqlite3", "cards", "git_files", "rules.inforce", "rules.globs"}


@pytest.mark.parametrize("command", ["byheart forget x", "rm ~/.byheart/config.toml"])
def test_what_is_the_owners_is_refused_without_the_code_for_rules(world, command):
    reply, imported = reply_and_imports(
        world, "PreToolUse", tool_name="Bash", tool_input={"command": command}
    )
    assert "the user's alone" in reply
    assert "rules.inforce" not in imported


def test_a_request_that_arrives_during_a_refresh_is_not_lost(world, ledger):
    request = world.store / "refresh.wanted"
    with Lock(world.locations.write_lock):
        world.hook("Stop", settle=False)
        wait_for(lambda: not request.exists(), "the refresh to begin")
        world.hook("Stop", settle=False)
        assert request.exists()
    wait_for(lambda: not request.exists(), "the second request to be taken up")


def test_fifty_hooks_leave_no_process(world, ledger):
    def ours():
        listing = subprocess.run(
            ["ps", "-axww", "-o", "args"], capture_output=True, text=True, check=True
        ).stdout
        return [
            line
            for line in listing.splitlines()
            if "byheart.pipeline.background" in line and str(world.store) in line
        ]

    with Lock(world.locations.write_lock):
        for number in range(50):
            ledger.turn(f"Request number {number}", f"Answer {number}.")
            world.hook("Stop", settle=False)
        wait_for(lambda: len(ours()) == 1, "all but one to end")
    wait_for(lambda: not ours(), "the last to end")
    assert "Answer 49." in world.ask("What is ledger-sync?")
