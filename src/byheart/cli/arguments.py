"""The commands and their flags.

This is argparse, and not a larger framework, because importing one takes longer than a whole
``byheart ingest`` that finds nothing new.
"""

import argparse
import os
import re
from collections.abc import Callable
from typing import NoReturn

from byheart import __version__
from byheart.agents.discovery import agent_ids
from byheart.cli import values
from byheart.cli.owner_arguments import add_owners
from byheart.cli.rule_arguments import add_rules, add_task
from byheart.cli.sharing_arguments import add_sharing
from byheart.privacy import visibility

_PERIODS = "2026, 2026-Q1, 2026-03, 2026-03-14, 7d, or A..B"


class Parser(argparse.ArgumentParser):
    quiet = False

    def error(self, message: str) -> NoReturn:
        if self.quiet:
            raise argparse.ArgumentTypeError(message)
        if wrong := re.search(r"invalid choice: '(.*)' \(choose from (.*)\)", message):
            from difflib import get_close_matches

            if near := get_close_matches(wrong[1], re.findall(r"[\w-]+", wrong[2]), n=2, cutoff=0.65):
                message = f"{wrong[1]!r} is unknown here; did you mean {' or '.join(near)}"
                self.exit(2, f"byheart: {message}?\n")
        self.exit(2, f"byheart: {' '.join(message.split())}. See {self.prog} --help.\n")


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = build()
    if "_ARGCOMPLETE" in os.environ:
        from byheart.cli.completion import complete

        complete(parser)
    if not arguments:
        parser.print_help()
        parser.exit(2)
    if arguments[0] in agent_ids():
        if len(arguments) == 1:
            parser.error(f"a command must follow {arguments[0]}, as in byheart {arguments[0]} ingest")
        arguments = [arguments[1], "--agent", arguments[0], *arguments[2:]]
        if arguments[0] == "export":
            return _as_hook(parser, arguments)
    return _as_search(parser, arguments) if arguments[0] == "search" else parser.parse_args(arguments)


def _as_search(parser: Parser, arguments: list[str]) -> argparse.Namespace:
    """Any string is a query, "-rf" and "--force" too. Beside other words, the second is more likely a mistyped flag."""
    options, others = parser.parse_known_args(arguments)
    if options.query and (flags := [each for each in others if each.startswith("--")]):
        parser.error(f"there is no flag {flags[0]}; to search for it, put the whole query in quotes")
    options.query += others
    if not options.query:
        parser.error("search needs a QUERY")
    return options


def _as_hook(parser: Parser, arguments: list[str]) -> argparse.Namespace:
    """An agent takes exit status 2 from a hook as an order to block, so even wrong usage only goes to the log."""
    try:
        Parser.quiet = True
        return argparse.Namespace(**vars(parser.parse_args(arguments)) | {"as_hook": True})
    except argparse.ArgumentTypeError as error:
        from byheart import log
        from byheart.locations import Locations

        log.failure(Locations(), "export", str(error))
        parser.exit(0)
    finally:
        Parser.quiet = False


def build() -> Parser:
    parser = Parser(
        prog="byheart",
        description="One memory for all your AI coding agents, from the history they already have.",
        epilog="byheart AGENT COMMAND means byheart COMMAND --agent AGENT.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"byheart {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    agents = agent_ids()

    def command(name: str, run: str, summary: str, *flags: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(run=run)
        if "agent" in flags:
            only = f"only this agent: {', '.join(agents)}"
            added.add_argument("--agent", action="append", choices=agents, metavar="ID", help=only)
        if "yes" in flags:
            added.add_argument("--yes", "-y", action="store_true", help="don't ask first")
        if "json" in flags:
            added.add_argument("--json", action="store_true", help="print JSON")
        if "access" in flags:
            levels = "what to show: public, team (what agents see) or private (everything)"
            added.add_argument("--access", choices=visibility.LEVELS, metavar="LEVEL", help=levels)
        if "cwd" in flags:
            added.add_argument("--cwd", metavar="DIR", help="as if the agent were in this folder")
        return added

    setup = command(
        "setup", "install:setup", "Wire your agents to byheart and import their history.", "agent", "yes"
    )
    setup.add_argument("--dry-run", action="store_true", help="show the plan and change nothing")
    command(
        "uninstall", "install:uninstall", "Take byheart out of your agents. The memory stays.", "agent", "yes"
    )
    command(
        "doctor",
        "install:doctor",
        "Check that everything works, and say how to fix what doesn't.",
        "agent",
        "json",
    ).add_argument(
        "--repair", action="store_true", help="make a damaged archive anew from what it still holds"
    )
    command("demo", "install:demo", "Try byheart on a made-up history, in a temp folder.")

    ingest = command(
        "ingest", "ingest:ingest", "Take in what is new from agents, notes and the library.", "agent", "json"
    )
    ingest.add_argument("--overlay", metavar="DIR", help="register a brain folder with PROJECTS/ and LOG/")

    listing = command(
        "list", "look:list_entities", "List the projects and other things known.", "agent", "json", "access"
    )
    listing.add_argument(
        "--active", type=values.period, metavar="PERIOD", help=f"only what was active then: {_PERIODS}"
    )
    show = command("show", "look:show", "Show a card, with its sources.", "json", "access")
    show.add_argument("name", metavar="NAME", nargs="+", help="a name, an alias or a folder")
    show.add_argument("--as-of", metavar="DATE", help="only the facts that held on that day")
    recognize = command(
        "recognize", "look:recognize", "Show what the hook would say to a prompt.", "json", "access", "cwd"
    )
    recognize.add_argument(
        "prompt", metavar="PROMPT", nargs="+", help="the prompt, or - to read it from stdin"
    )
    context = command(
        "context", "look:context", "Show what a new conversation is told.", "json", "access", "cwd"
    )
    context.add_argument("--out-dir", metavar="DIR", help="write that as l0.md, and each card as l1/NAME.md")
    why = command(
        "why", "why:why", "Show what the hook decided at the latest prompts.", "agent", "json", "access"
    )
    why.add_argument(
        "--limit", type=values.positive, default=5, metavar="N", help="how many prompts (default 5)"
    )

    _add_recall(command)
    add_owners(command)
    add_rules(command("rules", "", "Keep ratified decisions, and hold agents to them."))
    add_task(command("task", "", "The rules and contracts of the work in hand."))
    export = command(
        "export", "export:export", "Write each agent's L5 manifest to the library.", "agent", "json"
    )
    export.add_argument("--out", metavar="FILE", help="write one agent's there instead; - for stdout")
    export.set_defaults(as_hook=False)
    validate = command("validate", "validate:validate", "Check an L5 manifest against the schema.", "json")
    validate.add_argument("file", metavar="FILE")
    members = command(
        "agents",
        "agents:agents",
        "List the agents that share the memory, with their roles.",
        "json",
        "access",
    )
    members.add_argument("--about", metavar="TOPIC", help="whom to ask about this, best first")
    add_sharing(command)
    evaluate = command("eval", "evaluate:evaluate", "Score recognition.", "agent", "json", "access")
    evaluate.add_argument("--recognition", action="store_true", help="on labelled cases (the default)")
    evaluate.add_argument("--cases", metavar="FILE", help="JSON lines with prompt, expect and kind")
    evaluate.add_argument("--manifest", metavar="FILE", help="the entities that the cases are about")
    evaluate.add_argument("--live", action="store_true", help="on your own memory and past prompts")
    evaluate.add_argument(
        "--min-accuracy", type=values.share, metavar="SHARE", help="exit 1 below this: 0.95 or 95%%"
    )
    evaluate.add_argument(
        "--min-shape", type=values.share, metavar="SHARE", help="likewise for the shape checks"
    )
    evaluate.add_argument("--max-p95-ms", type=float, metavar="MS", help="exit 1 if p95 is above this")
    return parser


def _add_recall(command: Callable[..., argparse.ArgumentParser]) -> None:
    search = command(
        "search", "recall:search", "Search conversations, notes and manifests.", "agent", "json", "access"
    )
    search.add_argument(
        "query", metavar="QUERY", nargs="*", help="any words; it may say when, as in 'last week'"
    )
    recent = command(
        "recent", "recall:recent", "List the newest conversations in brief.", "agent", "json", "access"
    )
    for each in (search, recent):
        each.add_argument("--project", metavar="NAME", help="only this project")
        each.add_argument(
            "--period", type=values.period_text, metavar="PERIOD", help=f"only from then: {_PERIODS}"
        )
        each.add_argument(
            "--limit", type=values.positive, default=10, metavar="N", help="how many (default 10)"
        )
    search.add_argument(
        "--file", metavar="PATH", help="only conversations that touched a file whose path holds this"
    )
    read = command("read", "recall:read", "Read a conversation's own words.", "json", "access")
    read.add_argument("session", metavar="SESSION", help="a session id, or the start of one")
    read.add_argument(
        "--around",
        type=values.positive,
        metavar="MESSAGE",
        help="the page with this message, as search gives it",
    )
    read.add_argument(
        "--offset", type=int, metavar="N", help="skip so many messages; a negative number counts from the end"
    )
    read.add_argument(
        "--limit", type=values.positive, default=40, metavar="N", help="how many messages (default 40)"
    )
    handoff = command(
        "handoff", "recall:handoff", "Print a brief of unfinished work.", "agent", "json", "access"
    )
    handoff.add_argument("project", metavar="PROJECT", nargs="*", help="by default, this folder's")
    semantic = command(
        "semantic", "semantic:semantic", "Set up search by meaning; needs byheart[semantic].", "json"
    )
    semantic.add_argument(
        "action", choices=("install", "build", "status", "remove"), help="install downloads a model"
    )
    semantic.add_argument(
        "--model", metavar="NAME", help="for install: a Hugging Face model with ONNX files, or a folder"
    )
    semantic.add_argument(
        "--wait", action="store_true", help="for install: encode the archive now, not in the background"
    )
