"""Everything that can be recognised: the projects found, with the owner's notes laid over them.

``EntityBuilder.build`` lists the steps.
"""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from byheart.archive.store import Archive
from byheart.locations import Locations, digest
from byheart.model import Document, Entity, Pin, Place, Problem, Verdict
from byheart.notes import excerpts, overrides
from byheart.notes.catalogue import PlacedNote
from byheart.notes.note_files import Note
from byheart.parse_cache import ParseCache
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.verdicts import Boundaries
from byheart.projects import activity, inference
from byheart.projects.inference import EntityRecords
from byheart.projects.profile import Profiler
from byheart.projects.restrictions import HeldBack, Restrictions, Spread, may_show_on
from byheart.projects.sites import Sites
from byheart.projects.survey import Survey, Surveys
from byheart.settings import Settings

_SURVEYED_FOLDERS = 3


class Knowledge(NamedTuple):
    """All that a refresh has learned, from which the index and the manifests are made."""

    entities: list[Entity]
    pins: list[Pin]
    verdicts: list[Verdict]
    held_back: list[HeldBack]
    spread: list[Spread]
    boundaries: Boundaries
    documents: list[Document]
    notes: list[PlacedNote]
    problems: list[Problem]  # in the notes

    def entity_with_uid(self, uid: str) -> Entity | None:
        """The entity that the index holds under ``uid``; None if only the library knows it."""
        return next((entity for entity in self.entities if digest(entity.id) == uid), None)

    def notes_only_on(self, entity: Entity | None, notes_folder: str) -> list[Note]:
        """The notes in the folder that are about the entity, and no namesake. Each outranks those before it."""
        if not entity:
            return []
        about = (note for note, subjects in self.notes if subjects == [entity.id])
        return [note for note in about if note.file.startswith(notes_folder + os.sep)]


class EntityBuilder:
    def __init__(
        self,
        archive: Archive,
        locations: Locations,
        settings: Settings,
        forgotten: Forgotten,
        sites: Sites,
        is_excluded: Callable[[Place], bool],
    ) -> None:
        self._archive = archive
        self._locations = locations
        self._settings = settings
        self._forgotten = forgotten
        self._sites = sites
        self._is_excluded = is_excluded
        self._surveys = Surveys(archive, sites, forgotten)

    def build(self, agent_names: dict[str, str]) -> Knowledge:
        """Learn the entities from the archive, the folders and the notes. Raises ``DamagedDigest``."""
        projects, records = inference.infer_projects(
            self._archive, self._sites, self._surveys, self._forgotten, self._is_excluded
        )

        problems: list[Problem] = []
        noted = overrides.apply(projects, self._locations, self._settings, self._forgotten, problems)
        for part_id, whole_id in noted.merged.items():
            records.merge(part_id, whole_id)

        restrictions = Restrictions(self._settings, self._sites, self._archive, self._locations)
        entities = restrictions.decide(
            noted.entities, noted.notes, records.all_conversations, records.all_memories
        )

        descriptions = ParseCache(self._locations, "descriptions")
        profiler = Profiler(self._archive, agent_names, descriptions)
        entities = [self._profile(entity, records, restrictions, profiler) for entity in entities]
        descriptions.save()
        entities = [activity.with_status(entity) for entity in entities]

        pins, note_documents = excerpts.collect(noted.notes, entities)
        return Knowledge(
            entities=entities,
            pins=pins,
            verdicts=restrictions.verdicts(entities, records.conversations),
            held_back=restrictions.held_back(entities, records.conversations),
            spread=restrictions.spread,
            boundaries=restrictions.boundaries,
            documents=note_documents + list(_memory_documents(records, restrictions)),
            notes=noted.notes,
            problems=problems,
        )

    def _profile(
        self, entity: Entity, records: EntityRecords, restrictions: Restrictions, profiler: Profiler
    ) -> Entity:
        """Add what the entity's folder says, and what those of its records do that may show on its card."""
        conversations = [
            conversation
            for conversation in records.conversations.get(entity.id, [])
            if may_show_on(entity, restrictions.ruling_on(conversation).scope) and not conversation.automated
        ]
        shown_ids = {conversation.id for conversation in conversations}
        conversations = [one for one in conversations if one.continued_by not in shown_ids]
        conversations.reverse()  # those whose times are set aside stay in the order of these
        conversations.sort(key=lambda conversation: -conversation.ended)
        memories = [
            memory
            for memory in records.memories.get(entity.id, [])
            if may_show_on(entity, restrictions.scope_of_memory(memory))
        ]
        if not (conversations or memories or entity.path):
            return entity
        survey = self._survey_of(entity).without_future_times()
        entity = profiler.complete(entity, survey, conversations, memories)
        return activity.with_activity(entity, survey, conversations, memories)

    def _survey_of(self, entity: Entity) -> Survey:
        """The survey of its first folder that has files to go by. In a bare layout, only worktrees have any."""
        candidates = [entity.path] + [folder for folder in entity.folders if self._sites.exists(folder)]
        for folder in candidates[:_SURVEYED_FOLDERS]:
            survey = self._surveys.of(folder)
            if survey.files:
                return survey
        return self._surveys.of(entity.path)


def _memory_documents(records: EntityRecords, restrictions: Restrictions) -> Iterator[Document]:
    """The agents' memory files as documents for search, each with who may see it."""
    for entity_id, memories in records.memories.items():
        for memory in memories:
            scope = restrictions.scope_of_memory(memory)
            if scope is None:
                continue
            text = memory.text
            if memory.description not in text:
                text = f"{memory.description}\n{text}"
            yield Document(
                "memory", memory.agent, memory.file, entity_id, memory.time, text, scope.level, scope.group
            )
