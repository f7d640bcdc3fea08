"""What the archive keeps of the agents' files: how far each was read, and what their memory files say."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from byheart.archive import future
from byheart.archive.store import Archive
from byheart.model import AgentMemory, StoredMemory


class Source(NamedTuple):
    """How far one transcript or memory file has been read."""

    key: str  # a digest of the path, which is stored only redacted
    path: str
    stamp: str = ""  # of the file when it was read to its end
    position: int = 0
    checksum: int = 0  # of what lies before the position
    state: str = ""  # what is needed to go on from there
    skipped_under: str = ""  # a digest of the exclusions that kept part of it out, if any did
    bad_lines: int = 0
    error: str = ""
    read_by: str = ""  # a digest of the code that read it


def load_source(archive: Archive, key: str) -> Source | None:
    row = archive.db.execute("SELECT * FROM source WHERE key = ?", (key,)).fetchone()
    return Source._make(row) if row else None


def save_source(archive: Archive, source: Source) -> None:
    archive.db.execute("REPLACE INTO source VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", source)


def read_all_again(archive: Archive) -> None:
    """Have the next import read the files from their start. That stores nothing twice.

    One that an exclusion has stopped stays as it is: its folder may have gone, and no longer show why.
    """
    archive.db.execute("DELETE FROM source WHERE path != '' OR skipped_under = ''")


def settled_stamps(
    archive: Archive, keys: list[str], exclusions: str, readers: Iterable[str]
) -> dict[str, str]:
    """By key, the stamp of each of these files that needn't be read again while it keeps that stamp.

    One of these versions of a reader must have read it, unless it was kept out as a whole.
    """
    query = """SELECT key, stamp FROM source WHERE key IN (SELECT value FROM json_each(?))
               AND error = '' AND skipped_under IN ('', ?)
               AND (read_by IN (SELECT value FROM json_each(?)) OR (path = '' AND skipped_under != ''))"""
    return dict(archive.db.execute(query, (json.dumps(keys), exclusions, json.dumps(list(readers)))))


def sources_with_bad_lines(archive: Archive) -> list[Source]:
    rows = archive.db.execute("SELECT * FROM source WHERE bad_lines AND error = ''")
    return [Source._make(row) for row in rows]


def replace_memories(
    archive: Archive, source: Source, agent: str, time: int, passages: Iterable[AgentMemory]
) -> None:
    """Store a memory file's passages in place of its earlier ones."""
    archive.db.execute("DELETE FROM agent_memory WHERE source_key = ?", (source.key,))
    rows = [
        (
            source.key,
            agent,
            source.path,
            time,
            passage.folder,
            passage.topic,
            passage.description,
            passage.text,
            passage.session_id,
        )
        for passage in passages
    ]
    archive.db.executemany("INSERT INTO agent_memory VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 1, ?)", rows)


def retire_memories(archive: Archive, agent: str, present_keys: set[str]) -> None:
    """Take the memories whose files are gone off the cards. They stay in the archive."""
    query = "SELECT DISTINCT source_key FROM agent_memory WHERE agent = ? AND current"
    for (key,) in archive.db.execute(query, (agent,)).fetchall():
        if key not in present_keys:
            archive.db.execute("UPDATE agent_memory SET current = 0 WHERE source_key = ?", (key,))
            archive.db.execute("DELETE FROM source WHERE key = ?", (key,))


def current_memories(archive: Archive) -> list[StoredMemory]:
    """The memories that aren't retired, newest first, each cut to what every refresh can afford to read.

    A time in the future is given as unknown.
    """
    rows = archive.db.execute(
        """SELECT agent, file, iif(time > ?, 0, time) AS known_time, folder, topic, description,
                  substr(text, 1, 20000), session_id
           FROM agent_memory WHERE current ORDER BY known_time DESC, time DESC, file, id""",
        (future.horizon(),),
    )
    return [StoredMemory._make(row) for row in rows]
