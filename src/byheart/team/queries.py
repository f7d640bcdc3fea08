"""The look-ups in a team's database that its routes and tools are made of."""

import json
from itertools import combinations
from typing import NamedTuple

from byheart.index.library_rows import Row
from byheart.privacy.visibility import PUBLIC, TEAM
from byheart.team.database import Database, Session
from byheart.team.library import LONGEST_TERM, NAME_KEY, OWN_KEY, SUBJECT_KEY

_MOST_ROWS = 400  # of one look-up
_MOST_TERMS = 10


class ListedManifest(NamedTuple):
    member: str
    name: str
    version: str  # of what the asking level gets
    upload: str  # the hash of what the member sent
    writer: str
    role: str


class TeamQueries:
    """The library as one level may see it."""

    def __init__(self, database: Database, db: Session, level: str) -> None:
        self.level = level
        self._database = database
        self._db = db
        self._stored_level = PUBLIC if level == PUBLIC else TEAM  # also the name of its column

    def manifests(self, member: str = "") -> list[ListedManifest]:
        """The manifests that have a row for this level, and all of ``member``'s own."""
        version = f"{self._stored_level}_version"
        query = f"""SELECT member, name, {version}, upload, writer, role FROM byheart_manifest
                    WHERE {version} != '' OR member = ? ORDER BY member, name"""
        return [ListedManifest(*row) for row in self._db.run(query, member)]

    def body(self, member: str, name: str) -> str:
        """A manifest as JSON; empty if there is none, or it has no row for this level."""
        query = f"SELECT {self._stored_level} FROM byheart_manifest WHERE member = ? AND name = ?"
        for (body,) in self._db.run(query, member, name):
            return str(body)
        return ""

    def named(self, keys: set[str]) -> list[Row]:
        """The entity and workstream rows with a name or an alias of these keys."""
        return self._by_key(NAME_KEY, keys)

    def with_keys(self, keys: set[str]) -> list[Row]:
        """The rows whose own key is one of these."""
        return self._by_key(OWN_KEY, keys)

    def about(self, keys: set[str]) -> list[Row]:
        """The sessions, notes and workstreams that have one of these keys as a subject."""
        return self._by_key(SUBJECT_KEY, keys)

    def dated(self, family: str, since: str, until: str, agent: str, most: int) -> list[Row]:
        """A family's rows between two days. ``agent`` is a writer, an agent on any machine, or "" for all."""
        on_any_machine = f"{agent}@"
        condition = """r.family = ? AND r.date BETWEEN ? AND ?
                       AND (? IN ('', r.writer) OR substr(r.writer, 1, ?) = ?)"""
        return self._rows(
            condition, family, since, until, agent, len(on_any_machine), on_any_machine, most=most
        )

    def with_terms(self, terms: list[str], most: int) -> list[Row]:
        """The rows with all of the terms, then those with two, then with one, until there are ``most`` or more."""
        terms = [term[:LONGEST_TERM] for term in terms[:_MOST_TERMS]]
        if not terms:
            return []
        found: dict[str, Row] = {}
        for count in dict.fromkeys((len(terms), min(len(terms), 2), 1)):
            if len(found) >= most:
                break
            query = self._database.search_query(list(combinations(terms, count)))
            for row in self._rows(self._database.dialect.matching, query, most=most):
                found[repr(row)] = row
        return list(found.values())

    def _by_key(self, kind: str, keys: set[str]) -> list[Row]:
        if not keys:
            return []
        condition = f"r.id IN (SELECT row_id FROM byheart_key WHERE key {self._database.dialect.among})"
        return self._rows(condition, json.dumps([kind + key for key in keys if key]))

    def _rows(self, condition: str, *values: object, most: int = _MOST_ROWS) -> list[Row]:
        """Newest first. A row has no file here, so its writer stands in for that."""
        query = f"""SELECT r.writer, r.family, r.key, r.fields FROM byheart_row r
                    WHERE {condition} AND r.level = ? ORDER BY r.date DESC, r.id LIMIT ?"""
        rows = []
        for writer, family, key, stored_fields in self._db.run(query, *values, self._stored_level, most):
            fields = json.loads(stored_fields)
            rows.append(Row(writer, writer, family, key, fields["visibility"], fields))
        return rows
