"""Each agent's own ways to read a file, or to run a command in another folder, count for the verdict."""

import json

import pytest

from tests.agents import samples
from tests.agents.samples import OPENCODE_TABLES, append, database
from tests.privacy.test_verdicts import seen


def codex(world, app, name, arguments):
    world.codex(app, paginated=False).user("Look").call(name, "", **arguments)


def gemini_cli(world, app, name, arguments):
    call = {"id": "c", "name": name, "args": arguments, "status": "success"}
    append(world, samples.gemini_cli(world, app, 0), {"id": "g9", "type": "gemini", "toolCalls": [call]})


def copilot_cli(world, app, name, arguments):
    data = {"toolName": name, "arguments": arguments, "toolCallId": "c"}
    append(world, samples.copilot_cli(world, app, 0), {"type": "tool.execution_start", "data": data})


def opencode(world, app, name, arguments):
    part = json.dumps({"type": "tool", "tool": name, "state": {"status": "completed", "input": arguments}})
    row = ("INSERT INTO part VALUES ('09', '02', 's', 1780000000000, ?)", [part])
    database(world, samples.opencode(world, app, 0), OPENCODE_TABLES, row)


def cursor(world, app, name, arguments):
    content = [{"type": "tool_use", "name": name, "input": arguments}]
    append(world, samples.cursor(world, app, 0), {"role": "assistant", "message": {"content": content}})


def cline(world, app, name, arguments):
    path = samples.cline(world, app, 0)
    fields = "".join(f"<{key}>{value}</{key}>" for key, value in arguments.items())
    call = {"role": "assistant", "content": [{"type": "text", "text": f"<{name}>{fields}</{name}>"}]}
    world.write(path, json.dumps([*json.loads(path.read_text()), call]))


def aider(world, app, name, arguments):
    path = samples.aider(world, app, 0)
    world.write(path, f"{path.read_text()}\n> Added {arguments['path']} to {name}  \n")


@pytest.mark.parametrize(
    ("write", "name", "arguments"),
    [
        (codex, "exec_command", {"cmd": "make", "workdir": "FOLDER"}),
        (codex, "view_image", {"path": "FOLDER/a.png"}),
        (gemini_cli, "run_shell_command", {"command": "make", "dir_path": "FOLDER"}),
        (gemini_cli, "read_file", {"file_path": "FOLDER/a.md"}),
        (gemini_cli, "read_many_files", {"include": ["README.md", "FOLDER/*.md"]}),
        (copilot_cli, "view", {"path": "FOLDER/a.md"}),
        (opencode, "bash", {"command": "make", "workdir": "FOLDER"}),
        (opencode, "read", {"filePath": "FOLDER/a.md"}),
        (cursor, "Shell", {"command": "make", "working_directory": "FOLDER"}),
        (cursor, "Read", {"path": "FOLDER/a.md"}),
        (cline, "read_file", {"path": "FOLDER/a.md"}),
        (aider, "the chat", {"path": "FOLDER/a.md"}),
        (aider, "read-only files", {"path": "FOLDER/a.md"}),
    ],
)
@pytest.mark.parametrize("folder", ["../../personal", "/srv/personal"])
def test_a_call_in_a_private_folder(world, write, name, arguments, folder):
    app = world.project("code/app", git=True)
    world.claude(app).turn()  # Aider's history is found in the folders that are known
    write(world, app, name, json.loads(json.dumps(arguments).replace("FOLDER", folder)))
    world.config('private = ["~/other"]')
    assert len(seen(world)) == 2
    world.config('private = ["~/personal", "/srv/personal"]')
    assert len(seen(world)) == 1
