"""What one refresh leaves for the next, so that a turn can be taken in without working out everything again.

It is a cache of JSON records, each under a kind and a name. Only a record that has changed is written.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from byheart import __version__
from byheart.archive import caches, records
from byheart.files import delete_database
from byheart.locations import Locations, digest
from byheart.parse_cache import Memo

# Raise this when a record's fields change.
_FORMAT = 1
_SCHEMA = (
    "CREATE TABLE record (kind TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (kind, name));"
)
_VERSION = "version"

Record = TypeVar("Record")


class Carryover:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, kind: str, name: str, record_type: type[Record]) -> Record | None:
        """None if it is missing or damaged."""
        text = self._text(kind, name)
        return records.decode(text, record_type) if text else None

    def all(self, kind: str, record_type: type[Record]) -> list[Record] | None:
        """None if one is damaged."""
        texts = [text for (text,) in self._db.execute("SELECT value FROM record WHERE kind = ?", (kind,))]
        return records.decode(f"[{','.join(texts)}]", list[record_type])  # type: ignore[valid-type]

    def has(self, kind: str, name: str) -> bool:
        return bool(self._text(kind, name))

    def put(self, kind: str, name: str, record: object) -> None:
        text = json.dumps(record, separators=(",", ":"))
        if text != self._text(kind, name):
            query = "INSERT INTO record VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value"
            self._db.execute(query, (kind, digest(name), text))

    def delete(self, kind: str, name: str) -> None:
        self._db.execute("DELETE FROM record WHERE kind = ? AND name = ?", (kind, digest(name)))

    def keep_only(self, kind: str, names: Collection[str] = ()) -> None:
        query = "DELETE FROM record WHERE kind = ? AND name NOT IN (SELECT value FROM json_each(?))"
        self._db.execute(query, (kind, json.dumps([digest(name) for name in names])))

    @contextmanager
    def memo(self, kind: str, name: str) -> Iterator[Memo]:
        """A record that is a ``Memo``, which is saved when the block ends."""
        try:
            stored: dict[str, Any] = dict(json.loads(self._text(kind, name) or "{}"))
        except (ValueError, TypeError):
            stored = {}
        memo = Memo(stored)
        yield memo
        if memo.has_changed() or not memo.used:
            self.put(kind, name, memo.used)

    def commit(self) -> None:
        self._db.commit()

    def _text(self, kind: str, name: str) -> str:
        query = "SELECT value FROM record WHERE kind = ? AND name = ?"
        row = self._db.execute(query, (kind, digest(name))).fetchone()
        return str(row[0]) if row else ""


@contextmanager
def opened(locations: Locations) -> Iterator[Carryover]:
    """Open it, empty if it was damaged or is another release's. The caller holds the write lock."""
    with ExitStack() as stack:
        try:
            carryover = stack.enter_context(_writing(locations))
        except sqlite3.DatabaseError:
            delete_database(locations.carryover)
            carryover = stack.enter_context(_writing(locations))
        try:
            yield carryover
        except sqlite3.DatabaseError:
            stack.close()
            delete_database(locations.carryover)  # in case the damage is here
            raise


@contextmanager
def _writing(locations: Locations) -> Iterator[Carryover]:
    with caches.writing(locations, locations.carryover, _SCHEMA) as db:
        db.execute("PRAGMA secure_delete = ON")
        carryover = Carryover(db)
        version = f"{__version__} {_FORMAT}"
        if not carryover.has(_VERSION, version):
            db.execute("DELETE FROM record")
            carryover.put(_VERSION, version, True)
        yield carryover
