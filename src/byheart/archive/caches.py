"""Opening the databases in the cache folder that are made from the archive. The caller holds the write lock."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from byheart import deadlines
from byheart.locations import Locations


@contextmanager
def writing(locations: Locations, path: str, schema: str) -> Iterator[sqlite3.Connection]:
    """Open one, with ``schema`` if it is new. What the block wrote is committed when it ends."""
    locations.create(locations.cache)
    os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))  # SQLite would let others read it
    with closing(sqlite3.connect(path, timeout=deadlines.SEARCH_INDEX)) as db:
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            db.execute("PRAGMA synchronous = OFF")  # while it is empty, there is nothing to lose
            db.executescript(schema)
        db.execute("PRAGMA synchronous = NORMAL")
        yield db
        db.commit()
