"""Laying committed rows over a manifest's."""

from collections import Counter
from typing import Any

from byheart.library import documents
from byheart.library.documents import RECORDS, Rows
from byheart.manifest.records import now
from byheart.manifest.rows import COMMITTED, ENTITIES, NOTES, SESSIONS, WORKSTREAMS
from byheart.manifest.validation import most_items

# What the tool calls each family.
LABELS = {ENTITIES: "entities", SESSIONS: "sessions", WORKSTREAMS: "workstreams", NOTES: "notes"}
_SPILL_TAG = "bourdon:clamp-spill"  # other readers know a spilled note by it
_SPILL_CHARACTERS = 3500


class Refused(Exception):
    """Nothing was written. ``details`` go to the caller beside the message."""

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.details = details


def upsert(rows: Rows, incoming: Rows, on_clamp: str, defaults: dict[str, str]) -> Counter[str]:
    """Change ``rows`` in place, and count what was done, under the tool's names. Raises ``Refused``."""
    counts: Counter[str] = Counter()
    spilled: list[dict[str, Any]] = []
    for family, label in LABELS.items():  # notes last, for what was spilled
        listed = rows.setdefault(family, [])
        places = {documents.identity(family, row): at for at, row in enumerate(listed)}
        for row in [*incoming.get(family, ()), *(spilled if family == NOTES else ())]:
            at = places.setdefault(documents.identity(family, row), len(listed))
            counts[f"{label}_{'added' if at == len(listed) else 'updated'}"] += 1
            combined = _combined(family, listed[at] if at < len(listed) else defaults, row)
            listed[at : at + 1] = [combined]
            for field, lost in _clamp(family, combined):
                if on_clamp == "reject":
                    limit = most_items(field, RECORDS[family])
                    raise Refused(
                        f"{field} would have more than its {limit} items; use on_clamp spill or evict"
                    )
                counts["list_items_clamped" if on_clamp == "spill" else "list_items_evicted"] += len(lost)
                spilled += _notes(combined, field, lost) if on_clamp == "spill" and family != NOTES else []
        counts["rows_trimmed"] += (
            _trim(family, listed) if incoming.get(family) or (spilled and family == NOTES) else 0
        )
    return counts


def _combined(family: str, old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    row = old | new | {"origin": COMMITTED}
    for field, value in new.items():
        if isinstance(value, list) and isinstance(before := old.get(field), list):
            row[field] = [*before, *(item for item in value if item not in before)]
    if "name" in old:
        row["name"] = old["name"]
    if family == WORKSTREAMS:
        row.setdefault("status", "active")
    return {field: row[field] for field in documents.field_order(family) if field in row} | row


def _clamp(family: str, row: dict[str, Any]) -> list[tuple[str, list[Any]]]:
    """Take the oldest items off each list that is too long, and return them."""
    lost = []
    for field, value in row.items():
        if isinstance(value, list) and len(value) > (
            most := most_items(field, RECORDS[family]) or len(value)
        ):
            lost.append((field, value[:-most]))
            row[field] = value[-most:]
    return lost


def _notes(row: dict[str, Any], field: str, lost: list[Any]) -> list[dict[str, Any]]:
    subjects = [row["name"]] if "name" in row else row.get("project_focus", [])[:16]
    heading = f"Earlier {field} of {row.get('name') or 'the session of ' + row['date']}: "
    text = "; ".join(map(str, lost))
    return [
        {
            "date": documents.date_of(row) or now()[:10],
            "text": heading + text[at : at + _SPILL_CHARACTERS],
            "related_entities": subjects,
            "tags": [*row.get("tags", ()), _SPILL_TAG],
        }
        | ({"visibility": row["visibility"]} if "visibility" in row else {})
        for at in range(0, len(text), _SPILL_CHARACTERS)
    ]


def _trim(family: str, listed: list[dict[str, Any]]) -> int:
    """Sessions and notes make room by age. Nothing says which name could go."""
    most = most_items(family) or 0
    excess = max(len(listed) - most, 0)
    if family in (SESSIONS, NOTES):
        listed.sort(key=documents.date_of, reverse=True)
        del listed[most:]
    elif excess:
        raise Refused(f"a manifest holds at most {most:,} {LABELS[family]}; commit under another agent_id")
    return excess
