"""The word index of the archive: for each term, the places where it occurs. It is a cache.

A place is a number that holds all that ranking needs, so that a search joins no table: the conversation,
whether it is prose or a tool call, its position among those, and how long it is. Neighbours in a conversation
are therefore neighbouring numbers.
"""

import json
import math
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from byheart.locations import Locations, read_only_uri

# Raise this when the tables or the terms change. The index is then made again.
FORMAT = 1
LENGTH_BITS, CONVERSATION_SHIFT = 6, 32
TOOL_LANE = 1 << 31
_MARGIN = 4  # so that a neighbour of the first message is still of its conversation
LENGTHS = [2 ** (step / 4) for step in range(1 << LENGTH_BITS)]
# A term that a message has this often is also entered with a mark, which stands in for its count.
REPEATS = ((1, ""), (2, "^"), (4, "^^"))


def place(conversation: int, is_tool: bool, position: int, length: int) -> int:
    step = min(round(4 * math.log2(length or 1)), len(LENGTHS) - 1)
    return (
        conversation << CONVERSATION_SHIFT | TOOL_LANE * is_tool | (position + _MARGIN) << LENGTH_BITS | step
    )


class State(NamedTuple):
    format: int = FORMAT
    last_id: int = 0  # of the last message entered
    last_key: int = 0  # tells whether this is still the same archive
    conversations: int = 0
    prose: int = 0
    prose_terms: int = 0
    tools: int = 0
    tool_terms: int = 0


def state_of(db: sqlite3.Connection) -> State | None:
    """None if it is empty, damaged or of another format."""
    try:
        stored = json.loads(db.execute("SELECT value FROM state").fetchone()[0])
        return State(*stored) if stored[0] == FORMAT else None
    except (sqlite3.DatabaseError, TypeError, ValueError):
        return None


class Extent(NamedTuple):
    """Of a conversation."""

    messages: int
    started: int
    ended: int


class Entry(NamedTuple):
    message: int
    time: int
    fingerprint: int  # of its words


class Postings:
    def __init__(self, db: sqlite3.Connection, state: State) -> None:
        self._db, self.state = db, state

    def frequency(self, term: str) -> int:
        row = self._db.execute("SELECT doc FROM vocabulary WHERE term = ?", (term,)).fetchone()
        return row[0] if row else 0

    def places(self, terms: list[str], most: int, conversation: int | None = None) -> list[int]:
        """Of the messages that have all the terms, in order; the last ones, if there are too many."""
        low, high = (0, 1 << 30) if conversation is None else (conversation, conversation + 1)
        query = """SELECT json_group_array(rowid) FROM (SELECT rowid FROM posting
                   WHERE posting MATCH ? AND rowid >= ? AND rowid < ? ORDER BY rowid DESC LIMIT ?)"""
        bounds = (low << CONVERSATION_SHIFT, high << CONVERSATION_SHIFT)
        (found,) = self._db.execute(
            query, (" ".join(f'"{term}"' for term in terms), *bounds, most)
        ).fetchone()
        return sorted(json.loads(found))

    def extents(self, conversations: list[int]) -> dict[int, Extent]:
        query = (
            "SELECT id, prose + tools, started, ended FROM talk WHERE id IN (SELECT value FROM json_each(?))"
        )
        return {row[0]: Extent(*row[1:]) for row in self._db.execute(query, (json.dumps(conversations),))}

    def entry(self, position: int) -> Entry | None:
        """``position`` is a place without its length."""
        row = self._db.execute(
            "SELECT message, time, fingerprint FROM entry WHERE id = ?", (position,)
        ).fetchone()
        return Entry(*row) if row else None

    def positions(self, messages: list[int]) -> dict[int, int]:
        query = "SELECT message, id FROM entry WHERE message IN (SELECT value FROM json_each(?))"
        return dict(self._db.execute(query, (json.dumps(messages),)))


@contextmanager
def reading(locations: Locations, patience: float) -> Iterator[Postings | None]:
    """None if there is no usable index."""
    if not os.path.exists(locations.word_index):
        yield None
        return
    with closing(sqlite3.connect(read_only_uri(locations.word_index), uri=True, timeout=patience)) as db:
        db.execute("BEGIN")
        state = state_of(db)
        yield state and Postings(db, state)
