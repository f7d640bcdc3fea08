"""Reading files as people save them, and writing them so that a crash loses nothing."""

import codecs
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from byheart.errors import ByheartError

MAX_TEXT_BYTES = 1024 * 1024


class UnreadableFile(ByheartError):
    """A file can't be used; the message gives the reason without the path."""


def read_bytes(path: str, limit: int = MAX_TEXT_BYTES, *, cut: bool = False) -> bytes:
    """A regular file's content. A longer one than ``limit`` is refused, or with ``cut`` shortened."""
    try:
        # Opening a pipe would wait for ever.
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise UnreadableFile("it is not a regular file")
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UnreadableFile(error.strerror or str(error)) from error
    if len(data) > limit and not cut:
        raise UnreadableFile(f"it is larger than the limit of {limit // 1024:,} KiB")
    return data if len(data) <= limit else data[: data.rfind(b"\n", 0, limit) + 1 or limit]


def encoding_of(data: bytes) -> str:
    """The encoding that an editor most likely saved ``data`` in. A byte order mark decodes to U+FEFF."""
    for mark, encoding in (
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ):
        if data.startswith(mark):
            return encoding
    head = data[:200]
    if head.count(0) * 4 > len(head):
        return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        # One stray byte doesn't make a UTF-8 file a Windows one.
        return "cp1252" if data.decode("utf-8", "ignore").isascii() else "utf-8"
    return "utf-8"


def read_text(path: str, limit: int = MAX_TEXT_BYTES, *, cut: bool = False) -> str:
    """A text file in any common encoding, with plain newlines. Raises ``UnreadableFile``."""
    data = read_bytes(path, limit, cut=cut)
    text = data.decode(encoding_of(data), "replace").lstrip("\ufeff").rstrip("\0\x1a")
    if (nuls := text.count("\0")) > 1 + len(text) // 1000:
        raise UnreadableFile("it is not a text file")
    text = text.replace("\0", "") if nuls else text
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def find_files(folder: str, suffixes: tuple[str, ...], depth: int = 8) -> Iterator[str]:
    """The files below ``folder`` whose names end so, in name order, leaving out hidden ones."""
    for entry in entries(folder):
        if entry.name.startswith("."):
            continue
        if entry.name.lower().endswith(suffixes):
            yield entry.path
        elif depth and os.path.isdir(entry):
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


def entries(folder: str) -> list[os.DirEntry[str]]:
    """What a folder holds, in name order; nothing if it can't be listed."""
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: entry.name)
    except (OSError, ValueError):
        return []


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
            os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode) if mode is None else mode)
        _rename(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


def write_atomic(path: str, content: str | bytes, mode: int | None = None) -> None:
    with replacing(path, mode) as temporary, open(temporary, "wb") as file:
        file.write(content.encode("utf-8") if isinstance(content, str) else content)


def _rename(source: str, target: str) -> None:
    if os.name == "nt":
        # Windows refuses while a hook has the target open, which is never for long.
        for _ in range(100):
            with suppress(PermissionError):
                return os.replace(source, target)
            time.sleep(0.02)
        return os.replace(source, target)
    os.replace(source, target)
    return sync_folder(os.path.dirname(target))


def sync_folder(path: str) -> None:
    with suppress(OSError):  # Windows and some network file systems can't
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
