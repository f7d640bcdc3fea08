"""L3: the messages and documents that best answer a query, as one audience may see them."""

import heapq
from collections.abc import Callable, Collection, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from byheart.archive import conversations
from byheart.model import Kind
from byheart.search import documents, messages
from byheart.search.history import ALWAYS, History
from byheart.search.postings import CONVERSATION_SHIFT, LENGTH_BITS, Postings
from byheart.search.query import STOP_TERMS, Query, parse
from byheart.search.ranking import POSITION_SHIFT, Ranked, Ranker, Scope
from byheart.search.terms import terms

_REREAD = 60  # the best so many are also scored by their word order
_MOST_CANDIDATES = 5000
_PHRASE, _PAIRS = 0.5, 0.2
_ASKING = 0.85
_READ_CHARACTERS = 20_000

# Adds meaning to the word scores. See ``semantic.fusion``.
Fuser = Callable[[Query, Ranked, Postings, Scope], Ranked]


class Filters(NamedTuple):
    projects: Collection[str] = ()  # uids
    agents: Collection[str] = ()
    span: tuple[int, int] = ALWAYS
    file: str = ""
    preferred: Collection[str] = ()  # uids; no filter, but these rank higher
    not_session: str = ""
    origin: str = ""  # "conversation", or a kind of document


class Passage(NamedTuple):
    kind: str  # a message's, or "note", "memory" or "manifest"
    agent: str
    session_id: str  # for a sub-agent's message, of the conversation that started it
    project: str
    time: int
    text: str
    score: float
    coverage: float = 0
    message: int = 0
    conversation: int = 0
    source: str = ""  # the file, if it is no message
    uid: str = ""


class Search:
    def __init__(self, history: History, index: Postings | None, fuser: Fuser | None = None) -> None:
        self._history, self._index, self._fuser = history, index, fuser

    def query(self, text: str, ignored: frozenset[str] = frozenset()) -> Query:
        """Without hidden names: which messages have one is itself hidden."""
        return parse(self._history.privacy.names.replace(text[:4000], " "), ignored)

    def run(self, query: Query, filters: Filters, limit: int) -> list[Passage]:
        found: list[Passage] = []
        weights: dict[str, float] = {}
        if self._index and query.weights and filters.origin in ("", "conversation"):
            scope = self._scope(self._index, filters)
            ranker = Ranker(self._index, query, scope)
            ranked, weights = ranker.rank(), ranker.weights if self._index.state.last_id else {}
            if self._fuser:
                ranked = self._fuser(query, ranked, self._index, scope)
            found += islice(self._messages(self._index, ranked, filters), max(limit, _REREAD))
        elif query.spans and not query.weights:
            return list(islice(self._requests(query.spans[0], filters), limit))
        found += islice(self._documents(query, weights, filters), max(limit, _REREAD))
        rescored = [
            each._replace(score=each.score * _order_bonus(query, each.text) * _substance(each))
            for each in found
        ]
        return sorted(rescored, key=lambda each: (-each.score, -each.time))[:limit]

    def _scope(self, index: Postings, filters: Filters) -> Scope:
        history = self._history
        only = history.narrowed(filters.projects, filters.agents, filters.span)
        if filters.file:
            touching = self._touching(index, filters.file)
            only = sorted(touching if only is None else touching.intersection(only))

        def admits(conversation: int) -> bool:
            origin = history.origin(conversation)
            return origin is not None and not (
                filters.not_session and origin.session_id == filters.not_session
            )

        preferred = history.narrowed(filters.preferred, (), ALWAYS) or ()
        return Scope(admits, only, frozenset(preferred))

    def _touching(self, index: Postings, file: str) -> set[int]:
        """The conversations that changed, read or ran a file whose path holds this."""
        wanted = file.replace("\\", "/").removeprefix("./").lower()
        found: set[int] = set()
        for place in index.places(terms(wanted)[-8:], _MOST_CANDIDATES) if terms(wanted) else ():
            entry = None if place >> CONVERSATION_SHIFT in found else index.entry(place >> LENGTH_BITS)
            message = entry and self._history.message(entry.message)
            if message and message.kind in messages.TOOL_KINDS:
                if wanted in self._history.privacy.mask(message.text).replace("\\", "/").lower():
                    found.add(place >> CONVERSATION_SHIFT)
        return found

    def _messages(self, index: Postings, ranked: Ranked, filters: Filters) -> Iterator[Passage]:
        seen: set[object] = set()
        for position in heapq.nlargest(
            _MOST_CANDIDATES, ranked.scores, key=lambda each: (ranked.scores[each], each)
        ):
            conversation = position >> POSITION_SHIFT
            entry, origin = index.entry(position), self._history.origin(conversation)
            if not (entry and origin and filters.span[0] <= entry.time < filters.span[1]):
                continue
            # A fork or a resumed conversation has copies of the same words.
            identities = (entry.message, (entry.fingerprint, origin.uid))
            message = self._history.message(entry.message) if seen.isdisjoint(identities) else None
            seen.update(identities)
            if message:
                text = self._history.shown(conversation, message)
                if message.output and "\n" not in text[len(message.text) :] and not _has_a_term(text, ranked):
                    continue  # it matched by an output that is withheld
                project = self._history.project_name(origin.uid)
                score, coverage = ranked.scores[position], ranked.coverage.get(position, 0)
                yield Passage(
                    message.kind, origin.agent, origin.session_id, project, message.time, text, score, coverage,
                    message.id, conversation, uid=origin.uid,
                )  # fmt: skip

    def _documents(self, query: Query, weights: dict[str, float], filters: Filters) -> Iterator[Passage]:
        seen = set()
        for each in documents.search(self._history.view, query, weights):
            if (
                (not filters.projects or any(uid in filters.projects for uid in each.uids))
                and (not filters.agents or each.agent in filters.agents)
                and filters.span[0] <= each.time < filters.span[1]
                and filters.file.lower() in each.text.lower()
                and filters.origin in ("", each.kind)
                and each.text not in seen
            ):
                seen.add(each.text)
                uid = next(iter(each.uids), "")
                project = self._history.project_name(uid)
                yield Passage(
                    each.kind,
                    each.agent,
                    "",
                    project,
                    each.time,
                    each.text,
                    each.score,
                    each.coverage,
                    source=each.source,
                    uid=uid,
                )

    def _requests(self, span: tuple[int, int], filters: Filters) -> Iterator[Passage]:
        """For a query that only says when: what was asked then, newest first."""
        span = (max(span[0], filters.span[0]), min(span[1], filters.span[1]))
        for talk in self._history.listed(filters.projects, filters.agents, span):
            origin = self._history.origin(talk.id)
            said = conversations.messages(self._history.archive, talk.id)
            first = next(
                (each for each in said if each.kind == Kind.USER and span[0] <= each.time < span[1]), None
            )
            if origin and first and talk.worked and self._history.message(first.id):
                text, project = self._history.privacy.mask(first.text), self._history.project_name(origin.uid)
                yield Passage(
                    first.kind,
                    talk.agent,
                    talk.session_id,
                    project,
                    first.time,
                    text,
                    1,
                    1,
                    first.id,
                    talk.id,
                    uid=origin.uid,
                )


def _has_a_term(text: str, ranked: Ranked) -> bool:
    return not ranked.terms.isdisjoint(terms(text))


def _order_bonus(query: Query, text: str) -> float:
    """For the query as typed, signs and all, and for its words side by side."""
    typed = " ".join(query.text.lower().split()).strip("\"'?")
    if typed.isalnum():
        return 1
    text = text[:_READ_CHARACTERS]
    wanted = set(pairwise(query.weights))
    pairs = wanted.intersection(pairwise(term for term in terms(text) if term not in STOP_TERMS))
    return 1 + _PHRASE * (typed in " ".join(text.lower().split())) + _PAIRS * min(len(pairs), 2) / 2


def _substance(passage: Passage) -> float:
    """A question seldom holds what is looked for, however well it matches."""
    return _ASKING if passage.text.rstrip().endswith(("?", "？")) else 1
