"""Finding the repository that a conversation worked on, when it began above that, or in no project."""

from collections import Counter
from collections.abc import Collection

from byheart import folders
from byheart.locations import digest
from byheart.model import Conversation
from byheart.projects import landmarks
from byheart.projects.changes import Changes, Work
from byheart.projects.sites import Site, Sites


class Placer:
    def __init__(self, sites: Sites, visited: set[str]) -> None:
        self._sites = sites
        self._marks = sites.landmarks
        self._visited = visited

    def starts_that_may_mislead(self) -> set[str]:
        """The visited folders that are in no repository, and those that have one below them."""
        sites = self._visited_sites()
        tops = {site.root for site in sites.values() if site.repository}
        above_one = {outer for top in tops for outer in folders.lineage(folders.parent(top))}
        return {folder for folder, site in sites.items() if not site.repository or site.root in above_one}

    def changed_projects(self, conversations: list[Conversation], changes: Changes) -> dict[int, str]:
        """By conversation id, the folder that got most of its changes, if that isn't where it began."""
        doubtful = begun_in(self.starts_that_may_mislead(), conversations)
        question = f"placing {digest(repr(self._visited_sites()))}"
        chosen = changes.choose(question, doubtful, self._most_changed)
        return {conversation_id: picked[0] for conversation_id, picked in chosen.items()}

    def changed_project(self, conversation: Conversation, changes: Changes) -> str:
        """Likewise for one that began where that may mislead. It is empty if there is no such folder."""
        return "".join(self._most_changed(conversation, changes.work_of([conversation])))

    def _visited_sites(self) -> dict[str, Site]:
        return {folder: self._sites.peek(folder) for folder in sorted(self._visited)}

    def _most_changed(self, conversation: Conversation, work: Work) -> list[str]:
        start = conversation.places[0].folder
        changed = [folders.parent(file) for file in work.files] + work.committed_in
        counts = Counter(self._owner(folder, start) for folder in changed)
        del counts[""]
        if not counts:
            return []
        top, count = counts.most_common(1)[0]
        return [top] if count > counts[start] else []

    def _owner(self, changed: str, start: str) -> str:
        """The folder that a change in the folder ``changed`` counts for; empty if it counts for none."""
        is_in_no_project = self._is_in_no_project(start)
        if not (is_in_no_project or folders.inside(changed, start)):
            return ""
        top = self._repository_holding(changed)
        if top and not folders.inside(start, top):
            is_scratch = self._marks.is_throwaway(self._sites.peek(top).root)
            return "" if is_scratch else top
        if top:
            return start
        visited = self._visited_folder_holding(changed, start)
        return visited if visited or is_in_no_project else start

    def _is_in_no_project(self, folder: str) -> bool:
        if self._sites.peek(folder).repository:
            return False
        return self._marks.is_above_projects(folder) or landmarks.is_chat_folder(folder)

    def _repository_holding(self, changed: str) -> str:
        for folder in folders.lineage(changed):
            if self._sites.exists(folder) or self._sites.was_seen(folder):
                site = self._sites.peek(folder)
                return site.checkout if site.repository else ""
        return ""

    def _visited_folder_holding(self, changed: str, start: str) -> str:
        """A project without git, or one that has gone, is known only by the conversations that were in it."""
        for folder in folders.lineage(changed):
            if folders.inside(start, folder) or self._marks.is_above_projects(folder):
                break
            if folder in self._visited and not self._marks.is_throwaway(folder):
                return folder
        return ""


def begun_in(starts: Collection[str], conversations: list[Conversation]) -> list[Conversation]:
    """The user's own conversations that began in one of these folders."""
    return [one for one in conversations if one.places and not one.parent and one.first_folder in starts]
