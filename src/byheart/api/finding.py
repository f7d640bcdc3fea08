"""A search from a person's words for its filters."""

from typing import NamedTuple

from byheart import periods
from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.index.reader import View
from byheart.search.excerpts import Excerpt, Piece, excerpt, highlighted
from byheart.search.history import ALWAYS
from byheart.search.query import Query, parse
from byheart.search.searching import Filters, Passage


class Found(NamedTuple):
    passage: Passage
    excerpt: Excerpt  # the part of it that has the query's words


def filters(
    reader: Reader,
    view: View,
    project: str | None,
    agents: list[str] | None,
    period: str | None,
    file: str | None = None,
) -> Filters:
    """Raises ``ByheartError`` for an unknown project or period."""
    span = span_of(period) if period else ALWAYS
    uids = [card.uid for card in reader.find(view, project)] if project else []
    return Filters(uids, agents or (), span, file or "")


def span_of(period: str) -> tuple[int, int]:
    """Read a period as its start and end in milliseconds. Raises ``ByheartError``."""
    try:
        return periods.parse(period).milliseconds()
    except ValueError as error:
        raise ByheartError(f"{error}.") from None


def find(reader: Reader, view: View, text: str, narrowed: Filters, limit: int) -> tuple[Query, list[Passage]]:
    with reader.history(view) as history, reader.search(history) as search:
        query = search.query(text)
        return query, search.run(query, narrowed, max(limit, 0))


def find_with_excerpts(
    reader: Reader, view: View, text: str, narrowed: Filters, *, limit: int, width: int, skip: int = 0
) -> list[Found]:
    """Find up to ``limit`` passages after the best ``skip``, each with an excerpt of about ``width`` characters."""
    query, passages = find(reader, view, text, narrowed, skip + limit)
    return [Found(passage, excerpt(passage.text, query.weights, width)) for passage in passages[skip:]]


def highlight(texts: list[str], query: str) -> list[list[Piece]]:
    """Cut each text into pieces, of which those that a search for ``query`` would match are marked."""
    wanted = parse(query).weights
    return [highlighted(text, wanted) for text in texts]
