"""Storing the members' manifests in the database.

A manifest and each of its rows are stored once for every level that may see them, so a query only names its level.
"""

import json
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from byheart.library import sync_fields
from byheart.library.remote_manifests import KeyedRow, keyed_rows, machine_of, writer_of
from byheart.library.rows import date_of, names_of
from byheart.locations import digest
from byheart.manifest.rows import FAMILIES
from byheart.manifest.writing import MAX_SHARED_BYTES
from byheart.privacy.masking import masked
from byheart.privacy.visibility import PUBLIC, TEAM
from byheart.search.documents import row_text
from byheart.team.database import Database, Session
from byheart.team.errors import HttpRefusal
from byheart.text.name_finder import NameFinder
from byheart.text.spelling import name_key
from byheart.text.terms import terms

HOST = "-"  # in place of a member, for a file that lies in the library's folder
SUBJECTS = "subjects"  # among a stored row's fields: the keys of what it is about
LONGEST_TERM = 100  # characters
_MOST_MANIFESTS = 64  # of one member

# How each kind of key begins in the table byheart_key.
NAME_KEY = "n"  # of the row's name, or of an alias
OWN_KEY = "k"
SUBJECT_KEY = "s"

_STORE_MANIFEST = """
    INSERT INTO byheart_manifest (member, name, writer, role, upload, stamp, team_version, public_version, team, public)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (member, name) DO UPDATE SET
        writer = excluded.writer, role = excluded.role, upload = excluded.upload, stamp = excluded.stamp,
        team_version = excluded.team_version, public_version = excluded.public_version,
        team = excluded.team, public = excluded.public
    RETURNING id
"""


class _Columns(NamedTuple):
    """What the table byheart_row holds of a row."""

    writer: str
    family: str
    key: str
    date: str
    level: str  # that this copy is for
    fields: str  # as JSON


class _WantedRow(NamedTuple):
    columns: _Columns
    row: KeyedRow


class TeamLibrary:
    """A library that is all in its database."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def catch_up(self) -> None:
        """Take in what has changed outside the database. It is called before each request."""

    def writing(self, member: str) -> AbstractContextManager[Session]:
        """A transaction for changing one member's manifests."""
        return self.database.transaction(member)

    def put(self, db: Session, member: str, name: str, manifest: dict[str, Any], upload: str) -> None:
        """Store a vetted manifest. ``upload`` is the hash of what it was made from. Raises ``HttpRefusal``."""
        if len(json.dumps(manifest, ensure_ascii=False).encode()) > MAX_SHARED_BYTES:
            raise HttpRefusal(413, f"a manifest holds at most {MAX_SHARED_BYTES >> 20} MiB")
        others = db.run("SELECT 1 FROM byheart_manifest WHERE member = ? AND name != ?", member, name)
        if len(others) >= _MOST_MANIFESTS:
            raise HttpRefusal(413, f"a member has at most {_MOST_MANIFESTS} manifests; delete one")
        stamp = self._write_file(member, name, manifest)
        self._store(db, member, name, manifest, upload=upload, stamp=stamp)

    def delete(self, db: Session, member: str, name: str) -> bool:
        """Delete a manifest, and return whether there was one."""
        self._delete_file(member, name)
        return self._drop(db, member, name)

    def _write_file(self, member: str, name: str, manifest: dict[str, Any]) -> str:
        """For a library that keeps files too: write the manifest's, and return its stamp."""
        return ""

    def _delete_file(self, member: str, name: str) -> None:
        """For a library that keeps files too."""

    def _store(
        self, db: Session, member: str, name: str, manifest: dict[str, Any], *, upload: str, stamp: str
    ) -> None:
        machine = "" if member == HOST else machine_of(manifest, member)
        writer = writer_of(manifest, machine)
        role = manifest["agent"].get("role_narrative", "")
        public = _public_part(manifest)
        team_body = _body(manifest)
        public_body = _body(public)
        team_version = version_of(team_body)
        public_version = version_of(public_body)
        values = (
            member,
            name,
            writer,
            role,
            upload,
            stamp,
            team_version,
            public_version,
            team_body,
            public_body,
        )
        ((manifest_id,),) = db.run(_STORE_MANIFEST, *values)
        wanted = _wanted_rows(public, PUBLIC, writer, machine) | _wanted_rows(manifest, TEAM, writer, machine)
        self._set_rows(db, manifest_id, wanted)

    def _drop(self, db: Session, member: str, name: str) -> bool:
        query = "DELETE FROM byheart_manifest WHERE member = ? AND name = ? RETURNING id"
        found = db.run(query, member, name)
        for (manifest_id,) in found:
            self._set_rows(db, manifest_id, {})
        return bool(found)

    def _set_rows(self, db: Session, manifest_id: int, wanted: dict[str, _WantedRow]) -> None:
        """Make these, which are by their digests, a manifest's rows. Only those that differ are touched."""
        stored_ids = _row_ids(db, manifest_id)
        stale = [(row_id,) for row_digest, row_id in stored_ids.items() if row_digest not in wanted]
        db.many("DELETE FROM byheart_key WHERE row_id = ?", stale)
        db.many("DELETE FROM byheart_row WHERE id = ?", stale)

        new = {row_digest: row for row_digest, row in wanted.items() if row_digest not in stored_ids}
        insert = f"""INSERT INTO byheart_row (manifest, digest, writer, family, key, date, level, fields, terms)
                     VALUES (?, ?, ?, ?, ?, ?, ?, ?, {self.database.dialect.terms_value})"""
        values = [
            (manifest_id, row_digest, *columns, _terms(row)) for row_digest, (columns, row) in new.items()
        ]
        db.many(insert, values)

        ids = _row_ids(db, manifest_id)
        keys = [(key, ids[row_digest]) for row_digest, entry in new.items() for key in _keys(entry.row)]
        db.many("INSERT INTO byheart_key VALUES (?, ?)", keys)


def version_of(body: str) -> str:
    """The version of a manifest's stored text; empty if it has none."""
    return digest(body) if body else ""


def _body(manifest: dict[str, Any]) -> str:
    """A manifest as it is served; empty if it has no rows."""
    if not any(manifest.get(family) for family in FAMILIES):
        return ""
    return json.dumps(manifest, ensure_ascii=False)


def _public_part(manifest: dict[str, Any]) -> dict[str, Any]:
    """A manifest with only its public rows, and without the names that only its team rows have."""
    team_only = _names_of_only_team_rows(manifest)
    public = manifest | {"agent": dict(manifest["agent"])}
    if "role_narrative" in public["agent"]:
        public["agent"]["role_narrative"] = masked(team_only, public["agent"]["role_narrative"])
    for family in FAMILIES:
        rows = [row for row in manifest.get(family, ()) if row["visibility"] == PUBLIC]
        public[family] = [masked(team_only, row) | sync_fields.valid_fields(row) for row in rows]
    return public


def _names_of_only_team_rows(manifest: dict[str, Any]) -> NameFinder:
    public_keys: set[str] = set()
    team_keys: set[str] = set()
    for family in FAMILIES:
        for row in manifest.get(family, ()):
            keys = public_keys if row["visibility"] == PUBLIC else team_keys
            keys.update(map(name_key, names_of(row)))
    return NameFinder(team_keys - public_keys)


def _wanted_rows(manifest: dict[str, Any], level: str, writer: str, machine: str) -> dict[str, _WantedRow]:
    wanted = {}
    for row in keyed_rows(manifest, machine):
        fields = json.dumps(row.fields | {SUBJECTS: row.subjects}, ensure_ascii=False)
        columns = _Columns(writer, row.family, row.key, date_of(row.fields), level, fields)
        row_digest = digest(repr(tuple(columns)))  # it is stored, so it doesn't depend on our record's names
        wanted[row_digest] = _WantedRow(columns, row)
    return wanted


def _row_ids(db: Session, manifest_id: int) -> dict[str, int]:
    return dict(db.run("SELECT digest, id FROM byheart_row WHERE manifest = ?", manifest_id))


def _terms(row: KeyedRow) -> str:
    return " ".join(sorted({term[:LONGEST_TERM] for term in terms(row_text(row.fields))}))


def _keys(row: KeyedRow) -> set[str]:
    """All that leads to a row."""
    keys = {SUBJECT_KEY + subject for subject in row.subjects}
    if row.key:
        keys.add(OWN_KEY + row.key)
        keys.update(NAME_KEY + key for key in map(name_key, names_of(row.fields)) if key)
    return keys
