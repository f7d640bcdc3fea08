"""The flags of ``remote``, ``sync``, ``serve`` and ``member``."""

import argparse
from collections.abc import Callable

from byheart.cli.values import port, positive
from byheart.privacy.visibility import PUBLIC, TEAM

Parser = argparse.ArgumentParser


def add_sharing(command: Callable[..., Parser]) -> None:
    _add_remote(command("remote", "", "Say where manifests are shared, and which."))
    sync = command(
        "sync", "remote:sync", "Send your manifests to the remotes, and fetch the others'.", "json"
    )
    sync.add_argument("names", nargs="*", metavar="REMOTE", help="by default, all")
    sync.add_argument("--dry-run", action="store_true", help="print what would leave, and use no network")

    serve = command(
        "serve",
        "serve:serve",
        "Serve the memory over MCP on stdin and stdout, or a team's library over HTTP.",
    )
    serve.add_argument("--http", action="store_true", help="serve a library to its members")
    serve.add_argument("--host", help="the address to listen on (default 127.0.0.1)")
    serve.add_argument("--port", type=port, help="default 8765; 0 takes a free one")
    serve.add_argument(
        "--rate", type=positive, metavar="N", help="a member's requests a minute (default 1200)"
    )
    _add_store(serve)
    _add_member(command("member", "", "Who may use a team's library, and what they did."))


def _verbs(parser: Parser) -> Callable[[str, str, str], Parser]:
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def verb(name: str, run: str, summary: str) -> Parser:
        added = verbs.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(run=run)
        if name not in ("remove", "revoke"):
            added.add_argument("--json", action="store_true", help="print JSON")
        return added

    return verb


def _add_remote(parser: Parser) -> None:
    verb = _verbs(parser)
    add = verb("add", "remote:add", "Add a git repository or a library server, or set one anew.")
    add.add_argument("name", metavar="NAME")
    add.add_argument("url", metavar="URL")
    what = add.add_mutually_exclusive_group()
    what.add_argument(
        "--project", action="append", default=[], metavar="P", help="send this one; may be repeated"
    )
    what.add_argument("--all", action="store_true", help="send all that its level allows, later projects too")
    add.add_argument(
        "--level", choices=(TEAM, PUBLIC), help="a public remote gets only what is public (default: team)"
    )
    add.add_argument(
        "--conversations",
        action="store_true",
        help="for your own machines: conversations in brief, facts and paths too",
    )
    add.add_argument("--auto", action="store_true", help="sync in the background after each turn")
    add.add_argument("--token", metavar="TOKEN", help="for a library server; - asks for it")
    add.add_argument(
        "--as", dest="label", metavar="LABEL", help="this machine on others' cards (default: user-host)"
    )
    verb("list", "remote:list_remotes", "List the remotes.")
    remove = verb("remove", "remote:remove", "Withdraw what a remote was sent, and drop what came from it.")
    remove.add_argument("name", metavar="NAME")
    remove.add_argument("--force", action="store_true", help="without reaching it")


def _add_store(parser: Parser) -> None:
    store = parser.add_mutually_exclusive_group()
    store.add_argument("--database", metavar="URL", help="postgresql://..., or set BYHEART_DATABASE")
    store.add_argument("--library", metavar="DIR", help="a library folder; by default your own")


def _add_member(parser: Parser) -> None:
    verb = _verbs(parser)
    add = verb("add", "team:add", "Make a member, and print their token.")
    add.add_argument("name", metavar="NAME")
    add.add_argument("--level", choices=(TEAM, PUBLIC), default=TEAM, help="what they may read")
    listing = verb("list", "team:list_members", "List the members.")
    revoke = verb("revoke", "team:revoke", "End a member's access, from the next request.")
    revoke.add_argument("name", metavar="NAME")
    revoke.add_argument("--erase", action="store_true", help="and delete their manifests")
    audit = verb("audit", "team:audit", "Show who wrote and read what, newest first.")
    audit.add_argument("name", nargs="?", metavar="NAME", help="only this member")
    audit.add_argument("--limit", type=positive, default=50, metavar="N", help="how many (default 50)")
    for each in (add, listing, revoke, audit):
        _add_store(each)
