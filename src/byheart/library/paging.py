"""Cutting a listing of sessions or notes into pages.

A cursor holds a position in the order, so it stays right while rows are added, and in any process.
"""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from itertools import groupby, islice
from typing import Any, NamedTuple

from byheart.errors import ByheartError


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
