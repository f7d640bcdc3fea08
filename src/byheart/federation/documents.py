"""A manifest as a file that is about to be changed: what export and commit have in common."""

import os
import time
from typing import Any

from byheart import visibility
from byheart.errors import ByheartError
from byheart.federation.shelf import Shelf
from byheart.files import UnreadableFile, entries, read_text, write_atomic
from byheart.manifest import reading
from byheart.manifest.records import SPEC_VERSION, now, plain
from byheart.manifest.rows import COMMITTED, ENTITIES, FAMILIES, NOTES, SESSIONS, WORKSTREAMS, readable_rows
from byheart.manifest.validation import schema
from byheart.manifest.writing import serialised
from byheart.recognition.screen import Screen
from byheart.redact import redact

Rows = dict[str, list[dict[str, Any]]]  # by family
RECORDS = {ENTITIES: "Entity", SESSIONS: "Session", WORKSTREAMS: "Workstream", NOTES: "Note"}
_KEPT_VERSIONS = 20


def load(path: str) -> dict[str, Any]:
    """Empty if there is no such file. Raises ``UnreadableFile``."""
    if os.path.islink(path):
        raise UnreadableFile("it is a link")
    if not os.path.exists(path):
        return {}
    manifest = reading.load(path, typed=True)
    if not manifest:
        raise UnreadableFile("it is empty")
    return manifest


def committed(manifest: dict[str, Any]) -> Rows:
    return {
        family: [row for row in rows if isinstance(row, dict) and row.get("origin") == COMMITTED]
        for family in FAMILIES
        if isinstance(rows := manifest.get(family), list)
    }


def field_order(family: str) -> list[str]:
    return list(schema()["$defs"][RECORDS[family]]["properties"])


def identity(family: str, row: object) -> tuple[str, str]:
    """Two rows with the same are one."""
    if not isinstance(row, dict):
        return ("", repr(row))
    if family in (ENTITIES, WORKSTREAMS):
        return (str(row.get("name")).strip().lower(), "")
    return (str(row.get("date")), str(row.get("cwd" if family == SESSIONS else "text")))


def date_of(row: object) -> str:
    return str(row.get("date") or row.get("last_touched") or "") if isinstance(row, dict) else ""


def split_private(rows: Rows, manifest: dict[str, Any], screen: Screen) -> tuple[Rows, Rows]:
    """What may be in a shared file, and what may not. A row that names something hidden is in both, once masked."""
    shared: Rows = {}
    withheld: Rows = {}
    for family, listed in rows.items():
        readable = dict(
            readable_rows({family: listed, "visibility_policy": manifest.get("visibility_policy")}, family)
        )
        for at, row in enumerate(listed):
            known = readable.get(at)
            allowed = known and known["visibility"] != visibility.PRIVATE and screen.admits(known)
            if masked := allowed and screen.row(row):
                shared.setdefault(family, []).append(masked)
            if masked != row:
                withheld.setdefault(family, []).append(row)
    return shared, withheld


def withhold(shelf: Shelf, agent_id: str, rows: Rows) -> None:
    """Keep private rows in the owner's own folder. The caller holds the library's lock."""
    if not any(rows.values()):
        return
    path = os.path.join(shelf.withheld, f"{agent_id}.l5.yaml")
    try:
        manifest = load(path) or {"spec_version": SPEC_VERSION, "agent": {"id": agent_id, "type": "other"}}
    except UnreadableFile as error:
        raise ByheartError(f"Can't add to {path}: {error}. Fix it, or move it away.") from error
    manifest["last_updated"] = now()
    for family, listed in rows.items():
        kept = manifest.get(family) or []
        manifest[family] = [*kept, *(row for row in listed if row not in kept)]
    os.makedirs(shelf.withheld, mode=0o700, exist_ok=True)
    write_atomic(path, serialised(plain(manifest)), 0o600)


def keep_version(versions: str, agent_id: str, path: str) -> None:
    """Copy a file that a commit is about to replace."""
    folder = os.path.join(versions, agent_id)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    name = f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}{time.time_ns() // 1000 % 10**6:06}Z.l5.yaml"
    write_atomic(os.path.join(folder, name), redact(read_text(path, reading.MAX_BYTES)), 0o600)
    for old in entries(folder)[:-_KEPT_VERSIONS]:
        os.unlink(old)
