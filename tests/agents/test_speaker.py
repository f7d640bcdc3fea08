"""Which agent is running a hook. Cursor and Copilot CLI also run the hooks that were written for Claude Code."""

import json
import subprocess
import sys

import pytest

from byheart.agents import built_in, speaker

FROM_CLAUDE = {"CLAUDE_CODE_ENTRYPOINT": "cli"}
CLAUDES_TRANSCRIPT = {"transcript_path": "~/.claude/projects/p/s.jsonl"}
COPILOTS_TRANSCRIPT = {"transcript_path": "~/.copilot/session-state/s/events.jsonl"}


def in_home(world, payload):
    return {key: value.replace("~", str(world.home)) for key, value in payload.items()}


@pytest.mark.parametrize(
    ("payload", "variables", "expected"),
    [
        ({}, {}, "claude-code"),
        (CLAUDES_TRANSCRIPT, FROM_CLAUDE | {"CURSOR_VERSION": "3"}, "claude-code"),
        (CLAUDES_TRANSCRIPT, FROM_CLAUDE | {"COPILOT_CLI": "1"}, "claude-code"),
        ({"cursor_version": "3"}, {}, "cursor"),
        ({"cursor_version": "3"}, FROM_CLAUDE, "cursor"),
        ({}, {"CURSOR_VERSION": "3"}, "cursor"),
        ({}, {"COPILOT_CLI": "1"}, "copilot-cli"),
        (COPILOTS_TRANSCRIPT, FROM_CLAUDE, "copilot-cli"),
    ],
)
def test_who_is_running_claude_codes_hook(world, payload, variables, expected):
    world.env |= variables
    agent_id, _ = speaker("claude-code", in_home(world, payload), world.locations)
    assert agent_id == expected


def test_claude_codes_hook_is_silent_where_the_other_agents_own_will_answer(world):
    world.write(".copilot/hooks/byheart.json", "byheart-hook.py")
    assert speaker("claude-code", in_home(world, COPILOTS_TRANSCRIPT), world.locations) is None


@pytest.mark.parametrize("agent_id", built_in("dialect"))
def test_a_hook_loads_no_other_agents_folder(world, agent_id):
    script = """if True:
        import json, sys
        from byheart.agents import speaker
        from byheart.locations import Locations
        speaker(sys.argv[1], json.loads(sys.argv[2]), Locations())
        print(*(name.split(".")[2] for name in sys.modules if name.startswith("byheart.agents.")))"""
    command = [sys.executable, "-c", script, agent_id, json.dumps(in_home(world, CLAUDES_TRANSCRIPT))]
    loaded = subprocess.check_output(command, env=world.env | FROM_CLAUDE, text=True).split()
    assert set(loaded) - {"formats"} == {"dialect", agent_id.replace("-", "_")}
