"""Making another machine's manifest safe to keep: only known fields, within the format's limits, redacted."""

import re
import time
from collections.abc import Mapping
from typing import Any

from byheart.library import foreign
from byheart.manifest.records import SPEC_VERSION
from byheart.manifest.rows import DATE, FAMILIES, readable_rows
from byheart.manifest.validation import most_items
from byheart.model import day
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.privacy.visibility import PRIVATE
from byheart.text.quoting import one_line

_MOST_CHARACTERS = {"summary": 2000, "text": 4000, "cwd": 512, "files_touched": 512, "key_actions": 256}
_MOST_IN_A_LIST = 50


def vetted(manifest: Mapping[str, Any], forgotten: Forgotten) -> tuple[dict[str, Any], list[str]]:
    """With what was wrong. Private rows are left out: they would let anyone hide a name here."""
    stated = manifest.get("agent")
    stated = stated if isinstance(stated, dict) else {"id": stated}

    def header(key: str, most: int) -> str:
        value = stated.get(key)
        return one_line(redact(value[:4000], forgotten))[:most] if isinstance(value, str) else ""

    agent = {
        "id": re.sub("[^a-z0-9_-]+", "-", header("id", 64).lower()).strip("-_") or "unknown",
        "type": header("type", 64) or "other",
        "instance": re.sub(r"[^\w. -]+", "-", header("instance", 64)),  # it is shown outside quotes
        "role_narrative": header("role_narrative", 500),
    }
    updated = re.match(r"[\d:.+TZ-]{10,35}$", str(manifest.get("last_updated")))
    clean: dict[str, Any] = {
        "spec_version": SPEC_VERSION,
        "agent": {key: value for key, value in agent.items() if value},
        "last_updated": updated[0] if updated else "1970-01-01T00:00:00Z",
    }
    complaints: list[str] = []
    for family in FAMILIES:
        readable = [
            each
            for each in readable_rows(manifest, family, complaints.append)
            if each[1]["visibility"] != PRIVATE
        ]
        if readable[(most := most_items(family) or 0) :]:
            complaints.append(f"only the first {most:,} rows of {family} are read")
        rows = (
            _row(family, row, forgotten) | foreign.own_fields(manifest[family][at])
            for at, row in readable[:most]
        )
        if kept := [row for row in rows if row.get(FAMILIES[family][0] or "visibility")]:
            clean[family] = kept
    return clean, complaints


def _row(family: str, row: dict[str, Any], forgotten: Forgotten) -> dict[str, Any]:
    def text(field: str, value: str) -> str:
        return redact(value[:16_000], forgotten).strip()[: _MOST_CHARACTERS.get(field, 128)]

    # A row from the future would stay the newest for good. Somewhere it is tomorrow already.
    now = int(time.time() * 1000)
    row = row | {
        each: day(now) for each in ("date", "last_touched") if row.get(each, "") > day(now + 86_400_000)
    }
    return {
        field: value
        if FAMILIES[family][1].get(field, DATE) == DATE
        else [text(field, each) for each in value[:_MOST_IN_A_LIST]]
        if isinstance(value, list)
        else text(field, value)
        for field, value in row.items()
        if field != "origin"
    }
