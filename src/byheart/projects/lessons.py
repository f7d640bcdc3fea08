"""The lessons that go into the index. They are kept until a conversation, or a file that they depend on, changes."""

import json
import os
from collections.abc import Collection
from functools import partial
from typing import Any

from byheart import folders
from byheart.lessons import store
from byheart.lessons.store import Observations
from byheart.locations import digest, stamp
from byheart.model import Conversation, Entity, Lesson, Quote, Remembered, StoredMemory
from byheart.parse_cache import Memo
from byheart.text.prose import opening, prose

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.lessons.gathering import InstructionFiles

LATEST_CONVERSATIONS = 500  # that a project's lessons are gathered from
_LATEST_ROBOTS = 50
_MOST_FOLDERS = 20
_MOST_MEMORIES = 20
_MEMORY_CHARACTERS = 240


class ProjectLessons:
    def __init__(
        self,
        observations: Observations,
        cache: Memo,
        changed_ids: Collection[int],
        files: "InstructionFiles",
    ) -> None:
        self._observations = observations
        self._cache = cache
        self._changed_ids = changed_ids
        self._files = files

    def of(
        self,
        project: Entity,
        conversations: list[Conversation],
        memories: list[StoredMemory],
        choices: dict[str, str],
    ) -> tuple[Lesson, ...]:
        """The conversations come newest first. They and the memories may all show on the project's card."""
        members = witnesses_among(conversations)
        wishes = [memory for memory in memories if memory.topic == "feedback"][:_MOST_MEMORIES]
        if not (project.folders and (members or wishes)):
            return ()
        state = [(one.id, one.started, one.ended, one.automated) for one in members]
        key = digest(
            f"{store.VERSION} {project.path} {project.tops()} {self._files} {state} {wishes} {choices}"
        )
        is_outdated = any(one.id in self._changed_ids for one in members)
        gather = partial(self._gather, project, members, wishes, choices)
        lessons = _if_current(self._cache.get(key, gather, anew=is_outdated))
        if lessons is None:
            self._cache.discard(key)
            _, stored = self._cache.get(key, gather, anew=True)
            lessons = tuple(map(Lesson.from_stored, stored))
        return lessons

    def _gather(
        self,
        project: Entity,
        conversations: list[Conversation],
        wishes: list[StoredMemory],
        choices: dict[str, str],
    ) -> Any:
        # Slow to load, and a refresh that finds nothing new doesn't need them.
        from byheart.lessons import gathering
        from byheart.lessons.repository import Repository

        tops = project.tops()
        self._observations.prepare(conversations)
        witnesses = [gathering.witness(one, self._observations.of(one), tops) for one in conversations]
        # One that shows nothing doesn't make the others older.
        witnesses = [witness for witness in witnesses if any(witness.observed)]
        visited = dict.fromkeys(
            place.folder
            for conversation in conversations
            for place in conversation.places
            if any(folders.inside(place.folder, top) for top in tops)
        )
        repository = Repository(project.path, list(visited)[:_MOST_FOLDERS])
        lessons = gathering.gather(witnesses, _as_quotes(wishes), repository, self._files, choices)
        return json.loads(
            json.dumps([{path: _state_of(path) for path in sorted(repository.looked_at)}, lessons])
        )


def witnesses_among(conversations: list[Conversation]) -> list[Conversation]:
    """Those of a project's conversations that its lessons are gathered from. They come newest first."""
    people = [one for one in conversations if not one.automated]
    robots = [one for one in conversations if one.automated]
    return people[:LATEST_CONVERSATIONS] + robots[:_LATEST_ROBOTS]


def _if_current(cached: Any) -> tuple[Lesson, ...] | None:
    """None if a file that they depend on has changed, or if the cache is damaged."""
    try:
        states, stored = cached
        if all(_state_of(path) == state for path, state in states.items()):
            return tuple(map(Lesson.from_stored, stored))
    except (TypeError, ValueError, AttributeError):
        pass
    return None


def _state_of(path: str) -> str:
    if not folders.answers(path):
        return ""
    return "folder" if os.path.isdir(path) else stamp(path)


def _as_quotes(memories: list[StoredMemory]) -> list[Remembered]:
    quotes = []
    for memory in memories:
        text = opening(
            prose(memory.text.strip().partition("\n\n")[0]) or memory.description, _MEMORY_CHARACTERS
        )
        if text:
            quotes.append(Remembered(memory.agent, Quote(text, memory.agent, memory.time)))
    return quotes
