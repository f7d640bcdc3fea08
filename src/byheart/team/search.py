"""Searching a team's rows by their words. The database finds the rows, and they are weighed here."""

from typing import NamedTuple

from byheart.index.library_rows import Row
from byheart.library.rows import date_of
from byheart.model import noon, subjects_of
from byheart.search.documents import row_text
from byheart.search.query import parse
from byheart.search.ranking import gain, rarity
from byheart.search.searching import Passage
from byheart.team.queries import TeamQueries
from byheart.text.terms import terms

_MOST_WEIGHED = 200  # rows
# The library isn't counted for each search, so ranking takes these for its size and for a row's usual length.
_ASSUMED_ROWS = 10 * _MOST_WEIGHED
_ASSUMED_TERMS = 60


class Hit(NamedTuple):
    passage: Passage
    row: Row


def query_terms(text: str) -> list[str]:
    return list(parse(text, frozenset()).weights)


def search(queries: TeamQueries, wanted: list[str]) -> list[Hit]:
    """The rows that have some of the ``wanted`` terms, best first."""
    rows = queries.with_terms(wanted, _MOST_WEIGHED)
    terms_of_rows = [terms(row_text(row.fields)) for row in rows]
    weights = {}
    for term in wanted:
        rows_with_it = sum(term in row_terms for row_terms in terms_of_rows)
        weights[term] = rarity(rows_with_it, _ASSUMED_ROWS)
    hits = [
        Hit(_passage(row, _score(row_terms, weights)), row)
        for row, row_terms in zip(rows, terms_of_rows, strict=True)
    ]
    return sorted(hits, key=lambda hit: -hit.passage.score)


def _score(row_terms: list[str], weights: dict[str, float]) -> float:
    return sum(
        weight * gain(row_terms.count(term), len(row_terms), _ASSUMED_TERMS)
        for term, weight in weights.items()
        if term in row_terms
    )


def _passage(row: Row, score: float) -> Passage:
    date = date_of(row.fields)
    project = row.fields.get("name") or next(filter(None, subjects_of(row.fields)), "")
    return Passage(
        kind="manifest",
        agent=row.agent,
        session_id="",
        project=project,
        time=noon(date) if date else 0,
        text=row_text(row.fields),
        score=score,
        source=row.agent,
    )
