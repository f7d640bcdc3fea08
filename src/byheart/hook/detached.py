"""Starting a process that the agent won't wait for."""

import os
import sys

from byheart.locations import Locations

_PIPE_BYTES = 4096 if sys.platform == "win32" else 16_384  # the least that a pipe holds


def spawn(locations: Locations, command: list[str], stdin: bytes = b"") -> None:
    if len(stdin) > _PIPE_BYTES:
        return
    reading, writing = os.pipe()
    os.write(writing, stdin)
    os.close(writing)
    try:
        if sys.platform == "win32":
            import subprocess

            flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
            null = subprocess.DEVNULL
            subprocess.Popen(
                command, stdin=reading, stdout=null, stderr=null, cwd=locations.home, creationflags=flags
            )
            return
        # The agent waits until every holder of the hook's pipes has closed them.
        streams = [
            (os.POSIX_SPAWN_DUP2, reading, 0),
            *((os.POSIX_SPAWN_OPEN, each, os.devnull, os.O_RDWR, 0) for each in (1, 2)),
        ]
        try:
            child = os.posix_spawn(command[0], command, locations.environ, file_actions=streams, setsid=True)
        except NotImplementedError:  # a Python built against an old C library
            child = os.posix_spawn(command[0], command, locations.environ, file_actions=streams, setpgroup=0)
        try:
            os.setpriority(os.PRIO_PROCESS, child, os.getpriority(os.PRIO_PROCESS, 0) + 5)
        except OSError:
            pass
    finally:
        os.close(reading)


def request_refresh(locations: Locations) -> None:
    from byheart.locks import Lock

    locations.create()
    os.close(os.open(locations.refresh_request, os.O_CREAT, 0o600))
    lock = Lock(locations.refresh_lock)
    if not lock.acquire(timeout=0):
        return  # the one that is running will find the request
    lock.release()
    # -P and -E: the project's folder and its PYTHONPATH must not supply our modules.
    spawn(locations, [sys.executable, "-P", "-E", "-m", "byheart.pipeline.background", locations.home])
