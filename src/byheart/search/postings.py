"""Reading the word index of the archive: for each term, the places where it occurs. It is a cache.

A place is a number that holds all that ranking needs, so that a search joins no table. From the highest bits:

    conversation | 1 for a tool call, 0 for prose | the message's number among those | its length, in steps

A position is a place without its length. Neighbours in a conversation therefore have neighbouring positions.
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
FORMAT = 2

# Taking a place apart,
CONVERSATION_SHIFT = 32
TOOL_PLACE = 1 << 31
LENGTH_BITS = 6
LENGTH_MASK = (1 << LENGTH_BITS) - 1
# and a position.
POSITION_SHIFT = CONVERSATION_SHIFT - LENGTH_BITS
TOOL_POSITION = TOOL_PLACE >> LENGTH_BITS

_STEPS_A_DOUBLING = 4
LENGTHS = [2 ** (step / _STEPS_A_DOUBLING) for step in range(LENGTH_MASK + 1)]  # in terms, by step
_MARGIN = 4  # so that a neighbour of the first message is still of its conversation
_PAST_ALL_CONVERSATIONS = 1 << 30


class Repeat(NamedTuple):
    """A term that a message has this often is also entered with the mark, which stands in for its count."""

    times: int
    mark: str


ONCE, TWICE, OFTEN = Repeat(1, ""), Repeat(2, "^"), Repeat(4, "^^")


def place(conversation: int, is_tool: bool, number: int, length: int) -> int:
    """The place of a conversation's message that has ``length`` terms."""
    lane = TOOL_PLACE if is_tool else 0
    step = min(round(_STEPS_A_DOUBLING * math.log2(length or 1)), LENGTH_MASK)
    return conversation << CONVERSATION_SHIFT | lane | (number + _MARGIN) << LENGTH_BITS | step


class State(NamedTuple):
    """How far the index has got, and how much it holds. It is stored as a JSON list."""

    format: int = FORMAT
    last_id: int = 0  # of the last message entered
    last_key: int = 0  # tells whether this is still the same archive
    conversations: int = 0
    prose: int = 0  # messages
    prose_terms: int = 0
    tools: int = 0
    tool_terms: int = 0


def state_of(db: sqlite3.Connection) -> State | None:
    """The index's state; None if it is empty, damaged or of another format."""
    try:
        (stored,) = db.execute("SELECT value FROM state").fetchone()
        state = State._make(json.loads(stored))
    except (sqlite3.DatabaseError, TypeError, ValueError):
        return None
    return state if state.format == FORMAT else None


class Extent(NamedTuple):
    """How long a conversation is, in messages and in time."""

    messages: int
    started: int
    ended: int


class Entry(NamedTuple):
    """The message at a position."""

    message: int
    time: int
    fingerprint: int  # of its words


class Postings:
    """An open word index."""

    def __init__(self, db: sqlite3.Connection, state: State) -> None:
        self._db = db
        self.state = state

    def frequency(self, term: str) -> int:
        """How many messages have the term."""
        row = self._db.execute("SELECT doc FROM vocabulary WHERE term = ?", (term,)).fetchone()
        return row[0] if row else 0

    def places(self, terms: list[str], most: int, conversation: int | None = None) -> list[int]:
        """The places of the messages that have all the terms, in order; the last ones, if there are too many."""
        if conversation is None:
            first, end = 0, _PAST_ALL_CONVERSATIONS
        else:
            first, end = conversation, conversation + 1
        query = """SELECT json_group_array(rowid) FROM (SELECT rowid FROM posting
                   WHERE posting MATCH ? AND rowid >= ? AND rowid < ? ORDER BY rowid DESC LIMIT ?)"""
        values = (all_of(terms), first << CONVERSATION_SHIFT, end << CONVERSATION_SHIFT, most)
        (found,) = self._db.execute(query, values).fetchone()
        return sorted(json.loads(found))

    def extents(self, conversations: list[int]) -> dict[int, Extent]:
        query = """SELECT id, prose + tools, started, ended FROM talk
                   WHERE id IN (SELECT value FROM json_each(?))"""
        rows = self._db.execute(query, (json.dumps(conversations),))
        return {conversation: Extent(count, started, ended) for conversation, count, started, ended in rows}

    def entry(self, position: int) -> Entry | None:
        query = "SELECT message, time, fingerprint FROM entry WHERE id = ?"
        row = self._db.execute(query, (position,)).fetchone()
        return Entry._make(row) if row else None

    def positions(self, messages: list[int]) -> dict[int, int]:
        """The position of each of these messages, by its id."""
        query = "SELECT message, id FROM entry WHERE message IN (SELECT value FROM json_each(?))"
        return dict(self._db.execute(query, (json.dumps(messages),)))


def all_of(terms: list[str]) -> str:
    """The FTS5 query for the rows that have all these terms."""
    return " ".join(f'"{term}"' for term in terms)


@contextmanager
def reading(locations: Locations, patience: float) -> Iterator[Postings | None]:
    """Open the index, waiting up to ``patience`` seconds for a writer. Gives None if there is no usable one."""
    if not os.path.exists(locations.word_index):
        yield None
        return
    with closing(sqlite3.connect(read_only_uri(locations.word_index), uri=True, timeout=patience)) as db:
        db.execute("BEGIN")
        state = state_of(db)
        yield Postings(db, state) if state else None
