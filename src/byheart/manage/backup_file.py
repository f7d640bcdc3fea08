"""A backup's format: a ZIP file of the archive, the store's other files as they are, and ``backup.json``."""

import hashlib
import json
import os
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import IO

import msgspec

from byheart import __version__
from byheart.errors import ByheartError

FORMAT = 1
ARCHIVE = "archive.db"
LIBRARY = "library"  # the folder of manifests that have committed rows
_CONTENTS = "backup.json"
_MOST_CONTENTS_BYTES = 1 << 26
_CHUNK_BYTES = 1 << 20
_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,  # a member is missing
    RuntimeError,  # a member is encrypted, or compressed in an unknown way
    ValueError,
    TypeError,
    msgspec.DecodeError,
    sqlite3.Error,
)


class Member(msgspec.Struct, frozen=True):
    """One file in a backup."""

    sha256: str
    modified: int  # in seconds since 1970


class Contents(msgspec.Struct, frozen=True, kw_only=True):
    """What ``backup.json`` holds."""

    format: int
    byheart: str = ""  # the release that wrote it
    created: str
    conversations: int
    messages: int
    files: dict[str, Member]  # by name


class _Format(msgspec.Struct):
    """The one field of ``backup.json`` that every later format will have."""

    format: int


class Backup:
    """An open backup."""

    def __init__(self, zipped: zipfile.ZipFile, contents: Contents) -> None:
        self._zipped = zipped
        self.contents = contents

    def extract(self, name: str, target: IO[bytes] | None) -> None:
        """Copy a member to ``target``, if there is one. Raises ``ValueError`` if it fails its checksum."""
        with self._zipped.open(name) as member:
            if _copy(member, target) != self.contents.files[name].sha256:
                raise ValueError(f"{name} fails its checksum")

    def verify(self) -> None:
        for name in self.contents.files:
            self.extract(name, None)


@contextmanager
def opened(path: str) -> Iterator[Backup]:
    """Open a backup. Any sign of damage, in the block too, becomes a ``ByheartError``."""
    try:
        with zipfile.ZipFile(path) as zipped:
            yield Backup(zipped, _read_contents(zipped, path))
    except _SIGNS_OF_DAMAGE as error:
        raise ByheartError(
            f"{path} is damaged, or is no backup of byheart's ({error}). Nothing was changed."
        ) from error


def _read_contents(zipped: zipfile.ZipFile, path: str) -> Contents:
    with zipped.open(_CONTENTS) as member:
        data = member.read(_MOST_CONTENTS_BYTES)
    if msgspec.json.decode(data, type=_Format).format > FORMAT:
        raise ByheartError(f"{path} is from a newer byheart. Upgrade byheart. Nothing was changed.")
    contents = msgspec.json.decode(data, type=Contents)
    if ARCHIVE not in contents.files:
        raise ValueError("it has no archive")
    return contents


def is_backup(path: str) -> bool:
    try:
        with zipfile.ZipFile(path) as zipped:
            return _CONTENTS in zipped.namelist()
    except (zipfile.BadZipFile, OSError):
        return False


def write(path: str, sources: dict[str, str], *, conversations: int, messages: int) -> None:
    """Write a backup. ``sources`` gives each member's path by its name; one that has gone meanwhile is left out."""
    members = {}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        for name, source in sources.items():
            with suppress(FileNotFoundError):
                members[name] = _add_member(zipped, name, source)
        contents = Contents(
            format=FORMAT,
            byheart=__version__,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            conversations=conversations,
            messages=messages,
            files=members,
        )
        zipped.writestr(_CONTENTS, json.dumps(msgspec.to_builtins(contents), indent=1))


def _add_member(zipped: zipfile.ZipFile, name: str, source: str) -> Member:
    with open(source, "rb") as file, zipped.open(name, "w", force_zip64=True) as member:
        sha256 = _copy(file, member)
        return Member(sha256, modified=int(os.fstat(file.fileno()).st_mtime))


def _copy(source: IO[bytes], target: IO[bytes] | None) -> str:
    """Copy a stream, or only read it, and return its SHA-256."""
    hashed = hashlib.sha256()
    while chunk := source.read(_CHUNK_BYTES):
        hashed.update(chunk)
        if target:
            target.write(chunk)
    return hashed.hexdigest()
