"""The problems of the last refresh that the owner has to act on.

Most refreshes run in the background, where nobody reads their report. These are kept for the page and ``show``.
"""

import json
from contextlib import suppress

from byheart.files import UnreadableFile, read_utf8, write_atomic
from byheart.locations import Locations
from byheart.model import Problem

_MOST_BYTES = 1 << 26


def load(locations: Locations) -> list[Problem]:
    try:
        return [Problem(*fields) for fields in json.loads(read_utf8(locations.notices, _MOST_BYTES))]
    except (UnreadableFile, ValueError, TypeError):
        return []


def save(locations: Locations, problems: list[Problem]) -> None:
    """Keep those of the problems that have a remedy."""
    pressing = [problem for problem in problems if problem.remedy]
    if pressing != load(locations):
        with suppress(OSError):  # doctor still tells of them
            write_atomic(locations.notices, json.dumps(pressing), 0o600)
