"""Keeping the index's copy of the library's rows up to date.

Every refresh runs this. The code that reads a manifest is slow to load, so it is imported once a file has changed.
"""

import json
import sqlite3
from typing import TYPE_CHECKING, NamedTuple

from byheart.index.writer import IndexUpdate
from byheart.library.folder import LibraryFolder
from byheart.library.index_records import StoredRow, store_folder_state
from byheart.locations import digest
from byheart.model import Problem
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.visibility import HIDDEN, PRIVATE

if TYPE_CHECKING:
    from byheart.library.intake import Intake

_AMONG = "IN (SELECT value FROM json_each(?))"


class Changes(NamedTuple):
    keys: set[str]  # whose rows have changed
    manifests: int  # that were read, and had something to say
    problems: list[Problem]  # in the files that were read


class _KnownFile(NamedTuple):
    """A file as the index last read it."""

    manifest_id: int
    stamp: str
    agent: str


def read(update: IndexUpdate, library: LibraryFolder, forgotten: Forgotten) -> Changes:
    """Read the files that have changed into the index, and take out those that are gone."""
    stamps = library.stamps()
    if not store_folder_state(update, library, stamps):
        return Changes(set(), 0, [])
    db = update.db
    unseen = _known_files(db)
    changed_keys: set[str] = set()
    met: list[Problem] = []
    manifests = 0
    for path, status in stamps.items():
        stamp = repr((status, library.marks))
        known = unseen.pop(digest(path), None)
        if known and known.stamp == stamp:
            continue
        intake = _read_file(db, path, known, library, forgotten)
        if known and known.agent != intake.agent:
            changed_keys |= _set_rows(db, known.manifest_id, [])
        manifest_id = _store_manifest(db, known, digest(path), stamp, intake)
        changed_keys |= _set_rows(db, manifest_id, intake.rows)
        met += intake.problems
        if intake.rows:
            manifests += 1
    for deleted in unseen.values():
        changed_keys |= _set_rows(db, deleted.manifest_id, [])
        db.execute("DELETE FROM manifest WHERE id = ?", (deleted.manifest_id,))
    return Changes(changed_keys - {""}, manifests, met)


def problems(db: sqlite3.Connection) -> list[Problem]:
    """The problems of all the library's files, however long ago they were read."""
    rows = db.execute("SELECT problems FROM manifest WHERE problems != '[]' ORDER BY path")
    return [Problem(*problem) for (listed,) in rows for problem in json.loads(listed)]


def _known_files(db: sqlite3.Connection) -> dict[str, _KnownFile]:
    """By the digest of the path, since the path itself is stored redacted."""
    rows = db.execute("SELECT file, id, stamp, agent FROM manifest")
    return {file: _KnownFile(manifest_id, stamp, agent) for file, manifest_id, stamp, agent in rows}


def _read_file(
    db: sqlite3.Connection, path: str, known: _KnownFile | None, library: LibraryFolder, forgotten: Forgotten
) -> "Intake":
    from byheart.library.intake import take_in

    intake = take_in(path, library, forgotten)
    if known and any(problem.whole_file for problem in intake.problems):
        # A slip that makes a file unreadable must not uncover the names that it kept private.
        return intake._replace(rows=_private_names(db, known.manifest_id))
    return intake


def _private_names(db: sqlite3.Connection, manifest_id: int) -> list[StoredRow]:
    """A manifest's private rows that have a name, as rows that nobody is shown."""
    query = "SELECT family, key, date, fields FROM manifest_row WHERE manifest = ? AND key != '' AND level IN (?, ?)"
    rows = db.execute(query, (manifest_id, PRIVATE, HIDDEN))
    return [StoredRow(family, key, date, HIDDEN, fields, (), "") for family, key, date, fields in rows]


def _store_manifest(
    db: sqlite3.Connection, known: _KnownFile | None, file: str, stamp: str, intake: "Intake"
) -> int:
    """Store all of a file but its rows, and return its id."""
    manifest_id = known.manifest_id if known else None
    header = json.dumps(intake.header)
    values = (manifest_id, file, stamp, intake.path, intake.agent, header, json.dumps(intake.problems))
    return db.execute("REPLACE INTO manifest VALUES (?, ?, ?, ?, ?, ?, ?)", values).lastrowid or 0


def _set_rows(db: sqlite3.Connection, manifest_id: int, rows: list[StoredRow]) -> set[str]:
    """Make these a manifest's rows, touching only those that differ. Returns the keys that this concerns."""
    query = "SELECT family, fields, id FROM manifest_row WHERE manifest = ?"
    stored = {(family, fields): row_id for family, fields, row_id in db.execute(query, (manifest_id,))}
    wanted = {(row.family, row.fields): row for row in rows}
    stale_ids = [row_id for content, row_id in stored.items() if content not in wanted]
    new_rows = [row for content, row in wanted.items() if content not in stored]
    return _delete_rows(db, stale_ids) | _insert_rows(db, manifest_id, new_rows)


def _delete_rows(db: sqlite3.Connection, row_ids: list[int]) -> set[str]:
    """Returns the rows' own keys and those of their subjects."""
    if not row_ids:
        return set()
    listed = (json.dumps(row_ids),)
    keys = {key for (key,) in db.execute(f"SELECT key FROM manifest_row WHERE id {_AMONG}", listed)}
    keys.update(key for (key,) in db.execute(f"SELECT key FROM subject WHERE row {_AMONG}", listed))
    db.execute(f"DELETE FROM subject WHERE row {_AMONG}", listed)
    db.execute(f"DELETE FROM passage WHERE rowid {_AMONG}", listed)
    db.execute(f"DELETE FROM manifest_row WHERE id {_AMONG}", listed)
    return keys


def _insert_rows(db: sqlite3.Connection, manifest_id: int, rows: list[StoredRow]) -> set[str]:
    """Returns the rows' own keys and those of their subjects."""
    (last_id,) = db.execute("SELECT coalesce(max(id), 0) FROM manifest_row").fetchone()
    keys = set()
    columns, passages = [], []
    subjects: list[tuple[str, int]] = []
    for row_id, row in enumerate(rows, last_id + 1):
        keys.add(row.key)
        columns.append((row_id, manifest_id, row.family, row.key, row.date, row.level, row.fields))
        passages.append((row_id, row.terms))
        for subject in row.subjects:
            keys.add(subject)
            subjects.append((subject, row_id))
    db.executemany("INSERT INTO manifest_row VALUES (?, ?, ?, ?, ?, ?, ?)", columns)
    db.executemany("INSERT OR IGNORE INTO subject VALUES (?, ?)", subjects)
    db.executemany("INSERT INTO passage (rowid, terms) VALUES (?, ?)", passages)
    return keys
