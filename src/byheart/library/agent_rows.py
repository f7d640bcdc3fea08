"""The rows that our manifest of an agent has, each with what it is about."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from byheart.library.export_rows import entity_row, fact_rows, session_row
from byheart.library.rows import date_of, most_rows
from byheart.manifest.rows import ENTITIES, NOTES, SESSIONS
from byheart.model import Entity
from byheart.search.history import History

Row = dict[str, Any]
Subject = TypeVar("Subject")
Made = TypeVar("Made")


class AgentRows:
    def __init__(self, history: History, local: list[Entity]) -> None:
        """``history`` is as the team sees it, from outside every isolated group."""
        self._history = history
        self._privacy = history.privacy
        self._masker = history.view.privacy_rules().masker()
        shared = [entity for entity in local if self._privacy.audience.sees(entity.visibility, entity.group)]
        shared.sort(key=lambda entity: (-entity.last_touched, entity.name, entity.id))
        self._entities = {entity.id: entity for entity in shared}

    def sessions(self, agent: str, make: Callable[[int], Made | None]) -> dict[int, Made]:
        """What ``make`` gives for each of the agent's latest conversations, by its id."""
        most = most_rows(SESSIONS)
        listed = self._history.latest_of(agent, most + most // 4)
        return _first(most, (conversation.id for conversation in listed if conversation.worked), make)

    def entities(self, agent: str, make: Callable[[str], Made | None]) -> dict[str, Made]:
        """What ``make`` gives for each entity that the agent knows, by its id, the latest first."""
        return _first(most_rows(ENTITIES), (entity.id for entity in self._known_to(agent)), make)

    def notes(self, agent: str) -> list[Row]:
        with_facts = [self._masker.entity(entity) for entity in self._known_to(agent) if entity.facts]
        with_facts.sort(key=lambda entity: (entity.name, entity.id))  # so that work doesn't reorder them
        return sorted(fact_rows(with_facts), key=date_of, reverse=True)[: most_rows(NOTES)]

    def session_row(self, conversation_id: int) -> Row | None:
        episode = self._history.episode(conversation_id)
        return self._privacy.mask_row(session_row(episode)) if episode else None

    def entity_row(self, entity_id: str) -> Row | None:
        row = entity_row(self._masker.entity(self._entities[entity_id]))
        return self._privacy.mask_row(row) if self._privacy.admits(row) else None

    def _known_to(self, agent: str) -> Iterator[Entity]:
        for entity in self._entities.values():
            # What only the owner's notes tell of, every agent here knows.
            if agent in entity.agents or (not entity.agents and (entity.summary or entity.noted)):
                yield entity


def _first(
    most: int, subjects: Iterable[Subject], make: Callable[[Subject], Made | None]
) -> dict[Subject, Made]:
    pairs = ((subject, make(subject)) for subject in subjects)
    return dict(islice(((subject, made) for subject, made in pairs if made is not None), most))
