"""Choosing what goes on an entity's card. Whatever is remembered is quoted, with who said it and when."""

import re
from typing import NamedTuple

from byheart.cards.card import (
    CONVERSATION,
    ELSEWHERE,
    FACT,
    HEADING,
    ITEM,
    MILESTONES,
    NOTE,
    WHAT,
    WHERE,
    Card,
    Line,
    Part,
    Source,
)
from byheart.cards.rendering import cost, shortened
from byheart.model import Entity, Episode, Quote, day
from byheart.text.budget import clip, tokens
from byheart.text.prose import prose, sentences
from byheart.text.spelling import name_key

# By our cautious estimate; about 250 by a real tokenizer.
CARD_TOKENS = 320
FOLDER_IS_GONE = "the folder is gone"


class Allowance(NamedTuple):
    """How many tokens each quotation may take, and how many of a kind are shown."""

    summary: int
    request: int
    outcome: int
    item: int
    todos: int
    context: int
    milestones: int


# The first with which the card fits is used.
_ALLOWANCES = (
    Allowance(70, 50, 70, 24, 4, 3, 4),
    Allowance(60, 36, 56, 20, 3, 2, 3),
    Allowance(50, 30, 46, 18, 3, 2, 2),
    Allowance(44, 26, 38, 16, 3, 1, 2),
    Allowance(36, 20, 30, 14, 2, 1, 1),
    Allowance(24, 16, 22, 12, 1, 1, 0),
    Allowance(16, 10, 12, 8, 0, 0, 0),
)
_BRIEF_ALLOWANCE = Allowance(40, 26, 40, 16, 3, 0, 0)
_IDENTITY = Source("its names, and when it was worked on")
_TURNING_WORDS = (
    r"(?i)\b(?:next|remain\w*|still|left to|not yet|to-?do|correction|actually|i was wrong|however)\b"
)


def entity_card(entity: Entity, agent_names: dict[str, str]) -> Card:
    """L1: the card that a prompt gets when it names the entity."""
    card = _fitted_card(_with_plain_episode(entity), agent_names)
    # What someone asked to have remembered is never crowded out, so it has room of its own.
    return _with_facts(card, _fact_lines(entity, most=4, budget=60))


def entity_brief(entity: Entity, agent_names: dict[str, str]) -> Card:
    """The shorter card that L0 has of this folder's project: what it is, and where work stopped."""
    without_aliases = _with_plain_episode(entity)._replace(aliases=())
    card = _compose(without_aliases, _BRIEF_ALLOWANCE, agent_names)
    return _with_facts(card, _fact_lines(entity, most=2, budget=36))


def _compose(entity: Entity, allowance: Allowance, agent_names: dict[str, str]) -> Card:
    lines = [_heading(entity)]
    if entity.summary:
        lines.append(_quotation(WHAT, "What", entity.summary, allowance.summary))
    if entity.path:
        lines.append(_where(entity))
    if entity.elsewhere:
        lines.append(_elsewhere(entity, allowance, agent_names))
    lines += _notes(entity, allowance)
    if entity.episodes:
        lines += _last_conversation(entity, allowance, agent_names)
    if entity.milestones and allowance.milestones:
        lines.append(_milestones(entity, allowance))
    return Card(lines)


def _fitted_card(entity: Entity, agent_names: dict[str, str]) -> Card:
    for allowance in _ALLOWANCES:
        card = _compose(entity, allowance, agent_names)
        if cost(card) <= CARD_TOKENS:
            return card
    card = shortened(card, CARD_TOKENS)
    if cost(card) <= CARD_TOKENS:
        return card
    # Even the heading is too long.
    return Card([Line(HEADING, clip(entity.name, CARD_TOKENS // 2), (), _IDENTITY)])


def _with_facts(card: Card, facts: list[Line]) -> Card:
    """Put the facts below the lines that say what and where the entity is."""
    if not facts:
        return card
    above = [line for line in card.lines if line.kind in (HEADING, WHAT, WHERE)]
    below = [line for line in card.lines if line not in above]
    return Card(above + facts + below)


def _with_plain_episode(entity: Entity) -> Entity:
    """The entity with only its last episode, and that without Markdown."""
    if not entity.episodes:
        return entity
    last = entity.episodes[0]
    plain = last._replace(
        request=_plain(last.request), last_request=_plain(last.last_request), outcome=_plain(last.outcome)
    )
    return entity._replace(episodes=(plain,))


def _plain(text: str) -> str:
    """A text that is nothing but code keeps its code."""
    return prose(text) or " ".join(text.replace("```", " ").split())


def _heading(entity: Entity) -> Line:
    parts = []
    kind_and_status = with_commas(
        f"{entity.type} of {entity.part_of}" if entity.part_of else entity.type, _status(entity)
    )
    if kind_and_status:
        parts.append(Part(kind_and_status))
    aliases = _distinct_aliases(entity)
    if aliases:
        parts.append(Part("also", [clip(alias, 12) for alias in aliases[:3]]))
    if entity.superseded_by:
        parts.append(Part("succeeded by", [clip(entity.superseded_by, 12)]))
    return Line(HEADING, entity.name, parts, _IDENTITY)


def _status(entity: Entity) -> str:
    if entity.status == "archived":
        return f"archived {entity.valid_to}".strip()
    if entity.status == "dormant" and entity.last_touched:
        return f"dormant since {day(entity.last_touched)}"
    return entity.status


def _distinct_aliases(entity: Entity) -> list[str]:
    """The aliases that are more than another spelling of the name or of each other."""
    if not entity.aliases:
        return []
    by_key = {name_key(alias): alias for alias in reversed(entity.aliases[:8])}
    by_key.pop(name_key(entity.name), None)
    return list(reversed(by_key.values()))


def _quotation(kind: str, label: str, quote: Quote, budget: int) -> Line:
    part = Part(quotes=[clip(quote.text, budget)], remark=with_commas(quote.source, day(quote.time)))
    return Line(kind, label, [part], Source(quote.file or quote.source))


def _where(entity: Entity) -> Line:
    parts = [Part(entity.path[:400], remark=FOLDER_IS_GONE if entity.gone else "")]
    if entity.branch:
        parts.append(Part(f"branch {clip(entity.branch, 24)}"))
    return Line(WHERE, "Where", parts, Source("the folder"))


def _fact_lines(entity: Entity, most: int, budget: int) -> list[Line]:
    """The owner's latest facts, then the agents'."""
    if not entity.facts:
        return []
    summary = entity.summary.text if entity.summary else None
    current = [fact for fact in entity.facts if not fact.replaced_on and fact.text != summary]
    by_the_owner = [fact for fact in current if not fact.by]
    by_agents = [fact for fact in current if fact.by]
    shown = by_the_owner[:most] + by_agents[: max(most - len(by_the_owner), 1)]
    lines = []
    for fact in shown:
        part = Part(quotes=[clip(fact.text, budget)], remark=f"{fact.source()}, {fact.date}")
        lines.append(Line(FACT, "Fact", [part], Source("a remembered fact")))
    if len(current) > len(shown):
        part = Part(f"{len(current) - len(shown)}, which search finds.")
        lines.append(Line(FACT, "Earlier facts", [part], Source("remembered facts")))
    return lines


def _elsewhere(entity: Entity, allowance: Allowance, agent_names: dict[str, str]) -> Line:
    parts = []
    for work in entity.elsewhere[: max(allowance.milestones, 2)]:
        who_and_when = with_commas(_agent_name(work.source, agent_names), day(work.time))
        if work.text:
            parts.append(Part(f"{who_and_when}, in", [clip(work.text, 24)]))
        else:
            parts.append(Part(who_and_when))
    return Line(ELSEWHERE, "Elsewhere", parts, Source("the last sync"))


def _notes(entity: Entity, allowance: Allowance) -> list[Line]:
    # A summary that was overridden or merged stays as a note, and may be the very same words.
    summary = entity.summary.text if entity.summary else None
    notes = [quote for quote in entity.context if quote.text != summary]
    return [_quotation(NOTE, "Note", quote, 2 * allowance.item) for quote in notes[: allowance.context]]


def _last_conversation(entity: Entity, allowance: Allowance, agent_names: dict[str, str]) -> list[Line]:
    episode = entity.episodes[0]
    agent = _agent_name(episode.agent, agent_names)
    source = episode_source(episode, agent)

    def item(label: str, text: str) -> Line:
        return Line(ITEM, label, [Part(quotes=[text])], source)

    heading = [Part(with_commas(agent, day(episode.time)))]
    if episode.branch not in ("", entity.branch):
        heading.append(Part(f"on branch {clip(episode.branch, 20)}"))
    lines = [Line(CONVERSATION, "Last conversation", heading, source)]
    if episode.request:
        lines.append(item("User asked", clip(episode.request, allowance.request)))
    if episode.last_request:
        lines.append(item("And last", clip(episode.last_request, allowance.request)))
    if episode.outcome and not episode.session_id:  # a manifest's account, and not the agent's own words
        lines.append(item("Done", clip(episode.outcome, allowance.outcome)))
    elif episode.outcome:
        lines.append(item(f"{agent} said", outcome_in_brief(episode.outcome, allowance.outcome)))
    elif episode.request:
        lines.append(Line(ITEM, "No answer was recorded.", (), source))
    todos = [Part(quotes=[clip(todo, allowance.item)]) for todo in episode.todos[: allowance.todos]]
    if todos:
        lines.append(Line(ITEM, "Open to-dos", todos, source, more=len(episode.todos) - len(todos)))
    return lines


def _milestones(entity: Entity, allowance: Allowance) -> Line:
    shown = sorted(entity.milestones[: allowance.milestones], key=lambda quote: -quote.time)
    parts = [
        Part(f"{day(quote.time)} {quote.source}", [clip(_plain(quote.text), allowance.item)])
        for quote in shown
    ]
    source = "git log and conversations" if "git log" in entity.sources else "conversations and logs"
    return Line(MILESTONES, "Milestones", parts, Source(source))


def _agent_name(agent: str, agent_names: dict[str, str]) -> str:
    """An agent on another machine is spelled "codex@desktop"."""
    agent_id, _, machine = agent.partition("@")
    name = agent_names.get(agent_id, agent_id)
    return f"{name} on {machine}" if machine else name


def episode_source(episode: Episode, agent_name: str) -> Source:
    if episode.session_id:
        return Source(f"{agent_name} conversation", episode.session_id)
    return Source(f"{episode.agent}'s manifest")


def with_commas(*texts: str) -> str:
    """Join the texts that aren't empty."""
    return ", ".join([text for text in texts if text])


def outcome_in_brief(answer: str, budget: int) -> str:
    """An answer's opening, and the late sentence that says what is left or takes something back."""
    if tokens(answer) <= budget:
        return answer
    clauses = [clause for sentence in sentences(answer) for clause in sentence.split("; ")]
    late_clauses = reversed(clauses[1:][-4:])
    closing = next((clause for clause in late_clauses if re.search(_TURNING_WORDS, clause)), "")
    if not closing:
        return clip(answer, budget)
    end = clip(closing, budget // 2)
    start = clip(answer[: answer.rindex(closing)].rstrip(), budget - tokens(end) - 2)
    return f"{start.removesuffix('…')} … {end}"
