"""Listing the agents' sessions, notes and workstreams, a page at a time, from the archive and from the library.

A cursor holds a position in the order, so it stays right while rows are added, and in any process.
"""

import base64
import heapq
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import partial
from itertools import groupby, islice
from typing import Any, NamedTuple

from byheart.archive.conversations import Listed
from byheart.errors import ByheartError
from byheart.index import library_rows
from byheart.index.library_rows import Row
from byheart.index.reader import CardRow, View
from byheart.library.export_rows import session_row
from byheart.library.sync_fields import BY_NAME
from byheart.locations import digest
from byheart.manifest.rows import NOTES, SESSIONS, WORKSTREAMS
from byheart.model import day
from byheart.periods import Period
from byheart.search.history import ALWAYS, History
from byheart.text.spelling import name_key

# The fields that a listed row always has, each with its value if the manifest gives none.
_LISTED_FIELDS: dict[str, dict[str, object]] = {
    SESSIONS: {"date": "", "cwd": None, "project_focus": [], "key_actions": [], "files_touched": []},
    NOTES: {"date": "", "text": "", "related_entities": [], "tags": []},
}
# The second half lets SQLite use its index of dates, which leaves the entities out.
_OF_FAMILY = "family = ? AND family != 'known_entities'"


class Position(NamedTuple):
    """A place in a listing's order, which is descending."""

    day: str
    agent: str
    tiebreak: str


class Item(NamedTuple):
    position: Position
    load: Callable[[], dict[str, Any]]  # gives the row, which may take work that is wasted outside the page


class Page(NamedTuple):
    items: list[dict[str, Any]]
    next_cursor: str | None


class _Cursor(NamedTuple):
    since: str
    after: tuple[str, ...] = ()  # the position of the last item so far


Listing = Callable[[str], Iterator[Item]]  # gives the items from a day on, in order


def in_order(items: Iterable[Item]) -> Iterator[Item]:
    """Put items that come by day, newest first, into the full order, each once."""
    for _, same_day in groupby(items, lambda item: item.position.day):
        by_position = {item.position: item for item in same_day}
        for position in sorted(by_position, reverse=True):
            yield by_position[position]


def page(listing: Listing, since: str, limit: int, cursor: str | None) -> Page:
    """The first page from the day ``since`` on, or else the one that ``cursor`` leads to."""
    start = _decode(cursor) if cursor else _Cursor(since)
    remaining = (item for item in listing(start.since) if not start.after or item.position < start.after)
    items = list(islice(remaining, limit))
    next_cursor = None
    if next(remaining, None):
        next_cursor = _encode(_Cursor(start.since, items[-1].position))
    return Page([item.load() for item in items], next_cursor)


def day_of(cursor: str | None) -> str:
    """The day that a cursor's page begins in; empty for the first page."""
    after = _decode(cursor).after if cursor else ()
    return after[0] if after else ""


def _encode(cursor: _Cursor) -> str:
    text = json.dumps([cursor.since, *cursor.after])
    return base64.urlsafe_b64encode(text.encode()).decode()


def _decode(cursor: str) -> _Cursor:
    try:
        parts = json.loads(base64.urlsafe_b64decode(cursor))
        since, *after = [str(part).replace("\0", "") for part in parts]
        if since:
            since = date.fromisoformat(since).isoformat()
    except (ValueError, TypeError, RecursionError):
        raise ByheartError("the cursor is not one that this tool gave; leave it out to start again") from None
    return _Cursor(since, tuple(after))


def sessions(history: History, since: str = "", agent: str = "") -> Iterator[Item]:
    """The sessions from the day ``since`` on, of one agent or of all."""
    span = Period(date.fromisoformat(since)).milliseconds() if since else ALWAYS
    agents = [agent] if agent else []
    conversations = history.listed((), agents, span)
    return _merged(history, conversations, _library_items(history.view, SESSIONS, since, agent))


def project_sessions(history: History, name: str, cards: list[CardRow]) -> Iterator[Item]:
    """The sessions about ``cards``, or about ``name``, which a session may give though no entity has it."""
    view = history.view
    keys = {name_key(name[:1000])}
    for card in cards:
        keys.add(name_key(card.name))
        keys.update(map(name_key, card.details.aliases))
    # Other machines' sessions are under their project's git remote.
    repositories = _rows_about(view, {BY_NAME + key for key in keys})
    keys.update(row.key for row in repositories)
    rows = [row for row in _rows_about(view, keys) if row.family == SESSIONS]
    rows.sort(key=_day, reverse=True)
    conversations = history.listed([card.uid for card in cards]) if cards else ()
    return _merged(history, conversations, as_items(library_rows.visible(view, rows)))


def notes(view: View, since: str = "", agent: str = "") -> Iterator[Item]:
    """The library's notes from the day ``since`` on, of one agent or of all."""
    return _library_items(view, NOTES, since, agent)


def as_items(rows: Iterable[Row]) -> Iterator[Item]:
    """Sessions or notes that come by day, newest first, as a listing."""
    return in_order(map(_row_item, rows))


def _row_item(row: Row) -> Item:
    position = Position(_day(row), row.agent, digest(repr(row.fields)))
    return Item(position, partial(_listed_row, row.family, row.agent, row.fields))


def _conversation_item(history: History, conversation: Listed) -> Item:
    def load() -> dict[str, Any]:
        episode = history.episode(conversation.id)
        assert episode  # it was listed in this transaction
        return _listed_row(SESSIONS, episode.agent, session_row(episode)) | {"session_id": episode.session_id}

    tiebreak = f"{conversation.time:015}{conversation.id:012}"
    return Item(Position(day(conversation.time), conversation.agent, tiebreak), load)


def _listed_row(family: str, agent: str, fields: dict[str, Any]) -> dict[str, Any]:
    listed = {field: fields.get(field, default) for field, default in _LISTED_FIELDS[family].items()}
    return {"agent": agent} | listed


def _merged(
    history: History, conversations: Iterable[Listed], from_library: Iterator[Item]
) -> Iterator[Item]:
    """One listing of the archive's conversations in which work was done, and of the library's sessions."""
    ours = (
        _conversation_item(history, conversation) for conversation in conversations if conversation.worked
    )
    return heapq.merge(in_order(ours), from_library, key=lambda item: item.position, reverse=True)


def _library_items(view: View, family: str, since: str, agent: str) -> Iterator[Item]:
    rows = library_rows.select(view.db, f"{_OF_FAMILY} AND date >= ?", family, since, order="date DESC")
    if agent:
        rows = (row for row in rows if row.agent == agent)
    return as_items(library_rows.visible(view, rows))


def _rows_about(view: View, keys: set[str]) -> list[Row]:
    return [row for rows in library_rows.about(view.db, keys).values() for row in rows]


def _day(row: Row) -> str:
    return str(row.fields.get("date", ""))


def workstreams(view: View, status: str = "", agent: str = "") -> list[dict[str, Any]]:
    """The library's workstreams; only those of this status and this agent, if they are given."""
    rows = library_rows.select(view.db, _OF_FAMILY, WORKSTREAMS)
    return merged_workstreams(library_rows.visible(view, rows), status, agent)


def merged_workstreams(rows: Iterable[Row], status: str, agent: str) -> list[dict[str, Any]]:
    """Like ``workstreams``, from rows that come newest first. Those of one name are one workstream."""
    by_name: dict[str, list[Row]] = {}
    for row in rows:
        by_name.setdefault(row.key or row.fields["name"], []).append(row)
    merged = [_workstream(namesakes) for namesakes in by_name.values()]
    if status:
        merged = [workstream for workstream in merged if workstream["status"] == status]
    if agent:
        merged = [workstream for workstream in merged if agent in workstream["agents"]]
    return merged


def _workstream(rows: list[Row]) -> dict[str, Any]:
    """The newest row has the last word, and lists are joined."""

    def joined(field: str) -> list[str]:
        return list(dict.fromkeys(item for row in rows for item in row.fields.get(field, ())))

    newest = rows[0].fields
    summary = None
    for row in rows:
        summary = summary or row.fields.get("summary")
    return {
        "name": newest["name"],
        "status": newest.get("status", "active").lower(),
        "summary": summary,
        "agents": list(dict.fromkeys(row.agent for row in rows)),
        "related_entities": joined("related_entities"),
        "tags": joined("tags"),
        "last_touched": newest.get("last_touched"),
    }
