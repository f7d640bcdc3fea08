"""A member's three ways to write. Each commits with its line in the audit log, and may be repeated."""

import hashlib
import json
import re
from typing import Any

from byheart.files import UnreadableFile
from byheart.library.commit_request import NEEDS_A_TYPE, Commit, Refused, checked
from byheart.library.commit_rows import merge_commit, report
from byheart.library.remote_manifests import vet
from byheart.library.rows import Rows
from byheart.locations import digest
from byheart.manifest import reading
from byheart.manifest.records import now
from byheart.manifest.rows import FAMILIES, readable_rows
from byheart.manifest.validation import validate_manifest
from byheart.privacy.forgotten import NOTHING_FORGOTTEN
from byheart.privacy.visibility import PRIVATE, TEAM
from byheart.team.members import Member, Refusal, audit
from byheart.team.queries import Library, TeamQueries

NAME = r"[a-z0-9][a-z0-9_-]{0,63}"
_NOTHING_PRIVATE = "a row is private, and a shared library holds nothing that is"


def _own(member: Member, owner: str, name: str) -> None:
    if owner != member.name:
        raise Refusal(403, f"you are {member.name}, and may write only your own manifests")
    if not re.fullmatch(NAME, name):
        raise Refusal(422, "a manifest's name is up to 64 of a-z, 0-9, - and _")


def _has_private(manifest: dict[str, Any]) -> bool:
    return any(
        row["visibility"] == PRIVATE for family in FAMILIES for _, row in readable_rows(manifest, family)
    )


def put(library: Library, member: Member, owner: str, name: str, data: bytes) -> None:
    _own(member, owner, name)
    try:
        stated = reading.from_bytes(data, typed=True)
    except UnreadableFile as error:
        raise Refusal(422, f"that is no manifest: {error}") from error
    if errors := validate_manifest(stated).errors:
        raise Refusal(
            422,
            "the manifest is invalid: "
            + "; ".join(f"{each.instance_path}: {each.message}" for each in errors[:3]),
        )
    if _has_private(stated):
        raise Refusal(422, _NOTHING_PRIVATE)
    manifest = vet(stated, NOTHING_FORGOTTEN)[0]
    with library.writing(member.name) as db:
        library.put(db, member.name, name, manifest, hashlib.sha256(data).hexdigest())
        audit(db, member.name, "put", f"{owner}/{name}")


def delete(library: Library, member: Member, owner: str, name: str) -> None:
    _own(member, owner, name)
    with library.writing(member.name) as db:
        if not library.delete(db, member.name, name):
            raise Refusal(404, "there is no such manifest")
        audit(db, member.name, "delete", f"{owner}/{name}")


def commit(library: Library, member: Member, request: Commit) -> dict[str, Any]:
    """Raises ``Refused`` or ``Refusal``."""
    request = checked(request, NOTHING_FORGOTTEN)
    agent = request.agent
    _own(member, member.name, name := agent["id"])
    with library.writing(member.name) as db:
        before = TeamQueries(library.database, db, TEAM).body(member.name, name)
        if request.expected_digest not in (None, before and digest(before)):
            raise Refused(
                "stale write",
                expected_digest=request.expected_digest,
                current_digest=before and digest(before),
            )
        if not (before or "type" in agent):
            raise Refused(NEEDS_A_TYPE)
        old = json.loads(before or "{}")
        rows: Rows = {family: [] if request.replace else old.get(family, []) for family in FAMILIES}
        counts = merge_commit(rows, request, {"visibility": member.level})
        if _has_private(rows):
            raise Refused(_NOTHING_PRIVATE)
        manifest = vet(
            {"agent": old.get("agent", {}) | agent, "last_updated": now(), **rows}, NOTHING_FORGOTTEN
        )[0]
        library.put(db, member.name, name, manifest, "")
        audit(db, member.name, "commit_to_federation", f"{member.name}/{name}")
        after = TeamQueries(library.database, db, TEAM).body(member.name, name)
    return report(request, counts, f"{member.name}/{name}", manifest, after and digest(after))
