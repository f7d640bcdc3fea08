"""The page of rules: one repository's, or the personal ones."""

from collections import Counter
from typing import NamedTuple

from byheart.api.rules import book_at, contracts_in_all_checkouts, repositories, sorted_rules, suggestions
from byheart.index.reader import CardRow
from byheart.privacy.visibility import PRIVATE
from byheart.rules.book import Book, Entry
from byheart.rules.describing import lineage, state_and_home
from byheart.web.visit import Page, Visit

_RULES = 50  # on a page
_SUGGESTIONS = 10
_TABS = 8  # that aren't folded away


class Tab(NamedTuple):
    project: CardRow
    has_a_namesake: bool


class RuleRow(NamedTuple):
    entry: Entry
    state: str
    predecessors: list[Entry]  # latest first


def rules(visit: Visit) -> Page:
    """The rules of the project that ``uid`` names, by default the latest that has any; for "", the personal ones."""
    tabs = _tabs(visit)
    if tabs:
        visit.asked.setdefault("uid", tabs[0].project.uid)
    folder = visit.rules_folder()
    book = book_at(visit.locations, folder)
    found = sorted_rules(book)
    in_force = found.in_force[visit.offset(_RULES) :][: _RULES + 1]
    suggested = suggestions(visit.reader, visit.reader.view(folder, PRIVATE, owner=True), book)
    values: dict[str, object] = {
        "current": visit.card() if folder else None,
        "problems": book.problems,
        "awaiting_trust": _rows(book, found.awaiting_trust),
        "drafts": _rows(book, found.drafts),
        "others": _rows(book, found.others),
        "tasks": contracts_in_all_checkouts(visit.locations, folder),
        "suggestions": suggested.repeated[:_SUGGESTIONS],
        "more_suggestions": len(suggested.repeated[_SUGGESTIONS:]),
        "stale": {stale.rule: stale.reason for stale in suggested.stale},
    }
    return Page("rules", values | _tab_values(visit, tabs) | visit.paged(_rows(book, in_force), _RULES))


def only_tabs(visit: Visit) -> Page:
    """For a project whose rules can't be read."""
    return Page("rules", _tab_values(visit, _tabs(visit)))


def _tabs(visit: Visit) -> list[Tab]:
    projects = repositories(visit.locations, visit.view)
    names = Counter(project.name.casefold() for project in projects)
    return [Tab(project, names[project.name.casefold()] > 1) for project in projects]


def _tab_values(visit: Visit, tabs: list[Tab]) -> dict[str, object]:
    shown = tabs[:_TABS] + [tab for tab in tabs[_TABS:] if tab.project.uid == visit.text("uid")]
    return {"tabs": shown, "more_tabs": [tab for tab in tabs if tab not in shown]}


def _rows(book: Book, entries: list[Entry]) -> list[RuleRow]:
    rows = []
    for entry in entries:
        relatives = lineage(book, entry)
        predecessors = relatives[: relatives.index(entry)]
        rows.append(RuleRow(entry, state_and_home(book, entry), predecessors[::-1]))
    return rows
