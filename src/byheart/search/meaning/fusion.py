"""Adding meaning to the word scores. Ranks alone would lose how much better a hit is, so scores are standardised."""

import sqlite3
from contextlib import closing, suppress
from typing import Any

from byheart import log
from byheart.locations import Locations, read_only_uri
from byheart.search.meaning import model, vectors
from byheart.search.postings import Postings
from byheart.search.query import Query
from byheart.search.ranking import NEIGHBOURS, POSITION_SHIFT, TOOL_POSITION, Ranked, Scope

_WEIGHT = 0.13  # of the best word score, for each standard deviation of likeness
_BESIDE = 0.5  # how much of a neighbour's likeness counts, beside its share for words
_AROUND, _FEW = 0.5, 3  # and how much that of the closest few in its conversation
_MOST_BY_MEANING = 200
_MOST_BY_WORDS = 300
_LEAST_LIKENESS = 0.2  # for a message that has no word of the query
_SURE_LIKENESS = 0.55  # counts as having the query's words
_BLOCK, _SAMPLE = 8192, 1000
_CENTRED = 1.0


class Meaning:
    """Keeps the model and the vectors loaded, and follows the vectors as they are made."""

    def __init__(self, locations: Locations) -> None:
        self._locations = locations
        self._encoder: model.Encoder | None = None
        self._forget()

    def _forget(self) -> None:
        self._blocks: list[
            tuple[Any, Any, Any]
        ] = []  # the messages, their vectors, and those vectors' lengths
        self._last: tuple[Any, ...] = (0, 0)  # the id and message of the last row loaded

    def fuse(self, query: Query, ranked: Ranked, index: Postings, scope: Scope) -> Ranked:
        """If anything is amiss, the words alone decide."""
        try:
            likeness = self._likeness(query) if model.is_available() else None
        except Exception as error:  # noqa: BLE001 - the runtime's errors have no common base
            log.failure(self._locations, "search by meaning", error)
            likeness = None
        return _fused(*likeness, ranked, index, scope) if likeness else ranked

    def _likeness(self, query: Query) -> tuple[Any, Any] | None:
        import numpy as np

        about = model.installed(self._locations.model)
        if not about:
            return None
        if not self._encoder or self._encoder.id != about["id"]:
            self._encoder = model.Encoder(self._locations.model)
            self._forget()
        wanted = self._encoder.encode([query.text], as_query=True)[0]
        with (
            suppress(sqlite3.OperationalError),
            closing(sqlite3.connect(read_only_uri(self._locations.vectors), uri=True)) as db,
        ):
            if vectors.made_by(db) == about["id"]:
                self._load(db, len(wanted))
        if not self._blocks:
            return None
        wanted = wanted - _CENTRED * self._centre()
        wanted /= np.linalg.norm(wanted)
        cosines = [block.astype(np.float32) @ wanted / lengths for _, block, lengths in self._blocks]
        return np.concatenate([messages for messages, _, _ in self._blocks]), np.concatenate(cosines)

    def _centre(self) -> Any:
        """What all the messages have in common says nothing of which one is meant."""
        _, block, lengths = self._blocks[0]
        return (block[:_SAMPLE] / lengths[:_SAMPLE, None]).mean(axis=0)

    def _load(self, db: sqlite3.Connection, width: int) -> None:
        import numpy as np

        if db.execute("SELECT id, message FROM vector WHERE id = ?", self._last[:1]).fetchone() != self._last:
            self._forget()
        cursor = db.execute("SELECT id, message, bytes FROM vector WHERE id > ? ORDER BY id", self._last[:1])
        while rows := cursor.fetchmany(_BLOCK):
            block = np.frombuffer(b"".join(row[2] for row in rows), np.int8).reshape(-1, width)
            messages = np.repeat([row[1] for row in rows], [len(row[2]) // width for row in rows])
            self._blocks.append((messages, block, np.linalg.norm(block.astype(np.float32), axis=1)))
            self._last = rows[-1][:2]


def _fused(messages: Any, cosines: Any, ranked: Ranked, index: Postings, scope: Scope) -> Ranked:
    import numpy as np

    mean, spread = float(cosines.mean()), max(float(cosines.std()), 0.01)
    only = None if scope.only is None else set(scope.only)
    by_words = sorted(ranked.scores, key=ranked.scores.__getitem__, reverse=True)[:_MOST_BY_WORDS]
    most = min(_MOST_BY_MEANING * (1 if only is None else 25), len(cosines))
    nearest = messages[np.argpartition(-cosines, most - 1)[:most]].tolist()
    positions = index.positions(nearest) | {
        entry.message: each for each in by_words if (entry := index.entry(each))
    }
    like: dict[int, float] = {}
    for row in np.flatnonzero(np.isin(messages, list(positions))):
        position = positions[int(messages[row])]
        like[position] = max(like.get(position, -1), float(cosines[row]))
    unit = _WEIGHT * max(ranked.scores.values(), default=1)
    scores, coverage = dict(ranked.scores), dict(ranked.coverage)

    def standing(position: int) -> float:
        return max((like.get(position, mean) - mean) / spread, 0)

    closest: dict[int, list[float]] = {}
    for position in sorted(like, key=like.__getitem__, reverse=True):
        closest.setdefault(position >> POSITION_SHIFT, []).append(standing(position))
    for position in positions.values():
        conversation = position >> POSITION_SHIFT
        if position not in scores and (
            like.get(position, 0) < _LEAST_LIKENESS or (only is not None and conversation not in only)
        ):
            continue
        if scope.admits(conversation) and not position & TOOL_POSITION:
            beside = max(share * standing(position - step) for step, share in NEIGHBOURS)
            scores[position] = scores.get(position, 0) + unit * (
                standing(position)
                + _BESIDE * beside
                + _AROUND * sum(closest.get(conversation, ())[:_FEW]) / _FEW
            )
            coverage[position] = max(coverage.get(position, 0), like.get(position, 0) >= _SURE_LIKENESS)
    return ranked._replace(scores=scores, coverage=coverage)
