"""Making a new archive from what a damaged one still holds, and from the agents' files."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from typing import NamedTuple

from byheart.archive import salvage, schema, store, swapping
from byheart.archive.store import Archive
from byheart.locations import Locations
from byheart.locks import Lock
from byheart.pipeline.purging import PURGED
from byheart.pipeline.refresh import run_steps
from byheart.pipeline.workspace import load_workspace

# SQLite keeps a database in up to three files.
_SUFFIXES = ("", "-wal", "-shm")


class Repaired(NamedTuple):
    aside: str  # the folder that the damaged archive was moved to
    salvaged: int  # messages
    imported: int  # messages


class _FactRow(NamedTuple):
    topic: str
    key: str
    value: str


def damage(locations: Locations) -> str:
    """Say what is wrong with the archive, as an error would; "" if nothing is."""
    try:
        with store.writing(locations) as archive:
            cause = archive.damage()
    except store.Damaged as error:
        return str(error)
    return str(store.Damaged(locations.archive, cause)) if cause else ""


def repair_if_damaged(locations: Locations) -> Repaired | None:
    """Replace a damaged archive with what can be salvaged and imported again. None if there was no need."""
    if not os.path.exists(locations.archive) or not damage(locations):
        return None
    name = os.path.basename(locations.archive)
    old_names = [name + suffix for suffix in _SUFFIXES]
    with (
        Lock(locations.write_lock),
        store.explained(locations.archive),
        swapping.swap(locations, old_names, "repair") as (folder, aside),
    ):
        salvaged = _salvage(locations.archive, os.path.join(folder, name))
    with store.writing(locations) as archive:
        run_steps(load_workspace(locations, archive))
        salvage.drop_duplicates(archive.db)
        run_steps(load_workspace(locations, archive), agents=[])
        _, messages = archive.size()
    return Repaired(aside, salvaged, imported=max(messages - salvaged, 0))


def _salvage(damaged: str, path: str) -> int:
    """Make an archive at ``path`` from the rows that can still be read. Returns how many messages it has."""
    copy = f"{path}.damaged"
    for suffix in ("", "-wal"):
        with suppress(FileNotFoundError):
            shutil.copyfile(damaged + suffix, copy + suffix)
    facts = _checkpoint_and_read_facts(copy)

    os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    with closing(sqlite3.connect(path)) as db:
        schema.migrate(db, path)
        salvage.salvage(copy, db)
        db.executemany("INSERT OR IGNORE INTO fact VALUES (?, ?, ?)", facts)
        db.commit()
        _, messages = Archive(db).size()

    for suffix in _SUFFIXES:
        with suppress(FileNotFoundError):
            os.unlink(copy + suffix)
    return messages


def _checkpoint_and_read_facts(copy: str) -> list[_FactRow]:
    """Fold the log into the copy and read its facts, as far as SQLite still can.

    The record of the last purge is left behind, so that the salvaged rows are purged again.
    """
    query = "SELECT * FROM fact WHERE topic != ? AND json_valid(value)"
    try:
        with closing(sqlite3.connect(copy)) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return [_FactRow._make(row) for row in db.execute(query, (PURGED,))]
    except sqlite3.Error:
        return []
