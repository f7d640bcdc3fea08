"""Opening the archive, and the facts kept in it beside the conversations."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from byheart import deadlines
from byheart.archive import schema, swapping
from byheart.errors import ByheartError
from byheart.locations import Locations, read_only_uri
from byheart.locks import Lock

# The topics of the facts that tell what was found in a folder. Their keys are folders.
SITES = "site"
SURVEYS = "survey"


class Damaged(ByheartError):
    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"{path} is damaged ({cause}). Run byheart doctor --repair.")


class Size(NamedTuple):
    conversations: int  # sub-agents' too
    messages: int


class Archive:
    """An open archive. Writes collect in one transaction until ``commit``."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.db = connection

    def commit(self) -> None:
        self.db.commit()

    def size(self) -> Size:
        query = "SELECT (SELECT count(*) FROM conversation), (SELECT count(*) FROM message)"
        return Size._make(self.db.execute(query).fetchone())

    def damage(self) -> str:
        """What SQLite's own check finds, if anything."""
        (finding,) = self.db.execute("PRAGMA integrity_check(1)").fetchone()
        if finding == "ok":
            return ""
        last_line: str = finding.rpartition("\n")[2]
        return last_line.rstrip(".")

    def last_message_id(self) -> int:
        (last,) = self.db.execute("SELECT coalesce(max(id), 0) FROM message").fetchone()
        return int(last)

    def facts(self, topic: str) -> dict[str, Any]:
        """A topic's values, by key."""
        return {key: json.loads(text) for key, text in self.fact_texts(topic).items()}

    def fact_texts(self, topic: str) -> dict[str, str]:
        """A topic's values as they are stored, in JSON, for ``records.decode``."""
        return dict(self.db.execute("SELECT key, value FROM fact WHERE topic = ?", (topic,)))

    def set_fact(self, topic: str, key: str, value: object) -> None:
        self.db.execute("REPLACE INTO fact VALUES (?, ?, ?)", (topic, key, json.dumps(value)))

    def delete_fact(self, topic: str, key: str) -> None:
        self.db.execute("DELETE FROM fact WHERE topic = ? AND key = ?", (topic, key))


@contextmanager
def writing(locations: Locations) -> Iterator[Archive]:
    """Open the archive, created or migrated as needed, once it is this process's turn to write.

    The lock also covers the checkpoint at closing: some SQLite releases can corrupt a WAL
    database when two connections write or checkpoint at once.
    """
    path = locations.archive
    locations.create()
    with Lock(locations.write_lock), explained(path):
        swapping.finish(locations)
        if _was_emptied(locations):
            raise Damaged(path, "it has been emptied; a backup may have what it held")
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))  # SQLite would let others read it
        with closing(sqlite3.connect(path, timeout=deadlines.ARCHIVE, isolation_level="IMMEDIATE")) as db:
            schema.migrate(db, path)
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA cache_size = -32000")
            db.execute("PRAGMA secure_delete = ON")
            yield Archive(db)
            db.commit()


@contextmanager
def reading(locations: Locations) -> Iterator[Archive]:
    """Open the archive as it is now, without waiting for a writer. A read-only connection never checkpoints."""
    path = locations.archive
    if not os.path.exists(path) or swapping.is_pending(locations):
        _prepare(locations)
    with explained(path), closing(_connect_read_only(path, deadlines.ARCHIVE)) as db:
        if schema.needs_migration(db, path):
            _prepare(locations)
        db.execute("BEGIN")
        yield Archive(db)


@contextmanager
def open_nonblocking(locations: Locations) -> Iterator[Archive]:
    """Open the archive for the hook. Where ``reading`` would wait or write, this raises."""
    with closing(_connect_read_only(locations.archive, deadlines.BUSY_DATABASE)) as db:
        if schema.needs_migration(db, locations.archive):
            raise ByheartError("the archive is waiting to be migrated")
        db.execute("BEGIN")
        yield Archive(db)


@contextmanager
def explained(path: str) -> Iterator[None]:
    """Turn the SQLite errors that the user can do something about into a ``ByheartError``."""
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


def _connect_read_only(path: str, timeout: float) -> sqlite3.Connection:
    return sqlite3.connect(read_only_uri(path), uri=True, timeout=timeout)


def _prepare(locations: Locations) -> None:
    """Create the archive, finish a swap or migrate: opening it for writing does whichever is due."""
    with writing(locations):
        pass


def _was_emptied(locations: Locations) -> bool:
    """SQLite takes an empty file for a new database, but an index shows that there was an archive."""
    if not (os.path.exists(locations.index) and os.path.exists(locations.archive)):
        return False
    return os.path.getsize(locations.archive) == 0
