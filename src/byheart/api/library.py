"""Reading the memory as an L5 library: entities with each agent's account, sessions, notes and manifests.

The rows are in JSON, as the library's tools give them.
"""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice
from typing import Any, NamedTuple

from byheart import periods
from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.index import library_rows
from byheart.index.reader import CardRow, View
from byheart.library import listings, lookup
from byheart.library.export_rows import session_row
from byheart.library.listings import Item, Listing, Page
from byheart.library.lookup import as_match, on_topic
from byheart.manifest.limits import most_items
from byheart.manifest.rows import ENTITIES, SESSIONS
from byheart.manifest.values import SPEC_VERSION, now
from byheart.text.spelling import name_key

_RECENT_DAYS = 14
_MOST_MATCHES = 20
_MOST_SESSIONS = 20  # in a summary

JsonRow = dict[str, Any]


class PageRequest(NamedTuple):
    since: str  # a period, whose first day counts; empty if none was given
    agent: str  # empty for all
    size: int
    cursor: str | None

    def first_day(self) -> str:
        """Read ``since`` as an ISO day, or as "". Raises ``ByheartError``."""
        if not self.since:
            return ""
        try:
            return periods.parse(self.since).first.isoformat()
        except ValueError as error:
            raise ByheartError(f"since: {error}") from None


class ProjectSummary(NamedTuple):
    """The fields are the keys of ``get_cross_agent_summary``'s result."""

    agents: list[str]
    recent_sessions: list[JsonRow]
    entities: list[JsonRow]


def entities_called(view: View, name: str, *, with_cards: bool) -> list[JsonRow]:
    """Find entities by a name or an alias, each with what every agent says of it."""
    rows = []
    for card in _cards_called(view, name):
        row = as_match(card)
        if with_cards:
            row["card"] = card.text
        rows.append(row)
    return rows


def entities_on_topic(view: View, topic: str, agent: str) -> list[JsonRow]:
    """Find the entities on a topic that one agent knows. An id without a machine stands for it on any."""
    known = (card for card in on_topic(view, topic) if _is_known_to(card, agent.strip()))
    return [as_match(card) for card in islice(known, _MOST_MATCHES)]


def project_summary(reader: Reader, view: View, project: str) -> ProjectSummary:
    cards = _cards_called(view, project)
    with reader.history(view) as history:
        return summarise(cards, listings.project_sessions(history, project, cards))


def summarise(cards: list[CardRow], sessions: Iterator[Item]) -> ProjectSummary:
    """Sum a project up from its cards, and from its sessions, which come newest first."""
    recent = [session.load() for session in islice(sessions, _MOST_SESSIONS)]
    agents = {agent for card in cards for agent in card.details.agents}
    agents.update(session["agent"] for session in recent)
    return ProjectSummary(sorted(agents), recent, [as_match(card) for card in cards])


def recent_sessions(reader: Reader, view: View, request: PageRequest) -> Page:
    """List one page of the archive's conversations and the library's sessions."""
    with reader.history(view) as history:
        return sessions_page(lambda since: listings.sessions(history, since, request.agent), request)


def sessions_page(sessions: Listing, request: PageRequest) -> Page:
    """Cut a page from a listing of sessions. Without ``since``, it is of the last two weeks."""
    two_weeks_ago = date.today() - timedelta(days=_RECENT_DAYS)
    page = listings.page(
        sessions, request.first_day() or two_weeks_ago.isoformat(), request.size, request.cursor
    )
    if page.items or request.since:
        return page
    # After a holiday, the latest work is still the answer.
    return listings.page(sessions, "", request.size, request.cursor)


def recent_notes(view: View, request: PageRequest) -> Page:
    """List one page of the library's notes."""
    return notes_page(lambda since: listings.notes(view, since, request.agent), request)


def notes_page(notes: Listing, request: PageRequest) -> Page:
    return listings.page(notes, request.first_day(), request.size, request.cursor)


def workstreams(view: View, status: str | None, agent: str | None) -> list[JsonRow]:
    """List the library's workstreams, of one agent or all. ``status`` may be in any letter case."""
    return listings.workstreams(view, (status or "").strip().lower(), agent or "")


def manifest_of(reader: Reader, view: View, agent_id: str) -> dict[str, Any] | None:
    """Put together what the view may see of an agent's memory. None if there is no such agent."""
    agents = {agent.id: agent for agent in lookup.all_agents(view)}
    if agent_id not in agents:
        return None
    header = dict(agents[agent_id].header)
    spec_version = header.pop("spec_version", SPEC_VERSION)
    last_updated = header.pop("last_updated", None) or now()
    manifest: dict[str, Any] = {
        "spec_version": spec_version,
        "last_updated": last_updated,
        "agent": {"id": agent_id} | header,
    }
    if agents[agent_id].local:
        manifest[ENTITIES] = _local_entities(view, agent_id)
        manifest[SESSIONS] = _local_sessions(reader, view, agent_id)
    rows = library_rows.select(view.db, "agent = ?", agent_id, order="r.id")
    for row in library_rows.visible(view, rows):
        manifest.setdefault(row.family, []).append(row.fields)
    return manifest


def _local_entities(view: View, agent_id: str) -> list[JsonRow]:
    entities = [card.details.as_json() for card in view.local_cards() if agent_id in card.details.agents]
    return entities[: most_items(ENTITIES)]


def _local_sessions(reader: Reader, view: View, agent_id: str) -> list[JsonRow]:
    with reader.history(view) as history:
        worked = (conversation for conversation in history.listed(agents=[agent_id]) if conversation.worked)
        return [session_row(episode) for episode in islice(history.episodes(worked), most_items(SESSIONS))]


def _cards_called(view: View, name: str) -> list[CardRow]:
    return view.named(name_key(name[:1000]))[:_MOST_MATCHES]


def _is_known_to(card: CardRow, agent: str) -> bool:
    for writer in card.details.agents:
        without_machine, _, _ = writer.partition("@")
        if agent in (writer, without_machine):
            return True
    return False
