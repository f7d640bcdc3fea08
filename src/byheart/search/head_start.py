"""Indexing a large import's words on a second core, while the importer makes episodes and cards.

The helper works under the importer's write lock, so it never outlives the importer. Whatever it leaves undone, for
any reason, the importer does afterwards.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from byheart.archive import store
from byheart.locations import Locations
from byheart.search import word_indexer


@contextmanager
def indexing(locations: Locations) -> Iterator[None]:
    """The messages are committed, and none is erased until this ends."""
    command = [sys.executable, "-P", "-E", "-m", __name__, locations.home]
    null = subprocess.DEVNULL
    try:
        helper = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=null, stderr=null)
    except OSError:
        yield
        return
    assert helper.stdin
    try:
        yield
        with suppress(OSError):
            os.write(helper.stdin.fileno(), b".")
        helper.wait()
    finally:
        helper.stdin.close()
        helper.wait()


def _help(locations: Locations) -> None:
    """A byte on stdin says that the importer is waiting. The end of stdin says that it is gone."""
    enough = threading.Event()

    def watch() -> None:
        while os.read(0, 1):
            enough.set()
        os._exit(0)

    def after_a_batch(done: int, total: int) -> None:
        if enough.is_set() and total - done > word_indexer.MANY:  # the importer can show the progress
            sys.exit()

    threading.Thread(target=watch, daemon=True).start()
    with store.open_nonblocking(locations) as archive:
        word_indexer.update(locations, archive, after_a_batch)


if __name__ == "__main__":
    _help(Locations(sys.argv[1]))
