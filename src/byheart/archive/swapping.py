"""Replacing the store's files with prepared ones, so that a kill at any point leaves the old set or the new.

They are prepared in a folder whose name says how far things are. Once it is renamed from "preparing", whoever next
takes the write lock finishes the swap.
"""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from byheart.files import delete_folder, entries, read_utf8, sync_folder, when_closed, write_atomic
from byheart.locations import Locations

# The folder's names, in order.
_PREPARING = "swap.preparing"
_READY = "swap.ready"  # the new files are complete
_EMPTIED = "swap.emptied"  # the old files are out of the way
_PLAN = ".plan"  # the folder that the old files go to, then their names, a line each


class SwapFolders(NamedTuple):
    new: str  # to prepare the new files in
    aside: str  # that the old files are moved to


def is_pending(locations: Locations) -> bool:
    """Whether a swap was interrupted after the point of no return."""
    return os.path.exists(_in_home(locations, _READY)) or os.path.exists(_in_home(locations, _EMPTIED))


@contextmanager
def swap(locations: Locations, old: list[str], reason: str) -> Iterator[SwapFolders]:
    """Put what the block prepares in the place of the names in ``old``. The caller holds the write lock."""
    finish(locations)
    preparing = _in_home(locations, _PREPARING)
    now = time.strftime("%Y-%m-%d-%H%M%S")
    aside = os.path.join(locations.set_aside, f"{now}-{os.urandom(2).hex()}-{reason}")
    os.mkdir(preparing, 0o700)
    try:
        yield SwapFolders(preparing, aside)
        if old:
            os.makedirs(locations.set_aside, mode=0o700, exist_ok=True)
            os.makedirs(aside, mode=0o700, exist_ok=True)
        write_atomic(os.path.join(preparing, _PLAN), "\n".join([aside, *old]))
        os.rename(preparing, _in_home(locations, _READY))
    finally:
        finish(locations)


def finish(locations: Locations) -> None:
    """Complete a swap whose files are ready, and drop one whose files aren't."""
    ready = _in_home(locations, _READY)
    emptied = _in_home(locations, _EMPTIED)
    shutil.rmtree(_in_home(locations, _PREPARING), ignore_errors=True)
    if os.path.exists(ready):
        _move_old_files_aside(locations, plan=read_utf8(os.path.join(ready, _PLAN)))
        os.rename(ready, emptied)
    if os.path.exists(emptied):
        _move_new_files_in(locations, emptied)
        shutil.rmtree(emptied)


def _move_old_files_aside(locations: Locations, plan: str) -> None:
    delete_folder(locations.cache)
    aside, *old = plan.split("\n")
    for name in old:
        path = _in_home(locations, name)
        if os.path.lexists(path):
            when_closed(partial(shutil.move, path, os.path.join(aside, name)))


def _move_new_files_in(locations: Locations, folder: str) -> None:
    for entry in entries(folder):
        if entry.name != _PLAN:
            when_closed(partial(os.replace, entry, _in_home(locations, entry.name)))
    sync_folder(locations.home)


def _in_home(locations: Locations, name: str) -> str:
    return os.path.join(locations.home, name)
