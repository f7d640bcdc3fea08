"""Carrying out what ``descent`` decided: the text that goes below the card."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from byheart import deadlines
from byheart.archive import conversations, store
from byheart.index.reader import CardRow, View
from byheart.locations import Locations
from byheart.model import Episode, Kind, day
from byheart.search import handoff, postings, recall_policy
from byheart.search.excerpts import excerpt
from byheart.search.history import ALWAYS, History
from byheart.search.query import Query
from byheart.search.searching import Filters, Passage, Search
from byheart.search.terms import terms
from byheart.text.budget import clip, tokens
from byheart.text.quoting import one_line, quoted

EPISODE_TOKENS = 700
PASSAGE_TOKENS = 700
_MOST_EPISODES = 3
_MOST_PASSAGES = 4
_CONSIDERED = 24
# The bar of relevance: so much of the question is in a passage or beside it, so much in it alone, and it
# scores so well beside the best.
_LEAST_COVERAGE, _LEAST_OWN, _LEAST_SHARE = 0.45, 0.3, 0.55
_WIDTH = 560
_ASKING_TERMS = frozenset(terms(" ".join(recall_policy.ASKING_WORDS)))
NOTHING_FOUND = (
    "No passage of the user's earlier conversations clearly answers this. To look further, call the byheart tool"
    " search_federation with other words, or run: byheart search WORDS"
)
_READ_ON = (
    "The byheart tool read_conversation gives the words around a message, and search_federation finds more."
)


class Question(NamedTuple):
    prompt: str
    subjects: list[CardRow]  # that it names, best first
    names: list[str]  # the words by which it names them
    session_id: str = ""  # whose own words are no news to it


class Recalled(NamedTuple):
    text: str  # empty if there is nothing to say
    what: str  # for the trace and the user: "3 passages"
    searched: bool = False
    about: CardRow | None = None


class Recaller:
    def __init__(self, history: History, search: Search) -> None:
        self._history, self._search = history, search

    def answer(self, decision: str, asked: Question) -> Recalled:
        if decision == recall_policy.HANDOFF:
            return self._handoff(asked)
        return (
            self._passages(asked)
            if decision in (recall_policy.PAST, recall_policy.SPECIFIC)
            else self.episodes(asked)
        )

    def _agents(self, asked: Question) -> list[str]:
        return recall_policy.agents_named(asked.prompt, list(self._history.view.agents.names))

    def _handoff(self, asked: Question) -> Recalled:
        project, agents = next(iter(asked.subjects), self._history.view.here), self._agents(asked)
        if not (project or agents):
            return Recalled("", "no project to hand over")
        found = handoff.handoff_episodes(self._history, project, agents) or (
            handoff.handoff_episodes(self._history, project) if project else []
        )
        if not found:
            return Recalled("", "no earlier work")
        return Recalled(handoff.handoff(self._history, project, found), "where work stopped", about=project)

    def _query(self, asked: Question) -> Query:
        return self._search.query(asked.prompt[-1200:], _ASKING_TERMS.union(terms(" ".join(asked.names))))

    def episodes(self, asked: Question) -> Recalled:
        """Those of the named projects that bear on the prompt, then the latest; if they add to the card."""
        uids, query = [card.uid for card in asked.subjects[:3]], self._query(asked)
        latest = (
            talk for talk in self._history.listed(uids) if talk.worked and talk.session_id != asked.session_id
        )
        ids = [talk.id for talk in islice(latest, _MOST_EPISODES)] if uids else []
        if len(ids) == _MOST_EPISODES and query.weights:
            hits = self._search.run(query, Filters(uids, not_session=asked.session_id), 5)
            ids = [
                *(
                    each.conversation
                    for each in hits
                    if each.conversation and each.coverage >= _LEAST_COVERAGE
                ),
                *ids,
            ]
        found = list(filter(None, map(self._history.episode, dict.fromkeys(ids))))[:_MOST_EPISODES]
        cards = "".join(card.text for card in asked.subjects)
        if not any(_adds_to(cards, each) for each in found):
            return Recalled("", "nothing beyond the card")
        return self._as_text(f"More on {', '.join(card.name for card in asked.subjects[:3])}:", found, asked)

    def _as_text(self, heading: str, found: list[Episode], asked: Question) -> Recalled:
        sections, room = [heading], EPISODE_TOKENS - tokens(heading)
        for done, episode in enumerate(found):
            project = (
                f"In {one_line(episode.project)}: " if episode.project and len(asked.subjects) != 1 else ""
            )
            sections.append(
                project
                + handoff.episode_text(self._history, episode, room // (len(found) - done) - tokens(project))
            )
            room -= tokens(sections[-1])
        return Recalled(
            "\n".join(sections),
            f"{len(found)} episode{'s' * (len(found) > 1)}",
            about=next(iter(asked.subjects), None),
        )

    def _passages(self, asked: Question) -> Recalled:
        query, here = self._query(asked), self._history.view.here
        uids = [card.uid for card in asked.subjects] or ([here.uid] if here else [])
        if not query.weights:
            return self._without_a_topic(asked, query, uids)
        agents = self._agents(asked)
        filters = Filters(
            uids if asked.subjects else (), agents, preferred=uids, not_session=asked.session_id
        )
        chosen = self._clear_the_bar(self._search.run(query, filters, _CONSIDERED), query)
        if not chosen and (asked.subjects or agents):
            # It may have been discussed from another folder, or be a person and have no conversations.
            named = self._search.query(asked.prompt[-1200:], _ASKING_TERMS)
            name_terms = set(terms(" ".join(asked.names)))
            hits = self._search.run(named, filters._replace(projects=(), agents=()), _CONSIDERED)
            chosen = self._clear_the_bar(
                [each for each in hits if self._names(each, name_terms, uids)], query
            )
        if not chosen:
            return Recalled(NOTHING_FOUND, "no passage cleared the bar, so the tool was named", True)
        lines, room = ["From the user's earlier work, best first:"], PASSAGE_TOKENS - tokens(_READ_ON)
        for passage in chosen:
            line = self._line(passage, query)
            if (room := room - tokens(line)) < 0:
                break
            lines.append(line)
        count = len(lines) - 1
        return Recalled(
            "\n".join([*lines, _READ_ON]),
            f"{count} passage{'s' * (count > 1)}",
            True,
            next(iter(asked.subjects), None),
        )

    def _names(self, passage: Passage, name_terms: set[str], uids: list[str]) -> bool:
        """Whether the passage, or the prompt of its turn, is about what was named."""
        if not name_terms or passage.uid in uids:
            return True
        prompt = passage.message and conversations.prompt_before(
            self._history.archive, passage.conversation, passage.message
        )
        return 2 * len(
            name_terms.intersection(terms(f"{passage.text[:8000]} {(prompt or '')[:4000]}"))
        ) > len(name_terms)

    def _without_a_topic(self, asked: Question, query: Query, uids: list[str]) -> Recalled:
        """As in "what did we decide, and why?" or "what did we do last week?"."""
        span = query.spans[0] if query.spans else ALWAYS
        talks = self._history.listed(uids, self._agents(asked), span) if uids or query.spans else iter(())
        worked = (talk for talk in talks if talk.worked and talk.session_id != asked.session_id)
        found = list(self._history.episodes(islice(worked, _CONSIDERED)))
        if not {"decid", "why", "agre", "choos"}.isdisjoint(terms(asked.prompt)):
            found = [each for each in found if each.decisions] or found
        if not found:
            return Recalled(NOTHING_FOUND if asked.subjects or query.spans else "", "no episode fits")
        return self._as_text("From the user's earlier work, newest first:", found[:_MOST_EPISODES], asked)

    def _clear_the_bar(self, hits: list[Passage], query: Query) -> list[Passage]:
        relevant = [each for each in hits if each.coverage >= _LEAST_COVERAGE and not self._is_an_echo(each)]
        chosen: dict[object, Passage] = {}
        for each in relevant:
            own = sum(query.telling[term] for term in query.telling.keys() & set(terms(each.text[:50_000])))
            if each.score >= _LEAST_SHARE * relevant[0].score and own >= _LEAST_OWN * sum(
                query.telling.values()
            ):
                # A request is only half of what happened.
                answer = each.kind == Kind.USER and conversations.answer_to(
                    self._history.archive, each.conversation, each.message
                )
                chosen.setdefault(each.message or each.text, each)
                if answer and (message := self._history.message(answer)):
                    text = self._history.privacy.mask(message.text)
                    chosen.setdefault(answer, each._replace(kind=message.kind, text=text, message=answer))
        return list(chosen.values())[:_MOST_PASSAGES]

    def _is_an_echo(self, passage: Passage) -> bool:
        """An earlier question to this memory, or the answer that was made from it."""
        prompt = passage.message and conversations.prompt_before(
            self._history.archive, passage.conversation, passage.message
        )
        return (
            bool(prompt)
            and recall_policy.only_recalls(prompt or "")
            and recall_policy.decide(prompt or "", [], "") == recall_policy.PAST
        )

    def _line(self, passage: Passage, query: Query) -> str:
        agent = handoff.agent_name(self._history, passage.agent)
        who = {
            Kind.USER: f"User to {agent}",
            "note": "The user's note",
            "memory": f"{agent}'s memory",
            "manifest": f"{agent}'s manifest",
        }.get(passage.kind, agent if passage.kind == Kind.ASSISTANT else f"{agent}'s {passage.kind}")
        place = passage.message and f"session {one_line(passage.session_id[:80])}, message {passage.message}"
        source = ", ".join(filter(None, (who, day(passage.time), one_line(passage.project), place or "")))
        return f"- {source}: {quoted(clip(excerpt(passage.text, query.weights, _WIDTH).text, 200))}"


@contextmanager
def glimpse(locations: Locations, view: View) -> Iterator[Recaller]:
    """By words alone, and without ever waiting or writing: for the hook, and for what must say the same."""
    with (
        store.open_nonblocking(locations) as archive,
        postings.reading(locations, patience=deadlines.BUSY_DATABASE) as index,
    ):
        history = History(view, archive)
        yield Recaller(history, Search(history, index))


def _adds_to(cards: str, episode: Episode) -> bool:
    told = (
        episode.request,
        episode.outcome,
        *(each.text for each in (*episode.decisions, *episode.corrections)),
    )
    return bool(episode.files or episode.commands) or any(quoted(text)[1:-1] not in cards for text in told)
