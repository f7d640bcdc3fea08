"""OpenCode's database, in which a session has messages and a message has parts.

Only the parts after the last one read are looked at, and those that were unfinished then.
"""

import json
import re
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from byheart import folders
from byheart.agents.dialect import ToolTable
from byheart.agents.formats.attachments import attached
from byheart.agents.formats.databases import snapshot
from byheart.agents.formats.opencode.dialect import unquoted
from byheart.agents.formats.records import field, mapping, milliseconds
from byheart.agents.formats.tool_calls import ToolCall, call_message, call_places, exit_code_of
from byheart.agents.reading import Checkpoint, UnknownFormat
from byheart.cards.frame import holds_cards
from byheart.model import Attached, CardGiven, Event, Kind, Message, Opened, Place, Title, ToolResult

_PARTS = """
    SELECT p.rowid, p.id, p.time_created, p.data, m.data, s.id, s.parent_id, s.directory
    FROM part p JOIN message m ON m.id = p.message_id JOIN session s ON s.id = p.session_id
    WHERE p.rowid IN (SELECT value FROM json_each(?) UNION SELECT rowid FROM part WHERE rowid > ?)
    ORDER BY p.rowid"""
_SESSIONS = "SELECT id, parent_id, title, time_updated FROM session WHERE time_updated >= ?"
_DEFAULT_TITLES = ("New session - ", "Child session - ")
_ENDED = ("completed", "error")  # of a tool call's statuses
# How OpenCode tells the model of an attached file, and of an editor's selection.
_READ_FOR_USER = "Called the Read tool with the following input: "
_SELECTION = r'Note: The user selected [^"\n]{0,80}from "([^"\n]+)"'
_MAX_UNFINISHED = 100
_CHECKPOINT_EVERY = 500  # rows


class State(msgspec.Struct):
    """What is stored between imports, as a list in this order."""

    last_row: int = 0
    last_part_id: str = ""
    unfinished_rows: list[int] = []
    last_session_update: int = 0

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(json.dumps(msgspec.structs.astuple(self)))


class Part(NamedTuple):
    """A piece of text or a tool call, with what it needs of its message and its session."""

    row: int
    id: str
    time: int
    data: dict[str, Any]
    message: dict[str, Any]
    session_id: str
    parent_id: str | None
    folder: str


def read(path: str, saved_state: str, tools: ToolTable) -> Iterator[Event | Checkpoint]:
    """Read what is new in the database."""
    state = State(*json.loads(saved_state)) if saved_state else State()
    with snapshot(path) as db:
        last_part = db.execute("SELECT id FROM part WHERE rowid = ?", (state.last_row,)).fetchone()
        if last_part != (state.last_part_id,):
            state.last_row = 0  # rows were deleted, and their numbers may be used again
        if _uses_newer_table_alone(db):
            raise UnknownFormat("its messages are in session_message alone")
        yield from _read_parts(db, state, tools)
        yield from _read_titles(db, state)
    yield state.checkpoint()


def _uses_newer_table_alone(db: sqlite3.Connection) -> bool:
    def has_row(query: str) -> bool:
        return db.execute(query).fetchone() is not None

    return (
        has_row("SELECT 1 FROM sqlite_master WHERE name = 'session_message'")
        and not has_row("SELECT 1 FROM part")
        and has_row("SELECT 1 FROM session_message WHERE type = 'user'")
    )


def _read_parts(db: sqlite3.Connection, state: State, tools: ToolTable) -> Iterator[Event | Checkpoint]:
    rows = db.execute(_PARTS, (json.dumps(state.unfinished_rows), state.last_row))
    state.unfinished_rows = []
    open_session = ""
    for row, part_id, time, data, message, session_id, parent_id, folder in rows:
        part = Part(
            row,
            part_id,
            milliseconds(time),
            mapping(data),
            mapping(message),
            session_id,
            parent_id,
            folder or "",
        )
        if part.session_id != open_session:
            open_session = part.session_id
            yield _opened(part.session_id, part.parent_id)
            yield Place(part.folder)

        is_finished = _is_finished(part)
        if not is_finished:
            del state.unfinished_rows[:-_MAX_UNFINISHED]
            state.unfinished_rows.append(part.row)
        if part.data.get("type") == "tool":
            yield from _tool_events(part, tools)
        elif part.data.get("type") == "text" and is_finished:
            yield from _text_events(part)
        elif part.data.get("type") == "file":
            yield from _file_of(part)

        if part.row > state.last_row:
            state.last_row = part.row
            state.last_part_id = part.id
            if part.row % _CHECKPOINT_EVERY == 0:
                yield state.checkpoint()


def _read_titles(db: sqlite3.Connection, state: State) -> Iterator[Event]:
    for session_id, parent_id, title, updated in db.execute(_SESSIONS, (state.last_session_update,)):
        state.last_session_update = max(state.last_session_update, updated)
        if title and not title.startswith(_DEFAULT_TITLES):
            yield _opened(session_id, parent_id)
            yield Title(session_id, title)


def _opened(session_id: str, parent_id: str | None) -> Opened:
    return Opened(session_id, (parent_id,) if parent_id else ())


def _is_finished(part: Part) -> bool:
    """Whether a part will stay as it is. A call changes until it ends, and an answer while it streams."""
    if part.data.get("type") == "tool":
        return mapping(part.data.get("state")).get("status") in _ENDED
    if part.message.get("role") != "assistant" or "time" not in part.data:
        return True
    return "end" in mapping(part.data["time"]) or "completed" in mapping(part.message.get("time"))


def _text_events(part: Part) -> Iterator[Event]:
    text = field(part.data, "text")
    if text.startswith("<system-reminder>"):
        yield from attached(re.findall(_SELECTION, text))
    if part.data.get("synthetic") or part.data.get("ignored"):
        if text.startswith(_READ_FOR_USER):
            yield from attached([field(mapping(text.removeprefix(_READ_FOR_USER)), "filePath")])
        if holds_cards(text):
            yield CardGiven()
    elif part.message.get("role") == "user":
        kind = Kind.DELEGATION if part.parent_id else Kind.USER
        yield Message(kind, unquoted(text), part.time, part.id)
    else:
        kind = Kind.SUMMARY if part.message.get("summary") is True else Kind.ASSISTANT
        yield Message(kind, text, part.time, part.id)


def _file_of(part: Part) -> list[Attached]:
    """Find where a file came from. The URL may have a range of lines, or be the content itself."""
    url, _, _ = field(part.data, "url").partition("?")
    if url.startswith("file://"):
        return attached([url])
    return attached([field(part.data.get("source"), "path"), folders.normal(field(part.data, "filename"))])


def _tool_events(part: Part, tools: ToolTable) -> Iterator[Event]:
    progress = mapping(part.data.get("state"))
    status = progress.get("status")
    if status == "pending":
        return
    call = ToolCall(field(part.data, "tool"), progress.get("input"), part.id)
    yield from call_places(call, tools, part.folder)
    yield call_message(call, tools, part.time, part.folder)
    if status in _ENDED:
        exit_code = exit_code_of(mapping(progress.get("metadata")).get("exit"))
        ok = status == "completed" and not exit_code
        yield ToolResult(part.id, field(progress, "output", "error"), ok, exit_code)
