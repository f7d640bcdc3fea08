"""Streaming the lines of a transcript that its agent may still be writing."""

import os
import stat
import sys
import zlib
from collections.abc import Iterator
from typing import IO

MAX_LINE_BYTES = 64 * 1024 * 1024
_BLOCK = 1024 * 1024
# A longer file is recognised by this much of each end, so that a new turn never costs a gigabyte.
_CHECKED_BYTES = 8 * _BLOCK


class TranscriptFile:
    """Raises ``OSError`` for a file that can't be read, or can't be unpacked."""

    def __init__(self, path: str) -> None:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise OSError("it is not a regular file")
        self._file = open(path, "rb", buffering=_BLOCK // 4)  # noqa: SIM115 - closed in __exit__
        self.compressed = path.endswith(".zst")

    def __enter__(self) -> "TranscriptFile":
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def checksum(self, position: int) -> int:
        """Of what lies before ``position``: if that is unchanged, the file was only appended to."""
        size = os.fstat(self._file.fileno()).st_size
        if self.compressed:
            position = size
        elif size < position:
            return -1
        resume_at, value = self._file.tell(), 0
        head = min(position, _CHECKED_BYTES)
        for start, end in ((0, head), (max(head, position - _CHECKED_BYTES), position)):
            self._file.seek(start)
            for at in range(start, end, _BLOCK):
                value = zlib.crc32(self._file.read(min(_BLOCK, end - at)), value)
        self._file.seek(resume_at)
        return value

    def lines(self, position: int) -> Iterator[tuple[bytes | None, int]]:
        """Each line from ``position`` on, with its size. One that is over the limit comes as None."""
        if not self.compressed:
            yield from _lines(self._file, position)
            return
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        try:
            self._file.seek(0)
            with zstd.ZstdFile(self._file) as unpacked:
                yield from _lines(unpacked, position)  # type: ignore[arg-type,unused-ignore]
        except (zstd.ZstdError, EOFError) as error:
            raise OSError(f"it can't be unpacked: {error}") from error


def _lines(file: IO[bytes], position: int) -> Iterator[tuple[bytes | None, int]]:
    file.seek(position)
    while line := file.readline(MAX_LINE_BYTES + 1):
        size = len(line)
        if size <= MAX_LINE_BYTES:
            yield line, size
            continue
        while not line.endswith(b"\n") and (line := file.readline(_BLOCK)):
            size += len(line)
        yield None, size
