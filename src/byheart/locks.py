"""A lock between processes that ends with its holder. The hook probes it, so it imports next to nothing."""

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

if sys.platform == "win32":
    import msvcrt

    def _take(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _take(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


_NOTICEABLE = 1.0  # seconds


class Lock:
    """An exclusive lock on a file. As a context manager it waits its turn."""

    on_long_wait: "Callable[[str], None] | None" = None  # is given the file's path, once in each such wait

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor: int | None = None

    def acquire(self, timeout: float = float("inf")) -> bool:
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        started = time.monotonic()
        announce = Lock.on_long_wait
        try:
            while True:
                try:
                    _take(descriptor)
                except (BlockingIOError, PermissionError):
                    waited = time.monotonic() - started
                    if waited >= timeout:
                        return False
                    if announce and waited >= _NOTICEABLE:
                        announce(self._path)
                        announce = None
                    time.sleep(0.02)
                else:
                    self._descriptor = descriptor
                    return True
        finally:
            if self._descriptor != descriptor:
                os.close(descriptor)

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *error: object) -> None:
        self.release()
