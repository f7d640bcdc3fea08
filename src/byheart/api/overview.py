"""What the owner's page lists. Each query reads one page's worth, however large the memory is."""

import re
import time
from typing import NamedTuple

from byheart.index.reader import CardRow, View
from byheart.library.folder import SUFFIXES
from byheart.model import OWNERS_NOTE
from byheart.text.spelling import name_key

_SHORTEST_SPAN = 30 * 86_400_000


class Line(NamedTuple):
    text: str
    source: str
    session_id: str = ""  # if it is from a conversation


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


def sourced_lines(card: CardRow) -> list[Line]:
    """The card's lines, each with where it is from."""
    sources, lines = list(card.details.sources), []
    talk = next(
        (found for each in sources if (found := re.fullmatch(r"(.+) conversation (\S+)", each))), None
    )
    for text in card.text.split("\n"):
        label = text.partition(":")[0]
        said = (
            re.search(r' \(([^"]*?)(?:, [\d-]{10})?\)$', text) if label in ("What", "Note", "Fact") else None
        )
        if said:
            lines.append(Line(text, "a remembered fact" if label == "Fact" else _file_of(said[1], sources)))
        elif text.startswith(("Last conversation", "- ")):
            lines.append(
                Line(text, f"{talk[1]} conversation", talk[2])
                if talk
                else Line(text, _file_of("manifest", sources))
            )
        elif label == "Milestones":
            lines.append(
                Line(text, "git log and conversations" if "git log" in sources else "conversations and logs")
            )
        else:
            lines.append(
                Line(
                    text,
                    {
                        "Where": "the folder",
                        "Elsewhere": "the last sync",
                        "Earlier facts": "remembered facts",
                    }.get(label, "its names, and when it was worked on"),
                )
            )
    return lines


def _file_of(attribution: str, sources: list[str]) -> str:
    if attribution == OWNERS_NOTE:
        fitting = [each for each in sources if "notes/" in each or "overview" in each.lower()]
    elif attribution.endswith("manifest"):
        owner = (
            attribution.rpartition(" ")[2]
            if "'" not in attribution
            else attribution.partition("'")[0].rpartition(" ")[2]
        )
        manifests = [each for each in sources if each.endswith(SUFFIXES)]
        fitting = [each for each in manifests if f"/{owner}." in each] or manifests
    else:
        fitting = [
            each
            for each in sources
            if each.endswith(f"/{attribution}") or ("memory" in attribution and "/memor" in each)
        ]
    return fitting[0] if len(fitting) == 1 else attribution
