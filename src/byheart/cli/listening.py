"""Serving HTTP until Ctrl-C or SIGTERM, and then ending cleanly."""

import os
import signal
import socket

import uvicorn
from starlette.types import ASGIApp

from byheart import deadlines
from byheart.errors import ByheartError


def listen(host: str, port: int) -> socket.socket:
    try:
        listening = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=512
        )
    except OSError as error:
        cause = os.strerror(error.errno) if (error.errno or 0) > 0 and error.errno else error
        raise ByheartError(f"Can't listen on {host}, port {port}: {cause}. Choose another.") from error
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer's body waits 40 ms
    return listening


def run(app: ASGIApp, listening: socket.socket, *, lifespan: bool) -> None:
    """Requests in flight are finished first."""
    config = uvicorn.Config(
        app,
        log_level="error",
        lifespan="on" if lifespan else "off",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=deadlines.SHUTDOWN,
    )
    server = uvicorn.Server(config)
    for each in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises the signal again once it has stopped
        signal.signal(each, server.handle_exit)
    server.run([listening])
