"""Recalling what a prompt needs below the cards: a handoff, episodes or passages."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from byheart import deadlines
from byheart.archive import conversations, store
from byheart.archive.conversations import Listed
from byheart.cards import briefs
from byheart.cards.card import ITEM, PLAIN, Card, Line, Part, Source
from byheart.cards.composing import with_commas
from byheart.cards.rendering import cost, render, render_line
from byheart.index.reader import View
from byheart.locations import Locations
from byheart.model import Episode, Kind, day
from byheart.search import dates, postings, recall_policy
from byheart.search.excerpts import excerpt
from byheart.search.history import ALWAYS, History
from byheart.search.query import Query
from byheart.search.recall_policy import NOTHING_FOUND, Question, Recalled, counted
from byheart.search.searching import Filters, Passage, Search
from byheart.text.budget import clip, tokens
from byheart.text.quoting import quoted
from byheart.text.terms import terms

EPISODE_TOKENS = 700
PASSAGE_TOKENS = 700
_SHORT_HISTORY = 100  # messages
_MOST_EPISODES = 3
_MOST_PASSAGES = 4
_MOST_CONSIDERED = 24
_EXCERPT_WIDTH = 560
_PROMPT_TAIL = 1200  # characters, of which the query is made

# The bar of relevance.
_LEAST_COVERAGE = 0.45  # of the question, in a passage or beside it
_LEAST_OWN_COVERAGE = 0.3  # in the passage alone
_LEAST_SHARE = 0.55  # of the best passage's score

_ASKING_TERMS = frozenset(terms(" ".join(recall_policy.ASKING_WORDS)))
_DECISION_TERMS = frozenset(("decid", "why", "agre", "choos"))
_ARCHIVE = Source("the archive")
_READ_ON = (
    "The byheart tool read_conversation gives the words around a message, and search_federation finds more."
)


class Recaller:
    """Looks into the archive on behalf of one audience."""

    def __init__(self, history: History, search: Search) -> None:
        self._history = history
        self._search = search
        self._agent_names = history.view.agents.names

    def recall(self, question: Question) -> Recalled:
        """What the question needs; episodes, if it needs no search."""
        if question.need == recall_policy.HANDOFF:
            from byheart.search import handoff  # the hook seldom needs it together with a search

            return handoff.recall(self._history, question)
        if question.needs_search():
            return self.passages(question)
        return self.episodes(question)

    def episodes(self, question: Question) -> Recalled:
        """The named projects' episodes that bear on the prompt, then their latest; if they add to the cards."""
        subjects = question.subjects[:3]
        uids = [card.uid for card in subjects]
        ids = []
        if uids:
            ids = [listed.id for listed in islice(self._earlier_work(question, uids), _MOST_EPISODES)]
        if len(ids) == _MOST_EPISODES:  # there may be more to choose from
            ids = self._conversations_that_fit(question, uids) + ids
        candidates = map(self._history.episode, dict.fromkeys(ids))
        episodes = [episode for episode in candidates if episode][:_MOST_EPISODES]
        cards = "".join(card.text for card in question.subjects)
        if not any(_adds_to(cards, episode) for episode in episodes):
            return Recalled("", "nothing: nothing beyond the card")
        return self._told_episodes(
            f"More on {', '.join(card.name for card in subjects)}:", episodes, question
        )

    def beyond_passages(self, question: Question) -> Recalled:
        """For a question that the look-up has nothing for: episodes if it has no topic, or what the library says.

        The look-up's weights were fitted on long histories, so in a very short one a plain search has its turn too.
        """
        return self.passages(
            question, origin="" if self._search.prose_count() < _SHORT_HISTORY else "manifest"
        )

    def passages(self, question: Question, origin: str = "") -> Recalled:
        """The few search hits that clearly answer the prompt, or else the name of the search tool."""
        query = self._query(question)
        here = self._history.view.here
        named = [card.uid for card in question.subjects]
        preferred = named
        if here and not named:
            preferred = [here.uid]
        if not query.weights:
            return self._without_a_topic(question, query, preferred)
        if query.spans and not self._query(question, dates.without_times(query.text)).weights:
            # All that is left is a date or a month. It is a topic only if no work was done then.
            of_that_time = self._without_a_topic(question, query, preferred)
            if of_that_time.text != NOTHING_FOUND:
                return of_that_time
        agents = self._agents_named(question)
        filters = Filters(named, agents, preferred=preferred, not_session=question.session_id, origin=origin)
        chosen = self._clear_the_bar(self._search.run(query, filters, _MOST_CONSIDERED), query)
        if not chosen and (named or agents) and not origin:
            chosen = self._clear_the_bar(self._mentions_elsewhere(question, preferred), query)
        if not chosen:
            return Recalled(NOTHING_FOUND, "no passage cleared the bar, so the tool was named", searched=True)
        return self._told_passages(chosen, query, question)

    def _without_a_topic(self, question: Question, query: Query, uids: list[str]) -> Recalled:
        """Answer a question such as "what did we decide, and why?" or "what did we do last week?"."""
        episodes = []
        if uids or query.spans:
            span = query.spans[0] if query.spans else ALWAYS
            worked = self._earlier_work(question, uids, self._agents_named(question), span)
            episodes = list(self._history.episodes(islice(worked, _MOST_CONSIDERED)))
        if _DECISION_TERMS.intersection(terms(question.prompt)):
            episodes = [episode for episode in episodes if episode.decisions] or episodes
        if episodes:
            title = "From the user's earlier work, newest first:"
            return self._told_episodes(title, episodes[:_MOST_EPISODES], question)
        if question.subjects or query.spans:
            return Recalled(NOTHING_FOUND, "no episode fits")
        return Recalled("", "nothing: no episode fits")

    # Finding.

    def _query(self, question: Question, part: str = "") -> Query:
        """The prompt, or a part of it, without the words that only do the asking or name the project."""
        ignored = _ASKING_TERMS.union(terms(" ".join(question.names)))
        return self._search.query(part or question.prompt[-_PROMPT_TAIL:], ignored)

    def _agents_named(self, question: Question) -> list[str]:
        return recall_policy.agents_named(question.prompt, list(self._agent_names))

    def _earlier_work(
        self, question: Question, uids: list[str], agents: Sequence[str] = (), span: tuple[int, int] = ALWAYS
    ) -> Iterator[Listed]:
        """The other conversations in which real work was done, newest first."""
        for listed in self._history.listed(uids, agents, span):
            if listed.worked and listed.session_id != question.session_id:
                yield listed

    def _conversations_that_fit(self, question: Question, uids: list[str]) -> list[int]:
        query = self._query(question)
        if not query.weights:
            return []
        hits = self._search.run(query, Filters(uids, not_session=question.session_id), 5)
        return [hit.conversation for hit in hits if hit.conversation and hit.coverage >= _LEAST_COVERAGE]

    def _mentions_elsewhere(self, question: Question, preferred: list[str]) -> list[Passage]:
        """What was named may have been discussed from another folder, or be a person and have no conversations."""
        query = self._search.query(question.prompt[-_PROMPT_TAIL:], _ASKING_TERMS)
        filters = Filters(preferred=preferred, not_session=question.session_id)
        name_terms = set(terms(" ".join(question.names)))
        hits = self._search.run(query, filters, _MOST_CONSIDERED)
        return [
            hit for hit in hits if not name_terms or hit.uid in preferred or self._mentions(hit, name_terms)
        ]

    def _mentions(self, passage: Passage, name_terms: set[str]) -> bool:
        """Whether the passage, or the prompt of its turn, has most of the name."""
        turn = f"{passage.text[:8000]} {self._prompt_before(passage)}"
        return 2 * len(name_terms.intersection(terms(turn))) > len(name_terms)

    def _clear_the_bar(self, hits: list[Passage], query: Query) -> list[Passage]:
        """The hits that are relevant enough to send unasked, each request with its answer."""
        standing = [hit for hit in hits if not hit.undone]
        relevant = [hit for hit in standing if hit.coverage >= _LEAST_COVERAGE and not self._is_an_echo(hit)]
        chosen: dict[int | str, Passage] = {}
        for hit in relevant:
            if hit.score < _LEAST_SHARE * relevant[0].score or not _covers_by_itself(hit, query):
                continue
            chosen.setdefault(hit.message or hit.text, hit)
            answer = self._answer_to(hit)  # a request is only half of what happened
            if answer:
                chosen.setdefault(answer.message, answer)
        return list(chosen.values())[:_MOST_PASSAGES]

    def _answer_to(self, passage: Passage) -> Passage | None:
        if passage.kind != Kind.USER:
            return None
        answer_id = conversations.answer_to(self._history.archive, passage.conversation, passage.message)
        answer = self._history.message(answer_id) if answer_id else None
        if not answer or answer.undone:
            return None
        return passage._replace(
            kind=answer.kind, text=self._history.privacy.mask(answer.text), message=answer_id
        )

    def _is_an_echo(self, passage: Passage) -> bool:
        """Whether it is an earlier question to this memory, or the answer that was made from it."""
        prompt = self._prompt_before(passage)
        return (
            recall_policy.only_recalls(prompt) and recall_policy.decide(prompt, [], "") == recall_policy.PAST
        )

    def _prompt_before(self, passage: Passage) -> str:
        if not passage.message:
            return ""
        return conversations.prompt_before(self._history.archive, passage.conversation, passage.message)

    # Telling.

    def _told_episodes(self, title: str, episodes: list[Episode], question: Question) -> Recalled:
        lines = [Line(PLAIN, title, (), _ARCHIVE)]
        room = EPISODE_TOKENS - tokens(title)
        for done, episode in enumerate(episodes):
            share = room // (len(episodes) - done)
            if episode.project and len(question.subjects) != 1:
                introduction = f"In {episode.project}"
                brief = briefs.episode_brief(episode, self._agent_names, share - tokens(f"{introduction}: "))
                brief = briefs.introduced(brief, introduction)
            else:
                brief = briefs.episode_brief(episode, self._agent_names, share)
            lines += brief.lines
            room -= cost(brief)
        return Recalled(
            render(Card(lines)), counted(len(episodes), "episode"), about=_first_subject(question)
        )

    def _told_passages(self, passages: list[Passage], query: Query, question: Question) -> Recalled:
        items = []
        room = PASSAGE_TOKENS - tokens(_READ_ON)
        for passage in passages:
            item = self._passage_line(passage, query)
            room -= tokens(render_line(item))
            if room < 0:
                break
            items.append(item)
        title = Line(PLAIN, "From the user's earlier work, best first:", (), _ARCHIVE)
        text = render(Card([title, *items, Line(PLAIN, _READ_ON, (), _ARCHIVE)]))
        return Recalled(text, counted(len(items), "passage"), searched=True, about=_first_subject(question))

    def _passage_line(self, passage: Passage, query: Query) -> Line:
        speaker = _speaker(passage.kind, self._agent_names.get(passage.agent, passage.agent))
        label = with_commas(speaker, day(passage.time), passage.project)
        if passage.message:
            label += f", session {passage.session_id[:80]}, message {passage.message}"
        text = clip(excerpt(passage.text, query.weights, _EXCERPT_WIDTH).text, 200)
        return Line(ITEM, label, [Part(quotes=[text])], Source(passage.source or speaker, passage.session_id))


@contextmanager
def open_nonblocking(locations: Locations, view: View) -> Iterator[Recaller]:
    """A recaller that searches by words alone, and never waits or writes, as the hook must."""
    with (
        store.open_nonblocking(locations) as archive,
        postings.reading(locations, patience=deadlines.BUSY_DATABASE) as index,
    ):
        history = History(view, archive, unasked=True)
        yield Recaller(history, Search(history, index))


def _covers_by_itself(passage: Passage, query: Query) -> bool:
    own_terms = set(terms(passage.text[:50_000]))
    covered = sum(weight for term, weight in query.telling.items() if term in own_terms)
    return covered >= _LEAST_OWN_COVERAGE * sum(query.telling.values())


def _adds_to(cards: str, episode: Episode) -> bool:
    """Whether the episode has anything that the cards' text lacks."""
    if episode.files or episode.commands:
        return True
    said = [episode.request, episode.outcome]
    said += [quote.text for quote in episode.decisions + episode.corrections]
    return any(quoted(text).strip('"') not in cards for text in said)


def _speaker(kind: str, agent: str) -> str:
    if kind == Kind.USER:
        return f"User to {agent}"
    if kind == Kind.ASSISTANT:
        return agent
    if kind == "note":
        return "The user's note"
    return f"{agent}'s {kind}"


def _first_subject(question: Question) -> str:
    return question.subjects[0].uid if question.subjects else ""
