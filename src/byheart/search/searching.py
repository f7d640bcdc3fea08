"""The messages and documents that best answer a query, as one audience may see them."""

import heapq
from collections.abc import Callable, Collection, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from byheart.archive import conversations, future
from byheart.archive.conversations import StoredMessage
from byheart.model import Kind
from byheart.passages.reading import Passages
from byheart.search import documents, passage_boost
from byheart.search.history import ALWAYS, TOOL_KINDS, History, Origin
from byheart.search.postings import CONVERSATION_SHIFT, LENGTH_BITS, POSITION_SHIFT, Postings
from byheart.search.query import STOP_TERMS, Query, parse
from byheart.search.ranking import Ranked, Ranker, Scope
from byheart.text.terms import terms

_MOST_QUERY_CHARACTERS = 4000
_MOST_CANDIDATES = 5000
_MOST_TERMS_OF_A_PATH = 8
_MOST_CONVERSATIONS_OF_A_FILE = 200

# The best so many are read again, and also scored by their word order.
_REREAD = 60
_REREAD_CHARACTERS = 20_000
_PHRASE_BONUS = 0.5
_PAIR_BONUS = 0.1
_MOST_PAIRS = 2
_QUESTION_WEIGHT = 0.85
_UNDONE_WEIGHT = 0.5
_TO_DO_WEIGHT = 0.6  # a list is written again at every step

# Adds meaning to the word scores. See ``meaning.fusion``.
Fuser = Callable[[Query, Ranked, Postings, Scope], Ranked]


class Filters(NamedTuple):
    """What a search is limited to. An empty field lets all through."""

    projects: Collection[str] = ()  # uids
    agents: Collection[str] = ()
    span: tuple[int, int] = ALWAYS
    file: str = ""
    preferred: Collection[str] = ()  # uids; no filter, but these rank higher
    not_session: str = ""
    origin: str = ""  # "conversation", or a kind of document
    automated: bool = False  # the conversations that no person took part in are searched too


class Passage(NamedTuple):
    """A message or a document that a search found, masked."""

    kind: str  # a message's, or "note", "memory" or "manifest"
    agent: str
    session_id: str  # for a sub-agent's message, of the conversation that started it, unless that is gone
    project: str
    time: int
    text: str
    score: float
    coverage: float = 0  # how much of the query is in it or beside it, from 0 to 1
    message: int = 0
    conversation: int = 0
    source: str = ""  # the file, if it is no message
    uid: str = ""  # of its project
    undone: bool = False


class Search:
    """Searches one audience's history. Without a word index, it finds only documents."""

    def __init__(
        self,
        history: History,
        index: Postings | None,
        fuser: Fuser | None = None,
        passages: Passages | None = None,
    ) -> None:
        self._history = history
        self._index = index
        self._fuser = fuser
        self._passages = passages

    def query(self, text: str, ignored: frozenset[str] = frozenset()) -> Query:
        """Make a query of ``text``, without hidden names: which messages have one is itself hidden."""
        without_hidden = self._history.privacy.names.replace(text[:_MOST_QUERY_CHARACTERS], " ")
        return parse(without_hidden, ignored)

    def prose_count(self) -> int:
        """How many messages there are, without tool calls."""
        return self._index.state.prose if self._index else 0

    def run(self, query: Query, filters: Filters, limit: int) -> list[Passage]:
        """Up to ``limit`` passages, best first."""
        if query.spans and not query.weights:
            return list(islice(self._requests(query.spans[0], filters), limit))
        if filters.file and not query.weights and self._index:
            return list(islice(self._work_on_a_file(self._index, filters), limit))
        most = max(limit, _REREAD)
        found: list[Passage] = []
        archive_weights: dict[str, float] = {}
        index = self._index
        if index and query.weights and filters.origin in ("", "conversation"):
            scope = self._scope(index, filters)
            ranker = Ranker(index, query, scope)
            ranked = ranker.rank()
            if self._fuser:
                ranked = self._fuser(query, ranked, index, scope)
            elif self._passages:  # beside meaning, the benchmarks show no gain from this
                ranked = passage_boost.lifted(self._passages, query.text, ranked, index, scope)
            found += islice(self._messages(index, ranked, filters), most)
            if index.state.last_id:  # an empty archive says nothing of how rare a term is
                archive_weights = ranker.weights
        found += islice(self._documents(query, archive_weights, filters), most)
        rescored = [_rescored(passage, query) for passage in found]
        return sorted(rescored, key=lambda passage: (-passage.score, -passage.time))[:limit]

    def _scope(self, index: Postings, filters: Filters) -> Scope:
        history = self._history
        only = history.narrowed(filters.projects, filters.agents, filters.span)
        if filters.file:
            touching = self._conversations_touching(index, filters.file)
            if only is not None:
                touching.intersection_update(only)
            only = sorted(touching)

        def admits(conversation: int) -> bool:
            origin = history.origin(conversation)
            if origin is None or (origin.automated and not filters.automated):
                return False
            return not filters.not_session or filters.not_session not in history.lineage(conversation)

        preferred = history.narrowed(filters.preferred, (), ALWAYS) or ()
        return Scope(admits, only, frozenset(preferred))

    def _conversations_touching(self, index: Postings, file: str) -> set[int]:
        """The conversations that changed, read or ran a file whose path holds this."""
        path = _comparable(file).removeprefix("./")
        path_terms = terms(path)[-_MOST_TERMS_OF_A_PATH:]
        if not path_terms:
            return set()
        touching: set[int] = set()
        for place in index.places(path_terms, _MOST_CANDIDATES):
            conversation = place >> CONVERSATION_SHIFT
            if conversation in touching:
                continue
            entry = index.entry(place >> LENGTH_BITS)
            message = self._history.message(entry.message) if entry else None
            if message and message.kind in TOOL_KINDS:
                if path in _comparable(self._history.privacy.mask(message.text)):
                    touching.add(conversation)
        return touching

    def _messages(self, index: Postings, ranked: Ranked, filters: Filters) -> Iterator[Passage]:
        """The ranked messages that may be seen, best first and each once."""
        seen_messages: set[int] = set()
        # A fork or a resumed conversation has copies of the same words.
        seen_words: set[tuple[int, str]] = set()
        scores = ranked.scores
        for position in heapq.nlargest(
            _MOST_CANDIDATES, scores, key=lambda position: (scores[position], position)
        ):
            conversation = position >> POSITION_SHIFT
            entry = index.entry(position)
            origin = self._history.origin(conversation)
            if not entry or not origin or not _is_within(filters.span, entry.time):
                continue
            words = (entry.fingerprint, origin.uid)
            is_repeat = entry.message in seen_messages or words in seen_words
            seen_messages.add(entry.message)
            seen_words.add(words)
            message = None if is_repeat else self._history.message(entry.message)
            if not message:
                continue
            text = self._history.shown(conversation, message)
            if not _matched_by_withheld_output(message, text, ranked.terms):
                passage = self._passage(conversation, origin, message, text)
                yield passage._replace(score=scores[position], coverage=ranked.coverage.get(position, 0))

    def _requests(self, named_span: tuple[int, int], filters: Filters) -> Iterator[Passage]:
        """For a query that only says when: what was asked then, newest first."""
        span = _overlap(named_span, filters.span)
        for conversation in self._history.listed(filters.projects, filters.agents, span):
            origin = self._history.origin(conversation.id)
            if not origin or not conversation.worked:
                continue
            request = self._first_request(conversation.id, span)
            if request:
                yield self._passage(
                    conversation.id, origin, request, self._history.privacy.mask(request.text)
                )

    def _work_on_a_file(self, index: Postings, filters: Filters) -> Iterator[Passage]:
        """For a file without a query: how each turn that changed it ended, newest first; then other calls that name it."""
        from byheart.passages.drafting import turns_of  # slow to load, and the hook never asks for a file

        history = self._history
        scope = self._scope(index, filters)
        path = _comparable(filters.file).removeprefix("./")
        changes: list[Passage] = []
        mentions: list[Passage] = []
        for conversation in filter(scope.admits, list(scope.only or ())[-_MOST_CONVERSATIONS_OF_A_FILE:]):
            origin = history.origin(conversation)
            assert origin  # it was admitted
            readable = (
                one
                for one in conversations.messages(history.archive, conversation)
                if one.id <= history.horizon
            )
            for turn in turns_of(readable):
                calls = [one for one in turn if one.kind in TOOL_KINDS and _is_within(filters.span, one.time)]
                calls = [call for call in calls if path in _comparable(history.privacy.mask(call.text))]
                edits = [call for call in calls if call.kind == Kind.EDIT]
                answers = [one for one in turn if one.kind == Kind.ASSISTANT] if edits else []
                for message in (answers or edits or calls)[-1:]:
                    found = changes if edits else mentions
                    found.append(
                        self._passage(conversation, origin, message, history.privacy.mask(message.text))
                    )
        for found in (changes, mentions):
            yield from sorted(found, key=lambda passage: -passage.time)

    def _first_request(self, conversation: int, span: tuple[int, int]) -> StoredMessage | None:
        for message in conversations.messages(self._history.archive, conversation):
            if message.kind == Kind.USER and not message.undone and _is_within(span, message.time):
                return message if message.id <= self._history.horizon else None
        return None

    def _passage(self, conversation: int, origin: Origin, message: StoredMessage, text: str) -> Passage:
        """A message as a passage that fits in full."""
        return Passage(
            kind=message.kind,
            agent=origin.agent,
            session_id=origin.session_id,
            project=self._history.project_name(origin.uid),
            time=message.time,
            text=text,
            score=1,
            coverage=1,
            message=message.id,
            conversation=conversation,
            uid=origin.uid,
            undone=bool(message.undone),
        )

    def _documents(
        self, query: Query, archive_weights: dict[str, float], filters: Filters
    ) -> Iterator[Passage]:
        """The documents that pass the filters, best first and each text once."""
        seen_texts = set()
        for found in documents.search(self._history.view, query, archive_weights):
            if (
                found.text in seen_texts
                or not _passes(found, filters)
                or any(map(self._history.leaves_out, found.uids))
            ):
                continue
            seen_texts.add(found.text)
            uid = found.uids[0] if found.uids else ""
            yield Passage(
                kind=found.kind,
                agent=found.agent,
                session_id="",
                project=self._history.project_name(uid),
                time=found.time,
                text=found.text,
                score=found.score,
                coverage=found.coverage,
                source=found.source,
                uid=uid,
            )


def _comparable(path: str) -> str:
    return path.replace("\\", "/").lower()


def _is_within(span: tuple[int, int], time: int) -> bool:
    """A time that is unknown, or still in the future, is in no period."""
    start, end = span
    return span == ALWAYS or start <= future.or_unknown(time) < end


def _overlap(span: tuple[int, int], other: tuple[int, int]) -> tuple[int, int]:
    start, end = span
    other_start, other_end = other
    return max(start, other_start), min(end, other_end)


def _passes(document: documents.Found, filters: Filters) -> bool:
    if filters.projects and not any(uid in filters.projects for uid in document.uids):
        return False
    if filters.agents and document.agent not in filters.agents:
        return False
    if filters.origin and document.kind != filters.origin:
        return False
    return _is_within(filters.span, document.time) and filters.file.lower() in document.text.lower()


def _matched_by_withheld_output(message: StoredMessage, shown: str, query_terms: frozenset[str]) -> bool:
    output_is_shown = "\n" in shown[len(message.text) :]
    if not message.output or output_is_shown:
        return False
    return query_terms.isdisjoint(terms(shown))


def _rescored(passage: Passage, query: Query) -> Passage:
    score = passage.score * _word_order_factor(query, passage.text[:_REREAD_CHARACTERS])
    # A question seldom holds what is looked for, however well it matches.
    if passage.text.rstrip().endswith(("?", "？")):
        score *= _QUESTION_WEIGHT
    if passage.kind in (Kind.TODOS, Kind.TASK):
        score *= _TO_DO_WEIGHT
    if passage.undone:
        score *= _UNDONE_WEIGHT
    return passage._replace(score=score)


def _word_order_factor(query: Query, text: str) -> float:
    """More than 1 for a text that has the query as typed, signs and all, or has its words side by side."""
    typed = " ".join(query.text.lower().split()).strip("\"'?")
    if typed.isalnum():
        return 1
    factor = 1.0
    if typed in " ".join(text.lower().split()):
        factor += _PHRASE_BONUS
    own_terms = [term for term in terms(text) if term not in STOP_TERMS]
    shared_pairs = set(pairwise(query.weights)).intersection(pairwise(own_terms))
    return factor + _PAIR_BONUS * min(len(shared_pairs), _MOST_PAIRS)
