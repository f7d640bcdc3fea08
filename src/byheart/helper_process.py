"""The process to which ``second_core`` hands batches of jobs, and the end of its pipes that the importer holds.

A pool from ``multiprocessing`` would run the calling program's main module again, and outlive a killed importer.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any

Work = Callable[[Any], Iterable[Any]]


class HelperProcess:
    """It begins by loading the code of ``first_work``. Raises ``OSError`` if it can't be started."""

    def __init__(self, first_work: Work) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-E", "-m", __name__, __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self._process.stdin and self._process.stdout
        self._requests = self._process.stdin
        self._replies = self._process.stdout
        # A pipe holds little, and Windows can't poll one, so each has a thread that waits on it.
        self._sender = ThreadPoolExecutor(1)
        self._receiver = ThreadPoolExecutor(1)
        self._has_failed = False
        self._unanswered: deque[Future[list[Any] | None]] = deque()
        self._started = self.submit(first_work, [])

    def has_room(self, most: int) -> bool:
        """Whether it is at work, and has fewer than ``most`` batches to do."""
        while self._unanswered and self._unanswered[0].done():
            self._unanswered.popleft()
        return self._started.done() and not self._has_failed and len(self._unanswered) < most

    def submit(self, work: Work, jobs: list[Any]) -> Future[list[Any] | None]:
        """The future has the results of all the jobs, or None if the helper has failed."""
        self._sender.submit(_send, self._requests, pickle.dumps((work, jobs)))
        reply = self._receiver.submit(self._receive)
        self._unanswered.append(reply)
        return reply

    def close(self) -> None:
        self._process.kill()
        self._sender.shutdown(cancel_futures=True)
        with suppress(OSError):
            self._requests.close()
        self._receiver.shutdown(cancel_futures=True)
        self._replies.close()
        self._process.wait()

    def _receive(self) -> list[Any] | None:
        if self._has_failed:
            return None
        try:
            return list(pickle.load(self._replies))
        except Exception:  # noqa: BLE001 - bytes that are no pickle can raise anything
            self._has_failed = True
            return None


def _send(pipe: IO[bytes], data: bytes) -> None:
    pipe.write(data)
    pipe.flush()


def _serve() -> None:
    """Be the helper, until stdin ends. An error ends it too, and the importer then meets that error itself."""
    gc.set_threshold(50_000)  # the jobs make many records and no cycles
    sender = ThreadPoolExecutor(1)
    try:
        while True:
            work, jobs = pickle.load(sys.stdin.buffer)
            results = [result for job in jobs for result in work(job)]
            sender.submit(_send, sys.stdout.buffer, pickle.dumps(results))
    finally:
        os._exit(0)  # without waiting for the sender


# The importer may have found byheart through a path of its own, and another release would give other results.
if __name__ == "__main__" and os.path.samefile(sys.argv[1], __file__):
    _serve()
