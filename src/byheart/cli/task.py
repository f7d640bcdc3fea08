"""``byheart task``."""

import os
from argparse import Namespace
from typing import Any

from byheart.cli.output import note, print_json, styled
from byheart.cli.rules import here, to_beads
from byheart.errors import ByheartError
from byheart.privacy.redaction import redact_secrets
from byheart.rules import attaching, contracts, git, journal, lifecycle, verifying
from byheart.rules.book import Book
from byheart.rules.contracts import OPEN, Contract
from byheart.rules.inforce import InForce
from byheart.text.plurals import count
from byheart.text.quoting import one_line

_MOST_TEXT = 2000
_STYLES = {contracts.OPEN: "bold red", contracts.MET: "green", contracts.WAIVED: "yellow"}


class Work:
    """The task in this folder, with the rules that bear on it by now."""

    def __init__(self, task_id: str | None = None, *, trusting_all: bool = False) -> None:
        self.locations, repository = here()
        if not repository:
            raise ByheartError("This folder is in no git repository, and a task belongs to one.")
        self.repository = repository
        self.book = Book(self.locations, repository, trusting_all=trusting_all)
        self.in_force = InForce(repository, self.book.compiled())
        if task_id:
            journal.switch_to(self.locations, repository, one_line(redact_secrets(task_id))[:100])
        self.sync()
        self.task = journal.current(self.locations, repository)
        self.task.start()
        changed = git.changed_since(repository.root, self.task.started)
        words = self.task.name.replace("-", " ").replace("_", " ")
        self.others = attaching.attach(
            self.in_force, self.task, attaching.Signs(words, [*changed, *git.dirty(repository.root)])
        )
        for warning in self.in_force.warnings():
            note(f"byheart: {warning}")

    def sync(self) -> None:
        # In an agent's sandbox, the background refresh does it after the turn.
        if self.repository.uses_beads() and (
            os.access(self.locations.home, os.W_OK) or not os.path.exists(self.locations.home)
        ):
            with lifecycle.changing(self.locations, self.repository) as editor:
                to_beads(editor)

    def contracts(self) -> list[Contract]:
        return contracts.of(self.in_force, self.task)

    def contract(self, rule_id: str) -> Contract:
        wanted = self.book.find(rule_id).rule.id
        found = next((each for each in self.contracts() if each.rule.id == wanted), None)
        if not found:
            raise ByheartError(f"This task has no contract with {wanted}. See byheart task status.")
        return found

    def show(self, options: Namespace, held: list[Contract] | None = None) -> None:
        held = self.contracts() if held is None else held
        rules = [self.in_force.rules[each] for each in self.task.rules if each in self.in_force.rules]
        if options.json:
            listed = [
                {"id": each.id, "sentence": each.sentence, "hard": each.hard}
                for each in sorted(rules, key=lambda each: not each.hard)
            ]
            state = {"task": self.task.name, "done": self.task.done, "domains": self.task.domains}
            print_json(state | {"rules": listed, "contracts": [each.as_json() for each in held]})
            return
        name = f"Task {self.task.name}" if self.task.has_id else f"The work on {self.task.name}"
        print(
            styled(
                f"{name}{' is done' * self.task.done}: {count(len(rules), 'rule')}, {count(len(held), 'contract')}",
                "bold",
            )
        )
        for each in held:
            print(
                f"{styled(each.state.ljust(6), _STYLES[each.state])}  {each.rule.id}  {each.rule.sentence}\n{'':8}{one_line(each.detail)}"
            )
        for rule in (each for each in rules if not each.hard):
            print(f"soft    {rule.id}  {rule.sentence}")
        if self.others:
            print(f"{self.others} more apply: byheart rules list")


def start(options: Namespace) -> None:
    work = Work(options.id)
    work.sync()
    work.show(options)


def status(options: Namespace) -> None:
    start(Namespace(**vars(options), id=None))


def verify(options: Namespace) -> int:
    work = Work(trusting_all=options.allow_untrusted)

    def report(check: dict[str, Any]) -> None:
        ending = f"FAILED, exit {check['exit_code']}" if check["exit_code"] else "passed"
        note(
            f"$ {check['command']}  ({ending}, {check['seconds']:g} s)"
            + (f"\n{check['output']}" if check["exit_code"] and check["output"] else "")
        )

    verifying.verify(work.book, work.task, work.contracts(), options.timeout, report)
    work.sync()
    held = work.contracts()
    work.show(options, held)
    unchecked = any(
        each.rule.verify for each in work.book.awaiting_trust() if not each.trusted and each.rule.hard
    )
    return int(unchecked or any(each.state == OPEN and each.rule.verify for each in held))


def _record(options: Namespace, kind: str, text: str) -> None:
    work = Work()
    rule = work.contract(options.rule).rule
    if not 0 < len(text.strip()) <= _MOST_TEXT:
        raise ByheartError(f"Say it in a line, of at most {_MOST_TEXT:,} characters.")
    if kind == "evidence" and rule.verify:
        raise ByheartError(f"{rule.id} has a check, which words can't stand in for. Run byheart task verify.")
    work.task.record(kind, rule=rule.id, text=one_line(redact_secrets(text)))
    work.sync()
    work.show(options)


def evidence(options: Namespace) -> None:
    _record(options, "evidence", options.text)


def waive(options: Namespace) -> None:
    _record(options, "waive", options.reason)


def done(options: Namespace) -> int:
    work = Work()
    held = work.contracts()
    unmet = sum(each.state == OPEN for each in held)
    work.sync()
    if not unmet:
        work.task.record("done")
        work.sync()
    work.show(options, held)
    if unmet:
        note(f"byheart: not done; {count(unmet, 'contract')} still open.")
    return int(bool(unmet))
