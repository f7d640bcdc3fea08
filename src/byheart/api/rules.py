"""Reading the rules of a folder: which are in force, what is wrong with them, and which the user seems to want.

A folder of "" has only the personal rules.
"""

import os
from typing import NamedTuple

from byheart.api import lessons
from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.index.reader import CardRow, View
from byheart.locations import Locations
from byheart.model import LessonKind
from byheart.rules import contracts, inforce, journal, lint, suggesting
from byheart.rules.beads.client import Bd, Unavailable
from byheart.rules.book import PERSONAL, Book, Entry
from byheart.rules.contracts import Contract
from byheart.rules.lint import Finding
from byheart.rules.places import repository_at
from byheart.rules.rule import DRAFT
from byheart.rules.suggesting import Repeated, Stale

_MOST_PROJECTS = 300  # that are looked at for rules


class TaskContracts(NamedTuple):
    name: str  # of the task
    contracts: list[Contract]


class Linted(NamedTuple):
    findings: list[Finding]  # with places relative to the repository
    warning: str  # if bd couldn't be asked


class Suggestions(NamedTuple):
    repeated: list[Repeated]
    stale: list[Stale]


class OwnRules(NamedTuple):
    """A repository's rules without the personal ones; or, outside a repository, the personal ones."""

    ratified: list[Entry]  # those in force first, then hard ones; a superseded one is left to its successor
    drafts: list[Entry]


def book_at(locations: Locations, folder: str) -> Book:
    """Read the personal rules, and those of the repository that holds the folder."""
    return Book(locations, repository_at(folder, locations))


def select(book: Book, *, as_of: str, everything: bool, hard_only: bool, domain: str | None) -> list[Entry]:
    """List the rules in force today, or on an ISO day. With ``everything``, all the others follow."""
    entries = book.in_force(as_of)
    if everything:
        entries += [entry for entry in book.entries.values() if entry not in entries]
    if hard_only:
        entries = [entry for entry in entries if entry.rule.hard]
    if domain is not None:
        entries = [entry for entry in entries if entry.rule.domain == domain]
    return entries


def own_rules(book: Book) -> OwnRules:
    ratified = []
    drafts = []
    for entry in book.entries.values():
        if book.repository and entry.home == PERSONAL:
            continue
        if entry.rule.status == DRAFT:
            drafts.append(entry)
        elif entry.rule.superseded_by not in book.entries:
            ratified.append(entry)
    ratified.sort(key=lambda entry: (not book.holds(entry), not entry.rule.hard))
    return OwnRules(ratified, drafts)


def projects_with_rules(view: View) -> list[CardRow]:
    """List the recent projects that have a folder of rules, most recently worked on first."""
    recent = view.page("id IN (SELECT entity FROM folder) AND brief != ''", [], 0, _MOST_PROJECTS)
    return [card for card in recent if os.path.isdir(f"{card.details.path}/.byheart/rules")]


def current_contracts(locations: Locations, folder: str) -> TaskContracts | None:
    """The task in a folder and its contracts, without starting one. None outside a repository."""
    repository = repository_at(folder, locations)
    if not repository:
        return None
    task = journal.current(locations, repository)
    return TaskContracts(task.name, contracts.of(inforce.load(locations, repository), task))


def lint_rules(locations: Locations, folder: str, ignored_codes: list[str]) -> Linted:
    """Check the rules and the tasks, in bd too if it is used. Raises ``ByheartError`` for an unknown code."""
    unknown = set(ignored_codes).difference(lint.CODES)
    if unknown:
        raise ByheartError(f"There is no code {min(unknown)}. The codes are {', '.join(lint.CODES)}.")
    book = book_at(locations, folder)
    repository = book.repository
    beads = None
    warning = ""
    if repository and repository.uses_beads():
        try:
            beads = Bd(repository.root).snapshot()
        except Unavailable as error:
            warning = f"{error}, so only the files were checked."
    findings = [finding for finding in lint.lint(book, beads) if finding.code not in ignored_codes]
    if repository:
        root = f"{repository.root}/"
        findings = [finding._replace(place=finding.place.removeprefix(root)) for finding in findings]
    return Linted(findings, warning)


def suggestions(reader: Reader, view: View, book: Book) -> Suggestions:
    """Find the lasting things that the user said and no rule covers, best first, and the rules that may be stale."""
    projects = [view.here] if view.here else []
    instructions = lessons.of_projects(view, projects, LessonKind.INSTRUCTION)
    learned = [(project.name, lesson) for project, lesson in instructions]
    found = suggesting.with_instructions(book, repeated_corrections(reader, view, book), learned)
    return Suggestions(found, list(suggesting.stale(book)))


def repeated_corrections(reader: Reader, view: View, book: Book) -> list[Repeated]:
    """Finding these reads thousands of episodes, so they are kept for as long as the index and the rules are."""
    sentences = tuple(entry.rule.sentence for entry in book.entries.values())
    key = ("suggestions", view.audience.level, view.audience.groups, sentences)
    if key not in view.memo:
        with reader.history(view) as history:
            view.memo[key] = suggesting.repeated(book, history)
    found: list[Repeated] = view.memo[key]
    return found
