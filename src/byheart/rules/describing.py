"""Rules in JSON and in words, for the command line, the page and MCP."""

from typing import Any

from byheart.privacy.redaction import redact_secrets
from byheart.rules.book import PERSONAL, PROPOSED, Book, Entry
from byheart.rules.rule import DRAFT, RATIFIED, Rule
from byheart.text.quoting import one_line


def as_json(book: Book, entry: Entry) -> dict[str, Any]:
    rule = entry.rule
    fields = {
        key: _redacted(value) for key, value in rule._asdict().items() if key not in ("seal", "x_brief")
    }
    return fields | {
        "strength": rule.strength,
        "in_force": book.holds(entry),
        "trusted": entry.trusted,
        "home": entry.home,
        "file": entry.path,
    }


def _redacted(value: object) -> object:
    if isinstance(value, tuple):
        return [redact_secrets(item) for item in value]
    if isinstance(value, str):
        return redact_secrets(value)
    return value


def lineage(book: Book, entry: Entry) -> list[Entry]:
    """A rule's predecessors, itself and its successors, oldest first."""
    line = [entry.rule.id]
    waiting = list(entry.rule.supersedes)
    while waiting:
        predecessor = waiting.pop(0)
        if predecessor in book.entries and predecessor not in line:
            line.insert(0, predecessor)
            waiting += book.entries[predecessor].rule.supersedes
    successor = entry.rule.superseded_by
    while successor in book.entries and successor not in line:
        line.append(successor)
        successor = book.entries[successor].rule.superseded_by
    entries = book.entries | {entry.rule.id: entry}
    return [entries[rule_id] for rule_id in line]


def state_of(book: Book, entry: Entry) -> str:
    rule = entry.rule
    if entry.home == PROPOSED:
        return PROPOSED
    if not entry.trusted:
        return "untrusted"
    if entry.ended_elsewhere:
        return f"{rule.status} elsewhere"
    if rule.status == RATIFIED and rule.effective_date:
        preposition = "since" if book.holds(entry) else "from"
        return f"{preposition} {rule.effective_date}"
    if rule.status in (DRAFT, RATIFIED):
        return rule.status
    return f"{rule.status} {rule.end_date}".strip()


def state_and_home(book: Book, entry: Entry) -> str:
    state = state_of(book, entry)
    return f"{state}, personal" if entry.home == PERSONAL else state


def limits(rule: Rule) -> list[tuple[str, str]]:
    """A rule's paths, checks and denials, each with its label. A soft rule's are only advice."""
    runs, denies = ("Runs", "Denies") if rule.hard else ("Suggests", "Advises against")
    return [
        *(("Paths", printable(glob)) for glob in rule.paths),
        *((runs, whole_command(command)) for command in rule.verify),
        *((f"{denies} command", printable(command)) for command in rule.deny_commands),
        *((f"{denies} path", printable(glob)) for glob in rule.deny_paths),
    ]


def printable(text: str) -> str:
    """Make a rule's text fit to print. A cloned repository's may hold escapes for the terminal."""
    return one_line(redact_secrets(text))


def whole_command(command: str) -> str:
    """Like ``printable``, but escapes are spelled out: nothing of a command may be hidden from the one who approves it."""
    return redact_secrets(command if command.isprintable() else ascii(command))
