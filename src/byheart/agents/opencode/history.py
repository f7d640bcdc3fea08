"""OpenCode's database. Only the parts after the last one read are looked at, and those that were unfinished."""

import json
from collections.abc import Iterator
from typing import Any

from byheart.agents.formats import records
from byheart.agents.opencode.dialect import unquoted
from byheart.agents.reading import Checkpoint, UnknownFormat
from byheart.cards.frame import holds_cards
from byheart.model import CardGiven, Event, Kind, Message, Opened, Place, Title, ToolResult

_TOOLS = records.Tools(("bash",), ("edit", "multiedit", "write", "patch", "apply_patch"), ("todowrite",))
_PARTS = """SELECT p.rowid, p.id, p.time_created, p.data, m.data, s.id, coalesce(s.parent_id, ''), s.directory
            FROM part p JOIN message m ON m.id = p.message_id JOIN session s ON s.id = p.session_id"""
_MOST_UNFINISHED = 100
_CHECKPOINT_EVERY = 500


def read(path: str, state: str) -> Iterator[Event | Checkpoint]:
    last, last_id, unfinished, titled = json.loads(state) if state else (0, "", [], 0)
    with records.database(path) as db:
        if db.execute("SELECT id FROM part WHERE rowid = ?", (last,)).fetchone() != (last_id,):
            last = 0  # rows were deleted, and their numbers may be used again
        newer = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'session_message'").fetchone()
        if (
            newer
            and not db.execute("SELECT 1 FROM part").fetchone()
            and db.execute("SELECT 1 FROM session_message WHERE type = 'user'").fetchone()
        ):
            raise UnknownFormat("its messages are in session_message alone")
        waiting, unfinished, opened = json.dumps(unfinished), [], ""
        query = f"{_PARTS} WHERE p.rowid IN (SELECT value FROM json_each(?) UNION SELECT rowid FROM part WHERE rowid > ?) ORDER BY p.rowid"
        for row, part_id, time, part, message, session, parent, folder in db.execute(query, (waiting, last)):
            if session != opened:
                opened = session
                yield Opened(session, (parent,) if parent else ())
                yield Place(folder or "")
            part, message = records.mapping(part), records.mapping(message)  # noqa: PLW2901
            if not _is_finished(part, message):
                unfinished = [*unfinished[-_MOST_UNFINISHED:], row]
            if _is_finished(part, message) or part.get("type") == "tool":
                yield from _events(
                    part, message, part_id, records.milliseconds(time), folder or "", bool(parent)
                )
            if row > last:
                last, last_id = row, part_id
                if row % _CHECKPOINT_EVERY == 0:
                    yield Checkpoint(json.dumps([last, last_id, unfinished, titled]))
        titles = db.execute(
            "SELECT id, coalesce(parent_id, ''), title, time_updated FROM session WHERE time_updated >= ?",
            (titled,),
        )
        for session, parent, title, updated in titles:
            titled = max(titled, updated)
            if title and not title.startswith(("New session - ", "Child session - ")):
                yield Opened(session, (parent,) if parent else ())
                yield Title(session, title)
    yield Checkpoint(json.dumps([last, last_id, unfinished, titled]))


def _is_finished(part: dict[str, Any], message: dict[str, Any]) -> bool:
    if part.get("type") == "tool":
        return records.mapping(part.get("state")).get("status") in ("completed", "error")
    streaming = (
        "time" in part and "end" not in records.mapping(part["time"]) and message.get("role") == "assistant"
    )
    return not streaming or "completed" in records.mapping(message.get("time"))


def _events(
    part: dict[str, Any], message: dict[str, Any], key: str, time: int, folder: str, is_sub_agent: bool
) -> Iterator[Event]:
    text = records.field(part, "text")
    if part.get("type") == "text" and (part.get("synthetic") or part.get("ignored")):
        if holds_cards(text):
            yield CardGiven()
    elif part.get("type") == "text" and message.get("role") == "user":
        yield Message(Kind.DELEGATION if is_sub_agent else Kind.USER, unquoted(text), time, key)
    elif part.get("type") == "text":
        yield Message(Kind.SUMMARY if message.get("summary") is True else Kind.ASSISTANT, text, time, key)
    elif (
        part.get("type") == "tool"
        and (state := records.mapping(part.get("state"))).get("status") != "pending"
    ):
        yield _TOOLS.call(records.field(part, "tool"), state.get("input"), time, key, folder)
        if state.get("status") in ("completed", "error"):
            code = records.mapping(state.get("metadata")).get("exit")
            code = code if isinstance(code, int) and abs(code) < 1 << 32 else None
            yield ToolResult(
                key,
                records.field(state, "output", "error"),
                state["status"] == "completed" and not code,
                code,
            )
