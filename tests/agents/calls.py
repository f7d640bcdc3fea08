"""For each agent with tools, a transcript in which the model calls the tools that are named."""

import json

from tests.agents import samples, vscode_chats

# Enough for a tool of any kind, in any agent's spelling.
ARGUMENTS = {
    "command": "make",
    "file_path": "/app/a.py",
    "input": "*** Update File: /app/a.py",
    "todos": [{"content": "Ship it"}],
    "plan": [{"step": "Ship it"}],
}


def tool_use_blocks(names):
    return [{"type": "tool_use", "id": name, "name": name, "input": ARGUMENTS} for name in names]


def claude_code(world, names):
    record = {"type": "assistant", "message": {"content": tool_use_blocks(names)}}
    return samples.append(world, ".claude/projects/p/s.jsonl", record)


def codex(world, names):
    items = [
        {"type": "function_call", "call_id": name, "name": name, "arguments": ARGUMENTS} for name in names
    ]
    return samples.append(world, ".codex/sessions/rollout-s.jsonl", *items)


def gemini_cli(world, names):
    answer = {
        "type": "gemini",
        "toolCalls": [{"id": name, "name": name, "args": ARGUMENTS} for name in names],
    }
    return samples.append(world, ".gemini/tmp/p/chats/session-s.jsonl", {"sessionId": "s"}, answer)


def copilot_cli(world, names):
    records = [{"type": "session.start", "data": {"sessionId": "s"}}]
    for name in names:
        call = {"toolCallId": name, "toolName": name, "arguments": ARGUMENTS}
        records.append({"type": "tool.execution_start", "data": call})
    return samples.append(world, ".copilot/session-state/s/events.jsonl", *records)


def opencode(world, names):
    rows = [
        ("INSERT INTO session VALUES ('s', NULL, '/app', '', 1)",),
        ("INSERT INTO message VALUES ('m', '{}')",),
    ]
    for name in names:
        part = {"type": "tool", "tool": name, "state": {"status": "running", "input": ARGUMENTS}}
        rows.append(("INSERT INTO part VALUES (?, 'm', 's', 1, ?)", [name, json.dumps(part)]))
    return samples.database(world, ".local/share/opencode/opencode.db", samples.OPENCODE_TABLES, *rows)


def cursor(world, names):
    record = {"role": "assistant", "message": {"content": tool_use_blocks(names)}}
    return samples.append(world, ".cursor/projects/app/agent-transcripts/s/s.jsonl", record)


def cline(world, names):
    messages = [{"role": "assistant", "content": tool_use_blocks(names)}]
    return world.write(".cline/data/tasks/t/api_conversation_history.json", json.dumps(messages))


def vscode(world, names):
    calls = [{"id": name, "name": name, "arguments": json.dumps(ARGUMENTS)} for name in names]
    request = vscode_chats.request("", metadata={"toolCallRounds": [{"toolCalls": calls}]})
    return vscode_chats.write(world, "/app", request)


WRITERS = {
    samples.agent_of(write): write
    for write in (claude_code, codex, gemini_cli, copilot_cli, opencode, cursor, cline, vscode)
}
