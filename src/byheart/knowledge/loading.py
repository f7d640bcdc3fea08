"""Loading a conversation's messages as a job for ``second_core``."""

from collections.abc import Iterable, Iterator
from itertools import chain

from byheart.archive.conversations import StoredMessage
from byheart.second_core import LARGEST_JOB

_SIZE_OF_A_ROW = 100  # what a message costs besides its words


def load(messages: Iterator[StoredMessage]) -> tuple[Iterable[StoredMessage], int]:
    """The messages and their size. Past ``LARGEST_JOB``, the rest are read only when they are needed."""
    loaded = []
    size = 0
    for message in messages:
        loaded.append(message)
        size += len(message.text) + len(message.output) + _SIZE_OF_A_ROW
        if size > LARGEST_JOB:
            return chain(loaded, messages), size
    return loaded, size
