"""Adding meaning to the word scores. Ranks alone would lose how much better a hit is, so scores are standardised.

numpy comes with an extra that may not be installed, so it is imported where it is used.
"""

import sqlite3
from contextlib import closing, suppress
from typing import NamedTuple

from byheart import log
from byheart.locations import Locations, read_only_uri
from byheart.search.meaning import model, vectors
from byheart.search.meaning.model import Array
from byheart.search.postings import POSITION_SHIFT, TOOL_POSITION, Postings
from byheart.search.query import Query
from byheart.search.ranking import NEIGHBOURS, Ranked, Scope

_WEIGHT = 0.13  # of the best word score, for each standard deviation of likeness
_BESIDE = 0.5  # how much of a neighbour's likeness counts, beside its share for words
_AROUND = 0.5  # and how much that of the closest few in its conversation
_CLOSEST_FEW = 3
_MOST_BY_MEANING = 200
_MOST_BY_MEANING_FILTERED = 5000  # since a filter may drop nearly all
_MOST_BY_WORDS = 300
_LEAST_LIKENESS = 0.2  # for a message that has no word of the query
_SURE_LIKENESS = 0.55  # counts as having the query's words
_LEAST_SPREAD = 0.01
_BLOCK_ROWS = 8192
_CENTRE_SAMPLE = 1000


class _Block(NamedTuple):
    """Some of the stored vectors. A long message has several."""

    messages: Array
    vectors: Array
    lengths: Array


class _Likeness(NamedTuple):
    """For each stored vector, its message and its cosine with the query."""

    messages: Array
    cosines: Array


class Meaning:
    """Keeps the model and the vectors loaded, and follows the vectors as they are made."""

    def __init__(self, locations: Locations) -> None:
        self._locations = locations
        self._encoder: model.Encoder | None = None
        self._blocks: list[_Block] = []
        # Of the last row loaded.
        self._last_id = 0
        self._last_message = 0

    def fuse(self, query: Query, ranked: Ranked, index: Postings, scope: Scope) -> Ranked:
        """Add meaning to the scores. If anything is amiss, the words alone decide."""
        try:
            likeness = self._likeness(query) if model.is_available() else None
        except Exception as error:  # noqa: BLE001 - the runtime's errors have no common base
            log.failure(self._locations, "search by meaning", error)
            return ranked
        return _fused(likeness, ranked, index, scope) if likeness else ranked

    def _likeness(self, query: Query) -> _Likeness | None:
        import numpy as np

        installed = model.installed(self._locations.model)
        if not installed:
            return None
        if not self._encoder or self._encoder.id != installed.id:
            self._encoder = model.Encoder(self._locations.model)
            self._unload()
        (wanted,) = self._encoder.encode([query.text], as_query=True)
        uri = read_only_uri(self._locations.vectors)
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(uri, uri=True)) as db:
            if vectors.made_by(db) == installed.id:
                self._load_new_vectors(db, len(wanted))
        if not self._blocks:
            return None
        # What all the messages have in common says nothing of which one is meant.
        wanted = wanted - self._centre()
        wanted /= np.linalg.norm(wanted)
        messages = [block.messages for block in self._blocks]
        cosines = [block.vectors.astype(np.float32) @ wanted / block.lengths for block in self._blocks]
        return _Likeness(np.concatenate(messages), np.concatenate(cosines))

    def _centre(self) -> Array:
        """The mean direction of the first vectors."""
        block = self._blocks[0]
        directions = block.vectors[:_CENTRE_SAMPLE] / block.lengths[:_CENTRE_SAMPLE, None]
        return directions.mean(axis=0)

    def _unload(self) -> None:
        self._blocks = []
        self._last_id = 0
        self._last_message = 0

    def _load_new_vectors(self, db: sqlite3.Connection, width: int) -> None:
        import numpy as np

        query = "SELECT 1 FROM vector WHERE id = ? AND message = ?"
        if not db.execute(query, (self._last_id, self._last_message)).fetchone():
            self._unload()  # the file was made again
        cursor = db.execute(
            "SELECT id, message, bytes FROM vector WHERE id > ? ORDER BY id", (self._last_id,)
        )
        while rows := cursor.fetchmany(_BLOCK_ROWS):
            ids, messages, stored = zip(*rows, strict=True)
            loaded = np.frombuffer(b"".join(stored), np.int8).reshape(-1, width)
            block = _Block(
                messages=np.repeat(messages, [len(data) // width for data in stored]),
                vectors=loaded,
                lengths=np.linalg.norm(loaded.astype(np.float32), axis=1),
            )
            self._blocks.append(block)
            self._last_id = ids[-1]
            self._last_message = messages[-1]


class _Standings:
    """How much more like the query some messages are than the usual one, in standard deviations."""

    def __init__(self, likeness: _Likeness, cosines: dict[int, float]) -> None:
        mean = float(likeness.cosines.mean())
        spread = max(float(likeness.cosines.std()), _LEAST_SPREAD)
        self._own = {position: max((cosine - mean) / spread, 0) for position, cosine in cosines.items()}
        self._by_conversation: dict[int, list[float]] = {}  # the best first
        for position in sorted(cosines, key=cosines.__getitem__, reverse=True):
            self._by_conversation.setdefault(position >> POSITION_SHIFT, []).append(self._own[position])

    def with_surroundings(self, position: int) -> float:
        """A message's standing, with shares of its neighbours' and its conversation's."""
        beside = max(share * self._own.get(position - step, 0) for step, share in NEIGHBOURS)
        closest = self._by_conversation.get(position >> POSITION_SHIFT, [])[:_CLOSEST_FEW]
        return self._own.get(position, 0) + _BESIDE * beside + _AROUND * sum(closest) / _CLOSEST_FEW


def _fused(likeness: _Likeness, ranked: Ranked, index: Postings, scope: Scope) -> Ranked:
    only = None if scope.only is None else set(scope.only)
    positions = _candidates(likeness, ranked, index, is_filtered=only is not None)
    cosines = _best_cosines(likeness, positions)
    standings = _Standings(likeness, cosines)
    unit = _WEIGHT * max(ranked.scores.values(), default=1)
    scores = dict(ranked.scores)
    coverage = dict(ranked.coverage)
    for position in positions.values():
        conversation = position >> POSITION_SHIFT
        cosine = cosines.get(position, 0)
        if position not in scores:  # it was found by meaning alone
            if cosine < _LEAST_LIKENESS or (only is not None and conversation not in only):
                continue
        if position & TOOL_POSITION or not scope.admits(conversation):
            continue
        scores[position] = scores.get(position, 0) + unit * standings.with_surroundings(position)
        if cosine >= _SURE_LIKENESS:
            coverage[position] = max(coverage.get(position, 0), 1)
    return ranked._replace(scores=scores, coverage=coverage)


def _candidates(likeness: _Likeness, ranked: Ranked, index: Postings, is_filtered: bool) -> dict[int, int]:
    """The positions of the messages that are nearest in meaning or best by words, by their ids."""
    import numpy as np

    most = _MOST_BY_MEANING_FILTERED if is_filtered else _MOST_BY_MEANING
    most = min(most, len(likeness.cosines))
    nearest_rows = np.argpartition(-likeness.cosines, most - 1)[:most]
    positions = index.positions(likeness.messages[nearest_rows].tolist())
    for position in sorted(ranked.scores, key=ranked.scores.__getitem__, reverse=True)[:_MOST_BY_WORDS]:
        entry = index.entry(position)
        if entry:
            positions[entry.message] = position
    return positions


def _best_cosines(likeness: _Likeness, positions: dict[int, int]) -> dict[int, float]:
    """For each of these messages that has vectors, the cosine of its nearest one, by position."""
    import numpy as np

    cosines: dict[int, float] = {}
    for row in np.flatnonzero(np.isin(likeness.messages, list(positions))):
        position = positions[int(likeness.messages[row])]
        cosines[position] = max(cosines.get(position, -1), float(likeness.cosines[row]))
    return cosines
