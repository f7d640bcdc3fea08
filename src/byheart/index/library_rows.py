"""The library's rows, as the index holds them."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from byheart.index.reader import View
from byheart.privacy.visibility import HIDDEN

_COLUMNS = "agent, path, family, r.key, level, fields"
_TABLES = "manifest_row r JOIN manifest m ON m.id = manifest"
_AMONG = "IN (SELECT value FROM json_each(?))"


class Row(NamedTuple):
    agent: str
    path: str  # of its file
    family: str
    key: str
    level: str
    fields: dict[str, Any]


def select(db: sqlite3.Connection, condition: str, *values: object, order: str = "") -> Iterator[Row]:
    """The rows that meet a condition in SQL, whoever may see them, and those whose level is ``HIDDEN`` too."""
    order = order or "date DESC, agent, fields"
    query = f"SELECT {_COLUMNS} FROM {_TABLES} WHERE {condition} ORDER BY {order}"
    return (
        Row(agent, path, family, key, level, json.loads(fields))
        for agent, path, family, key, level, fields in db.execute(query, values)
    )


def named(db: sqlite3.Connection, keys: Iterable[str]) -> dict[str, list[Row]]:
    """The entity and workstream rows of each key, newest first."""
    found: dict[str, list[Row]] = {}
    for row in select(db, f"r.key {_AMONG} AND +level != ?", json.dumps(list(keys)), HIDDEN):
        found.setdefault(row.key, []).append(row)
    return found


def about(db: sqlite3.Connection, keys: Iterable[str]) -> dict[str, list[Row]]:
    """The sessions, notes and workstreams that name each key as their subject, newest first."""
    query = f"""SELECT s.key, {_COLUMNS} FROM {_TABLES} JOIN subject s ON s.row = r.id
                WHERE s.key {_AMONG} AND level != ? ORDER BY date DESC, agent, r.id"""
    found: dict[str, list[Row]] = {}
    rows = db.execute(query, (json.dumps(list(keys)), HIDDEN))
    for subject, agent, path, family, key, level, fields in rows:
        found.setdefault(subject, []).append(Row(agent, path, family, key, level, json.loads(fields)))
    return found


def visible(view: View, rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that the view's audience may see, without the names that it may not."""
    privacy = view.privacy_filter()
    for row in rows:
        if row.level != HIDDEN and view.audience.sees(row.level) and privacy.admits(row.fields):
            yield row._replace(agent=privacy.mask(row.agent), fields=privacy.mask_row(row.fields))
