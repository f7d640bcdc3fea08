"""Restoring a backup. It is unpacked and checked beside the store, and only then takes the store's place."""

import os
import sqlite3
from contextlib import closing, suppress

from byheart import settings
from byheart.archive import schema, store, swapping
from byheart.archive.store import Archive
from byheart.errors import ByheartError
from byheart.files import entries, read_bytes, write_atomic
from byheart.locations import Locations, read_only_uri
from byheart.locks import Lock
from byheart.manage import backup_file
from byheart.manage.backup import (
    LEFT_OUT,
    MOST_MANIFEST_BYTES,
    has_committed_rows,
    manifests_folder,
    names_beside_archive,
    store_names,
)
from byheart.manage.backup_file import LIBRARY, Backup, Contents
from byheart.manifest.writing import library_lock
from byheart.notes import note_files, note_writing
from byheart.notes.note_files import Note
from byheart.notes.note_writing import Field
from byheart.notes.ties import Ties
from byheart.pipeline import exporting
from byheart.pipeline.refresh import refreshing
from byheart.privacy import forgotten
from byheart.privacy.forgotten import NOTHING_FORGOTTEN, Forgotten
from byheart.privacy.visibility import PRIVATE


def describe(path: str) -> Contents:
    """Read what a backup says that it holds. Raises ``ByheartError``."""
    with backup_file.opened(path) as backup:
        return backup.contents


def has_a_store(locations: Locations) -> bool:
    """Whether a restore would replace anything. A mere look at an empty home makes an archive without rows."""
    if names_beside_archive(locations):
        return True
    try:
        with store.open_nonblocking(locations) as archive:
            return any(archive.size())
    except (sqlite3.Error, ByheartError):
        return bool(store_names(locations))


def restore(locations: Locations, path: str) -> str:
    """Restore a backup. Returns the folder that the earlier store was moved to, or "" if there was none."""
    locations.create()
    with Lock(locations.write_lock):
        swapping.finish(locations)
        had_a_store = has_a_store(locations)
        with swapping.swap(locations, store_names(locations), "restore") as (folder, aside):
            _stage(path, Locations(folder, locations.environ), locations)
    _return_manifests_to_library(locations)
    with refreshing(locations, []) as refreshed:
        exporting.withdraw(refreshed.workspace, refreshed.knowledge)
    return aside if had_a_store else ""


def _stage(path: str, staged: Locations, current: Locations) -> None:
    """Make the store that is to replace ``current``.

    What was restricted, forgotten or switched off since the backup stays so.
    """
    with backup_file.opened(path) as backup:
        for name in backup.contents.files:
            _unpack(backup, name, staged.home)
        _check_archive(staged.archive, path)
        with suppress(ByheartError):
            settings.add_restrictions(staged, current)
        _keep_private_entities(staged, current)
        _keep_private_facts(staged, current)
        with suppress(ByheartError):
            _keep_tombstones(staged, current)
        _keep_off_marks(staged, current)


def _unpack(backup: Backup, name: str, folder: str) -> None:
    if not _belongs_in_a_store(name):
        raise ValueError(f"{name[:80]!r} is no file of a store")
    path = os.path.join(folder, name)
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
    with open(descriptor, "wb") as file:
        backup.extract(name, file)
        file.flush()
        os.fsync(file.fileno())
    modified = backup.contents.files[name].modified
    os.utime(path, (modified, modified))


def _belongs_in_a_store(name: str) -> bool:
    parts = name.split("/")
    top = parts[0]
    leads_elsewhere = "\\" in name or ":" in top or any(part in ("", ".", "..") for part in parts)
    return not leads_elsewhere and top not in LEFT_OUT and not top.endswith(".lock")


def _check_archive(archive_path: str, backup_path: str) -> None:
    with closing(sqlite3.connect(f"{read_only_uri(archive_path)}&immutable=1", uri=True)) as db:
        schema.version_of(db, backup_path)  # raises if a newer byheart wrote it
        damage = Archive(db).damage()
    if damage:
        raise ValueError(damage)


def _keep_private_entities(staged: Locations, current: Locations) -> None:
    """Write a bare private note for each entity that only a current note makes private."""
    already_private = {(note.names, note.path) for note in _private_notes(staged)}
    for note in _private_notes(current):
        if note.fact or (note.names, note.path) in already_private:
            continue
        title = note.names[0]
        fields: dict[str, Field] = {
            "title": title,
            "path": note.path or None,
            "aliases": list(note.aliases) or None,
            "visibility": PRIVATE,
        }
        note_writing.write(note_writing.new_path(staged.notes, title), fields)


def _keep_private_facts(staged: Locations, current: Locations) -> None:
    """Write a bare private note for each name that the backup's facts have for an entity that is private now."""
    ties = Ties(current, [])
    private_names = {name for note in _private_notes(staged) if not note.fact for name in note.names}
    for note in note_files.read_all(staged, NOTHING_FORGOTTEN, []):
        if not note.fact or note.path or not set(note.names) - private_names:
            continue
        tie = ties.of(note._replace(file=note.file.replace(staged.notes, current.notes, 1)))
        if tie and tie.level == PRIVATE:
            title = note.names[0]
            private_names.add(title)
            note_writing.write(
                note_writing.new_path(staged.notes, title), {"title": title, "visibility": PRIVATE}
            )


def _private_notes(locations: Locations) -> list[Note]:
    notes = note_files.read_all(locations, NOTHING_FORGOTTEN, [])
    return [note for note in notes if note.visibility == PRIVATE]


def _keep_tombstones(staged: Locations, current: Locations) -> None:
    tombstones = forgotten.load(current.forgotten).tombstones
    if tombstones:
        restored = forgotten.load(staged.forgotten).tombstones
        forgotten.save(staged.forgotten, Forgotten(restored + tombstones))


def _keep_off_marks(staged: Locations, current: Locations) -> None:
    for mark in entries(current.off):
        staged.create(staged.off)
        write_atomic(os.path.join(staged.off, mark.name), "")


def _return_manifests_to_library(locations: Locations) -> None:
    """Move the backup's manifests from the home, where they were unpacked, to the library."""
    unpacked = os.path.join(locations.home, LIBRARY)
    for entry in entries(unpacked):
        folder = manifests_folder(locations)
        target = os.path.join(folder, entry.name)
        with library_lock(os.path.dirname(folder)):
            if _may_replace(target):
                write_atomic(target, read_bytes(entry.path, MOST_MANIFEST_BYTES))
        os.unlink(entry.path)
    with suppress(OSError):
        os.rmdir(unpacked)


def _may_replace(path: str) -> bool:
    """The library is shared, so another program's manifest stays, as does one that has commits of its own by now."""
    if not os.path.exists(path):
        return True
    manifest = read_bytes(path, MOST_MANIFEST_BYTES)
    if not manifest:
        return True
    return b"\n- byheart:" in manifest and not has_committed_rows(manifest)
