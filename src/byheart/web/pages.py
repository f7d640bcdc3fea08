"""What each page shows. A function takes the visit, and gives its template's values."""

import os
from itertools import islice
from typing import Any

from byheart import periods
from byheart.api import finding, overview, why
from byheart.api.answering import answer_like_the_hook
from byheart.api.reader import Reader, nearest
from byheart.cards.rendering import render_line
from byheart.errors import ByheartError
from byheart.index.reader import CardRow
from byheart.privacy.visibility import PRIVATE
from byheart.rules import contracts, inforce, journal, suggesting
from byheart.rules.book import PERSONAL, Book
from byheart.rules.describing import lineage
from byheart.rules.places import Repository, repository_at
from byheart.rules.rule import DRAFT
from byheart.search import transcript
from byheart.search.excerpts import excerpt, highlighted
from byheart.search.query import parse
from byheart.text.budget import tokens
from byheart.web import timeline

Values = dict[str, Any]
_ROWS, _EPISODES, _HITS, _MESSAGES, _RULES, _INJECTIONS = 20, 8, 10, 30, 50, 15
_MOST_PROJECTS = 300  # that are looked at for rules
_MOST_CHARACTERS = 20_000  # of one message


class Visit:
    """One request. ``asked`` has its query and its form."""

    def __init__(self, reader: Reader, asked: dict[str, str]) -> None:
        self.reader, self.asked, self.locations = reader, asked, reader.locations
        self.view = reader.view("", PRIVATE, owner=True)
        self.agents = {
            agent: self.view.agents.names[agent] for agent in self.view.agents.roles
        }  # the present ones
        self.colours = {each: at % timeline.COLOURS for at, each in enumerate(self.agents)}
        self.page = max(self.number("page") or 1, 1)

    def text(self, key: str) -> str:
        return self.asked.get(key, "").strip()

    def number(self, key: str) -> int | None:
        return int(self.text(key)) if self.text(key).isdecimal() and len(self.text(key)) < 10 else None

    def card(self) -> CardRow:
        found = self.view.with_uids([self.text("uid")])
        if not found:
            raise ByheartError("That is no longer known. It may have been merged or forgotten.")
        return next(iter(found.values()))

    def paged(self, found: list[Any], size: int) -> Values:
        """``found`` has one more than a page if there is another."""
        return {"rows": found[:size], "page": self.page, "more": len(found) > size}


def projects(visit: Visit) -> Values:
    try:
        span = periods.parse(visit.text("period")).milliseconds() if visit.text("period") else None
    except ValueError as error:
        raise ByheartError(f"{error}.") from None
    found = overview.entities(visit.view, span, visit.text("name"), (visit.page - 1) * _ROWS, _ROWS + 1)
    span = overview.extent(visit.view, [card.uid for card in found[:_ROWS]], span)
    rows = [(card, card.details, _bars(visit, card, span)) for card in found]
    near = nearest(visit.view, visit.text("name")) if visit.text("name") and not found else []
    shown = {bar.agent for _, _, bars in rows[:_ROWS] for bar in bars}
    return visit.paged(rows, _ROWS) | {"span": span, "near": near, "legend": sorted(shown)}


def _bars(visit: Visit, card: CardRow, span: tuple[int, int]) -> list[timeline.Bar]:
    return timeline.bars(overview.activity(visit.view, card.uid, span, timeline.BUCKETS), span)


def entity(visit: Visit) -> Values:
    card = visit.card()
    ids = overview.conversations_of(visit.view, card.uid, (visit.page - 1) * _EPISODES, _EPISODES + 1)
    with visit.reader.history(visit.view) as history:
        episodes = [(each, each.relative_files()) for each in map(history.episode, ids) if each]
    span = overview.extent(visit.view, [card.uid], None)
    bars = _bars(visit, card, span)
    return visit.paged(episodes, _EPISODES) | {
        "card": card,
        "entity": card.details,
        "lines": [(render_line(line), line.source) for line in card.card.lines],
        "tokens": tokens(card.text),
        "facts": card.details.facts,
        "bars": bars,
        "span": span,
        "legend": sorted({bar.agent for bar in bars}),
    }


def search(visit: Visit) -> Values:
    if not visit.text("q"):
        return visit.paged([], _HITS)
    agents = [visit.text("agent")] if visit.text("agent") else []
    narrowed = finding.filters(visit.reader, visit.view, visit.text("project"), agents, visit.text("period"))
    skipped = min(visit.page - 1, 50) * _HITS
    query, found = finding.find(visit.reader, visit.view, visit.text("q"), narrowed, skipped + _HITS + 1)
    return visit.paged(
        [(each, excerpt(each.text, query.weights, 320).pieces()) for each in found[skipped:]], _HITS
    )


def conversation(visit: Visit) -> Values:
    with visit.reader.history(visit.view) as history:
        page = transcript.read(
            history,
            visit.text("session"),
            around=visit.number("around"),
            offset=visit.number("offset"),
            limit=_MESSAGES,
        )
    wanted = parse(visit.text("q"), frozenset()).weights
    rows = [
        (each, highlighted(each.text[:_MOST_CHARACTERS], wanted), len(each.text) > _MOST_CHARACTERS)
        for each in page.messages
    ]
    return {"talk": page, "rows": rows, "size": _MESSAGES, "around": visit.number("around")}


def recognised(visit: Visit) -> Values:
    """As an agent would have it, and not as the owner sees things."""
    folder = visit.locations.expand(visit.text("cwd")) if visit.text("cwd") else ""
    answer = answer_like_the_hook(visit.locations, visit.reader.view(folder), visit.text("prompt"))
    return {"outcome": answer, "context": answer.text, "tokens": tokens(answer.text)}


def recognition(visit: Visit) -> Values:
    latest = why.decisions(visit.locations, visit.view, None, 200)
    costs = ((each, sum(stage["tokens"] for stage in each["stages"])) for each in latest)
    return recognised(visit) | {
        "injections": list(islice((each for each in costs if each[1]), _INJECTIONS)),
        "prompts": len(latest),
    }


def repository_of(visit: Visit) -> Repository | None:
    path = visit.card().details.path if visit.text("uid") else ""
    return repository_at(path, visit.locations) if path else None


def rules(visit: Visit) -> Values:
    recent = visit.view.page("id IN (SELECT entity FROM folder) AND brief != ''", [], 0, _MOST_PROJECTS)
    ruled = [each for each in recent if os.path.isdir(f"{each.details.path}/.byheart/rules")]
    if ruled and "uid" not in visit.asked:
        visit.asked["uid"] = ruled[0].uid
    repository = repository_of(visit)
    book = Book(visit.locations, repository)
    own = [each for each in book.entries.values() if not repository or each.home != PERSONAL]
    # An ended rule is shown in its successor's lineage.
    listed = sorted(
        (each for each in own if each.rule.status != DRAFT and each.rule.superseded_by not in book.entries),
        key=lambda each: (not book.holds(each), not each.rule.hard),
    )
    rows = [
        (each, book.holds(each), lineage(book, each))
        for each in listed[(visit.page - 1) * _RULES :][: _RULES + 1]
    ]
    task = repository and journal.current(visit.locations, repository)
    held = contracts.of(inforce.load(visit.locations, repository), task) if task else []
    return visit.paged(rows, _RULES) | {
        "ruled": ruled,
        "current": visit.card() if visit.text("uid") else None,
        "problems": book.problems,
        "task": task,
        "open": [each for each in held if each.state == contracts.OPEN],
        "drafts": [each for each in own if each.rule.status == DRAFT][:_RULES],
        "suggestions": _suggestions(visit, book),
    }


def _suggestions(visit: Visit, book: Book) -> list[suggesting.Repeated]:
    """Finding them reads thousands of episodes, so they are kept for as long as the index and the rules are."""
    key = ("suggestions", *(each.rule.sentence for each in book.entries.values()))
    if key not in visit.view.memo:
        with visit.reader.history(visit.view) as history:
            visit.view.memo[key] = suggesting.repeated(book, history)[:10]
    found: list[suggesting.Repeated] = visit.view.memo[key]
    return found
