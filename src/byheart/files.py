"""Reading files as people save them, and writing them so that a crash loses nothing."""

import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from operator import attrgetter

from byheart import deadlines, decoding, folders
from byheart.errors import ByheartError

MAX_TEXT_BYTES = 1024 * 1024


class UnreadableFile(ByheartError):
    """A file can't be used; the message gives the reason without the path."""


def read_bytes(path: str, limit: int = MAX_TEXT_BYTES, *, cut: bool = False) -> bytes:
    """Read a regular file. One that is longer than ``limit`` is refused, or with ``cut`` shortened."""
    try:
        # Opening a pipe would wait for ever.
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise UnreadableFile("it is not a regular file")
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UnreadableFile(error.strerror or str(error)) from error
    if len(data) <= limit:
        return data
    if not cut:
        raise UnreadableFile(f"it is larger than the limit of {limit // 1024:,} KiB")
    return _whole_lines(data[:limit])


def _whole_lines(data: bytes) -> bytes:
    """Drop the unfinished last line, since half a character would make the rest look like another encoding."""
    length = data.rfind(b"\n") + 1 or len(data)
    return data[: length - length % 2]  # UTF-16 has two bytes to a character


def read_utf8(path: str, limit: int = MAX_TEXT_BYTES) -> str:
    """Read a file that byheart or another program wrote in UTF-8. Raises ``UnreadableFile``."""
    return _with_plain_newlines(read_bytes(path, limit).decode("utf-8-sig", "replace"))


def read_text(path: str, limit: int = MAX_TEXT_BYTES) -> str:
    """Read a file that a person saved in UTF-8, UTF-16 or Windows-1252. Raises ``UnreadableFile``."""
    return as_text(read_bytes(path, limit))


def read_document(path: str, characters: int) -> str:
    """Read the start of a README or the like, which may also be in Shift-JIS or Windows-1251.

    Raises ``UnreadableFile``.
    """
    text = as_text(read_bytes(path, cut=True), decoding.WORLDWIDE)
    if len(text) <= characters:
        return text
    # At the end of a line, as half a secret wouldn't be recognised and redacted.
    return text[: text.rfind("\n", 0, characters) + 1 or characters]


def as_text(data: bytes, candidates: decoding.Candidates = decoding.WESTERN) -> str:
    """Decode a file's content, and clear it of what editors leave. Raises ``UnreadableFile``."""
    decoded = decoding.decode(data, candidates)
    if decoded is None:
        raise UnreadableFile("its encoding is unknown; save it as UTF-8")
    return tidied(decoded.text)


def tidied(text: str) -> str:
    """Make newlines plain, and take out marks and padding. Raises ``UnreadableFile`` for binary data."""
    text = text.lstrip("\ufeff").rstrip("\0\x1a")
    if "\0" in text:
        are_few = text.count("\0") <= 1 + len(text) // 1000
        # Western text in UTF-16 without a byte order mark has one beside each character.
        are_padding = not text[0::2].strip("\0") or not text[1::2].strip("\0")
        if not (are_few or are_padding):
            raise UnreadableFile("it is not a text file; save it as UTF-8")
        text = text.replace("\0", "")
    return _with_plain_newlines(text)


def _with_plain_newlines(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def find_files(folder: str, suffixes: tuple[str, ...], depth: int = 8) -> Iterator[str]:
    """Yield the files below ``folder`` that have one of the suffixes, in name order, but no hidden ones."""
    for entry in entries(folder):
        if entry.name.startswith("."):
            continue
        if entry.name.lower().endswith(suffixes):
            yield entry.path
        elif depth and is_folder(entry):
            yield from find_files(entry.path, suffixes, depth - 1)


def all_files(*tops: str) -> Iterator[str]:
    """Every file below the folders, hidden ones too, but not git's. Links are followed, as they are for notes."""
    seen = set()
    for top in tops:
        for folder, subfolders, names in os.walk(top, followlinks=True):
            real_folder = os.path.realpath(folder)
            if real_folder in seen:
                subfolders.clear()
                continue
            seen.add(real_folder)
            subfolders[:] = sorted(name for name in subfolders if name != ".git")
            for name in sorted(names):
                yield os.path.join(folder, name)


def matching(pattern: str) -> Iterator[str]:
    """The paths that a glob with slashes stands for. No mount is entered that doesn't answer."""
    import glob  # slow, and rarely needed

    above, _, name = pattern.rpartition("/")
    for folder in matching(above) if folders.has_wildcards(above) else [above]:
        path = f"{folder}/{name}"
        if folders.answers(folder if folders.has_wildcards(name) else path):
            yield from map(folders.normal, glob.iglob(f"{glob.escape(folder)}/{name}"))


def is_folder(entry: os.DirEntry[str]) -> bool:
    """Or a link to one. That may lead to a mount that doesn't answer."""
    return folders.exists(entry.path) if entry.is_symlink() else entry.is_dir()


def entries(folder: str) -> list[os.DirEntry[str]]:
    """List a folder in name order. One that can't be listed is empty."""
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=attrgetter("name"))
    except (OSError, ValueError):
        return []


def write_atomic(path: str, content: str | bytes, mode: int | None = None) -> None:
    """Replace a file's content in one step. Text is written as UTF-8. For ``mode``, see ``replacing``."""
    if isinstance(content, str):
        content = content.encode("utf-8")
    with replacing(path, mode) as temporary, open(temporary, "wb") as file:
        file.write(content)


@contextmanager
def replacing(path: str, mode: int | None = None) -> Iterator[str]:
    """Yield a temp file beside ``path``, which takes its place once it is safely on disk.

    A link stays a link. Without ``mode`` the file keeps its mode, and a new one gets 0600.
    """
    path = os.path.realpath(path)
    temporary = f"{path}.{os.urandom(6).hex()}.tmp"
    os.close(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    try:
        yield temporary
        with open(temporary, "rb+") as file:
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            if mode is None:
                mode = stat.S_IMODE(os.stat(path).st_mode)
            os.chmod(temporary, mode)
        when_closed(lambda: os.replace(temporary, path))
        sync_folder(os.path.dirname(path))
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


def when_closed(change: Callable[[], object]) -> None:
    """Replace, move or delete something. Windows refuses while a hook or a search has it open, which is never for long."""
    deadline = time.monotonic() + deadlines.OPEN_FILE
    while os.name == "nt" and time.monotonic() < deadline:
        try:
            change()
        except PermissionError:
            time.sleep(0.02)
        else:
            return
    change()


def delete_folder(path: str) -> None:
    """Delete a folder of ours, if it exists. Raises ``OSError`` on Windows if a file in it stays open."""
    import shutil  # slow, and rarely needed

    with suppress(FileNotFoundError):
        when_closed(lambda: shutil.rmtree(path, ignore_errors=os.name != "nt"))


def sync_folder(path: str) -> None:
    """Make the renames in a folder outlast a crash."""
    with suppress(OSError):  # Windows and some network file systems can't
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def delete_database(path: str) -> None:
    """Delete a SQLite database with its log, as far as they exist."""
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            when_closed(partial(os.unlink, path + suffix))
