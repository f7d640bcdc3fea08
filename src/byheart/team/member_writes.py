"""A member's three ways to write: put, delete and commit. Each lands with its line in the audit log."""

import hashlib
import json
import re
from typing import Any

from byheart.files import UnreadableFile
from byheart.library.commit_request import NEEDS_A_TYPE, Commit, Refused, checked, merge_commit, report
from byheart.library.remote_manifests import vet
from byheart.library.rows import Rows, rows_of
from byheart.manifest import reading
from byheart.manifest.rows import FAMILIES, readable_rows
from byheart.manifest.validation import validate_manifest
from byheart.manifest.values import now
from byheart.privacy.forgotten import NOTHING_FORGOTTEN
from byheart.privacy.visibility import PRIVATE, TEAM
from byheart.team import members
from byheart.team.errors import HttpRefusal
from byheart.team.library import TeamLibrary, version_of
from byheart.team.members import Member
from byheart.team.queries import TeamQueries

_MANIFEST_NAME = r"[a-z0-9][a-z0-9_-]{0,63}"
_NOTHING_PRIVATE = "a row is private, and a shared library holds nothing that is"
_MOST_FAULTS = 3


def put(library: TeamLibrary, member: Member, owner: str, name: str, data: bytes) -> None:
    """Store ``data`` as the manifest ``owner/name``. It may be repeated. Raises ``HttpRefusal``."""
    _check_own(member, owner, name)
    manifest = vet(_valid_manifest(data), NOTHING_FORGOTTEN).manifest
    with library.writing(member.name) as db:
        library.put(db, member.name, name, manifest, hashlib.sha256(data).hexdigest())
        members.record_action(db, member.name, "put", f"{owner}/{name}")


def delete(library: TeamLibrary, member: Member, owner: str, name: str) -> None:
    """Delete the manifest ``owner/name``. Raises ``HttpRefusal``."""
    _check_own(member, owner, name)
    with library.writing(member.name) as db:
        if not library.delete(db, member.name, name):
            raise HttpRefusal(404, "there is no such manifest")
        members.record_action(db, member.name, "delete", f"{owner}/{name}")


def commit(library: TeamLibrary, member: Member, request: Commit) -> dict[str, object]:
    """Commit rows to one of the member's manifests, and return the tool's result.

    Raises ``Refused`` or ``HttpRefusal``.
    """
    request = checked(request, NOTHING_FORGOTTEN)
    name = request.agent["id"]
    _check_own(member, member.name, name)
    path = f"{member.name}/{name}"
    with library.writing(member.name) as db:
        queries = TeamQueries(library.database, db, TEAM)
        old = _manifest_to_commit_to(request, queries.body(member.name, name))
        rows: Rows = {} if request.replace else rows_of(old)
        counts = merge_commit(rows, request, {"visibility": member.level})
        if _has_private_row(rows):
            raise Refused(_NOTHING_PRIVATE)
        header = {"agent": old.get("agent", {}) | request.agent, "last_updated": now()}
        manifest = vet(header | rows, NOTHING_FORGOTTEN).manifest
        library.put(db, member.name, name, manifest, upload="")
        members.record_action(db, member.name, "commit_to_federation", path)
        version = version_of(queries.body(member.name, name))
    return report(request, counts, path, manifest, version)


def _check_own(member: Member, owner: str, name: str) -> None:
    if owner != member.name:
        raise HttpRefusal(403, f"you are {member.name}, and may write only your own manifests")
    if not re.fullmatch(_MANIFEST_NAME, name):
        raise HttpRefusal(422, "a manifest's name is up to 64 of a-z, 0-9, - and _")


def _valid_manifest(data: bytes) -> dict[str, Any]:
    try:
        stated = reading.from_bytes(data, typed=True)
    except UnreadableFile as error:
        raise HttpRefusal(422, f"that is no manifest: {error}") from error
    faults = [f"{fault.instance_path}: {fault.message}" for fault in validate_manifest(stated).errors]
    if faults:
        raise HttpRefusal(422, f"the manifest is invalid: {'; '.join(faults[:_MOST_FAULTS])}")
    if _has_private_row(stated):
        raise HttpRefusal(422, _NOTHING_PRIVATE)
    return stated


def _manifest_to_commit_to(request: Commit, body: str) -> dict[str, Any]:
    """The stored manifest, or an empty one. Raises ``Refused`` if the request doesn't go with it."""
    version = version_of(body)
    if request.expected_digest not in (None, version):
        raise Refused("stale write", expected_digest=request.expected_digest, current_digest=version)
    if not body and "type" not in request.agent:
        raise Refused(NEEDS_A_TYPE)
    manifest: dict[str, Any] = json.loads(body or "{}")
    return manifest


def _has_private_row(manifest: dict[str, Any]) -> bool:
    rows = (row for family in FAMILIES for _, row in readable_rows(manifest, family))
    return any(row["visibility"] == PRIVATE for row in rows)
