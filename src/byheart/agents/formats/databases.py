"""Opening an agent's SQLite database without disturbing it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from byheart import deadlines
from byheart.agents.reading import UnknownFormat
from byheart.files import UnreadableFile
from byheart.locations import read_only_uri

_WRITE_VERSION_OFFSET = 18  # in the file's header; the version is 2 for a database with a write-ahead log


@contextmanager
def snapshot(path: str) -> Iterator[sqlite3.Connection]:
    """Open a database read-only, in one transaction. Raises ``UnknownFormat`` or ``UnreadableFile``."""
    uri = read_only_uri(path)
    # A plain read-only connection would make a log beside a database that has none, and leave it there.
    if not _is_in_use(path) and _uses_write_ahead_log(path):
        uri += "&immutable=1"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=deadlines.AGENT_DATABASE)) as db:
            db.text_factory = lambda data: data.decode("utf-8", "replace")
            db.execute("BEGIN")
            yield db
    except sqlite3.Error as error:
        if str(error).startswith("no such"):  # table or column
            raise UnknownFormat(error) from error
        raise UnreadableFile(str(error)) from error


def _is_in_use(path: str) -> bool:
    return os.path.exists(f"{path}-wal") or os.path.exists(f"{path}-journal")


def _uses_write_ahead_log(path: str) -> bool:
    with open(path, "rb") as file:
        file.seek(_WRITE_VERSION_OFFSET)
        return file.read(1) == b"\2"
