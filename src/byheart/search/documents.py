"""Searching what isn't a conversation: the owner's notes, the agents' memory files and the library's rows.

Their terms are in the hot index's table "passage".
"""

import heapq
import json
from collections import Counter
from typing import TYPE_CHECKING, Any, NamedTuple

from byheart.index import library_rows
from byheart.index.reader import View
from byheart.locations import digest
from byheart.model import Document, noon, subjects_of
from byheart.search.postings import all_of
from byheart.search.query import Query
from byheart.search.ranking import gain, rarity
from byheart.text.spelling import name_key
from byheart.text.terms import terms

if TYPE_CHECKING:
    from byheart.index.writer import IndexUpdate

# In "passage", a row of the library has its own id, and a document its id plus this.
_DOCUMENT_IDS = 1 << 40
_MOST_FOR_A_TERM = 3000
_MOST_WEIGHED = 200
_MOST_SUBJECTS = 4
_USUAL_LENGTH = 60  # in terms
_WEIGHT = 1.6  # to compare with a message, which also scores by what is around it


class Found(NamedTuple):
    """A document or a row of the library, masked."""

    kind: str  # "note", "memory" or "manifest"
    agent: str
    source: str
    uids: list[str]  # of what it is about
    time: int
    text: str
    score: float = 0
    coverage: float = 0


# Indexing.


def row_text(fields: dict[str, Any]) -> str:
    """A manifest's row as one line of text: what it is about, and what it says."""
    names = [fields["name"]] if "name" in fields else list(fields.get("project_focus", ()))
    names += fields.get("aliases", ())
    said = [fields.get("summary"), fields.get("text")]
    said += fields.get("key_actions", ())
    said += fields.get("files_touched", ())
    heading = ", ".join(names)
    body = "; ".join(filter(None, said))
    return ": ".join(filter(None, (heading, body)))


def passage_terms(text: str) -> str:
    """What the table "passage" holds for a text."""
    return " ".join(dict.fromkeys(terms(text)))


def index(update: "IndexUpdate", wanted: list[Document]) -> None:
    """Make the index's documents these, writing only what has changed."""
    stored = dict(update.db.execute("SELECT digest, id FROM document"))
    by_digest = {digest(repr(document)): document for document in wanted}
    for content, document in by_digest.items():
        if content not in stored:
            _add(update, content, document)
    for content, document_id in stored.items():
        if content not in by_digest:
            db = update.writable()
            db.execute("DELETE FROM document WHERE id = ?", (document_id,))
            db.execute("DELETE FROM passage WHERE rowid = ?", (document_id + _DOCUMENT_IDS,))


def _add(update: "IndexUpdate", content: str, document: Document) -> None:
    uid = digest(document.entity_id) if document.entity_id else ""
    db = update.writable()
    added = db.execute(
        """INSERT INTO document (digest, kind, agent, source, uid, time, text, level, isolated)
           VALUES (:digest, :kind, :agent, :source, :uid, :time, :text, :visibility, :group)""",
        document._asdict() | {"digest": content, "uid": uid},
    )
    db.execute(
        "INSERT INTO passage (rowid, terms) VALUES (? + ?, ?)",
        (added.lastrowid, _DOCUMENT_IDS, passage_terms(document.text)),
    )


# Searching.


def search(view: View, query: Query, archive_weights: dict[str, float]) -> list[Found]:
    """What fits the query, best first. The terms' weights in the archive make the scores comparable with its."""
    query_total = "SELECT (SELECT coalesce(max(id), 0) FROM manifest_row) + count(*) FROM document"
    (total,) = view.db.execute(query_total).fetchone()
    if not total:
        return []
    having = {term: _passages_with(view, [term], _MOST_FOR_A_TERM) for term in query.weights}
    weights = {}
    for term, weight in query.weights.items():
        weights[term] = weight * rarity(len(having[term]), total)
        if term in archive_weights:
            in_archive = archive_weights[term]
            weights[term] = min(max(weights[term], in_archive / 2), in_archive)
    scored = []
    for passage_id in _likeliest_passages(view, having, weights):
        found = _load(view, passage_id)
        if found:
            scored.append(_with_score(found, query, weights))
    return sorted(filter(None, scored), key=lambda found: -found.score)


def _passages_with(view: View, wanted: list[str], most: int) -> list[int]:
    """The ids of the latest passages that have all these terms."""
    query = """SELECT json_group_array(rowid)
               FROM (SELECT rowid FROM passage WHERE passage MATCH ? ORDER BY rowid DESC LIMIT ?)"""
    (listed,) = view.db.execute(query, (all_of(wanted), most)).fetchone()
    return list(json.loads(listed))


def _likeliest_passages(view: View, having: dict[str, list[int]], weights: dict[str, float]) -> list[int]:
    """The ids of the passages with the most weight of terms. ``having`` lists those that have each term."""
    rough: dict[int, float] = {}
    for term, passage_ids in having.items():
        weight = weights[term]
        for passage_id in passage_ids:
            rough[passage_id] = rough.get(passage_id, 0) + weight
    if len(rough) >= _MOST_FOR_A_TERM:  # a list was cut short, perhaps of the very row that has every term
        with_all = _passages_with(view, list(weights), _MOST_WEIGHED)
        rough |= dict.fromkeys(with_all, sum(weights.values()))
    return heapq.nlargest(_MOST_WEIGHED, rough, key=rough.__getitem__)


def _with_score(found: Found, query: Query, weights: dict[str, float]) -> Found | None:
    """None if masking has left it no term of the query."""
    own_terms = terms(found.text)
    counts = Counter(own_terms)
    shared = [term for term in weights if term in counts]  # in order, so that sums always round alike
    if not shared:
        return None
    score = sum(weights[term] * gain(counts[term], len(own_terms), _USUAL_LENGTH) for term in shared)
    covered = sum(query.telling[term] for term in shared)
    return found._replace(score=_WEIGHT * score, coverage=covered / sum(query.telling.values()))


def _load(view: View, passage_id: int) -> Found | None:
    """None if it may not be seen."""
    if passage_id >= _DOCUMENT_IDS:
        return _load_document(view, passage_id - _DOCUMENT_IDS)
    return _load_row(view, passage_id)


def _load_document(view: View, document_id: int) -> Found | None:
    query = "SELECT kind, agent, source, uid, time, text, level, isolated FROM document WHERE id = ?"
    kind, agent, source, uid, time, text, level, group = view.db.execute(query, (document_id,)).fetchone()
    if not view.audience.sees(level, group):
        return None
    privacy = view.privacy_filter()
    return Found(kind, agent, privacy.mask(source), [uid], time, privacy.mask(text))


def _load_row(view: View, row_id: int) -> Found | None:
    rows = library_rows.select(view.db, "r.id = ?", row_id)
    row = next(library_rows.visible(view, rows), None)
    if row is None:
        return None
    names = [row.fields.get("name", ""), *subjects_of(row.fields)][:_MOST_SUBJECTS]
    date = row.fields.get("date") or row.fields.get("last_touched")
    return Found(
        kind="manifest",
        agent=row.agent,
        source=view.privacy_filter().mask(row.path),
        uids=[card.uid for name in names if name for card in view.named(name_key(name))],
        time=noon(date) if date else 0,
        text=row_text(row.fields),
    )
