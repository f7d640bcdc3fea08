"""How far each of the agents' files has been read."""

from typing import NamedTuple

from byheart.archive.store import Archive


class Source(NamedTuple):
    key: str  # a digest of the path, which is stored only redacted
    path: str
    stamp: str = ""  # of the file when it was read to its end
    position: int = 0
    checksum: int = 0
    state: str = ""
    skipped_under: str = ""
    bad_lines: int = 0
    error: str = ""


def load(archive: Archive) -> dict[str, Source]:
    return {row[0]: Source._make(row) for row in archive.db.execute("SELECT * FROM source")}


def save(archive: Archive, source: Source) -> None:
    archive.db.execute("REPLACE INTO source VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", source)
