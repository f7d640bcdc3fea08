"""A rule's check that the agent has run by itself. If that passed, nobody needs to run it again."""

from byheart.folders import real
from byheart.locations import digest
from byheart.rules.inforce import CompiledRule, InForce

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.rules.journal import Task

_BOTH_STREAMS = " 2>&1"


class OwnRun:
    """A shell line that consists of approved checks."""

    def __init__(self, book: InForce, checks: set[str], line: str, folder: str) -> None:
        self._book = book
        self._checks = checks
        self._key = digest(line)
        self._is_at_the_top = bool(book.repository and folder == book.repository.root)

    def begin(self, task: "Task") -> None:
        """Note when and where it begins. Afterwards, some agents report the folder that a "cd" has led to."""
        task.start()
        task.record("began", rule=self._key, at_the_top=self._is_at_the_top)

    def end(self, task: "Task", *, has_passed: bool) -> None:
        """Note how it has ended. A rule is met once all of its checks have passed on the present tree."""
        began = task.records.get(("began", self._key))
        if not (began["at_the_top"] if began else self._is_at_the_top):
            return
        rules = [rule for rule in _checked_rules(self._book) if not self._checks.isdisjoint(_commands(rule))]
        task.start()
        if not has_passed:
            for rule in rules:
                task.record("failed", rule=rule.id)
            return
        from byheart.rules import git

        root = task.repository.root
        # A check may leave files of its own. But if one that git tracks has changed, it may not have seen that.
        if began and git.has_tracked(root, git.changed_since(root, began["time"])):
            return
        tree = git.tree_state(root)
        for rule in rules:
            self._note_pass(task, rule, tree)

    def _note_pass(self, task: "Task", rule: CompiledRule, tree: str) -> None:
        commands = _commands(rule)
        done = {position for position, command in enumerate(commands) if command in self._checks}
        earlier = task.records.get(("ran", rule.id))
        if earlier and earlier["tree"] == tree:
            done.update(earlier["positions"])
        if len(done) < len(commands):
            task.record("ran", rule=rule.id, tree=tree, positions=sorted(done))
        else:
            task.record("verify", rule=rule.id, tree=tree, checks=list(map(_as_result, commands)))


def run_in(line: str, folder: str, book: InForce) -> OwnRun | None:
    """None if the line does anything but run checks, as that could hide a failure or change what was checked."""
    known = {command for rule in _checked_rules(book) for command in _commands(rule)}
    line = line.strip()
    checks = _checks_in(line, known)
    first, _, rest = line.partition(" && ")
    if not checks and first.startswith("cd "):
        checks = _checks_in(rest, known)
        folder = real(first.removeprefix("cd ").strip("'\" "))  # empty unless it is a whole path
    return OwnRun(book, checks, line, folder) if checks else None


def _checks_in(line: str, known: set[str]) -> set[str]:
    whole = known.intersection((line.strip(), line.strip().removesuffix(_BOTH_STREAMS)))
    if whole:
        return whole
    steps = {step.strip().removesuffix(_BOTH_STREAMS) for step in line.split(" && ")}
    # Joined, two checks mean something else if one has an operator of its own, or a comment.
    are_separate = not any(sign in step for step in steps for sign in ";|&#\n")
    return steps if are_separate and known.issuperset(steps) else set()


def _commands(rule: CompiledRule) -> list[str]:
    return [command.strip() for command in rule.verify]


def _checked_rules(book: InForce) -> list[CompiledRule]:
    return [rule for rule in book.rules.values() if rule.hard and rule.verify and rule.approved]


def _as_result(command: str) -> dict[str, object]:
    from byheart.privacy.redaction import redact_secrets

    return {"command": redact_secrets(command), "exit_code": 0, "output": "[run by the agent]", "seconds": 0}
