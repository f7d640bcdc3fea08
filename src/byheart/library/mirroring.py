"""Keeping the index's copy of the library's rows up to date."""

import json
import sqlite3
from typing import TYPE_CHECKING, NamedTuple

from byheart.index.writer import IndexUpdate
from byheart.library.folder import LibraryFolder
from byheart.locations import digest
from byheart.model import Problem
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.visibility import HIDDEN, PRIVATE

if TYPE_CHECKING:
    from byheart.library.intake import StoredRow


class Changes(NamedTuple):
    keys: set[str]  # whose rows have changed
    manifests: int  # that were read, and had something to say
    problems: list[Problem]


def read(update: IndexUpdate, library: LibraryFolder, forgotten: Forgotten) -> Changes:
    """Read the files that have changed."""
    stamps = library.stamps()
    changed: set[str] = set()
    met: list[Problem] = []
    if not update.store_value("shelf", library.state(stamps)):
        return Changes(changed, 0, met)
    manifests = 0
    db = update.db
    stored = {
        file: (manifest, was) for manifest, file, was in db.execute("SELECT id, file, stamp FROM manifest")
    }
    for path, status in stamps.items():
        current = repr((status, library.marks))
        manifest, was = stored.pop(digest(path), (0, ""))
        if was != current:
            from byheart.library.intake import take_in

            taken = take_in(path, library, forgotten)
            before = db.execute("SELECT agent FROM manifest WHERE id = ?", (manifest,)).fetchone()
            if before and any(problem.whole_file for problem in taken.problems):
                taken = taken._replace(rows=_secrets(db, manifest))
            if before and before != (taken.agent,):
                changed |= _set_rows(db, manifest, [])
            manifest = db.execute(
                "REPLACE INTO manifest VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?)",
                (
                    manifest,
                    digest(path),
                    current,
                    taken.path,
                    taken.agent,
                    json.dumps(taken.header),
                    json.dumps(taken.problems),
                ),
            ).lastrowid
            changed |= _set_rows(db, manifest or 0, taken.rows)
            met += taken.problems
            manifests += bool(taken.rows)
    for manifest, _ in stored.values():
        changed |= _set_rows(db, manifest, [])
        db.execute("DELETE FROM manifest WHERE id = ?", (manifest,))
    return Changes(changed - {""}, manifests, met)


def _secrets(db: sqlite3.Connection, manifest: int) -> "list[StoredRow]":
    """A slip that makes a file unreadable must not uncover the names that it kept private."""
    from byheart.library.intake import StoredRow

    query = "SELECT family, key, date, fields FROM manifest_row WHERE manifest = ? AND key != '' AND level IN (?, ?)"
    return [
        StoredRow(family, key, date, HIDDEN, fields, (), "")
        for family, key, date, fields in db.execute(query, (manifest, PRIVATE, HIDDEN))
    ]


def _set_rows(db: sqlite3.Connection, manifest: int, rows: "list[StoredRow]") -> set[str]:
    query = "SELECT family, fields, id, key FROM manifest_row WHERE manifest = ?"
    gone = {(family, fields): (row, key) for family, fields, row, key in db.execute(query, (manifest,))}
    unique = {(row.family, row.fields): row for row in rows}
    new = [row for identity, row in unique.items() if not gone.pop(identity, None)]
    changed = {key for _, key in gone.values()} | {key for row in new for key in (row.key, *row.subjects)}
    if gone:
        listed = (json.dumps([row for row, _ in gone.values()]),)
        among = "IN (SELECT value FROM json_each(?))"
        changed.update(key for (key,) in db.execute(f"SELECT key FROM subject WHERE row {among}", listed))
        db.execute(f"DELETE FROM subject WHERE row {among}", listed)
        db.execute(f"DELETE FROM passage WHERE rowid {among}", listed)
        db.execute(f"DELETE FROM manifest_row WHERE id {among}", listed)
    (last,) = db.execute("SELECT coalesce(max(id), 0) FROM manifest_row").fetchone()
    numbered = list(enumerate(new, last + 1))
    db.executemany(
        "INSERT INTO manifest_row VALUES (?, ?, ?, ?, ?, ?, ?)",
        ((at, manifest, *row[:5]) for at, row in numbered),
    )
    db.executemany(
        "INSERT OR IGNORE INTO subject VALUES (?, ?)",
        ((key, at) for at, row in numbered for key in row.subjects),
    )
    db.executemany(
        "INSERT INTO passage (rowid, terms) VALUES (?, ?)", ((at, row.terms) for at, row in numbered)
    )
    return changed


def problems(db: sqlite3.Connection) -> list[Problem]:
    rows = db.execute("SELECT problems FROM manifest WHERE problems != '[]' ORDER BY path")
    return [Problem(*each) for (listed,) in rows for each in json.loads(listed)]
