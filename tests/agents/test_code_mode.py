"""Codex's code mode, in which the model writes a script that runs the commands."""

import json
import random

import pytest

from byheart.agents.formats.codex.javascript import Call, tool_calls

HEADER = "Script completed\nWall time 0.1 seconds\nOutput:\n"


def calls_stored(world, script, *printed):
    thread = world.codex(world.project("code/app"), paginated=False).user("Check it")
    thread.line("response_item", type="custom_tool_call", name="exec", call_id="c", input=script)
    world.ingest()
    output = [{"type": "input_text", "text": text} for text in (HEADER, *printed)]
    thread.line("response_item", type="custom_tool_call_output", call_id="c", output=output)
    world.ingest()
    return world.query("SELECT kind, text, ok, exit_code FROM message WHERE kind != 'user' ORDER BY id")


def reply(exit_code):
    return json.dumps({"wall_time_seconds": 0.1, "exit_code": exit_code, "output": "Done"})


def test_each_command_has_its_own_status(world):
    script = """const all = await Promise.all(["make", "make test"].map((cmd) => tools.exec_command({cmd})));
                all.forEach(text)"""
    stored = calls_stored(world, script, reply(0), reply(2))
    assert stored == [("command", "make", 1, 0), ("command", "make test", 0, 2)]


def test_a_status_that_was_not_printed_is_unknown(world):
    script = 'const r = await tools.exec_command({cmd: "make"}); text(r.output)'
    assert calls_stored(world, script, "Done") == [("command", "make", None, None)]


def test_a_patch_is_an_edit(world):
    script = 'const patch = "*** Begin Patch\\n*** Update File: /a/b.py\\n*** End Patch"; await tools.apply_patch(patch)'
    assert [row[:2] for row in calls_stored(world, script, "{}")] == [("edit", "/a/b.py")]


@pytest.mark.parametrize(
    ("script", "arguments"),
    [
        ("const d = 'src'; tools.run(`ls ${d}` + '/a')", ["ls src/a"]),
        ("for (const [n, cmd] of [['a', 'ls'], ['b', 'pwd']]) { await tools.run(cmd) }", ["ls", "pwd"]),
        ("// tools.run('ls')\nconst s = \"tools.run('ls')\"", []),
        ("let c = 'ls'; c += ' -l'; tools.run(c)", [None]),
    ],
)
def test_arguments(script, arguments):
    assert tool_calls(script) == [Call("run", argument) for argument in arguments]


def test_any_text_is_read_without_an_error():
    pieces = (
        "tools . run ( ) [ ] { } , ; : + = => const for of map x 'a' `${x}` \" \\ ... String raw 1".split()
    )
    chance = random.Random(7)
    for _ in range(3000):
        script = " ".join(chance.choices(pieces, k=chance.randrange(40)))
        assert all(isinstance(call, Call) for call in tool_calls(script))
