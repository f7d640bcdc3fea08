"""A team's library in a folder. Its files are the record, and a SQLite database beside them follows their stamps.

The database uses a rollback journal: some releases can corrupt a write-ahead log that two processes write.
"""

import json
import os
import re
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from byheart import deadlines
from byheart.files import UnreadableFile, entries, write_atomic
from byheart.library.folder import manifest_files
from byheart.library.remote_manifests import vet
from byheart.library.rows import Rows, as_committed, committed_rows, names_of, rows_of
from byheart.locations import digest, stamp
from byheart.manifest import reading
from byheart.manifest.rows import FAMILIES, readable_rows
from byheart.manifest.writing import SUFFIX, serialised
from byheart.model import subjects_of
from byheart.privacy.filter import PrivacyFilter
from byheart.privacy.forgotten import NOTHING_FORGOTTEN
from byheart.privacy.masking import masked
from byheart.privacy.visibility import PRIVATE
from byheart.team.database import Database, Dialect, Session
from byheart.team.errors import Unavailable
from byheart.team.library import HOST, TeamLibrary
from byheart.text.name_finder import NameFinder
from byheart.text.spelling import name_key

_SEARCH_INDEX = """
    CREATE VIRTUAL TABLE byheart_search USING fts5 (terms, content = '', tokenize = "ascii tokenchars '+#'", detail = none);
    CREATE TRIGGER added AFTER INSERT ON byheart_row BEGIN INSERT INTO byheart_search (rowid, terms) VALUES (new.id, new.terms); END;
    CREATE TRIGGER removed AFTER DELETE ON byheart_row BEGIN INSERT INTO byheart_search (byheart_search, rowid, terms) VALUES ('delete', old.id, old.terms); END
"""

_DATABASE = ".byheart-server.db"
_MEMBERS_FILE = rf"(?P<member>[a-z0-9_-]+)\.(?P<name>[a-z0-9_-]+){re.escape(SUFFIX)}"


class _Session:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def run(self, query: str, *values: object) -> list[Any]:
        return self._db.execute(query, values).fetchall()

    def many(self, query: str, rows: Sequence[Sequence[object]]) -> None:
        self._db.executemany(query, rows)


class Sqlite(Database):
    dialect = Dialect(
        id_type="INTEGER PRIMARY KEY",
        terms_type="TEXT",
        search_index=_SEARCH_INDEX,
        terms_value="?",
        among="IN (SELECT value FROM json_each(?))",
        matching="r.id IN (SELECT rowid FROM byheart_search WHERE byheart_search MATCH ?)",
    )

    def __init__(self, path: str) -> None:
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))  # SQLite would let others read it
        self._path = path
        self._lock = threading.RLock()
        self._db = sqlite3.connect(
            path, timeout=deadlines.TEAM_FOLDER, isolation_level=None, check_same_thread=False
        )
        self._db.execute("PRAGMA secure_delete = ON")

    def search_query(self, groups: Sequence[Sequence[str]]) -> str:
        alternatives = [" ".join(map(_quoted, terms)) for terms in groups]
        return " OR ".join(f"({alternative})" for alternative in alternatives)

    @contextmanager
    def session(self) -> Iterator[Session]:
        try:
            with self._lock:
                yield _Session(self._db)
        except sqlite3.DatabaseError as error:
            raise Unavailable(f"Can't use {self._path}: {error}.") from error

    @contextmanager
    def transaction(self, lock: str) -> Iterator[Session]:
        with self.session() as session, self._db:
            session.run("BEGIN IMMEDIATE")
            yield session

    def close(self) -> None:
        self._db.close()


def _quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'


class HostPrivacy(NamedTuple):
    """What the host's own memory hides, for when the folder is that memory's library."""

    version: str  # changes whenever what is hidden does
    filter: PrivacyFilter


class _ManifestKey(NamedTuple):
    member: str
    name: str


class _File(NamedTuple):
    path: str
    stamp: str


class FolderLibrary(TeamLibrary):
    """Members' files are in ``members/``, and not in ``agents/``, which the host's own programs trust."""

    def __init__(self, folder: str, host_privacy: Callable[[], HostPrivacy | None]) -> None:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        super().__init__(Sqlite(os.path.join(folder, _DATABASE)))
        self._hosts_folder = os.path.join(folder, "agents")
        self._members_folder = os.path.join(folder, "members")
        self._host_privacy = host_privacy

    def catch_up(self) -> None:
        """Read the files that have changed into the database, and take out those that are gone."""
        privacy = self._host_privacy()
        with self.database.session() as db:
            stamps = {key: file.stamp for key, file in self._files(privacy).items()}
            if stamps == _stored_stamps(db):
                return
        with self.database.transaction("") as db:
            unseen = _stored_stamps(db)
            for key, file in self._files(privacy).items():
                if unseen.pop(key, None) == file.stamp:
                    continue
                manifest = _servable(file.path, privacy if key.member == HOST else None)
                self._store(db, key.member, key.name, manifest, upload="", stamp=file.stamp)
            for key in unseen:
                self._drop(db, key.member, key.name)

    def _files(self, privacy: HostPrivacy | None) -> dict[_ManifestKey, _File]:
        # The host's files have to be read again when what it hides has changed.
        privacy_version = privacy.version if privacy else ""
        files = {}
        for entry in manifest_files(self._hosts_folder):
            files[_ManifestKey(HOST, digest(entry.name))] = _File(
                entry.path, stamp(entry.path) + privacy_version
            )
        for entry in entries(self._members_folder):
            named = re.fullmatch(_MEMBERS_FILE, entry.name)
            if named:
                files[_ManifestKey(named["member"], named["name"])] = _File(entry.path, stamp(entry.path))
        return files

    def _write_file(self, member: str, name: str, manifest: dict[str, Any]) -> str:
        path = self._path(member, name)
        os.makedirs(self._members_folder, mode=0o700, exist_ok=True)
        write_atomic(path, serialised(manifest))
        return stamp(path)

    def _delete_file(self, member: str, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path(member, name))

    def _path(self, member: str, name: str) -> str:
        return os.path.join(self._members_folder, f"{member}.{name}{SUFFIX}")


def _stored_stamps(db: Session) -> dict[_ManifestKey, str]:
    rows = db.run("SELECT member, name, stamp FROM byheart_manifest")
    return {_ManifestKey(member, name): file_stamp for member, name, file_stamp in rows}


def _servable(path: str, host: HostPrivacy | None) -> dict[str, Any]:
    """What the team may be served of a file: vetted, and without what the file or its host keeps private."""
    try:
        stated = reading.load(path)
    except UnreadableFile:
        stated = {}
    private_names = _private_names(stated)
    manifest = vet(stated | _shareable_rows(stated), NOTHING_FORGOTTEN).manifest
    for family, rows in rows_of(manifest).items():
        kept = [row for row in rows if not any(name in private_names for name in subjects_of(row))]
        if host:
            kept = [host.filter.mask_row(row) for row in kept if host.filter.admits(row)]
        manifest[family] = masked(private_names, kept)
    agent = manifest["agent"]
    if host and "role_narrative" in agent:
        agent["role_narrative"] = host.filter.mask(agent["role_narrative"])
    return manifest


def _shareable_rows(stated: dict[str, Any]) -> Rows:
    """What byheart exported is left out: it is made from the host's archive, which leaves only through a remote."""
    is_export = "byheart:" in json.dumps(stated.get("capabilities"), default=str)
    if is_export:
        return committed_rows(stated)
    return {family: [as_committed(row) for row in rows] for family, rows in rows_of(stated).items()}


def _private_names(stated: dict[str, Any]) -> NameFinder:
    names = []
    for family in FAMILIES:
        for _, row in readable_rows(stated, family):
            if row["visibility"] == PRIVATE:
                names += names_of(row)
    return NameFinder(map(name_key, names))
