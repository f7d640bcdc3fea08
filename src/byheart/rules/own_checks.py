"""A rule's check that the agent has run by itself. If that passed, nobody needs to run it again."""

from byheart.rules.inforce import CompiledRule, InForce
from byheart.rules.places import real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.rules.journal import Task

_BOTH_STREAMS = " 2>&1"


def checks_in(line: str, folder: str, book: InForce) -> set[str]:
    """The approved checks that a shell line consists of, if it runs them at the repository's top.

    Empty if it does anything else too, as that could hide a failure or change what was checked.
    """
    known = {command.strip() for rule in _checked_rules(book) for command in rule.verify}
    if not (known and book.repository):
        return set()
    line = line.strip()
    first, _, rest = line.partition(" && ")
    # Only an absolute path: some agents report the folder from after the "cd".
    target = real(first.removeprefix("cd ").strip("'\" ")) if first.startswith("cd ") else ""
    if target:
        folder, line = target, rest.strip()
    if folder != book.repository.root:
        return set()
    if line in known:
        return {line}
    steps = [step.strip().removesuffix(_BOTH_STREAMS) for step in line.split(" && ")]
    # Joined, two checks mean something else if one has an operator of its own, or a comment.
    are_separate = len(steps) == 1 or not any(sign in step for step in steps for sign in ";|&#\n")
    return set(steps) if are_separate and known.issuperset(steps) else set()


def record(passed: set[str], book: InForce, task: "Task") -> None:
    """Note that these checks have passed on the present tree. A rule is met once all of its own have."""
    from byheart.rules import git

    tree = git.tree_state(task.repository.root)
    task.start()
    for rule in _checked_rules(book):
        commands = [command.strip() for command in rule.verify]
        if passed.isdisjoint(commands):
            continue
        earlier = task.records.get(("ran", rule.id))
        done = {position for position, command in enumerate(commands) if command in passed}
        if earlier and earlier["tree"] == tree:
            done.update(earlier["positions"])
        if len(done) < len(commands):
            task.record("ran", rule=rule.id, tree=tree, positions=sorted(done))
        else:
            task.record("verify", rule=rule.id, tree=tree, checks=list(map(_as_result, commands)))


def _checked_rules(book: InForce) -> list[CompiledRule]:
    return [rule for rule in book.rules.values() if rule.hard and rule.verify and rule.approved]


def _as_result(command: str) -> dict[str, object]:
    from byheart.privacy.redaction import redact_secrets

    return {"command": redact_secrets(command), "exit_code": 0, "output": "[run by the agent]", "seconds": 0}
