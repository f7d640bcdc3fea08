"""What each page shows. A function takes the visit, and gives a template with its values."""

from typing import Any, NamedTuple

from byheart import folders
from byheart.api import conversations, lessons, overview, threads, why
from byheart.api.context import prompt_context
from byheart.api.conversations import Focused
from byheart.api.reader import nearest
from byheart.cards.thread_lines import thread_brief
from byheart.index.reader import CardRow
from byheart.model import LessonKind
from byheart.text.budget import tokens
from byheart.web import timeline
from byheart.web.timeline import Bar
from byheart.web.visit import Page, Visit

# How many of each are on a page.
_PROJECTS = 20
_EPISODES = 8
_THREADS = 12
_HITS = 10
_MESSAGES = 30
_INJECTIONS = 15

_LAST_PAGE_OF_HITS = 51
_EXCERPT_WIDTH = 320
_MOST_PROMPTS = 200  # that are looked at for injections


class ProjectRow(NamedTuple):
    card: CardRow
    bars: list[Bar]


class Injection(NamedTuple):
    decision: dict[str, Any]  # as ``byheart why --json`` prints it
    tokens: int


def projects(visit: Visit) -> Page:
    name = visit.text("name")
    period = visit.text("period")
    asked_span = conversations.span_of(period) if period else None
    cards = overview.entities(
        visit.reader, visit.view, asked_span, name, visit.offset(_PROJECTS), _PROJECTS + 1
    )
    span = overview.extent(visit.reader, visit.view, [card.uid for card in cards[:_PROJECTS]], asked_span)
    rows = [ProjectRow(card, _bars(visit, card, span)) for card in cards]
    values: dict[str, object] = {
        "span": span,
        "problems": overview.open_problems(visit.locations),
        "near": nearest(visit.view, name) if name and not cards else [],
        "legend": _legend([bar for row in rows[:_PROJECTS] for bar in row.bars]),
    }
    return Page("projects", values | visit.paged(rows, _PROJECTS))


def unfiltered_projects(visit: Visit) -> Page:
    return projects(Visit(visit.reader, {}))


def entity(visit: Visit) -> Page:
    card = visit.card()
    episodes = overview.episodes(visit.reader, visit.view, card.uid, visit.offset(_EPISODES), _EPISODES + 1)
    span = overview.extent(visit.reader, visit.view, [card.uid], None)
    bars = _bars(visit, card, span)
    latest = threads.open_and_latest(visit.reader, visit.view, card, _THREADS)
    taught = lessons.of_projects(visit.view, [card])
    values: dict[str, object] = {
        "threads": [(thread, thread_brief(thread, visit.view.agents.names)) for thread in latest],
        "lessons": {
            kind: [one.lesson for one in taught if one.lesson.kind == kind and one.holds()]
            for kind in LessonKind
        },
        "ended_lessons": [one.lesson for one in taught if not one.holds()],
        "card": card,
        "entity": card.details,
        "problems": overview.open_problems(visit.locations, card),
        "tokens": tokens(card.text),
        "bars": bars,
        "span": span,
        "legend": _legend(bars),
    }
    return Page("entity", values | visit.paged(episodes, _EPISODES))


def search(visit: Visit) -> Page:
    query = visit.text("q")
    if not query:
        return search_form(visit)
    agent = visit.text("agent")
    agents = [agent] if agent else []
    narrowed = conversations.filters(
        visit.reader, visit.view, visit.text("project"), agents, visit.text("period")
    )
    skip = (min(visit.page, _LAST_PAGE_OF_HITS) - 1) * _HITS
    hits = conversations.find_with_excerpts(
        visit.reader, visit.view, query, narrowed, limit=_HITS + 1, width=_EXCERPT_WIDTH, skip=skip
    )
    return Page("search", visit.paged(hits, _HITS))


def search_form(visit: Visit) -> Page:
    return Page("search", visit.paged([], _HITS))


def origin_of_forgetting(visit: Visit) -> Page:
    """The page that has the button which was pressed."""
    return entity(visit) if visit.text("uid") else search(visit)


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
    texts = conversations.in_focus({message.id: message.text for message in page.messages}, visit.text("q"))
    values: dict[str, object] = {
        "conversation": page,
        "texts": texts,
        "landing": _landing(texts, around),
        "size": _MESSAGES,
        "around": around,
    }
    return Page("conversation", values)


def _landing(texts: dict[int, Focused], around: int | None) -> int | None:
    """The message to scroll to. A hit may only stand next to the one that has the words."""
    ids = list(texts)
    with_words = [message_id for message_id in ids if texts[message_id].has_hit]
    if around not in ids:
        return None
    return min(
        with_words, key=lambda message_id: abs(ids.index(message_id) - ids.index(around)), default=around
    )


def recognised(visit: Visit) -> Page:
    """The answer to a prompt as an agent would have it, and not as the owner sees things."""
    cwd = visit.text("cwd")
    folder = visit.locations.expand(cwd) if cwd else ""
    agents_view = visit.reader.view(folder)
    if folder and not (folders.exists(folder) or agents_view.here):
        mistake = f"There is no folder {cwd}. Give its whole path, as in ~/code/app."
        return Page("recognised", {"answer": None, "mistake": mistake})
    answer = prompt_context(visit.locations, agents_view, visit.text("prompt"))
    return Page("recognised", {"answer": answer, "tokens": tokens(answer.text), "project": agents_view.here})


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


def _bars(visit: Visit, card: CardRow, span: tuple[int, int]) -> list[Bar]:
    return timeline.bars(overview.activity(visit.reader, visit.view, card.uid, span, timeline.BUCKETS), span)


def _legend(bars: list[Bar]) -> list[str]:
    return sorted({bar.agent for bar in bars})
