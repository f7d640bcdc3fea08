"""What the reader of an agent's history and the importer agree on."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from byheart.model import Event


class BadLine(Exception):
    """A line of a transcript is not a record of the agent's format."""


class UnknownFormat(Exception):
    """A file is of a version that can't be read. It is reported, and tried again at each import."""


class Checkpoint(NamedTuple):
    """Marks the events before it as done. ``state`` is what a later read needs in order to skip them."""

    state: str


class Reader(Protocol):
    """Turns the lines of one transcript into events."""

    def read(self, line: bytes) -> Iterable[Event]:
        """Return the events in one line. Raises ``BadLine``."""

    def save(self) -> str:
        """Return what a later reader needs to go on from here. It is stored, so no message's text belongs in it."""


class MemoryFile(NamedTuple):
    """A file in which an agent keeps its own memory."""

    path: str
    folder: str = ""  # what it is about, if its place tells
