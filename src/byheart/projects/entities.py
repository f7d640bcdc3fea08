"""Everything that can be recognised: the projects found, with the owner's notes laid over them.

``EntityBuilder.build`` lists the steps.
"""

import os
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple

from byheart import folders
from byheart.archive.conversations import load as load_conversations
from byheart.archive.store import Archive
from byheart.errors import ByheartError
from byheart.lessons import store as lesson_store
from byheart.locations import Locations, digest
from byheart.model import Conversation, Document, Entity, Pin, Place, Problem, StoredMemory, Thread, Verdict
from byheart.notes import excerpts, lesson_choices, overrides
from byheart.notes.catalogue import PlacedNote
from byheart.notes.note_files import Note
from byheart.notes.overrides import Noted
from byheart.parse_cache import ParseCache
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.privacy.verdicts import UNRESTRICTED, Boundaries
from byheart.projects import activity
from byheart.projects.changes import Changes
from byheart.projects.inference import EntityRecords, ProjectFinder
from byheart.projects.lessons import ProjectLessons
from byheart.projects.outline import outline
from byheart.projects.packages import Package, PackageFinder
from byheart.projects.profile import Profiler
from byheart.projects.quoting import CommitFilter
from byheart.projects.restrictions import HeldBack, Restrictions, Spread, may_show_on
from byheart.projects.sites import Sites
from byheart.projects.survey import Survey, Surveys
from byheart.projects.threads import MainThreads, ThreadFinder
from byheart.settings import Settings
from byheart.text.spelling import name_key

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
        self._surveys = Surveys(archive, sites, forgotten, settings.boundaries())

    def build(
        self,
        agent_names: dict[str, str],
        changed_ids: Collection[int],
        instruction_files: dict[str, tuple[str, ...]],
    ) -> Knowledge:
        """Learn the entities from the archive, the folders and the notes. Raises ``DamagedDigest``.

        ``changed_ids`` are the conversations whose digests this refresh has made anew.
        """
        answers = ParseCache(self._locations, "changes")
        all_conversations = load_conversations(self._archive)
        changes = Changes(self._archive, answers, all_conversations, self._locations.user_home)
        finder = ProjectFinder(self._archive, self._sites, self._surveys, self._forgotten, changes)
        projects, records = finder.find(all_conversations, self._is_excluded)

        problems: list[Problem] = []
        noted = overrides.apply(projects, self._locations, self._settings, self._forgotten, problems)
        for part_id, whole_id in noted.merged.items():
            records.merge(part_id, whole_id)
        entities = self._without_false_projects(noted, records)

        restrictions = Restrictions(self._settings, self._sites, self._archive, self._locations)
        entities = restrictions.decide(entities, noted.notes, records.all_conversations, records.all_memories)

        descriptions = ParseCache(self._locations, "descriptions")
        found_threads = ParseCache(self._locations, "threads")
        threads = MainThreads(ThreadFinder(self._archive, self._forgotten), found_threads, changed_ids)
        profiler = Profiler(self._archive, agent_names, descriptions)
        entities = [self._profile(entity, records, restrictions, profiler, threads) for entity in entities]
        packages = self._packages(
            entities, records, restrictions, profiler, PackageFinder(self._sites, changes), threads
        )
        entities = self._with_lessons(
            entities, records, restrictions, noted.choices, changed_ids, instruction_files
        )
        descriptions.save()
        found_threads.save()
        answers.save()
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
            packages=packages,
            choices=noted.choices,
            notes_on_parts=noted.notes_on_parts,
        )

    def _without_false_projects(self, noted: Noted, records: EntityRecords) -> list[Entity]:
        """Drop the chats' folders, and the folders where conversations only began.

        This waits for the notes: one of them may be all that keeps the work in such a folder private.
        """
        noted_ids = {subject for _, subjects in noted.notes for subject in subjects}
        noted_ids.update(noted.merged.values())
        boundaries = self._settings.boundaries()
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

    def _profile(
        self,
        entity: Entity,
        records: EntityRecords,
        restrictions: Restrictions,
        profiler: Profiler,
        threads: MainThreads,
    ) -> Entity:
        """Add what the entity's folder says, and what those of its records do that may show on its card."""
        conversations = _shown_conversations(entity, records, restrictions)
        memories = _shown_memories(entity, records, restrictions)
        if not (conversations or memories or entity.path):
            return entity
        survey = self._survey_of(entity, restrictions).without_future_times()
        allowed = _commit_filter(entity, records, restrictions)
        survey = survey._replace(commits=tuple(one for one in survey.commits if allowed.admits(one.time)))
        entity = entity._replace(threads=threads.of(entity, conversations, allowed))
        entity = profiler.complete(entity, survey, conversations, memories)
        if not entity.summary and entity.folders:
            entity = entity._replace(summary=outline(entity, partial(self._may_name, entity, restrictions)))
        return activity.with_activity(entity, survey, conversations, memories)

    def _with_lessons(
        self,
        entities: list[Entity],
        records: EntityRecords,
        restrictions: Restrictions,
        choices: list[Note],
        changed_ids: Collection[int],
        instruction_files: dict[str, tuple[str, ...]],
    ) -> list[Entity]:
        cache = ParseCache(self._locations, "lessons")
        taught = []
        with lesson_store.updating(self._locations, self._archive, changed_ids) as observations:
            lessons = ProjectLessons(observations, cache, changed_ids, instruction_files)
            for entity in entities:
                conversations = _shown_conversations(entity, records, restrictions)
                conversations += _robots(entity, records, restrictions)
                memories = _shown_memories(entity, records, restrictions)
                found = lessons.of(entity, conversations, memories, lesson_choices.made_in(entity, choices))
                taught.append(entity._replace(lessons=found))
        cache.save()
        return taught

    def _may_name(self, project: Entity, restrictions: Restrictions, path: str) -> bool:
        """Whether a path in a project's folder may show on its card."""
        return (
            may_show_on(project, restrictions.scope_of_folder(path)) and redact(path, self._forgotten) == path
        )

    def _packages(
        self,
        entities: list[Entity],
        records: EntityRecords,
        restrictions: Restrictions,
        profiler: Profiler,
        finder: PackageFinder,
        threads: MainThreads,
    ) -> list[Package]:
        taken = {name_key(name) for entity in entities for name in (entity.name, *entity.aliases)}
        packages = []
        for project in entities:
            shown = _shown_conversations(project, records, restrictions) if project.path else []
            work = finder.find(project, shown)
            if not work:
                continue
            allowed = _commit_filter(project, records, restrictions)
            for path, conversations in sorted(work.items()):
                folder = f"{project.path}/{path}"
                is_shown = may_show_on(project, restrictions.scope_of_folder(folder))
                is_forgotten = redact(path, self._forgotten) != path
                if not is_shown or is_forgotten or name_key(folders.name(folder)) in taken:
                    continue
                entity = self._package(project, folder, conversations, profiler, taken)
                found = threads.of(project, conversations, allowed)
                entity = entity._replace(threads=_in_package(found, path))
                copies = [f"{top}/{path}" for top in project.tops()]
                packages.append(Package(entity, project.id, copies, [one.id for one in conversations]))
        return packages

    def _package(
        self,
        project: Entity,
        folder: str,
        conversations: list[Conversation],
        profiler: Profiler,
        taken: set[str],
    ) -> Entity:
        survey = self._surveys.of_package(folder, profiler.parsed)._replace(branch=project.branch)
        entity = Entity(
            id=f"package {folder}",
            name=folders.name(folder),
            type="package",
            aliases=tuple(name for name in survey.names if name_key(name) not in taken),
            visibility=project.visibility,
            group=project.group,
            path=folder,
            muted=project.muted,
            part_of=project.name,
        )
        entity = profiler.complete(entity, survey, conversations, [])
        entity = activity.with_activity(entity, survey, conversations, [])
        return activity.with_status(entity) if conversations else entity

    def _survey_of(self, entity: Entity, restrictions: Restrictions) -> Survey:
        """The survey of its first folder that has files to go by. In a bare layout, only worktrees have any."""
        candidates = [entity.path] + [folder for folder in entity.folders if self._sites.exists(folder)]
        for folder in candidates[:_SURVEYED_FOLDERS]:
            if folder in entity.subfolders and not may_show_on(entity, restrictions.scope_of_folder(folder)):
                continue
            survey = self._surveys.of(folder)
            if survey.files:
                return survey
        return self._surveys.of(entity.path)


def _commit_filter(project: Entity, records: EntityRecords, restrictions: Restrictions) -> CommitFilter:
    own = records.conversations.get(project.id, [])
    hidden = [one for one in own if not may_show_on(project, restrictions.ruling_on(one).scope)]
    return CommitFilter.beside(project.path, restrictions.boundaries, hidden)


def _in_package(threads: tuple[Thread, ...], path: str) -> tuple[Thread, ...]:
    """A conversation that worked on a package may have done other things too."""
    return (
        tuple(
            thread
            for thread in threads
            if not thread.files or any(file.startswith(f"{path}/") for file in thread.files)
        )
        or threads
    )


def _shown_conversations(
    entity: Entity, records: EntityRecords, restrictions: Restrictions
) -> list[Conversation]:
    """Those that are somebody's work and may show on the entity's card, newest first."""
    conversations = [
        conversation
        for conversation in records.conversations.get(entity.id, [])
        if may_show_on(entity, restrictions.ruling_on(conversation).scope) and not conversation.automated
    ]
    shown_ids = {conversation.id for conversation in conversations}
    conversations = [one for one in conversations if one.continued_by not in shown_ids]
    conversations.reverse()  # those whose times are set aside stay in the order of these
    conversations.sort(key=lambda conversation: -conversation.ended)
    return conversations


def _robots(entity: Entity, records: EntityRecords, restrictions: Restrictions) -> list[Conversation]:
    """Those in which no person took part, newest first. They are nobody's work, but their commands fail like any others."""
    robots = [
        conversation
        for conversation in records.conversations.get(entity.id, [])
        if conversation.automated and may_show_on(entity, restrictions.ruling_on(conversation).scope)
    ]
    return sorted(robots, key=lambda conversation: -conversation.ended)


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
