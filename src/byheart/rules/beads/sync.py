"""Making bd agree with the files and the tasks. It compares states, so it catches up with whatever was missed."""

import json
import os
from collections import Counter

from byheart.files import entries
from byheart.locations import digest
from byheart.rules import attaching, contracts, git, inforce, journal
from byheart.rules.beads import bead as conventions
from byheart.rules.beads.bead import ANCHOR, CONTRACT, Bead, as_bead
from byheart.rules.beads.client import Bd, Unavailable, close_reason
from byheart.rules.book import REPOSITORY, Book
from byheart.rules.domains import READY
from byheart.rules.importing import adopt
from byheart.rules.lifecycle import Editor
from byheart.rules.rule import DRAFT, RATIFIED, SUPERSEDED


def beads_of_rules(book: Book, beads: dict[str, Bead]) -> dict[str, str]:
    """The id of each rule's bead, where it has one."""
    marked = {
        str(each.metadata.get("byheart_id")): each.id
        for each in reversed(beads.values())
        if each.is_rule or "byheart_id" in each.metadata
    }
    rules = (each.rule for each in book.entries.values() if each.home == REPOSITORY)
    return {
        rule.id: found
        for rule in rules
        if (found := rule.bead if rule.bead in beads else marked.get(rule.id))
    }


def contract_of(beads: dict[str, Bead], task_id: str, rule_id: str, rule_bead: str) -> Bead | None:
    """Ours, or one that was made by hand."""
    candidates = [each for each in beads.values() if CONTRACT in each.labels]
    ours = (each for each in candidates if each.metadata.get("byheart_contract") == f"{task_id} {rule_id}")
    by_hand = (
        each
        for each in candidates
        if each.id in beads[task_id].targets("blocks") and are_related(beads, each.id, rule_bead)
    )
    return next(ours, None) or next(by_hand, None)


def are_related(beads: dict[str, Bead], one: str, other: str) -> bool:
    """An import or "create --deps" makes the edge in one direction only."""
    return any(
        first in beads and second in beads[first].targets("relates-to")
        for first, second in ((one, other), (other, one))
    )


class Sync:
    """The caller holds the rules' lock. Each step raises ``Unavailable``."""

    def __init__(self, editor: Editor) -> None:
        assert editor.book.repository
        self._editor, self._book, self._repository = editor, editor.book, editor.book.repository
        self.bd = Bd(self._repository.root)
        self.beads = self.bd.snapshot()
        self.counts: Counter[str] = Counter()
        self.warnings: list[str] = []
        self._prefix = ""

    def adopt(self) -> None:
        """Take in what was made, ratified or superseded by hand. That is the owner's to ask for."""
        ids = beads_of_rules(self._book, self.beads)
        # One of ours without a file is another branch's, or a teammate's that git has yet to bring.
        theirs = [
            each
            for each in self.beads.values()
            if each.id not in ids.values() and "byheart_id" not in each.metadata
        ]
        report = adopt(
            self._editor, theirs, REPOSITORY, {bead_id: rule_id for rule_id, bead_id in ids.items()}
        )
        self.counts["adopted"] += len(report.added)
        self.warnings += report.warnings
        ids = beads_of_rules(self._book, self.beads)
        rule_ids, known = {bead_id: rule_id for rule_id, bead_id in ids.items()}, self._book.entries
        for rule_id, bead_id in ids.items():
            if (
                known[rule_id].rule.status == DRAFT
                and conventions.as_rule(self.beads[bead_id]).status == RATIFIED
            ):
                self._editor.ratify(known[rule_id], approved=False)
                self.counts["adopted"] += 1
        for rule_id, bead_id in ids.items():
            successor = known.get(rule_ids.get("".join(self.beads[bead_id].targets("supersedes")[:1]), ""))
            if (
                successor
                and successor.trusted
                and known[rule_id].rule.status == successor.rule.status == RATIFIED
            ):
                self._editor.supersede(known[rule_id], successor)
                self.counts["adopted"] += 1

    def push_rules(self) -> None:
        rules = [
            each.rule for each in self._book.entries.values() if each.home == REPOSITORY and each.trusted
        ]
        if not rules:
            return
        ids = beads_of_rules(self._book, self.beads)
        ids |= {rule.id: self._new_id("r", rule.id) for rule in rules if rule.id not in ids}
        anchors = {each.domain(): each.id for each in reversed(self.beads.values()) if each.is_anchor}
        wanted = [as_bead(rule, ids[rule.id], ids) for rule in rules]
        for key in dict.fromkeys([*READY, *(rule.domain for rule in rules)]):
            if key not in anchors:
                name = self._book.domains[key].name if key in self._book.domains else key
                anchors[key] = self._new_id("a", key)
                labels = frozenset(("memory", ANCHOR, key))
                wanted.append(
                    Bead(
                        anchors[key],
                        conventions.title("[MEMORY-ANCHOR]", name),
                        "open",
                        "epic",
                        labels,
                        {},
                        frozenset(),
                        f"The root of the rules of {key}.",
                    )
                )
        self._create(wanted)
        for rule, bead in zip(rules, wanted, strict=False):
            self._update(self.beads[bead.id], bead, is_adopted=bool(rule.bead))
            self._relate(bead.id, anchors[rule.domain])
        for rule in rules:
            old, new = ids[rule.id], ids.get(rule.superseded_by)
            if (
                rule.status == SUPERSEDED
                and new in self.beads
                and new
                and not self.beads[old].targets("supersedes")
            ):
                if are_related(self.beads, old, new):  # a pair can have only one edge
                    self._call("dep", "unrelate", old, new)
                self._call("supersede", old, "--with", new)

    def _new_id(self, kind: str, identity: str) -> str:
        """The same on every machine, so that two people's syncs make one issue."""
        self._prefix = self._prefix or self.bd.prefix()
        return f"{self._prefix}-{kind}{digest(identity)[:8]}"

    def _create(self, wanted: list[Bead]) -> None:
        if new := [each for each in wanted if each.id not in self.beads]:
            self.bd.create(new)
            self.beads = self.bd.snapshot()
            if missing := [each.id for each in new if each.id not in self.beads]:
                raise Unavailable(f"bd import left out {', '.join(missing[:3])}")
            self.counts["created"] += len(new)

    def _call(self, *arguments: str) -> None:
        self.bd.run(*arguments)
        self.counts["changed"] += 1

    def _relate(self, one: str, other: str) -> None:
        edges = {
            each
            for first, second in ((one, other), (other, one))
            for each in self.beads[first].edges
            if each[1] == second
        }
        if not edges:
            self._call("dep", "relate", one, other)

    def _update(self, have: Bead, want: Bead, *, is_adopted: bool) -> None:
        if have.targets("supersedes") and not want.metadata["superseded_by"]:
            # Superseded by hand, which "rules sync" adopts once the successor is ratified. Until then it holds.
            want = want._replace(status=have.status)
        # An adopted rule keeps its author's wording for as long as neither side changes.
        as_left = (
            have.metadata.get("byheart_text", have.text_hash() if is_adopted else None) == have.text_hash()
        )
        keeps_text = (
            as_left
            and have.metadata.get("byheart_content", want.metadata["byheart_content"])
            == want.metadata["byheart_content"]
        )
        metadata = want.metadata | ({"byheart_text": have.text_hash()} if keeps_text else {})
        flags = (
            []
            if keeps_text
            else [
                f"--title={want.title}",
                f"--description={want.description}",
                f"--acceptance={want.acceptance}",
            ]
        )
        flags += [f"--add-label={each}" for each in sorted(want.labels - have.labels)]
        flags += [f"--remove-label={each}" for each in sorted(conventions.managed_labels(have) - want.labels)]
        if any(have.metadata.get(key) != value for key, value in metadata.items()):
            flags.append(f"--metadata={json.dumps(metadata)}")
        if flags:
            self._call("update", have.id, *flags)
        if want.status == "closed" and have.status != "closed":
            self._call("close", have.id, "--force", f"--reason={close_reason(want)}")

    def follow_the_task(self) -> None:
        """The task is the bead in progress."""
        locations, repository = self._book.locations, self._repository
        task = journal.current(locations, repository)
        bead = self.beads.get(task.name) if task.has_id else None
        if bead and bead.status == "closed":
            unmet = [
                each.rule.id
                for each in contracts.of(inforce.load(locations, repository), task)
                if each.state == contracts.OPEN
            ]
            task.record("synced", closed_around=unmet)
            task = journal.current(locations, repository)
        started = [each for each in self.beads.values() if each.status == "in_progress" and each.is_work]
        started = [
            each
            for each in started
            if not (known := journal.with_id(locations, repository, each.id)).done or known.synced
        ]
        if started and not task.has_id:
            mine = git.user_name(repository.root)
            if started := [each for each in started if each.assignee in ("", mine)] or (
                started if len(started) == 1 else []
            ):
                task = journal.switch_to(
                    locations, repository, max(started, key=lambda each: each.updated_at).id
                )
        if task.has_id and (bead := self.beads.get(task.name)):
            signs = attaching.Signs(f"{bead.title} {bead.description}", labels=sorted(bead.labels))
            attaching.attach(inforce.load(locations, repository), task, signs)

    def push_tasks(self) -> None:
        locations, repository = self._book.locations, self._repository
        book, ids = inforce.load(locations, repository), beads_of_rules(self._book, self.beads)
        current = journal.current(locations, repository)
        for file in entries(repository.tasks):
            task = (
                journal.Task(locations, repository, file.path) if file.name.endswith(journal.SUFFIX) else None
            )
            # Another task's checks were of another tree, so its contracts stay as they were left.
            if (
                task
                and task.has_id
                and task.name in self.beads
                and not task.synced
                and (task.done or task.path == current.path)
            ):
                self._push_task(task, book, ids)

    def _push_task(self, task: journal.Task, book: inforce.InForce, ids: dict[str, str]) -> None:
        """Personal rules have no bead, and stay out of the shared tracker."""
        held = {each.rule.id: each for each in contracts.of(book, task) if each.rule.id in ids}
        new = [
            Bead(
                self._new_id("c", f"{task.name} {rule.id}"), conventions.title("[MEMORY-CONTRACT]", rule.sentence), "open", "task",
                frozenset((CONTRACT, "mem-hard", rule.domain)), {"byheart_contract": f"{task.name} {rule.id}"}, frozenset(),
                f"Holds {task.name} to rule {rule.id}. It is met by byheart task verify or byheart task evidence.",
            )
            for rule in (each.rule for each in held.values())
            if not contract_of(self.beads, task.name, rule.id, ids[rule.id])
        ]  # fmt: skip
        self._create(new)
        for rule_id in (each for each in dict.fromkeys([*task.rules, *task.held]) if each in ids):
            self._relate(task.name, ids[rule_id])
            if not (bead := contract_of(self.beads, task.name, rule_id, ids[rule_id])):
                continue
            self._relate(bead.id, ids[rule_id])
            if bead.id not in self.beads[task.name].targets("blocks"):
                if are_related(self.beads, task.name, bead.id):
                    self._call("dep", "unrelate", task.name, bead.id)
                self._call("dep", "add", task.name, bead.id)
            contract = held.get(rule_id)
            if contract and contract.state == contracts.OPEN:
                if bead.status == "closed":
                    self._call("update", bead.id, "--status=open")
            elif bead.status != "closed":
                reason = (
                    contract.detail
                    if contract
                    else "the task was done"
                    if task.done
                    else "the rule is no longer in force"
                )
                self._call("close", bead.id, f"--reason={reason[:1000]}")
        if task.done:
            if self.beads[task.name].status != "closed":
                self._call("close", task.name, "--reason=Done, with every contract met")
            task.record("synced")


def write_through(editor: Editor, *, adopting: bool = False) -> Sync | None:
    """None if the repository doesn't use bd. Raises ``Unavailable``; the next sync then catches up."""
    repository = editor.book.repository
    if not (repository and repository.uses_beads()):
        return None
    sync = Sync(editor)
    if adopting:
        sync.adopt()
    sync.push_rules()
    if os.path.isdir(repository.rules):
        sync.follow_the_task()
        sync.push_tasks()
    return sync
