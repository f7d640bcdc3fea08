"""What the released readers stored. With other ids, an upgraded archive would hold its messages twice."""

import json

import pytest

from byheart.model import Message
from tests.agents import samples

CURSOR_IDS = ["1.afd123ac.1", "1.a2e37810.1", "2.f7a0e279.1", "2.195cc976.1"]
VSCODE_IDS = ["r0", "r0/text/0", "r1", "r1/text/0"]
IDS = {
    samples.claude_code: ["00", "02", "10", "12"],
    samples.codex: ["", "", "", ""],
    samples.gemini_cli: ["u0", "g0", "u1", "g1"],
    samples.gemini_cli__older: ["u0", "g0", "u1", "g1"],
    samples.copilot_cli: ["01", "04", "10", "13"],
    samples.opencode: ["00", "02", "10", "12"],
    samples.cursor: CURSOR_IDS,
    samples.cursor__database: CURSOR_IDS,
    samples.cline: ["0.0/0", "1.0", "1.0/0", "2.0/0", "3.0", "3.0/0"],
    samples.vscode: VSCODE_IDS,
    samples.vscode__older: VSCODE_IDS,
    samples.aider: ["0", "1", "3", "4", "5"],
}
STATES = {
    samples.claude_code: '{"session_id":"s","time":1780308060000}',
    samples.codex: '{"session_id":"s","placed":true,"time":1780308060000,"last":{"user":[520490182,"event"],"assistant":[3924432145,"event"]}}',
    samples.gemini_cli: '{"session": "s", "folder": "FOLDER", "compressed": 0, "answered": 1780308065000, "blocked": ""}',
    samples.gemini_cli__older: "",
    samples.copilot_cli: '["s", "", "FOLDER", "", "217b024788f2b60de01ef888"]',
    samples.opencode: '[6, "12", [], 1]',
    samples.cursor: '[4, "FOLDER", 2, {"f7a0e279": 1, "195cc976": 1}]',
    samples.cursor__database: "6",
    samples.cline: "",
    samples.vscode: "",
    samples.vscode__older: "",
    samples.aider: "0 5feb596270186253f9f617f0",
}


def read_two_turns(world, write):
    folder = world.project("code/app")
    write(world, folder, 0)
    events, state = samples.read(world, samples.agent_of(write), write(world, folder, 1))
    return events, state.replace(str(folder), "FOLDER")


@pytest.mark.parametrize("write", samples.WRITERS)
def test_messages_have_the_released_ids(world, write):
    events, _ = read_two_turns(world, write)
    assert [event.id for event in events if isinstance(event, Message)] == IDS[write]


@pytest.mark.parametrize("write", samples.WRITERS)
def test_a_readers_state_keeps_all_that_the_released_one_had(world, write):
    _, state = read_two_turns(world, write)
    if STATES[write].startswith("{"):
        assert json.loads(state).items() >= json.loads(STATES[write]).items()
    elif STATES[write].startswith("["):
        released = json.loads(STATES[write])
        assert json.loads(state)[: len(released)] == released
    else:
        assert state == STATES[write]
