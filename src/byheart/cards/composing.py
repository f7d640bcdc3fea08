"""Choosing what goes on an entity's card. Whatever is remembered is quoted, with who said it and when."""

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
from byheart.cards.lesson_lines import commands_line
from byheart.cards.main_work import work_lines
from byheart.cards.rendering import cost, shortened
from byheart.cards.thread_lines import agent_name
from byheart.model import FROM_ITS_FILES, Entity, Episode, Fact, Lesson, LessonKind, Quote, day
from byheart.text.budget import clip
from byheart.text.prose import prose
from byheart.text.spelling import name_key

CARD_TOKENS = 500
FOLDER_IS_GONE = "the folder is gone"

_BRIEF_TOKENS = 280
_SHARE_OF_FACTS = 0.4  # of a card, at most
_SHARE_OF_WORK = 0.45  # of a card, that notes can't take from it
_FACT_TOKENS = 60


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
    Allowance(64, 50, 70, 24, 4, 3, 3),
    Allowance(56, 36, 56, 20, 3, 2, 2),
    Allowance(44, 26, 38, 16, 3, 1, 2),
    Allowance(36, 20, 30, 14, 2, 1, 1),
    Allowance(24, 16, 22, 12, 1, 1, 0),
    Allowance(16, 10, 12, 8, 0, 0, 0),
)
_IDENTITY = Source("its names, and when it was worked on")


def entity_card(entity: Entity, agent_names: dict[str, str]) -> Card:
    """L1: the card that a prompt gets when it names the entity."""
    return _fitted_card(entity, agent_names, CARD_TOKENS)


def entity_brief(entity: Entity, agent_names: dict[str, str]) -> Card:
    """A shorter card, for an agent that is told of several projects at once."""
    return _fitted_card(entity._replace(aliases=()), agent_names, _BRIEF_TOKENS)


def lines_for_the_start(entity: Entity, agent_names: dict[str, str]) -> list[Line]:
    """What L0 says of this folder's project, apart from facts, notes and threads. The agent can read its files."""
    lines = [_heading(entity._replace(aliases=()))]
    summary = entity.summary
    if summary and not _is_from_its_folder(summary, entity):
        lines.append(_quotation(WHAT, "What", summary, _ALLOWANCES[0].summary))
    if entity.elsewhere:
        lines.append(_elsewhere(entity, _ALLOWANCES[1], agent_names))
    return lines + _reported_conversation(entity, _ALLOWANCES[2], agent_names)


def _is_from_its_folder(summary: Quote, entity: Entity) -> bool:
    is_a_file_there = summary.file == f"{entity.path}/{summary.source}"
    return is_a_file_there or summary.source == FROM_ITS_FILES or summary.source.startswith("README as ")


def _fitted_card(entity: Entity, agent_names: dict[str, str], budget: int) -> Card:
    """Facts come first, then what the entity is and the notes. Work takes all the room that they leave."""
    facts = _fact_lines(entity, int(budget * _SHARE_OF_FACTS))
    kept_for_work = min(int(budget * _SHARE_OF_WORK), 60 * len(entity.threads))
    for allowance in _ALLOWANCES:
        above = _identity(entity, allowance) + facts + _background(entity, allowance, agent_names)
        below = [_milestones(entity, allowance)] if entity.milestones and allowance.milestones else []
        room = budget - cost(Card(above + below))
        if room >= kept_for_work:
            break
    if room < 0:
        card = shortened(Card(above), budget)
        # Even the heading may be too long.
        return (
            card
            if cost(card) <= budget
            else Card([Line(HEADING, clip(entity.name, budget // 2), (), _IDENTITY)])
        )
    work = work_lines(entity.threads, agent_names, room - 1) if entity.threads else []
    return Card(above + work + below)


def _identity(entity: Entity, allowance: Allowance) -> list[Line]:
    lines = [_heading(entity)]
    if entity.summary:
        lines.append(_quotation(WHAT, "What", entity.summary, allowance.summary))
    if entity.path:
        lines.append(_where(entity))
    return lines


def _background(entity: Entity, allowance: Allowance, agent_names: dict[str, str]) -> list[Line]:
    lines = [_elsewhere(entity, allowance, agent_names)] if entity.elsewhere else []
    lines += [note_line(quote, 2 * allowance.item) for quote in notes_of(entity)[: allowance.context]]
    return lines + _commands(entity, allowance) + _reported_conversation(entity, allowance, agent_names)


def _commands(entity: Entity, allowance: Allowance) -> list[Line]:
    """The main one for each purpose, as far as they fit."""
    by_purpose: dict[str, Lesson] = {}
    for lesson in entity.lessons:
        if lesson.kind == LessonKind.COMMAND and lesson.is_told_at_the_start():
            by_purpose.setdefault(lesson.purpose, lesson)
    shown: list[Lesson] = []
    for command in by_purpose.values():
        if cost(Card([commands_line([*shown, command])])) <= 3 * allowance.item:
            shown.append(command)
    return [commands_line(shown)] if shown else []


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


def current_facts(entity: Entity) -> list[Fact]:
    """The owner's, newest first, and then the agents'."""
    summary = entity.summary.text if entity.summary else None
    current = [fact for fact in entity.facts if not fact.replaced_on and fact.text != summary]
    return sorted(current, key=lambda fact: bool(fact.by))


def fact_line(fact: Fact, budget: int) -> Line:
    part = Part(quotes=[clip(fact.text, budget)], remark=f"{fact.source()}, {fact.date}")
    return Line(FACT, "Fact", [part], Source("a remembered fact"))


def _fact_lines(entity: Entity, budget: int) -> list[Line]:
    if not entity.facts:
        return []
    facts = current_facts(entity)
    # However many the owner has, the latest that an agent noted is there too, below them.
    by_agents = [fact for fact in facts if fact.by]
    shown: list[Fact] = []
    for fact in facts:
        wanted = list(dict.fromkeys([*shown, fact, *by_agents[:1]]))
        if shown and cost(Card([fact_line(one, _FACT_TOKENS) for one in wanted])) > budget:
            break
        shown.append(fact)
    lines = [fact_line(fact, _FACT_TOKENS) for fact in dict.fromkeys(shown + by_agents[:1])]
    if len(facts) > len(lines):
        part = Part(f"{len(facts) - len(lines)}, which search finds.")
        lines.append(Line(FACT, "Earlier facts", [part], Source("remembered facts")))
    return lines


def _elsewhere(entity: Entity, allowance: Allowance, agent_names: dict[str, str]) -> Line:
    parts = []
    for work in entity.elsewhere[: max(allowance.milestones, 2)]:
        who_and_when = with_commas(agent_name(work.source, agent_names), day(work.time))
        if work.text:
            parts.append(Part(f"{who_and_when}, in", [clip(work.text, 24)]))
        else:
            parts.append(Part(who_and_when))
    return Line(ELSEWHERE, "Elsewhere", parts, Source("the last sync"))


def notes_of(entity: Entity) -> list[Quote]:
    # A summary that was overridden or merged stays as a note, and may be the very same words.
    summary = entity.summary.text if entity.summary else None
    return [quote for quote in entity.context if quote.text != summary]


def note_line(quote: Quote, budget: int) -> Line:
    return _quotation(NOTE, "Note", quote, budget)


def _reported_conversation(entity: Entity, allowance: Allowance, agent_names: dict[str, str]) -> list[Line]:
    """The last conversation, if only a manifest tells of it. Those in the archive are in the threads."""
    if not entity.episodes or entity.episodes[0].session_id:
        return []
    episode = entity.episodes[0]
    agent = agent_name(episode.agent, agent_names)
    source = episode_source(episode, agent)
    lines = [Line(CONVERSATION, "Last conversation", [Part(with_commas(agent, day(episode.time)))], source)]
    for label, text, budget in (
        ("User asked", episode.request, allowance.request),
        ("And last", episode.last_request, allowance.request),
        ("Done", episode.outcome, allowance.outcome),
    ):
        if text:
            lines.append(Line(ITEM, label, [Part(quotes=[clip(_plain(text), budget)])], source))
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
    source = "git log and the notes' logs" if "git log" in entity.sources else "the notes' logs"
    return Line(MILESTONES, "Milestones", parts, Source(source))


def episode_source(episode: Episode, agent: str) -> Source:
    if episode.session_id:
        return Source(f"{agent} conversation", episode.session_id)
    return Source(f"{episode.agent}'s manifest")


def with_commas(*texts: str) -> str:
    """Join the texts that aren't empty."""
    return ", ".join([text for text in texts if text])
