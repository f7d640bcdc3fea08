"""Opening the archive, and the facts kept in it beside the conversations."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from byheart import deadlines
from byheart.archive import schema, swapping
from byheart.errors import ByheartError
from byheart.locations import Locations, read_only_uri
from byheart.locks import Lock


class Damaged(ByheartError):
    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"{path} is damaged ({cause}). Run byheart doctor --repair.")


class Archive:
    """A connection. Writes collect in one transaction until ``commit``."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.db = connection

    def commit(self) -> None:
        self.db.commit()

    def size(self) -> tuple[int, int]:
        """How many conversations, sub-agents' too, and how many messages."""
        query = "SELECT (SELECT count(*) FROM conversation), (SELECT count(*) FROM message)"
        conversations, messages = self.db.execute(query).fetchone()
        return conversations, messages

    def damage(self) -> str:
        """What SQLite's own check finds, if anything."""
        (verdict,) = self.db.execute("PRAGMA integrity_check(1)").fetchone()
        return "" if verdict == "ok" else verdict.split("\n")[-1].rstrip(".")

    def last_message_id(self) -> int:
        last: int = self.db.execute("SELECT coalesce(max(id), 0) FROM message").fetchone()[0]
        return last

    def facts(self, topic: str) -> dict[str, Any]:
        rows = self.db.execute("SELECT key, value FROM fact WHERE topic = ?", (topic,)).fetchall()
        # One call of the decoder, not one for each of thousands of rows.
        values = json.loads(f"[{','.join(value for _, value in rows)}]")
        return {key: value for (key, _), value in zip(rows, values, strict=True)}

    def set_fact(self, topic: str, key: str, value: object) -> None:
        self.db.execute("REPLACE INTO fact VALUES (?, ?, ?)", (topic, key, json.dumps(value)))


@contextmanager
def writing(locations: Locations) -> Iterator[Archive]:
    """The archive, created or migrated as needed, once it is this process's turn to write.

    The lock also covers the checkpoint at closing: some SQLite releases can corrupt a WAL
    database when two connections write or checkpoint at once.
    """
    locations.create()
    with Lock(locations.write_lock), explained(locations.archive):
        swapping.finish(locations)
        if (
            os.path.exists(locations.index)
            and os.path.exists(locations.archive)
            and not os.path.getsize(locations.archive)
        ):
            raise Damaged(locations.archive, "it has been emptied; a backup may have what it held")
        os.close(os.open(locations.archive, os.O_RDWR | os.O_CREAT, 0o600))
        with closing(
            sqlite3.connect(locations.archive, timeout=deadlines.ARCHIVE, isolation_level="IMMEDIATE")
        ) as db:
            schema.migrate(db, locations.archive)
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA cache_size = -32000")
            db.execute("PRAGMA secure_delete = ON")
            yield Archive(db)
            db.commit()


@contextmanager
def reading(locations: Locations) -> Iterator[Archive]:
    """The archive as it is now, without waiting for a writer. A read-only connection never checkpoints."""
    if not os.path.exists(locations.archive) or swapping.is_pending(locations):
        with writing(locations):
            pass
    uri = read_only_uri(locations.archive)
    with (
        explained(locations.archive),
        closing(sqlite3.connect(uri, uri=True, timeout=deadlines.ARCHIVE)) as db,
    ):
        if schema.version_of(db, locations.archive) < len(schema.MIGRATIONS):
            with writing(locations):
                pass
        db.execute("BEGIN")
        yield Archive(db)


@contextmanager
def open_nonblocking(locations: Locations) -> Iterator[Archive]:
    """Like ``reading``, for the hook: where that would wait or write, this raises."""
    with closing(
        sqlite3.connect(read_only_uri(locations.archive), uri=True, timeout=deadlines.BUSY_DATABASE)
    ) as db:
        if schema.version_of(db, locations.archive) < len(schema.MIGRATIONS):
            raise ByheartError("the archive is waiting to be migrated")
        db.execute("BEGIN")
        yield Archive(db)


@contextmanager
def explained(path: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise Damaged(path, str(error)) from error
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise ByheartError(
                f"Can't write to {os.path.dirname(path)}: {error}. Nothing is lost; free some space and try again."
            ) from error
        if name.startswith(("SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
            raise ByheartError(f"Can't use {path}: {error}. Check who has it open, and its mode.") from error
        raise
