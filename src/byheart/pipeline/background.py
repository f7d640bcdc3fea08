"""The detached, short-lived process that the hook starts: ``python -m byheart.pipeline.background HOME``.

The hook leaves a request file before it starts one. Only one runs at a time, and it looks for
that file again after letting go of the lock, so a request that arrives meanwhile is never lost.
"""

import os
import sys
import time

from byheart import log
from byheart.locations import Locations
from byheart.locks import Lock
from byheart.pipeline import exporting

_KEEP_STATE_SECONDS = 60 * 86_400


def main(locations: Locations) -> None:
    lock = Lock(locations.refresh_lock)
    while os.path.exists(locations.refresh_request) and lock.acquire(timeout=0):
        try:
            if os.path.exists(locations.refresh_request):
                os.unlink(locations.refresh_request)
                _refresh(locations)
                _sync_beads(locations)
        finally:
            lock.release()
    # Without the lock: these may take long, and refreshes must go on.
    if os.path.exists(locations.remotes):
        _sync_remotes(locations)
    if os.path.isdir(locations.model):
        _encode(locations)


def _sync_remotes(locations: Locations) -> None:
    try:
        from byheart.pipeline.syncing import sync

        sync(locations, [], automatic=True)
    except Exception as error:  # noqa: BLE001 - as below
        log.failure(locations, "sync", error)


def _sync_beads(locations: Locations) -> None:
    from byheart.files import entries
    from byheart.rules.journal import SYNC_WANTED

    marks = (
        os.path.join(tasks, SYNC_WANTED)
        for state in entries(locations.repositories)
        for tasks in entries(state.path)
    )
    for mark in filter(os.path.isfile, marks):
        try:
            from byheart.files import read_text
            from byheart.rules.beads.sync import write_through
            from byheart.rules.lifecycle import changing
            from byheart.rules.places import repository_at

            root = read_text(mark)
            os.unlink(mark)
            with changing(locations, repository_at(root, locations)) as editor:
                write_through(editor)
        except Exception as error:  # noqa: BLE001 - the next stop asks again
            log.failure(locations, "beads", error)


def _encode(locations: Locations) -> None:
    try:
        from byheart.search.meaning import model, vectors

        if model.is_available():
            vectors.build(locations)
    except Exception as error:  # noqa: BLE001 - as below
        log.failure(locations, "search by meaning", error)


def _refresh(locations: Locations) -> None:
    try:
        from byheart.files import entries
        from byheart.pipeline.refresh import refreshing

        with refreshing(locations) as done:
            for written in exporting.export(done.workspace, done.knowledge):
                if written.error:
                    log.failure(locations, "export", written.error)
        for state in entries(locations.conversations):
            if state.stat().st_mtime < time.time() - _KEEP_STATE_SECONDS:
                os.unlink(state)
    except Exception as error:  # noqa: BLE001 - nobody is watching, so doctor has to tell
        log.failure(locations, "refresh", error)


def enter_detached() -> Locations:
    """Let go of the agent's files and folder. A detached process calls this first; its argument is the home."""
    os.closerange(3, 256)  # whatever else the agent left open
    os.chdir(sys.argv[1])  # the project folder may be about to be deleted
    return Locations(sys.argv[1])


if __name__ == "__main__":
    main(enter_detached())
