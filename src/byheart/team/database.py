"""The two databases that a library can be in. The SQL is the same for both, but for what this module spells out."""

import os
import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from byheart import deadlines
from byheart.errors import ByheartError

# A released migration is never edited: a change is a new one at the end.
MIGRATIONS = (
    """
    CREATE TABLE byheart_member (
        name TEXT PRIMARY KEY, token_hash TEXT NOT NULL UNIQUE, level TEXT NOT NULL, added TEXT NOT NULL,
        revoked TEXT NOT NULL, minute BIGINT NOT NULL, requests BIGINT NOT NULL
    );
    -- "team" and "public" are the manifest as each level gets it; the second is empty if it has no public row.
    CREATE TABLE byheart_manifest (
        id {id}, member TEXT NOT NULL, name TEXT NOT NULL, writer TEXT NOT NULL, role TEXT NOT NULL,
        upload TEXT NOT NULL, stamp TEXT NOT NULL, team_version TEXT NOT NULL, public_version TEXT NOT NULL,
        team TEXT NOT NULL, public TEXT NOT NULL, UNIQUE (member, name)
    );
    CREATE TABLE byheart_row (
        id {id}, manifest BIGINT NOT NULL, digest TEXT NOT NULL, writer TEXT NOT NULL, family TEXT NOT NULL,
        key TEXT NOT NULL, date TEXT NOT NULL, level TEXT NOT NULL, fields TEXT NOT NULL, terms {terms} NOT NULL
    );
    CREATE INDEX byheart_row_manifest ON byheart_row (manifest);
    CREATE INDEX byheart_row_date ON byheart_row (family, date);
    -- What leads to a row: "n" and a name's key, "k" and its own key, or "s" and the key of what it is about.
    CREATE TABLE byheart_key (key TEXT NOT NULL, row_id BIGINT NOT NULL, PRIMARY KEY (key, row_id));
    CREATE INDEX byheart_key_row ON byheart_key (row_id);
    CREATE TABLE byheart_audit (
        id {id}, time TEXT NOT NULL, member TEXT NOT NULL, action TEXT NOT NULL, subject TEXT NOT NULL,
        outcome TEXT NOT NULL
    );
    CREATE INDEX byheart_audit_time ON byheart_audit (time);
    {search}
    """,
)


class Unavailable(ByheartError):
    """The database can't be reached just now. The request may be repeated."""


class Session(Protocol):
    """Parameters are spelled "?"."""

    def run(self, query: str, *values: object) -> list[Any]: ...

    def many(self, query: str, rows: Sequence[Sequence[object]]) -> None: ...


class Database(ABC):
    dialect: dict[str, str]  # for the migrations
    among: str  # after a column: it is in the JSON array of texts that the parameter gives
    matching: str  # a row of byheart_row r has the terms that ``query`` spells
    terms_value: str  # the parameter for a row's terms

    @abstractmethod
    def query(self, groups: list[list[str]]) -> str:
        """For the rows that have all the terms of any group."""

    @abstractmethod
    def session(self) -> AbstractContextManager[Session]:
        """Each statement commits by itself, and a crash of the database may lose the last."""

    @abstractmethod
    def transaction(self, lock: str) -> AbstractContextManager[Session]:
        """Durable once it ends. Those with the same ``lock`` take turns, in all processes."""

    @abstractmethod
    def close(self) -> None: ...

    def migrate(self) -> None:
        with self.transaction("migration") as db:
            db.run("CREATE TABLE IF NOT EXISTS byheart_migration (number BIGINT PRIMARY KEY)")
            ((version,),) = db.run("SELECT count(*) FROM byheart_migration")
            if version > len(MIGRATIONS):
                raise ByheartError(
                    f"The library has format {version}, from a newer byheart. Upgrade byheart. Nothing was changed."
                )
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                for statement in filter(str.strip, script.format(**self.dialect).split(";\n")):
                    db.run(statement)
                db.run("INSERT INTO byheart_migration VALUES (?)", number)


class _SqliteSession:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def run(self, query: str, *values: object) -> list[Any]:
        return self._db.execute(query, values).fetchall()

    def many(self, query: str, rows: Sequence[Sequence[object]]) -> None:
        self._db.executemany(query, rows)


class Sqlite(Database):
    """With a rollback journal: some releases can corrupt a write-ahead log that two processes write."""

    among = "IN (SELECT value FROM json_each(?))"
    matching = "r.id IN (SELECT rowid FROM byheart_search WHERE byheart_search MATCH ?)"
    terms_value = "?"

    def __init__(self, path: str) -> None:
        self.dialect = {
            "id": "INTEGER PRIMARY KEY",
            "terms": "TEXT",
            "search": """CREATE VIRTUAL TABLE byheart_search USING fts5 (terms, content = '', tokenize = "ascii tokenchars '+#'", detail = none);
                CREATE TRIGGER added AFTER INSERT ON byheart_row BEGIN INSERT INTO byheart_search (rowid, terms) VALUES (new.id, new.terms); END;
                CREATE TRIGGER removed AFTER DELETE ON byheart_row BEGIN INSERT INTO byheart_search (byheart_search, rowid, terms) VALUES ('delete', old.id, old.terms); END""",
        }
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
        self._path, self._lock = path, threading.RLock()
        self._db = sqlite3.connect(
            path, timeout=deadlines.TEAM_FOLDER, isolation_level=None, check_same_thread=False
        )
        self._db.execute("PRAGMA secure_delete = ON")

    def query(self, groups: list[list[str]]) -> str:
        return " OR ".join(
            "(" + " ".join('"' + term.replace('"', '""') + '"' for term in each) + ")" for each in groups
        )

    @contextmanager
    def session(self) -> Iterator[Session]:
        try:
            with self._lock:
                yield _SqliteSession(self._db)
        except sqlite3.DatabaseError as error:
            raise Unavailable(f"Can't use {self._path}: {error}.") from error

    @contextmanager
    def transaction(self, lock: str) -> Iterator[Session]:
        with self.session() as session, self._db:
            session.run("BEGIN IMMEDIATE")
            yield session

    def close(self) -> None:
        self._db.close()
