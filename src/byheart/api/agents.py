"""The agents that share the memory, and whom to ask about a topic."""

from typing import NamedTuple

from byheart.index.reader import View
from byheart.library import lookup
from byheart.library.lookup import Suggestion


class AgentSummary(NamedTuple):
    """The fields are the keys of ``byheart agents --json``."""

    id: str
    type: str
    role_narrative: str
    local: bool  # its history is read on this machine
    entities: int  # how many it knows
    knows: list[str]  # the names of those that fit the topic


def summaries(view: View, topic: str | None = None) -> list[AgentSummary]:
    """Describe every agent; with a topic, those that are worth asking about it, best first."""
    if topic is None:
        suggestions = [Suggestion(agent, knows=[]) for agent in lookup.all_agents(view)]
    else:
        suggestions = lookup.whom_to_ask(view, topic)
    entity_counts = lookup.entity_counts(view)
    return [
        AgentSummary(
            id=agent.id,
            type=agent.header.get("type", ""),
            role_narrative=agent.header.get("role_narrative", ""),
            local=agent.local,
            entities=entity_counts.get(agent.id, 0),
            knows=knows,
        )
        for agent, knows in suggestions
    ]


def roles(view: View) -> dict[str, str]:
    """Every agent's role by its id; "" if it states none."""
    return {agent.id: agent.header.get("role_narrative", "") for agent in lookup.all_agents(view)}
