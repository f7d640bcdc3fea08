"""Finding the projects in the archive, and sorting the conversations and the agents' memories into them."""

from collections import defaultdict
from collections.abc import Callable, Collection

from byheart.archive import agent_files
from byheart.archive.store import Archive
from byheart.locations import digest
from byheart.model import Conversation, Entity, Place, StoredMemory
from byheart.privacy.forgotten import Forgotten
from byheart.projects import grouping, landmarks
from byheart.projects.arrangement import Arrangement, ReachesFurther
from byheart.projects.changes import Changes
from byheart.projects.grouping import Project
from byheart.projects.placing import Placer, begun_in
from byheart.projects.sites import Sites, has_package_file
from byheart.projects.survey import Surveys
from byheart.projects.traces import Traces
from byheart.text.spelling import name_key

_MAX_ALIASES = 16


class EntityRecords:
    """The conversations and memories of each entity, by its id. Those that belong to none are under ""."""

    def __init__(self, all_conversations: list[Conversation], all_memories: list[StoredMemory]) -> None:
        self.all_conversations = all_conversations  # with those that are excluded
        self.all_memories = all_memories
        self.conversations: dict[str, list[Conversation]] = defaultdict(list)
        self.memories: dict[str, list[StoredMemory]] = defaultdict(list)
        # The ids of the entities that are no projects, unless the owner says something of them.
        self.chat_folders: set[str] = set()
        self.starting_points: set[str] = set()  # all that began there was work on other projects
        self.merges: list[tuple[str, str]] = []  # those that were made, in order

    def merge(self, part_id: str, whole_id: str) -> None:
        """Give one entity's records to another."""
        self.merges.append((part_id, whole_id))
        self.conversations[whole_id].extend(self.conversations.pop(part_id, []))
        self.memories[whole_id].extend(self.memories.pop(part_id, []))


class ProjectFinder:
    def __init__(
        self, archive: Archive, sites: Sites, surveys: Surveys, forgotten: Forgotten, changes: Changes
    ) -> None:
        self._archive = archive
        self._sites = sites
        self._surveys = surveys
        self._forgotten = forgotten
        self._changes = changes

    def find(
        self, all_conversations: list[Conversation], is_excluded: Callable[[Place], bool]
    ) -> tuple[list[Entity], EntityRecords, Arrangement]:
        """An entity for each project, with its names and folders only, and the records of each.

        What was imported before its folder was excluded stays in the archive, and is left out here.
        """
        memories = agent_files.current_memories(self._archive)
        places = [Place(memory.folder) for memory in memories if memory.folder]
        for conversation in all_conversations:
            places += conversation.places
        excluded = set(filter(is_excluded, dict.fromkeys(places)))
        places = [place for place in places if place not in excluded]
        included = [one for one in all_conversations if excluded.isdisjoint(one.places)]

        visited = {place.folder for place in places}
        placer = Placer(self._sites, visited)
        changed = placer.changed_projects(included, self._changes)
        worked_in = {one: folder for one, folder in changed.items() if not is_excluded(Place(folder))}
        worked_in = dict(sorted(worked_in.items()))
        places += map(Place, worked_in.values())

        projects = self._group(places, included)
        root_of_folder = {folder: project.root for project in projects for folder in project.visited}

        records = EntityRecords(all_conversations, memories)
        for conversation, root in _with_roots(all_conversations, root_of_folder, worked_in):
            if excluded.isdisjoint(conversation.places):
                records.conversations[root].append(conversation)
        for memory in memories:
            if Place(memory.folder) not in excluded:
                records.memories[root_of_folder.get(memory.folder, "")].append(memory)

        in_use = {project.root for project in projects if _is_in_use(project, records)}
        left = {_first_root(one, root_of_folder) for one in included if one.id in worked_in}
        records.starting_points = left - in_use
        records.chat_folders = {project.root for project in projects if self._is_a_chats(project)}
        found = in_use | left
        entities = [_entity_of(project, self._surveys) for project in projects if project.root in found]
        arrangement = Arrangement(
            root_of_folder=root_of_folder,
            shapes={project.root: self._shape_of(project) for project in projects},
            in_use=sorted(in_use),
            visited=sorted(visited),
            memory_folders=[
                one.folder for one in memories if one.folder and Place(one.folder) not in excluded
            ],
            misleading_starts=sorted(placer.starts_that_may_mislead()),
            worked_in=list(worked_in.items()),
        )
        return _without_borrowed_aliases(entities), records, arrangement

    def confirm_placing(self, known: Arrangement, changed: list[Conversation]) -> None:
        """Raise ``ReachesFurther`` unless these conversations keep to known folders, and worked where they had."""
        visited = set(known.visited)
        for conversation in changed:
            if not visited.issuperset(place.folder for place in conversation.places):
                raise ReachesFurther("a conversation was in a new folder")
            if conversation.places and not self._sites.exists(
                self._sites.peek(conversation.first_folder).root
            ):
                raise ReachesFurther("work in a folder that is gone may show whose copy that was")
            has_no_project = [
                place for place in conversation.places if place.folder not in known.root_of_folder
            ]
            if self._group(has_no_project, []):
                raise ReachesFurther("a folder has become a project")
        placer = Placer(self._sites, visited)
        worked_in = dict(known.worked_in)
        for conversation in begun_in(set(known.misleading_starts), changed):
            if placer.changed_project(conversation, self._changes) != worked_in.get(conversation.id, ""):
                raise ReachesFurther("a conversation has worked in another project")

    def find_again(
        self, known: Arrangement, roots: Collection[str], conversations: list[Conversation]
    ) -> EntityRecords:
        """Sort some conversations as ``find`` did. They include all that were in the projects of ``roots``.

        Raises ``ReachesFurther`` if one of those projects is no longer what it was.
        """
        worked_in = dict(known.worked_in)
        places = list(map(Place, known.memory_folders))
        for conversation in conversations:
            places += conversation.places
        places += map(Place, worked_in.values())
        own_places = [place for place in places if known.root_of_folder.get(place.folder) in roots]
        shapes = {project.root: self._shape_of(project) for project in self._group(own_places, conversations)}
        if shapes != {root: known.shapes[root] for root in roots}:
            raise ReachesFurther("a project has other folders, names, remotes or branches")

        records = EntityRecords(conversations, [])
        for conversation, root in _with_roots(conversations, known.root_of_folder, worked_in):
            records.conversations[root].append(conversation)
        remembered = {known.root_of_folder.get(folder) for folder in known.memory_folders}
        for root in roots:
            is_in_use = root in remembered or any(one.spoken for one in records.conversations[root])
            if is_in_use != (root in known.in_use):
                raise ReachesFurther("a folder has come into use")
        return records

    def _group(self, places: list[Place], conversations: list[Conversation]) -> list[Project]:
        traces = Traces(conversations, self._changes, self._sites, self._forgotten)
        return grouping.find_projects(places, self._sites, self._forgotten, self._first_commit_of, traces)

    def _shape_of(self, project: Project) -> str:
        sites = [self._sites.peek(folder) for folder in project.visited]
        return digest(repr((project, sites, _entity_of(project, self._surveys), self._is_a_chats(project))))

    def _first_commit_of(self, root: str) -> str:
        return self._surveys.of(root).first_commit

    def _is_a_chats(self, project: Project) -> bool:
        """What began as a chat may have grown into a project."""
        if project.remote or not landmarks.is_chat_folder(project.root):
            return False
        return not (project.exists and has_package_file(project.root))


def _with_roots(
    all_conversations: list[Conversation], root_of_folder: dict[str, str], worked_in: dict[int, str]
) -> list[tuple[Conversation, str]]:
    """Each conversation with the root of its parent's project, of the one it worked in, or of its first."""
    root_of_session: dict[tuple[str, str], str] = {}
    placed = []
    for conversation in sorted(all_conversations, key=lambda conversation: bool(conversation.parent)):
        root = root_of_session.get((conversation.agent, conversation.parent))
        root = root or root_of_folder.get(worked_in.get(conversation.id, ""))
        root = root or _first_root(conversation, root_of_folder)
        root_of_session[conversation.agent, conversation.session_id] = root
        placed.append((conversation, root))
    return placed


def _first_root(conversation: Conversation, root_of_folder: dict[str, str]) -> str:
    for place in conversation.places:
        if place.folder in root_of_folder:
            return root_of_folder[place.folder]
    return ""


def _is_in_use(project: Project, records: EntityRecords) -> bool:
    """A folder where nobody ever said a word, a daemon's for instance, is nobody's project."""
    if project.root in records.memories:
        return True
    return any(conversation.spoken for conversation in records.conversations.get(project.root, ()))


def _entity_of(project: Project, surveys: Surveys) -> Entity:
    stated_names = [name for clone in (project.root, *project.clones) for name in surveys.of(clone).names]
    return Entity(
        id=project.root,
        name=project.name,
        aliases=tuple(stated_names) + project.other_names,
        first_commit=surveys.of(project.root).first_commit,
        visibility="",  # left to a note, and then to ``restrictions``
        path=project.root,
        gone=not project.exists,
        folders=project.checkouts,
        subfolders=project.subfolders,
        remote=project.remote,
    )


def _without_borrowed_aliases(entities: list[Entity]) -> list[Entity]:
    """Drop the aliases that are other projects' names: a copy often keeps its package name and README title."""
    name_keys = {name_key(entity.name) for entity in entities}
    return [entity._replace(aliases=_own_aliases(entity, name_keys)) for entity in entities]


def _own_aliases(entity: Entity, name_keys: set[str]) -> tuple[str, ...]:
    """The aliases that aren't borrowed. One that repeats keeps its first spelling and its last position."""
    own_key = name_key(entity.name)
    spellings: dict[str, str] = {}
    for alias in entity.aliases:
        key = name_key(alias)
        is_borrowed = key != own_key and key in name_keys
        if key and not is_borrowed and alias != entity.name:
            spellings[alias.casefold()] = spellings.pop(alias.casefold(), alias)
    return tuple(spellings.values())[:_MAX_ALIASES]
