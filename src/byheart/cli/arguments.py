"""The commands and their flags.

This is argparse, and not a larger framework, because importing one takes longer than a whole
``byheart ingest`` that finds nothing new.
"""

import argparse
from typing import NoReturn

from byheart import __version__, visibility
from byheart.agents import agent_ids


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"byheart: {' '.join(message.split())}. See {self.prog} --help.\n")


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = build()
    if not arguments:
        parser.print_help()
        parser.exit(2)
    if arguments[0] in agent_ids():
        if len(arguments) == 1:
            parser.error(f"a command must follow {arguments[0]}, as in byheart {arguments[0]} ingest")
        arguments = [arguments[1], "--agent", arguments[0], *arguments[2:]]
    return parser.parse_args(arguments)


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
        "setup", "setup:setup", "Wire your agents to byheart and import their history.", "agent", "yes"
    )
    setup.add_argument("--dry-run", action="store_true", help="show the plan and change nothing")
    command(
        "uninstall", "setup:uninstall", "Take byheart out of your agents. The memory stays.", "agent", "yes"
    )
    command(
        "doctor",
        "doctor:doctor",
        "Check that everything works, and say how to fix what doesn't.",
        "agent",
        "json",
    )
    command("demo", "demo:demo", "Try byheart on a made-up history, in a temp folder.")

    ingest = command("ingest", "ingest:ingest", "Take in what is new from agents and notes.", "agent", "json")
    ingest.add_argument("--overlay", metavar="DIR", help="register a brain folder with PROJECTS/ and LOG/")

    command(
        "list", "look:list_entities", "List the projects and other things known.", "agent", "json", "access"
    )
    show = command("show", "look:show", "Show a card, with its sources.", "json", "access")
    show.add_argument("name", metavar="NAME", nargs="+", help="a name, an alias or a folder")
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
    why.add_argument("--limit", type=_positive, default=5, metavar="N", help="how many prompts (default 5)")

    evaluate = command("eval", "evaluate:evaluate", "Score recognition.", "agent", "json", "access")
    evaluate.add_argument("--recognition", action="store_true", help="on labelled cases (the default)")
    evaluate.add_argument("--cases", metavar="FILE", help="JSON lines with prompt, expect and kind")
    evaluate.add_argument("--manifest", metavar="FILE", help="the entities that the cases are about")
    evaluate.add_argument("--live", action="store_true", help="on your own memory and past prompts")
    evaluate.add_argument(
        "--min-accuracy", type=_share, metavar="SHARE", help="exit 1 below this: 0.95 or 95%%"
    )
    evaluate.add_argument("--min-shape", type=_share, metavar="SHARE", help="likewise for the shape checks")
    evaluate.add_argument("--max-p95-ms", type=float, metavar="MS", help="exit 1 if p95 is above this")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text[:10]) < 10**9:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _share(text: str) -> float:
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = -1
    if not 0 <= number <= 100:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share like 0.95 or 95%")
    return number / 100 if number > 1 or text.endswith("%") else number
