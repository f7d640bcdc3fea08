"""A monorepo's packages, and the conversations that worked on each."""

from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple

from byheart import folders
from byheart.files import entries
from byheart.model import Conversation, Entity
from byheart.parse_cache import Memo
from byheart.projects.changes import Changes, Work
from byheart.projects.sites import Sites, has_package_file

# A folder in one of these is a package, even if it is gone.
_HOLDERS = frozenset(("packages", "apps", "crates"))
_NOT_THE_PROJECTS_OWN = frozenset(
    "node_modules vendor third_party test tests testdata fixtures examples".split()
)
_LEAST_SHARE = 1 / 3  # of a conversation's changed files
_MOST_PACKAGES = 200


class Package(NamedTuple):
    """A part of a project that has a name and a card of its own. Settings and notes go by the project."""

    entity: Entity
    project_id: str
    folders: list[str]  # one in each checkout
    conversation_ids: list[int]


class PackageFinder:
    def __init__(self, sites: Sites, changes: Changes) -> None:
        self._sites = sites
        self._changes = changes

    def find(
        self, project: Entity, conversations: list[Conversation], memo: Memo
    ) -> dict[str, list[Conversation]]:
        """Each package's conversations, by its path in the project. Raises ``DamagedDigest``."""
        the_users = [one for one in conversations if one.places and not one.parent]
        question = f"packages {project.tops()}"
        chosen = self._changes.choose(question, the_users, partial(self._worked_on, project.tops()), memo)
        work: dict[str, list[Conversation]] = defaultdict(list)
        for conversation in the_users:
            for path in chosen.get(conversation.id, ()):
                work[path].append(conversation)
        holders = {path.rpartition("/")[0] for path in work} - {""}
        for holder in holders if self._sites.exists(project.path) else ():
            for entry in entries(f"{project.path}/{holder}")[:_MOST_PACKAGES]:
                if has_package_file(entry.path):
                    work.setdefault(f"{holder}/{entry.name}", [])
        # One subfolder with a package file, such as that of the docs, makes no monorepo.
        return work if len(work) > 1 or any(map(_is_in_a_holder, work)) else {}

    def _worked_on(self, tops: list[str], conversation: Conversation, work: Work) -> list[str]:
        changed = Counter(map(folders.parent, work.files)) or {conversation.places[0].folder: 1}
        counts: Counter[str] = Counter()
        for folder, count in changed.items():
            counts[self._package_of(folder, tops)] += count
        return [path for path, count in counts.items() if path and count >= _LEAST_SHARE * counts.total()]

    def _package_of(self, folder: str, tops: list[str]) -> str:
        """The outermost package that holds a folder; empty if none does."""
        top = max((top for top in tops if folders.inside(folder, top)), key=len, default=folder)
        path = ""
        for name in folder[len(top) + 1 :].split("/"):
            if not name or name in _NOT_THE_PROJECTS_OWN or name.startswith("."):
                break
            path = f"{path}/{name}" if path else name
            there = f"{top}/{path}"
            if _is_in_a_holder(path) or (self._sites.exists(there) and has_package_file(there)):
                return path
        return ""


def _is_in_a_holder(path: str) -> bool:
    holder, _, name = path.partition("/")
    return holder in _HOLDERS and bool(name) and "/" not in name
