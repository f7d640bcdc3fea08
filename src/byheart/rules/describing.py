"""Rules in JSON, for the command line and MCP."""

from typing import Any

from byheart.privacy.redaction import redact_secrets
from byheart.rules.book import Book, Entry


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
