"""What the agents wrote in their own memory files."""

from collections.abc import Iterable

from byheart.archive.store import Archive
from byheart.model import AgentMemory, StoredMemory


def replace(
    archive: Archive, key: str, agent: str, file: str, time: int, passages: Iterable[AgentMemory]
) -> None:
    archive.db.execute("DELETE FROM agent_memory WHERE source_key = ?", (key,))
    archive.db.executemany(
        "INSERT INTO agent_memory VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 1)",
        [(key, agent, file, time, each.folder, each.topic, each.description, each.text) for each in passages],
    )


def retire_all_but(archive: Archive, agent: str, keys: set[str]) -> None:
    """A memory that the agent deleted was withdrawn: it stays in the archive, but off the cards."""
    query = "SELECT DISTINCT source_key FROM agent_memory WHERE agent = ? AND current"
    for (key,) in archive.db.execute(query, (agent,)).fetchall():
        if key not in keys:
            archive.db.execute("UPDATE agent_memory SET current = 0 WHERE source_key = ?", (key,))
            archive.db.execute("DELETE FROM source WHERE key = ?", (key,))


def current(archive: Archive) -> list[StoredMemory]:
    """Newest first, each cut to a length that every refresh can afford to read."""
    rows = archive.db.execute(
        """SELECT agent, file, time, folder, topic, description, substr(text, 1, 20000)
           FROM agent_memory WHERE current ORDER BY time DESC, file, id"""
    )
    return list(map(StoredMemory._make, rows))
