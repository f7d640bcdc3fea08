"""Asking for a refresh without waiting for it. ``byheart.background`` is the other half."""

import os
import sys

from byheart.hook.detached import spawn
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
    spawn(locations, [sys.executable, "-P", "-E", "-m", "byheart.background", locations.home])
