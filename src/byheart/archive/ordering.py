"""Putting a conversation's messages in order."""

from byheart.archive.store import Archive


def renumber(archive: Archive, ordered_ids: list[int]) -> dict[int, int]:
    """Messages count in the order of their ids, so all from the first that is out of order get new ones."""
    first = next((at for at in range(1, len(ordered_ids)) if ordered_ids[at] < ordered_ids[at - 1]), None)
    if first is None:
        return {}
    (last_id,) = archive.db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'message'").fetchone()
    moved = {row_id: last_id + step for step, row_id in enumerate(ordered_ids[first:], 1)}
    archive.db.executemany("UPDATE message SET id = ?2 WHERE id = ?1", moved.items())
    archive.db.execute("UPDATE sqlite_sequence SET seq = ? WHERE name = 'message'", (last_id + len(moved),))
    return moved
