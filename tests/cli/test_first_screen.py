"""``byheart`` alone, ``help``, periods in words, and text on a terminal."""

import fcntl
import os
import pty
import shlex
import struct
import subprocess
import sys
import termios
from contextlib import suppress
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart import log
from byheart.api import trace
from byheart.cli import help_text
from byheart.cli.arguments import build
from byheart.cli.wrapping import wrapped
from byheart.install.demo import write_history
from byheart.install.environment import removal_command
from byheart.periods import Period, months
from byheart.search.dates import read_period
from tests.support.installation import BYHEART

ERROR = "Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?"


def test_before_setup_it_says_what_to_do_and_makes_nothing(world):
    assert "byheart setup" in world.run().stdout
    assert list(world.home.iterdir()) == []


def test_status_has_the_work_the_lessons_the_agents_and_the_week(world):
    write_history(str(world.home))
    ledger = world.home / "code/ledger-sync"
    for _ in range(2):
        conversation = world.claude(ledger, days_ago=12).user("Start the database")
        conversation.command("docker compose up -d", ERROR, 1).command("colima start", "done")
        conversation.command("docker compose up -d", "Started").assistant("It is up.")
    world.project(".gemini")
    world.run("setup", "--yes", "--agent", "claude-code", "--agent", "codex")
    card = world.ask("What is tidepool?")
    world.ask("Why does the report go out as CSV?", cwd=ledger, session_id="2")
    call = {"tool_name": "Bash", "tool_input": {"command": "docker compose up -d"}, "error": ERROR}
    assert "colima start" in world.hook("PostToolUseFailure", cwd=ledger, **call)

    said = world.run(cwd=ledger).stdout
    assert said == world.run("status", cwd=ledger).stdout
    for part in ("Refunds are counted twice", "colima start", "Wired: Claude Code", "Not wired: Gemini CLI"):
        assert part in said
    assert "Needs attention: Codex" in said  # it hasn't trusted the hooks
    week = world.json("status")["week"]
    assert [week[kind]["times"] for kind in ("cards", "answers", "fixes")] == [1, 1, 1]
    assert len(card) / 6 < week["cards"]["tokens"] < len(card) / 2
    assert f"1 card ({week['cards']['tokens']} tokens)" in said and "This week" in said
    assert "ledger-sync, " in world.run().stdout.partition("Open work in your latest projects")[2]


def test_a_week_that_the_log_has_lost_is_not_called_one(world):
    world.claude(world.project("code/tidepool")).turn()
    world.ingest()
    world.ask("What is tidepool?")
    os.rename(world.store / "log" / trace.LOG, world.store / "log" / f"{trace.LOG}.1")
    assert log.lines(world.locations, trace.LOG)
    assert f"Since {date.today()}" in world.run().stdout


def all_commands(parser):
    for action in parser._subparsers._group_actions if parser._subparsers else ():
        for inner in action.choices.values():
            yield inner.prog.removeprefix("byheart ")
            yield from all_commands(inner)


def test_every_command_has_a_purpose_and_an_example_that_parses(world):
    commands = list(all_commands(build()))
    listed = " ".join(help_text.PURPOSES.values()).split()
    assert sorted(listed) == sorted(command for command in commands if " " not in command)
    assert world.run("help").stdout == world.run("--help").stdout
    for command in commands:
        example = world.run("help", *command.split()).stdout.splitlines()[-1]
        assert example.startswith(f"  byheart {command}")
        build().parse_args(shlex.split(example)[1:])
    assert "did you mean search" in world.run("help", "serch", status=2).stderr


def test_a_period_may_be_in_words(world):
    today = date.today()
    march = months(today.year - (today.month < 3), 3, 3)
    assert [read_period(text) for text in ("March", "in march", "mar")] == [march] * 3
    assert read_period("since March") == read_period("March..") == Period(march.first, date.max)
    assert read_period("March 2025..2025-Q2") == months(2025, 3, 6)
    assert read_period("3 days ago").first == today - timedelta(3)
    assert read_period("2025") == months(2025, 1, 12)
    for text in ("Marhc", "last week please", "31 February", ""):
        with pytest.raises(ValueError, match="is not a period like"):
            read_period(text)

    app = world.project("code/app")
    lately = world.claude(app, days_ago=today.weekday() + 3).turn()
    world.claude(app, days_ago=40).turn()
    world.ingest()
    assert [one["session_id"] for one in world.json("recent", "--period", "last week")] == [lately.id]


def on_a_terminal(world, *arguments, columns):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    output = b""
    with subprocess.Popen([BYHEART, *arguments], stdout=theirs, stderr=theirs, env=world.env):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                output += chunk
    os.close(ours)
    return output.decode().splitlines()


def test_on_a_terminal_text_wraps_at_words_and_hits_are_coloured(world):
    write_history(str(world.home))
    world.ingest()
    piped = world.run("recent", "--project", "ledger-sync").stdout
    lines = on_a_terminal(world, "show", "ledger-sync", columns=50)
    assert max(map(len, piped.splitlines())) > 100
    assert " ".join(lines).split() == world.run("show", "ledger-sync").stdout.split()
    assert [line for line in lines if len(line) > 50 and len(line.split()) > 2] == []
    found = on_a_terminal(world, "search", "sharpness", columns=50)
    assert "33msharpness\x1b" in "".join(found)
    assert any("byheart read" in line and "--around" in line for line in found)


@given(st.text("ab `:-用\n", max_size=80), st.integers(5, 30))
def test_wrapping_changes_only_spaces(text, width):
    assert wrapped(text, width).split() == text.split()


@pytest.mark.parametrize(
    ("prefix", "mark", "command"),
    [
        ("uv/tools/byheart", "uv-receipt.toml", "uv tool uninstall byheart"),
        ("pipx/venvs/byheart", "pipx_metadata.json", "pipx uninstall byheart"),
        ("share/byheart/venv", "pyvenv.cfg", "rm -r {home}/share/byheart/venv {home}/.local/bin/byheart"),
        ("work/.venv", "pyvenv.cfg", "{python} -m pip uninstall byheart"),
    ],
)
def test_uninstall_says_how_to_remove_the_program(world, monkeypatch, prefix, mark, command):
    monkeypatch.setattr(sys, "prefix", str(world.write(f"{prefix}/{mark}", "").parent))
    assert removal_command(world.locations) == command.format(home=world.home, python=sys.executable)
    assert removal_command(world.locations) in world.run("uninstall").stdout
    assert "remove the program" not in world.run("uninstall", "--agent", "codex").stdout


def test_doctor_notices_the_switch(world):
    assert "BYHEART_OFF is set" in world.run("doctor", env={"BYHEART_OFF": "1"}, status=None).stdout
