"""Searching and reading past conversations: hits, the latest ones in brief, a handoff, and their own words."""

from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.index.reader import CardRow, View
from byheart.model import Episode
from byheart.search import transcript
from byheart.search.dates import read_period
from byheart.search.excerpts import Excerpt, Piece, best_place, excerpt, highlighted
from byheart.search.handoff import Handoff
from byheart.search.handoff import handoff as choose_handoff
from byheart.search.history import ALWAYS
from byheart.search.query import Query, parse
from byheart.search.searching import Filters, Passage

_FOCUS_WIDTH = 300  # characters
_SHOWN_CHARACTERS = 2000
_LEAD_LINES = 4


class Found(NamedTuple):
    passage: Passage
    excerpt: Excerpt  # the part of it that has the query's words


class Focused(NamedTuple):
    """A message, cut around the part to show."""

    before: str
    shown: list[Piece]
    after: str
    has_hit: bool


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
    if file and file.startswith("~/"):
        file = reader.locations.user_home + file[1:]
    return Filters(uids, agents or (), span, file or "")


def span_of(period: str) -> tuple[int, int]:
    """Read a period as its start and end in milliseconds. Raises ``ByheartError``."""
    try:
        return read_period(period).milliseconds()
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


def in_focus(texts: dict[int, str], query: str) -> dict[int, Focused]:
    """Cut each message, by id, into the part to show, which has the query's words near its start, and the rest."""
    wanted = parse(query).weights
    return {message_id: _focused(text, wanted) for message_id, text in texts.items()}


def _focused(text: str, wanted: Collection[str]) -> Focused:
    place = best_place(text, wanted, _FOCUS_WIDTH) if wanted else None
    start = _lead_in(text, place) if place else 0
    end = len(text)
    if end - start > 2 * _SHOWN_CHARACTERS:
        end = max(text.rfind("\n", start, start + _SHOWN_CHARACTERS), start + _SHOWN_CHARACTERS * 3 // 4)
    before, shown, after = text[:start], text[start:end], text[end:]
    return Focused(before, highlighted(shown, wanted), after, has_hit=place is not None)


def _lead_in(text: str, place: int) -> int:
    """A few lines before a place, or a few sentences if they are long."""
    if place <= _FOCUS_WIDTH and text.count("\n", 0, place) <= 2 * _LEAD_LINES:
        return 0
    earliest = max(place - _FOCUS_WIDTH, 0)
    lines = text[earliest:place].split("\n")
    if len(lines) > 1:
        return place - len("\n".join(lines[1:][-_LEAD_LINES:]))
    return text.find(" ", earliest, place) + 1 or earliest


def recent(reader: Reader, view: View, filters: Filters, limit: int) -> list[Episode]:
    """List the newest conversations that pass the filters."""
    with reader.history(view) as history:
        listed = history.listed(filters.projects, filters.agents, filters.span)
        return list(islice(history.episodes(listed), limit))


def handoff(reader: Reader, view: View, project: CardRow | None, agents: list[str] | None) -> Handoff:
    """Brief someone on a project; without one, on the latest work anywhere. Raises ``ByheartError``."""
    with reader.history(view) as history:
        found = choose_handoff(history, project, agents or ())
    if found:
        return found
    on_project = f" on {project.name}" if project else ""
    from_agent = " from that agent" if agents else ""
    raise ByheartError(f"No work{on_project} is known{from_agent}. See byheart recent.")


def read_page(
    reader: Reader,
    view: View,
    session_id: str,
    *,
    around: int | None,
    offset: int | None,
    limit: int,
    start: int = 0,
    most_characters: int | None = None,
) -> transcript.Page:
    """Open the archive and read one page of a conversation, as ``search.transcript.read`` describes."""
    with reader.history(view) as history:
        return transcript.read(
            history,
            session_id,
            around=around,
            offset=offset,
            limit=limit,
            start=start,
            most_characters=most_characters,
        )
