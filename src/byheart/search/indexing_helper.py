"""Indexing a large import's words on a second core, while the importer makes episodes and cards.

The helper works under the importer's write lock, so it never outlives the importer. Whatever it leaves undone, for
any reason, the importer does afterwards.
"""

import gc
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
def running(locations: Locations) -> Iterator[None]:
    """Run the helper during the block. The messages are committed, and none is erased until it ends."""
    command = [sys.executable, "-P", "-E", "-m", __name__, locations.home]
    try:
        helper = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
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


def _index_words(locations: Locations) -> None:
    """Be the helper. A byte on stdin says that the importer is waiting, and the end of stdin that it is gone."""
    importer_is_waiting = threading.Event()

    def watch_importer() -> None:
        while os.read(0, 1):
            importer_is_waiting.set()
        os._exit(0)

    def after_a_batch(done: int, total: int) -> None:
        # With much left to do, the importer takes over, since it can show the progress.
        if importer_is_waiting.is_set() and total - done > word_indexer.MANY:
            sys.exit()

    gc.set_threshold(50_000)  # it makes many records and no cycles
    threading.Thread(target=watch_importer, daemon=True).start()
    with store.open_nonblocking(locations) as archive:
        word_indexer.update(locations, archive, after_a_batch)


if __name__ == "__main__":
    _index_words(Locations(sys.argv[1]))
