"""What the agents have been doing: sessions, notes and workstreams, from here and from the library."""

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
from byheart.library import sync_fields
from byheart.library.export_rows import session_row
from byheart.locations import digest
from byheart.manifest.rows import NOTES, SESSIONS, WORKSTREAMS
from byheart.model import day
from byheart.periods import Period
from byheart.search.history import History
from byheart.text.spelling import name_key

_FIELDS: dict[str, dict[str, Any]] = {
    SESSIONS: {"date": "", "cwd": None, "project_focus": [], "key_actions": [], "files_touched": []},
    NOTES: {"date": "", "text": "", "related_entities": [], "tags": []},
}


class Item(NamedTuple):
    place: tuple[
        str, str, str
    ]  # in the order, which is descending: date, agent, and what tells the rest apart
    load: Callable[[], dict[str, Any]]


class Page(NamedTuple):
    items: list[dict[str, Any]]
    next_cursor: str | None


def sessions(history: History, since: str = "", agent: str = "") -> Iterator[Item]:
    span = (Period(date.fromisoformat(since)) if since else Period()).milliseconds()
    talks = history.listed((), [agent] if agent else [], span)
    return _with_ours(history, talks, _items(history.view, _dated(history.view, SESSIONS, since), agent))


def project_sessions(history: History, name: str, cards: list[CardRow]) -> Iterator[Item]:
    """A session may be about a name that no entity row has."""
    names = [
        name[:1000],
        *(each for card in cards for each in (card.name, *card.details.aliases)),
    ]
    keys = set(map(name_key, names))
    # Other machines' sessions are under their project's git remote.
    repositories = library_rows.about(history.view.db, (sync_fields.BY_NAME + each for each in keys)).values()
    keys.update(row.key for found in repositories for row in found)
    about = (row for found in library_rows.about(history.view.db, keys).values() for row in found)
    theirs = sorted((row for row in about if row.family == SESSIONS), key=_day, reverse=True)
    talks = history.listed([card.uid for card in cards]) if cards else ()
    return _with_ours(history, talks, _items(history.view, theirs, ""))


def _with_ours(history: History, talks: Iterable[Listed], theirs: Iterator[Item]) -> Iterator[Item]:
    def load(conversation: int) -> dict[str, Any]:
        episode = history.episode(conversation)
        assert episode  # it was listed in this transaction
        return _shaped(SESSIONS, episode.agent, session_row(episode)) | {"session_id": episode.session_id}

    ours = (
        Item((day(talk.time), talk.agent, f"{talk.time:015}{talk.id:012}"), partial(load, talk.id))
        for talk in talks
        if talk.worked
    )
    return heapq.merge(_by_place(ours), theirs, key=lambda item: item.place, reverse=True)


def notes(view: View, since: str = "", agent: str = "") -> Iterator[Item]:
    return _items(view, _dated(view, NOTES, since), agent)


def _dated(view: View, family: str, since: str) -> Iterator[Row]:
    return library_rows.select(
        view.db, "family = ? AND family != 'known_entities' AND date >= ?", family, since, order="date DESC"
    )


def _day(row: Row) -> str:
    return str(row.fields.get("date", ""))


def _items(view: View, found: Iterable[Row], agent: str) -> Iterator[Item]:
    return as_items(library_rows.visible(view, (row for row in found if not agent or row.agent == agent)))


def as_items(found: Iterable[Row]) -> Iterator[Item]:
    """``found`` come by day, newest first."""
    return _by_place(
        Item(
            (_day(row), row.agent, digest(repr(row.fields))), _shaped(row.family, row.agent, row.fields).copy
        )
        for row in found
    )


def _by_place(items: Iterable[Item]) -> Iterator[Item]:
    """Items that come by day, in full order and each once."""
    for _, same_day in groupby(items, lambda item: item.place[0]):
        yield from sorted(
            {item.place: item for item in same_day}.values(), key=lambda item: item.place, reverse=True
        )


def _shaped(family: str, agent: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {"agent": agent} | {
        field: fields.get(field, default) for field, default in _FIELDS[family].items()
    }


Listing = Callable[[str], Iterator[Item]]  # from a day on, newest first


def page(listing: Listing, since: str, limit: int, cursor: str | None) -> Page:
    """A cursor holds a place in the order, so it stays right while rows are added, and in any process."""
    since, *after = _decoded(cursor) if cursor else [since]
    found = list(
        islice((item for item in listing(since) if not after or item.place < tuple(after)), limit + 1)
    )
    last = json.dumps([since, *found[limit - 1].place]).encode() if found[limit:] else b""
    return Page([item.load() for item in found[:limit]], base64.urlsafe_b64encode(last).decode() or None)


def _decoded(cursor: str) -> list[str]:
    try:
        since, *after = (str(each).replace("\0", "") for each in json.loads(base64.urlsafe_b64decode(cursor)))
        return [since and date.fromisoformat(since).isoformat(), *after]
    except (ValueError, TypeError, RecursionError):
        raise ByheartError("the cursor is not one that this tool gave; leave it out to start again") from None


def day_of(cursor: str | None) -> str:
    """The day that the next page begins in."""
    return "".join(_decoded(cursor)[1:2]) if cursor else ""


def workstreams(view: View, status: str = "", agent: str = "") -> list[dict[str, Any]]:
    found = library_rows.select(view.db, "family = ? AND family != 'known_entities'", WORKSTREAMS)
    return merged_workstreams(library_rows.visible(view, found), status, agent)


def merged_workstreams(found: Iterable[Row], status: str, agent: str) -> list[dict[str, Any]]:
    """Those of one name are one, with the newest word on its status; newest first."""
    merged: dict[str, dict[str, Any]] = {}
    for row in found:
        fields: dict[str, Any] = row.fields | {"agents": [row.agent]}
        known = merged.setdefault(
            row.key or fields["name"],
            {
                "name": fields["name"],
                "status": fields.get("status", "active").lower(),
                "summary": None,
                "agents": [],
            }
            | {"related_entities": [], "tags": [], "last_touched": fields.get("last_touched")},
        )
        known["summary"] = known["summary"] or fields.get("summary")
        for field in ("agents", "related_entities", "tags"):
            known[field] = list(dict.fromkeys([*known[field], *fields.get(field, ())]))
    return [
        each
        for each in merged.values()
        if status in ("", each["status"]) and (not agent or agent in each["agents"])
    ]
