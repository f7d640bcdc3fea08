"""Manifests from other machines, which are untrusted: making one safe to keep, and reading its rows."""

import re
import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from byheart.library import sync_fields
from byheart.library.rows import most_rows, stated_agent
from byheart.library.sync_fields import BY_REPOSITORY, MACHINE, REPOSITORY
from byheart.manifest.rows import ENTITIES, FAMILIES, TEXT, TEXTS, readable_rows
from byheart.manifest.values import SPEC_VERSION
from byheart.model import day, subjects_of
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.privacy.visibility import PRIVATE
from byheart.text.quoting import one_line
from byheart.text.spelling import name_key

_MOST_CHARACTERS = {"summary": 2000, "text": 4000, "cwd": 512, "files_touched": 512, "key_actions": 256}
_MOST_IN_OTHER_FIELDS = 128  # characters
_MOST_IN_A_LIST = 50
_DAY = 86_400_000  # milliseconds


class Vetted(NamedTuple):
    manifest: dict[str, Any]
    complaints: list[str]  # what was wrong with it


class KeyedRow(NamedTuple):
    family: str
    fields: dict[str, Any]
    key: str  # of its repository, else of its name; empty for a session or a note
    subjects: list[str]  # the keys of what it is about


def vet(stated: Mapping[str, Any], forgotten: Forgotten) -> Vetted:
    """Keep only a manifest's known fields, within the format's limits, and redacted.

    Private rows are left out: they would let anyone hide a name here.
    """
    updated = re.match(r"[\d:.+TZ-]{10,35}$", str(stated.get("last_updated")))
    manifest: dict[str, Any] = {
        "spec_version": SPEC_VERSION,
        "agent": _vetted_agent(stated_agent(stated), forgotten),
        "last_updated": updated[0] if updated else "1970-01-01T00:00:00Z",
    }
    complaints: list[str] = []
    for family in FAMILIES:
        rows = _vetted_rows(stated, family, forgotten, complaints)
        if rows:
            manifest[family] = rows
    return Vetted(manifest, complaints)


def _vetted_agent(stated: dict[str, Any], forgotten: Forgotten) -> dict[str, str]:
    def text(field: str, most: int) -> str:
        value = stated.get(field)
        if not isinstance(value, str):
            return ""
        return one_line(redact(value[:4000], forgotten))[:most]

    agent = {
        "id": re.sub("[^a-z0-9_-]+", "-", text("id", 64).lower()).strip("-_") or "unknown",
        "type": text("type", 64) or "other",
        "instance": re.sub(r"[^\w. -]+", "-", text("instance", 64)),  # it is shown outside quotes
        "role_narrative": text("role_narrative", 500),
    }
    return {field: value for field, value in agent.items() if value}


def _vetted_rows(
    stated: Mapping[str, Any], family: str, forgotten: Forgotten, complaints: list[str]
) -> list[dict[str, Any]]:
    readable = readable_rows(stated, family, complaints.append)
    shared = [(position, row) for position, row in readable if row["visibility"] != PRIVATE]
    most = most_rows(family)
    if len(shared) > most:
        complaints.append(f"only the first {most:,} rows of {family} are read")
    required = FAMILIES[family].required
    kept = []
    for position, row in shared[:most]:
        vetted = _vetted_row(family, row, forgotten)
        if not required or vetted[required]:
            kept.append(vetted | sync_fields.valid_fields(stated[family][position]))
    return kept


def _vetted_row(family: str, row: dict[str, Any], forgotten: Forgotten) -> dict[str, Any]:
    kinds = FAMILIES[family].fields
    vetted = dict(row)
    vetted.pop("origin", None)
    for field, value in row.items():
        if kinds.get(field) == TEXT:
            vetted[field] = _vetted_text(field, value, forgotten)
        elif kinds.get(field) == TEXTS:
            vetted[field] = [_vetted_text(field, item, forgotten) for item in value[:_MOST_IN_A_LIST]]
        elif field in ("date", "last_touched"):
            vetted[field] = _not_in_the_future(value)
    return vetted


def _vetted_text(field: str, text: str, forgotten: Forgotten) -> str:
    most = _MOST_CHARACTERS.get(field, _MOST_IN_OTHER_FIELDS)
    return redact(text[:16_000], forgotten).strip()[:most]


def _not_in_the_future(date: str) -> str:
    """A row from the future would stay the newest for good. Tomorrow is allowed, as somewhere it has begun."""
    now = int(time.time() * 1000)
    return day(now) if date > day(now + _DAY) else date


def machine_of(manifest: Mapping[str, Any], member: str) -> str:
    """Who wrote a vetted manifest, and where. A server vouches for the member; the rest is the writer's own word."""
    instance = manifest["agent"].get("instance", "")
    if member and instance and member != instance:
        return f"{member}/{instance}"
    return member or instance


def writer_of(manifest: Mapping[str, Any], machine: str) -> str:
    """What a vetted manifest's agent is called here, such as "codex@laptop"."""
    agent = re.sub("-[0-9a-f]{8}$", "", manifest["agent"]["id"])  # without the machine's id
    return f"{agent}@{machine}" if machine else agent


def keyed_rows(manifest: Mapping[str, Any], machine: str) -> Iterator[KeyedRow]:
    """A vetted manifest's rows. Where it gives a name a repository, the repository's key stands for that name."""
    repositories = {
        name_key(row["name"]): BY_REPOSITORY + row[REPOSITORY]
        for row in manifest.get(ENTITIES, ())
        if REPOSITORY in row
    }
    for family in FAMILIES:
        for position, row in readable_rows(manifest, family):
            fields = row | sync_fields.valid_fields(manifest[family][position])
            if "name" not in fields:
                fields.pop(REPOSITORY, None)  # with one, a session or a note would be taken for an entity
            if machine:
                fields[MACHINE] = machine
            subject_keys = map(name_key, subjects_of(row))
            subjects = [repositories.get(key, key) for key in subject_keys if key]
            yield KeyedRow(family, fields, _key_of(fields), subjects)


def _key_of(fields: dict[str, Any]) -> str:
    if REPOSITORY in fields:
        return f"{BY_REPOSITORY}{fields[REPOSITORY]}"
    return name_key(fields.get("name", ""))
