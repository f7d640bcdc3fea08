"""What each page shows. A function takes the visit, and gives a template with its values."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from byheart.api import conversations, overview, why
from byheart.api.answering import answer_like_the_hook
from byheart.api.reader import Reader, nearest
from byheart.api.rules import book_at, current_contracts, own_rules, projects_with_rules, repeated_corrections
from byheart.errors import ByheartError
from byheart.index.reader import CardRow
from byheart.privacy.visibility import PRIVATE
from byheart.rules.book import Entry
from byheart.rules.contracts import OPEN
from byheart.rules.describing import lineage
from byheart.text.budget import tokens
from byheart.web import timeline
from byheart.web.timeline import Bar

_MOST_DIGITS = 9

# How many of each are on a page.
_PROJECTS = 20
_EPISODES = 8
_HITS = 10
_MESSAGES = 30
_RULES = 50
_SUGGESTIONS = 10
_INJECTIONS = 15

_LAST_PAGE_OF_HITS = 51
_EXCERPT_WIDTH = 320
_MOST_CHARACTERS = 20_000  # of one message
_MOST_PROMPTS = 200  # that are looked at for injections


class Visit:
    def __init__(self, reader: Reader, asked: dict[str, str]) -> None:
        self.reader = reader
        self.locations = reader.locations
        self.asked = asked  # the query and the form
        self.view = reader.view("", PRIVATE, owner=True)
        self.page = self.number("page") or 1

    def text(self, key: str) -> str:
        return self.asked.get(key, "").strip()

    def number(self, key: str) -> int | None:
        text = self.text(key)
        if text.isdecimal() and len(text) <= _MOST_DIGITS:
            return int(text)
        return None

    def card(self) -> CardRow:
        """The entity that ``uid`` names. Raises ``ByheartError``."""
        uid = self.text("uid")
        card = self.view.with_uids([uid]).get(uid)
        if not card:
            raise ByheartError("That is no longer known. It may have been merged or forgotten.")
        return card

    def project_folder(self) -> str:
        """The folder of the entity that ``uid`` names; "" if it has none, or none is named."""
        return self.card().details.path if self.text("uid") else ""

    def present_agents(self) -> dict[str, str]:
        """The names of the agents on this machine, by id."""
        known = self.view.agents
        return {agent_id: known.names[agent_id] for agent_id in known.roles}


class Page(NamedTuple):
    template: str  # its name in templates/, without .html
    values: dict[str, object]


class ProjectRow(NamedTuple):
    card: CardRow
    bars: list[Bar]


class RuleRow(NamedTuple):
    entry: Entry
    holds: bool
    lineage: list[Entry]


class Injection(NamedTuple):
    decision: dict[str, Any]  # as ``byheart why --json`` prints it
    tokens: int


def projects(visit: Visit) -> Page:
    name = visit.text("name")
    period = visit.text("period")
    asked_span = conversations.span_of(period) if period else None
    cards = overview.entities(
        visit.reader, visit.view, asked_span, name, _offset(visit, _PROJECTS), _PROJECTS + 1
    )
    span = overview.extent(visit.reader, visit.view, [card.uid for card in cards[:_PROJECTS]], asked_span)
    rows = [ProjectRow(card, _bars(visit, card, span)) for card in cards]
    values: dict[str, object] = {
        "span": span,
        "problems": overview.open_problems(visit.locations),
        "near": nearest(visit.view, name) if name and not cards else [],
        "legend": _legend([bar for row in rows[:_PROJECTS] for bar in row.bars]),
    }
    return Page("projects", values | _paged(visit, rows, _PROJECTS))


def entity(visit: Visit) -> Page:
    card = visit.card()
    episodes = overview.episodes(visit.reader, visit.view, card.uid, _offset(visit, _EPISODES), _EPISODES + 1)
    span = overview.extent(visit.reader, visit.view, [card.uid], None)
    bars = _bars(visit, card, span)
    values: dict[str, object] = {
        "card": card,
        "entity": card.details,
        "problems": overview.open_problems(visit.locations, card),
        "tokens": tokens(card.text),
        "bars": bars,
        "span": span,
        "legend": _legend(bars),
    }
    return Page("entity", values | _paged(visit, episodes, _EPISODES))


def search(visit: Visit) -> Page:
    query = visit.text("q")
    if not query:
        return Page("search", _paged(visit, [], _HITS))
    agent = visit.text("agent")
    agents = [agent] if agent else []
    narrowed = conversations.filters(
        visit.reader, visit.view, visit.text("project"), agents, visit.text("period")
    )
    skip = (min(visit.page, _LAST_PAGE_OF_HITS) - 1) * _HITS
    hits = conversations.find_with_excerpts(
        visit.reader, visit.view, query, narrowed, limit=_HITS + 1, width=_EXCERPT_WIDTH, skip=skip
    )
    return Page("search", _paged(visit, hits, _HITS))


def conversation(visit: Visit) -> Page:
    around = visit.number("around")
    page = conversations.read_page(
        visit.reader,
        visit.view,
        visit.text("session"),
        around=around,
        offset=visit.number("offset"),
        limit=_MESSAGES,
    )
    texts = [message.text[:_MOST_CHARACTERS] for message in page.messages]
    values: dict[str, object] = {
        "conversation": page,
        "pieces": conversations.highlight(texts, visit.text("q")),  # of each message
        "most_characters": _MOST_CHARACTERS,
        "size": _MESSAGES,
        "around": around,
    }
    return Page("conversation", values)


def recognised(visit: Visit) -> Page:
    """The answer to a prompt as an agent would have it, and not as the owner sees things."""
    cwd = visit.text("cwd")
    agents_view = visit.reader.view(visit.locations.expand(cwd) if cwd else "")
    answer = answer_like_the_hook(visit.locations, agents_view, visit.text("prompt"))
    return Page("recognised", {"answer": answer, "tokens": tokens(answer.text)})


def recognition(visit: Visit) -> Page:
    decisions = why.decisions(visit.locations, visit.view, None, _MOST_PROMPTS)
    injections = []
    for decision in decisions:
        cost = sum(stage["tokens"] for stage in decision["stages"])
        if cost:
            injections.append(Injection(decision, cost))
    prompts = sum(decision["event"] == "prompt" for decision in decisions)
    values: dict[str, object] = {"injections": injections[:_INJECTIONS], "prompts": prompts}
    return Page("recognition", recognised(visit).values | values)


def rules(visit: Visit) -> Page:
    """The rules of the project that ``uid`` names, by default the latest that has any; for "", the personal ones."""
    ruled = projects_with_rules(visit.view)
    if ruled:
        visit.asked.setdefault("uid", ruled[0].uid)
    folder = visit.project_folder()
    book = book_at(visit.locations, folder)
    own = own_rules(book)
    first = _offset(visit, _RULES)
    entries = own.ratified[first : first + _RULES + 1]
    rows = [RuleRow(entry, book.holds(entry), lineage(book, entry)) for entry in entries]
    task = current_contracts(visit.locations, folder)
    contracts = task.contracts if task else []
    values: dict[str, object] = {
        "ruled": ruled,
        "current": visit.card() if visit.text("uid") else None,
        "problems": book.problems,
        "task": task,
        "open_contracts": [contract for contract in contracts if contract.state == OPEN],
        "drafts": own.drafts[:_RULES],
        "suggestions": repeated_corrections(visit.reader, visit.view, book)[:_SUGGESTIONS],
    }
    return Page("rules", values | _paged(visit, rows, _RULES))


def _offset(visit: Visit, page_size: int) -> int:
    return (visit.page - 1) * page_size


def _paged(visit: Visit, rows: Sequence[object], page_size: int) -> dict[str, object]:
    """The values for the pager. ``rows`` has one more than a page if there is another."""
    return {"rows": rows[:page_size], "page": visit.page, "more": len(rows) > page_size}


def _bars(visit: Visit, card: CardRow, span: tuple[int, int]) -> list[Bar]:
    return timeline.bars(overview.activity(visit.reader, visit.view, card.uid, span, timeline.BUCKETS), span)


def _legend(bars: list[Bar]) -> list[str]:
    return sorted({bar.agent for bar in bars})
