"""What the last refresh made of the owner's files, and of other Markdown that each refresh looks at.

Loading the parsers' libraries takes longer than all the rest of a refresh that finds nothing new.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from byheart import __version__
from byheart.files import UnreadableFile, read_utf8, write_atomic
from byheart.locations import Locations

# Raise this when a file would be parsed differently.
_FORMAT = 5
_MAX_BYTES = 1 << 28


class Memo:
    """JSON values from an earlier refresh. Only those that are asked for again are kept for the next."""

    def __init__(self, stored: dict[str, Any]) -> None:
        self._stored = stored
        self.used: dict[str, Any] = {}

    def get(self, key: str, parse: Callable[[], Any], *, anew: bool = False) -> Any:
        """Return what is kept under ``key``, else, or if asked ``anew``, what ``parse`` returns.

        Tuples may have become lists.
        """
        if anew:
            self._stored.pop(key, None)
        if key not in self.used:
            self.used[key] = self._stored[key] if key in self._stored else parse()
        return self.used[key]

    def put(self, key: str, value: Any) -> None:
        self.get(key, lambda: value, anew=self._stored.get(key) != value)

    def discard(self, key: str) -> None:
        """Leave a value out of what is saved."""
        self.used.pop(key, None)

    def has_changed(self) -> bool:
        return self.used.keys() != self._stored.keys()


class ParseCache(Memo):
    """One file of JSON values in the cache folder. It is void when ``depends_on`` has changed."""

    def __init__(self, locations: Locations, name: str, depends_on: str = "") -> None:
        self._locations = locations
        self._path = os.path.join(locations.cache, f"{name}.json")
        self._version = f"{__version__} {_FORMAT} {depends_on}"
        super().__init__(self._load())

    def _load(self) -> dict[str, Any]:
        try:
            return dict(json.loads(read_utf8(self._path, _MAX_BYTES))[self._version])
        except (UnreadableFile, ValueError, LookupError, TypeError):
            return {}

    def save(self) -> None:
        """Keep what was asked for since the cache was opened, and nothing else."""
        if not self.has_changed():
            return
        with suppress(OSError):  # the files are then parsed again
            self._locations.create(self._locations.cache)
            write_atomic(self._path, json.dumps({self._version: self.used}))
