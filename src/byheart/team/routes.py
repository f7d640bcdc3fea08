"""The routes that sync uses, and the health route. Each runs on a thread, and may raise ``HttpRefusal``."""

import json

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from byheart.locations import digest
from byheart.privacy.visibility import TEAM
from byheart.team import member_writes, members
from byheart.team.errors import HttpRefusal
from byheart.team.library import TeamLibrary
from byheart.team.members import Member
from byheart.team.queries import ListedManifest, TeamQueries

MEMBER = "member"  # the key in a request's scope for whoever was admitted


def health(library: TeamLibrary, request: Request, body: bytes) -> Response:
    """Answer if the database does."""
    with library.database.session() as db:
        db.run("SELECT count(*) FROM byheart_migration")
    return JSONResponse({"status": "ok"})


def list_manifests(library: TeamLibrary, request: Request, body: bytes) -> Response:
    """The version of each manifest that the member may read; 304 if they have this listing already."""
    member: Member = request[MEMBER]
    with library.database.session() as db:
        manifests = TeamQueries(library.database, db, member.level).manifests(member.name)
        members.record_action(db, member.name, "list", "")
    entries = [_listing_entry(manifest, member) for manifest in manifests]
    text = json.dumps({"member": member.name, "level": member.level, "manifests": entries})
    tag = f'"{digest(text)}"'
    if request.headers.get("if-none-match", "").removeprefix("W/") == tag:
        return Response(status_code=304, headers={"ETag": tag})
    return Response(text, headers={"ETag": tag, "Cache-Control": "no-store"}, media_type="application/json")


def _listing_entry(manifest: ListedManifest, reader: Member) -> dict[str, str]:
    entry = {"member": manifest.member, "name": manifest.name, "version": manifest.version}
    if manifest.member == reader.name:
        entry["upload"] = manifest.upload
    return entry


def one_manifest(library: TeamLibrary, request: Request, body: bytes) -> Response:
    """Get, put or delete the manifest that the path names."""
    member: Member = request[MEMBER]
    # PostgreSQL can't hold a NUL.
    owner = request.path_params["member"].replace("\0", "?")
    name = request.path_params["name"].replace("\0", "?")
    if request.method == "PUT":
        member_writes.put(library, member, owner, name, body)
    elif request.method == "DELETE":
        member_writes.delete(library, member, owner, name)
    else:
        return _get_manifest(library, member, owner, name)
    return Response(status_code=204)


def _get_manifest(library: TeamLibrary, member: Member, owner: str, name: str) -> Response:
    level = TEAM if owner == member.name else member.level  # a member may read all that they wrote
    with library.database.session() as db:
        text = TeamQueries(library.database, db, level).body(owner, name)
        if not text:
            raise HttpRefusal(404, "there is no such manifest")
        members.record_action(db, member.name, "get", f"{owner}/{name}")
    return Response(text, headers={"Cache-Control": "no-store"}, media_type="application/json")
