"""A library in a folder. Its files are the record, and the database beside them follows their stamps."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from byheart.files import UnreadableFile, entries, write_atomic
from byheart.library.folder import manifest_files
from byheart.library.remote_manifests import vet
from byheart.library.rows import as_committed
from byheart.locations import digest, stamp
from byheart.manifest import reading
from byheart.manifest.rows import COMMITTED, FAMILIES, readable_rows
from byheart.manifest.writing import SUFFIX, serialised
from byheart.model import subjects_of
from byheart.privacy.filter import PrivacyFilter
from byheart.privacy.forgotten import NOTHING_FORGOTTEN
from byheart.privacy.masking import masked
from byheart.privacy.visibility import PRIVATE
from byheart.team.database import Sqlite
from byheart.team.queries import HOST, Library
from byheart.text.name_finder import NameFinder
from byheart.text.spelling import name_key

DATABASE = ".byheart-server.db"


class FolderLibrary(Library):
    """Members' files are in ``members/``, and not in ``agents/``, which the host's own programs trust."""

    def __init__(self, folder: str, hosts_screen: Callable[[], tuple[str, PrivacyFilter] | None]) -> None:
        """``hosts_screen`` gives what the host's own memory hides, with a version of that."""
        os.makedirs(folder, mode=0o700, exist_ok=True)
        super().__init__(Sqlite(os.path.join(folder, DATABASE)))
        self._folder, self._hosts_screen = folder, hosts_screen

    def _kept(self, member: str, name: str, manifest: dict[str, Any] | None) -> str:
        path = os.path.join(self._folder, "members", f"{member}.{name}{SUFFIX}")
        if manifest is None:
            with suppress(FileNotFoundError):
                os.unlink(path)
        else:
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            write_atomic(path, serialised(manifest))
        return stamp(path)

    def _files(self, hidden: str) -> dict[tuple[str, str], tuple[str, str]]:
        """Each one's path and stamp, by member and name."""
        found = {}
        for entry in manifest_files(os.path.join(self._folder, "agents")):
            found[HOST, digest(entry.name)] = (entry.path, stamp(entry.path) + hidden)
        for entry in entries(os.path.join(self._folder, "members")):
            if named := re.fullmatch(rf"([a-z0-9_-]+)\.([a-z0-9_-]+){re.escape(SUFFIX)}", entry.name):
                found[named[1], named[2]] = (entry.path, stamp(entry.path))
        return found

    def catch_up(self) -> None:
        hidden, screen = self._hosts_screen() or ("", None)
        query = "SELECT member, name, stamp FROM byheart_manifest"
        with self.database.session() as db:
            if {(member, name): each for member, name, each in db.run(query)} == {
                key: each[1] for key, each in self._files(hidden).items()
            }:
                return
        with self.database.transaction("") as db:
            stored = {(member, name): each for member, name, each in db.run(query)}
            for key, (path, current) in self._files(hidden).items():
                if stored.pop(key, None) != current:
                    self._enter(db, *key, _read(path, screen if key[0] == HOST else None), "", current)
            for key in stored:
                self._drop(db, *key)


def _read(path: str, screen: PrivacyFilter | None) -> dict[str, Any]:
    try:
        stated = reading.load(path)
    except UnreadableFile:
        return vet({}, NOTHING_FORGOTTEN)[0]
    # What byheart exported is made from its host's archive, which leaves only through a remote.
    is_export = "byheart:" in json.dumps(stated.get("capabilities"), default=str)
    lists = {
        family: [
            as_committed(row)
            for row in rows
            if not is_export or (isinstance(row, dict) and row.get("origin") == COMMITTED)
        ]
        for family in FAMILIES
        if isinstance(rows := stated.get(family), list)
    }
    private = (
        row
        for family in FAMILIES
        for _, row in readable_rows(stated, family)
        if row["visibility"] == PRIVATE and "name" in row
    )
    finder = NameFinder(name_key(name) for row in private for name in (row["name"], *row.get("aliases", ())))
    manifest = vet(stated | lists, NOTHING_FORGOTTEN)[0]
    for family in FAMILIES.keys() & manifest.keys():
        rows = (row for row in manifest[family] if not any(name in finder for name in subjects_of(row)))
        manifest[family] = [
            masked(finder, screen.mask_row(row) if screen else row)
            for row in rows
            if not screen or screen.admits(row)
        ]
    if screen and "role_narrative" in manifest["agent"]:
        manifest["agent"]["role_narrative"] = screen.mask(manifest["agent"]["role_narrative"])
    return manifest
