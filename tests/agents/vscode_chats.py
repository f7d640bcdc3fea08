"""Chats as VS Code stores them."""

import json
from pathlib import Path
from typing import NamedTuple

USER = ".config/Code/User"
EXTENSION = f"{USER}/globalStorage/github.copilot-chat"
CREATED = 1780308000000


class Call(NamedTuple):
    """A tool call. ``shown`` is added to its part of the reply; with None, it has no part."""

    name: str
    arguments: dict
    output: str = ""
    shown: dict | None = {}  # noqa: RUF012


def uri(path):
    return {"$mid": 1, "path": str(path), "scheme": "file"}


def tool_part(tool, **fields):
    return {"kind": "toolInvocationSerialized", "toolId": tool, "isConfirmed": {"type": 1}, **fields}


def terminal(line, **details):
    return {"toolSpecificData": {"kind": "terminal", "commandLine": {"original": line}, **details}}


def request(prompt, *reply, turn=0, metadata=None, **fields):
    """A request that has ended. Its reply is made of texts, of ``Call``, and of parts as they are stored."""
    parts, calls, results = [], [], {}
    for number, item in enumerate(reply):
        if isinstance(item, Call):
            call_id = f"call_{number}__vscode-{turn}{number}"
            calls.append({"id": call_id, "name": item.name, "arguments": json.dumps(item.arguments)})
            results[call_id] = {"$mid": 20, "content": [{"$mid": 21, "value": item.output}]}
            if item.shown is not None:
                parts.append(tool_part(item.name, toolCallId=f"call_{number}") | item.shown)
        else:
            parts.append({"value": item} if isinstance(item, str) else item)
    noted = {"toolCallRounds": [{"response": "", "toolCalls": calls}], "toolCallResults": results}
    return {
        "requestId": f"r{turn}",
        "timestamp": CREATED + 60_000 * (turn + 1),
        "message": {"text": prompt, "parts": []},
        "response": parts,
        "modelState": {"value": 1},
        "result": {"timings": {"totalElapsed": 5000}, "metadata": noted | (metadata or {})},
        **fields,
    }


def chat(requests, **fields):
    return {"version": 3, "sessionId": "s", "creationDate": CREATED, "requests": list(requests), **fields}


def whole(requests, **fields):
    return {"kind": 0, "v": chat(requests, **fields)}


def push(path, *items, **fields):
    return {"kind": 2, "k": path, "v": list(items), **fields}


def put(path, value):
    return {"kind": 1, "k": path, "v": value}


def log(*entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries)


def chat_path(world, folder, name="s.jsonl"):
    """Make the storage of a window that has ``folder`` open, or that the dictionary describes."""
    window = folder if isinstance(folder, dict) else {"folder": Path(folder).as_uri()}
    world.write(f"{USER}/workspaceStorage/w/workspace.json", json.dumps(window))
    return world.home / USER / "workspaceStorage/w/chatSessions" / name


def write(world, folder, *requests, name="s", **fields):
    content = log(whole(requests, sessionId=name, **fields))
    return world.write(chat_path(world, folder, f"{name}.jsonl"), content)
