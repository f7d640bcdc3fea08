import json
import tomllib

import pytest

from byheart.agents.formats.codex.server_settings import TomlServerEdit
from byheart.agents.formats.server_settings import JsonServerEdit
from tests.support.library import StdioServerParameters, connected

ENTRY = {"command": 'C:\\Program Files\\py "3".exe', "args": ["serve"], "env": {"BYHEART_HOME": "/mémoire"}}
MOVED = ENTRY | {"command": "/opt/python"}


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "a"',
        'model = "a"\n',
        '\ufeff# mine\r\n[mcp_servers.other]\r\ncommand = "x"\r\n\r\n[tui]\r\na = 1\r\n',
        "[mcp_servers]\n",
        'mcp_servers = { other = { command = "x" } }\n',
    ],
)
def test_toml(text):
    edit, moved = TomlServerEdit("", ENTRY), TomlServerEdit("", MOVED)
    wired = edit.applied(text)
    assert tomllib.loads(wired.lstrip("\ufeff"))["mcp_servers"]["byheart"] == ENTRY
    assert tomllib.loads(moved.applied(wired).lstrip("\ufeff"))["mcp_servers"]["byheart"] == MOVED
    assert (edit.applied(wired), edit.undone(text)) == (wired, text)
    assert edit.undone(wired).split() == text.split()


def test_what_codex_adds_under_our_table_goes_with_it():
    edit = TomlServerEdit("", ENTRY)
    wired = (
        edit.applied("# mine\n")
        + 'enabled = true\n[mcp_servers.byheart.tools.a]\nmode = "approve"\n[tui]\na = 1\n'
    )
    assert edit.applied(wired) == wired
    assert tomllib.loads(edit.undone(wired)) == {"tui": {"a": 1}}


@pytest.mark.parametrize(
    "text", ["{ }", '{"a": 1}', '{\n  "mcpServers": {\n    "other": {} // mine\n  }\n}\n']
)
def test_json(text):
    edit = JsonServerEdit("", ENTRY)
    wired = JsonServerEdit("", MOVED).applied(edit.applied(text))
    assert json.loads(wired.replace("// mine", ""))["mcpServers"]["byheart"] == MOVED
    assert edit.undone(wired).split() == text.split()


def test_setup_registers_a_server_that_runs(world):
    world.codex(world.project("code/ledger-sync")).turn()
    world.project(".claude")
    world.run("setup", "--yes", env={"BYHEART_HOME": str(world.home / "else where")})
    claudes = json.loads((world.home / ".claude.json").read_text())["mcpServers"]["byheart"]
    codexs = tomllib.loads((world.home / ".codex/config.toml").read_text())["mcp_servers"]["byheart"]
    for entry in (claudes, codexs):
        start = StdioServerParameters(
            command=entry["command"], args=entry["args"], env=world.env | entry["env"]
        )
        with connected(start) as server:
            assert server.found("ledger-sync")


def test_uninstall_leaves_no_trace_of_a_server_with_a_moved_home(world):
    world.project(".claude")
    config = world.write(".codex/config.toml", 'model = "a" # mine')
    moved = {"BYHEART_HOME": str(world.home / "else where")}
    world.run("setup", "--yes", env=moved)
    assert "else where" in config.read_text()
    world.run("uninstall", "--yes", env=moved)
    assert config.read_text() == 'model = "a" # mine'
    assert list(world.home.glob(".claude.json*")) == []
