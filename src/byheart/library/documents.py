"""A manifest as a file that is about to be changed: what export and commit have in common."""

import os
import time
from typing import Any

from byheart.files import UnreadableFile, entries, read_text, write_atomic
from byheart.library.rows import as_committed
from byheart.manifest import reading
from byheart.manifest.rows import COMMITTED, ENTITIES, FAMILIES, NOTES, SESSIONS, WORKSTREAMS
from byheart.manifest.validation import schema
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact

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
        family: [
            as_committed(row) for row in rows if isinstance(row, dict) and row.get("origin") == COMMITTED
        ]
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


def keep_version(versions: str, agent_id: str, path: str, forgotten: Forgotten) -> None:
    """Copy a file that a commit is about to replace."""
    folder = os.path.join(versions, agent_id)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    name = f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}{time.time_ns() // 1000 % 10**6:06}Z.l5.yaml"
    write_atomic(os.path.join(folder, name), redact(read_text(path, reading.MAX_BYTES), forgotten), 0o600)
    for old in entries(folder)[1:-_KEPT_VERSIONS]:  # the first may be a person's, with their comments
        os.unlink(old)
