"""``byheart remote`` and ``byheart sync``."""

import getpass
import os
import re
import socket
import sys
from argparse import Namespace

from byheart.cli.output import note, print_json, print_table, styled
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.manage import remotes as manage_remotes
from byheart.manifest import reading
from byheart.pipeline import syncing
from byheart.privacy.redaction import redact_secrets
from byheart.privacy.visibility import TEAM
from byheart.sync import remotes
from byheart.sync.inbox import Inbox
from byheart.sync.remotes import Remote
from byheart.text.plurals import count


def _label(locations: Locations) -> str:
    user = locations.environ.get("USER") or locations.environ.get("USERNAME")
    return (
        re.sub(
            r"[^\w.-]+", "-", "-".join(filter(None, (user, socket.gethostname().partition(".")[0])))
        ).strip(".-")[:64]
        or "machine"
    )


def _sends(remote: Remote) -> str:
    what = (
        f"all {'public' if remote.level == 'public' else 'shareable'} projects"
        if remote.everything
        else ", ".join(each.name for each in remote.projects)
    )
    return f"{what}{' with conversations' * remote.conversations}" if what else "nothing"


def _as_json(remote: Remote, locations: Locations) -> dict[str, object]:
    state = Inbox(locations, remote.name).state()
    return {
        "name": remote.name,
        "url": redact_secrets(remote.url),
        "kind": "server" if remote.token else "git",
        "level": remote.level,
        "projects": [each.name for each in remote.projects],
        "all": remote.everything,
        "conversations": remote.conversations,
        "auto": remote.automatic,
        "as": remote.label,
        "synced": state.synced,
        "error": state.failure,
    }


def add(options: Namespace) -> None:
    locations, url = Locations(), options.url.strip()
    is_web = url.startswith(("http://", "https://")) and not url.rstrip("/").endswith(".git")
    token = options.token or (locations.environ.get("BYHEART_TOKEN", "") if is_web else "")
    if token == "-":
        token = getpass.getpass("Token: ") if sys.stdin.isatty() else sys.stdin.readline(1000)
        if not token.strip():
            raise ByheartError("No token was given.")
    if url and url[0] != "-" and not re.match(r"[^/\\]{2,}:", url):
        url = locations.expand(url)
    earlier = remotes.load(locations).get(options.name)
    # These two stay: a forgotten flag must not send a public remote what is for the team.
    label = options.label or (earlier.label if earlier else _label(locations))
    level = options.level or (earlier.level if earlier else TEAM)
    wanted = Remote(
        options.name,
        url,
        label,
        level,
        (),
        options.all,
        options.conversations,
        options.auto,
        token.strip(),
    )
    flags = (options.project, options.all, options.conversations, options.auto, options.level, options.label)
    if earlier and earlier.url == url and options.token and not any(flags):
        remote, warnings = manage_remotes.renew_token(locations, options.name, wanted.token), list[str]()
    else:
        remote, warnings = manage_remotes.add(
            locations, remotes.checked(wanted), options.project, os.getcwd()
        )
    if options.json:
        print_json(_as_json(remote, locations))
    else:
        kind = "library server" if remote.token else "git repository"
        print(
            f"{remote.name} is a {remote.level} {kind}. This machine, as {remote.label}, is set to send it {_sends(remote)}."
        )
        print(
            f"byheart sync {remote.name} --dry-run shows exactly what would leave, and byheart sync does it."
        )
    if is_web and not remote.token:
        warnings.append("If that is a library server, add it again with --token -")
    if not (remote.everything or remote.projects):
        warnings.append("It only receives. To send something, add it again with --project NAME or --all.")
    for warning in warnings:
        note(warning)


def list_remotes(options: Namespace) -> None:
    locations = Locations()
    known = list(remotes.load(locations).values())
    if options.json:
        print_json([_as_json(each, locations) for each in known])
    elif known:
        states = (Inbox(locations, each.name).state() for each in known)
        rows = [
            [
                each.name,
                each.level,
                _sends(each),
                ("failed" if state.failure else state.synced or "never") + ", automatic" * each.automatic,
                redact_secrets(each.url),
            ]
            for each, state in zip(known, states, strict=True)
        ]
        print_table(["NAME", "LEVEL", "SENDS", "LAST SYNC", "URL"], rows)
    else:
        note("There is no remote. byheart remote add NAME URL makes one.")


def remove(options: Namespace) -> None:
    manage_remotes.remove(Locations(), options.name, withdraw=not options.force)
    print(
        f"Removed {options.name} and what came from it. "
        + ("What was sent is still there." if options.force else "What was sent is withdrawn.")
    )


def sync(options: Namespace) -> int:
    locations = Locations()
    if not (targets := syncing.chosen(locations, options.names)):
        raise ByheartError("There is no remote to sync with. byheart remote add NAME URL makes one.")
    if options.dry_run:
        parcels = syncing.outgoing(locations, targets)
        manifests = [parcel.manifests for parcel in parcels]
        problems = {parcel.remote.name: parcel.warnings for parcel in parcels}
        _show(targets, manifests, options)
        for line in (f"{name}: {each}" for name, own in problems.items() for each in own):
            note(line)
        return 0
    results = syncing.sync(locations, options.names)
    if options.json:
        print_json([each._asdict() for each in results])
    for each in results:
        for problem in each.problems[:10]:
            note(f"{each.remote}: {problem}")
        if each.error:
            note(f"byheart: {each.remote}: {each.error}. What the last sync brought still holds.")
        elif not options.json:
            done = {
                "sent": each.sent,
                "withdrew": each.withdrawn,
                "received": each.received,
                "dropped": each.removed,
            }
            print(
                f"{each.remote}: "
                + (
                    ", ".join(
                        f"{verb} {count(number, 'manifest')}" for verb, number in done.items() if number
                    )
                    or "nothing new"
                )
            )
    return int(any(each.error for each in results))


def _show(targets: list[Remote], manifests: list[dict[str, bytes]], options: Namespace) -> None:
    pairs = list(zip(targets, manifests, strict=True))
    if options.json:
        print_json(
            [
                {
                    "remote": remote.name,
                    "manifests": [reading.from_bytes(each, typed=True) for each in ours.values()],
                }
                for remote, ours in pairs
            ]
        )
        return
    for remote, ours in pairs:
        print(
            styled(
                f"# {remote.name} would hold {count(len(ours), 'manifest')} of this machine's; any other of them would be withdrawn.",
                "bold",
            )
        )
        for name, data in ours.items():
            print(f"--- # {name}\n{data.decode()}", end="")
    note("Nothing was sent.")
