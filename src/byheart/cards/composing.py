"""L1: an entity's card. Whatever is remembered is quoted, with who said it and when."""

import re
from typing import NamedTuple

from byheart.model import Entity, Episode, Quote, day
from byheart.text.budget import clip, tokens
from byheart.text.prose import prose, sentences
from byheart.text.quoting import one_line, quoted
from byheart.text.spelling import name_key

# By our cautious estimate; about 250 by a real tokenizer.
CARD_TOKENS = 320


class Allowance(NamedTuple):
    """How many tokens each quotation may take, and how many of a kind are shown."""

    summary: int
    request: int
    outcome: int
    item: int
    todos: int
    context: int
    milestones: int


_ALLOWANCES = (
    Allowance(70, 50, 70, 24, 4, 3, 4),
    Allowance(60, 36, 56, 20, 3, 2, 3),
    Allowance(50, 30, 46, 18, 3, 2, 2),
    Allowance(44, 26, 38, 16, 3, 1, 2),
    Allowance(36, 20, 30, 14, 2, 1, 1),
    Allowance(24, 16, 22, 12, 1, 1, 0),
    Allowance(16, 10, 12, 8, 0, 0, 0),
)
_BRIEF = Allowance(40, 26, 40, 16, 3, 0, 0)


def card(entity: Entity, agent_names: dict[str, str]) -> str:
    # What someone asked to have remembered is never crowded out, so it has room of its own.
    entity, facts = _as_prose(entity), _facts(entity, 4, 60)
    lines = _fitted(entity, agent_names).split("\n")
    at = sum(line.startswith(("## ", "What: ", "Where: ")) for line in lines[:3])
    return "\n".join([*lines[:at], *facts, *lines[at:]])


def _facts(entity: Entity, most: int, budget: int) -> list[str]:
    """The owner's latest, then the agents'."""
    said = entity.summary and entity.summary.text
    current = [fact for fact in entity.facts if not fact.replaced_on and fact.text != said]
    owners, agents = [each for each in current if not each.by], [each for each in current if each.by]
    shown = [*owners[:most], *agents[: max(most - len(owners), 1)]]
    lines = [
        f"Fact: {quoted(clip(each.text, budget))} ({one_line(each.source())}, {each.date})" for each in shown
    ]
    more = len(current) - len(shown)
    return [*lines, *([f"Earlier facts: {more}, which search finds."] if more else [])]


def _fitted(entity: Entity, agent_names: dict[str, str]) -> str:
    for allowance in _ALLOWANCES:
        text = "\n".join(_lines(entity, allowance, agent_names))
        if tokens(text) <= CARD_TOKENS:
            return text
    lines = text.split("\n")
    while len(lines) > 1 and tokens("\n".join(lines)) > CARD_TOKENS:
        lines.pop()
    return clip("\n".join(lines), CARD_TOKENS)


def brief(entity: Entity, agent_names: dict[str, str]) -> str:
    """The card as L0 has it: what the project is, and where work stopped."""
    lines = _lines(_as_prose(entity)._replace(aliases=()), _BRIEF, agent_names)
    at = 1 + bool(entity.summary) + bool(entity.path)
    return "\n".join([*lines[:at], *_facts(entity, 2, 36), *lines[at:]])


def _as_prose(entity: Entity) -> Entity:
    if not entity.episodes:
        return entity
    last = entity.episodes[0]
    request, last_request, outcome = map(_prose, (last.request, last.last_request, last.outcome))
    return entity._replace(
        episodes=(last._replace(request=request, last_request=last_request, outcome=outcome),)
    )


def _prose(text: str) -> str:
    return prose(text) or " ".join(text.replace("```", " ").split())


def _lines(entity: Entity, allowance: Allowance, agent_names: dict[str, str]) -> list[str]:
    lines = [_heading(entity)]
    if entity.summary:
        lines.append(f"What: {_attributed(entity.summary, allowance.summary)}")
    if entity.path:
        branch = f", branch {one_line(clip(entity.branch, 24))}" if entity.branch else ""
        gone = " (the folder is gone)" if entity.gone else ""
        lines.append(f"Where: {one_line(entity.path[:400])}{gone}{branch}")
    if entity.elsewhere:
        places = (
            ", ".join(
                filter(
                    None,
                    (
                        _writer(each.source, agent_names),
                        day(each.time),
                        each.text and f"in {quoted(clip(each.text, 24))}",
                    ),
                )
            )
            for each in entity.elsewhere[: max(allowance.milestones, 2)]
        )
        lines.append(f"Elsewhere: {'; '.join(places)}")
    # A summary that was overridden or merged stays as a note, and may be the very same words.
    notes = [quote for quote in entity.context if not entity.summary or quote.text != entity.summary.text]
    lines += [f"Note: {_attributed(quote, 2 * allowance.item)}" for quote in notes[: allowance.context]]
    if entity.episodes:
        lines += _last_conversation(entity, entity.episodes[0], allowance, agent_names)
    milestones = sorted(entity.milestones[: allowance.milestones], key=lambda quote: -quote.time)
    if milestones:
        dated = (
            f"{day(each.time)} {each.source} {quoted(clip(_prose(each.text), allowance.item))}"
            for each in milestones
        )
        lines.append(f"Milestones: {'; '.join(map(str.strip, dated))}")
    return lines


def _heading(entity: Entity) -> str:
    status = entity.status
    if status == "archived":
        status = f"archived {entity.valid_to}".strip()
    elif status == "dormant" and entity.last_touched:
        status = f"dormant since {day(entity.last_touched)}"
    facts = ", ".join(filter(None, (one_line(entity.type), status)))
    others = {name_key(alias): alias for alias in reversed(entity.aliases[:8])}
    others.pop(name_key(entity.name), None)
    if others:
        facts += "; also " + ", ".join(
            quoted(clip(alias, 12)) for alias in list(reversed(others.values()))[:3]
        )
    if entity.superseded_by:
        facts += f"; succeeded by {quoted(clip(entity.superseded_by, 12))}"
    return f"## {one_line(entity.name)} ({facts.lstrip('; ')})" if facts else f"## {one_line(entity.name)}"


def _writer(agent: str, agent_names: dict[str, str]) -> str:
    """One on another machine is spelled "codex@desktop"."""
    name, _, machine = agent.partition("@")
    return one_line(agent_names.get(name, name) + (machine and f" on {machine}"))


def _attributed(quote: Quote, budget: int) -> str:
    source = ", ".join(filter(None, (one_line(quote.source), day(quote.time))))
    return f"{quoted(clip(quote.text, budget))} ({source})"


def _last_conversation(
    entity: Entity, episode: Episode, allowance: Allowance, agent_names: dict[str, str]
) -> list[str]:
    agent = _writer(episode.agent, agent_names)
    branch = (
        f"on branch {one_line(clip(episode.branch, 20))}" if episode.branch not in ("", entity.branch) else ""
    )
    lines = [f"Last conversation: {', '.join(filter(None, (agent, day(episode.time), branch)))}"]
    if episode.request:
        lines.append(f"- User asked: {quoted(clip(episode.request, allowance.request))}")
    if episode.last_request:
        lines.append(f"- And last: {quoted(clip(episode.last_request, allowance.request))}")
    if episode.outcome and not episode.session_id:  # from a manifest
        lines.append(f"- Done: {quoted(clip(episode.outcome, allowance.outcome))}")
    elif episode.outcome:
        lines.append(f"- {agent} said: {quoted(outcome_in_brief(episode.outcome, allowance.outcome))}")
    elif episode.request:
        lines.append("- No answer was recorded.")
    if episode.todos and allowance.todos:
        shown = [quoted(clip(todo, allowance.item)) for todo in episode.todos[: allowance.todos]]
        more = len(episode.todos) - len(shown)
        lines.append(f"- Open to-dos: {', '.join(shown)}{f' and {more} more' if more else ''}")
    return lines


def outcome_in_brief(answer: str, budget: int) -> str:
    """An answer's opening, and the late sentence that says what is left or takes something back."""
    if tokens(answer) <= budget:
        return answer
    turning = (
        r"(?i)\b(?:next|remain\w*|still|left to|not yet|to-?do|correction|actually|i was wrong|however)\b"
    )
    clauses = [clause for sentence in sentences(answer) for clause in sentence.split("; ")]
    closing = next((each for each in reversed(clauses[1:][-4:]) if re.search(turning, each)), "")
    if not closing:
        return clip(answer, budget)
    end = clip(closing, budget // 2)
    return f"{clip(answer[: answer.rindex(closing)].rstrip(), budget - tokens(end) - 2).removesuffix('…')} … {end}"
