"""PostgreSQL, which any number of server processes share. It needs ``byheart[postgres]``."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg_pool import ConnectionPool

from byheart import deadlines
from byheart.errors import ByheartError
from byheart.team.database import Database, Dialect, Session
from byheart.team.errors import Unavailable

_CONNECTIONS = 8


class _Session:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection = connection

    def run(self, query: str, *values: object) -> list[Any]:
        cursor = self._connection.execute(query.replace("?", "%s").encode(), values)
        return cursor.fetchall() if cursor.description else []

    def many(self, query: str, rows: Sequence[Sequence[object]]) -> None:
        self._connection.cursor().executemany(query.replace("?", "%s").encode(), rows)


def _configure(connection: psycopg.Connection[Any]) -> None:
    # Counting and auditing a read needn't wait for the disk. A transaction switches this back on.
    connection.execute("SET synchronous_commit = off; SET jit = off; SET plan_cache_mode = force_custom_plan")


def _check_reachable(url: str) -> None:
    """Connect once without the pool, which would only say that it timed out."""
    try:
        with psycopg.connect(url, connect_timeout=deadlines.POSTGRES_START) as connection:
            encoding = connection.info.parameter_status("server_encoding")
    except psycopg.Error as error:
        raise ByheartError(f"Can't connect to PostgreSQL: {error}") from error
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise ByheartError("The database must be in UTF-8. Make it with createdb --encoding UTF8.")


def _quoted(term: str) -> str:
    return "'" + term.replace("\\", "\\\\").replace("'", "''") + "'"


class Postgres(Database):
    dialect = Dialect(
        id_type="BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
        terms_type="TSVECTOR",
        search_index="CREATE INDEX byheart_search ON byheart_row USING gin (terms)",
        terms_value="array_to_tsvector(string_to_array(?, ' '))",
        among="= ANY(ARRAY(SELECT jsonb_array_elements_text(?::jsonb)))",
        matching="r.terms @@ ?::tsquery",
    )

    def __init__(self, url: str) -> None:
        _check_reachable(url)
        logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
        self._pool = ConnectionPool(
            url,
            min_size=1,
            max_size=_CONNECTIONS,
            kwargs={"autocommit": True, "connect_timeout": deadlines.POSTGRES, "client_encoding": "UTF8"},
            configure=_configure,
            timeout=deadlines.POSTGRES,
            reconnect_timeout=2,  # or the pool would back off for minutes; the next request tries again
            open=True,
        )

    def search_query(self, groups: Sequence[Sequence[str]]) -> str:
        alternatives = [" & ".join(map(_quoted, terms)) for terms in groups]
        return " | ".join(f"({alternative})" for alternative in alternatives)

    @contextmanager
    def _connection(self) -> Iterator[psycopg.Connection[Any]]:
        try:
            with self._pool.connection() as connection:
                yield connection
        except psycopg.OperationalError as error:
            self._pool.check()  # after a restart, the others are dead too
            raise Unavailable("The database is unavailable. Try again.") from error
        except psycopg.errors.InsufficientPrivilege as error:
            raise ByheartError(f"PostgreSQL refuses: {error}. Let that role own the database.") from error

    @contextmanager
    def session(self) -> Iterator[Session]:
        with self._connection() as connection:
            yield _Session(connection)

    @contextmanager
    def transaction(self, lock: str) -> Iterator[Session]:
        with self._connection() as connection, connection.transaction():
            connection.execute(
                "SELECT set_config('synchronous_commit', 'on', true), pg_advisory_xact_lock(hashtext(%s))",
                (f"byheart {lock}",),
            )
            yield _Session(connection)

    def close(self) -> None:
        self._pool.close()
