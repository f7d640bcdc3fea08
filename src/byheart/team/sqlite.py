"""SQLite, for a library that is in a folder.

It uses a rollback journal: some releases can corrupt a write-ahead log that two processes write.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from byheart import deadlines
from byheart.team.database import Database, Dialect, Session
from byheart.team.errors import Unavailable

_SEARCH_INDEX = """
    CREATE VIRTUAL TABLE byheart_search USING fts5 (terms, content = '', tokenize = "ascii tokenchars '+#'", detail = none);
    CREATE TRIGGER added AFTER INSERT ON byheart_row BEGIN INSERT INTO byheart_search (rowid, terms) VALUES (new.id, new.terms); END;
    CREATE TRIGGER removed AFTER DELETE ON byheart_row BEGIN INSERT INTO byheart_search (byheart_search, rowid, terms) VALUES ('delete', old.id, old.terms); END
"""


class _Session:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def run(self, query: str, *values: object) -> list[Any]:
        return self._db.execute(query, values).fetchall()

    def many(self, query: str, rows: Sequence[Sequence[object]]) -> None:
        self._db.executemany(query, rows)


class Sqlite(Database):
    dialect = Dialect(
        id_type="INTEGER PRIMARY KEY",
        terms_type="TEXT",
        search_index=_SEARCH_INDEX,
        terms_value="?",
        among="IN (SELECT value FROM json_each(?))",
        matching="r.id IN (SELECT rowid FROM byheart_search WHERE byheart_search MATCH ?)",
    )

    def __init__(self, path: str) -> None:
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))  # SQLite would let others read it
        self._path = path
        self._lock = threading.RLock()
        self._db = sqlite3.connect(
            path, timeout=deadlines.TEAM_FOLDER, isolation_level=None, check_same_thread=False
        )
        self._db.execute("PRAGMA secure_delete = ON")

    def search_query(self, groups: Sequence[Sequence[str]]) -> str:
        alternatives = [" ".join(map(_quoted, terms)) for terms in groups]
        return " OR ".join(f"({alternative})" for alternative in alternatives)

    @contextmanager
    def session(self) -> Iterator[Session]:
        try:
            with self._lock:
                yield _Session(self._db)
        except sqlite3.DatabaseError as error:
            raise Unavailable(f"Can't use {self._path}: {error}.") from error

    @contextmanager
    def transaction(self, lock: str) -> Iterator[Session]:
        with self.session() as session, self._db:
            session.run("BEGIN IMMEDIATE")
            yield session

    def close(self) -> None:
        self._db.close()


def _quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'
