"""Reading the rules of a folder: which are in force, what is wrong with them, and which the user seems to want.

A folder of "" has only the personal rules.
"""

import os
from typing import NamedTuple

from byheart import folders
from byheart.api import lessons
from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.index.reader import CardRow, View
from byheart.locations import Locations
from byheart.model import Choice, LessonKind
from byheart.notes.lesson_choices import ids_settled_everywhere
from byheart.rules import contracts, inforce, journal, lint, suggesting
from byheart.rules.beads.client import Bd, Unavailable
from byheart.rules.book import Book, Entry
from byheart.rules.contracts import Contract
from byheart.rules.lint import Finding
from byheart.rules.places import Repository, repository_at
from byheart.rules.rule import DRAFT
from byheart.rules.suggesting import Repeated, Stale
from byheart.text.quoting import one_line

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


class SortedRules(NamedTuple):
    """All the rules of a place, the personal ones too, by what the owner can do with them."""

    in_force: list[Entry]  # as ``byheart rules list`` has them
    awaiting_trust: list[Entry]
    drafts: list[Entry]  # and agents' proposals
    others: list[Entry]  # that have ended, or have yet to begin; a superseded one is left to its successor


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


def sorted_rules(book: Book) -> SortedRules:
    in_force = book.in_force()
    awaiting_trust = book.awaiting_trust()
    listed = in_force + awaiting_trust
    rest = [entry for entry in book.entries.values() if entry not in listed]
    drafts = [entry for entry in rest if entry.rule.status == DRAFT]
    others = [entry for entry in rest if entry not in drafts and entry.rule.superseded_by not in book.entries]
    return SortedRules(in_force, awaiting_trust, drafts, others)


def repositories(locations: Locations, view: View) -> list[CardRow]:
    """List the recent projects that can have rules: those that have some first, then by their last work."""
    with_rules: list[CardRow] = []
    without: list[CardRow] = []
    for card in view.page("id IN (SELECT entity FROM folder) AND brief != ''", [], 0, _MOST_PROJECTS):
        repository = _repository_of(locations, card)
        if repository:
            places = (repository.rules, repository.trust, repository.proposals)
            (with_rules if any(map(os.path.exists, places)) else without).append(card)
    return with_rules + without


def rules_folder(locations: Locations, project: CardRow) -> str:
    """The folder whose rules are a project's. Raises ``ByheartError``, as a rule made elsewhere would hold everywhere."""
    name, path = one_line(project.name), project.details.path
    if path and not folders.exists(path):
        raise ByheartError(
            f"The folder of {name}, {path}, is gone. If it has moved, start an agent there, or run byheart rules in it."
        )
    if not _repository_of(locations, project):
        raise ByheartError(f"{name} has no git repository to keep a rule in.")
    return path


def _repository_of(locations: Locations, project: CardRow) -> Repository | None:
    path = project.details.path
    return repository_at(path, locations) if folders.exists(path) else None


def current_contracts(locations: Locations, folder: str) -> TaskContracts | None:
    """The task in a folder and its contracts, without starting one. None outside a repository."""
    repository = repository_at(folder, locations)
    if not repository:
        return None
    task = journal.current(locations, repository)
    return TaskContracts(task.name, contracts.of(inforce.load(locations, repository), task))


def contracts_in_all_checkouts(locations: Locations, folder: str) -> list[TaskContracts]:
    """Likewise for each worktree of the folder's repository, leaving out a task that has no contracts."""
    repository = repository_at(folder, locations)
    roots = [repository.root, *repository.other_checkouts()] if repository else []
    tasks = [current_contracts(locations, root) for root in roots if folders.exists(root)]
    return [task for task in tasks if task and task.contracts]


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
    corrections = _unsettled(repeated_corrections(reader, view, book), view)
    found = suggesting.with_instructions(book, corrections, learned)
    settled = ids_settled_everywhere(reader.locations)
    found = [suggestion for suggestion in found if not suggestion.is_among(settled)]
    return Suggestions(found, list(suggesting.stale(book)))


def _unsettled(corrections: list[Repeated], view: View) -> list[Repeated]:
    """Leave out those that the owner has dismissed, or made a rule, as some project's lesson."""
    if not corrections:
        return []
    instructions = lessons.of_projects(view, list(view.local_cards()), LessonKind.INSTRUCTION)
    chosen = [lesson for _, lesson in instructions if lesson.choice in (Choice.DISMISSED, Choice.RULE)]
    times = {sighting.time for lesson in chosen for sighting in lesson.sightings} - {0}
    return [one for one in corrections if times.isdisjoint(said.quote.time for said in one.quotes)]


def repeated_corrections(reader: Reader, view: View, book: Book) -> list[Repeated]:
    """Finding these reads thousands of episodes, so they are kept for as long as the index and the rules are."""
    sentences = tuple(entry.rule.sentence for entry in book.entries.values())
    key = ("suggestions", view.audience.level, view.audience.groups, sentences)
    if key not in view.memo:
        with reader.history(view) as history:
            view.memo[key] = suggesting.repeated(book, history)
    found: list[Repeated] = view.memo[key]
    return found
