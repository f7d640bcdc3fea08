"""Making bd agree with the files and the tasks. It compares states, so it catches up with whatever was missed."""

import json
import os
from collections import Counter

from byheart.files import entries
from byheart.locations import digest
from byheart.rules import attaching, contracts, git, inforce, journal
from byheart.rules.beads import bead as conventions
from byheart.rules.beads.adopting import adopt
from byheart.rules.beads.bead import ANCHOR, CONTRACT, Bead, as_bead
from byheart.rules.beads.client import Bd, Unavailable, close_reason
from byheart.rules.book import REPOSITORY, Book
from byheart.rules.domains import READY
from byheart.rules.lifecycle import Editor
from byheart.rules.rule import DRAFT, RATIFIED, SUPERSEDED


def beads_of_rules(book: Book, beads: dict[str, Bead]) -> dict[str, str]:
    """The id of each rule's bead, where it has one."""
    marked: dict[str, str] = {}
    for bead in beads.values():
        if bead.is_rule or "byheart_id" in bead.metadata:
            marked.setdefault(str(bead.metadata.get("byheart_id")), bead.id)
    bead_ids = {}
    for entry in book.entries.values():
        rule = entry.rule
        bead_id = rule.bead if rule.bead in beads else marked.get(rule.id)
        if bead_id and entry.home == REPOSITORY:
            bead_ids[rule.id] = bead_id
    return bead_ids


def contract_of(beads: dict[str, Bead], task_id: str, rule_id: str, rule_bead: str) -> Bead | None:
    """The bead that holds a task to a rule: ours, or else one that was made by hand."""
    candidates = [bead for bead in beads.values() if CONTRACT in bead.labels]
    for bead in candidates:
        if bead.metadata.get("byheart_contract") == f"{task_id} {rule_id}":
            return bead
    for bead in candidates:
        if bead.id in beads[task_id].targets("blocks") and are_related(beads, bead.id, rule_bead):
            return bead
    return None


def are_related(beads: dict[str, Bead], one: str, other: str) -> bool:
    """An import or "create --deps" makes the edge in one direction only."""
    return any(
        first in beads and second in beads[first].targets("relates-to")
        for first, second in ((one, other), (other, one))
    )


def _inverted(ids: dict[str, str]) -> dict[str, str]:
    return {bead_id: rule_id for rule_id, bead_id in ids.items()}


class Sync:
    """The caller holds the rules' lock. Each step raises ``Unavailable``."""

    def __init__(self, editor: Editor) -> None:
        assert editor.book.repository
        self._editor = editor
        self._book = editor.book
        self._repository = editor.book.repository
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
            bead
            for bead in self.beads.values()
            if bead.id not in ids.values() and "byheart_id" not in bead.metadata
        ]
        report = adopt(self._editor, theirs, REPOSITORY, _inverted(ids))
        self.counts["adopted"] += len(report.added)
        self.warnings += report.warnings
        ids = beads_of_rules(self._book, self.beads)
        self._adopt_ratifications(ids)
        self._adopt_successions(ids)

    def _adopt_ratifications(self, ids: dict[str, str]) -> None:
        for rule_id, bead_id in ids.items():
            entry = self._book.entries[rule_id]
            if entry.rule.status == DRAFT and conventions.as_rule(self.beads[bead_id]).status == RATIFIED:
                self._editor.ratify(entry, approved=False)
                self.counts["adopted"] += 1

    def _adopt_successions(self, ids: dict[str, str]) -> None:
        rule_ids = _inverted(ids)
        for rule_id, bead_id in ids.items():
            successors = self.beads[bead_id].targets("supersedes")
            if not successors or successors[0] not in rule_ids:
                continue
            old = self._book.entries[rule_id]
            new = self._book.entries[rule_ids[successors[0]]]
            if new.trusted and old.rule.status == new.rule.status == RATIFIED:
                self._editor.supersede(old, new)
                self.counts["adopted"] += 1

    def push_rules(self) -> None:
        """Give each trusted rule a bead that says what it does, related to its domain's anchor."""
        rules = [
            entry.rule for entry in self._book.entries.values() if entry.home == REPOSITORY and entry.trusted
        ]
        if not rules:
            return
        ids = beads_of_rules(self._book, self.beads)
        ids |= {rule.id: self._new_id("r", rule.id) for rule in rules if rule.id not in ids}
        wanted = [as_bead(rule, ids[rule.id], ids) for rule in rules]
        anchors = {bead.domain(): bead.id for bead in reversed(self.beads.values()) if bead.is_anchor}
        new_anchors = []
        for domain in list(READY) + [rule.domain for rule in rules]:
            if domain not in anchors:
                anchor = self._new_anchor(domain)
                anchors[domain] = anchor.id
                new_anchors.append(anchor)
        self._create(wanted + new_anchors)
        for rule, bead in zip(rules, wanted, strict=True):
            self._update(self.beads[bead.id], bead, is_adopted=bool(rule.bead))
            self._relate(bead.id, anchors[rule.domain])
        for rule in rules:
            if rule.status == SUPERSEDED and rule.superseded_by in ids:
                self._supersede(ids[rule.id], ids[rule.superseded_by])

    def _new_anchor(self, domain: str) -> Bead:
        name = self._book.domains[domain].name if domain in self._book.domains else domain
        return Bead(
            id=self._new_id("a", domain),
            title=conventions.title("[MEMORY-ANCHOR]", name),
            status="open",
            type="epic",
            labels=frozenset(("memory", ANCHOR, domain)),
            metadata={},
            edges=frozenset(),
            description=f"The root of the rules of {domain}.",
        )

    def _supersede(self, old: str, new: str) -> None:
        if new not in self.beads or self.beads[old].targets("supersedes"):
            return
        if are_related(self.beads, old, new):  # a pair can have only one edge
            self._call("dep", "unrelate", old, new)
        self._call("supersede", old, "--with", new)

    def _new_id(self, kind: str, identity: str) -> str:
        """The same on every machine, so that two people's syncs make one issue."""
        self._prefix = self._prefix or self.bd.prefix()
        return f"{self._prefix}-{kind}{digest(identity)[:8]}"

    def _create(self, wanted: list[Bead]) -> None:
        new = [bead for bead in wanted if bead.id not in self.beads]
        if not new:
            return
        self.bd.create(new)
        self.beads = self.bd.snapshot()
        missing = [bead.id for bead in new if bead.id not in self.beads]
        if missing:
            raise Unavailable(f"bd import left out {', '.join(missing[:3])}")
        self.counts["created"] += len(new)

    def _call(self, *arguments: str) -> None:
        self.bd.run(*arguments)
        self.counts["changed"] += 1

    def _relate(self, one: str, other: str) -> None:
        """Relate two beads, unless they have an edge of any kind already."""
        has_edge = any(target == other for _, target in self.beads[one].edges)
        has_edge_back = any(target == one for _, target in self.beads[other].edges)
        if not has_edge and not has_edge_back:
            self._call("dep", "relate", one, other)

    def _update(self, have: Bead, want: Bead, *, is_adopted: bool) -> None:
        if have.targets("supersedes") and not want.metadata["superseded_by"]:
            # Superseded by hand, which "rules sync" adopts once the successor is ratified. Until then it holds.
            want = want._replace(status=have.status)
        metadata = dict(want.metadata)
        flags = []
        if _keeps_its_text(have, want, is_adopted):
            metadata["byheart_text"] = have.text_hash()
        else:
            flags += [
                f"--title={want.title}",
                f"--description={want.description}",
                f"--acceptance={want.acceptance}",
            ]
        flags += [f"--add-label={label}" for label in sorted(want.labels - have.labels)]
        flags += [
            f"--remove-label={label}" for label in sorted(conventions.managed_labels(have) - want.labels)
        ]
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
            held = contracts.of(inforce.load(locations, repository), task)
            unmet = [contract.rule.id for contract in held if contract.state == contracts.OPEN]
            task.record("synced", closed_around=unmet)
            task = journal.current(locations, repository)
        if not task.has_id:
            started = self._bead_in_progress()
            if started:
                task = journal.switch_to(locations, repository, started.id)
        if task.has_id and task.name in self.beads:
            bead = self.beads[task.name]
            signs = attaching.Signs(f"{bead.title} {bead.description}", labels=sorted(bead.labels))
            attaching.attach(inforce.load(locations, repository), task, signs)

    def _bead_in_progress(self) -> Bead | None:
        """The latest that isn't somebody else's, or else the only one."""
        started = []
        for bead in self.beads.values():
            if bead.status == "in_progress" and bead.is_work:
                task = journal.with_id(self._book.locations, self._repository, bead.id)
                if not task.done or task.synced:
                    started.append(bead)
        if len(started) > 1:
            user = git.user_name(self._repository.root)
            started = [bead for bead in started if bead.assignee in ("", user)]
        return max(started, key=lambda bead: bead.updated_at, default=None)

    def push_tasks(self) -> None:
        locations, repository = self._book.locations, self._repository
        book = inforce.load(locations, repository)
        ids = beads_of_rules(self._book, self.beads)
        current = journal.current(locations, repository)
        for file in entries(repository.tasks):
            if not file.name.endswith(journal.SUFFIX):
                continue
            task = journal.Task(locations, repository, file.path)
            if not task.has_id or task.name not in self.beads or task.synced:
                continue
            # Another task's checks were of another tree, so its contracts stay as they were left.
            if task.done or task.path == current.path:
                self._push_task(task, book, ids)

    def _push_task(self, task: journal.Task, book: inforce.InForce, ids: dict[str, str]) -> None:
        """Personal rules have no bead, and stay out of the shared tracker."""
        held = {
            contract.rule.id: contract for contract in contracts.of(book, task) if contract.rule.id in ids
        }
        new = [
            self._new_contract(task, contract.rule)
            for rule_id, contract in held.items()
            if not contract_of(self.beads, task.name, rule_id, ids[rule_id])
        ]
        self._create(new)
        for rule_id in dict.fromkeys(task.rules + task.held):
            if rule_id not in ids:
                continue
            self._relate(task.name, ids[rule_id])
            bead = contract_of(self.beads, task.name, rule_id, ids[rule_id])
            if bead:
                self._relate(bead.id, ids[rule_id])
                self._push_contract(task, bead, held.get(rule_id))
        if task.done:
            if self.beads[task.name].status != "closed":
                self._call("close", task.name, "--reason=Done, with every contract met")
            task.record("synced")

    def _new_contract(self, task: journal.Task, rule: inforce.CompiledRule) -> Bead:
        identity = f"{task.name} {rule.id}"
        return Bead(
            id=self._new_id("c", identity),
            title=conventions.title("[MEMORY-CONTRACT]", rule.sentence),
            status="open",
            type="task",
            labels=frozenset((CONTRACT, "mem-hard", rule.domain)),
            metadata={"byheart_contract": identity},
            edges=frozenset(),
            description=f"Holds {task.name} to rule {rule.id}. It is met by byheart task verify or byheart task evidence.",
        )

    def _push_contract(self, task: journal.Task, bead: Bead, contract: contracts.Contract | None) -> None:
        """Make a contract's bead block the task, and be open for as long as the contract is."""
        if bead.id not in self.beads[task.name].targets("blocks"):
            if are_related(self.beads, task.name, bead.id):
                self._call("dep", "unrelate", task.name, bead.id)
            self._call("dep", "add", task.name, bead.id)
        if contract and contract.state == contracts.OPEN:
            if bead.status == "closed":
                self._call("update", bead.id, "--status=open")
        elif bead.status != "closed":
            if contract:
                reason = contract.detail
            elif task.done:
                reason = "the task was done"
            else:
                reason = "the rule is no longer in force"
            self._call("close", bead.id, f"--reason={reason[:1000]}")


def _keeps_its_text(have: Bead, want: Bead, is_adopted: bool) -> bool:
    """Whether neither a bead nor its rule has changed. An adopted rule keeps its author's wording until then."""
    if "byheart_text" in have.metadata:
        is_as_left = have.metadata["byheart_text"] == have.text_hash()
    else:
        is_as_left = is_adopted
    content = want.metadata["byheart_content"]
    return bool(is_as_left and have.metadata.get("byheart_content", content) == content)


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
