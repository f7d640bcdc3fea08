"""The index's previous file, which is kept to become its next one.

The next version has to begin as a copy of the index. The previous file is nearly that already, so a turn writes the
few pages that differ, however large the index is.
"""

import os
import shutil
from contextlib import suppress

from byheart.locations import Locations
from byheart.locks import Lock

_PAGE = 4096
_CHUNK = 16 * _PAGE


def copy_index(locations: Locations, target: str) -> None:
    """Make ``target`` a copy of the index. The spare is used up."""
    if _is_free(locations.spare_index):
        os.replace(locations.spare_index, target)
        _write_differences(locations.index, target)
    else:
        shutil.copyfile(locations.index, target)


def keep_index(locations: Locations) -> None:
    """Have the index's file stay as the spare when it is replaced."""
    discard(locations)
    with suppress(OSError):  # some file systems have no hard links
        os.link(locations.index, locations.spare_index)


def discard(locations: Locations) -> None:
    with suppress(OSError):
        os.unlink(locations.spare_index)


def _is_free(path: str) -> bool:
    """Whether the file is there, and nobody reads it. A writer that was killed may have left it being the index too."""
    if not os.path.isfile(path) or os.stat(path).st_nlink > 1:
        return False
    lock = Lock(path)  # see ``reader.connect``
    is_free = lock.acquire(timeout=0)
    lock.release()
    return is_free


def _write_differences(source_path: str, target_path: str) -> None:
    with open(source_path, "rb", buffering=0) as source, open(target_path, "r+b") as target:
        position = 0
        while wanted := source.read(_CHUNK):
            target.seek(position)
            present = target.read(len(wanted))
            for start in range(0, len(wanted), _PAGE) if wanted != present else ():
                page = wanted[start : start + _PAGE]
                if page != present[start : start + _PAGE]:
                    target.seek(position + start)
                    target.write(page)
            position += len(wanted)
        target.truncate(position)
