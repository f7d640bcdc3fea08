"""The commands that keep running: ``ui``, ``serve`` and ``serve --http``.

Each server is slow to load, and so is imported by the command that starts it.
"""

import os
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from argparse import Namespace

import uvicorn
from starlette.types import ASGIApp

from byheart import deadlines
from byheart.api.reader import Reader
from byheart.cli.output import note
from byheart.errors import ByheartError
from byheart.locations import Locations

_LOOPBACK = "127.0.0.1"
_DEFAULT_PORT = 8765
_DEFAULT_RATE = 1200


def ui(options: Namespace) -> None:
    from byheart.cli.ingest import run_import
    from byheart.web.app import build

    locations = Locations()
    token = secrets.token_urlsafe(24)
    with _listen(_LOOPBACK, options.port) as listening:
        run_import(locations, None)
        port = listening.getsockname()[1]
        address = f"http://{_LOOPBACK}:{port}/?token={token}"
        print(address, flush=True)
        note("That address shows everything, what is private too. Ctrl-C ends it.")
        if not options.no_browser and _may_have_a_browser(locations):
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        _run_until_stopped(build(Reader(locations), token, port), listening, lifespan=False)


def _may_have_a_browser(locations: Locations) -> bool:
    is_named = any(variable in locations.environ for variable in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    return is_named or sys.platform != "linux"


def serve(options: Namespace) -> None:
    if options.http:
        _serve_team(options)
        return
    team_flags = (options.database, options.library, options.host, options.port, options.rate)
    if any(value is not None for value in team_flags):
        raise ByheartError("Those flags are for a team's server. Add --http.")
    _serve_stdio()


def _serve_stdio() -> None:
    from byheart.server.app import serve_stdio
    from byheart.server.toolbox import Caller

    if sys.stdin.isatty():
        note(
            "This speaks MCP on stdin and stdout, for an agent to start. byheart setup registers it. Ctrl-C ends it."
        )
    try:
        cwd = os.getcwd()
    except FileNotFoundError:
        cwd = ""
    serve_stdio(Caller(Reader(Locations()), cwd))


def _serve_team(options: Namespace) -> None:
    from byheart.team.hosting import hosted_library, startup_notices
    from byheart.team.http import Service

    host = options.host or _LOOPBACK
    port = _DEFAULT_PORT if options.port is None else options.port
    with (
        hosted_library(Locations(), options.database, options.library, may_create=True) as library,
        _listen(host, port) as listening,
    ):
        library.catch_up()
        host_in_url = f"[{host}]" if _is_ipv6(host) else host
        print(f"http://{host_in_url}:{listening.getsockname()[1]}", flush=True)
        for notice in startup_notices(library, host):
            note(notice)
        _run_until_stopped(Service(library, options.rate or _DEFAULT_RATE), listening, lifespan=True)


def _is_ipv6(host: str) -> bool:
    return ":" in host


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if _is_ipv6(host) else socket.AF_INET
    try:
        listening = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        cause = str(error)
        if error.errno and error.errno > 0:  # a failed name look-up has a negative one
            cause = os.strerror(error.errno)
        raise ByheartError(f"Can't listen on {host}, port {port}: {cause}. Choose another.") from error
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer's body waits 40 ms
    return listening


def _run_until_stopped(app: ASGIApp, listening: socket.socket, *, lifespan: bool) -> None:
    """Serve until Ctrl-C or SIGTERM. Requests in flight are finished first."""
    config = uvicorn.Config(
        app,
        log_level="error",
        lifespan="on" if lifespan else "off",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=deadlines.SHUTDOWN,
    )
    server = uvicorn.Server(config)
    # uvicorn raises the signal again once it has stopped.
    signal.signal(signal.SIGINT, server.handle_exit)
    signal.signal(signal.SIGTERM, server.handle_exit)
    server.run([listening])
