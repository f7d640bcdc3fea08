"""Reading one file of the library, and making it safe to keep: checked row by row, and redacted."""

import json
import os
import re
from typing import Any, NamedTuple

from byheart.files import UnreadableFile, read_text
from byheart.library import remote_manifests
from byheart.library.folder import BESIDE_PREFIX, LibraryFolder
from byheart.library.index_records import StoredRow
from byheart.library.rows import LABELS, as_committed, is_forgotten, stated_agent
from byheart.library.sync_fields import BY_NAME, MACHINE, REPOSITORY
from byheart.manifest import reading
from byheart.manifest.rows import COMMITTED, ENTITIES, FAMILIES, readable_rows
from byheart.model import Problem, subjects_of
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.privacy.visibility import HIDDEN, PRIVATE
from byheart.search.documents import passage_terms, row_text
from byheart.text.quoting import one_line
from byheart.text.spelling import name_key

_MOST_COMPLAINTS = 10
_MOST_CHARACTERS = 8000
_TEXT_FIELDS = frozenset(("name", "type", "summary", "text", "cwd", "status", "superseded_by"))
# A list that is called as the tools call it is a common slip.
_MISNAMED_FAMILIES = {label: family for family, label in LABELS.items() if label != family}


class Intake(NamedTuple):
    """What the index keeps of one file."""

    path: str  # redacted
    agent: str  # empty if the file has nothing to say
    header: dict[str, str]
    rows: list[StoredRow]
    problems: list[Problem]


def take_in(path: str, library: LibraryFolder, forgotten: Forgotten) -> Intake:
    """Read a file of the library. One that can't be read gives a problem, and no rows."""
    shown_path = redact(path, forgotten)
    try:
        text = read_text(path, reading.MAX_BYTES)
        if _is_only_our_export(text, library):
            return Intake(shown_path, "", {}, [], [])
        manifest = reading.parse(text)
        if "agent" not in manifest and manifest.keys().isdisjoint(FAMILIES):
            raise UnreadableFile("it is not a manifest, as it has neither agent nor known_entities")
    except UnreadableFile as error:
        return Intake(shown_path, "", {}, [], [Problem(shown_path, redact(str(error), forgotten))])
    if library.is_received(path):
        return _take_in_received(shown_path, manifest, forgotten)
    return _take_in_local(path, manifest, library, forgotten)


def _is_only_our_export(text: str, library: LibraryFolder) -> bool:
    """Our export changes at every turn, and is news only where something was committed to it."""
    return f"\ncapabilities:\n- {library.capability()}\n" in text and f"origin: {COMMITTED}" not in text


def _take_in_local(
    path: str, manifest: dict[str, Any], library: LibraryFolder, forgotten: Forgotten
) -> Intake:
    is_ours = library.is_ours(manifest)
    is_withheld = os.path.dirname(path) == library.withheld
    if is_ours and isinstance(manifest.get(ENTITIES), list):
        manifest[ENTITIES] = [as_committed(row) for row in manifest[ENTITIES]]

    complaints = [
        f"{key} is ignored; call it {_MISNAMED_FAMILIES[key]}"
        for key in manifest
        if key in _MISNAMED_FAMILIES
    ]
    rows = []
    for family in FAMILIES:
        for _, row in readable_rows(manifest, family, complaints.append):
            is_our_export = is_ours and "origin" not in row
            if is_our_export or is_forgotten(row, forgotten):
                continue
            if is_withheld:
                row["visibility"] = PRIVATE
            rows.append(_stored_row(family, row, forgotten))

    agent = _agent_id(manifest, os.path.basename(path), forgotten)
    if is_ours:
        agent = agent.removeprefix(BESIDE_PREFIX)
    header = {} if is_withheld else _header(manifest, forgotten)
    shown_path = redact(path, forgotten)
    return Intake(shown_path, agent, header, rows, _problems(shown_path, complaints))


def _take_in_received(shown_path: str, stored: dict[str, Any], forgotten: Forgotten) -> Intake:
    manifest = remote_manifests.vet(stored, forgotten).manifest
    machine = one_line(str(stored.get(MACHINE) or "a remote"))[:100]
    rows = []
    for row in remote_manifests.keyed_rows(manifest, machine):
        if is_forgotten(row.fields, forgotten):
            continue
        subjects = tuple(row.subjects)
        if REPOSITORY in row.fields:
            subjects += (BY_NAME + name_key(row.fields["name"]),)
        rows.append(_stored_row(row.family, row.fields, forgotten)._replace(key=row.key, subjects=subjects))
    writer = remote_manifests.writer_of(manifest, machine)
    return Intake(shown_path, writer, _header(manifest, forgotten), rows, [])


def _problems(shown_path: str, complaints: list[str]) -> list[Problem]:
    listed = complaints[:_MOST_COMPLAINTS]
    left_out = len(complaints) - len(listed)
    if left_out:
        listed.append(f"{left_out:,} more rows have problems; byheart validate lists them")
    return [Problem(shown_path, complaint, whole_file=False) for complaint in listed]


def _agent_id(manifest: dict[str, Any], file_name: str, forgotten: Forgotten) -> str:
    """The id that the manifest states, or else its file's name."""
    stated = stated_agent(manifest).get("id")
    agent_id = _header_text(stated, forgotten) if isinstance(stated, str) else ""
    if not agent_id:
        stem = re.sub(r"(?i)(\.l5)?\.\w+$", "", file_name)
        agent_id = one_line(redact(stem, forgotten))
    return agent_id[:64]


def _header(manifest: dict[str, Any], forgotten: Forgotten) -> dict[str, str]:
    """What the manifest says of itself and of its agent."""
    agent = stated_agent(manifest)
    stated = {field: agent.get(field) for field in ("type", "instance", "role_narrative")}
    stated |= {field: manifest.get(field) for field in ("spec_version", "last_updated")}
    header = {"type": "other"}
    for field, value in stated.items():
        if isinstance(value, str):
            header[field] = _header_text(value, forgotten)
    return header


def _header_text(text: str, forgotten: Forgotten) -> str:
    return one_line(redact(text[:4000], forgotten))[:500]


def _stored_row(family: str, row: dict[str, Any], forgotten: Forgotten) -> StoredRow:
    """Redact a readable row, in place, and work out what it is looked up by."""
    for field, value in row.items():
        if isinstance(value, list):
            row[field] = [redact(item, forgotten)[:_MOST_CHARACTERS] for item in value]
        elif field in _TEXT_FIELDS:
            row[field] = redact(value, forgotten)[:_MOST_CHARACTERS]
    key = name_key(row.get("name", ""))
    date = row.get("date") or row.get("last_touched", "")
    level = HIDDEN if HIDDEN in row else row["visibility"]
    subjects = tuple(filter(None, map(name_key, subjects_of(row))))
    return StoredRow(family, key, date, level, json.dumps(row), subjects, passage_terms(row_text(row)))
