"""Who may see the work done in a folder, and each conversation: as few as may see any folder that it worked in."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from byheart import folders
from byheart.model import Conversation, Document, Entity, StoredMemory, Verdict
from byheart.privacy.visibility import PRIVATE, TEAM


class Scope(NamedTuple):
    """Who may see something."""

    level: str
    group: str = ""  # the isolated group that it stays in, if any


UNRESTRICTED = Scope(TEAM)
OWNER_ONLY = Scope(PRIVATE)


class RestrictedProject(NamedTuple):
    """One folder of a project that is private or isolated."""

    folder: str
    level: str
    group: str


class Boundaries(NamedTuple):
    """The folders that are restricted, by globs in the settings or by a note on their project."""

    exclude: tuple[str, ...] = ()
    private: tuple[str, ...] = ()
    isolate: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each group's name, with its globs
    projects: tuple[RestrictedProject, ...] = ()

    @classmethod
    def from_stored(cls, stored: list[Any]) -> "Boundaries":
        exclude, private, isolate, projects = stored
        return cls(exclude, private, isolate, tuple(map(RestrictedProject._make, projects)))

    def restricts_anything(self) -> bool:
        return bool(self.exclude or self.private or self.isolate or self.projects)

    def scope_of(self, worked_in: Iterable[str]) -> Scope | None:
        """Who may see work that was done in all of these folders. None if one of them is excluded."""
        if not self.restricts_anything():
            return UNRESTRICTED
        level = TEAM
        groups = set()
        for folder in worked_in:
            if folders.selects(self.exclude, folder):
                return None
            project = self._project_of(folder)
            if self._is_private(folder, project):
                level = PRIVATE
            group = self._group_of(folder, project)
            if group:
                groups.add(group)
        if len(groups) > 1:
            return OWNER_ONLY  # what spans two groups belongs in neither
        return Scope(level, min(groups, default=""))

    def _project_of(self, folder: str) -> RestrictedProject | None:
        """The innermost restricted project that holds the folder."""
        holders = [project for project in self.projects if folders.inside(folder, project.folder)]
        return max(holders, default=None)

    def _is_private(self, folder: str, project: RestrictedProject | None) -> bool:
        if project and project.level == PRIVATE:
            return True
        return folders.selects(self.private, folder) or folders.is_obscured(folder)

    def _group_of(self, folder: str, project: RestrictedProject | None) -> str:
        if project and project.group:
            return project.group
        return min((name for name, globs in self.isolate if folders.selects(globs, folder)), default="")


def judge_conversations(
    conversations: dict[str, list[Conversation]],
    entities: list[Entity],
    boundaries: Boundaries,
    edited_files: dict[int, list[str]],
) -> list[Verdict]:
    """Give each conversation a verdict, unless it touched an excluded folder.

    ``conversations`` are by entity id, and ``edited_files`` by conversation id.
    """
    scopes = _scopes_of_families(list(chain.from_iterable(conversations.values())), boundaries, edited_files)
    known_ids = {entity.id for entity in entities}
    verdicts = []
    for entity_id, of_entity in conversations.items():
        owner_id = entity_id if entity_id in known_ids else ""
        for conversation in of_entity:
            scope = scopes[_family(conversation)]
            if scope is not None:
                verdicts.append(_verdict(conversation, owner_id, scope))
    return verdicts


def _family(conversation: Conversation) -> str:
    """What a conversation has in common with its sub-agents' conversations, and with no other."""
    return f"{conversation.agent}\0{conversation.parent or conversation.session_id}"


def _scopes_of_families(
    conversations: list[Conversation], boundaries: Boundaries, edited_files: dict[int, list[str]]
) -> dict[str, Scope | None]:
    if not boundaries.restricts_anything():
        return dict.fromkeys(map(_family, conversations), UNRESTRICTED)
    worked_in: dict[str, set[str]] = defaultdict(set)
    for conversation in conversations:
        of_family = worked_in[_family(conversation)]
        of_family.update(place.folder for place in conversation.places)
        files = map(folders.normal, edited_files.get(conversation.id, ()))
        of_family.update(folders.parent(file) for file in files if file)

    @cache  # most conversations were in the same few folders
    def scope_of(visited: frozenset[str]) -> Scope | None:
        if not visited:
            return OWNER_ONLY  # one whose folder is unknown may have been in a hidden one
        return boundaries.scope_of(visited)

    return {family: scope_of(frozenset(visited)) for family, visited in worked_in.items()}


def _verdict(conversation: Conversation, entity_id: str, scope: Scope) -> Verdict:
    # Only the conversations that the user had are listed, and so have an agent and a time here.
    agent = ""
    time = 0
    if conversation.spoken and not conversation.parent:
        agent = conversation.agent
        time = conversation.worked if conversation.worked > 1 else conversation.ended
    return Verdict(conversation.id, conversation.session_id, entity_id, scope.level, scope.group, agent, time)


def memory_documents(
    memories: dict[str, list[StoredMemory]], boundaries: Boundaries, *, hides_something: bool
) -> Iterator[Document]:
    """The agents' memory files as documents for search, each with who may see it. ``memories`` are by entity id."""
    # One that names no folder may be about any, a private one too.
    without_folder = OWNER_ONLY if hides_something else UNRESTRICTED
    for entity_id, of_entity in memories.items():
        for memory in of_entity:
            scope = boundaries.scope_of([memory.folder]) if memory.folder else without_folder
            if scope is None:
                continue
            text = memory.text
            if memory.description not in text:
                text = f"{memory.description}\n{text}"
            yield Document(
                "memory", memory.agent, memory.file, entity_id, memory.time, text, scope.level, scope.group
            )
