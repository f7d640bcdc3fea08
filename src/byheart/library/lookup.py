"""Who knows what: the entities on a topic, the agents that share this memory, and what each says."""

import json
from typing import Any, NamedTuple

from byheart.index.reader import CardRow, View
from byheart.recognition.matcher import match
from byheart.text import gist
from byheart.text.spelling import name_key

_MOST_ON_A_TOPIC = 200
_MOST_TERMS = 12


def on_topic(view: View, topic: str) -> list[CardRow]:
    """The entities that ``topic`` names, else those whose description has most of its words; best first."""
    named = view.named(name_key(topic[:1000]))
    if named:
        return named
    mentioned = [found.card for found in match(view, topic).matches if not found.guess]
    if mentioned:
        return mentioned
    return _described_by(view, topic_terms(topic))


def topic_terms(topic: str) -> list[str]:
    """The terms by which a topic is compared with descriptions."""
    terms = dict.fromkeys(map(gist.term, gist.words(topic)))
    return [term for term in terms if term.isalnum()][:_MOST_TERMS]


def _described_by(view: View, terms: list[str]) -> list[CardRow]:
    """Those with two or more of the terms, or else those with one."""
    found = []
    if len(terms) >= 2:
        found = view.described_by(terms, 2, _MOST_ON_A_TOPIC)
    if terms and not found:
        found = view.described_by(terms, 1, _MOST_ON_A_TOPIC)
    term_counts = {entity_id: len(shared_terms) for entity_id, shared_terms in found}
    return sorted(view.cards(term_counts).values(), key=lambda card: (-term_counts[card.id], -card.touched))


def as_match(card: CardRow) -> dict[str, Any]:
    """An entity as the library's tools give it: its L5 fields, but with every agent's type and summary."""
    entity = card.details.as_json()
    types = [entity.get("type")] + [account.type for account in card.details.accounts]
    shown = {
        "name": entity["name"],
        "agents": sorted(entity["agents"]),
        "types": list(dict.fromkeys(filter(None, types))) or ["topic"],
        "summaries": _summaries(card, entity),
        "tags": entity.get("tags", []),
    }
    for field, value in entity.items():
        if field not in ("type", "summary"):
            shown.setdefault(field, value)
    return shown


def _summaries(card: CardRow, entity: dict[str, Any]) -> dict[str, str]:
    """By agent. A summary that was learned here is that of the agents that have no account in the library."""
    accounts = card.details.accounts
    summaries = {account.agent: account.summary for account in reversed(accounts) if account.summary}
    if "summary" not in entity or entity["summary"] in summaries.values():
        return summaries
    with_account = {account.agent for account in accounts}
    others = [agent for agent in entity["agents"] if agent not in with_account]
    return dict.fromkeys(others or ["owner"], entity["summary"]) | summaries


class KnownAgent(NamedTuple):
    id: str
    header: dict[str, str]  # as in a manifest: type, role_narrative and the like
    local: bool  # its history is read on this machine


class Suggestion(NamedTuple):
    """An agent that is worth asking about a topic."""

    agent: KnownAgent
    knows: list[str]  # the names of the topic's entities that it knows


class _Rank(NamedTuple):
    """How good a suggestion is. Lower is better."""

    lack_of_fit: int
    entity: int  # the place of the best entity that the agent knows, among the topic's
    recency: int  # the agent's place among that entity's agents, which come latest first


def all_agents(view: View) -> list[KnownAgent]:
    """The agents that have a manifest or are on this machine, in the order of their ids."""
    privacy = view.privacy_filter()
    headers: dict[str, dict[str, str]] = {}
    for agent, header in view.db.execute(
        "SELECT agent, header FROM manifest WHERE header != '{}' ORDER BY path"
    ):
        if not privacy.names.keys_in(agent):
            headers.setdefault(agent, {}).update(json.loads(header))
    roles = view.agents.roles
    for agent, role in roles.items():
        headers.setdefault(agent, {}).update(type="code-assistant", role_narrative=role)
    return [KnownAgent(agent, privacy.mask(headers[agent]), agent in roles) for agent in sorted(headers)]


def whom_to_ask(view: View, topic: str) -> list[Suggestion]:
    """The agents that know of ``topic``, or whose role fits it, best first."""
    cards = on_topic(view, topic)
    cards_by_agent: dict[str, list[CardRow]] = {}
    for card in cards:
        for agent_id in card.details.agents:
            cards_by_agent.setdefault(agent_id, []).append(card)
    terms = set(topic_terms(topic))
    suggestions = []
    ranks: dict[str, _Rank] = {}
    for agent in all_agents(view):
        role_terms = map(gist.term, gist.words(agent.header.get("role_narrative", "")))
        fit = len(terms.intersection(role_terms))
        known = cards_by_agent.get(agent.id, [])
        if known:
            best = known[0]
            ranks[agent.id] = _Rank(-(fit + 1), cards.index(best), best.details.agents.index(agent.id))
        elif fit:
            ranks[agent.id] = _Rank(-fit, len(cards), 0)
        else:
            continue
        suggestions.append(Suggestion(agent, [card.name for card in known]))
    return sorted(suggestions, key=lambda suggestion: ranks[suggestion.agent.id])


def entity_counts(view: View) -> dict[str, int]:
    """How many visible entities each agent knows."""
    query = """SELECT level, isolated, value, count(*) FROM entity, json_each(details, '$.agents')
               GROUP BY 1, 2, 3"""
    counts: dict[str, int] = {}
    for level, group, agent, count in view.db.execute(query):
        counts.setdefault(agent, 0)
        if view.audience.sees(level, group):
            counts[agent] += count
    return counts
