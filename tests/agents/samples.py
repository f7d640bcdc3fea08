"""One small history for each agent that keeps one, with text from hooks in every place where it can be."""

import json
import sqlite3
from contextlib import closing

from byheart.agents.reading import Checkpoint
from byheart.agents.registry import load_agent
from tests.agents import vscode_chats

ASKED = ("Add retries to the importer", "Now document it")
ANSWERED = ("Retries are in.", "It is documented.")
INJECTED = "[byheart]\nINJECTED\n[/byheart]"
EXPECTED = [("user", ASKED[0]), ("assistant", ANSWERED[0]), ("user", ASKED[1]), ("assistant", ANSWERED[1])]
OPENCODE_TABLES = """CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory, title, time_updated);
    CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, data);
    CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, time_created, data);"""


def append(world, path, *records):
    path = world.home / path
    world.write(
        path,
        (path.read_text() if path.exists() else "")
        + "".join(json.dumps(record) + "\n" for record in records),
    )
    return path


def database(world, path, script, *statements):
    (path := world.home / path).parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(f"PRAGMA journal_mode = WAL; {script}")
        for statement in statements:
            db.execute(*statement)
    return path


def time(turn, second=0):
    return f"2026-06-01T10:0{turn}:0{second}Z"


def claude_code(world, folder, turn):
    common = {"sessionId": "s", "cwd": str(folder), "timestamp": time(turn)}
    said = [
        ("user", ASKED[turn], {}),
        ("user", INJECTED, {"isMeta": True}),
        ("assistant", ANSWERED[turn], {}),
    ]
    records = (
        {
            "type": role,
            "uuid": f"{turn}{at}",
            "message": {"role": role, "content": [{"type": "text", "text": text}]},
        }
        | common
        | more
        for at, (role, text, more) in enumerate(said)
    )
    return append(world, ".claude/projects/p/s.jsonl", *records)


def codex(world, folder, turn):
    lines = [
        *[("session_meta", {"id": "s", "cwd": str(folder)})][turn:],
        (
            "response_item",
            {"type": "message", "role": "developer", "content": [{"type": "input_text", "text": INJECTED}]},
        ),
        ("event_msg", {"type": "user_message", "message": ASKED[turn]}),
        ("event_msg", {"type": "agent_message", "message": ANSWERED[turn]}),
    ]
    return append(
        world,
        ".codex/sessions/2026/06/01/rollout-s.jsonl",
        *({"timestamp": time(turn), "type": kind, "payload": payload} for kind, payload in lines),
    )


def gemini_messages(turn):
    return [
        {
            "id": f"u{turn}",
            "timestamp": time(turn),
            "type": "user",
            "content": [{"text": f"{ASKED[turn]}<hook_context>{INJECTED}</hook_context>"}],
        },
        {"id": f"g{turn}", "timestamp": time(turn, 5), "type": "gemini", "content": ANSWERED[turn]},
    ]


def gemini_cli(world, folder, turn):
    world.write(".gemini/tmp/p/.project_root", str(folder))
    return append(
        world, ".gemini/tmp/p/chats/session-s.jsonl", *[{"sessionId": "s"}][turn:], *gemini_messages(turn)
    )


def gemini_cli__older(world, folder, turn):
    world.write(".gemini/tmp/p/.project_root", str(folder))
    messages = [message for number in range(turn + 1) for message in gemini_messages(number)]
    return world.write(
        ".gemini/tmp/p/chats/session-s.json", json.dumps({"sessionId": "s", "messages": messages})
    )


def copilot_cli(world, folder, turn):
    events = [
        *[("session.start", {"sessionId": "s", "version": 1, "context": {"cwd": str(folder)}})][turn:],
        ("user.message", {"content": ASKED[turn], "transformedContent": ASKED[turn] + INJECTED}),
        ("hook.end", {"output": {"reason": INJECTED}}),
        ("user.message", {"content": INJECTED}),
        ("assistant.message", {"content": ANSWERED[turn]}),
    ]
    records = (
        {"type": kind, "data": data, "id": f"{turn}{at}", "timestamp": time(turn)}
        for at, (kind, data) in enumerate(events)
    )
    return append(world, ".copilot/session-state/s/events.jsonl", *records)


def opencode(world, folder, turn):
    rows = [("REPLACE INTO session VALUES ('s', NULL, ?, 'Retries', 1)", [str(folder)])]
    for at, (role, text) in enumerate(
        [("user", ASKED[turn]), ("user", INJECTED), ("assistant", ANSWERED[turn])]
    ):
        part = json.dumps({"type": "text", "text": text, "synthetic": at == 1})
        rows += [
            ("INSERT INTO message VALUES (?, ?)", [f"{turn}{at}", json.dumps({"role": role})]),
            ("INSERT INTO part VALUES (?, ?, 's', 1780000000000, ?)", [f"{turn}{at}", f"{turn}{at}", part]),
        ]
    return database(world, ".local/share/opencode/opencode.db", OPENCODE_TABLES, *rows)


def cursor(world, folder, turn):
    said = [
        ("user", f"<rules>{INJECTED}</rules><user_query>{ASKED[turn]}</user_query>"),
        ("assistant", ANSWERED[turn]),
    ]
    records = (
        {"role": role, "message": {"content": [{"type": "text", "text": text}]}} for role, text in said
    )
    slug = str(folder).strip("/").replace("/", "-")
    return append(world, f".cursor/projects/{slug}/agent-transcripts/s/s.jsonl", *records)


def cursor__database(world, folder, turn):
    headers = [{"bubbleId": f"{number}{kind}", "type": kind} for number in range(turn + 1) for kind in (1, 2)]
    values = {
        f"bubbleId:s:{turn}1": {"type": 1, "text": ASKED[turn], "richText": INJECTED},
        f"bubbleId:s:{turn}2": {"type": 2, "text": ANSWERED[turn]},
        "composerData:s": {
            "createdAt": 1780000000000,
            "fullConversationHeadersOnly": headers,
            "workspaceIdentifier": {"uri": {"fsPath": str(folder)}},
        },
    }
    rows = (
        ("REPLACE INTO cursorDiskKV VALUES (?, ?)", [key, json.dumps(value)]) for key, value in values.items()
    )
    path = "Library/Application Support/Cursor/User/globalStorage/state.vscdb"
    return database(world, path, "CREATE TABLE IF NOT EXISTS cursorDiskKV (key UNIQUE, value);", *rows)


def cline(world, folder, turn):
    details = f"<environment_details># Current Working Directory ({folder}) Files</environment_details>"
    messages = [
        {"role": role, "content": [{"type": "text", "text": text} for text in texts]}
        for number in range(turn + 1)
        for role, texts in (
            (
                "user",
                [
                    f"<task>{ASKED[number]}</task>",
                    f'<hook_context source="x">{INJECTED}</hook_context>',
                    details,
                ],
            ),
            ("assistant", [f"<attempt_completion><result>{ANSWERED[number]}</result></attempt_completion>"]),
        )
    ]
    path = "AppData/Roaming/Code/User/globalStorage/saoudrizwan.claude-dev/tasks/1780000000000/api_conversation_history.json"
    return world.write(path, json.dumps(messages))


def vscode_request(turn):
    rendered = [{"type": 1, "text": f"Additional instructions from hooks: {INJECTED} {ASKED[turn]}"}]
    return vscode_chats.request(
        ASKED[turn],
        {"kind": "hook", "hookType": "UserPromptSubmit", "systemMessage": INJECTED},
        ANSWERED[turn],
        turn=turn,
        metadata={"renderedUserMessage": rendered},
    )


def vscode(world, folder, turn):
    world.project(vscode_chats.EXTENSION)
    path = vscode_chats.chat_path(world, folder)
    entries = [vscode_chats.whole([]), vscode_chats.push(["requests"], vscode_request(turn))]
    return append(world, path, *entries[turn:])


def vscode__older(world, folder, turn):
    world.project(vscode_chats.EXTENSION)
    chat = vscode_chats.chat([vscode_request(number) for number in range(turn + 1)])
    return world.write(vscode_chats.chat_path(world, folder, "s.json"), json.dumps(chat))


def aider(world, folder, turn):
    world.project(".aider")
    turns = "".join(
        f"\n> Main model: INJECTED  \n\n#### {ASKED[number]}  \n\n{ANSWERED[number]}\n"
        for number in range(turn + 1)
    )
    return world.write(
        folder / ".aider.chat.history.md", f"\n# aider chat started at 2026-06-01 10:00:00\n{turns}"
    )


WRITERS = (
    claude_code,
    codex,
    gemini_cli,
    gemini_cli__older,
    copilot_cli,
    opencode,
    cursor,
    cursor__database,
    cline,
    vscode,
    vscode__older,
    aider,
)


def agent_of(writer):
    return writer.__name__.partition("__")[0].replace("_", "-")


def read(world, agent_id, path, state=""):
    """Read a file with the agent's own reader. Returns the events, and the state that would be stored."""
    agent = load_agent(agent_id)
    reader = agent.reader(str(path), state)
    if reader:
        return read_lines(reader, path), reader.save()
    events = []
    for event in agent.read(str(path), state, world.locations):
        if isinstance(event, Checkpoint):
            state = event.state
        else:
            events.append(event)
    return events, state


def read_lines(reader, path):
    return [event for line in path.read_bytes().splitlines() for event in reader.read(line)]
