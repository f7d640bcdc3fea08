"""A backup is a ZIP file: ``backup.json`` with each member's SHA-256, the archive, and the other files as they are."""

import hashlib
import json
import os
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from typing import IO, Any, NamedTuple

from byheart import __version__, folders, settings
from byheart.archive import schema, store, swapping
from byheart.archive.store import Archive
from byheart.errors import ByheartError
from byheart.files import entries, read_bytes, replacing, write_atomic
from byheart.locations import Locations, read_only_uri
from byheart.locks import Lock
from byheart.notes import note_files, note_writing
from byheart.pipeline import exporting
from byheart.pipeline.purging import files_in
from byheart.pipeline.refresh import refreshing
from byheart.privacy import forgotten
from byheart.privacy.visibility import PRIVATE

FORMAT = 1
_CONTENTS, _ARCHIVE, _LIBRARY = "backup.json", "archive.db", "library"
# They are made or fetched again, or belong to this machine alone.
_LEFT_OUT = ("cache", "log", "model", "machine", "refresh.wanted")
_COMMITTED = b"origin: committed"


class Contents(NamedTuple):
    created: str
    conversations: int
    messages: int
    files: dict[str, dict[str, Any]]  # by name: "sha256", and "modified" in seconds since 1970


def _kept(locations: Locations) -> list[str]:
    """The names in the home that make up the store."""
    names = (entry.name for entry in entries(locations.home))
    return [
        name
        for name in names
        if name not in _LEFT_OUT and not name.endswith((".lock", ".tmp")) and not name.startswith("swap.")
    ]


def back_up(locations: Locations, path: str) -> Contents:
    if not os.path.exists(locations.archive):
        raise ByheartError(f"There is no memory in {locations.home} yet. Run byheart setup.")
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path)):
        raise ByheartError(f"Give a file in a folder that exists, such as ~/byheart.zip, and not {path}.")
    if folders.inside(os.path.realpath(path), os.path.realpath(locations.home)):
        raise ByheartError(f"Keep a backup outside {locations.home}.")
    if os.path.exists(path) and os.path.getsize(path) and not _is_a_backup(path):
        raise ByheartError(f"{path} exists, and is no backup. Choose another file.")
    # The lock makes the archive, the notes and what is forgotten agree. No hook waits for it.
    with store.writing(locations) as archive, replacing(path, 0o600) as temporary:
        with tempfile.TemporaryDirectory(dir=os.path.dirname(temporary), prefix=".byheart-") as scratch:
            with closing(sqlite3.connect(copy := os.path.join(scratch, _ARCHIVE))) as db:
                archive.db.backup(db)
                if damage := Archive(db).damage():
                    raise store.Damaged(locations.archive, damage)
            _write(temporary, {_ARCHIVE: copy, **_members(locations)}, archive)
        with _opened(temporary) as (backup, contents):
            for name in contents.files:
                _extract(backup, name, contents, None)
    return contents


def _is_a_backup(path: str) -> bool:
    with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as backup:
        return _CONTENTS in backup.namelist()
    return False


def _members(locations: Locations) -> dict[str, str]:
    """Of the library, only what was committed can't be made again."""
    tops = [os.path.join(locations.home, name) for name in _kept(locations) if not name.startswith(_ARCHIVE)]
    paths = [path for path in (*tops, *files_in(*tops)) if os.path.isfile(path)]
    members = {os.path.relpath(path, locations.home).replace(os.sep, "/"): path for path in paths}
    for entry in entries(os.path.join(locations.library(settings.load(locations).library), "agents")):
        with suppress(ByheartError):
            if entry.name.endswith(".yaml") and _COMMITTED in read_bytes(entry.path, 1 << 25):
                members[f"{_LIBRARY}/{entry.name}"] = entry.path
    return members


def _write(path: str, members: dict[str, str], archive: Archive) -> None:
    files = {}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as backup:
        for name, source in members.items():
            with (
                suppress(FileNotFoundError),
                open(source, "rb") as file,
                backup.open(name, "w", force_zip64=True) as member,
            ):
                files[name] = {
                    "sha256": _copy(file, member),
                    "modified": int(os.fstat(file.fileno()).st_mtime),
                }
        contents = Contents(datetime.now(UTC).isoformat(timespec="seconds"), *archive.size(), files)
        backup.writestr(
            _CONTENTS, json.dumps({"format": FORMAT, "byheart": __version__, **contents._asdict()}, indent=1)
        )


def _copy(source: IO[bytes], target: IO[bytes] | None) -> str:
    hashed = hashlib.sha256()
    while chunk := source.read(1 << 20):
        hashed.update(chunk)
        if target:
            target.write(chunk)
    return hashed.hexdigest()


@contextmanager
def _opened(path: str) -> Iterator[tuple[zipfile.ZipFile, Contents]]:
    try:
        with zipfile.ZipFile(path) as backup:
            with backup.open(_CONTENTS) as member:
                stated = json.loads(member.read(1 << 26))
            if stated["format"] > FORMAT:
                raise ByheartError(f"{path} is from a newer byheart. Upgrade byheart. Nothing was changed.")
            contents = Contents(*(stated[field] for field in Contents._fields))
            if _ARCHIVE not in contents.files:
                raise ValueError("it has no archive")
            yield backup, contents
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        ValueError,
        TypeError,
        RuntimeError,
        sqlite3.Error,
    ) as error:
        raise ByheartError(
            f"{path} is damaged, or is no backup of byheart's ({error}). Nothing was changed."
        ) from error


def _extract(backup: zipfile.ZipFile, name: str, contents: Contents, target: IO[bytes] | None) -> None:
    with backup.open(name) as member:
        if _copy(member, target) != contents.files[name]["sha256"]:
            raise ValueError(f"{name} fails its checksum")


def describe(path: str) -> Contents:
    with _opened(path) as (_, contents):
        return contents


def has_a_store(locations: Locations) -> bool:
    """Whether a restore would replace anything. A mere look at an empty home makes an archive without rows."""
    names = [name for name in _kept(locations) if not name.startswith(_ARCHIVE)]
    try:
        with store.open_nonblocking(locations) as archive:
            return bool(names) or any(archive.size())
    except (sqlite3.Error, ByheartError):
        return bool(_kept(locations))


def restore(locations: Locations, path: str) -> str:
    """Returns the folder that the earlier store was moved to, if there was one."""
    locations.create()
    with Lock(locations.write_lock):
        swapping.finish(locations)
        had_one = has_a_store(locations)
        with (
            swapping.swap(locations, _kept(locations), "restore") as (folder, aside),
            _opened(path) as (backup, contents),
        ):
            for name, about in contents.files.items():
                _unpack(backup, name, contents, folder)
                os.utime(os.path.join(folder, name), (about["modified"],) * 2)
            with closing(
                sqlite3.connect(f"{read_only_uri(os.path.join(folder, _ARCHIVE))}&immutable=1", uri=True)
            ) as db:
                schema.version_of(db, path)
                if damage := Archive(db).damage():
                    raise ValueError(damage)
            _carry_over(locations, folder)
    committed = os.path.join(locations.home, _LIBRARY)
    for entry in entries(committed):
        target = os.path.join(locations.library(settings.load(locations).library), "agents", entry.name)
        _put_back(entry.path, target)
    with suppress(OSError):
        os.rmdir(committed)
    with refreshing(locations, []) as done:
        exporting.withdraw(done.workspace, done.knowledge)
    return aside if had_one else ""


def _unpack(backup: zipfile.ZipFile, name: str, contents: Contents, folder: str) -> None:
    parts = name.split("/")
    if (
        not {"", ".", ".."}.isdisjoint(parts)
        or "\\" in name
        or ":" in parts[0]
        or parts[0] in _LEFT_OUT
        or parts[0].endswith(".lock")
    ):
        raise ValueError(f"{name[:80]!r} is no file of a store")
    os.makedirs(os.path.join(folder, *parts[:-1]), mode=0o700, exist_ok=True)
    with open(os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
        _extract(backup, name, contents, file)
        file.flush()
        os.fsync(file.fileno())


def _carry_over(locations: Locations, folder: str) -> None:
    """What was forgotten, restricted or switched off since the backup stays so."""
    staged = Locations(folder, locations.environ)
    with suppress(ByheartError):
        settings.add_restrictions(staged, locations)
    hidden = {
        (note.names, note.path)
        for note in note_files.read_all(staged, forgotten.NOTHING_FORGOTTEN, [])
        if note.visibility == PRIVATE
    }
    for note in note_files.read_all(locations, forgotten.NOTHING_FORGOTTEN, []):
        if note.visibility == PRIVATE and not note.fact and (note.names, note.path) not in hidden:
            fields: dict[str, note_writing.Field] = {
                "title": note.names[0],
                "path": note.path or None,
                "aliases": list(note.aliases) or None,
            }
            note_writing.write(
                note_writing.new_path(staged.notes, note.names[0]), fields | {"visibility": PRIVATE}
            )
    theirs = os.path.join(folder, os.path.basename(locations.forgotten))
    with suppress(ByheartError):
        if mine := forgotten.load(locations.forgotten).tombstones:
            forgotten.save(theirs, forgotten.Forgotten([*forgotten.load(theirs).tombstones, *mine]))
    for mark in entries(locations.off):
        os.makedirs(off := os.path.join(folder, os.path.basename(locations.off)), mode=0o700, exist_ok=True)
        write_atomic(os.path.join(off, mark.name), "")


def _put_back(source: str, target: str) -> None:
    """The library is shared, so a manifest that has commits of its own by now is left as it is."""
    from byheart.manifest.writing import library_lock

    with library_lock(os.path.dirname(os.path.dirname(target))):
        now = read_bytes(target, 1 << 25) if os.path.exists(target) else b""
        if not now or (b"\n- byheart:" in now and _COMMITTED not in now):
            write_atomic(target, read_bytes(source, 1 << 25))
    os.unlink(source)
