"""``byheart semantic``."""

from argparse import Namespace

from byheart.cli.output import note, print_json, progress_bar, say
from byheart.locations import Locations
from byheart.manage.semantic import SemanticStatus, encode_archive, install, remove, status


def semantic(options: Namespace) -> None:
    locations = Locations()
    if options.action == "install":
        install(locations, options.model, note, encode_later=not options.wait)
    elif options.action == "remove":
        remove(locations)
    if options.action == "build" or (options.action == "install" and options.wait):
        with progress_bar() as advance:
            encode_archive(locations, advance)

    current = status(locations, must_be_usable=not options.json)
    if options.json:
        print_json(current._asdict())
    else:
        _print_status(current)


def _print_status(current: SemanticStatus) -> None:
    if current.model is None:
        say("Search goes by words alone. byheart semantic install adds meaning.")
        return
    say(
        f"Search goes by words and by meaning, with {current.model}."
        f" {current.encoded:,} of {current.messages:,} messages are encoded."
    )
    if current.encoded < current.messages:
        say("The rest follow in the background, newest first; byheart semantic build does them now.")
