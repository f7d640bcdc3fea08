"""Scoring messages by words: BM25 of the message, of its neighbours and of its conversation, and by date.

The rare terms choose the conversations worth a closer look. Only there are the common ones looked up, so
the time that a search takes hardly grows with the archive. ``postings`` explains places and positions.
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
    LENGTH_MASK,
    LENGTHS,
    OFTEN,
    ONCE,
    POSITION_SHIFT,
    TOOL_PLACE,
    TOOL_POSITION,
    TWICE,
    Extent,
    Postings,
    Repeat,
    State,
)
from byheart.search.query import Query

_SATURATION = 1.2  # BM25's k1
_LENGTH_PENALTY = 0.4  # BM25's b, for a message
_CONVERSATION_LENGTH_PENALTY = 0.75
_TOOL_WEIGHT = 0.6
# What a term in a message is worth to the one so many places on. An answer seldom repeats its question's words.
NEIGHBOURS = ((1, 0.6), (-1, 0.3), (2, 0.4), (-2, 0.3))
_AGAIN = 0.55  # of a neighbour's term that the message has as well
_CONVERSATION_WEIGHT = 0.7
_PREFERRED = 1.3
_DATED = 1.0  # of the best score, for a message from the time that the query names
# Things are also spoken of some days after they happen.
_TOLD_WITHIN = 7 * 86_400_000
_TOLD_LATER = 0.7

# The budget of one search.
_MOST_PLACES = 40_000
_MOST_IN_A_CONVERSATION = 1500
_MOST_WEIGHED = 3000
_MOST_LOOKED_UP = 300  # one at a time
_CLOSER_LOOK = 40  # conversations


class Scope(NamedTuple):
    """The conversations that a search may look in."""

    admits: Callable[[int], bool]  # may this conversation be seen?
    only: Collection[int] | None = None  # the conversations that the filters leave, newest last
    preferred: Collection[int] = ()


class Ranked(NamedTuple):
    """The messages that a search found, by their positions."""

    scores: dict[int, float]
    coverage: dict[int, float]  # how much of the query, by weight, is in the message or beside it
    terms: frozenset[str]  # of the query, that the index has


class _Gains(NamedTuple):
    """What a term adds to a message, for each step of length."""

    prose: list[float]
    tools: list[float]


def rarity(frequency: float, total: int) -> float:
    """BM25's inverse document frequency, for a term that ``frequency`` of ``total`` texts have."""
    return math.log(1 + (max(total - frequency, 0) + 0.5) / (frequency + 0.5))


def gain(count: int, length: float, average: float) -> float:
    """BM25's term frequency, for a term that occurs ``count`` times in a text of this length."""
    relative_length = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * length / max(average, 1)
    return count * (_SATURATION + 1) / (count + _SATURATION * relative_length)


def _gains_for(count: int, state: State) -> _Gains:
    prose_average = state.prose_terms / max(state.prose, 1)
    tool_average = state.tool_terms / max(state.tools, 1)
    return _Gains(
        prose=[gain(count, length, prose_average) for length in LENGTHS],
        tools=[_TOOL_WEIGHT * gain(count, length, tool_average) for length in LENGTHS],
    )


class Ranker:
    """Ranks the messages for one query. Its loops run over tens of thousands of places, so they call little."""

    def __init__(self, index: Postings, query: Query, scope: Scope) -> None:
        self._index = index
        self._query = query
        self._scope = scope
        self._messages = index.state.prose + index.state.tools
        self._frequency = {term: index.frequency(term) for term in query.weights}
        self.weights = {
            term: weight * rarity(self._frequency[term], self._messages)
            for term, weight in query.weights.items()
        }
        self._gains = {repeat: _gains_for(repeat.times, index.state) for repeat in (ONCE, TWICE, OFTEN)}

        present = [term for term, frequency in self._frequency.items() if frequency]
        self._terms = sorted(present, key=self._frequency.__getitem__)  # the rarest first
        self._rare_places = self._places_of_rare_terms()
        self._common_terms = [term for term in self._terms if term not in self._rare_places]
        # For each rare term, how many messages of each conversation have it.
        self._tallies = {
            term: Counter([place >> CONVERSATION_SHIFT for place in places])
            for term, places in self._rare_places.items()
        }
        self._conversation_weights = {term: self._weight_among_conversations(term) for term in self._terms}

    def rank(self) -> Ranked:
        if not self._terms:
            return Ranked({}, {}, frozenset())
        return self._look_closer(self._likeliest_conversations())

    def _places_of_rare_terms(self) -> dict[str, list[int]]:
        """All the places of as many terms as the budget allows."""
        places = {}
        room = _MOST_PLACES
        for term in self._terms:
            room -= self._frequency[term]
            if room < 0:
                break
            places[term] = self._index.places([term], _MOST_PLACES)
        return places

    def _weight_among_conversations(self, term: str) -> float:
        """A term's weight by how many conversations have it; estimated for one that is too common to count."""
        conversations = self._index.state.conversations
        if term in self._tallies:
            spread: float = len(self._tallies[term])
        else:
            spread = conversations * (1 - math.exp(-self._frequency[term] / conversations))
        return self._query.weights[term] * rarity(spread, conversations)

    # The first pass, which chooses conversations.

    def _likeliest_conversations(self) -> dict[int, Extent]:
        """The few that deserve a closer look, best first."""
        rough = self._best_message_scores()
        extents = self._index.extents(list(rough))
        tallies = self._tallies.items()
        for conversation, extent in extents.items():
            counts = {term: tally[conversation] for term, tally in tallies if conversation in tally}
            rough[conversation] += self._conversation_score(extent, counts)
            timeliness = self._timeliness(extent.started, extent.ended)
            rough[conversation] *= (1 + timeliness) * self._preference(conversation)
        newest_first = sorted(extents, reverse=True)
        best_first = sorted(newest_first, key=rough.__getitem__, reverse=True)
        chosen = islice(filter(self._scope.admits, best_first), _CLOSER_LOOK)
        return {conversation: extents[conversation] for conversation in chosen}

    def _best_message_scores(self) -> dict[int, float]:
        """A rough score for the best message of each likely conversation."""
        weights = self._weights_of_rare_terms()
        if self._common_terms and len(self._rare_places) < 2:
            weights = self._weights_where_common_terms_meet() | weights
        prose, tools = self._gains[ONCE]
        best: dict[int, float] = {}
        for place, weight in weights.items():
            gains = tools if place & TOOL_PLACE else prose
            score = weight * gains[place & LENGTH_MASK]
            conversation = place >> CONVERSATION_SHIFT
            if score > best.get(conversation, 0):
                best[conversation] = score
        if self._scope.only is not None:
            best = self._within_filter(best, list(self._scope.only))

        worth = dict(best)
        for conversation in self._scope.preferred:
            if conversation in worth:
                worth[conversation] *= _PREFERRED
        kept = sorted(best, key=worth.__getitem__, reverse=True)[:_MOST_WEIGHED]
        return {conversation: best[conversation] for conversation in kept}

    def _weights_of_rare_terms(self) -> dict[int, float]:
        """For each place, the weight of the rare terms that it has."""
        totals: dict[int, float] = {}
        for term, places in self._rare_places.items():
            weight = self.weights[term]
            # Most places have only one term, and these are set in bulk.
            shared = totals.keys() & places if totals else set()
            added_up = {place: totals[place] + weight for place in shared}
            totals.update(dict.fromkeys(places, weight))
            totals.update(added_up)
        return totals

    def _weights_where_common_terms_meet(self) -> dict[int, float]:
        """Where common terms meet is rare enough to look at: all of them, or else two, or else one."""
        totals: dict[int, float] = {}
        for count in (len(self._common_terms), 2, 1):
            together = self._common_terms[:count]
            places = self._index.places(together, _MOST_WEIGHED)
            weight = sum(self.weights[term] for term in together)
            totals = dict.fromkeys(places, weight) | totals
            if len(places) >= _CLOSER_LOOK:
                break
        return totals

    def _within_filter(self, best: dict[int, float], only: list[int]) -> dict[int, float]:
        """The scores of the conversations that a filter leaves."""
        kept = {conversation: best[conversation] for conversation in only if conversation in best}
        if not self._common_terms or len(kept) >= _CLOSER_LOOK:
            return kept
        # The filter may leave only conversations that the budget didn't reach.
        term = self._common_terms[0]
        for conversation in only[:-_MOST_LOOKED_UP:-1]:  # the newest
            if conversation not in kept and self._index.places([term], 1, conversation):
                kept[conversation] = self.weights[term]
        return kept

    # The second pass, which scores their messages.

    def _look_closer(self, extents: dict[int, Extent]) -> Ranked:
        scores: dict[int, float] = {}
        coverage: dict[int, float] = {}
        counts: dict[int, dict[str, int]] = {conversation: {} for conversation in extents}
        all_telling = sum(self._query.telling.values())
        for term in self._terms:
            places = self._places_in(extents, term, ONCE)
            for conversation, found in places.items():
                counts[conversation][term] = len(found)
            own_gains = self._own_gains(term, places)
            near_gains = _gains_from_neighbours(own_gains)
            weight = self.weights[term]
            share = self._query.telling[term] / all_telling
            for position in own_gains.keys() | near_gains.keys():
                own = own_gains.get(position, 0)
                near = near_gains.get(position, 0)
                if own:
                    near *= _AGAIN
                scores[position] = scores.get(position, 0) + weight * (own + near)
                coverage[position] = coverage.get(position, 0) + share
        self._add_conversation_scores(scores, extents, counts)
        if self._query.spans:
            self._add_date_bonus(scores, extents)
        return Ranked(scores, coverage, frozenset(self._terms))

    def _places_in(self, conversations: Collection[int], term: str, repeat: Repeat) -> dict[int, list[int]]:
        """The last places, in each of these conversations, that have the term so often."""
        marked = [term + repeat.mark]
        if term not in self._rare_places:
            return {
                conversation: self._index.places(marked, _MOST_IN_A_CONVERSATION, conversation)
                for conversation in conversations
            }
        everywhere = self._rare_places[term] if repeat == ONCE else self._index.places(marked, _MOST_PLACES)
        places = {}
        for conversation in conversations:
            start = bisect_left(everywhere, conversation << CONVERSATION_SHIFT)
            end = bisect_left(everywhere, (conversation + 1) << CONVERSATION_SHIFT)
            places[conversation] = everywhere[max(start, end - _MOST_IN_A_CONVERSATION) : end]
        return places

    def _own_gains(self, term: str, places: dict[int, list[int]]) -> dict[int, float]:
        """What a term adds to the messages at its places, by position. Only a rare term's repeats are looked up."""
        by_repeat = {ONCE: places}
        if term in self._rare_places:
            by_repeat[TWICE] = self._places_in(places, term, TWICE)
            by_repeat[OFTEN] = self._places_in(places, term, OFTEN)
        own_gains = {}
        for conversation in places:
            for repeat, found in by_repeat.items():  # a higher count replaces a lower one
                prose, tools = self._gains[repeat]
                for place in found[conversation]:
                    gains = tools if place & TOOL_PLACE else prose
                    own_gains[place >> LENGTH_BITS] = gains[place & LENGTH_MASK]
        return own_gains

    def _add_conversation_scores(
        self, scores: dict[int, float], extents: dict[int, Extent], counts: dict[int, dict[str, int]]
    ) -> None:
        """Add to each message's score that of its conversation, and favour the preferred conversations."""
        conversation_scores = {
            conversation: self._conversation_score(extent, counts[conversation])
            for conversation, extent in extents.items()
        }
        preferred = self._scope.preferred
        for position, score in scores.items():
            conversation = position >> POSITION_SHIFT
            around = conversation_scores[conversation]
            if position & TOOL_POSITION:
                around *= _TOOL_WEIGHT
            scores[position] = score + around
            if conversation in preferred:
                scores[position] *= _PREFERRED

    def _add_date_bonus(self, scores: dict[int, float], extents: dict[int, Extent]) -> None:
        """Lift the best messages from the time that the query names."""
        bonus = _DATED * max(scores.values(), default=0)
        timely = {
            conversation
            for conversation, extent in extents.items()
            if self._timeliness(extent.started, extent.ended)
        }
        candidates = (position for position in scores if position >> POSITION_SHIFT in timely)
        for position in heapq.nlargest(_MOST_LOOKED_UP, candidates, key=scores.__getitem__):
            entry = self._index.entry(position)
            if entry:
                scores[position] += bonus * self._timeliness(entry.time, entry.time)

    # What both passes use.

    def _conversation_score(self, extent: Extent, counts: dict[str, int]) -> float:
        """What a conversation adds to its messages: its BM25, with ``counts`` of the messages that have each term."""
        penalty = (
            _CONVERSATION_LENGTH_PENALTY * extent.messages * self._index.state.conversations / self._messages
        )
        length = _SATURATION * (1 - _CONVERSATION_LENGTH_PENALTY + penalty)
        score = 0.0
        for term, count in counts.items():
            score += self._conversation_weights[term] * count * (_SATURATION + 1) / (count + length)
        return _CONVERSATION_WEIGHT * score

    def _preference(self, conversation: int) -> float:
        return _PREFERRED if conversation in self._scope.preferred else 1

    def _timeliness(self, first: int, last: int) -> float:
        """From 0 to 1: how well a span of time fits one that the query names."""
        fit = 0.0
        for start, end in self._query.spans:
            if last < start:
                continue
            if first < end:
                return 1
            if first < end + _TOLD_WITHIN:
                fit = _TOLD_LATER
        return fit


def _gains_from_neighbours(own_gains: dict[int, float]) -> dict[int, float]:
    """For each position, the most that it gets from a message near it. Only prose passes anything on."""
    near_gains: dict[int, float] = {}
    for position, own in own_gains.items():
        if position & TOOL_POSITION:
            continue
        for step, share in NEIGHBOURS:
            passed_on = own * share
            if passed_on > near_gains.get(position + step, 0):
                near_gains[position + step] = passed_on
    return near_gains
