"""Tab completion, of commands and flags and of the names that the memory knows."""

import argparse
from contextlib import closing
from typing import Any

import argcomplete

from byheart.index.reader import Index, StaleIndex
from byheart.locations import Locations

_NAMED = ("name", "about", "project", "merge")
_MOST = 200


def completion(options: argparse.Namespace) -> None:
    print(argcomplete.shellcode(["byheart"], shell=options.shell))


def complete(parser: argparse.ArgumentParser) -> None:
    """Answers the shell, and exits."""
    _offer_names(parser)
    argcomplete.autocomplete(parser)


def _offer_names(parser: argparse.ArgumentParser) -> None:
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for each in action.choices.values():
                _offer_names(each)
        elif action.dest in _NAMED:
            action.completer = _names  # type: ignore[attr-defined]


def _names(prefix: str, **_: Any) -> list[str]:
    """From the index as it is: a tab must never wait for an import."""
    try:
        with closing(Index.open(Locations())) as index:
            return [
                card.name
                for card in index.view().page("substr(name, 1, ?) = ?", [len(prefix), prefix], 0, _MOST)
            ]
    except StaleIndex:
        return []
