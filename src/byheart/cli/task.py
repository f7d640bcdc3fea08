"""``byheart task``."""

import os
from argparse import Namespace
from typing import Any

from byheart.cli.output import note, print_json, say, styled
from byheart.locations import Locations
from byheart.manage.tasks import CurrentTask, TaskStatus
from byheart.rules.contracts import MET, OPEN, WAIVED
from byheart.text.plurals import count
from byheart.text.quoting import one_line

_STYLES = {OPEN: "bold red", MET: "green", WAIVED: "yellow"}


def start(options: Namespace) -> None:
    _show(_task_here(task_id=options.id).status(), options)


def status(options: Namespace) -> None:
    _show(_task_here().status(), options)


def verify(options: Namespace) -> int:
    verified = _task_here(trusting_all=options.allow_untrusted).verify(options.timeout, _report_check)
    _show(verified.status, options)
    return 0 if verified.passed else 1


def evidence(options: Namespace) -> None:
    _show(_task_here().give_evidence(options.rule, options.text), options)


def waive(options: Namespace) -> None:
    _show(_task_here().waive(options.rule, options.reason), options)


def done(options: Namespace) -> int:
    task = _task_here().finish()
    _show(task, options)
    still_open = task.open_contracts()
    if still_open:
        note(f"byheart: not done; {count(len(still_open), 'contract')} still open.")
        return 1
    return 0


def _task_here(*, task_id: str | None = None, trusting_all: bool = False) -> CurrentTask:
    return CurrentTask(Locations(), os.getcwd(), note, task_id=task_id, trusting_all=trusting_all)


def _report_check(check: dict[str, Any]) -> None:
    ending = f"FAILED, exit {check['exit_code']}" if check["exit_code"] else "passed"
    note(f"$ {check['command']}  ({ending}, {check['seconds']:g} s)")
    if check["exit_code"] and check["output"]:
        note(check["output"])


def _show(task: TaskStatus, options: Namespace) -> None:
    if options.json:
        print_json(_as_json(task))
        return
    title = f"Task {task.name}" if task.has_id else f"The work on {task.name}"
    if task.done:
        title += " is done"
    say(
        styled(f"{title}: {count(len(task.rules), 'rule')}, {count(len(task.contracts), 'contract')}", "bold")
    )
    for contract in task.contracts:
        state = styled(contract.state.ljust(6), _STYLES[contract.state])
        say(f"{state}  {contract.rule.id}  {contract.rule.sentence}")
        say(" " * 8 + one_line(contract.detail))
    for rule in task.rules:
        if not rule.hard:
            say(f"soft    {rule.id}  {rule.sentence}")
    if task.more_rules:
        say(f"{task.more_rules} more apply: byheart rules list")


def _as_json(task: TaskStatus) -> dict[str, object]:
    hard_first = sorted(task.rules, key=lambda rule: not rule.hard)
    return {
        "task": task.name,
        "done": task.done,
        "domains": task.domains,
        "rules": [{"id": rule.id, "sentence": rule.sentence, "hard": rule.hard} for rule in hard_first],
        "contracts": [contract.as_json() for contract in task.contracts],
    }
