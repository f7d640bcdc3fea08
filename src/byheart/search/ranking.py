"""Scoring messages by words: BM25 of the message, of its neighbours and of its conversation, and by date.

The rare terms choose the conversations worth a closer look. Only there are the common ones looked up, so
the time that a search takes hardly grows with the archive.
"""

import heapq
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection
from itertools import islice
from typing import NamedTuple

from byheart.search.postings import (
    CONVERSATION_SHIFT,
    LENGTH_BITS,
    LENGTHS,
    REPEATS,
    TOOL_LANE,
    Extent,
    Postings,
)
from byheart.search.query import Query

POSITION_SHIFT = CONVERSATION_SHIFT - LENGTH_BITS  # from a position to its conversation
TOOL_POSITION = TOOL_LANE >> LENGTH_BITS

_SATURATION, _LENGTH_PENALTY = 1.2, 0.4  # BM25's k1 and b
_TOOL_WEIGHT = 0.6
# What a term in a message is worth to the one so many places on. An answer seldom repeats its question's words.
NEIGHBOURS = ((1, 0.6), (-1, 0.3), (2, 0.4), (-2, 0.3))
_AGAIN = 0.55  # of a neighbour's term that the message has as well
_CONVERSATION_WEIGHT = 0.7
_DATED = 1.0  # of the best score, for a message from the time that the query names
_TOLD_WITHIN = 7 * 86_400_000  # things are also spoken of some days after they happen
_PREFERRED = 1.3

_MOST_PLACES = 40_000
_MOST_IN_A_CONVERSATION = 1500
_CLOSER_LOOK = 40  # conversations
_MOST_WEIGHED = 3000


class Scope(NamedTuple):
    admits: Callable[[int], bool]  # may this conversation be seen?
    only: Collection[int] | None = None  # the conversations that the filters leave, newest last
    preferred: Collection[int] = ()


class Ranked(NamedTuple):
    scores: dict[int, float]  # by position
    coverage: dict[int, float]  # how much of the query, by weight, is in the message or beside it
    terms: frozenset[str]


class Ranker:
    def __init__(self, index: Postings, query: Query, scope: Scope) -> None:
        self._index, self._query, self._scope = index, query, scope
        state = index.state
        self._total = state.prose + state.tools
        self._frequency = {term: index.frequency(term) for term in query.weights}
        self.weights = {
            term: weight * rarity(self._frequency[term], self._total)
            for term, weight in query.weights.items()
        }
        averages = (state.prose_terms / max(state.prose, 1), state.tool_terms / max(state.tools, 1))
        self._gains = [_gains(averages[0], 1), _gains(averages[1], _TOOL_WEIGHT)]
        self._places: dict[str, list[int]] = {}
        self._tallies: dict[str, Counter[int]] = {}
        self._whole_weights: dict[str, float] = {}

    def rank(self) -> Ranked:
        present = sorted(
            (term for term in self.weights if self._frequency[term]), key=self._frequency.__getitem__
        )
        if not present:
            return Ranked({}, {}, frozenset())
        rough = self._skim(present)
        self._whole_weights = {term: self._whole_weight(term) for term in present}
        extents = self._index.extents(list(rough))
        for conversation, extent in extents.items():
            rough[conversation] += _CONVERSATION_WEIGHT * self._as_a_whole(conversation, extent)
            timely = self.timeliness(*extent[1:]) if self._query.spans else 0
            rough[conversation] *= (1 + timely) * self._preference(conversation)
        likeliest = sorted(sorted(extents, reverse=True), key=rough.__getitem__, reverse=True)
        chosen = islice(filter(self._scope.admits, likeliest), _CLOSER_LOOK)
        return self._weigh(present, {each: extents[each] for each in chosen})

    def _skim(self, present: list[str]) -> dict[int, float]:
        """The best message's score in the likeliest conversations, by as many rare terms as the budget allows."""
        scores: dict[int, float] = {}
        room, (prose, tools), only = _MOST_PLACES, self._gains, self._scope.only
        for term in present:
            room -= self._frequency[term]
            if room < 0:
                break
            found = self._places[term] = self._index.places([term], _MOST_PLACES)
            self._tallies[term] = Counter([place >> CONVERSATION_SHIFT for place in found])
            weight = self.weights[term]
            again = {place: scores[place] + weight for place in scores.keys() & found} if scores else {}
            scores.update(dict.fromkeys(found, weight))
            scores.update(again)
        common = [term for term in present if term not in self._places]
        # Where common terms meet is rare enough to look at.
        for count in (len(common), 2, 1) if room < 0 and len(self._places) < 2 else ():
            together = self._index.places(common[:count], _MOST_WEIGHED)
            scores = dict.fromkeys(together, sum(map(self.weights.__getitem__, common[:count]))) | scores
            if len(together) >= _CLOSER_LOOK:
                break
        best: dict[int, float] = {}
        for place, score in scores.items():
            score *= (tools if place & TOOL_LANE else prose)[0][place & 63]  # noqa: PLW2901
            if score > best.get(place >> CONVERSATION_SHIFT, 0):
                best[place >> CONVERSATION_SHIFT] = score
        if only is not None:
            best = {conversation: best[conversation] for conversation in only if conversation in best}
            if common and len(best) < _CLOSER_LOOK:
                best |= self._among(list(only), common[0], best)
        preferred = self._scope.preferred
        worth = best | {each: best[each] * _PREFERRED for each in preferred if each in best}
        return {
            each: best[each] for each in sorted(best, key=worth.__getitem__, reverse=True)[:_MOST_WEIGHED]
        }

    def _among(self, conversations: list[int], term: str, known: dict[int, float]) -> dict[int, float]:
        """A filter may leave only conversations that the budget didn't reach."""
        others = (each for each in conversations[: -_MOST_WEIGHED // 10 : -1] if each not in known)
        return {each: self.weights[term] for each in others if self._index.places([term], 1, each)}

    def _preference(self, conversation: int) -> float:
        return _PREFERRED if conversation in self._scope.preferred else 1

    def _as_a_whole(self, conversation: int, extent: Extent, counts: dict[str, int] | None = None) -> float:
        """BM25 of the conversation, in which a term counts once for each message that has it."""
        conversations = self._index.state.conversations
        length = _SATURATION * (0.25 + 0.75 * extent.messages * conversations / self._total)
        score = 0.0
        for term in counts or self._tallies:
            if count := counts[term] if counts else self._tallies[term].get(conversation):
                score += self._whole_weights[term] * count * (_SATURATION + 1) / (count + length)
        return score

    def _whole_weight(self, term: str) -> float:
        """By how many conversations have the term; estimated for one that is too common to count."""
        conversations = self._index.state.conversations
        spread = (
            len(self._tallies[term])
            if term in self._tallies
            else conversations * (1 - math.exp(-self._frequency[term] / conversations))
        )
        return self._query.weights[term] * rarity(spread, conversations)

    def timeliness(self, first: int, last: int) -> float:
        """From 0 to 1: how well a span of time fits one that the query names."""
        fits = (
            1 if first < end else 0.7 * (first < end + _TOLD_WITHIN)
            for start, end in self._query.spans
            if last >= start
        )
        return max(fits, default=0)

    def _weigh(self, present: list[str], extents: dict[int, Extent]) -> Ranked:
        scores: dict[int, float] = {}
        coverage: dict[int, float] = {}
        counts: dict[int, dict[str, int]] = {conversation: {} for conversation in extents}
        telling, whole = self._query.telling, sum(self._query.telling.values())
        for term in present:
            own = self._gains_of(term, counts)
            beside: dict[int, float] = {}
            for position, gain in own.items():
                for step, share in () if position & TOOL_POSITION else NEIGHBOURS:
                    if gain * share > beside.get(position + step, 0):
                        beside[position + step] = gain * share
            weight = self.weights[term]
            for position in own.keys() | beside.keys():
                gain, near = own.get(position, 0), beside.get(position, 0)
                scores[position] = scores.get(position, 0) + weight * (gain + near * (_AGAIN if gain else 1))
                coverage[position] = coverage.get(position, 0) + telling[term] / whole
        wholes = {
            each: _CONVERSATION_WEIGHT * self._as_a_whole(each, extents[each], counts[each])
            for each in extents
        }
        for position in scores:
            conversation = position >> POSITION_SHIFT
            lane = _TOOL_WEIGHT if position & TOOL_POSITION else 1
            scores[position] = (scores[position] + lane * wholes[conversation]) * self._preference(
                conversation
            )
        if self._query.spans:
            self._date(scores, extents)
        return Ranked(scores, coverage, frozenset(present))

    def _gains_of(self, term: str, counts: dict[int, dict[str, int]]) -> dict[int, float]:
        """What the term adds to each message of these conversations. Its count in each is noted."""
        gains: dict[int, float] = {}
        everywhere = (
            [
                self._index.places([term + mark], _MOST_PLACES) if mark else self._places[term]
                for _, mark in REPEATS
            ]
            if term in self._places
            else []
        )
        for conversation, noted in counts.items():
            for level in range(len(everywhere) or 1):
                if everywhere:
                    low, high = (
                        bisect_left(everywhere[level], each << CONVERSATION_SHIFT)
                        for each in (conversation, conversation + 1)
                    )
                    found = everywhere[level][low:high][-_MOST_IN_A_CONVERSATION:]
                else:
                    found = self._index.places([term], _MOST_IN_A_CONVERSATION, conversation)
                noted.setdefault(term, len(found))
                for place in found:
                    gains[place >> LENGTH_BITS] = self._gains[bool(place & TOOL_LANE)][level][place & 63]
        return gains

    def _date(self, scores: dict[int, float], extents: dict[int, Extent]) -> None:
        bonus = _DATED * max(scores.values(), default=0)
        timely = {each for each, extent in extents.items() if self.timeliness(*extent[1:])}
        candidates = (position for position in scores if position >> POSITION_SHIFT in timely)
        for position in heapq.nlargest(_MOST_WEIGHED // 10, candidates, key=scores.__getitem__):
            if entry := self._index.entry(position):
                scores[position] += bonus * self.timeliness(entry.time, entry.time)


def rarity(frequency: float, total: int) -> float:
    return math.log(1 + (max(total - frequency, 0) + 0.5) / (frequency + 0.5))


def gain(count: int, length: float, average: float) -> float:
    return (
        count
        * (_SATURATION + 1)
        / (count + _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * length / max(average, 1)))
    )


def _gains(average: float, weight: float) -> list[list[float]]:
    """By how often a message has a term, and by its length."""
    return [[weight * gain(count, length, average) for length in LENGTHS] for count, _ in REPEATS]
