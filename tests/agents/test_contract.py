"""What holds for every agent."""

import json
import os
import random
import re
import sqlite3
from contextlib import closing

import pytest

from byheart.agents.base import Agent
from byheart.agents.discovery import agent_ids
from byheart.agents.registry import load_agent
from byheart.install import doctor, launching
from tests.agents import samples
from tests.agents.samples import EXPECTED, WRITERS, agent_of
from tests.support.rules import Repo
from tests.support.world import CHECKOUT

every_history = pytest.mark.parametrize("write", WRITERS)


@pytest.fixture
def folder(world):
    return world.project("code/ledger-sync", git=True)


def test_every_agent_with_a_history_has_a_sample():
    with_history = set()
    for agent in map(load_agent, agent_ids()):
        if type(agent).reader is not Agent.reader or type(agent).read is not Agent.read:
            with_history.add(agent.id)
    assert with_history == set(map(agent_of, WRITERS))


def test_every_agent_is_in_the_docs():
    page = (CHECKOUT / "docs/agents.md").read_text()
    assert [agent_id for agent_id in agent_ids() if f"`{agent_id}`" not in page] == []


@every_history
def test_only_what_was_said_is_stored(world, folder, write):
    write(world, folder, 0)
    write(world, folder, 1)
    assert world.messages() == EXPECTED
    assert b"INJECTED" not in world.stored_bytes()


@every_history
def test_a_history_that_grows_is_read_in_steps(world, folder, write):
    write(world, folder, 0)
    assert world.messages() == EXPECTED[:2]
    write(world, folder, 1)
    assert world.messages() == EXPECTED


@every_history
def test_a_history_tells_its_project_and_its_agent(world, folder, write):
    write(world, folder, 0)
    (entity,) = world.entities()
    assert (entity["name"], entity["agents"]) == ("ledger-sync", [agent_of(write)])


@every_history
def test_reading_leaves_the_agents_files_as_they_were(world, folder, write):
    path = write(world, folder, 0)
    content = path.read_bytes()
    neighbours = sorted(os.listdir(path.parent))
    assert world.messages() == EXPECTED[:2]
    assert path.read_bytes() == content
    assert sorted(os.listdir(path.parent)) == neighbours


@every_history
def test_a_half_written_file_is_read_once_it_is_whole(world, folder, write):
    write(world, folder, 0)
    path = write(world, folder, 1)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) * 2 // 3])
    world.ingest()
    path.write_bytes(whole)
    assert world.messages() == EXPECTED


@every_history
def test_damage_to_a_file_loses_nothing_that_was_read(world, folder, write):
    write(world, folder, 0)
    path = write(world, folder, 1)
    whole = path.read_bytes()
    world.ingest()
    chance = random.Random(7)
    for _ in range(6):
        at = chance.randrange(len(whole))
        path.write_bytes(whole[:at] + chance.randbytes(40) + whole[at + chance.randrange(80) :])
        assert [message for message in world.messages() if message in EXPECTED][:4] == EXPECTED


@pytest.mark.parametrize(
    ("write", "content"),
    [
        (samples.gemini_cli, '{"v": 9}\n'),
        (samples.gemini_cli__older, '{"turns": []}'),
        (samples.copilot_cli, '{"type": "session.start", "data": {"version": 2}}\n'),
        (samples.opencode, None),
        (samples.cursor__database, None),
        (samples.cursor, '{"role": "user", "content": "Hi"}\n'),
        (samples.gemini_cli, '{"sessionId": "s", "version": 9}\n'),
        (samples.cline, '{"version": 2, "messages": []}'),
        (samples.vscode, '{"kind": 0, "v": {"version": 4, "requests": []}}\n'),
        (samples.vscode, '{"op": "begin"}\n'),
        (samples.vscode__older, '{"turns": []}'),
        (samples.aider, "# Chat\nHello"),
    ],
)
def test_doctor_reports_an_unknown_format(world, folder, write, content):
    path = write(world, folder, 0)
    path.write_text(content or "")
    if content is None:
        with closing(sqlite3.connect(path)) as db:
            db.execute("CREATE TABLE chats_v9 (data)")
    world.ingest()
    findings = [check.finding for check in doctor.examine(world.locations) if check.level == "problem"]
    assert any(str(path) in finding and "format is unknown" in finding for finding in findings)


def test_a_database_in_use_is_read_without_waiting(world, folder):
    with closing(sqlite3.connect(samples.opencode(world, folder, 0))) as theirs:
        theirs.execute("SELECT * FROM part").fetchall()
        assert world.messages() == EXPECTED[:2]
        samples.opencode(world, folder, 1)
        theirs.execute("BEGIN IMMEDIATE")
        assert world.messages() == EXPECTED


def write_users_settings(world, agent, home):
    by_suffix = {
        ".json": '{\r\n\t// mine\r\n\t"theme": "é"\r\n}',
        ".toml": "# mine\na = 1\n",
        ".yml": "read: a.md # mine\n",
    }
    for edit in agent.edits(home, world.locations, launching.commands(agent, world.locations)):
        name, suffix = os.path.splitext(os.path.basename(edit.path))
        if name != "byheart" and suffix in by_suffix:
            world.write(edit.path, by_suffix[suffix])


def settings_in(world):
    files = (path for path in world.home.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if not {".byheart", "agent-library"} & set(path.parts)}


@pytest.mark.parametrize("has_settings", [False, True])
@pytest.mark.parametrize("agent_id", agent_ids())
def test_setup_twice_then_uninstall_restores_the_settings(world, agent_id, has_settings):
    agent = load_agent(agent_id)
    home = str(world.project(agent.home(world.locations)))
    if has_settings:
        write_users_settings(world, agent, home)
    before = settings_in(world)
    world.run("setup", "--yes")
    wired = settings_in(world)
    assert wired != before
    world.run("setup", "--yes")
    assert settings_in(world) == wired
    world.run("uninstall", "--yes")
    assert settings_in(world) == before


@pytest.mark.parametrize("agent_id", agent_ids())
def test_doctor_is_content_after_setup(world, agent_id):
    world.project(load_agent(agent_id).home(world.locations))
    world.run("setup", "--yes")
    findings = [check.finding for check in doctor.examine(world.locations) if check.level != "ok"]
    assert [finding for finding in findings if "trusted" not in finding] == []


@pytest.mark.parametrize("agent_id", agent_ids())
def test_only_an_agent_that_is_present_gets_a_manifest(world, agent_id):
    world.project(load_agent(agent_id).home(world.locations))
    world.run("export")
    assert [path.name for path in world.home.glob("agent-library/agents/*.yaml")] == [f"{agent_id}.l5.yaml"]


@pytest.mark.parametrize("agent_id", ["claude-code", "codex", "gemini-cli", "opencode", "copilot-cli"])
def test_what_the_real_programs_wrote(world, shared_data, agent_id):
    world.copy_home(shared_data / "hosts" / agent_id / "home")
    for dump in world.home.rglob("opencode.db.sql"):
        samples.database(world, dump.with_suffix(""), dump.read_text())
    said = [text for kind, text in world.messages() if kind == "user"]
    assert said and [text for text in said if re.search("CTX_|USERMSG_|_REASON|<[a-z_-]+>", text)] == []
    assert world.ingest().earlier_problems == []


@pytest.mark.parametrize("agent_id", ["gemini-cli", "copilot-cli"])
def test_the_real_programs_payloads(world, shared_data, agent_id):
    Repo(world, "", new=False).add(
        "Never run anything.", "--deny-command", "touch", "--deny-command", "echo", "--personal"
    )
    world.ingest()
    lines = (shared_data / "hosts" / agent_id / "hook-stdin.jsonl").read_text().splitlines()
    payloads = [record.get("stdin", record) for record in map(json.loads, lines)]
    replies = json.dumps([world.run_hook(json.dumps(payload).encode(), agent_id) for payload in payloads])
    assert "additionalContext" in replies and '"deny"' in replies and world.errors() == ""


def test_cursors_and_clines_documented_hooks(world, folder):
    repo = Repo(world, "code/ledger-sync", new=False)
    repo.add("Never push.", "--deny-command", "git push", "--verify", "true")
    world.claude(world.project("code/tidepool", readme="Charts the tides.")).turn()
    world.ingest()

    def cursor(event, hook="cursor", **fields):
        payload = {
            "hook_event_name": event,
            "conversation_id": "c",
            "workspace_roots": [str(folder)],
            "cursor_version": "3",
        }
        return world.run_hook(json.dumps(payload | fields).encode(), hook)

    def cline(event, **fields):
        return world.run_hook(
            json.dumps({"hookName": event, "taskId": "t", "workspaceRoots": [str(folder)]} | fields).encode(),
            "cline",
        )

    assert "Never push." in cursor("sessionStart")["additional_context"]
    assert "tides" in cursor("beforeSubmitPrompt", prompt="What is tidepool?")["additional_context"]
    assert cursor("beforeShellExecution", command="git push")["permission"] == "deny"
    world.write(folder / "a", "1")
    assert (
        cursor("stop", loop_count=1) == {}
        and "task verify" in cursor("stop", loop_count=0)["followup_message"]
    )
    assert "Never push." in cline("TaskStart")["contextModification"]
    assert (
        "tides"
        in cline("UserPromptSubmit", userPromptSubmit={"prompt": "What is tidepool?"})["contextModification"]
    )
    assert cline("TaskStart") is None  # of the next turn
    assert cline("UserPromptSubmit", userPromptSubmit={"prompt": "What is tidepool?"}) is None
    assert "Never push." in cline("TaskStart", taskId="another")["contextModification"]
    assert cline(
        "PreToolUse", preToolUse={"toolName": "execute_command", "parameters": {"command": "git push"}}
    )["cancel"]
    # Cursor also runs Claude Code's hook: it answers in Cursor's dialect, unless Cursor's own is installed.
    push = {"hook": "claude-code", "tool_name": "Shell", "tool_input": {"command": "git push"}}
    assert cursor("PreToolUse", **push)["permission"] == "deny"
    world.project(".cursor")
    world.run("cursor", "setup", "--yes")
    assert cursor("PreToolUse", **push) == {} and world.errors() == ""
