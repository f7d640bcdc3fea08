"""A team's server: ``serve --http`` and ``member``."""

import os
from argparse import Namespace
from contextlib import AbstractContextManager

from byheart import settings
from byheart.api.reader import Reader
from byheart.cli.output import note, print_json, print_table
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.privacy.visibility import TEAM
from byheart.sync.remotes import is_loopback
from byheart.team import audit as audit_log
from byheart.team import members
from byheart.team.backends import open_library
from byheart.team.folder_library import HostPrivacy
from byheart.team.library import TeamLibrary
from byheart.team.queries import TeamQueries
from byheart.text.plurals import count

DEFAULT_PORT, DEFAULT_RATE = 8765, 1200


def _library(options: Namespace, *, may_create: bool = False) -> AbstractContextManager[TeamLibrary]:
    locations = Locations()
    own, reader = locations.library(settings.load(locations).library), Reader(locations)
    folder = locations.expand(options.library) if options.library else own

    def host_privacy() -> HostPrivacy | None:
        """What is private on this machine stays out of its own library when that is served."""
        if os.path.realpath(folder) != os.path.realpath(own) or not os.path.exists(locations.archive):
            return None
        view = reader.view()
        return HostPrivacy(view.settings.privacy_version, view.privacy_filter())

    url = options.database or ("" if options.library else locations.environ.get("BYHEART_DATABASE", ""))
    if options.library and not (may_create or os.path.isdir(folder)):
        raise ByheartError(f"There is no library at {folder}.")
    return open_library(url, folder, host_privacy)


def serve(options: Namespace) -> None:
    from byheart.cli.listening import listen, run
    from byheart.team.http import Service

    host = options.host or "127.0.0.1"
    with (
        _library(options, may_create=True) as library,
        listen(host, DEFAULT_PORT if options.port is None else options.port) as listening,
    ):
        library.catch_up()
        print(f"http://{f'[{host}]' if ':' in host else host}:{listening.getsockname()[1]}", flush=True)
        active = sum(not each.revoked for each in members.listed(library.database))
        note(
            f"MCP is at /mcp. The library has {count(active, 'member')}"
            + ("." if active else "; byheart member add NAME makes a token.")
        )
        if not is_loopback(host):
            note("This is plain HTTP. Let only a reverse proxy with TLS reach it.")
        run(Service(library, options.rate or DEFAULT_RATE), listening, lifespan=True)


def add(options: Namespace) -> None:
    with _library(options, may_create=True) as library:
        token = members.add(library.database, options.name, options.level)
    print_json({"name": options.name, "level": options.level, "token": token}) if options.json else print(
        token
    )
    note(f"That is {options.name}'s token. It is shown only this once.")


def list_members(options: Namespace) -> None:
    with _library(options) as library:
        listed = members.listed(library.database)
    if options.json:
        print_json([each._asdict() for each in listed])
    elif listed:
        print_table(
            ["NAME", "LEVEL", "ADDED", "STATUS"],
            [
                [*each[:2], each.added[:10], f"revoked {each.revoked[:10]}" if each.revoked else "active"]
                for each in listed
            ],
        )
    else:
        note("There is no member yet. byheart member add NAME makes one.")


def revoke(options: Namespace) -> None:
    with _library(options) as library:
        members.revoke(library.database, options.name)
        with library.writing(options.name) as db:
            own = [
                each.name
                for each in TeamQueries(library.database, db, TEAM).manifests(options.name)
                if each.member == options.name
            ]
            for name in own if options.erase else ():
                library.delete(db, options.name, name)
                audit_log.record(db, audit_log.OPERATOR, "delete", f"{options.name}/{name}")
    fate = "erased" if options.erase else "kept; --erase removes them"
    print(f"{options.name} is revoked." + (f" {count(len(own), 'manifest')}: {fate}." if own else ""))


def audit(options: Namespace) -> None:
    with _library(options) as library:
        entries = audit_log.latest(library.database, options.name or "", options.limit)
    if options.json:
        print_json([each._asdict() for each in entries])
    else:
        print_table(
            ["TIME", "MEMBER", "ACTION", "OUTCOME", "WHAT"],
            [[*each[:3], each.outcome[:60], each.subject] for each in entries],
        )
