"""Deciding when the remotes that are set to it are synced after a turn."""

import os
from contextlib import suppress
from time import sleep, time

from byheart.archive import carryover
from byheart.files import write_atomic
from byheart.locations import Locations
from byheart.locks import Lock
from byheart.pipeline import remotes_due

# Two automatic syncs begin at least this far apart, so that quick turns go in one push.
GATHER_SECONDS = 20
# With nothing to send, a remote is asked for the others' news this often at most.
FETCH_SECONDS = 300


def is_due(locations: Locations) -> bool:
    """The caller holds the write lock. Raises ``ByheartError``."""
    remotes = remotes_due.automatic_remotes(locations)
    if not remotes or _seconds_since_the_last(locations) > FETCH_SECONDS:
        return bool(remotes)
    with carryover.opened(locations) as carried:
        return not all(remotes_due.is_settled(carried, remote) for remote in remotes)


def run(locations: Locations) -> None:
    """Sync once it is time, unless another process is waiting for that and so takes this turn along."""
    gathering = Lock(locations.gathering_lock)
    if not gathering.acquire(timeout=0):
        return
    try:
        since_the_last = _seconds_since_the_last(locations)
        sleep(max(GATHER_SECONDS - since_the_last, 0))
        write_atomic(locations.last_sync, "", 0o600)
    finally:
        gathering.release()
    from byheart.pipeline.syncing import sync_automatically  # slow to load, and most turns send nothing

    sync_automatically(locations, fetch_after=0 if since_the_last > FETCH_SECONDS else FETCH_SECONDS)


def _seconds_since_the_last(locations: Locations) -> float:
    with suppress(OSError):
        return abs(time() - os.path.getmtime(locations.last_sync))  # the clock may have been set back
    return float("inf")
