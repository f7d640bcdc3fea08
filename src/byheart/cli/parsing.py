"""Parsing a command line, with the few cases that argparse alone gets wrong.

What only tab completion or a mistake needs is imported then.
"""

import os
import re
import sys
from argparse import Namespace

from byheart.agents.discovery import agent_ids
from byheart.cli.arguments import GROUPS, Parser, UsageError, build


def parse(arguments: list[str]) -> Namespace:
    """Parse the arguments, or say what is wrong with them and exit."""
    if "_ARGCOMPLETE" in os.environ:
        from byheart.cli.completion import complete

        complete(build())
    if not arguments or arguments[0].startswith(("--json", "--access")):
        arguments = ["status", *arguments]
    if arguments[0] == "help":
        arguments = [*arguments[1:], "--help"]
    parser = build(GROUPS.intersection(arguments))
    try:
        if arguments[0] in agent_ids():
            return _parse_after_agent(parser, arguments[0], arguments[1:])
        return _parse_command(parser, arguments)
    except UsageError as error:
        parser.exit(2, f"byheart: {_explained(error)}\n")


def _parse_after_agent(parser: Parser, agent: str, arguments: list[str]) -> Namespace:
    """Take ``AGENT COMMAND ...`` as ``COMMAND --agent AGENT ...``."""
    if not arguments:
        parser.error(f"a command must follow {agent}, as in byheart {agent} ingest")
    command, *rest = arguments
    reordered = [command, "--agent", agent, *rest]
    if command == "export":
        return _parse_export_hook(parser, reordered)
    return _parse_command(parser, reordered)


def _parse_command(parser: Parser, arguments: list[str]) -> Namespace:
    if arguments[0] == "search":
        return _parse_search(parser, arguments)
    return parser.parse_args(arguments)


def _parse_search(parser: Parser, arguments: list[str]) -> Namespace:
    """Any string is a query, "-rf" and "--force" too. Beside other words, the second is more likely a mistyped flag."""
    options, unknown = parser.parse_known_args(arguments)
    flags = [word for word in unknown if word.startswith("--")]
    if options.query and flags:
        parser.error(f"there is no flag {flags[0]}; to search for it, put the whole query in quotes")
    options.query += unknown
    if not (options.query or options.file):
        parser.error("search needs a QUERY, or --file")
    return options


def _parse_export_hook(parser: Parser, arguments: list[str]) -> Namespace:
    """An agent takes exit status 2 from a hook as an order to block, so even wrong usage only goes to the log."""
    try:
        options = parser.parse_args(arguments)
    except UsageError as error:
        from byheart import log
        from byheart.locations import Locations

        log.failure(Locations(), "export", error.message)
        sys.exit(0)
    options.as_hook = True
    return options


def _explained(error: UsageError) -> str:
    """Put argparse's message in one line, or suggest what a mistyped word was meant to be."""
    invalid_choice = re.search(
        r"invalid choice: '(.*?)'(?:, maybe you meant .*)? \(choose from (.*)\)", error.message
    )
    if invalid_choice:
        from difflib import get_close_matches

        typed, choices = invalid_choice.groups()
        near = get_close_matches(typed, re.findall(r"[\w-]+", choices), n=2, cutoff=0.65)
        if near:
            return f"{typed!r} is unknown here; did you mean {' or '.join(near)}?"
        if error.command == "byheart":
            return f"{typed!r} is no command. See byheart --help."
    return f"{' '.join(error.message.split())}. See {error.command} --help."
