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
    """An open transcript, plain or compressed. Raises ``OSError`` if it can't be read or unpacked."""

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
        """A checksum of what lies before ``position``. If that is unchanged, the file was only appended to."""
        size = os.fstat(self._file.fileno()).st_size
        if self.compressed:
            position = size  # a position counts unpacked bytes, and says nothing about these
        elif size < position:
            return -1
        head_end = min(position, _CHECKED_BYTES)
        tail_start = max(head_end, position - _CHECKED_BYTES)
        reading_at = self._file.tell()
        checksum = self._extend_checksum(0, 0, head_end)
        checksum = self._extend_checksum(checksum, tail_start, position)
        self._file.seek(reading_at)
        return checksum

    def lines(self, position: int) -> Iterator[tuple[bytes | None, int]]:
        """Each line from ``position`` on, with its size. One that is over the limit comes as None."""
        if self.compressed:
            return self._unpacked_lines(position)
        return _lines(self._file, position)

    def _extend_checksum(self, checksum: int, start: int, end: int) -> int:
        self._file.seek(start)
        for offset in range(start, end, _BLOCK):
            block = self._file.read(min(_BLOCK, end - offset))
            checksum = zlib.crc32(block, checksum)
        return checksum

    def _unpacked_lines(self, position: int) -> Iterator[tuple[bytes | None, int]]:
        # Imported here because few imports meet a compressed file.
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
        if len(line) <= MAX_LINE_BYTES:
            yield line, len(line)
        elif line.endswith(b"\n"):
            yield None, len(line)
        else:
            yield None, len(line) + _skip_rest_of_line(file)


def _skip_rest_of_line(file: IO[bytes]) -> int:
    """Read past the next newline, without keeping what is read. Returns how many bytes that was."""
    skipped = 0
    while block := file.readline(_BLOCK):
        skipped += len(block)
        if block.endswith(b"\n"):
            break
    return skipped
