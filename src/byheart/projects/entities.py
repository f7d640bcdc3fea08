"""Everything that can be recognised: the projects found, and the owner's notes laid over them."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

from byheart import folders
from byheart.archive import agent_files, conversations
from byheart.archive.store import Archive
from byheart.knowledge import digests
from byheart.locations import Locations, digest
from byheart.model import (
    ACTIVE_DAYS,
    Conversation,
    Document,
    Entity,
    Episode,
    Pin,
    Place,
    Problem,
    StoredMemory,
    Verdict,
    day,
)
from byheart.notes import overrides
from byheart.notes.note_files import Note
from byheart.privacy import verdicts, visibility
from byheart.privacy.boundaries import Boundaries, RestrictedProject
from byheart.privacy.forgotten import Forgotten
from byheart.projects import grouping
from byheart.projects.grouping import Project
from byheart.projects.profile import Profiler, lies_in_archive_folder
from byheart.projects.sites import Sites
from byheart.projects.survey import Surveys
from byheart.settings import Settings
from byheart.text.spelling import name_key

# A missing folder may be on a disk that isn't mounted, so that alone archives nothing.
ARCHIVED_DAYS = 365
_DAY = 86_400_000
_MAX_ALIASES = 16


class Knowledge(NamedTuple):
    entities: list[Entity]
    pins: list[Pin]
    verdicts: list[Verdict]
    boundaries: Boundaries
    documents: list[Document]
    notes: list[tuple[Note, list[str]]]  # each with the ids of what it is about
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
        self._archive, self._locations, self._settings = archive, locations, settings
        self._sites, self._marks, self._is_excluded = sites, sites.landmarks, is_excluded
        self._forgotten = forgotten
        self._surveys = Surveys(archive, sites, forgotten)
        self._talks: dict[str, list[Conversation]] = {}
        self._memories: dict[str, list[StoredMemory]] = {}
        self._restricted: dict[str, Entity] = {}
        self._admitted: dict[tuple[str, str], bool] = {}

    def build(self, agent_names: dict[str, str]) -> Knowledge:
        problems: list[Problem] = []
        inferred = self._infer()
        entities, pins, documents, merged, notes = overrides.apply(
            inferred, self._locations, self._settings, self._forgotten, problems
        )
        for part, whole in merged.items():
            self._talks.setdefault(whole, []).extend(self._talks.pop(part, ()))
            self._memories.setdefault(whole, []).extend(self._memories.pop(part, ()))
        entities = [self._restrict(entity) for entity in entities]
        self._restricted = {
            folder: entity
            for entity in entities
            if entity.visibility == visibility.PRIVATE or entity.group
            for folder in entity.folders
        }
        profiler = Profiler(self._archive, agent_names)
        entities = [_with_status(self._profile(entity, profiler)) for entity in entities]
        settings = self._settings
        restricted = sorted(
            RestrictedProject(folder, each.visibility, each.group)
            for folder, each in self._restricted.items()
        )
        boundaries = Boundaries(
            settings.exclude, settings.private, tuple(settings.isolate.items()), tuple(restricted)
        )
        edited = digests.edited_files(self._archive) if boundaries.restricts_anything() else {}
        documents += verdicts.memory_documents(
            self._memories,
            boundaries,
            hides_something=boundaries.restricts_anything()
            or any(each.visibility == visibility.PRIVATE for each in entities),
        )
        judged = verdicts.judge_conversations(self._talks, entities, boundaries, edited)
        return Knowledge(entities, pins, judged, boundaries, documents, notes, problems)

    def _infer(self) -> list[Entity]:
        talks = conversations.load(self._archive)
        current = agent_files.current_memories(self._archive)
        remembered = [memory for memory in current if memory.folder]
        places = [Place(memory.folder) for memory in remembered] + [
            place for talk in talks for place in talk.places
        ]
        # Folders that were imported before they were excluded stay in the archive, out of sight.
        allowed = {folder: not self._is_excluded(folder) for folder in {place.folder for place in places}}
        found = grouping.find(
            (place for place in places if allowed[place.folder]),
            self._sites,
            self._marks,
            self._forgotten,
            lambda root: self._surveys.of(root).first_commit,
        )
        owner = {folder: project.root for project in found for folder in project.visited}
        homes: dict[tuple[str, str], str | None] = {}
        for talk in sorted(talks, key=lambda talk: bool(talk.parent)):
            root = next((owner[place.folder] for place in talk.places if place.folder in owner), None)
            root = homes[talk.agent, talk.session_id] = homes.get((talk.agent, talk.parent)) or root
            if all(allowed[place.folder] for place in talk.places):
                self._talks.setdefault(root or "", []).append(talk)
        for memory in current:
            if allowed.get(memory.folder, True):
                self._memories.setdefault(owner.get(memory.folder, ""), []).append(memory)
        # A folder where nobody ever said a word, a daemon's for instance, is nobody's project.
        spoken_of = {root for root, own in self._talks.items() if any(talk.spoken for talk in own)}
        named = [
            self._identify(project)
            for project in found
            if project.root in spoken_of or project.root in self._memories
        ]
        return _without_borrowed_aliases(named)

    def _identify(self, project: Project) -> Entity:
        stated = [name for clone in (project.root, *project.clones) for name in self._surveys.of(clone).names]
        return Entity(
            id=project.root,
            name=project.name,
            aliases=(*stated, *project.other_names),
            first_commit=self._surveys.of(project.root).first_commit,
            visibility="",
            path=project.root,
            gone=not project.exists,
            folders=project.checkouts,
            remote=project.remote,
        )

    def _restrict(self, entity: Entity) -> Entity:
        """What ``config.toml`` keeps private or isolated stays so, whatever a note says."""
        restricts = self._settings.exclude or self._settings.private or self._settings.isolate
        private = any(
            folders.selects(self._settings.private, folder) or (restricts and folders.is_obscured(folder))
            for folder in entity.folders
        )
        groups = sorted({group for folder in entity.folders for group in self._settings.groups_of(folder)})
        if len(groups) > 1:
            groups = self._settings.groups_of(entity.path)[:1] or groups
        level = visibility.PRIVATE if private else entity.visibility or visibility.TEAM
        return entity._replace(visibility=level, group=groups[0] if groups else "")

    def _admits(self, entity: Entity, folder: str) -> bool:
        """Whether work done in ``folder`` may show on the entity's card."""
        settings = self._settings
        if entity.visibility == visibility.PRIVATE or not (
            self._restricted or settings.private or settings.isolate or settings.exclude
        ):
            return True
        if (entity.group, folder) not in self._admitted:
            others = [
                self._restricted[outer] for outer in folders.lineage(folder) if outer in self._restricted
            ][:1]
            if folder in entity.folders:
                return True
            groups = [*settings.groups_of(folder), *(other.group for other in others if other.group)]
            self._admitted[entity.group, folder] = not (
                any(other.visibility == visibility.PRIVATE for other in others)
                or folders.selects((*settings.private, *settings.exclude), folder)
                or folders.is_obscured(folder)
                or (groups and entity.group not in groups)
            )
        return self._admitted[entity.group, folder]

    def _profile(self, entity: Entity, profiler: Profiler) -> Entity:
        talks = sorted(self._talks.get(entity.id, ()), key=lambda talk: -talk.ended)
        strayed = {
            (talk.agent, talk.parent or talk.session_id)
            for talk in talks
            if not all(self._admits(entity, place.folder) for place in talk.places)
        }
        talks = [talk for talk in talks if (talk.agent, talk.parent or talk.session_id) not in strayed]
        remembered = [each for each in self._memories.get(entity.id, ()) if self._admits(entity, each.folder)]
        if not (talks or remembered or entity.path):
            return entity

        def may_show(episode: Episode) -> bool:
            return all(self._admits(entity, folders.parent(folders.normal(file))) for file in episode.files)

        # In a bare repository's layout only the worktrees have files.
        tops = [entity.path, *(folder for folder in entity.folders if self._sites.exists(folder))][:3]
        survey = next(
            (each for each in map(self._surveys.of, tops) if each.files), self._surveys.of(entity.path)
        )
        worked = [talk.worked for talk in talks if talk.worked > 1] or [talk.ended for talk in talks]
        touched = [*worked, *(commit.time for commit in survey.commits[:1])]
        began = [talk.started for talk in talks if talk.started] or [memory.time for memory in remembered]
        return profiler.complete(entity, survey, talks, remembered, may_show)._replace(
            agents=tuple(
                dict.fromkeys([*(talk.agent for talk in talks), *(each.agent for each in remembered)])
            ),
            conversations=sum(not talk.parent for talk in talks),
            last_touched=max(entity.last_touched, *(touched or began), 0),
            valid_from=entity.valid_from or day(min(began, default=0)),
            gone=not os.path.isdir(entity.path),
        )


def _without_borrowed_aliases(entities: list[Entity]) -> list[Entity]:
    """A project copied from another often keeps its package name and README title."""
    names = {name_key(entity.name) for entity in entities}
    cleaned = []
    for entity in entities:
        own = name_key(entity.name)
        aliases = {
            alias.casefold(): alias
            for alias in reversed(entity.aliases)
            if (key := name_key(alias)) and (key == own or key not in names) and alias != entity.name
        }
        cleaned.append(entity._replace(aliases=tuple(reversed(aliases.values()))[:_MAX_ALIASES]))
    return cleaned


def _with_status(entity: Entity) -> Entity:
    now = time.time() * 1000
    idle_days = (now - entity.last_touched) / _DAY
    if entity.valid_to and entity.valid_to <= day(int(now)):
        status = "archived"
    elif entity.status:
        status = entity.status
    elif idle_days <= ACTIVE_DAYS:
        status = "active"
    elif lies_in_archive_folder(entity.path) or (
        entity.gone and entity.last_touched and idle_days > ARCHIVED_DAYS
    ):
        status = "archived"
    else:
        status = "dormant"
    valid_to = entity.valid_to or (day(entity.last_touched) if status == "archived" else "")
    valid_from = min(entity.valid_from, valid_to) if valid_to else entity.valid_from
    return entity._replace(status=status, valid_from=valid_from, valid_to=valid_to)
