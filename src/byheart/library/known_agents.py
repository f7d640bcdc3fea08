"""The agents that share this memory, here or through the library, and which of them know a topic."""

import json
from typing import NamedTuple

from byheart.index.reader import CardRow, View
from byheart.library.entity_lookup import on_topic, topic_terms
from byheart.text import gist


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
