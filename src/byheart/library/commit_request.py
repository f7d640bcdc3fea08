"""What an agent asks to commit, the checks on it, and laying its rows over a manifest's. A team's server shares it."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from byheart.library.rows import LABELS, Rows, date_of, field_order, identity, most_in_list, most_rows
from byheart.manifest.rows import COMMITTED, ENTITIES, FAMILIES, NOTES, SESSIONS, WORKSTREAMS
from byheart.manifest.validation import validate_manifest
from byheart.manifest.values import SPEC_VERSION, now, plain
from byheart.manifest.writing import MAX_SHARED_BYTES
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact, redact_json

NEEDS_A_TYPE = "agent_type is needed for a new manifest, such as code-assistant or other"
_MOST_IGNORED = 50
_MOST_FAULTS = 5

_SPILL_TAG = "bourdon:clamp-spill"  # other readers know a spilled note by it
_SPILL_CHARACTERS = 3500
_MOST_SUBJECTS = 16  # of a note


class Commit(NamedTuple):
    agent: dict[str, Any]  # the manifest's "agent", as far as it is given
    rows: Rows
    replace: bool = False
    expected_digest: str | None = None
    on_clamp: str = "spill"  # for a list that grows too long: "spill" into notes, "evict" or "reject"
    reject_conflicts: bool = False
    ignored_fields: tuple[str, ...] = ()  # that were given, and have been left out


class Refused(Exception):
    """Nothing was written. ``details`` go to the caller beside the message."""

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.details = details


def checked(request: Commit, forgotten: Forgotten) -> Commit:
    """The request, redacted and without the fields that the format doesn't have. Raises ``Refused``."""
    rows: Rows = {}
    ignored: set[str] = set()
    for family, given in request.rows.items():
        known = field_order(family)
        rows[family] = [{field: row[field] for field in known if field in row} for row in given]
        ignored.update(redact(field, forgotten)[:40] for row in given for field in row if field not in known)
    try:
        if len(json.dumps(rows, ensure_ascii=False)) > MAX_SHARED_BYTES:
            raise Refused(f"a commit holds at most {MAX_SHARED_BYTES >> 20} MiB")
        agent = redact_json(plain(request.agent), forgotten)
        rows = redact_json(plain(rows), forgotten)
    except RecursionError:
        raise Refused("the rows are nested too deeply") from None
    _validate(agent, rows)
    return request._replace(agent=agent, rows=rows, ignored_fields=tuple(sorted(ignored)[:_MOST_IGNORED]))


def _validate(agent: dict[str, Any], rows: Rows) -> None:
    faults = _schema_faults(agent, rows) or _blank_fields(rows)
    if agent.get("id", "").endswith("\n"):  # which Python's "$" lets through
        faults.append("/agent/id: it ends in a line break")
    if not faults:
        return
    listed = faults[:_MOST_FAULTS]
    if len(faults) > _MOST_FAULTS:
        listed.append(f"and {len(faults) - _MOST_FAULTS} more")
    raise Refused(f"invalid commit: {'; '.join(listed)}")


def _schema_faults(agent: dict[str, Any], rows: Rows) -> list[str]:
    """How a manifest of just this commit would break the schema."""
    trial: dict[str, Any] = {
        "spec_version": SPEC_VERSION,
        "agent": {"type": "other"} | agent,
        "last_updated": now(),
    }
    for family, listed in rows.items():
        defaults = {"status": "active"} if family == WORKSTREAMS else {}
        trial[family] = [defaults | row | {"origin": COMMITTED} for row in listed]
    return [f"{error.instance_path}: {error.message}" for error in validate_manifest(trial).errors]


def _blank_fields(rows: Rows) -> list[str]:
    """The schema lets a name or a note be all spaces, and no reader could use that."""
    faults = []
    for family, listed in rows.items():
        required = FAMILIES[family].required
        for position, row in enumerate(listed):
            if required in row and not row[required].strip():
                faults.append(f"/{family}/{position}/{required}: it is blank")
    return faults


@dataclass
class Counts:
    """What a commit did."""

    added: Counter[str] = field(default_factory=Counter)  # rows, by family
    updated: Counter[str] = field(default_factory=Counter)
    items_spilled: int = 0  # from lists that grew too long, into notes
    items_evicted: int = 0  # likewise, but dropped
    rows_trimmed: int = 0  # the oldest sessions and notes, to make room
    rows_withheld: int = 0


def merge_commit(rows: Rows, request: Commit, defaults: dict[str, str]) -> Counts:
    """Add the request's rows to ``rows``, in place. A new row starts with ``defaults``. Raises ``Refused``."""
    merge = _Merge(request.on_clamp, defaults)
    for family in (ENTITIES, SESSIONS, WORKSTREAMS):
        merge.add(family, rows.setdefault(family, []), request.rows.get(family, []))
    merge.add(NOTES, rows.setdefault(NOTES, []), request.rows.get(NOTES, []) + merge.spilled_notes)
    return merge.counts


def report(
    request: Commit, counts: Counts, path: str, manifest: dict[str, Any], digest: str | None
) -> dict[str, object]:
    """The result of ``commit_to_federation``. ``manifest`` and ``digest`` are as the commit has left them."""
    result: dict[str, object] = {
        "agent_id": request.agent["id"],
        "path": path,
        "mode": "replace" if request.replace else "merge",
    }
    for family, label in LABELS.items():
        result[f"{label}_added"] = counts.added[family]
        result[f"{label}_updated"] = counts.updated[family]
    for family, label in LABELS.items():
        result[f"total_{label}"] = len(manifest.get(family) or ())
    result["last_updated"] = manifest.get("last_updated")
    result["digest"] = digest
    only_if_any = {
        "list_items_clamped": counts.items_spilled,
        "list_items_evicted": counts.items_evicted,
        "rows_trimmed": counts.rows_trimmed,
        "rows_withheld": counts.rows_withheld,
        "ignored_fields": list(request.ignored_fields),
    }
    return result | {key: value for key, value in only_if_any.items() if value}


class _Merge:
    def __init__(self, on_clamp: str, defaults: dict[str, str]) -> None:
        self._on_clamp = on_clamp
        self._defaults = defaults
        self.counts = Counts()
        self.spilled_notes: list[dict[str, Any]] = []

    def add(self, family: str, listed: list[dict[str, Any]], incoming: list[dict[str, Any]]) -> None:
        """Update each row of ``listed`` that an incoming one is the same as, and append the others."""
        if not incoming:
            return
        positions = {identity(family, row): position for position, row in enumerate(listed)}
        for row in incoming:
            position = positions.setdefault(identity(family, row), len(listed))
            if position == len(listed):
                listed.append(_combined(family, self._defaults, row))
                self.counts.added[family] += 1
            else:
                listed[position] = _combined(family, listed[position], row)
                self.counts.updated[family] += 1
            self._clamp_lists(family, listed[position])
        self.counts.rows_trimmed += _trim(family, listed)

    def _clamp_lists(self, family: str, row: dict[str, Any]) -> None:
        """Take the oldest items off each of a row's lists that is too long."""
        lost: dict[str, list[Any]] = {}
        for name, items in row.items():
            most = most_in_list(family, name) if isinstance(items, list) else None
            if not most or len(items) <= most:
                continue
            if self._on_clamp == "reject":
                raise Refused(f"{name} would have more than its {most} items; use on_clamp spill or evict")
            lost[name] = items[:-most]
            row[name] = items[-most:]
        for name, items in lost.items():
            if self._on_clamp != "spill":
                self.counts.items_evicted += len(items)
                continue
            self.counts.items_spilled += len(items)
            if family != NOTES:
                self.spilled_notes += _spilled_notes(row, name, items)


def _combined(family: str, old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """The new row's fields replace the old one's, but lists are joined, and the name keeps its spelling."""
    row = old | new | {"origin": COMMITTED}
    for name, value in new.items():
        before = old.get(name)
        if isinstance(value, list) and isinstance(before, list):
            row[name] = before + [item for item in value if item not in before]
    if "name" in old:
        row["name"] = old["name"]
    if family == WORKSTREAMS:
        row.setdefault("status", "active")
    in_format_order = {name: row[name] for name in field_order(family) if name in row}
    return in_format_order | row


def _spilled_notes(row: dict[str, Any], list_name: str, items: list[Any]) -> list[dict[str, Any]]:
    """Notes that keep the items that were taken off one of a row's lists."""
    subjects = [row["name"]] if "name" in row else row.get("project_focus", [])[:_MOST_SUBJECTS]
    owner = row.get("name") or f"the session of {row['date']}"
    text = "; ".join(map(str, items))
    notes = []
    for start in range(0, len(text), _SPILL_CHARACTERS):
        note = {
            "date": date_of(row) or now()[:10],
            "text": f"Earlier {list_name} of {owner}: {text[start : start + _SPILL_CHARACTERS]}",
            "related_entities": subjects,
            "tags": [*row.get("tags", ()), _SPILL_TAG],
        }
        if "visibility" in row:
            note["visibility"] = row["visibility"]
        notes.append(note)
    return notes


def _trim(family: str, listed: list[dict[str, Any]]) -> int:
    """Drop the oldest sessions or notes beyond the limit, and return how many. Nothing says which name could go."""
    most = most_rows(family)
    excess = max(len(listed) - most, 0)
    if family in (SESSIONS, NOTES):
        listed.sort(key=date_of, reverse=True)
        del listed[most:]
    elif excess:
        raise Refused(f"a manifest holds at most {most:,} {LABELS[family]}; commit under another agent_id")
    return excess
