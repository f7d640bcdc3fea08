"""A hard rule's hold on one task, and whether it is met."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from byheart.rules import attaching, git
from byheart.rules.inforce import CompiledRule, InForce
from byheart.rules.journal import Task

OPEN, MET, WAIVED = "open", "met", "waived"


class Contract(NamedTuple):
    rule: CompiledRule
    state: str
    detail: str  # how it was met, or what it needs
    checks: list[dict[str, Any]]  # as they last ran

    def as_json(self) -> dict[str, object]:
        return {
            "rule": self.rule.id,
            "sentence": self.rule.sentence,
            "state": self.state,
            "detail": self.detail,
            "checks": self.checks,
        }


def of(book: InForce, task: Task) -> list[Contract]:
    """The contracts of the hard rules that hold a task."""
    rules = attaching.attached(book, task)
    if task.active:
        rules += [book.rules[rule_id] for rule_id in task.held if rule_id in book.rules]
    tree_state = cache(lambda: git.tree_state(task.repository.root))
    return [_contract(rule, task, tree_state) for rule in dict.fromkeys(rules) if rule.hard]


def _contract(rule: CompiledRule, task: Task, tree_state: Callable[[], str]) -> Contract:
    verified = task.records.get(("verify", rule.id))
    evidence = task.records.get(("evidence", rule.id))
    waiver = task.records.get(("waive", rule.id))
    checks = verified["checks"] if verified else []

    def contract(state: str, detail: str) -> Contract:
        return Contract(rule, state, detail, checks)

    if waiver:
        return contract(WAIVED, f"waived: {waiver['text']}")
    if rule.only_denies:
        return contract(MET, "its denials are enforced")
    if not rule.verify:
        if evidence:
            return contract(MET, f"evidence: {evidence['text']}")
        return contract(OPEN, f'needs a line of evidence: byheart task evidence {rule.id} "..."')
    if not verified:
        if rule.approved:
            return contract(OPEN, "not checked yet: byheart task verify")
        return contract(OPEN, "the user has to approve its commands: byheart rules trust")
    for check in checks:
        if check["exit_code"] != 0:
            failure = f"`{check['command']}` exited {check['exit_code']}"
            return contract(OPEN, f"{failure}; fix that, then: byheart task verify")
    if verified["tree"] != tree_state():
        return contract(OPEN, "files changed after its check: byheart task verify")
    commands = "; ".join(check["command"] for check in checks)
    return contract(MET, f"passed: {commands}")
