"""Replacing the store's files with prepared ones, so that a kill at any point leaves the old set or the new.

They are prepared in a folder whose name says how far things are. Once it is renamed from "preparing", whoever next
takes the write lock finishes the swap.
"""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from byheart.files import entries, read_utf8, sync_folder, write_atomic
from byheart.locations import Locations

_PREPARING, _READY, _EMPTIED = "swap.preparing", "swap.ready", "swap.emptied"
_PLAN = ".plan"  # the folder that the old files go to, then their names, a line each


def is_pending(locations: Locations) -> bool:
    return any(os.path.exists(os.path.join(locations.home, each)) for each in (_READY, _EMPTIED))


@contextmanager
def swap(locations: Locations, old: list[str], reason: str) -> Iterator[tuple[str, str]]:
    """Yield the folder to prepare in, and the one that the ``old`` names are moved to. The caller holds the lock."""
    finish(locations)
    preparing = os.path.join(locations.home, _PREPARING)
    aside = os.path.join(
        locations.set_aside, f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.urandom(2).hex()}-{reason}"
    )
    os.mkdir(preparing, 0o700)
    try:
        yield preparing, aside
        if old:
            for folder in (locations.set_aside, aside):
                os.makedirs(folder, mode=0o700, exist_ok=True)
        write_atomic(os.path.join(preparing, _PLAN), "\n".join([aside, *old]))
        os.rename(preparing, os.path.join(locations.home, _READY))
    finally:
        finish(locations)


def finish(locations: Locations) -> None:
    preparing, ready, emptied = (
        os.path.join(locations.home, each) for each in (_PREPARING, _READY, _EMPTIED)
    )
    shutil.rmtree(preparing, ignore_errors=True)
    if os.path.exists(ready):
        shutil.rmtree(locations.cache, ignore_errors=True)
        aside, *old = read_utf8(os.path.join(ready, _PLAN)).split("\n")
        for name in old:
            if os.path.lexists(path := os.path.join(locations.home, name)):
                shutil.move(path, os.path.join(aside, name))
        os.rename(ready, emptied)
    if os.path.exists(emptied):
        for entry in entries(emptied):
            if entry.name != _PLAN:
                os.replace(entry, os.path.join(locations.home, entry.name))
        sync_folder(locations.home)
        shutil.rmtree(emptied)
