"""What the owner's page lists. It reads one page's worth of entities, however large the library is."""

import json
import time
from collections import Counter
from typing import NamedTuple

from byheart.api.reader import Reader
from byheart.archive import days
from byheart.index.reader import CardRow, View
from byheart.locations import Locations, digest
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


def entities(
    reader: Reader, view: View, span: tuple[int, int] | None, name: str, offset: int, most: int
) -> list[CardRow]:
    """One page of the entities whose name holds ``name``; with ``span``, of those that were worked on in it."""
    conditions = ["1"]
    values: list[object] = []
    if span:
        start, end = span
        with reader.history(view) as history:
            conversation_ids = [listed.id for listed in history.listed(span=span)]
        worked = "SELECT uid FROM verdict WHERE conversation IN (SELECT value FROM json_each(?))"
        conditions.append(f"(touched >= ? AND touched < ? OR uid IN ({worked}))")
        values += [start, end, json.dumps(conversation_ids)]
    key = name_key(name[:200])
    if key:
        conditions.append("id IN (SELECT entity FROM name WHERE instr(key, ?))")
        values.append(key)
    return view.page(" AND ".join(conditions), values, offset, most)


def extent(reader: Reader, view: View, uids: list[str], span: tuple[int, int] | None) -> tuple[int, int]:
    """The span for a timeline: an open end is closed at the first work, or now."""
    start, end = span or ALWAYS
    if end == ALWAYS[1]:
        end = int(time.time() * 1000)
    if start <= 1:
        start = end - _SHORTEST_SPAN
        with reader.history(view) as history:
            for uid in uids:
                first = days.first_time(history.archive, _agents_by_conversation(view, uid))
                start = min(start, first or start)
    return start, max(end, start + 1)


def activity(reader: Reader, view: View, uid: str, span: tuple[int, int], buckets: int) -> list[Activity]:
    """Count each agent's conversations on an entity in each of so many equal parts of the span."""
    agents = _agents_by_conversation(view, uid)
    with reader.history(view) as history:
        parts = days.parts_with_messages(history.archive, agents, span, buckets)
    counts = Counter((bucket, agents[conversation_id]) for conversation_id, bucket in parts)
    return [Activity(bucket, agent, count) for (bucket, agent), count in sorted(counts.items())]


def _agents_by_conversation(view: View, uid: str) -> dict[int, str]:
    """The conversations that the user had on an entity."""
    return dict(
        view.db.execute("SELECT conversation, agent FROM verdict WHERE uid = ? AND agent != ''", (uid,))
    )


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


def why_unknown(view: View, uid: str) -> str:
    """Say what has become of an entity that an older page showed."""
    for whole in view.local_cards():
        for part in whole.details.merged:
            if part.id and digest(part.id) == uid:
                return f"{part.name} has been merged into {whole.name} since that page was shown."
    return "That is no longer known. It has been forgotten, excluded, renamed or moved since that page was shown."


def is_empty(view: View) -> bool:
    """Whether the memory holds nothing at all."""
    return not (view.last_message_id() or view.page("1", [], 0, 1))
