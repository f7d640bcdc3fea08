"""A hard rule's hold on one task, and whether it is met."""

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
    tree = cache(lambda: git.tree_state(task.repository.root))
    found = []
    further = (book.rules[each] for each in task.held if task.active and each in book.rules)
    for rule in dict.fromkeys(each for each in (*attaching.attached(book, task), *further) if each.hard):
        verified, evidence, waiver = (
            task.records.get((kind, rule.id)) for kind in ("verify", "evidence", "waive")
        )
        checks = verified["checks"] if verified else []
        failed = next((each for each in checks if each["exit_code"] != 0), None)
        if waiver:
            state = (WAIVED, f"waived: {waiver['text']}")
        elif rule.only_denies:
            state = (MET, "its denials are enforced")
        elif not rule.verify:
            state = (
                (MET, f"evidence: {evidence['text']}")
                if evidence
                else (OPEN, f'needs a line of evidence: byheart task evidence {rule.id} "..."')
            )
        elif not verified:
            state = (
                OPEN,
                "not checked yet: byheart task verify"
                if rule.approved
                else "the user has to approve its commands: byheart rules trust",
            )
        elif failed:
            state = (
                OPEN,
                f"`{failed['command']}` exited {failed['exit_code']}; fix that, then: byheart task verify",
            )
        elif verified["tree"] != tree():
            state = (OPEN, "files changed after its check: byheart task verify")
        else:
            state = (MET, f"passed: {'; '.join(each['command'] for each in checks)}")
        found.append(Contract(rule, *state, checks))
    return found
