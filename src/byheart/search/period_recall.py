"""Answering "what did I do in March?" with that time's main pieces of work."""

from collections import defaultdict

from byheart.cards.card import ITEM, PLAIN, Card, Line, Part, Source
from byheart.cards.rendering import render
from byheart.index.reader import CardRow
from byheart.passages import kinds, telling
from byheart.passages.cues import Cues
from byheart.passages.ranking import FIT_COLUMNS, Fit, Scope
from byheart.passages.reading import Passages
from byheart.search import recall_policy
from byheart.search.recall_policy import Question, Recalled, counted
from byheart.text import words
from byheart.text.budget import clip, tokens

_TOKENS = 670
_TOKENS_OF_A_LABEL = 20
_HEADLINE_TOKENS = 27
_MOST_CONVERSATIONS = 10
_MOST_READ = 12  # passages of one conversation
_SHORTEST_REQUEST = 40  # characters; a shorter one is like "commit and push"
_COMMON_ZIPF = 4.5
_MOST_UNSPACED_WORDS = 4
_REQUESTS = (kinds.SAID, kinds.ASKED)
_IS_A_HEADLINE = (
    f"(kind IN {(kinds.PLAN, kinds.COMMIT, kinds.CLOSING, *_REQUESTS)} AND standing >= 1)"  # in SQL
)
_ORDERS = words.terms_of("summarise summarize summary recap list show overview rundown")
_DOING = words.terms_of(
    "main big ship shipped change build fix finish accomplish give busy stuff around day week weekend month"
)
_ASKING = _ORDERS | _DOING | words.terms_of(" ".join(recall_policy.ASKING_WORDS | recall_policy.CARD_WORDS))
_ARCHIVE = Source("the archive")

Span = tuple[int, int]


class _Conversation:
    """What a conversation has of one time."""

    def __init__(self, first: Fit) -> None:
        self.first = first
        self.size = 0  # in passages
        self.has_a_headline = False


def only_asks_what_was_done(rest: Cues, question: Question) -> bool:
    terms = {cue.term for cue in rest.words}
    if question.need == recall_policy.HANDOFF and not question.prompt.lower().startswith("what"):
        return False  # as in "carry on from yesterday"
    if not (rest.asking or question.needs_search() or terms & _ORDERS):
        return False
    others = [cue for cue in rest.words if cue.term not in _ASKING]
    if all(cue.is_unspaced for cue in others):
        return len(others) <= _MOST_UNSPACED_WORDS
    return question.needs_search() and len(others) == 1 and others[0].zipf > _COMMON_ZIPF


def work_of(
    passages: Passages, question: Question, projects: list[CardRow], spans: list[Span]
) -> Recalled | None:
    """The largest conversations of the latest span that has any: in the projects named, or in this one, or in all."""
    wanted = projects[: len(question.subjects) or 1]
    own = [scope for card in wanted if (scope := passages.scope_of(card.uid))]
    choices = [(f" in {', '.join(card.name for card in wanted)}", own)]
    if not question.subjects:
        if "projects" in recall_policy.words_of(question.prompt):
            choices = []
        choices.append(("", [passages.everywhere()]))
    agents = recall_policy.agents_named(question.prompt, list(passages.view.agents.names))
    for where, scopes in choices:
        for span in spans:
            conversations = [one for scope in scopes for one in _conversations_in(passages, scope, span)]
            if agents:
                conversations = [one for one in conversations if _agent_of(passages, one.first) in agents]
            if conversations:
                conversations.sort(key=lambda one: -one.size)
                return _told(passages, conversations, span, where)
    return None


def _agent_of(passages: Passages, fit: Fit) -> str:
    source = passages.source_of(fit.conversation)
    return source.agent if source else ""


def _conversations_in(passages: Passages, scope: Scope, span: Span) -> list[_Conversation]:
    """The conversations that have a headline of that time. SQLite counts their passages, of which there are many."""
    # Beside min(id), the other columns are that passage's. What the asking conversation still holds is in a group
    # of its own, so that a group's first passage tells whether all of it is visible.
    query = f"""SELECT {FIT_COLUMNS}, min(id), count(*), total({_IS_A_HEADLINE}) FROM passage
                WHERE time >= ? AND time < ? AND +id BETWEEN ? AND ? AND conversation
                GROUP BY +conversation, time >= ? ORDER BY id"""
    groups = {}
    for row in passages.db.execute(query, (*span, scope.first, scope.last, passages.held_since)):
        groups[Fit(row[:-3])] = row[-2:]
    by_id: dict[int, _Conversation] = {}
    for first in passages.visible(list(groups)):
        size, headlines = groups[first]
        conversation = by_id.setdefault(first.conversation, _Conversation(first))
        conversation.size += size
        conversation.has_a_headline |= headlines > 0
    return [conversation for conversation in by_id.values() if conversation.has_a_headline]


def _possible_headlines(
    passages: Passages, conversations: list[_Conversation], span: Span
) -> dict[int, list[Fit]]:
    """Each conversation's passages of that time that can stand for its work, in order."""
    ids = ",".join([str(one.first.conversation) for one in conversations])
    query = f"""SELECT {FIT_COLUMNS} FROM passage
                WHERE conversation IN ({ids}) AND +time >= ? AND +time < ? AND {_IS_A_HEADLINE} ORDER BY id"""
    by_conversation = defaultdict(list)
    for fit in passages.visible(list(map(Fit, passages.db.execute(query, span)))):
        by_conversation[fit.conversation].append(fit)
    return by_conversation


def _told(passages: Passages, conversations: list[_Conversation], span: Span, where: str) -> Recalled | None:
    shown = conversations[:_MOST_CONVERSATIONS]
    candidates = _possible_headlines(passages, shown, span)
    room = _TOKENS
    told: set[str] = set()
    lines = []
    for done, conversation in enumerate(reversed(shown)):  # the small ones leave room for the large
        first = conversation.first
        share = room // (len(shown) - done) - _TOKENS_OF_A_LABEL
        headlines = _headlines(passages, candidates[first.conversation], share, told)
        if headlines:
            lines.append((first.time, _line(passages, first, headlines)))
            room -= _TOKENS_OF_A_LABEL + sum(tokens(headline) + 2 for headline in headlines)
    if not lines:
        return None
    title = f"The work of that time{where}, newest first"
    if len(conversations) > len(lines):
        title += f" (the {len(lines)} largest of {len(conversations)} conversations; list_recent_work has the rest)"
    lines.sort(key=lambda dated: -dated[0])
    card = Card([Line(PLAIN, f"{title}:", (), _ARCHIVE), *(line for _, line in lines)])
    return Recalled(render(card), f"the work of {counted(len(lines), 'conversation')}", searched=True)


def _headlines(passages: Passages, candidates: list[Fit], room: int, told: set[str]) -> list[str]:
    """How it began, then its plans and commits, then its other requests, then its answers."""
    requests = [
        fit for fit in candidates if fit.kind in _REQUESTS and fit.end - fit.start >= _SHORTEST_REQUEST
    ]
    milestones = [fit for fit in candidates if fit.kind in (kinds.PLAN, kinds.COMMIT)]
    opening = sorted(milestones[:1] + requests[:1], key=lambda fit: fit.id)
    headlines = []
    for fit in list(dict.fromkeys(opening + milestones + requests + candidates))[:_MOST_READ]:
        passage = passages.read(fit) if room > _HEADLINE_TOKENS // 3 else None
        if passage is None:
            continue
        text = telling.plain(passage.text.partition("\n")[0] if fit in milestones else passage.text)
        headline = clip(text, min(_HEADLINE_TOKENS, room))
        if text not in told:
            told.add(text)
            headlines.append(headline)
            room -= tokens(headline) + 2
    return headlines


def _line(passages: Passages, first: Fit, headlines: list[str]) -> Line:
    source = passages.source_of(first.conversation)
    assert source  # a headline was read
    label = [telling.day_of(first.time)]
    project = passages.view.with_uids([source.uid]).get(source.uid)
    if project and not passages.view.is_here(project):
        label.append(project.name)
    label.append(passages.view.agents.names.get(source.agent, source.agent))
    label.append(f"session {telling.short_id(source.session_ids[0])}")
    return Line(
        ITEM, ", ".join(label), [Part(quotes=headlines)], Source("a conversation", source.session_ids[0])
    )
