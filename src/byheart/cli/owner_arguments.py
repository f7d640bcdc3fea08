"""The flags of the owner's commands."""

import argparse
from collections.abc import Callable

from byheart.cli.values import port
from byheart.privacy import visibility

SHELLS = ("bash", "zsh", "fish", "powershell")


def add_owners(command: Callable[..., argparse.ArgumentParser]) -> None:
    remember = command(
        "remember", "owner:remember", "Put a fact or a decision on a card, or make a new one.", "json"
    )
    remember.add_argument(
        "text", metavar="TEXT", nargs="+", help="a sentence or two, or - to read it from stdin"
    )
    for flag, metavar, summary in (
        ("--about", "NAME", "whose card; by default what the text names, else this folder's project"),
        ("--type", "TYPE", "what a new NAME is: person, customer, concept, ..."),
        ("--replaces", "FACT", "an earlier fact's id, or words of it"),
        ("--date", "DATE", "since when it holds (default today)"),
    ):
        remember.add_argument(flag, default="", metavar=metavar, help=summary)

    edit = command("edit", "owner:edit", "Correct a card. With no flag, open its note in $EDITOR.", "json")
    edit.add_argument("name", metavar="NAME", nargs="+", help="a name, an alias or a folder")
    edit.add_argument("--summary", metavar="TEXT", help='what it is; "" goes back to what was inferred')
    edit.add_argument("--alias", action="append", default=[], help="another name for it; may be repeated")
    edit.add_argument("--drop-alias", action="append", default=[], metavar="ALIAS", help="take one back")
    edit.add_argument("--rename", metavar="NEW", help="the old name stays as an alias")
    edit.add_argument("--merge", metavar="OTHER", help="make that entity a part of this one")
    edit.add_argument("--visibility", choices=visibility.LEVELS, help="private keeps it from every agent")
    edit.add_argument("--archive", action=argparse.BooleanOptionalAction, help="it has ended, as of today")
    edit.add_argument("--mute", action=argparse.BooleanOptionalAction, help="the hook never brings it up")

    forget = command(
        "forget", "owner:forget", "Erase a project, a conversation or a phrase for good.", "yes", "json"
    )
    what = forget.add_mutually_exclusive_group(required=True)
    what.add_argument("name", metavar="NAME", nargs="?", help="a project, another entity, or a fact's id")
    what.add_argument("--session", metavar="ID", help="a conversation")
    what.add_argument(
        "--text", metavar="PHRASE", help="a phrase, or - to keep it out of your shell's history"
    )
    forget.add_argument("--lift", action="store_true", help="let it be imported again")

    command("backup", "owner:backup", "Write the memory to a ZIP file, and verify that.").add_argument(
        "file", metavar="FILE"
    )
    command(
        "restore", "owner:restore", "Bring a backup back. An existing memory is moved aside.", "yes"
    ).add_argument("file", metavar="FILE")

    page = command("ui", "page:ui", "Open a local page to see and correct the memory.")
    page.add_argument("--port", type=port, default=0, help="by default, a free one")
    page.add_argument("--no-browser", action="store_true", help="only print the address")
    completion = command(
        "completion", "completion:completion", "Print the script for your shell's tab completion."
    )
    completion.add_argument("shell", choices=SHELLS)
