"""Which folders are one project.

Each recorded folder is led to its root. Roots that lie in another, or that share a remote or a history, are then
joined. Names alone never join two: many folders are called ``api``.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from byheart import folders
from byheart.model import Place
from byheart.privacy.forgotten import Forgotten
from byheart.projects import git, landmarks
from byheart.projects.landmarks import Landmarks
from byheart.projects.sites import Site, Sites, has_package_file
from byheart.text.spelling import name_key

# A checkout called so says nothing about which project it is.
_NAMELESS = frozenset(("main", "master", "trunk", "repo", "src", "source", "code", "checkout", "current"))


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


class Project(NamedTuple):
    name: str
    root: str  # the clone that stands for it
    exists: bool
    remote: str
    other_names: tuple[str, ...]  # of its clones and remotes, earlier ones too
    clones: tuple[str, ...]
    checkouts: tuple[str, ...]  # its clones, worktrees and parts
    visited: tuple[str, ...]  # the recorded folders that lead to it


def find_projects(
    places: Iterable[Place], sites: Sites, forgotten: Forgotten, first_commit_of: Callable[[str], str]
) -> list[Project]:
    """The projects among ``places``, which come oldest first."""
    marks = sites.landmarks
    roots = find_roots(places, sites, forgotten)
    _join_parts(roots, marks)
    clones = [root for root in roots.values() if root.is_clone and not marks.is_never_a_project(root.folder)]
    _join_by_remote(clones, roots)
    _join_lost_worktrees(clones, sites)
    _join_moved(clones, first_commit_of)

    groups: dict[Root, list[Root]] = {}
    for root in roots.values():
        groups.setdefault(root.leader(), []).append(root)
    projects = [_project_of(group, marks) for group in groups.values()]
    return [project for project in projects if project]


def _join_parts(roots: dict[str, Root], marks: Landmarks) -> None:
    """Join each root to the nearest one above it that it is a part of."""
    for root in sorted(roots.values(), key=lambda root: len(root.folder)):
        for folder in folders.lineage(folders.parent(root.folder)):
            outer = roots.get(folder)
            if outer and not marks.is_never_a_project(folder) and _is_part(root, outer, marks):
                root.join_as_part(outer)
                break


def _is_part(inner: Root, outer: Root, marks: Landmarks) -> bool:
    """Whether a root that lies in another is a part of it, and not a project of its own."""
    outer_is_shelf = marks.is_shelf(outer.folder)
    if inner.remote and inner.remote.lower() not in map(str.lower, outer.remotes):
        # A Claude Code conversation records no remote, so the outer folder's may just be unknown.
        may_share_it = outer.is_repository and not outer.remotes and not outer.exists
        return may_share_it and not inner.seen_as_repository and not outer_is_shelf
    if inner.seen_as_repository:
        is_in_hidden_folder = "/." in inner.folder.removeprefix(outer.folder)  # a scratch repository
        return outer.is_repository and is_in_hidden_folder
    if outer.is_repository:
        return outer.seen_as_repository or bool(outer.remote) or not outer_is_shelf
    if _is_package(outer):
        return True
    return not (inner.is_repository or outer_is_shelf or _is_package(inner))


def _is_package(root: Root) -> bool:
    return root.exists and has_package_file(root.folder)


def _join_by_remote(clones: list[Root], roots: dict[str, Root]) -> None:
    first_with_remote: dict[str, Root] = {}
    for clone in clones:
        if not clone.remote:
            continue
        clone.join(first_with_remote.setdefault(clone.remote.lower(), clone))
        cloned_from = roots.get(folders.resolved(clone.remote))
        if cloned_from:
            clone.join(cloned_from)
    _join_renamed(clones, first_with_remote)


def _join_renamed(clones: list[Root], first_with_remote: dict[str, Root]) -> None:
    """Join the clones that are gone, and so still have a renamed repository's old remote.

    If several projects once had a remote, it was a template, and joins nothing.
    """
    former_users: dict[str, set[Root]] = {}
    for clone in clones:
        for remote in clone.remotes:
            if remote != clone.remote:
                former_users.setdefault(remote.lower(), set()).add(clone.leader())
    in_use = {clone.remote.lower() for clone in clones if clone.exists}
    for remote, projects in former_users.items():
        if len(projects) == 1 and remote in first_with_remote and remote not in in_use:
            first_with_remote[remote].join(projects.pop())


def _join_lost_worktrees(clones: list[Root], sites: Sites) -> None:
    """Join the worktrees that were gone before we could look at them."""
    lost = [root for root in clones if not (root.exists or root.remote or root.seen_as_repository)]
    if not lost:
        return
    repositories = {root.folder: root for root in clones if root.is_repository}
    listed_by = _worktrees_that_git_lists(repositories.values(), sites)
    by_name: dict[str, list[Root]] = {}
    for repository in repositories.values():
        if not landmarks.managed_worktree(repository.folder):
            by_name.setdefault(folders.name(repository.folder), []).append(repository)
    for root in lost:
        listing = _repository_that_lists(root, listed_by)
        namesake = _repository_named_by(root, by_name)
        repository_of_root = listing or namesake or _repository_beside(root, repositories)
        if repository_of_root and repository_of_root is not root:
            root.join_as_part(repository_of_root)


def _worktrees_that_git_lists(repositories: Iterable[Root], sites: Sites) -> dict[str, Root]:
    """Each worktree's repository, by the worktree's folder."""
    listed_by = {}
    for repository in repositories:
        checkout = sites.checkout_of(repository.folder) if repository.exists else None
        if checkout:
            for worktree in checkout.worktrees():
                listed_by[worktree] = repository
    return listed_by


def _repository_that_lists(root: Root, listed_by: dict[str, Root]) -> Root | None:
    for folder in folders.lineage(root.folder):
        if folder in listed_by:
            return listed_by[folder]
    return None


def _repository_named_by(root: Root, by_name: dict[str, list[Root]]) -> Root | None:
    """The one repository that has the name in a managed worktree's path.

    If none is known, the first such worktree is entered in ``by_name`` and stands for it.
    """
    managed = landmarks.managed_worktree(root.folder)
    if not managed:
        return None
    namesakes = by_name.setdefault(managed.repository_name, [root])
    return namesakes[0] if len(namesakes) == 1 else None


def _repository_beside(root: Root, repositories: dict[str, Root]) -> Root | None:
    """The repository that a folder is named after, with its branch: ``app`` for ``app-fix-login``."""
    branch_keys = [name_key(branch) for branch in root.branches - {"main", "master"}]
    parent = folders.parent(root.folder)
    name = folders.name(root.folder)
    for cut in reversed(range(1, len(name))):
        repository = repositories.get(f"{parent}/{name[:cut]}") if name[cut] in "-_." else None
        if not repository:
            continue
        suffix = name_key(name[cut:].removeprefix("-wt").removeprefix("-worktree"))
        if suffix and any(key.endswith(suffix) or key.startswith(suffix) for key in branch_keys):
            return repository
    return None


def _join_moved(clones: list[Root], first_commit_of: Callable[[str], str]) -> None:
    """Join a repository without a remote to where it was moved: it still has its first commit."""
    repositories = [root for root in clones if root.seen_as_repository]
    gone = [root for root in repositories if not root.exists and not root.remote]
    if not gone:
        return
    by_first_commit: dict[str, list[Root]] = {}
    for root in repositories:
        commit = first_commit_of(root.folder) if root.exists else ""
        if commit:
            by_first_commit.setdefault(commit, []).append(root)
    for root in gone:
        heirs = by_first_commit.get(first_commit_of(root.folder), [])
        if len({heir.leader() for heir in heirs}) == 1:
            root.join(heirs[0])


def _project_of(group: list[Root], marks: Landmarks) -> Project | None:
    """The project that joined roots are; None if none of them can be a project's top."""
    clones = [root for root in group if root.is_clone and _can_be_a_project(root, marks)]
    if not clones:
        return None
    remotes: list[str] = []
    checkouts: list[str] = []
    visited: list[str] = []
    for root in group:
        remotes += root.remotes
        checkouts.append(root.folder)
        checkouts += root.checkouts
        visited += root.visited
    main = _main_clone(clones, group)
    remote = main.remote
    if not remote and remotes:
        remote = remotes[-1]
    other_names = [git.repository_name(remote) for remote in remotes]
    other_names += [_folder_name(clone) for clone in clones]
    return Project(
        name=_project_name(main, remote),
        root=main.folder,
        exists=main.exists,
        remote=remote,
        other_names=tuple(name for name in other_names if name.lower() not in _NAMELESS),
        clones=tuple(clone.folder for clone in clones),
        checkouts=tuple(dict.fromkeys(checkouts)),
        visited=tuple(visited),
    )


def _can_be_a_project(root: Root, marks: Landmarks) -> bool:
    if marks.is_never_a_project(root.folder) or marks.is_throwaway(root.folder):
        return False
    if root.seen_as_repository or root.remote or _is_package(root):
        return True
    return not (marks.is_shelf(root.folder) or landmarks.is_placeholder(folders.name(root.folder)))


def _main_clone(clones: list[Root], group: list[Root]) -> Root:
    repository_keys = {name_key(git.repository_name(root.remote)) for root in group}

    def rank(clone: Root) -> tuple[int, ...]:
        is_the_users = not landmarks.managed_worktree(clone.folder)
        has_repositorys_name = name_key(_folder_name(clone)) in repository_keys
        is_original = not folders.normal(clone.remote)  # and not cloned from another folder
        return clone.exists, is_the_users, has_repositorys_name, is_original, clone.visits, -len(clone.folder)

    return max(clones, key=rank)


def _project_name(main: Root, remote: str) -> str:
    name = _folder_name(main)
    if name.lower() in _NAMELESS or landmarks.is_placeholder(name):
        return git.repository_name(remote) or name
    return name


def _folder_name(root: Root) -> str:
    managed = landmarks.managed_worktree(root.folder)
    if managed:
        return managed.repository_name
    return folders.name(root.folder).removesuffix(".git")
