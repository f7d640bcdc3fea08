"""Rules in JSON, for the command line and MCP."""

from typing import Any

from byheart.privacy.redaction import redact_secrets
from byheart.rules.book import Book, Entry


def as_json(book: Book, entry: Entry) -> dict[str, Any]:
    rule = entry.rule
    fields = {
        key: [*map(redact_secrets, value)]
        if isinstance(value, tuple)
        else redact_secrets(value)
        if isinstance(value, str)
        else value
        for key, value in rule._asdict().items()
        if key != "seal"
    }
    state = {
        "strength": rule.strength,
        "in_force": book.holds(entry),
        "trusted": entry.trusted,
        "home": entry.home,
    }
    return fields | state | {"file": entry.path}


def lineage(book: Book, entry: Entry) -> list[Entry]:
    """Its predecessors, itself and its successors, oldest first."""
    line = {entry.rule.id: entry}
    waiting = list(entry.rule.supersedes)
    while waiting:
        if (key := waiting.pop(0)) in book.entries and key not in line:
            line = {key: book.entries[key]} | line
            waiting += book.entries[key].rule.supersedes
    while (key := entry.rule.superseded_by) in book.entries and key not in line:
        entry = line[key] = book.entries[key]
    return list(line.values())
