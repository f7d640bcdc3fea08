"""Asking for a refresh without waiting for it. ``byheart.background`` is the other half."""

import os
import sys

from byheart.locations import Locations


def request_refresh(locations: Locations) -> None:
    from byheart.locks import Lock

    locations.create()
    os.close(os.open(locations.refresh_request, os.O_CREAT, 0o600))
    lock = Lock(locations.refresh_lock)
    if not lock.acquire(timeout=0):
        return  # the one that is running will find the request
    lock.release()
    # -P and -E: the project's folder and its PYTHONPATH must not supply our modules.
    command = [sys.executable, "-P", "-E", "-m", "byheart.background", locations.home]
    if sys.platform == "win32":
        import subprocess

        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        null = subprocess.DEVNULL
        subprocess.Popen(
            command, stdin=null, stdout=null, stderr=null, cwd=locations.home, creationflags=flags
        )
        return
    # The agent waits until every holder of the hook's pipes has closed them.
    streams = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    try:
        os.posix_spawn(sys.executable, command, locations.environ, file_actions=streams, setsid=True)
    except NotImplementedError:  # a Python built against an old C library
        os.posix_spawn(sys.executable, command, locations.environ, file_actions=streams, setpgroup=0)
