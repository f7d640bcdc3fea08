"""The chats in Cursor's state.vscdb. A row that changes is written anew, so the row numbers say what is new."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import unquote, urlparse

from byheart.agents.cursor.transcripts import TOOLS, Turns, typed
from byheart.agents.formats import records
from byheart.agents.reading import BadLine, Checkpoint, UnknownFormat
from byheart.files import UnreadableFile, entries
from byheart.model import Event, Kind, Message, Opened, Place, Title, ToolResult

_LOOKED_AT_AGAIN = 50  # rows, in case the latest were changed in place


def read(path: str, state: str) -> Iterator[Event | Checkpoint]:
    with records.database(path) as db:
        (last,) = db.execute("SELECT coalesce(max(rowid), 0) FROM cursorDiskKV").fetchone()
        since = int(state) - _LOOKED_AT_AGAIN if state and int(state) <= last else 0
        changed: dict[str, set[str]] = {}
        for (key,) in db.execute("SELECT key FROM cursorDiskKV WHERE rowid > ? ORDER BY rowid", (since,)):
            kind, chat, bubble = [*str(key).split(":", 2), "", ""][:3]
            if kind in ("composerData", "bubbleId"):
                changed.setdefault(chat, set()).add(bubble)
        folders = cache(lambda: _folders(db, path))
        for chat, bubbles in changed.items():
            if composer := _value(db, f"composerData:{chat}"):
                folder = _workspace(composer) or folders().get(chat, "")
                yield from _events(db, chat, composer, bubbles, folder)
    yield Checkpoint(str(last))


def _value(db: sqlite3.Connection, key: str, table: str = "cursorDiskKV") -> dict[str, Any]:
    row = db.execute(f"SELECT value FROM {table} WHERE key = ?", (key,)).fetchone()
    return records.mapping(row[0]) if row else {}


def _path(uri: object) -> str:
    path = records.field(uri, "fsPath", "path") or (
        unquote(urlparse(uri).path) if isinstance(uri, str) else ""
    )
    return path[1:] if path[2:3] == ":" else path


def _workspace(composer: dict[str, Any]) -> str:
    return _path(records.mapping(composer.get("workspaceIdentifier")).get("uri"))


def _folders(db: sqlite3.Connection, path: str) -> dict[str, str]:
    """Each chat's folder, from the places where one release or another has kept it."""
    found: dict[str, str] = {}
    for workspace in entries(os.path.join(os.path.dirname(os.path.dirname(path)), "workspaceStorage")):
        with suppress(BadLine, OSError, UnknownFormat, UnreadableFile):
            folder = _path(
                records.field(records.document(os.path.join(workspace.path, "workspace.json")), "folder")
            )
            with records.database(os.path.join(workspace.path, "state.vscdb")) as own:
                listed = records.mappings(
                    _value(own, "composer.composerData", "ItemTable").get("allComposers")
                )
            found |= {records.field(each, "composerId"): folder for each in listed}
    headers = []
    with suppress(sqlite3.OperationalError):
        headers += records.mappings(_value(db, "composer.composerHeaders", "ItemTable").get("allComposers"))
    with suppress(sqlite3.OperationalError):
        headers += [
            records.mapping(cell) for row in db.execute("SELECT * FROM composerHeaders") for cell in row
        ]
    return found | {
        records.field(each, "composerId"): folder for each in headers if (folder := _workspace(each))
    }


def _events(
    db: sqlite3.Connection, chat: str, composer: dict[str, Any], changed: set[str], folder: str
) -> Iterator[Event]:
    listed = records.mappings(composer.get("fullConversationHeadersOnly") or composer.get("conversation"))
    if changed - {""} and "fullConversationHeadersOnly" not in composer and "conversation" not in composer:
        raise UnknownFormat(f"a chat of version {composer.get('_v')} doesn't list its messages")
    time = records.milliseconds(composer.get("createdAt"))
    if composer.get("status") == "generating" and listed and listed[-1].get("type") == 2:
        listed.pop()  # it is still growing, and is read when the chat's own row changes again
    parent = records.field(composer.get("subagentInfo"), "parentComposerId")
    yield Opened(chat, (parent,) if parent else ())
    is_new = ("text" in each or each.get("bubbleId") in changed for each in listed)
    first = min(next((at for at, each in enumerate(is_new) if each), len(listed)), len(listed) - 3)
    first = max((at for at, each in enumerate(listed) if at <= first and each.get("type") == 1), default=0)
    turns = Turns(sum(each.get("type") == 1 for each in listed[:first]))
    for header in listed[first:]:
        key = records.field(header, "bubbleId")
        bubble = header if "text" in header else _value(db, f"bubbleId:{chat}:{key}")
        uris = bubble.get("workspaceUris")
        folder = folder or (_path(uris[0]) if isinstance(uris, list) and uris else "")
        yield Place(folder)
        time = records.milliseconds(bubble.get("createdAt")) or time
        text = records.field(bubble, "text")
        if header.get("type", bubble.get("type")) == 1:
            turns.begin()
            yield turns.identified(Message(Kind.DELEGATION if parent else Kind.USER, typed(text), time))
        elif bubble.get("type") == 2:
            yield turns.identified(Message(Kind.ASSISTANT, text.strip(), time))
            yield from _call(records.mapping(bubble.get("toolFormerData")), time, turns, folder)
    yield Title(chat, records.field(composer, "name"))


def _call(call: dict[str, Any], time: int, turns: Turns, folder: str) -> Iterator[Event]:
    if name := records.field(call, "name"):
        arguments = records.mapping(call.get("params")) | records.mapping(call.get("rawArgs"))
        yield (message := turns.identified(TOOLS.call(name, arguments, time, "", folder)))
        if call.get("status") in ("completed", "error", "cancelled"):
            result = records.mapping(call.get("result"))
            code = result.get("exitCodeV2", result.get("exitCode"))
            code = code if isinstance(code, int) and abs(code) < 1 << 32 else None
            output = records.field(result, "output", "contents") if result else records.field(call, "result")
            yield ToolResult(message.id, output, call["status"] == "completed" and not code, code)
