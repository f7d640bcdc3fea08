"""Who knows what: the agents, here and in the library, and what each says of an entity."""

import json
from typing import Any, NamedTuple

from byheart.index.reader import CardRow, View
from byheart.recognition.matcher import match
from byheart.text import gist
from byheart.text.spelling import name_key

_MOST_ON_A_TOPIC = 200
_MOST_TERMS = 12


class Member(NamedTuple):
    id: str
    header: dict[str, str]  # type, role_narrative and the like
    local: bool  # its history is read on this machine


def members(view: View) -> list[Member]:
    """By id."""
    screen = view.privacy_filter()
    found: dict[str, Member] = {}
    query = "SELECT agent, header FROM manifest WHERE header != '{}' ORDER BY path"
    for agent, header in view.db.execute(query):
        if not screen.names.keys_in(agent):
            found[agent] = Member(
                agent, (found[agent].header if agent in found else {}) | json.loads(header), False
            )
    for agent, role in view.agents.roles.items():
        header = {"type": "code-assistant", "role_narrative": role}
        found[agent] = Member(agent, (found[agent].header if agent in found else {}) | header, True)
    return [found[agent]._replace(header=screen.mask(found[agent].header)) for agent in sorted(found)]


def as_match(card: CardRow) -> dict[str, Any]:
    """An entity with each agent's account of it."""
    entity, summaries = card.details.as_json(), {}
    for agent, _, summary in reversed(card.details.accounts):
        if summary:
            summaries[agent] = summary
    if "summary" in entity and entity["summary"] not in summaries.values():
        told = {agent for agent, _, _ in card.details.accounts}
        here = [agent for agent in entity["agents"] if agent not in told] or ["owner"]
        summaries = dict.fromkeys(here, entity["summary"]) | summaries
    types = dict.fromkeys(filter(None, (entity.get("type"), *(kind for _, kind, _ in card.details.accounts))))
    essentials = {
        "name": entity["name"],
        "agents": sorted(entity["agents"]),
        "types": list(types) or ["topic"],
    }
    essentials |= {"summaries": summaries, "tags": entity.get("tags", [])}
    return essentials | {
        key: value for key, value in entity.items() if key not in ("type", "summary", *essentials)
    }


def on_topic(view: View, topic: str) -> list[CardRow]:
    """The entities that ``topic`` names, else those whose description has most of its words; best first."""
    if named := view.named(name_key(topic[:1000])) or [
        each.card for each in match(view, topic).matches if not each.guess
    ]:
        return named
    terms = _terms(topic)
    found = view.described_by(terms, min(len(terms), 2), _MOST_ON_A_TOPIC) if terms else []
    shared = {
        entity: len(own)
        for entity, own in found or (view.described_by(terms, 1, _MOST_ON_A_TOPIC) if terms else ())
    }
    return sorted(view.cards(shared).values(), key=lambda card: (-shared[card.id], -card.touched))


def _terms(text: str) -> list[str]:
    return [term for term in dict.fromkeys(map(gist.term, gist.words(text))) if term.isalnum()][:_MOST_TERMS]


def whom_to_ask(view: View, topic: str) -> list[tuple[Member, list[str]]]:
    """The agents that know of ``topic``, or whose role fits it, best first; each with the names that it knows."""
    knows: dict[str, list[CardRow]] = {}
    cards = on_topic(view, topic)
    for card in cards:
        for agent in card.details.agents:
            knows.setdefault(agent, []).append(card)
    terms, ranked = set(_terms(topic)), []
    for member in members(view):
        role = set(map(gist.term, gist.words(member.header.get("role_narrative", ""))))
        own = knows.get(member.id, [])
        if own or terms & role:
            # An entity's agents come latest first.
            nearest = (
                (cards.index(own[0]), own[0].details.agents.index(member.id)) if own else (len(cards), 0)
            )
            ranked.append(((-len(terms & role) - bool(own), *nearest), member, [card.name for card in own]))
    return [(member, names) for _, member, names in sorted(ranked, key=lambda each: each[0])]


def entity_counts(view: View) -> dict[str, int]:
    counts: dict[str, int] = {}
    query = """SELECT level, isolated, value, count(*) FROM entity, json_each(details, '$.agents')
               GROUP BY 1, 2, 3"""
    for level, group, agent, count in view.db.execute(query):
        counts[agent] = counts.get(agent, 0) + count * view.audience.sees(level, group)
    return counts
