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


def settled(archive: Archive, exclusions: str = "") -> dict[str, str]:
    """The stamp of each file that needn't be read again while it keeps that stamp."""
    query = "SELECT key, stamp FROM source WHERE error = '' AND skipped_under IN ('', ?)"
    return dict(archive.db.execute(query, (exclusions,)))


def load(archive: Archive, key: str) -> Source | None:
    row = archive.db.execute("SELECT * FROM source WHERE key = ?", (key,)).fetchone()
    return Source._make(row) if row else None


def with_bad_lines(archive: Archive) -> list[Source]:
    return list(map(Source._make, archive.db.execute("SELECT * FROM source WHERE bad_lines AND error = ''")))


def save(archive: Archive, source: Source) -> None:
    archive.db.execute("REPLACE INTO source VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", source)
