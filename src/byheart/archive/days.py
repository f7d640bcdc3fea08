"""When a conversation went on: at the times of its messages, and not in the pauses between them."""

import json
from collections.abc import Collection

from byheart.archive import future
from byheart.archive.store import Archive

_AMONG = "id IN (SELECT value FROM json_each(?))"

# In SQL, whether a row of "conversation" counts in a span. Messages are read only if it reaches over both ends.
IN_SPAN = f"""CASE
    WHEN :since = 0 THEN 1
    WHEN ended > :horizon AND {future.LATEST_END} BETWEEN :since AND :end - 1 THEN 1
    WHEN ended < :since OR started >= :end OR :since >= :end THEN 0
    WHEN started >= :since OR ended < :end THEN 1
    ELSE EXISTS (SELECT 1 FROM message
                 WHERE message.conversation_id = conversation.id AND message.time BETWEEN :since AND :end - 1)
END"""


def parameters(since: int, until: int) -> dict[str, int]:
    """What ``IN_SPAN`` needs. A ``since`` of 0 asks for no period. A message from the future is in none yet."""
    horizon = future.horizon()
    return {"since": since, "horizon": horizon, "end": min(until, horizon + 1)}


def first_time(archive: Archive, conversation_ids: Collection[int]) -> int:
    """When the first of these conversations began; 0 if that is unknown."""
    query = f"SELECT min(started) FROM conversation WHERE started > 0 AND {_AMONG}"
    (first,) = archive.db.execute(query, (json.dumps(list(conversation_ids)),)).fetchone()
    return future.or_unknown(first or 0)


def parts_with_messages(
    archive: Archive, conversation_ids: Collection[int], span: tuple[int, int], parts: int
) -> set[tuple[int, int]]:
    """Cut a span into equal parts. Returns each conversation's id with the number of each part that it counts in."""
    start, end = span
    horizon = future.horizon()

    def part_of(time: int) -> int:
        return (time - start) * parts // (end - start)

    query = f"SELECT id, started, ended, {future.LATEST_END} FROM conversation WHERE {_AMONG}"
    rows = archive.db.execute(query, (json.dumps(list(conversation_ids)),)).fetchall()
    found = set()
    for conversation_id, started, ended, latest_end in rows:
        times = [started, ended, min(ended, latest_end)]
        if ended >= start and started < end and part_of(ended) != part_of(started):
            query = "SELECT time FROM message WHERE conversation_id = ?"
            times += [time for (time,) in archive.db.execute(query, (conversation_id,))]
        for time in times:
            if 0 < time <= horizon and start <= time < end:
                found.add((conversation_id, part_of(time)))
    return found
