"""Everything that can be recognised: the projects found, with the owner's notes laid over them.

``EntityBuilder.build`` lists the steps.
"""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from byheart.archive.store import Archive
from byheart.knowledge import digests
from byheart.locations import Locations, digest
from byheart.model import Document, Entity, Pin, Problem, Verdict
from byheart.notes import overrides
from byheart.notes.catalogue import PlacedNote
from byheart.notes.note_files import Note
from byheart.parse_cache import ParseCache
from byheart.privacy import verdicts
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.verdicts import Boundaries
from byheart.projects import activity, inference
from byheart.projects.inference import EntityRecords
from byheart.projects.profile import Profiler
from byheart.projects.restrictions import Restrictions, restrict
from byheart.projects.sites import Sites
from byheart.projects.survey import Survey, Surveys
from byheart.settings import Settings

_SURVEYED_FOLDERS = 3


class Knowledge(NamedTuple):
    """All that a refresh has learned, from which the index and the manifests are made."""

    entities: list[Entity]
    pins: list[Pin]
    verdicts: list[Verdict]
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
        is_excluded: Callable[[str], bool],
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

        entities = [restrict(entity, self._settings) for entity in noted.entities]
        restrictions = Restrictions(entities, self._settings)

        descriptions = ParseCache(self._locations, "descriptions")
        profiler = Profiler(self._archive, agent_names, descriptions)
        entities = [self._profile(entity, records, restrictions, profiler) for entity in entities]
        descriptions.save()
        entities = [activity.with_status(entity) for entity in entities]

        boundaries = restrictions.boundaries
        edited_files = digests.edited_files(self._archive) if boundaries.restricts_anything() else {}
        memory_documents = verdicts.memory_documents(
            records.memories, boundaries, hides_something=restrictions.hides_something
        )
        return Knowledge(
            entities=entities,
            pins=noted.pins,
            verdicts=verdicts.judge_conversations(records.conversations, entities, boundaries, edited_files),
            boundaries=boundaries,
            documents=noted.documents + list(memory_documents),
            notes=noted.notes,
            problems=problems,
        )

    def _profile(
        self, entity: Entity, records: EntityRecords, restrictions: Restrictions, profiler: Profiler
    ) -> Entity:
        """Add what the entity's folder says, and what those of its records do that may show on its card."""
        conversations = records.conversations.get(entity.id, [])
        conversations = sorted(conversations, key=lambda conversation: -conversation.ended)
        conversations = restrictions.admitted_conversations(entity, conversations)
        memories = restrictions.admitted_memories(entity, records.memories.get(entity.id, []))
        if not (conversations or memories or entity.path):
            return entity
        survey = self._survey_of(entity)
        may_show = partial(restrictions.admits_episode, entity)
        entity = profiler.complete(entity, survey, conversations, memories, may_show)
        return activity.with_activity(entity, survey, conversations, memories)

    def _survey_of(self, entity: Entity) -> Survey:
        """The survey of its first folder that has files to go by. In a bare layout, only worktrees have any."""
        candidates = [entity.path] + [folder for folder in entity.folders if self._sites.exists(folder)]
        for folder in candidates[:_SURVEYED_FOLDERS]:
            survey = self._surveys.of(folder)
            if survey.files:
                return survey
        return self._surveys.of(entity.path)
