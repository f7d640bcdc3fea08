"""Searching what isn't a conversation: the owner's notes, the agents' memory files and the library's rows."""

import heapq
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from byheart.index import library_rows
from byheart.index.reader import View
from byheart.locations import digest
from byheart.model import Document, noon, subjects_of
from byheart.search.query import Query
from byheart.search.ranking import gain, rarity
from byheart.search.terms import terms
from byheart.text.spelling import name_key

if TYPE_CHECKING:
    from byheart.index.writer import IndexUpdate

# In the index's "passage" table, a row of the library has its own id, and a document its id plus this.
DOCUMENT = 1 << 40
_MOST_PLACES = 3000
_MOST_WEIGHED = 200
_USUAL_LENGTH = 60
_WEIGHT = 1.6  # a message also scores by what is around it


class Found(NamedTuple):
    kind: str  # "note", "memory" or "manifest"
    agent: str
    source: str
    uids: list[str]  # of what it is about
    time: int
    text: str
    score: float
    coverage: float


def row_text(fields: dict[str, Any]) -> str:
    heading = ", ".join(
        (
            *([fields["name"]] if "name" in fields else fields.get("project_focus", ())),
            *fields.get("aliases", ()),
        )
    )
    body = [
        fields.get("summary"),
        fields.get("text"),
        *fields.get("key_actions", ()),
        *fields.get("files_touched", ()),
    ]
    return ": ".join(filter(None, (heading, "; ".join(filter(None, body)))))


def passage(text: str) -> str:
    return " ".join(set(terms(text)))


def index(update: "IndexUpdate", wanted: list[Document]) -> None:
    """Make the index's documents these."""
    stored = dict(update.db.execute("SELECT digest, id FROM document"))
    for content, each in {digest(repr(each)): each for each in wanted}.items():
        if not stored.pop(content, None):
            row = (content, *each._replace(entity_id=each.entity_id and digest(each.entity_id)))
            added = (
                update.writable()
                .execute("INSERT INTO document VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
                .lastrowid
            )
            update.db.execute(
                "INSERT INTO passage (rowid, terms) VALUES (? + ?, ?)", (added, DOCUMENT, passage(each.text))
            )
    for gone in stored.values():
        update.writable().execute("DELETE FROM document WHERE id = ?", (gone,))
        update.db.execute("DELETE FROM passage WHERE rowid = ?", (gone + DOCUMENT,))


def search(view: View, query: Query, weights: dict[str, float]) -> Iterator[Found]:
    """Best first. ``weights`` are the terms' in the archive, so that the scores compare."""
    (total,) = view.db.execute(
        "SELECT (SELECT coalesce(max(id), 0) FROM manifest_row) + count(*) FROM document"
    ).fetchone()
    rough: dict[int, float] = {}
    weights = dict(weights)
    select = "SELECT json_group_array(rowid) FROM (SELECT rowid FROM passage WHERE passage MATCH ? ORDER BY rowid DESC LIMIT ?)"
    for term, weight in query.weights.items() if total else ():
        found = json.loads(view.db.execute(select, (f'"{term}"', _MOST_PLACES)).fetchone()[0])
        here = weight * rarity(len(found), total)
        weights[term] = min(weights[term], max(here, weights[term] / 2)) if term in weights else here
        for each in found:
            rough[each] = rough.get(each, 0) + weights[term]
    if len(rough) >= _MOST_PLACES:  # a list was cut short, perhaps of the very row that has every term
        found = json.loads(
            view.db.execute(
                select, (" ".join(f'"{term}"' for term in query.weights), _MOST_WEIGHED)
            ).fetchone()[0]
        )
        rough |= dict.fromkeys(found, sum(weights.values()))
    weighed = []
    for each in filter(
        None, (_load(view, each) for each in heapq.nlargest(_MOST_WEIGHED, rough, key=rough.__getitem__))
    ):
        own = terms(each.text)
        if has := weights.keys() & set(own):
            score = sum(weights[term] * gain(own.count(term), len(own), _USUAL_LENGTH) for term in has)
            weighed.append(
                each._replace(
                    score=_WEIGHT * score,
                    coverage=sum(map(query.telling.__getitem__, has)) / sum(query.telling.values()),
                )
            )
    return iter(sorted(weighed, key=lambda each: -each.score))


def _load(view: View, passage_id: int) -> Found | None:
    screen = view.privacy_filter()
    if passage_id >= DOCUMENT:
        query = "SELECT kind, agent, source, uid, time, text, level, isolated FROM document WHERE id = ?"
        kind, agent, source, uid, time, text, level, group = view.db.execute(
            query, (passage_id - DOCUMENT,)
        ).fetchone()
        visible = view.audience.sees(level, group)
        return (
            Found(kind, agent, screen.mask(source), [uid], time, screen.mask(text), 0, 0) if visible else None
        )
    for row in library_rows.visible(view, library_rows.select(view.db, "r.id = ?", passage_id)):
        fields = row.fields
        names = [fields.get("name", ""), *subjects_of(fields)]
        uids = [card.uid for name in names[:4] if name for card in view.named(name_key(name))]
        date = fields.get("date") or fields.get("last_touched")
        return Found(
            "manifest",
            row.agent,
            screen.mask(row.path),
            uids,
            noon(date) if date else 0,
            row_text(fields),
            0,
            0,
        )
    return None
