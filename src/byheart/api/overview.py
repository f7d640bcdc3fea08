"""What the owner's page lists. Each query reads one page's worth, however large the memory is."""

import time

from byheart.index.reader import CardRow, View
from byheart.text.spelling import name_key

_SHORTEST_SPAN = 30 * 86_400_000


def entities(view: View, span: tuple[int, int] | None, name: str, offset: int, most: int) -> list[CardRow]:
    """With ``span``, those that were worked on in it."""
    conditions, values = ["1"], list[object]()
    if span:
        worked = "EXISTS (SELECT 1 FROM verdict WHERE verdict.uid = entity.uid AND time >= ? AND time < ?)"
        conditions.append(f"touched >= ? AND (touched < ? OR {worked})")
        values += [max(span[0], 1), span[1], *span]
    if key := name_key(name[:200]):
        conditions.append("id IN (SELECT entity FROM name WHERE instr(key, ?))")
        values.append(key)
    return view.page(" AND ".join(conditions), values, offset, most)


def extent(view: View, uids: list[str], span: tuple[int, int] | None) -> tuple[int, int]:
    """The span for a timeline: an open end is closed at the first work, or now."""
    firsts = [
        view.db.execute("SELECT min(time) FROM verdict WHERE uid = ? AND time > 1", (uid,)).fetchone()[0]
        for uid in uids
    ]
    now = int(time.time() * 1000)
    end = span[1] if span and span[1] < 1 << 62 else now
    start = span[0] if span and span[0] else min([*filter(None, firsts), end - _SHORTEST_SPAN])
    return start, max(end, start + 1)


def activity(view: View, uid: str, span: tuple[int, int], buckets: int) -> list[tuple[int, str, int]]:
    """How many conversations each agent had in each of so many equal parts of the span."""
    query = """SELECT (time - :start) * :buckets / (:end - :start), agent, count(*) FROM verdict
               WHERE uid = :uid AND time >= :start AND time < :end AND agent != '' GROUP BY 1, 2"""
    return view.db.execute(
        query, {"uid": uid, "start": span[0], "end": span[1], "buckets": buckets}
    ).fetchall()


def conversations_of(view: View, uid: str, offset: int, most: int) -> list[int]:
    query = (
        "SELECT conversation FROM verdict WHERE uid = ? AND agent != '' ORDER BY time DESC LIMIT ? OFFSET ?"
    )
    return [each for (each,) in view.db.execute(query, (uid, most, offset))]
