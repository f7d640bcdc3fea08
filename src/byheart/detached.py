"""Starting the processes that the agent won't wait for."""

import os
import sys

from byheart.locations import Locations

_PIPE_BYTES = 4096 if sys.platform == "win32" else 16_384  # the least that a pipe holds


def request_refresh(locations: Locations) -> None:
    """Ask for a refresh, without waiting for it. ``pipeline.background`` is the other half."""
    from byheart.locks import Lock

    locations.create()
    os.close(os.open(locations.refresh_request, os.O_CREAT, 0o600))
    lock = Lock(locations.refresh_lock)
    if not lock.acquire(timeout=0):
        return  # the one that is running will find the request
    lock.release()
    spawn_module(locations, "byheart.pipeline.background")


def spawn_module(locations: Locations, module: str, stdin: bytes = b"") -> None:
    """Run one of our modules with the home as its argument. Nothing is started if ``stdin`` would block."""
    if len(stdin) > _PIPE_BYTES:
        return
    # -P and -E: the project's folder and its PYTHONPATH must not supply our modules.
    command = [sys.executable, "-P", "-E", "-m", module, locations.home]
    reading, writing = os.pipe()
    os.write(writing, stdin)
    os.close(writing)
    try:
        _spawn(locations, command, reading)
    finally:
        os.close(reading)


def enter_detached() -> Locations:
    """Let go of the agent's files and folder. A detached process calls this first; its argument is the home."""
    os.closerange(3, 256)  # whatever else the agent left open
    os.chdir(sys.argv[1])  # the project folder may be about to be deleted
    return Locations(sys.argv[1])


if sys.platform == "win32":

    def _spawn(locations: Locations, command: list[str], stdin: int) -> None:
        import subprocess

        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        null = subprocess.DEVNULL
        subprocess.Popen(
            command, stdin=stdin, stdout=null, stderr=null, cwd=locations.home, creationflags=flags
        )

else:

    def _spawn(locations: Locations, command: list[str], stdin: int) -> None:
        # The agent waits until every holder of the hook's pipes has closed them.
        streams = [
            (os.POSIX_SPAWN_DUP2, stdin, 0),
            (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_RDWR, 0),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_RDWR, 0),
        ]
        try:
            child = os.posix_spawn(command[0], command, locations.environ, file_actions=streams, setsid=True)
        except NotImplementedError:  # a Python built against an old C library
            child = os.posix_spawn(command[0], command, locations.environ, file_actions=streams, setpgroup=0)
        try:
            os.setpriority(os.PRIO_PROCESS, child, os.getpriority(os.PRIO_PROCESS, 0) + 5)
        except OSError:
            pass
