import os
import sys
from argparse import Namespace

from byheart.cli.output import note
from byheart.locations import Locations
from byheart.memory.reading import Reader
from byheart.server.app import serve_stdio
from byheart.server.toolbox import Caller


def serve(options: Namespace) -> None:
    if sys.stdin.isatty():
        note(
            "This speaks MCP on stdin and stdout, for an agent to start. byheart setup registers it. Ctrl-C ends it."
        )
    try:
        cwd = os.getcwd()
    except FileNotFoundError:
        cwd = ""
    serve_stdio(Caller(Reader(Locations()), cwd))
