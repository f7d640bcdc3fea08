"""``byheart ui``."""

import os
import secrets
import socket
import sys
import threading
import webbrowser
from argparse import Namespace
from contextlib import suppress

import uvicorn

from byheart.cli.ingest import run_import
from byheart.cli.output import note
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.memory.reading import Reader
from byheart.web.app import build


def listen(host: str, port: int) -> socket.socket:
    try:
        listening = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise ByheartError(
            f"Can't listen on {host}, port {port}: {os.strerror(error.errno or 0) if (error.errno or 0) > 0 else error}. Choose another --port."
        ) from error
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer's body waits 40 ms
    return listening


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
        config = uvicorn.Config(
            build(Reader(locations), token, port),
            log_level="error",
            lifespan="off",
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listening])
