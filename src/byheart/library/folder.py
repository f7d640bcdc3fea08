"""The library's files, and keeping the index's copy of their rows up to date."""

import json
import os
import sqlite3
from typing import NamedTuple

from byheart.files import UnreadableFile, entries, read_bytes
from byheart.index.writer import IndexUpdate
from byheart.locations import digest
from byheart.model import Problem
from byheart.privacy.visibility import HIDDEN, PRIVATE

SUFFIXES = (".yaml", ".yml", ".json")


def manifest_files(folder: str) -> list[os.DirEntry[str]]:
    """Without hidden files and editors' copies."""
    return [
        each for each in entries(folder) if each.name[0] not in ".~#" and each.name.lower().endswith(SUFFIXES)
    ]


class LibraryFolder(NamedTuple):
    library: str
    withheld: str  # committed rows that are private, and so can't be in the library
    marks: tuple[str, ...]  # see ``mark``
    received: str  # a folder for each remote, with what the last sync brought

    @classmethod
    def stored(cls, setting: str) -> "LibraryFolder":
        (library, withheld, marks, received), _ = json.loads(setting)
        return cls(library, withheld, tuple(marks), received)

    def path(self, agent_id: str) -> str:
        return os.path.join(self.library, "agents", f"{agent_id}.l5.yaml")

    def mark(self) -> str:
        """The capability that says that this memory wrote a manifest. Other programs would erase a field."""
        return f"byheart:{self.marks[0]}"

    def is_ours(self, manifest: dict[str, object]) -> bool:
        listed = manifest.get("capabilities")
        return isinstance(listed, list) and any(f"byheart:{mark}" in listed for mark in self.marks)

    def ledger(self, agent_id: str = "") -> str:
        """The record of what was committed to a manifest and had to be masked; or the folder of these."""
        return os.path.join(self.withheld, "masked", agent_id and f"{agent_id}.json")

    def may_hold_ours(self) -> bool:
        """Without writing to a library that we only read."""
        return os.path.isdir(self.library) and (
            os.path.isdir(self.ledger())
            or any(self._is_marked(each) for each in self.stamps() if not self.is_received(each))
        )

    def is_received(self, path: str) -> bool:
        return os.path.dirname(os.path.dirname(path)) == self.received

    def _is_marked(self, path: str) -> bool:
        try:
            head = read_bytes(path, 8192, cut=True)
        except UnreadableFile:
            return False
        return any(f"byheart:{mark}".encode() in head for mark in self.marks)

    def stamps(self) -> dict[str, tuple[int, ...]]:
        """Of each manifest, by its path. A server asks at every call."""
        found: dict[str, tuple[int, ...]] = {}
        for folder in (
            os.path.join(self.library, "agents"),
            self.withheld,
            *(each.path for each in entries(self.received)),
        ):
            for entry in manifest_files(folder):
                try:
                    status = entry.stat()
                    found[entry.path] = (status.st_ctime_ns, status.st_mtime_ns, status.st_size)
                except OSError:
                    found[entry.path] = ()
        return found

    def state(self, stamps: dict[str, tuple[int, ...]]) -> list[object]:
        """What the index's "shelf" setting holds while it is up to date."""
        return [self, digest(repr(stamps))]


class Changes(NamedTuple):
    keys: set[str]  # whose rows have changed
    manifests: int  # that were read, and had something to say
    problems: list[Problem]


def read(update: IndexUpdate, shelf: LibraryFolder) -> Changes:
    """Read the files that have changed."""
    stamps = shelf.stamps()
    changed: set[str] = set()
    met: list[Problem] = []
    if not update.set("shelf", shelf.state(stamps)):
        return Changes(changed, 0, met)
    manifests = 0
    db = update.db
    stored = {
        file: (manifest, was) for manifest, file, was in db.execute("SELECT id, file, stamp FROM manifest")
    }
    for path, status in stamps.items():
        current = repr((status, shelf.marks))
        manifest, was = stored.pop(digest(path), (0, ""))
        if was != current:
            from byheart.library.intake import take_in

            taken = take_in(path, shelf)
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


class StoredRow(NamedTuple):
    family: str
    key: str
    date: str
    level: str
    fields: str
    subjects: tuple[str, ...]
    terms: str


def _secrets(db: sqlite3.Connection, manifest: int) -> list[StoredRow]:
    """A slip that makes a file unreadable must not uncover the names that it kept private."""
    query = "SELECT family, key, date, fields FROM manifest_row WHERE manifest = ? AND key != '' AND level IN (?, ?)"
    return [
        StoredRow(family, key, date, HIDDEN, fields, (), "")
        for family, key, date, fields in db.execute(query, (manifest, PRIVATE, HIDDEN))
    ]


def _set_rows(db: sqlite3.Connection, manifest: int, rows: list[StoredRow]) -> set[str]:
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
