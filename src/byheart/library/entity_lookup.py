"""Finding the entities on a topic, and showing one with what each agent says of it."""

from typing import Any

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
