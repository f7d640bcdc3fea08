"""The agents that share the memory, and whom to ask about a topic."""

from typing import NamedTuple

from byheart.index.reader import View
from byheart.library import known_agents
from byheart.library.known_agents import Suggestion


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
        suggestions = [Suggestion(agent, knows=[]) for agent in known_agents.all_agents(view)]
    else:
        suggestions = known_agents.whom_to_ask(view, topic)
    entity_counts = known_agents.entity_counts(view)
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
    return {agent.id: agent.header.get("role_narrative", "") for agent in known_agents.all_agents(view)}
