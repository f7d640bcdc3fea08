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
from byheart.rules.rule import DRAFT, RATIFIED, SECTIONS, SUPERSEDED, Rule
from byheart.text import gist

_ALIKE = 0.7
CODES = (
    *(
        "malformed",
        "missing-field",
        "missing-anchor",
        "edited",
        "missing-rule",
        "lineage-cycle",
        "lineage-fork",
    ),
    *(
        "lineage-broken",
        "near-duplicate",
        "domain-without-rule",
        "missing-contract",
        "closed-around-contract",
        "drifted",
    ),
)


class Finding(NamedTuple):
    code: str
    place: str
    message: str
    remedy: str


def lint(book: Book, beads: dict[str, Bead] | None) -> list[Finding]:
    """In a repository, of its rules alone, so that it gives everyone the same. ``beads`` are bd's, if it is used."""
    repository = book.repository
    own = {
        key: each
        for key, each in book.entries.items()
        if each.home == (REPOSITORY if repository else PERSONAL)
    }
    found = [
        Finding("malformed", each.path, each.reason, "Correct the file; the other rules hold meanwhile.")
        for each in book.problems
    ]
    for entry in own.values():
        found += _of_one(book, entry)
    found += [
        *_lineage(own),
        *_duplicates([each for each in own.values() if each.rule.status in (DRAFT, RATIFIED)]),
    ]
    if repository:
        in_force = InForce(repository, Book(book.locations, repository, trusting_all=True).compiled())
        found += [*_missing(book, repository), *_local_tasks(book, repository, in_force, beads or {})]
        found += _in_beads(book, beads, in_force) if beads else ()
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
    lacking = [heading for key, heading in SECTIONS.items() if key != "rule" and not getattr(rule, key)]
    lacking += [
        key for key in ("effective_date", "owner") if rule.status == RATIFIED and not getattr(rule, key)
    ]
    if lacking:
        remedy = (
            "Add them to the file."
            if rule.status == DRAFT
            else "Supersede it with a fuller rule, or pass --ignore missing-field."
        )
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
    for rule, path, *_ in own.values():
        for old, new in (
            *((each, rule.id) for each in rule.supersedes),
            *([(rule.id, rule.superseded_by)] if rule.superseded_by else []),
        ):
            successors.setdefault(old, set()).add(new)
            if absent := next((each for each in (old, new) if each not in own), None):
                yield Finding(
                    "lineage-broken",
                    path,
                    f"{rule.id} refers to {absent}, which is no rule here",
                    "Restore that rule's file from git.",
                )
            elif own[new].rule.status == DRAFT and own[old].rule.status == SUPERSEDED:
                yield Finding(
                    "lineage-broken",
                    own[old].path,
                    f"{old} is superseded by the draft {new}",
                    f"Run byheart rules ratify {new}.",
                )
            elif own[old].rule.status == RATIFIED and own[new].rule.status != DRAFT:
                yield Finding(
                    "lineage-broken",
                    own[old].path,
                    f"{new} supersedes {old}, which is still in force",
                    f"Run byheart rules supersede {old} --with {new}.",
                )
    for old, later in successors.items():
        place = own[old].path if old in own else old
        if len(later) > 1:
            yield Finding(
                "lineage-fork",
                place,
                f"{old} is superseded by {' and by '.join(sorted(later))}",
                "Supersede one of them with the other, and leave one in its supersedes.",
            )
        reached, front = set(), set(later)
        while front:
            reached |= front
            front = {each for one in front for each in successors.get(one, ())} - reached
        if old in reached and old == min(each for each in reached if each in successors):
            yield Finding(
                "lineage-cycle",
                place,
                f"{', '.join(sorted(reached))} supersede each other in a circle",
                "Remove superseded_by from the one that should hold.",
            )


def terms_of(rule: Rule) -> frozenset[str]:
    return frozenset(map(gist.term, gist.words(rule.sentence))).union(re.findall(r"\d+", rule.sentence))


def are_alike(one: frozenset[str], other: frozenset[str]) -> bool:
    numbers_differ = any(term.isdigit() for term in one ^ other)
    return bool(one) and not numbers_differ and len(one & other) >= _ALIKE * len(one | other)


def _duplicates(live: list[Entry]) -> Iterator[Finding]:
    reported = set()
    for (one, its), (other, others) in combinations([(each, terms_of(each.rule)) for each in live], 2):
        if other.path not in reported and are_alike(its, others):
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
            text = git.last_committed_text(root, file)
            gone |= {os.path.basename(file)[:-3]} if "\nstatus: ratified" in text else set()
    for key in sorted(gone):
        if not os.path.lexists(path := f"{repository.rules}/{key}.md"):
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
        task = (
            journal.Task(book.locations, repository, file.path)
            if file.name.endswith(journal.SUFFIX)
            else None
        )
        if task and task.closed_around and (task.name not in beads or beads[task.name].status == "closed"):
            yield _closed_around(task.name, task.closed_around)
        if task and task.active:
            yield from _without_rules(f"task {task.name}", task.domains, in_force)
            applying = attaching.ranked(trusted, attaching.Signs(), dict.fromkeys(task.domains, 3))
            room = attaching.MOST_ATTACHED * (len(task.rules) < attaching.MOST_ATTACHED)
            for at, (rule, _) in enumerate(applying):
                if rule.hard and (rule.verify or at < room) and rule.id not in (*task.rules, *task.held):
                    yield _without_contract(
                        task.name, rule.id, f"byheart task start{' ' + task.name if task.has_id else ''}"
                    )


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
    ids = beads_of_rules(book, beads)
    anchors = {each.domain(): each.id for each in beads.values() if each.is_anchor}
    sync = "Run byheart rules sync."
    for rule in (
        each.rule
        for each in book.entries.values()
        if each.home == REPOSITORY and each.rule.status == RATIFIED
    ):
        bead = beads.get(ids.get(rule.id, ""))
        if not bead:
            yield Finding("missing-rule", f"bd: {rule.id}", "bd has no issue for this ratified rule", sync)
            continue
        if bead.metadata.get("byheart_text", bead.text_hash()) != bead.text_hash():
            yield Finding(
                "edited", f"bd: {bead.id}", f"{rule.id} was changed in bd after it was ratified", sync
            )
        if not are_related(beads, bead.id, anchors.get(rule.domain, "")):
            yield Finding(
                "missing-anchor", f"bd: {bead.id}", f"it is not related to an anchor of {rule.domain}", sync
            )
        if bead.domain_labels() != [rule.domain] or bead.status != "closed" or bead.targets("supersedes"):
            yield Finding(
                "drifted",
                f"bd: {bead.id}",
                f"its labels, status or lineage differ from those of {rule.id}",
                sync,
            )
        if len(later := bead.targets("supersedes")) > 1:
            yield Finding(
                "lineage-fork",
                f"bd: {bead.id}",
                f"it is superseded by {' and by '.join(later)}",
                "Remove one with bd dep remove.",
            )
    for task in (each for each in beads.values() if each.is_work):
        theirs = (
            [
                each
                for each in beads.values()
                if CONTRACT in each.labels
                and (
                    each.id in task.targets("blocks")
                    or str(each.metadata.get("byheart_contract")).startswith(f"{task.id} ")
                )
            ]
            if task.status == "closed"
            else []
        )
        if unmet := [
            str(each.metadata.get("byheart_contract", each.id)).rpartition(" ")[2]
            for each in theirs
            if each.status != "closed"
        ]:
            yield _closed_around(task.id, unmet)
        if task.status == "in_progress":
            signs = attaching.Signs(f"{task.title} {task.description}", labels=sorted(task.labels))
            domains = attaching.domains_of(in_force, signs)
            yield from _without_rules(
                f"task {task.id}", list(dict.fromkeys([*domains, *task.domain_labels()])), in_force
            )
            related = [
                rule
                for key, rule in in_force.rules.items()
                if key in ids and are_related(beads, task.id, ids[key])
            ]
            for each in related or [
                rule for rule, _ in attaching.ranked(in_force, signs, domains)[: attaching.MOST_ATTACHED]
            ]:
                if each.hard and each.id in ids:
                    contract = contract_of(beads, task.id, each.id, ids[each.id])
                    if not contract or contract.id not in task.targets("blocks"):
                        yield _without_contract(task.id, each.id, f"byheart task start {task.id}")
