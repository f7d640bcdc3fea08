"""Working on the task of a folder: attaching its rules, meeting its contracts, and ending it."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.manage.rules import Warn, update_beads
from byheart.privacy.redaction import redact_secrets
from byheart.rules import attaching, contracts, git, journal, lifecycle, verifying
from byheart.rules.book import Book
from byheart.rules.contracts import OPEN, Contract
from byheart.rules.inforce import CompiledRule, InForce
from byheart.rules.places import repository_at
from byheart.text.quoting import one_line

_MAX_TASK_ID = 100
_MAX_TEXT = 2000


class TaskStatus(NamedTuple):
    name: str
    has_id: bool  # else it is named after its branch
    done: bool
    domains: list[str]
    rules: list[CompiledRule]  # that are attached
    more_rules: int  # that apply, and had no room
    contracts: list[Contract]

    def open_contracts(self) -> list[Contract]:
        return [contract for contract in self.contracts if contract.state == OPEN]


class Verified(NamedTuple):
    status: TaskStatus
    passed: bool  # every check has run and passed, or is waived


class CurrentTask:
    """The task in a folder, started if need be, with the rules that bear on it by now. Raises ``ByheartError``.

    With ``task_id`` it becomes that task. With ``trusting_all``, the repository's rules count as trusted.
    """

    def __init__(
        self,
        locations: Locations,
        folder: str,
        warn: Warn,
        *,
        task_id: str | None = None,
        trusting_all: bool = False,
    ) -> None:
        repository = repository_at(folder, locations)
        if not repository:
            raise ByheartError("This folder is in no git repository, and a task belongs to one.")
        self._locations = locations
        self._repository = repository
        self._warn = warn
        self._book = Book(locations, repository, trusting_all=trusting_all)
        self._in_force = InForce(repository, self._book.compiled())
        if task_id:
            journal.switch_to(locations, repository, one_line(redact_secrets(task_id))[:_MAX_TASK_ID])
        self._sync_beads()  # bd may say which task is in progress
        self._task = journal.current(locations, repository)
        self._task.start()
        self._more_rules = self._attach_rules()
        for warning in self._in_force.warnings():
            warn(f"byheart: {warning}")

    def status(self) -> TaskStatus:
        """Bring bd up to date, and tell how the task stands."""
        self._sync_beads()
        return self._status(self._contracts())

    def verify(self, timeout: float, report: Callable[[dict[str, Any]], None]) -> Verified:
        """Run the contracts' checks, and ``report`` each as it ends."""
        verifying.verify(self._book, self._task, self._contracts(), timeout, report)
        status = self.status()
        has_open_check = any(contract.rule.verify for contract in status.open_contracts())
        has_untrusted_check = any(
            entry.rule.hard and entry.rule.verify and not entry.trusted
            for entry in self._book.awaiting_trust()
        )
        return Verified(status, passed=not has_open_check and not has_untrusted_check)

    def give_evidence(self, rule_id: str, text: str) -> TaskStatus:
        """Say how a rule without a check was kept."""
        rule = self._contracted_rule(rule_id)
        line = _as_line(text)
        if rule.verify:
            raise ByheartError(
                f"{rule.id} has a check, which words can't stand in for. Run byheart task verify."
            )
        self._task.record("evidence", rule=rule.id, text=line)
        return self.status()

    def waive(self, rule_id: str, reason: str) -> TaskStatus:
        rule = self._contracted_rule(rule_id)
        self._task.record("waive", rule=rule.id, text=_as_line(reason))
        return self.status()

    def finish(self) -> TaskStatus:
        """End the task, unless a contract is open. The status has the contracts as they were before."""
        held = self._contracts()
        self._sync_beads()
        if all(contract.state != OPEN for contract in held):
            self._task.record("done")
            self._sync_beads()
        return self._status(held)

    def _attach_rules(self) -> int:
        """Attach the rules that fit the task's name and its changed files. Returns how many more apply."""
        root = self._repository.root
        files = [*git.changed_since(root, self._task.started), *git.dirty(root)]
        words = self._task.name.replace("-", " ").replace("_", " ")
        return attaching.attach(self._in_force, self._task, attaching.Signs(words, files))

    def _contracts(self) -> list[Contract]:
        return contracts.of(self._in_force, self._task)

    def _contracted_rule(self, rule_id: str) -> CompiledRule:
        whole_id = self._book.find(rule_id).rule.id
        for contract in self._contracts():
            if contract.rule.id == whole_id:
                return contract.rule
        raise ByheartError(f"This task has no contract with {whole_id}. See byheart task status.")

    def _status(self, held: list[Contract]) -> TaskStatus:
        task = self._task
        rules = self._in_force.rules
        return TaskStatus(
            name=task.name,
            has_id=task.has_id,
            done=task.done,
            domains=task.domains,
            rules=[rules[rule_id] for rule_id in task.rules if rule_id in rules],
            more_rules=self._more_rules,
            contracts=held,
        )

    def _sync_beads(self) -> None:
        home = self._locations.home
        # In an agent's sandbox the home is read-only. The background refresh then does this after the turn.
        is_sandboxed = os.path.exists(home) and not os.access(home, os.W_OK)
        if self._repository.uses_beads() and not is_sandboxed:
            with lifecycle.changing(self._locations, self._repository) as editor:
                update_beads(editor, self._warn)


def _as_line(text: str) -> str:
    if not 0 < len(text.strip()) <= _MAX_TEXT:
        raise ByheartError(f"Say it in a line, of at most {_MAX_TEXT:,} characters.")
    return one_line(redact_secrets(text))
