import os

from byheart.locations import Locations
from byheart.memory.reading import Reader


class Memory:
    """The user's own memory, or with ``home`` the one in that folder (what ``BYHEART_HOME`` names)."""

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self._reader = Reader(Locations(None if home is None else os.fspath(home)))
