"""What one entity's card is made from: its description, threads, lessons and packages.

Each depends on that entity's own records alone, so it can be made again without the others.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import NamedTuple

from byheart import folders
from byheart.archive.carryover import Carryover
from byheart.archive.store import Archive
from byheart.lessons import store as lesson_store
from byheart.lessons.store import Observations
from byheart.locations import Locations
from byheart.model import Conversation, Entity, Place, StoredMemory, Thread
from byheart.parse_cache import Memo
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.projects import activity
from byheart.projects.changes import Changes
from byheart.projects.lessons import ProjectLessons, witnesses_among
from byheart.projects.outline import outline
from byheart.projects.packages import Package, PackageFinder
from byheart.projects.profile import Profiler
from byheart.projects.quoting import CommitFilter
from byheart.projects.restrictions import Restrictions, may_show_on
from byheart.projects.sites import Sites
from byheart.projects.sketches import Sketch, sketch_of
from byheart.projects.survey import Survey, Surveys
from byheart.projects.threads import MainThreads, ThreadFinder
from byheart.settings import Settings
from byheart.text.spelling import name_key

# The kinds of the carryover's records. Their names are the entities' ids.
MATERIAL = "material"
MEMO = "memo"

_SURVEYED_FOLDERS = 3


class Sources(NamedTuple):
    """What one refresh learns the projects from."""

    archive: Archive
    locations: Locations
    carryover: Carryover
    settings: Settings
    forgotten: Forgotten
    sites: Sites
    surveys: Surveys
    is_excluded: Callable[[Place], bool]
    agent_names: dict[str, str]
    instruction_files: dict[str, tuple[str, ...]]  # by agent
    changed_ids: Collection[int]  # of the conversations whose digests it has made anew


class Material(NamedTuple):
    """All that an entity is described from, but its conversations and its folder."""

    entity: Entity  # with its names, folders, level and notes
    memories: list[StoredMemory]  # that may show on its card
    choices: dict[str, str]  # the owner's, by lesson


class Described(NamedTuple):
    entity: Entity
    packages: list[Package]
    sketch: Sketch


@contextmanager
def describing(
    sources: Sources, restrictions: Restrictions, changes: Changes, entities: list[Entity]
) -> Iterator["Describer"]:
    """``entities`` are all that there are. Only their names are used, which no package may take."""
    with lesson_store.updating(sources.locations, sources.archive, sources.changed_ids) as observations:
        yield Describer(sources, restrictions, changes, observations, entities)


class Describer:
    def __init__(
        self,
        sources: Sources,
        restrictions: Restrictions,
        changes: Changes,
        observations: Observations,
        entities: list[Entity],
    ) -> None:
        self._sources = sources
        self._restrictions = restrictions
        self._observations = observations
        self._entities = entities
        self._package_finder = PackageFinder(sources.sites, changes)
        self._thread_finder = ThreadFinder(sources.archive, sources.forgotten)

    def prepare(self, entities: list[Entity], own: dict[str, list[Conversation]]) -> None:
        """Read the changed conversations of all these for lessons at once, which keeps a second core busy."""
        witnesses = []
        for entity in entities:
            conversations = own.get(entity.id, [])
            if entity.folders and any(one.id in self._sources.changed_ids for one in conversations):
                visible = self._visible(entity, conversations)
                witnesses += witnesses_among(_somebodys_work(visible) + _robots(visible))
        self._observations.prepare(witnesses)

    def _visible(self, entity: Entity, conversations: list[Conversation]) -> list[Conversation]:
        return [one for one in conversations if may_show_on(entity, self._restrictions.ruling_on(one).scope)]

    def describe(self, material: Material, own: list[Conversation]) -> Described:
        """``own`` are all the entity's conversations, whoever may see them. Raises ``DamagedDigest``."""
        sources = self._sources
        entity = material.entity
        visible = self._visible(entity, own)
        hidden = [one for one in own if not may_show_on(entity, self._restrictions.ruling_on(one).scope)]
        allowed = CommitFilter.beside(entity.path, self._restrictions.boundaries, hidden)
        shown = _somebodys_work(visible)
        with sources.carryover.memo(MEMO, entity.id) as memo:
            entity = self._profiled(material, shown, allowed, memo)
            packages = self._packages(entity, shown, allowed, memo) if entity.path else []
            lessons = ProjectLessons(self._observations, memo, sources.changed_ids, sources.instruction_files)
            found = lessons.of(entity, shown + _robots(visible), material.memories, material.choices)
        entity = activity.with_status(entity._replace(lessons=found))
        return Described(entity, packages, sketch_of(entity, shown, sources.sites, sources.surveys))

    def _profiled(
        self, material: Material, conversations: list[Conversation], allowed: CommitFilter, memo: Memo
    ) -> Entity:
        """Add what the entity's folder says, and what those of its records do that may show on its card."""
        entity, memories, _ = material
        if not (conversations or memories or entity.path):
            return entity
        survey = self._survey_of(entity).without_future_times()
        survey = survey._replace(commits=tuple(one for one in survey.commits if allowed.admits(one.time)))
        entity = entity._replace(threads=self._threads(entity, conversations, allowed, memo))
        entity = self._profiler(memo).complete(entity, survey, conversations, memories)
        if not entity.summary and entity.folders:
            entity = entity._replace(summary=outline(entity, partial(self._may_name, entity)))
        return activity.with_activity(entity, survey, conversations, memories)

    def _threads(
        self, project: Entity, conversations: list[Conversation], allowed: CommitFilter, memo: Memo
    ) -> tuple[Thread, ...]:
        return MainThreads(self._thread_finder, memo, self._sources.changed_ids).of(
            project, conversations, allowed
        )

    def _profiler(self, memo: Memo) -> Profiler:
        return Profiler(self._sources.archive, self._sources.agent_names, memo)

    def _may_name(self, project: Entity, path: str) -> bool:
        """Whether a path in a project's folder may show on its card."""
        return self._may_show(project, path) and redact(path, self._sources.forgotten) == path

    def _may_show(self, project: Entity, folder: str) -> bool:
        return may_show_on(project, self._restrictions.scope_of_folder(folder))

    def _survey_of(self, entity: Entity) -> Survey:
        """The survey of its first folder that has files to go by. In a bare layout, only worktrees have any."""
        sites, surveys = self._sources.sites, self._sources.surveys
        candidates = [entity.path] + [folder for folder in entity.folders if sites.exists(folder)]
        for folder in candidates[:_SURVEYED_FOLDERS]:
            if folder in entity.subfolders and not self._may_show(entity, folder):
                continue
            survey = surveys.of(folder)
            if survey.files:
                return survey
        return surveys.of(entity.path)

    @cached_property
    def _taken_names(self) -> set[str]:
        return {name_key(name) for entity in self._entities for name in (entity.name, *entity.aliases)}

    def _packages(
        self, project: Entity, shown: list[Conversation], allowed: CommitFilter, memo: Memo
    ) -> list[Package]:
        packages = []
        for path, conversations in sorted(self._package_finder.find(project, shown, memo).items()):
            folder = f"{project.path}/{path}"
            is_forgotten = redact(path, self._sources.forgotten) != path
            is_taken = name_key(folders.name(folder)) in self._taken_names
            if is_forgotten or is_taken or not self._may_show(project, folder):
                continue
            entity = self._package(project, folder, conversations, memo)
            threads = self._threads(project, conversations, allowed, memo)
            entity = entity._replace(threads=_in_package(threads, path))
            copies = [f"{top}/{path}" for top in project.tops()]
            packages.append(Package(entity, project.id, copies, [one.id for one in conversations]))
        return packages

    def _package(self, project: Entity, folder: str, conversations: list[Conversation], memo: Memo) -> Entity:
        survey = self._sources.surveys.of_package(folder, memo)._replace(branch=project.branch)
        entity = Entity(
            id=f"package {folder}",
            name=folders.name(folder),
            type="package",
            aliases=tuple(name for name in survey.names if name_key(name) not in self._taken_names),
            visibility=project.visibility,
            group=project.group,
            path=folder,
            muted=project.muted,
            part_of=project.name,
        )
        entity = self._profiler(memo).complete(entity, survey, conversations, [])
        entity = activity.with_activity(entity, survey, conversations, [])
        return activity.with_status(entity) if conversations else entity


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


def _somebodys_work(conversations: list[Conversation]) -> list[Conversation]:
    """Without robots, and those that another has all of. Newest first."""
    conversations = [conversation for conversation in conversations if not conversation.automated]
    shown_ids = {conversation.id for conversation in conversations}
    conversations = [one for one in conversations if one.continued_by not in shown_ids]
    conversations.reverse()  # those whose times are set aside stay in the order of these
    conversations.sort(key=lambda conversation: -conversation.ended)
    return conversations


def _robots(conversations: list[Conversation]) -> list[Conversation]:
    """Those in which no person took part, newest first. They are nobody's work, but their commands fail like any others."""
    robots = [conversation for conversation in conversations if conversation.automated]
    return sorted(robots, key=lambda conversation: -conversation.ended)
