"""Backing the memory up: which files make up the store, and taking a consistent copy of them."""

import os
import sqlite3
import tempfile
from contextlib import closing, suppress

from byheart import folders, settings
from byheart.archive import store
from byheart.archive.store import Archive
from byheart.errors import ByheartError
from byheart.files import all_files, entries, read_bytes, replacing
from byheart.locations import Locations
from byheart.manage import backup_file
from byheart.manage.backup_file import ARCHIVE, LIBRARY, Contents

MOST_MANIFEST_BYTES = 1 << 25
# These are made or fetched again, or belong to this machine alone.
LEFT_OUT = ("cache", "log", "model", "machine", "refresh.wanted")


def back_up(locations: Locations, path: str) -> Contents:
    """Write a backup to ``path`` and verify it. Raises ``ByheartError``."""
    if not os.path.exists(locations.archive):
        raise ByheartError(f"There is no memory in {locations.home} yet. Run byheart setup.")
    _check_destination(locations, path)
    # The lock makes the archive, the notes and what is forgotten agree. No hook waits for it.
    with store.writing(locations) as archive, replacing(path, 0o600) as temporary:
        _write(locations, archive, temporary)
        with backup_file.opened(temporary) as backup:
            backup.verify()
    return backup.contents


def store_names(locations: Locations) -> list[str]:
    """List the files and folders in the home that make up the store."""
    names = []
    for entry in entries(locations.home):
        is_passing = entry.name.endswith((".lock", ".tmp")) or entry.name.startswith("swap.")
        if not is_passing and entry.name not in LEFT_OUT:
            names.append(entry.name)
    return names


def names_beside_archive(locations: Locations) -> list[str]:
    """Like ``store_names``, without the archive and its log."""
    return [name for name in store_names(locations) if not name.startswith(ARCHIVE)]


def manifests_folder(locations: Locations) -> str:
    return os.path.join(locations.library(settings.load(locations).library), "agents")


def has_committed_rows(manifest: bytes) -> bool:
    return b"origin: committed" in manifest


def _check_destination(locations: Locations, path: str) -> None:
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path)):
        raise ByheartError(f"Give a file in a folder that exists, such as ~/byheart.zip, and not {path}.")
    if folders.inside(os.path.realpath(path), os.path.realpath(locations.home)):
        raise ByheartError(f"Keep a backup outside {locations.home}.")
    if os.path.exists(path) and os.path.getsize(path) and not backup_file.is_backup(path):
        raise ByheartError(f"{path} exists, and is no backup. Choose another file.")


def _write(locations: Locations, archive: Archive, path: str) -> None:
    with tempfile.TemporaryDirectory(dir=os.path.dirname(path), prefix=".byheart-") as scratch:
        copy = os.path.join(scratch, ARCHIVE)
        _copy_archive(locations, archive, copy)
        sources = {ARCHIVE: copy} | _store_files(locations) | _committed_manifests(locations)
        conversations, messages = archive.size()
        backup_file.write(path, sources, conversations=conversations, messages=messages)


def _copy_archive(locations: Locations, archive: Archive, copy: str) -> None:
    with closing(sqlite3.connect(copy)) as db:
        archive.db.backup(db)
        damage = Archive(db).damage()
    if damage:
        raise store.Damaged(locations.archive, damage)


def _store_files(locations: Locations) -> dict[str, str]:
    """The path of each file beside the archive, by its name in a backup."""
    tops = [os.path.join(locations.home, name) for name in names_beside_archive(locations)]
    sources = {}
    for path in tops + list(all_files(*tops)):
        if os.path.isfile(path):
            name = os.path.relpath(path, locations.home).replace(os.sep, "/")
            sources[name] = path
    return sources


def _committed_manifests(locations: Locations) -> dict[str, str]:
    """Likewise for the library, of which only what was committed can't be made again."""
    sources = {}
    for entry in entries(manifests_folder(locations)):
        if not entry.name.endswith(".yaml"):
            continue
        with suppress(ByheartError):
            if has_committed_rows(read_bytes(entry.path, MOST_MANIFEST_BYTES)):
                sources[f"{LIBRARY}/{entry.name}"] = entry.path
    return sources
