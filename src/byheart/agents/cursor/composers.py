"""The chats in the editor's ``state.vscdb``, where a chat is a "composer" and a message is a "bubble".

Each is JSON in a row of one table, under the key ``composerData:<chat>`` or ``bubbleId:<chat>:<bubble>``.
A row that changes is written anew, so the row numbers say what is new.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import unquote, urlparse

from byheart.agents.cursor import attachments
from byheart.agents.cursor.dialect import TOOLS, local_path
from byheart.agents.cursor.messages import MessageIds, typed_part
from byheart.agents.formats.databases import snapshot
from byheart.agents.formats.records import document, field, mapping, mappings, milliseconds
from byheart.agents.formats.tool_calls import ToolCall, call_message, call_places, exit_code_of
from byheart.agents.reading import BadLine, Checkpoint, UnknownFormat
from byheart.files import UnreadableFile, entries
from byheart.model import Event, Kind, Message, Opened, Place, Title, ToolResult

_USER, _ASSISTANT = 1, 2  # a bubble's type
_ROWS_READ_AGAIN = 50  # in case the latest were changed in place
_BUBBLES_READ_AGAIN = 3  # likewise, at the end of a chat that has changed


def read(path: str, state: str) -> Iterator[Event | Checkpoint]:
    """Read the chats that have changed. ``state`` is the number of the last row at the last read."""
    with snapshot(path) as db:
        (last_row,) = db.execute("SELECT coalesce(max(rowid), 0) FROM cursorDiskKV").fetchone()
        after_row = 0
        if state and int(state) <= last_row:
            after_row = int(state) - _ROWS_READ_AGAIN
        # Only when needed, as this opens every workspace's database.
        listed_folders = cache(lambda: _listed_folders(db, path))
        for chat_id, changed_bubbles in _changes(db, after_row).items():
            composer = _value(db, "cursorDiskKV", f"composerData:{chat_id}")
            if composer:
                folder = _workspace_of(composer) or listed_folders().get(chat_id, "")
                yield from _chat_events(db, chat_id, composer, changed_bubbles, folder)
    yield Checkpoint(str(last_row))


def _changes(db: sqlite3.Connection, after_row: int) -> dict[str, set[str]]:
    """Map each chat that has changed to the ids of its bubbles that have."""
    changes: dict[str, set[str]] = {}
    for (key,) in db.execute("SELECT key FROM cursorDiskKV WHERE rowid > ? ORDER BY rowid", (after_row,)):
        row_type, _, ids = str(key).partition(":")
        if row_type not in ("composerData", "bubbleId"):
            continue
        chat_id, _, bubble_id = ids.partition(":")
        bubble_ids = changes.setdefault(chat_id, set())
        if bubble_id:
            bubble_ids.add(bubble_id)
    return changes


def _value(db: sqlite3.Connection, table: str, key: str) -> dict[str, Any]:
    row = db.execute(f"SELECT value FROM {table} WHERE key = ?", (key,)).fetchone()
    return mapping(row[0]) if row else {}


# A chat's messages


def _chat_events(
    db: sqlite3.Connection, chat_id: str, composer: dict[str, Any], changed_bubbles: set[str], folder: str
) -> Iterator[Event]:
    if changed_bubbles and "fullConversationHeadersOnly" not in composer and "conversation" not in composer:
        raise UnknownFormat(f"a chat of version {composer.get('_v')} doesn't list its messages")
    # A header names a bubble's row or, if it has a "text", is the whole bubble.
    headers = mappings(composer.get("fullConversationHeadersOnly") or composer.get("conversation"))
    if composer.get("status") == "generating" and headers and headers[-1].get("type") == _ASSISTANT:
        headers.pop()  # it is still growing, and is read when the chat's own row changes again

    parent_id = field(composer.get("subagentInfo"), "parentComposerId")
    yield Opened(chat_id, (parent_id,) if parent_id else ())

    start = _start_of_changed_turn(headers, changed_bubbles)
    earlier_prompts = [header for header in headers[:start] if header.get("type") == _USER]
    ids = MessageIds(len(earlier_prompts), {})
    time = milliseconds(composer.get("createdAt"))
    for header in headers[start:]:
        bubble = header
        if "text" not in header:
            bubble = _value(db, "cursorDiskKV", f"bubbleId:{chat_id}:{field(header, 'bubbleId')}")
        folder = folder or _first_workspace_of(bubble)
        yield Place(folder)

        time = milliseconds(bubble.get("createdAt")) or time
        text = field(bubble, "text")
        if header.get("type", bubble.get("type")) == _USER:
            ids.start_turn()
            yield from attachments.in_bubble(bubble)
            yield ids.assign(Message(Kind.DELEGATION if parent_id else Kind.USER, typed_part(text), time))
        elif bubble.get("type") == _ASSISTANT:
            yield ids.assign(Message(Kind.ASSISTANT, text.strip(), time))
            yield from _call_events(mapping(bubble.get("toolFormerData")), ids, time, folder)
    yield Title(chat_id, field(composer, "name"))


def _start_of_changed_turn(headers: list[dict[str, Any]], changed_bubbles: set[str]) -> int:
    """Return the index of the last prompt up to the first change. Ids are counted by turn, so turns are read whole."""
    start = 0
    last_to_look_at = len(headers) - _BUBBLES_READ_AGAIN
    for index, header in enumerate(headers):
        if index > last_to_look_at:
            break
        if header.get("type") == _USER:
            start = index
        if "text" in header or field(header, "bubbleId") in changed_bubbles:
            break
    return start


def _call_events(call: dict[str, Any], ids: MessageIds, time: int, folder: str) -> Iterator[Event]:
    name = field(call, "name")
    if not name:
        return
    arguments = mapping(call.get("params")) | mapping(call.get("rawArgs"))
    tool_call = ToolCall(name, arguments)
    yield from call_places(tool_call, TOOLS, folder)
    message = ids.assign(call_message(tool_call, TOOLS, time, folder))
    yield message

    status = call.get("status")
    if status in ("completed", "error", "cancelled"):
        result = mapping(call.get("result"))
        output = field(result, "output", "contents") if result else field(call, "result")
        exit_code = exit_code_of(result.get("exitCodeV2", result.get("exitCode")))
        yield ToolResult(message.id, output, status == "completed" and not exit_code, exit_code)


# A chat's folder, which one release or another has kept in each of these places


def _workspace_of(composer: dict[str, Any]) -> str:
    return _path_of(mapping(composer.get("workspaceIdentifier")).get("uri"))


def _first_workspace_of(bubble: dict[str, Any]) -> str:
    uris = bubble.get("workspaceUris")
    if uris and isinstance(uris, list):
        return _path_of(uris[0])
    return ""


def _listed_folders(db: sqlite3.Connection, path: str) -> dict[str, str]:
    """Map chats to folders, by each workspace's own list of chats and by the editor's."""
    folders: dict[str, str] = {}
    user_folder = os.path.dirname(os.path.dirname(path))
    for workspace in entries(os.path.join(user_folder, "workspaceStorage")):
        with suppress(BadLine, OSError, UnknownFormat, UnreadableFile):
            folders |= _chats_of_workspace(workspace.path)
    for header in _composer_headers(db):
        folder = _workspace_of(header)
        if folder:
            folders[field(header, "composerId")] = folder
    return folders


def _chats_of_workspace(storage: str) -> dict[str, str]:
    folder = _path_of(field(document(os.path.join(storage, "workspace.json")), "folder"))
    with snapshot(os.path.join(storage, "state.vscdb")) as db:
        composers = _value(db, "ItemTable", "composer.composerData").get("allComposers")
    return {field(composer, "composerId"): folder for composer in mappings(composers)}


def _composer_headers(db: sqlite3.Connection) -> list[dict[str, Any]]:
    """Collect the editor's list of chats. Either table may be missing."""
    headers = []
    with suppress(sqlite3.OperationalError):
        headers += mappings(_value(db, "ItemTable", "composer.composerHeaders").get("allComposers"))
    with suppress(sqlite3.OperationalError):
        for row in db.execute("SELECT * FROM composerHeaders"):
            headers += map(mapping, row)  # whichever column has the JSON
    return headers


def _path_of(uri: object) -> str:
    """Return the path of a URI, which is a string or an object."""
    if isinstance(uri, str):
        return local_path(unquote(urlparse(uri).path))
    return local_path(field(uri, "fsPath", "path"))
