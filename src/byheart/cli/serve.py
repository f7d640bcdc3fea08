import os
import sys
from argparse import Namespace

from byheart.api.reader import Reader
from byheart.cli.output import note
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.server.app import serve_stdio
from byheart.server.toolbox import Caller


def serve(options: Namespace) -> None:
    if options.http:
        from byheart.cli import team

        return team.serve(options)
    if any(getattr(options, flag) is not None for flag in ("database", "library", "host", "port", "rate")):
        raise ByheartError("Those flags are for a team's server. Add --http.")
    if sys.stdin.isatty():
        note(
            "This speaks MCP on stdin and stdout, for an agent to start. byheart setup registers it. Ctrl-C ends it."
        )
    try:
        cwd = os.getcwd()
    except FileNotFoundError:
        cwd = ""
    return serve_stdio(Caller(Reader(Locations()), cwd))
