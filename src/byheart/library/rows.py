"""Small questions about a manifest's rows as they are in its file, where any of them may be malformed."""

from collections.abc import Mapping
from typing import Any

from byheart.library.sync_fields import REPOSITORY
from byheart.manifest.limits import most_items, schema
from byheart.manifest.rows import COMMITTED, ENTITIES, FAMILIES, NOTES, SESSIONS, WORKSTREAMS
from byheart.privacy.forgotten import NAME, REMOTE, Forgotten
from byheart.text.spelling import name_key

Rows = dict[str, list[dict[str, Any]]]  # by family

# What the tools call each family.
LABELS = {ENTITIES: "entities", SESSIONS: "sessions", WORKSTREAMS: "workstreams", NOTES: "notes"}
# What the schema calls one row of it.
_RECORDS = {ENTITIES: "Entity", SESSIONS: "Session", WORKSTREAMS: "Workstream", NOTES: "Note"}

# In a committed row: the fields that export has added to it.
FILLED_IN = "x_byheart_exported"

# How the key actions of a session that we exported begin.
ASKED = "Asked"
OUTCOME = "Outcome"
TO_DO = "To do"


def field_order(family: str) -> list[str]:
    """The fields that the format has for a row, in its order."""
    return list(schema()["$defs"][_RECORDS[family]]["properties"])


def most_rows(family: str) -> int:
    """How many rows of a family a manifest may hold."""
    return most_items(family) or 0


def most_in_list(family: str, field: str) -> int | None:
    """How many items a row's list may hold; None if there is no limit."""
    return most_items(field, _RECORDS[family])


def identity(family: str, row: object) -> tuple[str, ...]:
    """What makes two rows one: the name, or else the date with the folder or the text."""
    if not isinstance(row, dict):
        return ("", repr(row))
    if family in (ENTITIES, WORKSTREAMS):
        return (str(row.get("name")).strip().lower(),)
    if family == SESSIONS:
        return (str(row.get("date")), str(row.get("cwd")))
    return (str(row.get("date")), str(row.get("text")))


def date_of(row: object) -> str:
    """When a row was written or last touched; empty if it doesn't say."""
    if not isinstance(row, dict):
        return ""
    return str(row.get("date") or row.get("last_touched") or "")


def names_of(row: dict[str, Any]) -> list[str]:
    """The name and the aliases of a readable row. A session or a note has none."""
    if "name" not in row:
        return []
    return [row["name"], *row.get("aliases", ())]


def stated_agent(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """A manifest's "agent", which a person may have written as a bare id."""
    agent = manifest.get("agent")
    return agent if isinstance(agent, dict) else {"id": agent}


def rows_of(manifest: Mapping[str, Any]) -> Rows:
    """A copy of each of a manifest's lists of rows. A family that is missing, or is no list, is left out."""
    return {family: list(manifest[family]) for family in FAMILIES if isinstance(manifest.get(family), list)}


def committed_rows(manifest: Mapping[str, Any]) -> Rows:
    """The rows that agents have committed to a manifest, as they committed them."""
    return {
        family: [as_committed(row) for row in rows if _is_committed(row)]
        for family, rows in rows_of(manifest).items()
    }


def _is_committed(row: object) -> bool:
    return isinstance(row, dict) and row.get("origin") == COMMITTED


def as_committed(row: Any) -> Any:
    """A row without the fields that export has filled in."""
    if not isinstance(row, dict) or not isinstance(row.get(FILLED_IN), list):
        return row
    added = [FILLED_IN, *row[FILLED_IN]]
    return {field: value for field, value in row.items() if field not in added}


def is_forgotten(row: object, forgotten: Forgotten) -> bool:
    """Whether it is a row about a forgotten project."""
    if not forgotten.tombstones or not isinstance(row, dict):
        return False
    if forgotten.has(REMOTE, str(row.get(REPOSITORY))) or forgotten.has_project(str(row.get("cwd", ""))):
        return True
    names = [row.get("name")]
    for field in ("aliases", "project_focus", "related_entities"):
        if isinstance(row.get(field), list):
            names += row[field]
    return any(forgotten.has(NAME, name_key(name)) for name in names if isinstance(name, str))
