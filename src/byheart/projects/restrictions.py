"""The privacy decisions about projects: who may see each, and whose work may show on its card.

Who may see a conversation itself is decided in ``privacy.verdicts``, by the boundaries made here.
"""

from byheart import folders
from byheart.model import Conversation, Entity, Episode, StoredMemory
from byheart.privacy import visibility
from byheart.privacy.verdicts import Boundaries, RestrictedProject
from byheart.settings import Settings


def restrict(entity: Entity, settings: Settings) -> Entity:
    """Give an entity its level and group. What ``config.toml`` restricts stays so, whatever a note says."""
    if any(_is_private_folder(folder, settings) for folder in entity.folders):
        level = visibility.PRIVATE
    else:
        level = entity.visibility or visibility.TEAM
    return entity._replace(visibility=level, group=_group_of(entity, settings))


def _is_private_folder(folder: str, settings: Settings) -> bool:
    has_globs = bool(settings.exclude or settings.private or settings.isolate)
    if has_globs and folders.is_obscured(folder):
        return True  # no glob can tell, so in doubt it is private
    return folders.selects(settings.private, folder)


def _group_of(entity: Entity, settings: Settings) -> str:
    """The isolated group that an entity's folders are in. Between several, its main folder decides."""
    groups = {group for folder in entity.folders for group in settings.groups_of(folder)}
    if len(groups) > 1:
        main_groups = settings.groups_of(entity.path)
        if main_groups:
            return main_groups[0]
    return min(groups, default="")


class Restrictions:
    """Keeps work that was done in a restricted folder off the cards of entities that more can see."""

    def __init__(self, entities: list[Entity], settings: Settings) -> None:
        """The entities have been through ``restrict``."""
        self._settings = settings
        self._projects: dict[str, RestrictedProject] = {}  # by each of their folders
        for entity in entities:
            if entity.visibility == visibility.PRIVATE or entity.group:
                for folder in entity.folders:
                    self._projects[folder] = RestrictedProject(folder, entity.visibility, entity.group)
        projects = tuple(sorted(self._projects.values()))
        isolate = tuple(settings.isolate.items())
        self.boundaries = Boundaries(settings.exclude, settings.private, isolate, projects)
        self._restricts_folders = self.boundaries.restricts_anything()
        # An entity that only a note makes may be private, and has no folder.
        has_private_entity = any(entity.visibility == visibility.PRIVATE for entity in entities)
        self.hides_something = self._restricts_folders or has_private_entity
        self._admitted: dict[tuple[str, str], bool] = {}  # by group and folder

    def admitted_conversations(self, entity: Entity, conversations: list[Conversation]) -> list[Conversation]:
        """Those that may show on the entity's card. One stands or falls with its sub-agents'."""
        strayed = set()
        for conversation in conversations:
            if not all(self._admits(entity, place.folder) for place in conversation.places):
                strayed.add(_family(conversation))
        return [conversation for conversation in conversations if _family(conversation) not in strayed]

    def admitted_memories(self, entity: Entity, memories: list[StoredMemory]) -> list[StoredMemory]:
        return [memory for memory in memories if self._admits(entity, memory.folder)]

    def admits_episode(self, entity: Entity, episode: Episode) -> bool:
        """Whether every file that an episode edited is in a folder whose work may show on the card."""
        return all(self._admits(entity, folders.parent(folders.normal(file))) for file in episode.files)

    def _admits(self, entity: Entity, folder: str) -> bool:
        """Whether work done in ``folder`` may show on the entity's card."""
        if entity.visibility == visibility.PRIVATE or not self._restricts_folders:
            return True
        key = (entity.group, folder)
        if key not in self._admitted:
            if folder in entity.folders:
                return True
            self._admitted[key] = self._is_open_to(entity.group, folder)
        return self._admitted[key]

    def _is_open_to(self, group: str, folder: str) -> bool:
        """Whether a folder is neither private nor excluded, and in no isolated group or in this one."""
        settings = self._settings
        project = self._project_around(folder)
        if project and project.level == visibility.PRIVATE:
            return False
        if folders.is_obscured(folder) or folders.selects(settings.private + settings.exclude, folder):
            return False
        groups = set(settings.groups_of(folder))
        if project and project.group:
            groups.add(project.group)
        return not groups or group in groups

    def _project_around(self, folder: str) -> RestrictedProject | None:
        for outer in folders.lineage(folder):
            if outer in self._projects:
                return self._projects[outer]
        return None


def _family(conversation: Conversation) -> tuple[str, str]:
    """What a conversation has in common with its sub-agents' conversations."""
    return conversation.agent, conversation.parent or conversation.session_id
