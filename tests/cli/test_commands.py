import shutil
import subprocess
import sys

import pytest

from byheart.cli.arguments import build
from tests.support.installation import LAUNCHER
from tests.support.world import BYHEART, CHECKOUT


@pytest.fixture
def ledger(world):
    folder = world.project(
        "code/ledger-sync", readme="# Books\n\nReconciles [bold]Stripe[/bold] payouts.", git=True
    )
    world.claude(folder).turn()
    world.codex(world.project("code/tidepool"), days_ago=90).turn()
    world.ingest()
    return folder


def test_list(world, ledger):
    first, second = world.json("list")
    assert [first[key] for key in ("name", "type", "aliases", "path", "status", "agents", "visibility")] == [
        "ledger-sync", "project", ["Books"], str(ledger), "active", ["claude-code"], "team",
    ]  # fmt: skip
    assert world.json("codex", "list") == [second]
    assert world.json("list", "--access", "public") == []
    table = world.run("list").stdout
    assert "~/code/ledger-sync  Reconciles [bold]Stripe[/bold] payouts." in table
    assert "\x1b" not in table


def test_show(world, ledger):
    shown = world.run("show", "Ledger", "Sync").stdout
    assert shown.startswith(world.json("show", "books")["card"])
    assert f"- {ledger}/README.md" in shown
    assert world.run("show", ".", cwd=ledger).stdout == shown
    assert "Did you mean ledger-sync?" in world.run("show", "ledger-snyc", status=1).stderr


def test_recognize_prints_what_the_hook_says(world, ledger):
    assert world.run("recognize", "-", stdin="is ledger-sync up?").stdout.strip() == world.ask(
        "is ledger-sync up?"
    )
    assert world.run("recognize", "nothing here").stdout == ""


def test_context_as_text_and_as_files(world, ledger):
    assert world.run("context", cwd=ledger).stdout.strip() == world.hook("SubagentStart", cwd=ledger)
    mine = world.write("out/l1/mine.md", "kept")
    world.run("context", "--out-dir", "out")
    assert "Stripe" in (world.home / "out/l1/ledger-sync.md").read_text()
    world.config('private = ["~/code/ledger-sync"]')
    world.run("context", "--out-dir", "out")
    assert sorted(path.name for path in mine.parent.glob("*.md")) == ["mine.md", "tidepool.md"]


def test_the_cache_may_be_deleted(world, ledger):
    before = world.json("list")
    shutil.rmtree(world.store / "cache")
    shutil.rmtree(world.home / ".claude")
    assert world.json("list") == before


def test_ingest_can_take_one_agent(world):
    world.claude(world.project("code/one")).turn()
    world.codex(world.project("code/two")).turn()
    assert world.json("codex", "ingest") == {
        "conversations": 1,
        "messages": 2,
        "manifests": 0,
        "problems": [],
    }
    assert [entity["name"] for entity in world.json("list")] == ["two"]


def test_the_demo_leaves_nothing_behind(world):
    temp = world.folder / "temp"
    temp.mkdir()
    printed = world.spawn("demo", env={"TMPDIR": str(temp)}).stdout
    assert 'Codex, branch fix/midnight-refunds: "Refunds are counted twice' in printed
    assert 'Claude Code: "Match payouts' in printed
    assert [*world.home.iterdir(), *temp.iterdir()] == []


@pytest.mark.parametrize(
    "arguments", [["nothing"], ["list", "--access", "all"], ["ingest", "--agent", "x"], ["show"], ["codex"]]
)
def test_wrong_usage_is_one_line_and_status_2(world, arguments):
    assert world.run(*arguments, status=2).stderr.count("\n") == 1


def test_a_closed_pipe_is_no_error(world, ledger):
    assert (
        subprocess.run(f"'{BYHEART}' list | true", shell=True, capture_output=True, check=True).stderr == b""
    )


def test_no_socket_is_opened(world, ledger):
    script = """if True:
        import os, runpy, sys
        sys.addaudithook(lambda event, arguments: event.startswith("socket.") and os._exit(9))
        sys.argv = sys.argv[1:]
        runpy.run_path(sys.argv[0], run_name="__main__")"""
    world.claude(ledger).turn("Something new", "To import.")
    world.leave_unmeasured()
    for command in ([BYHEART, "setup", "--yes"], [BYHEART, "recognize", "ledger-sync"], [LAUNCHER, "codex"]):
        payload = b'{"hook_event_name": "UserPromptSubmit", "prompt": "ledger-sync"}'
        result = subprocess.run(
            [sys.executable, "-c", script, *command], input=payload, capture_output=True, check=False
        )
        assert (result.returncode, b"ledger-sync" in result.stdout) == (0, True)


def test_every_command_and_flag_is_in_the_manual():
    manual = (CHECKOUT / "docs/commands.md").read_text()
    (commands,) = build()._subparsers._group_actions
    for name, parser in commands.choices.items():
        assert f"`{name}" in manual
        flags = [action.option_strings[0] for action in parser._actions[1:] if action.option_strings]
        assert [flag for flag in flags if flag not in manual] == []
        for verb, inner in parser._subparsers._group_actions[0].choices.items() if parser._subparsers else ():
            named = [
                f"`{verb}",
                *(action.option_strings[0] for action in inner._actions[1:] if action.option_strings),
            ]
            page = (CHECKOUT / f"docs/{'rules' if name in ('rules', 'task') else 'team'}.md").read_text()
            assert [each for each in named if each not in page.replace(f"`{name} ", "`")] == []
