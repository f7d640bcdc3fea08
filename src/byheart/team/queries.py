"""The members' manifests in the database: writing them, and the look-ups that the tools are made of."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations
from typing import Any, NamedTuple

from byheart.index.library_rows import Row
from byheart.library import remote_manifests, sync_fields
from byheart.locations import digest
from byheart.manifest.rows import FAMILIES
from byheart.manifest.writing import MAX_SHARED_BYTES
from byheart.privacy.masking import masked
from byheart.privacy.visibility import PUBLIC
from byheart.search.documents import row_text
from byheart.search.terms import terms
from byheart.team.database import Database, Session
from byheart.team.members import Refusal
from byheart.text.name_finder import NameFinder
from byheart.text.spelling import name_key

HOST = "-"  # in place of a member, for a file that lies in the library's folder
SUBJECTS = "subjects"  # among a stored row's fields: the keys of what it is about
MOST_MANIFESTS = 64  # of one member
_MOST_ROWS = 400  # of one look-up
_ROW = "r.writer, r.family, r.key, r.fields"


_Wanted = tuple[
    tuple[str, ...], set[str], dict[str, Any]
]  # a row's columns, what leads to it, and its fields


class Listed(NamedTuple):
    member: str
    name: str
    version: str
    upload: str
    writer: str
    role: str


class Library:
    def __init__(self, database: Database) -> None:
        self.database = database

    def catch_up(self) -> None:
        """Before a request. See ``FolderLibrary``."""

    @contextmanager
    def writing(self, member: str) -> Iterator[Session]:
        with self.database.transaction(member) as db:
            yield db

    def put(self, db: Session, member: str, name: str, manifest: dict[str, Any], upload: str) -> None:
        """``manifest`` is vetted, and ``upload`` is the hash of what it was made from. Raises ``Refusal``."""
        if len(json.dumps(manifest, ensure_ascii=False).encode()) > MAX_SHARED_BYTES:
            raise Refusal(413, f"a manifest holds at most {MAX_SHARED_BYTES >> 20} MiB")
        if (
            len(db.run("SELECT 1 FROM byheart_manifest WHERE member = ? AND name != ?", member, name))
            >= MOST_MANIFESTS
        ):
            raise Refusal(413, f"a member has at most {MOST_MANIFESTS} manifests; delete one")
        self._enter(db, member, name, manifest, upload, self._kept(member, name, manifest))

    def _kept(self, member: str, name: str, manifest: dict[str, Any] | None) -> str:
        """Keep it outside the database too, or with None no longer. Returns the stamp of that copy."""
        return ""

    def delete(self, db: Session, member: str, name: str) -> bool:
        self._kept(member, name, None)
        return self._drop(db, member, name)

    def _drop(self, db: Session, member: str, name: str) -> bool:
        found = db.run(
            "DELETE FROM byheart_manifest WHERE member = ? AND name = ? RETURNING id", member, name
        )
        for (manifest_id,) in found:
            self._set_rows(db, manifest_id, {})
        return bool(found)

    def _enter(
        self, db: Session, member: str, name: str, manifest: dict[str, Any], upload: str, stamp: str
    ) -> None:
        machine = "" if member == HOST else remote_manifests.machine_of(manifest, member)
        writer, public = remote_manifests.writer_of(manifest, machine), _public_part(manifest)
        has_rows = any(map(manifest.get, FAMILIES))
        bodies = [
            json.dumps(each, ensure_ascii=False) if each else "" for each in (has_rows and manifest, public)
        ]
        values = (
            writer,
            manifest["agent"].get("role_narrative", ""),
            upload,
            stamp,
            *(each and digest(each) for each in bodies),
            *bodies,
        )
        columns = "writer role upload stamp team_version public_version team public".split()
        ((manifest_id,),) = db.run(
            f"""INSERT INTO byheart_manifest (member, name, {", ".join(columns)}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                ON CONFLICT (member, name) DO UPDATE SET {", ".join(f"{each} = excluded.{each}" for each in columns)} RETURNING id""",
            member,
            name,
            *values,
        )
        wanted: dict[str, _Wanted] = {}
        for level, part in ((PUBLIC, public), ("team", manifest)):
            for family, fields, key, subjects in remote_manifests.keyed_rows(part, machine) if part else ():
                names = (fields["name"], *fields.get("aliases", ())) if key else ()
                keys = {
                    *(f"n{name_key(each)}" for each in names),
                    f"k{key}",
                    *(f"s{each}" for each in subjects),
                } - {"n", "k"}
                date = fields.get("date") or fields.get("last_touched", "")
                row = (
                    writer,
                    family,
                    key,
                    date,
                    level,
                    json.dumps(fields | {SUBJECTS: subjects}, ensure_ascii=False),
                )
                wanted[digest(repr(row))] = (row, keys, fields)
        self._set_rows(db, manifest_id, wanted)

    def _set_rows(
        self,
        db: Session,
        manifest_id: int,
        wanted: dict[str, _Wanted],
    ) -> None:
        """Only those that differ are touched."""
        query = "SELECT digest, id FROM byheart_row WHERE manifest = ?"
        stored = dict(db.run(query, manifest_id))
        stale = [(row_id,) for each, row_id in stored.items() if each not in wanted]
        db.many("DELETE FROM byheart_key WHERE row_id = ?", stale)
        db.many("DELETE FROM byheart_row WHERE id = ?", stale)
        new = {each: row for each, row in wanted.items() if each not in stored}
        db.many(
            f"""INSERT INTO byheart_row (manifest, digest, writer, family, key, date, level, fields, terms)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, {self.database.terms_value})""",
            [
                (manifest_id, each, *row, " ".join(sorted({term[:100] for term in terms(row_text(fields))})))
                for each, (row, _, fields) in new.items()
            ],
        )
        ids = dict(db.run(query, manifest_id))
        db.many(
            "INSERT INTO byheart_key VALUES (?, ?)",
            [(key, ids[each]) for each, (_, keys, _) in new.items() for key in keys],
        )


def _public_part(manifest: dict[str, Any]) -> dict[str, Any] | None:
    """Without the names that only its team rows have."""
    rows = [row for family in FAMILIES for row in manifest.get(family, ())]
    named = {
        level: {
            name_key(name)
            for row in rows
            if (row["visibility"] == PUBLIC) == level and "name" in row
            for name in (row["name"], *row.get("aliases", ()))
        }
        for level in (True, False)
    }
    finder = NameFinder(named[False] - named[True])
    public = {
        family: [
            masked(finder, row) | sync_fields.valid_fields(row)
            for row in manifest.get(family, ())
            if row["visibility"] == PUBLIC
        ]
        for family in FAMILIES
    }
    agent = manifest["agent"] | masked(
        finder, {key: value for key, value in manifest["agent"].items() if key == "role_narrative"}
    )
    return manifest | public | {"agent": agent} if any(public.values()) else None


class TeamQueries:
    """What one level may see. Each row is stored once for every level that may, so a query only names its level."""

    def __init__(self, database: Database, db: Session, level: str) -> None:
        self._database, self._db, self.level = database, db, level
        self._column = PUBLIC if level == PUBLIC else "team"

    def manifests(self, member: str = "") -> list[Listed]:
        """A member also sees that their own are there, whatever their level."""
        query = f"""SELECT member, name, {self._column}_version, upload, writer, role FROM byheart_manifest
                    WHERE {self._column}_version != '' OR member = ? ORDER BY member, name"""
        return [Listed(*row) for row in self._db.run(query, member)]

    def body(self, member: str, name: str) -> str:
        query = f"SELECT {self._column} FROM byheart_manifest WHERE member = ? AND name = ?"
        return "".join(each for (each,) in self._db.run(query, member, name))

    def _rows(self, condition: str, *values: object, most: int = _MOST_ROWS) -> list[Row]:
        query = f"SELECT {_ROW} FROM byheart_row r WHERE {condition} AND r.level = ? ORDER BY r.date DESC, r.id LIMIT ?"
        found = ((*row[:3], json.loads(row[3])) for row in self._db.run(query, *values, self._column, most))
        return [
            Row(writer, writer, family, key, fields["visibility"], fields)
            for writer, family, key, fields in found
        ]

    def _by_key(self, kind: str, keys: set[str]) -> list[Row]:
        listed = json.dumps([kind + key for key in keys if key])
        return (
            self._rows(f"r.id IN (SELECT row_id FROM byheart_key WHERE key {self._database.among})", listed)
            if keys
            else []
        )

    def named(self, keys: set[str]) -> list[Row]:
        """The entity and workstream rows with a name or an alias of these keys."""
        return self._by_key("n", keys)

    def with_keys(self, keys: set[str]) -> list[Row]:
        return self._by_key("k", keys)

    def about(self, keys: set[str]) -> list[Row]:
        return self._by_key("s", keys)

    def dated(self, family: str, since: str, until: str, agent: str, most: int) -> list[Row]:
        """Newest first. ``agent`` is a writer, or an agent on any machine."""
        whose = "(? IN ('', r.writer) OR substr(r.writer, 1, ?) = ?)"
        return self._rows(
            f"r.family = ? AND r.date BETWEEN ? AND ? AND {whose}",
            family,
            since,
            until,
            agent,
            len(agent) + 1,
            f"{agent}@",
            most=most,
        )

    def with_terms(self, wanted: list[str], most: int) -> list[Row]:
        """Those with all of them first, then with two, then with any."""
        wanted, found = [term[:100] for term in wanted[:10]], dict[str, Row]()
        for size in dict.fromkeys(size for size in (len(wanted), 2, 1) if 0 < size <= len(wanted)):
            if len(found) < most:
                query = self._database.query(list(map(list, combinations(wanted, size))))
                found |= {repr(row): row for row in self._rows(self._database.matching, query, most=most)}
        return list(found.values())
