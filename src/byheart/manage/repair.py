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
from byheart.pipeline.refresh import run_steps
from byheart.pipeline.workspace import load_workspace

_SUFFIXES = ("", "-wal", "-shm")


class Repaired(NamedTuple):
    aside: str
    salvaged: int  # messages
    imported: int


def damage(locations: Locations) -> str:
    """What is wrong with the archive, as an error would say it; empty if nothing is."""
    try:
        with store.writing(locations) as archive:
            return (cause := archive.damage()) and str(store.Damaged(locations.archive, cause))
    except store.Damaged as error:
        return str(error)


def repair(locations: Locations) -> Repaired:
    name = os.path.basename(locations.archive)
    swap = swapping.swap(locations, [name + each for each in _SUFFIXES], "repair")
    with Lock(locations.write_lock), store.explained(locations.archive), swap as (folder, aside):
        salvaged = _salvage(locations.archive, os.path.join(folder, name))
    with store.writing(locations) as archive:
        run_steps(load_workspace(locations, archive), None)
        salvage.drop_duplicates(archive.db)
        run_steps(load_workspace(locations, archive), [])
        return Repaired(aside, salvaged, max(archive.size()[1] - salvaged, 0))


def _salvage(damaged: str, path: str) -> int:
    # From a copy, into which SQLite may still be able to fold the log.
    copy, facts = f"{path}.damaged", list[tuple[str, str, str]]()
    for suffix in _SUFFIXES[:2]:
        with suppress(FileNotFoundError):
            shutil.copyfile(damaged + suffix, copy + suffix)
    with suppress(sqlite3.Error), closing(sqlite3.connect(copy)) as old:
        old.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        facts = old.execute("SELECT * FROM fact WHERE topic != 'purged' AND json_valid(value)").fetchall()
    os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    with closing(sqlite3.connect(path)) as db:
        schema.migrate(db, path)
        salvage.salvage(copy, db)
        db.executemany("INSERT OR IGNORE INTO fact VALUES (?, ?, ?)", facts)
        db.commit()
        messages = Archive(db).size()[1]
    for suffix in _SUFFIXES:
        with suppress(FileNotFoundError):
            os.unlink(copy + suffix)
    return messages
