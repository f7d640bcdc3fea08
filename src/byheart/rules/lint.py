"""What is wrong with a repository's rules and tasks. It reads the files, trusted or not, and runs nothing."""

import os
import re
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from byheart.files import entries
from byheart.rules import attaching, git, inforce, journal
from byheart.rules.beads.bead import CONTRACT, Bead
from byheart.rules.beads.sync import are_related, beads_of_rules, contract_of
from byheart.rules.book import PERSONAL, REPOSITORY, Book, Entry
from byheart.rules.inforce import InForce
from byheart.rules.places import Repository
from byheart.rules.rule import DRAFT, RATIFIED, SUPERSEDED, Rule
from byheart.text import gist

_ALIKE = 0.7
_SYNC = "Run byheart rules sync."
CODES = tuple(
    """malformed missing-field missing-anchor edited missing-rule lineage-cycle lineage-fork lineage-broken
    near-duplicate domain-without-rule missing-contract closed-around-contract drifted""".split()
)


class Finding(NamedTuple):
    code: str
    place: str
    message: str
    remedy: str


def lint(book: Book, beads: dict[str, Bead] | None) -> list[Finding]:
    """In a repository, of its rules alone, so that it gives everyone the same. ``beads`` are bd's, if it is used."""
    repository = book.repository
    home = REPOSITORY if repository else PERSONAL
    own = {rule_id: entry for rule_id, entry in book.entries.items() if entry.home == home}
    if repository:  # and not another worktree's
        own = {
            rule_id: entry
            for rule_id, entry in own.items()
            if os.path.dirname(entry.path) == repository.rules
        }
    found = [
        Finding(
            "malformed", problem.path, problem.reason, "Correct the file; the other rules hold meanwhile."
        )
        for problem in book.problems
    ]
    for entry in own.values():
        found += _of_one(book, entry)
    found += _lineage(own)
    found += _duplicates([entry for entry in own.values() if entry.rule.status in (DRAFT, RATIFIED)])
    if repository:
        in_force = InForce(repository, Book(book.locations, repository, trusting_all=True).compiled())
        found += _missing(book, repository)
        found += _local_tasks(book, repository, in_force, beads or {})
        if beads:
            found += _in_beads(book, beads, in_force)
    return list(dict.fromkeys(found))


def _of_one(book: Book, entry: Entry) -> Iterator[Finding]:
    rule = entry.written or entry.rule
    if entry.edited:
        yield Finding(
            "edited",
            entry.path,
            f"{rule.id} was changed after it was ratified",
            "Restore the file from git, and supersede the rule instead.",
        )
    if rule.status not in (DRAFT, RATIFIED):
        return
    lacking = [] if rule.x_brief.lower() in ("yes", "true") else rule.lacking_sections()
    if rule.status == RATIFIED:
        lacking += [key for key in ("effective_date", "owner") if not getattr(rule, key)]
    if lacking:
        remedy = "Add them to the file."
        if rule.status == RATIFIED:
            remedy = "Supersede it with a fuller rule, or pass --ignore missing-field."
        yield Finding("missing-field", entry.path, f"{rule.id} lacks {', '.join(lacking)}", remedy)
    if rule.domain not in book.domains:
        yield Finding(
            "missing-anchor",
            entry.path,
            f"{rule.domain} is not a known domain",
            f"Add [{rule.domain}] to .byheart/domains.toml.",
        )


def _lineage(own: dict[str, Entry]) -> Iterator[Finding]:
    successors: dict[str, set[str]] = {}
    for entry in own.values():
        rule = entry.rule
        successions = [(old, rule.id) for old in rule.supersedes]
        if rule.superseded_by:
            successions.append((rule.id, rule.superseded_by))
        for old, new in successions:
            successors.setdefault(old, set()).add(new)
            yield from _broken_succession(own, entry, old, new)
    for old, later in successors.items():
        place = own[old].path if old in own else old
        if len(later) > 1:
            yield Finding(
                "lineage-fork",
                place,
                f"{old} is superseded by {' and by '.join(sorted(later))}",
                "Supersede one of them with the other, and leave one in its supersedes.",
            )
        reached = _all_successors(successors, old)
        # A circle is reported once, at its first id.
        if old in reached and old == min(reached.intersection(successors)):
            yield Finding(
                "lineage-cycle",
                place,
                f"{', '.join(sorted(reached))} supersede each other in a circle",
                "Remove superseded_by from the one that should hold.",
            )


def _broken_succession(own: dict[str, Entry], entry: Entry, old: str, new: str) -> Iterator[Finding]:
    """What is wrong with the claim in ``entry`` that ``new`` supersedes ``old``."""
    if old not in own or new not in own:
        absent = new if old in own else old
        message = f"{entry.rule.id} refers to {absent}, which is no rule here"
        yield Finding("lineage-broken", entry.path, message, "Restore that rule's file from git.")
    elif own[new].rule.status == DRAFT and own[old].rule.status == SUPERSEDED:
        message = f"{old} is superseded by the draft {new}"
        yield Finding("lineage-broken", own[old].path, message, f"Run byheart rules ratify {new}.")
    elif own[old].rule.status == RATIFIED and own[new].rule.status != DRAFT:
        message = f"{new} supersedes {old}, which is still in force"
        yield Finding(
            "lineage-broken", own[old].path, message, f"Run byheart rules supersede {old} --with {new}."
        )


def _all_successors(successors: dict[str, set[str]], rule_id: str) -> set[str]:
    reached: set[str] = set()
    waiting = list(successors[rule_id])
    while waiting:
        later = waiting.pop()
        if later not in reached:
            reached.add(later)
            waiting += successors.get(later, ())
    return reached


def terms_of(rule: Rule) -> frozenset[str]:
    return frozenset(map(gist.term, gist.words(rule.sentence))).union(re.findall(r"\d+", rule.sentence))


def are_alike(one: frozenset[str], other: frozenset[str]) -> bool:
    numbers_differ = any(term.isdigit() for term in one ^ other)
    return bool(one) and not numbers_differ and len(one & other) >= _ALIKE * len(one | other)


def _duplicates(live: list[Entry]) -> Iterator[Finding]:
    reported = set()
    terms = {entry.path: terms_of(entry.rule) for entry in live}
    for one, other in combinations(live, 2):
        if other.path not in reported and are_alike(terms[one.path], terms[other.path]):
            reported.add(other.path)
            yield Finding(
                "near-duplicate",
                other.path,
                f"{other.rule.id} says nearly what {one.rule.id} does",
                "Retire one, or supersede both with one.",
            )


def _missing(book: Book, repository: Repository) -> Iterator[Finding]:
    """A rule that only another branch has isn't missing."""
    root, folder = repository.root, ".byheart/rules"
    ever = git.files_in_history(root, folder, any_branch=True)
    gone = {key for key in book.ledger if f"{folder}/{key}.md" not in ever}
    for file in git.files_in_history(root, folder):
        if file.endswith(".md") and not os.path.lexists(f"{root}/{file}"):
            if "\nstatus: ratified" in git.last_committed_text(root, file):
                gone.add(os.path.basename(file).removesuffix(".md"))
    for key in sorted(gone):
        path = f"{repository.rules}/{key}.md"
        is_waiting_elsewhere = key in book.entries and f"{folder}/{key}.md" not in ever
        if not (os.path.lexists(path) or is_waiting_elsewhere):
            yield Finding(
                "missing-rule",
                path,
                f"the ratified rule {key} has no file",
                f"Restore it from git, or retire it: byheart rules retire {key}.",
            )


def _local_tasks(
    book: Book, repository: Repository, in_force: InForce, beads: dict[str, Bead]
) -> Iterator[Finding]:
    trusted = inforce.load(book.locations, repository)
    for file in entries(repository.tasks):
        if not file.name.endswith(journal.SUFFIX):
            continue
        task = journal.Task(book.locations, repository, file.path)
        if task.closed_around and (task.name not in beads or beads[task.name].status == "closed"):
            yield _closed_around(task.name, task.closed_around)
        if task.active:
            yield from _without_rules(f"task {task.name}", task.domains, in_force)
            yield from _unattached(task, trusted)


def _unattached(task: journal.Task, trusted: InForce) -> Iterator[Finding]:
    """The hard rules that would hold a task if it were started again."""
    applying = attaching.ranked(trusted, attaching.Signs(), dict.fromkeys(task.domains, attaching.BY_DOMAIN))
    has_room = len(task.rules) < attaching.MOST_ATTACHED
    command = f"byheart task start {task.name}" if task.has_id else "byheart task start"
    for at, (rule, _) in enumerate(applying):
        if not rule.hard or rule.id in task.rules or rule.id in task.held:
            continue
        if rule.verify or (has_room and at < attaching.MOST_ATTACHED):
            yield _without_contract(task.name, rule.id, command)


def _without_rules(place: str, domains: list[str], in_force: InForce) -> Iterator[Finding]:
    for domain in domains:
        if all(rule.domain != domain for rule in in_force.rules.values()):
            yield Finding(
                "domain-without-rule",
                place,
                f"it is in {domain}, which has no rule in force",
                f'Add one: byheart rules add "..." --domain {domain}',
            )


def _without_contract(task: str, rule_id: str, command: str) -> Finding:
    return Finding(
        "missing-contract",
        f"task {task}",
        f"the hard rule {rule_id} applies, and has no contract",
        f"Run {command}.",
    )


def _closed_around(task: str, unmet: list[str]) -> Finding:
    message = f"it was closed while the contract of {', '.join(unmet)} was open"
    return Finding(
        "closed-around-contract",
        f"task {task}",
        message,
        f"Run bd reopen {task}, then byheart task start {task} and byheart task verify.",
    )


def _in_beads(book: Book, beads: dict[str, Bead], in_force: InForce) -> Iterator[Finding]:
    bead_ids = beads_of_rules(book, beads)
    anchors = {bead.domain(): bead.id for bead in beads.values() if bead.is_anchor}
    for entry in book.entries.values():
        rule = entry.rule
        if entry.home != REPOSITORY or rule.status != RATIFIED:
            continue
        bead = beads.get(bead_ids.get(rule.id, ""))
        if bead:
            yield from _of_a_rules_bead(rule, bead, beads, anchors.get(rule.domain, ""))
        else:
            yield Finding("missing-rule", f"bd: {rule.id}", "bd has no issue for this ratified rule", _SYNC)
    for task in beads.values():
        if task.is_work and task.status == "closed":
            unmet = _open_contracts(task, beads)
            if unmet:
                yield _closed_around(task.id, unmet)
        elif task.is_work and task.status == "in_progress":
            yield from _of_a_task_in_progress(task, beads, bead_ids, in_force)


def _of_a_rules_bead(rule: Rule, bead: Bead, beads: dict[str, Bead], anchor_id: str) -> Iterator[Finding]:
    place = f"bd: {bead.id}"
    successors = bead.targets("supersedes")
    if bead.metadata.get("byheart_text", bead.text_hash()) != bead.text_hash():
        yield Finding("edited", place, f"{rule.id} was changed in bd after it was ratified", _SYNC)
    if not are_related(beads, bead.id, anchor_id):
        yield Finding("missing-anchor", place, f"it is not related to an anchor of {rule.domain}", _SYNC)
    if bead.domain_labels() != [rule.domain] or bead.status != "closed" or successors:
        yield Finding(
            "drifted", place, f"its labels, status or lineage differ from those of {rule.id}", _SYNC
        )
    if len(successors) > 1:
        message = f"it is superseded by {' and by '.join(successors)}"
        yield Finding("lineage-fork", place, message, "Remove one with bd dep remove.")


def _open_contracts(task: Bead, beads: dict[str, Bead]) -> list[str]:
    """The rules of a task's contracts that aren't closed. For one that was made by hand, its own id."""
    unmet = []
    blockers = task.targets("blocks")
    for contract in beads.values():
        if CONTRACT not in contract.labels or contract.status == "closed":
            continue
        task_and_rule = str(contract.metadata.get("byheart_contract", contract.id))
        if contract.id in blockers or task_and_rule.startswith(f"{task.id} "):
            unmet.append(task_and_rule.rpartition(" ")[2])
    return unmet


def _of_a_task_in_progress(
    task: Bead, beads: dict[str, Bead], bead_ids: dict[str, str], in_force: InForce
) -> Iterator[Finding]:
    signs = attaching.Signs(f"{task.title} {task.description}", labels=sorted(task.labels))
    domains = attaching.domains_of(in_force, signs)
    all_domains = list(dict.fromkeys([*domains, *task.domain_labels()]))
    yield from _without_rules(f"task {task.id}", all_domains, in_force)
    rules = [
        rule
        for rule in in_force.rules.values()
        if rule.id in bead_ids and are_related(beads, task.id, bead_ids[rule.id])
    ]
    if not rules:
        rules = [rule for rule, _ in attaching.ranked(in_force, signs, domains)[: attaching.MOST_ATTACHED]]
    for rule in rules:
        if rule.hard and rule.id in bead_ids:
            contract = contract_of(beads, task.id, rule.id, bead_ids[rule.id])
            if not contract or contract.id not in task.targets("blocks"):
                yield _without_contract(task.id, rule.id, f"byheart task start {task.id}")
