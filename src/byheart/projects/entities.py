"""Everything that can be recognised: the projects found, with the owner's notes laid over them.

``learn`` lists the steps.
"""

import os
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from byheart.archive.conversations import load as load_conversations
from byheart.errors import ByheartError
from byheart.locations import digest
from byheart.model import Document, Entity, Pin, Problem, StoredMemory, Verdict
from byheart.notes import excerpts, overrides
from byheart.notes.catalogue import PlacedNote
from byheart.notes.lesson_choices import made_in
from byheart.notes.note_files import Note
from byheart.notes.overrides import Noted
from byheart.parse_cache import ParseCache
from byheart.privacy.verdicts import UNRESTRICTED, Boundaries
from byheart.projects import reworking
from byheart.projects.changes import Changes
from byheart.projects.describing import Material, Sources, describing
from byheart.projects.inference import EntityRecords, ProjectFinder
from byheart.projects.packages import Package
from byheart.projects.restrictions import HeldBack, Restrictions, Spread, may_show_on
from byheart.projects.reworking import Whole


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
    packages: list[Package]
    choices: list[Note]  # among lessons
    notes_on_parts: set[str]  # the files that came with a merged entity

    def entity_with_uid(self, uid: str) -> Entity | None:
        """The entity that the index holds under ``uid``; None if only the library knows it.

        Raises ``ByheartError`` for a package, which can't be changed apart from its project.
        """
        for package in self.packages:
            if digest(package.entity.id) == uid:
                name, project = package.entity.name, package.entity.part_of
                raise ByheartError(f"{name} is a package of {project}. Name the project instead.")
        return next((entity for entity in self.entities if digest(entity.id) == uid), None)

    def notes_only_on(self, entity: Entity | None, notes_folder: str) -> list[Note]:
        """The notes in the folder that are about the entity, and no namesake. Each outranks those before it."""
        if not entity:
            return []
        about = (note for note, subjects in self.notes if subjects == [entity.id])
        return [note for note in about if note.file.startswith(notes_folder + os.sep)]


def learn(sources: Sources) -> Knowledge:
    """Learn the entities from the archive, the folders and the notes. Raises ``DamagedDigest``."""
    archive, locations, settings = sources.archive, sources.locations, sources.settings
    answers = ParseCache(locations, "changes")
    all_conversations = load_conversations(archive)
    changes = Changes(archive, answers, all_conversations, sources.changed_ids, locations.user_home)
    finder = ProjectFinder(archive, sources.sites, sources.surveys, sources.forgotten, changes)
    projects, records, arrangement = finder.find(all_conversations, sources.is_excluded)
    answers.save()

    problems: list[Problem] = []
    noted = overrides.apply(projects, locations, settings, sources.forgotten, problems)
    for part_id, whole_id in noted.merged.items():
        records.merge(part_id, whole_id)
    entities = _without_false_projects(noted, records, settings.boundaries())

    restrictions = Restrictions(settings, sources.sites, archive, locations)
    restricted_notes = partial(excerpts.restricted_notes, noted.notes)
    entities = restrictions.decide(
        entities, restricted_notes, records.all_conversations, records.all_memories
    )

    materials = [
        Material(entity, _shown_memories(entity, records, restrictions), made_in(entity, noted.choices))
        for entity in entities
    ]
    with describing(sources, restrictions, changes, entities) as describer:
        describer.prepare(entities, records.conversations)
        described = [
            describer.describe(one, records.conversations.get(one.entity.id, [])) for one in materials
        ]
    entities = [one.entity for one in described]
    held_back = restrictions.held_back(entities, records.conversations)
    whole = Whole(
        arrangement,
        restrictions.grounds,
        records.merges,
        held_back=sorted(held.conversation.id for held in held_back),
        entities=len(entities),
    )
    reworking.leave(sources.carryover, whole, materials, [one.sketch for one in described])

    pins, note_documents = excerpts.collect(noted.notes, entities)
    return Knowledge(
        entities=entities,
        pins=pins,
        verdicts=restrictions.verdicts(entities, records.conversations),
        held_back=held_back,
        spread=restrictions.spread,
        boundaries=restrictions.boundaries,
        documents=note_documents + list(_memory_documents(records, restrictions)),
        notes=noted.notes,
        problems=problems,
        packages=[package for one in described for package in one.packages],
        choices=noted.choices,
        notes_on_parts=noted.notes_on_parts,
    )


def _without_false_projects(noted: Noted, records: EntityRecords, boundaries: Boundaries) -> list[Entity]:
    """Drop the chats' folders, and the folders where conversations only began.

    This waits for the notes: one of them may be all that keeps the work in such a folder private.
    """
    noted_ids = {subject for _, subjects in noted.notes for subject in subjects}
    noted_ids.update(noted.merged.values())
    kept = []
    for entity in noted.entities:
        is_false = entity.id in records.chat_folders
        if entity.id in records.starting_points:
            is_false = is_false or boundaries.scope_of(entity.folders) == UNRESTRICTED
        if is_false and entity.id not in noted_ids and not entity.visibility:
            records.merge(entity.id, "")
        else:
            kept.append(entity)
    return kept


def _shown_memories(entity: Entity, records: EntityRecords, restrictions: Restrictions) -> list[StoredMemory]:
    memories = records.memories.get(entity.id, [])
    return [memory for memory in memories if may_show_on(entity, restrictions.scope_of_memory(memory))]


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
