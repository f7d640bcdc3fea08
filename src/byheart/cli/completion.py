"""Tab completion, of commands and flags and of the names that the memory knows."""

from argparse import ArgumentParser, Namespace

import argcomplete

from byheart.api.entities import names_starting_with
from byheart.locations import Locations

_TAKE_A_NAME = ("name", "about", "project", "merge")  # as argparse calls the arguments


def completion(options: Namespace) -> None:
    print(argcomplete.shellcode(["byheart"], shell=options.shell))


def complete(parser: ArgumentParser) -> None:
    """Answer the shell, and exit."""
    _offer_names(parser)
    argcomplete.autocomplete(parser)


def _offer_names(parser: ArgumentParser) -> None:
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for command in action.choices.values():
                _offer_names(command)
        elif action.dest in _TAKE_A_NAME:
            action.completer = _complete_name  # type: ignore[attr-defined]


def _complete_name(prefix: str, **_: object) -> list[str]:
    return names_starting_with(Locations(), prefix)
