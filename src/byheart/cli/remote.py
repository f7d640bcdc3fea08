"""``byheart remote`` and ``byheart sync``."""

import getpass
import os
import sys
from argparse import Namespace

from byheart.api.remotes import RemoteStatus, statuses
from byheart.cli.output import note, print_json, print_table, say, styled
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.manage import remotes
from byheart.manage.remotes import RemoteRequest, SyncPreview
from byheart.privacy.visibility import PUBLIC
from byheart.text.plurals import count

_SHOWN_PROBLEMS = 10


def add(options: Namespace) -> None:
    locations = Locations()
    url = options.url.strip()
    request = RemoteRequest(
        name=options.name,
        url=url,
        token=_token(options.token, url, locations),
        projects=options.project,
        everything=options.all,
        conversations=options.conversations,
        automatic=options.auto,
        level=options.level,
        label=options.label,
    )
    only_a_token = bool(options.token) and not request.has_settings()
    remote, warnings = remotes.add(locations, request, os.getcwd(), keep_settings=only_a_token)
    if options.json:
        print_json(_as_json(remote))
    else:
        kind = "library server" if remote.is_server else "git repository"
        say(
            f"{remote.name} is a {remote.level} {kind}."
            f" This machine, as {remote.label}, is set to send it {_what_is_sent(remote)}."
        )
        say(f"byheart sync {remote.name} --dry-run shows exactly what would leave, and byheart sync does it.")
    for warning in warnings:
        note(warning)


def _token(given: str | None, url: str, locations: Locations) -> str:
    """Take the token from the flag, from the environment, or for "-" from stdin."""
    token = given or ""
    if not token and remotes.may_be_a_server(url):
        token = locations.environ.get("BYHEART_TOKEN", "")
    if token == "-":
        token = getpass.getpass("Token: ") if sys.stdin.isatty() else sys.stdin.readline(1000)
        if not token.strip():
            raise ByheartError("No token was given.")
    return token.strip()


def list_remotes(options: Namespace) -> None:
    known = statuses(Locations())
    if options.json:
        print_json([_as_json(remote) for remote in known])
    elif known:
        rows = [
            [remote.name, remote.level, _what_is_sent(remote), _last_sync(remote), remote.url]
            for remote in known
        ]
        print_table(["NAME", "LEVEL", "SENDS", "LAST SYNC", "URL"], rows)
    else:
        note("There is no remote. byheart remote add NAME URL makes one.")


def _as_json(remote: RemoteStatus) -> dict[str, object]:
    return {
        "name": remote.name,
        "url": remote.url,
        "kind": "server" if remote.is_server else "git",
        "level": remote.level,
        "projects": remote.projects,
        "all": remote.everything,
        "conversations": remote.conversations,
        "auto": remote.automatic,
        "as": remote.label,
        "synced": remote.synced,
        "error": remote.failure,
    }


def _what_is_sent(remote: RemoteStatus) -> str:
    if remote.everything:
        projects = "all public projects" if remote.level == PUBLIC else "all shareable projects"
    elif remote.projects:
        projects = ", ".join(remote.projects)
    else:
        return "nothing"
    return f"{projects} with conversations" if remote.conversations else projects


def _last_sync(remote: RemoteStatus) -> str:
    text = "failed" if remote.failure else remote.synced or "never"
    if remote.automatic:
        text += ", automatic"
    return text


def remove(options: Namespace) -> None:
    remotes.remove(Locations(), options.name, withdraw=not options.force)
    fate = "still there" if options.force else "withdrawn"
    say(f"Removed {options.name} and what came from it. What was sent is {fate}.")


def sync(options: Namespace) -> int:
    locations = Locations()
    if options.dry_run:
        _print_previews(remotes.preview_sync(locations, options.names), as_json=options.json)
        return 0
    results = remotes.sync(locations, options.names)
    if options.json:
        print_json([result._asdict() for result in results])
    for result in results:
        for problem in result.problems[:_SHOWN_PROBLEMS]:
            note(f"{result.remote}: {problem}")
        if result.error:
            note(f"byheart: {result.remote}: {result.error}. What the last sync brought still holds.")
        elif not options.json:
            changes = _changes(
                sent=result.sent, withdrew=result.withdrawn, received=result.received, dropped=result.removed
            )
            say(f"{result.remote}: {changes}")
    return 1 if any(result.error for result in results) else 0


def _changes(**manifests_by_verb: int) -> str:
    changes = [f"{verb} {count(number, 'manifest')}" for verb, number in manifests_by_verb.items() if number]
    return ", ".join(changes) or "nothing new"


def _print_previews(previews: list[SyncPreview], *, as_json: bool) -> None:
    if as_json:
        print_json([{"remote": preview.remote, "manifests": preview.manifests()} for preview in previews])
    else:
        for preview in previews:
            _print_preview(preview)
        note("Nothing was sent.")
    for preview in previews:
        for warning in preview.warnings:
            note(f"{preview.remote}: {warning}")


def _print_preview(preview: SyncPreview) -> None:
    manifests = count(len(preview.files), "manifest")
    heading = (
        f"# {preview.remote} would hold {manifests} of this machine's; any other of them would be withdrawn."
    )
    say(styled(heading, "bold"))
    for name, data in preview.files.items():
        say(f"--- # {name}")
        print(data.decode(), end="")
