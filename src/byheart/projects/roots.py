"""Leading each recorded folder to its root: the folder that may be a project's top."""

from collections.abc import Iterable

from byheart import folders
from byheart.model import Place
from byheart.privacy.forgotten import Forgotten
from byheart.projects import git, landmarks
from byheart.projects.landmarks import Landmarks
from byheart.projects.sites import Site, Sites
from byheart.text.spelling import name_key


class VisitedFolder:
    """What the agents recorded of one folder."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.visits = 0
        self.branches: set[str] = set()
        self.remotes: list[str] = []  # the latest comes last

    @property
    def latest_remote(self) -> str:
        return self.remotes[-1] if self.remotes else ""

    def add_visit(self, branch: str, remote: str) -> None:
        self.visits += 1
        if branch:
            self.branches.add(branch)
        if remote:
            self.remotes = [known for known in self.remotes if known != remote] + [remote]


class Root:
    """A folder that may be a project's top, with what is known of the visited folders that lead to it."""

    def __init__(self, folder: str, exists: bool) -> None:
        self.folder = folder
        self.exists = exists
        self.seen_as_repository = False  # on disk, and not just going by what agents recorded
        self.remote = ""  # the latest
        self.remotes: list[str] = []  # earlier ones too
        self.branches: set[str] = set()
        self.checkouts: list[str] = []
        self.visited: list[str] = []
        self.visits = 0
        self.is_clone = True  # and not a part or a worktree of the root that it is joined to
        self.name = ""  # of the repository that it was a worktree of, if only its path tells
        self._joined_to: Root | None = None

    @property
    def is_repository(self) -> bool:
        return self.seen_as_repository or bool(self.remote or self.branches)

    def leader(self) -> "Root":
        """The root that stands for all that are joined with this one."""
        return self._joined_to.leader() if self._joined_to else self

    def join(self, other: "Root") -> None:
        """Make the two roots, and all that are joined with them, one project."""
        if self.leader() is not other.leader():
            self.leader()._joined_to = other.leader()

    def join_as_part(self, whole: "Root") -> None:
        self.is_clone = False
        self.join(whole)

    def add(self, visited: VisitedFolder, site: Site, *, is_on_disk: bool) -> None:
        for remote in (*visited.remotes, site.remote):
            if remote and remote not in self.remotes:
                self.remotes.append(remote)
        # What is on disk outranks what was, and that outranks what an agent recorded.
        if site.repository and (is_on_disk or not self.seen_as_repository):
            self.remote = site.remote or visited.latest_remote
        elif not self.seen_as_repository:
            self.remote = visited.latest_remote or self.remote
        self.seen_as_repository |= site.repository
        self.branches |= visited.branches
        self.checkouts.append(site.checkout)
        self.visited.append(visited.path)
        self.visits += visited.visits


def find_roots(places: Iterable[Place], sites: Sites, forgotten: Forgotten) -> dict[str, Root]:
    """The roots of ``places``, which come oldest first, by folder."""
    roots: dict[str, Root] = {}
    located = [(visited, _site_of(visited, sites)) for visited in _visited_folders(places, forgotten)]
    spellings = _one_spelling_each([site.root for _, site in located])
    for visited, site in located:
        top = spellings[site.root]
        if top not in roots:
            roots[top] = Root(top, sites.exists(top))
        roots[top].add(visited, site, is_on_disk=sites.exists(visited.path))
    return roots


def _site_of(visited: VisitedFolder, sites: Sites) -> Site:
    site = sites.site_of(visited.path)
    return site if sites.exists(visited.path) else _site_of_lost_folder(visited, site, sites)


def _one_spelling_each(tops: list[str]) -> dict[str, str]:
    """Choose among the spellings of a folder that differ only in case, where its file system ignores that.

    Some agents lower-case a path, so the one with capitals is taken for the real one.
    """
    chosen: dict[str, str] = {}
    spellings = {}
    for top in sorted(set(tops)):
        key = folders.folded(top) if folders.ignores_case(top) else top
        spellings[top] = chosen.setdefault(key, top)
    return spellings


def _visited_folders(places: Iterable[Place], forgotten: Forgotten) -> list[VisitedFolder]:
    """Each folder once, in the order of their latest visits."""
    by_path: dict[str, VisitedFolder] = {}
    identities = {"": ""}  # by URL: thousands of places share a few
    for place in places:
        if place.remote not in identities:
            identities[place.remote] = git.remote_identity(place.remote, forgotten)
        visited = by_path.pop(place.folder, None) or VisitedFolder(place.folder)
        visited.add_visit(place.branch, identities[place.remote])
        by_path[place.folder] = visited
    return list(by_path.values())


def _site_of_lost_folder(visited: VisitedFolder, site: Site, sites: Sites) -> Site:
    """Improve on the site of a folder that is gone, by the remote that an agent recorded in it."""
    folder = visited.path
    remote = visited.latest_remote
    # A folder that was never seen is taken for a part of the checkout around it.
    is_guess = site.repository and site.checkout == site.root != folder and not sites.was_seen(folder)
    if is_guess and remote and site.remote and remote.lower() != site.remote.lower():
        site = Site.at(folder)
    if site.repository or site.root != folder:
        return site
    top = _lost_top(folder, remote, sites.landmarks)
    return site._replace(checkout=top, root=top)


def _lost_top(folder: str, remote: str, marks: Landmarks) -> str:
    """The top of a project that is gone, when only a folder inside it was recorded."""
    repository_key = name_key(git.repository_name(remote))
    if repository_key:
        for outer in folders.lineage(folder):
            if marks.is_never_a_project(outer):
                break
            if name_key(folders.name(outer)) == repository_key:
                return outer
    while folders.name(folder) in landmarks.PARTS and not marks.is_above_projects(folders.parent(folder)):
        folder = folders.parent(folder)
    return folder
