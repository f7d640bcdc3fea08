"""Replaying VS Code's log of changes."""

import json
import random
from contextlib import suppress

import pytest

from byheart.agents.reading import BadLine, UnknownFormat
from byheart.agents.vscode.mutation_log import Replay
from tests.agents import samples
from tests.agents.vscode_chats import Call, chat_path, log, push, put, request, terminal, uri, whole


def any_value(randomly, depth=0):
    shape = randomly.randrange(5 if depth < 3 else 3)
    if shape == 3:
        return [any_value(randomly, depth + 1) for _ in range(randomly.randrange(4))]
    if shape == 4:
        return {key: any_value(randomly, depth + 1) for key in randomly.sample("abcd", randomly.randrange(4))}
    return [None, randomly.randrange(3), "é\n\u2028" * randomly.randrange(3)][shape]


def changes(before, after, path):
    """The entries that turn one value into another."""
    if before == after:
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in sorted(before.keys() - after.keys()):
            yield {"kind": 3, "k": [*path, key]}
        for key, value in after.items():
            if key in before:
                yield from changes(before[key], value, [*path, key])
            else:
                yield put([*path, key], value)
    elif isinstance(before, list) and isinstance(after, list):
        kept = min(len(before), len(after)) // 2
        for index in range(kept):
            yield from changes(before[index], after[index], [*path, index])
        yield {"kind": 2, "k": path, "i": kept}
        yield push(path, *after[kept:])
    else:
        yield put(path, after)


def test_a_log_gives_the_last_state_wherever_it_is_cut():
    randomly = random.Random(1)
    for _ in range(200):
        state = {}
        written = log({"kind": 0, "v": state}).encode()
        for _ in range(6):
            later = {key: any_value(randomly) for key in randomly.sample("abc", 2)}
            lines = [json.dumps(entry, ensure_ascii=False) + "\n" for entry in changes(state, later, [])]
            added = "".join(lines).encode()
            first_line = added.partition(b"\n")[0]
            half = Replay(written + first_line[: randomly.randrange(len(first_line) or 1)])
            assert (half.chat, half.bad_lines) == (state, 0)
            written += added
            state = later
            assert Replay(written).chat == state


def test_a_push_makes_the_list_and_a_value_that_is_left_out_deletes():
    entries = [{"kind": 0, "v": {"a": 1}}, push(["b"], 1), {"kind": 1, "k": ["a"]}]
    assert Replay(log(*entries).encode()).chat == {"b": [1]}


@pytest.mark.parametrize(
    "entry",
    [
        [],
        {"kind": 9, "k": ["a"]},
        put([], 1),
        put([["a"]], 1),
        put(["requests", 7, "result"], 1),
        put(["sessionId", 0], "x"),
        push(["sessionId"], 1),
        push(["requests"], 1, i=-1),
        push(["requests"], 1, i="0"),
    ],
)
def test_a_change_that_makes_no_sense_is_counted_and_changes_nothing(entry):
    replay = Replay(log(whole([]), entry).encode())
    assert (replay.chat, replay.bad_lines) == (whole([])["v"], 1)


def damaged(value, randomly):
    """Copy a value, with one thing in it replaced, at any depth."""
    if not (isinstance(value, dict | list) and value) or randomly.random() < 0.08:
        return randomly.choice([any_value(randomly), True, -1, 1e300, "\0", "{", [[]], {"scheme": []}])
    key = randomly.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy = value.copy()
    copy[key] = damaged(value[key], randomly)
    return copy


def test_no_damage_makes_the_reader_fail_in_another_way(world):
    file = uri("/app/a.py")
    rich = request(
        "Go",
        "Text",
        Call(
            "run_in_terminal", {"command": "make"}, "Command exited with code 2", terminal("make", cwd=file)
        ),
        Call("multi_replace_string_in_file", {"replacements": [{"filePath": "a.py"}]}),
        Call("grep_search", {"query": "a"}, shown={"resultDetails": [{"uri": file}]}),
        Call("manage_todo_list", {"todoList": [{"title": "Ship"}]}),
        {"kind": "textEditGroup", "uri": file},
        {"kind": "inlineReference", "inlineReference": file},
        {"kind": "planReview", "content": "Plan", "data": {"rejected": True}},
        {"kind": "questionCarousel", "questions": [{"id": "q"}], "data": {"q": {"selectedValues": ["a"]}}},
        variableData={"variables": [{"value": file}]},
    )
    path = chat_path(world, "/app")
    randomly = random.Random(2)
    for _ in range(500):
        broken = damaged(rich, randomly)
        parts = rich | {"response": [damaged(part, randomly) for part in rich["response"]]}
        changed = damaged(put(["requests", 1, "result"], rich["result"]), randomly)
        world.write(path, log(damaged(whole([rich]), randomly), push(["requests"], broken, parts), changed))
        with suppress(BadLine, UnknownFormat):
            samples.read(world, "vscode", path)
