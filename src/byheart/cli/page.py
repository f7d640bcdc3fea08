"""``byheart ui``."""

import secrets
import sys
import threading
import webbrowser
from argparse import Namespace

from byheart.api.reader import Reader
from byheart.cli.ingest import run_import
from byheart.cli.listening import listen, run
from byheart.cli.output import note
from byheart.locations import Locations
from byheart.web.app import build


def ui(options: Namespace) -> None:
    locations, token = Locations(), secrets.token_urlsafe(24)
    with listen("127.0.0.1", options.port) as listening:
        run_import(locations, None)
        port = listening.getsockname()[1]
        print(address := f"http://127.0.0.1:{port}/?token={token}", flush=True)
        note("That address shows everything, what is private too. Ctrl-C ends it.")
        if not options.no_browser and (
            sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & locations.environ.keys()
        ):
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        run(build(Reader(locations), token, port), listening, lifespan=False)
