"""What holds for every agent."""

import json
import os
import random
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from byheart.agents.base import Agent
from byheart.agents.discovery import agent_ids
from byheart.agents.registry import load_agent
from byheart.install import doctor, launching
from tests.agents import samples
from tests.agents.samples import ANSWERED, ASKED, WRITERS, agent_of
from tests.support.rules import Repo
from tests.support.world import CHECKOUT

EXPECTED = [each for turn in (0, 1) for each in (("user", ASKED[turn]), ("assistant", ANSWERED[turn]))]
every_history = pytest.mark.parametrize("write", WRITERS)


@pytest.fixture
def folder(world):
    return world.project("code/ledger-sync", git=True)


def test_every_agent_with_a_history_has_a_sample_and_every_agent_is_in_the_docs():
    agents = [*map(load_agent, agent_ids())]
    readers = {
        each.id for each in agents if (type(each).reader, type(each).read) != (Agent.reader, Agent.read)
    }
    assert readers == set(map(agent_of, WRITERS))
    assert [
        each.id for each in agents if f"`{each.id}`" not in (CHECKOUT / "docs/agents.md").read_text()
    ] == []


@every_history
def test_only_what_was_said_is_read_and_reading_in_steps_equals_reading_at_once(world, folder, write):
    write(world, folder, 0)
    assert world.messages() == EXPECTED[:2]
    path = write(world, folder, 1)
    before = (path.read_bytes(), sorted(os.listdir(path.parent)))
    assert world.messages() == EXPECTED and b"INJECTED" not in world.stored_bytes()
    shutil.rmtree(world.store)
    assert world.messages() == EXPECTED
    assert [(each["name"], each["agents"]) for each in world.entities()] == [
        ("ledger-sync", [agent_of(write)])
    ]
    assert (path.read_bytes(), sorted(os.listdir(path.parent))) == before


@every_history
def test_a_truncated_or_damaged_file_loses_nothing(world, folder, write):
    write(world, folder, 0)
    path, chance = write(world, folder, 1), random.Random(7)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) * 2 // 3])
    world.ingest()
    path.write_bytes(whole)
    assert world.messages() == EXPECTED
    for _ in range(6):
        at = chance.randrange(len(whole))
        path.write_bytes(whole[:at] + chance.randbytes(40) + whole[at + chance.randrange(80) :])
        assert [each for each in world.messages() if each in EXPECTED][:4] == EXPECTED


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
    found = [each.finding for each in doctor.examine(world.locations) if each.level == "problem"]
    assert any(str(path) in each and "format is unknown" in each for each in found)


def test_a_database_in_use_is_read_without_waiting(world, folder):
    with closing(sqlite3.connect(samples.opencode(world, folder, 0))) as theirs:
        theirs.execute("SELECT * FROM part").fetchall()
        assert world.messages() == EXPECTED[:2]
        samples.opencode(world, folder, 1)
        theirs.execute("BEGIN IMMEDIATE")
        assert world.messages() == EXPECTED


def settings_in(world):
    files = (path for path in world.home.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if not {".byheart", "agent-library"} & set(path.parts)}


@pytest.mark.parametrize("has_settings", [False, True])
@pytest.mark.parametrize("agent_id", agent_ids())
def test_setup_twice_then_uninstall_restores_the_settings(world, agent_id, has_settings):
    agent, commands = load_agent(agent_id), Repo(world, "", new=False)
    home = str(world.project(agent.home(world.locations)))
    for edit in agent.edits(home, world.locations, launching.commands(agent, world.locations)) * has_settings:
        theirs = {
            ".json": '{\r\n\t// mine\r\n\t"theme": "é"\r\n}',
            ".toml": "# mine\na = 1\n",
            ".yml": "read: a.md # mine\n",
        }
        if "byheart" not in os.path.basename(edit.path) and (
            text := theirs.get(os.path.splitext(edit.path)[1])
        ):
            world.write(edit.path, text)
    before = settings_in(world)
    commands.run("setup", "--yes")
    wired = settings_in(world)
    commands.run("setup", "--yes")
    assert before != settings_in(world) == wired
    commands.run("export")
    assert [path.name for path in world.home.glob("agent-library/agents/*.yaml")] == [f"{agent_id}.l5.yaml"]
    if not has_settings:
        assert [
            each
            for each in doctor.examine(world.locations)
            if each.level != "ok" and "trusted" not in each.finding
        ] == []
    commands.run("uninstall", "--yes")
    assert settings_in(world) == before


@pytest.mark.parametrize("agent_id", ["claude-code", "codex", "gemini-cli", "opencode", "copilot-cli"])
def test_what_the_real_programs_wrote(world, shared_data, agent_id):
    world.copy_home(shared_data / "hosts" / agent_id / "home")
    for dump in world.home.rglob("opencode.db.sql"):
        samples.database(world, dump.with_suffix(""), dump.read_text())
    said = [text for kind, text in world.messages() if kind == "user"]
    assert said and [each for each in said if re.search("CTX_|USERMSG_|_REASON|<[a-z_-]+>", each)] == []
    assert world.ingest().earlier_problems == []


@pytest.mark.parametrize("agent_id", ["gemini-cli", "copilot-cli"])
def test_the_real_programs_payloads(world, shared_data, agent_id):
    Repo(world, "", new=False).add(
        "Never run anything.", "--deny-command", "touch", "--deny-command", "echo", "--personal"
    )
    world.ingest()
    lines = (shared_data / "hosts" / agent_id / "hook-stdin.jsonl").read_text().splitlines()
    payloads = [each.get("stdin", each) for each in map(json.loads, lines)]
    replies = json.dumps([world.run_hook(json.dumps(each).encode(), agent_id) for each in payloads])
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
        cursor("stop", loop_count=1) is None
        and "task verify" in cursor("stop", loop_count=0)["followup_message"]
    )
    assert "Never push." in cline("TaskStart")["contextModification"]
    assert (
        "tides"
        in cline("UserPromptSubmit", userPromptSubmit={"prompt": "What is tidepool?"})["contextModification"]
    )
    assert cline(
        "PreToolUse", preToolUse={"toolName": "execute_command", "parameters": {"command": "git push"}}
    )["cancel"]
    # Cursor also runs Claude Code's hook: it answers in Cursor's dialect, unless Cursor's own is installed.
    push = {"hook": "claude-code", "tool_name": "Shell", "tool_input": {"command": "git push"}}
    assert cursor("PreToolUse", **push)["permission"] == "deny"
    world.project(".cursor")
    world.run("cursor", "setup", "--yes")
    assert cursor("PreToolUse", **push) is None and world.errors() == ""
