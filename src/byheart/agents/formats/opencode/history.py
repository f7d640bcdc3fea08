"""OpenCode's database, in which a session has messages and a message has parts.

Only the parts after the last one read are looked at, and those that were unfinished then.
"""

import json
import sqlite3
from collections.abc import Iterator
from functools import lru_cache, partial

import msgspec

from byheart.agents.dialect import ToolTable
from byheart.agents.formats.databases import snapshot
from byheart.agents.formats.opencode.parts import Part, events_of, is_finished
from byheart.agents.formats.opencode.sessions import Session
from byheart.agents.formats.records import mapping, milliseconds
from byheart.agents.reading import Checkpoint, UnknownFormat
from byheart.model import Event, Place, Title

_PARTS = """
    SELECT p.rowid, p.id, p.time_created, p.data, m.data, s.id, s.parent_id, s.directory
    FROM part p JOIN message m ON m.id = p.message_id JOIN session s ON s.id = p.session_id
    WHERE p.rowid IN (SELECT value FROM json_each(?) UNION SELECT rowid FROM part WHERE rowid > ?)
    ORDER BY p.rowid"""
_SESSIONS = "SELECT id, title, time_updated FROM session WHERE time_updated >= ?"
_DEFAULT_TITLES = ("New session - ", "Child session - ")
_MAX_UNFINISHED = 100
_SESSIONS_AT_HAND = 32  # their parts alternate while they run side by side
_CHECKPOINT_EVERY = 500  # rows


class State(msgspec.Struct):
    """What is stored between imports, as a list in this order."""

    last_row: int = 0
    last_part_id: str = ""
    unfinished_rows: list[int] = []
    last_session_update: int = 0

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(json.dumps(msgspec.structs.astuple(self)))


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
        yield from _read_sessions(db, state)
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
    session_of = lru_cache(_SESSIONS_AT_HAND)(partial(Session, db))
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
        session = session_of(part.session_id)
        if part.session_id != open_session:
            open_session = part.session_id
            yield session.opened
            yield Place(part.folder)
            yield from session.driven()
        if part.is_prompt():
            yield from session.deleted_before(part)

        if not is_finished(part):
            del state.unfinished_rows[:-_MAX_UNFINISHED]
            state.unfinished_rows.append(part.row)
        yield from events_of(part, tools)

        if part.row > state.last_row:
            state.last_row = part.row
            state.last_part_id = part.id
            if part.row % _CHECKPOINT_EVERY == 0:
                yield state.checkpoint()


def _read_sessions(db: sqlite3.Connection, state: State) -> Iterator[Event]:
    """Read the title of each session that has changed, and what is reverted in it."""
    for session_id, title, updated in db.execute(_SESSIONS, (state.last_session_update,)):
        state.last_session_update = max(state.last_session_update, updated)
        session = Session(db, session_id)
        events: list[Event] = list(session.reverted())
        if title and not title.startswith(_DEFAULT_TITLES):
            events.append(Title(session_id, title))
        if events:
            yield session.opened
            yield from events
