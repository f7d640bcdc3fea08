"""The tables of a team's library, and what a database has to offer to hold them.

The SQL is the same for SQLite and PostgreSQL, but for what ``Dialect`` spells out.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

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


class Dialect(NamedTuple):
    """The pieces of SQL that differ between the databases."""

    id_type: str  # of a key column that numbers itself
    terms_type: str  # of the column for a row's terms
    search_index: str  # the statements that make those terms searchable
    terms_value: str  # the parameter for that column
    among: str  # after a column: it is in the JSON array of texts that the parameter gives
    matching: str  # the row r of byheart_row fits the parameter, which ``Database.search_query`` makes


class Session(Protocol):
    """A connection. Parameters are spelled "?"."""

    def run(self, query: str, *values: object) -> list[Any]: ...

    def many(self, query: str, rows: Sequence[Sequence[object]]) -> None: ...


class Database(ABC):
    """Its sessions and transactions raise ``Unavailable`` when it can't be reached."""

    dialect: Dialect

    @abstractmethod
    def search_query(self, groups: Sequence[Sequence[str]]) -> str:
        """A full-text query for the rows that have all the terms of any one group."""

    @abstractmethod
    def session(self) -> AbstractContextManager[Session]:
        """A session in which each statement commits by itself. A crash of the database may lose the last."""

    @abstractmethod
    def transaction(self, lock: str) -> AbstractContextManager[Session]:
        """A session that is durable once it ends. Those with the same ``lock`` take turns, in all processes."""

    @abstractmethod
    def close(self) -> None: ...

    def migrate(self) -> None:
        """Apply the migrations that are missing. Raises ``ByheartError`` for a library of a newer byheart."""
        with self.transaction("migration") as db:
            db.run("CREATE TABLE IF NOT EXISTS byheart_migration (number BIGINT PRIMARY KEY)")
            ((version,),) = db.run("SELECT count(*) FROM byheart_migration")
            if version > len(MIGRATIONS):
                raise ByheartError(
                    f"The library has format {version}, from a newer byheart. Upgrade byheart. Nothing was changed."
                )
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                for statement in self._statements(script):
                    db.run(statement)
                db.run("INSERT INTO byheart_migration VALUES (?)", number)

    def _statements(self, script: str) -> list[str]:
        dialect = self.dialect
        sql = script.format(id=dialect.id_type, terms=dialect.terms_type, search=dialect.search_index)
        return [statement for statement in sql.split(";\n") if statement.strip()]
