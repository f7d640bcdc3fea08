"""What the owner's page lists. Each query reads one page's worth, however large the memory is."""

import time
from typing import NamedTuple

from byheart.api.reader import Reader
from byheart.index.reader import CardRow, View
from byheart.locations import Locations
from byheart.model import Episode, Problem
from byheart.pipeline import notices
from byheart.search.history import ALWAYS
from byheart.text.spelling import name_key

_SHORTEST_SPAN = 30 * 86_400_000


class Activity(NamedTuple):
    """How many conversations an agent had in one part of a span."""

    bucket: int
    agent: str
    conversations: int


def entities(view: View, span: tuple[int, int] | None, name: str, offset: int, most: int) -> list[CardRow]:
    """One page of the entities whose name holds ``name``; with ``span``, of those that were worked on in it."""
    conditions = ["1"]
    values: list[object] = []
    if span:
        start, end = span
        worked = "EXISTS (SELECT 1 FROM verdict WHERE verdict.uid = entity.uid AND time >= ? AND time < ?)"
        conditions.append(f"touched >= ? AND (touched < ? OR {worked})")
        values += [max(start, 1), end, start, end]
    key = name_key(name[:200])
    if key:
        conditions.append("id IN (SELECT entity FROM name WHERE instr(key, ?))")
        values.append(key)
    return view.page(" AND ".join(conditions), values, offset, most)


def extent(view: View, uids: list[str], span: tuple[int, int] | None) -> tuple[int, int]:
    """The span for a timeline: an open end is closed at the first work, or now."""
    start, end = span or ALWAYS
    if end == ALWAYS[1]:
        end = int(time.time() * 1000)
    if not start:
        start = end - _SHORTEST_SPAN
        for uid in uids:
            (first,) = view.db.execute(
                "SELECT min(time) FROM verdict WHERE uid = ? AND time > 1", (uid,)
            ).fetchone()
            start = min(start, first or start)
    return start, max(end, start + 1)


def activity(view: View, uid: str, span: tuple[int, int], buckets: int) -> list[Activity]:
    """Count each agent's conversations on an entity in each of so many equal parts of the span."""
    query = """SELECT (time - :start) * :buckets / (:end - :start), agent, count(*) FROM verdict
               WHERE uid = :uid AND time >= :start AND time < :end AND agent != '' GROUP BY 1, 2"""
    start, end = span
    rows = view.db.execute(query, {"uid": uid, "start": start, "end": end, "buckets": buckets})
    return [Activity._make(row) for row in rows]


def episodes(reader: Reader, view: View, uid: str, offset: int, most: int) -> list[Episode]:
    """One page of an entity's conversations, newest first."""
    query = (
        "SELECT conversation FROM verdict WHERE uid = ? AND agent != '' ORDER BY time DESC LIMIT ? OFFSET ?"
    )
    rows = view.db.execute(query, (uid, most, offset)).fetchall()
    with reader.history(view) as history:
        found = [history.episode(conversation_id) for (conversation_id,) in rows]
    return [episode for episode in found if episode]


def open_problems(locations: Locations, card: CardRow | None = None) -> list[Problem]:
    """What the last refresh asks the owner to put right: everything, or what is in the files behind one card."""
    problems = notices.load(locations)
    if not card:
        return problems
    return [problem for problem in problems if problem.path in card.details.sources]
