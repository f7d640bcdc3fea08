"""One file of the library, made safe to keep: checked row by row, and redacted."""

import json
import os
import re
from typing import Any, NamedTuple

from byheart.files import UnreadableFile, read_text
from byheart.library import foreign
from byheart.library.folder import LibraryFolder
from byheart.library.vetting import vetted
from byheart.manifest import reading
from byheart.manifest.rows import COMMITTED, ENTITIES, FAMILIES, readable_rows
from byheart.model import Problem, subjects_of
from byheart.privacy import visibility
from byheart.privacy.forgotten import NAME, REMOTE, Forgotten
from byheart.privacy.redaction import redact
from byheart.privacy.visibility import HIDDEN
from byheart.search.documents import passage, row_text
from byheart.text.quoting import one_line
from byheart.text.spelling import name_key

BESIDE = "byheart-"  # before an agent's id, when another program has its file
FILLED_IN = "x_byheart_exported"  # in a committed row: the fields that export has added
_MOST_COMPLAINTS = 10
_MOST_CHARACTERS = 8000
_HEADER = ("type", "instance", "role_narrative")


class StoredRow(NamedTuple):
    family: str
    key: str
    date: str
    level: str
    fields: str
    subjects: tuple[str, ...]
    terms: str


class Intake(NamedTuple):
    path: str
    agent: str  # empty if the file has nothing to say
    header: dict[str, str]
    rows: list[StoredRow]
    problems: list[Problem]


def take_in(path: str, library: LibraryFolder, forgotten: Forgotten) -> Intake:
    shown = redact(path, forgotten)
    try:
        text = read_text(path, reading.MAX_BYTES)
        # Our export changes at every turn, and is news only where something was committed to it.
        if f"\ncapabilities:\n- {library.mark()}\n" in text and f"origin: {COMMITTED}" not in text:
            return Intake(shown, "", {}, [], [])
        manifest = reading.parse(text)
        if not any(field in manifest for field in ("agent", *FAMILIES)):
            raise UnreadableFile("it is not a manifest, as it has neither agent nor known_entities")
    except UnreadableFile as error:
        return Intake(shown, "", {}, [], [Problem(shown, redact(str(error), forgotten))])
    if library.is_received(path):
        return _received(shown, manifest, forgotten)
    ours, withheld = library.is_ours(manifest), os.path.dirname(path) == library.withheld
    if ours and isinstance(entities := manifest.get(ENTITIES), list):
        manifest[ENTITIES] = list(map(as_committed, entities))
    agent, header = _header(manifest, os.path.basename(path), forgotten)
    meant = {family.rpartition("_")[2]: family for family in FAMILIES}
    complaints = [f"{key} is ignored; call it {meant[key]}" for key in manifest if meant.get(key, key) != key]
    rows = [
        _stored(family, row | {"visibility": visibility.PRIVATE} if withheld else row, forgotten)
        for family in FAMILIES
        for _, row in readable_rows(manifest, family, complaints.append)
        if ("origin" in row or not ours) and not is_forgotten(row, forgotten)
    ]
    if more := complaints[_MOST_COMPLAINTS:]:
        complaints[_MOST_COMPLAINTS:] = [
            f"{len(more):,} more rows have problems; byheart validate lists them"
        ]
    problems = [Problem(shown, complaint, False) for complaint in complaints]
    return Intake(
        shown, agent.removeprefix(BESIDE) if ours else agent, {} if withheld else header, rows, problems
    )


def _received(path: str, stored: dict[str, Any], forgotten: Forgotten) -> Intake:
    manifest, _ = vetted(stored, forgotten)
    machine = one_line(str(stored.get(foreign.MACHINE) or "a remote"))[:100]
    rows = []
    for family, fields, key, subjects in foreign.keyed_rows(manifest, machine):
        by_name = [foreign.BY_NAME + name_key(fields["name"])] if foreign.REPOSITORY in fields else []
        if not is_forgotten(fields, forgotten):
            rows.append(_stored(family, fields, forgotten)._replace(key=key, subjects=(*subjects, *by_name)))
    return Intake(path, foreign.writer_of(manifest, machine), _header(manifest, "", forgotten)[1], rows, [])


def is_forgotten(row: object, forgotten: Forgotten) -> bool:
    """Whether it is a row about a forgotten project."""
    if not (forgotten.tombstones and isinstance(row, dict)):
        return False
    listed = (row.get(field) for field in ("aliases", "project_focus", "related_entities"))
    names = [row.get("name"), *(name for each in listed if isinstance(each, list) for name in each)]
    if forgotten.has(REMOTE, str(row.get(foreign.REPOSITORY))):
        return True
    return forgotten.has_project(str(row.get("cwd", ""))) or any(
        forgotten.has(NAME, name_key(name)) for name in names if isinstance(name, str)
    )


def as_committed(row: Any) -> Any:
    """Without what export filled in."""
    if not isinstance(row, dict) or not isinstance(row.get(FILLED_IN), list):
        return row
    return {
        field: value for field, value in row.items() if field != FILLED_IN and field not in row[FILLED_IN]
    }


def _header(manifest: dict[str, Any], file_name: str, forgotten: Forgotten) -> tuple[str, dict[str, str]]:
    agent = manifest.get("agent")
    agent = agent if isinstance(agent, dict) else {"id": agent}
    stated = {key: agent.get(key) for key in ("id", *_HEADER)}
    stated |= {key: manifest.get(key) for key in ("spec_version", "last_updated")}
    header = {
        key: one_line(redact(value[:4000], forgotten))[:500]
        for key, value in stated.items()
        if isinstance(value, str)
    }
    agent_id = header.pop("id", "") or one_line(
        redact(re.sub(r"(?i)(\.l5)?\.\w+$", "", file_name), forgotten)
    )
    return agent_id[:64], {"type": "other"} | header


def _stored(family: str, row: dict[str, Any], forgotten: Forgotten) -> StoredRow:
    for field, value in row.items():
        if isinstance(value, list):
            row[field] = [redact(item, forgotten)[:_MOST_CHARACTERS] for item in value]
        elif field in ("name", "type", "summary", "text", "cwd", "status", "superseded_by"):
            row[field] = redact(value, forgotten)[:_MOST_CHARACTERS]
    subjects = map(name_key, subjects_of(row))
    return StoredRow(
        family,
        name_key(row.get("name", "")),
        row.get("date") or row.get("last_touched", ""),
        HIDDEN if HIDDEN in row else row["visibility"],
        json.dumps(row),
        tuple(filter(None, subjects)),
        passage(row_text(row)),
    )
