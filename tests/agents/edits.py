"""For each agent, a conversation in some folder in which it changes files. Its answer is ``ANSWERED[0]``."""

import json

from tests.agents import samples, vscode_chats
from tests.agents.samples import OPENCODE_TABLES, append, database


def claude_code(world, folder, files):
    calls = [{"type": "tool_use", "id": file, "name": "Edit", "input": {"file_path": file}} for file in files]
    record = {"type": "assistant", "sessionId": "s", "cwd": str(folder), "message": {"content": calls}}
    append(world, samples.claude_code(world, folder, 0), record)


def codex(world, folder, files):
    patch = "".join(f"*** Update File: {file}\n" for file in files)
    call = {"type": "custom_tool_call", "name": "apply_patch", "call_id": "c", "input": patch}
    append(world, samples.codex(world, folder, 0), {"type": "response_item", "payload": call})


def gemini_cli(world, folder, files):
    calls = [
        {"id": file, "name": "replace", "args": {"file_path": file}, "status": "success"} for file in files
    ]
    append(world, samples.gemini_cli(world, folder, 0), {"id": "g9", "type": "gemini", "toolCalls": calls})


def copilot_cli(world, folder, files):
    calls = [{"toolName": "edit", "arguments": {"path": file}, "toolCallId": file} for file in files]
    records = [{"type": "tool.execution_start", "data": call} for call in calls]
    append(world, samples.copilot_cli(world, folder, 0), *records)


def opencode(world, folder, files):
    rows = []
    for at, file in enumerate(files):
        part = {"type": "tool", "tool": "edit", "state": {"status": "completed", "input": {"filePath": file}}}
        rows.append(
            ("INSERT INTO part VALUES (?, '02', 's', 1780000000000, ?)", [f"1{at}", json.dumps(part)])
        )
    database(world, samples.opencode(world, folder, 0), OPENCODE_TABLES, *rows)


def cursor(world, folder, files):
    calls = [{"type": "tool_use", "name": "Write", "input": {"path": file}} for file in files]
    append(world, samples.cursor(world, folder, 0), {"role": "assistant", "message": {"content": calls}})


def cline(world, folder, files):
    path = samples.cline(world, folder, 0)
    calls = [
        {"type": "tool_use", "id": file, "name": "write_to_file", "input": {"path": file}} for file in files
    ]
    world.write(path, json.dumps([*json.loads(path.read_text()), {"role": "assistant", "content": calls}]))


def vscode(world, folder, files):
    edits = {"replacements": [{"filePath": file} for file in files]}
    call = vscode_chats.Call("multi_replace_string_in_file", edits)
    vscode_chats.write(world, folder, vscode_chats.request(samples.ASKED[0], call, samples.ANSWERED[0]))


# Aider keeps its history in the repository that it works in, so that is never elsewhere, and goes with it.
WRITERS = (claude_code, codex, gemini_cli, copilot_cli, opencode, cursor, cline, vscode)
