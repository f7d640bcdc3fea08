"""The detached, short-lived process that the hook starts: ``python -m byheart.pipeline.background HOME``.

The hook leaves a request file before it starts one. Only one runs at a time, and it looks for
that file again after letting go of the lock, so a request that arrives meanwhile is never lost.
Each job imports its own code, as most runs need only the refresh.
"""

import gc
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from byheart import log
from byheart.detached import enter_detached
from byheart.files import entries, read_utf8
from byheart.locations import Locations
from byheart.locks import Lock
from byheart.pipeline import automatic_sync, turn
from byheart.rules.journal import SYNC_WANTED

_KEEP_STATE_SECONDS = 60 * 86_400


def main(locations: Locations) -> None:
    sync_is_due = False
    lock = Lock(locations.refresh_lock)
    while os.path.exists(locations.refresh_request) and lock.acquire(timeout=0):
        try:
            if os.path.exists(locations.refresh_request):
                os.unlink(locations.refresh_request)
                with _logging_failure(locations, "refresh"):
                    sync_is_due = _refresh(locations)
                _sync_beads(locations)
        finally:
            lock.release()
    # Without the lock: these may take long, and refreshes must go on.
    if os.path.isdir(locations.model):
        with _logging_failure(locations, "search by meaning"):
            _make_vectors(locations)
    if sync_is_due:
        with _logging_failure(locations, "sync"):
            automatic_sync.run(locations)


@contextmanager
def _logging_failure(locations: Locations, origin: str) -> Iterator[None]:
    """Nobody is watching, so doctor has to tell."""
    try:
        yield
    except Exception as error:  # noqa: BLE001
        log.failure(locations, origin, error)


def _refresh(locations: Locations) -> bool:
    """Returns whether a sync has to follow."""
    with turn.refreshing(locations) as updated:
        if updated.whole_because:
            _delete_old_conversation_states(locations)
        with _logging_failure(locations, "sync"):
            return automatic_sync.is_due(locations)
    return False


def _delete_old_conversation_states(locations: Locations) -> None:
    for file in entries(locations.conversations):
        if file.stat().st_mtime < time.time() - _KEEP_STATE_SECONDS:
            os.unlink(file)


def _sync_beads(locations: Locations) -> None:
    """Bring bd up to date in each checkout where a hook has asked for that."""
    for repository in entries(locations.repositories):
        for tasks in entries(repository.path):
            request = os.path.join(tasks, SYNC_WANTED)
            if os.path.isfile(request):
                with _logging_failure(locations, "beads"):  # the next stop asks again
                    _sync_checkout(locations, request)


def _sync_checkout(locations: Locations, request: str) -> None:
    from byheart.rules.beads.sync import write_through
    from byheart.rules.lifecycle import changing
    from byheart.rules.places import repository_at

    root = read_utf8(request)
    os.unlink(request)
    with changing(locations, repository_at(root, locations)) as editor:
        write_through(editor)


def _make_vectors(locations: Locations) -> None:
    from byheart.search.meaning import model, vectors

    if model.is_available():
        vectors.build(locations)


if __name__ == "__main__":
    gc.set_threshold(50_000)  # a refresh makes many records and no cycles
    main(enter_detached())
    gc.freeze()  # or leaving would take a tenth of a turn's time
