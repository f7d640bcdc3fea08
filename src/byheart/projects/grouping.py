"""Which folders are one project.

Each recorded folder is led to its root (``sites``). Roots that lie in another, or that share a
remote or a history, are then joined. Names alone never join two: many folders are called ``api``.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from byheart import folders
from byheart.model import Place
from byheart.privacy.forgotten import Forgotten
from byheart.projects import git, landmarks
from byheart.projects.landmarks import Landmarks
from byheart.projects.sites import Sites, has_package_file
from byheart.text.spelling import name_key

# A checkout called so says nothing about which project it is.
_NAMELESS = frozenset(("main", "master", "trunk", "repo", "src", "source", "code", "checkout", "current"))


class Root:
    def __init__(self, folder: str, exists: bool) -> None:
        self.folder = folder
        self.exists = exists
        self.seen_as_repository = False
        self.remote = ""  # the latest
        self.remotes: dict[str, None] = {}
        self.branches: set[str] = set()
        self.checkouts: dict[str, None] = {}
        self.visited: list[str] = []
        self.visits = 0
        self.joined_to: Root | None = None
        self.is_clone = True  # and not a part or a worktree of the root that it is joined to

    @property
    def repository(self) -> bool:
        return self.seen_as_repository or bool(self.remote or self.branches)

    def leader(self) -> "Root":
        return self.joined_to.leader() if self.joined_to else self

    def join(self, other: "Root") -> None:
        if self.leader() is not other.leader():
            self.leader().joined_to = other.leader()


class Project(NamedTuple):
    name: str
    root: str
    exists: bool
    remote: str
    other_names: tuple[str, ...]  # of its clones and remotes, earlier ones too
    clones: tuple[str, ...]
    checkouts: tuple[str, ...]
    visited: tuple[str, ...]


def find(
    places: Iterable[Place],
    sites: Sites,
    marks: Landmarks,
    forgotten: Forgotten,
    first_commit: Callable[[str], str],
) -> list[Project]:
    """The projects among ``places``, which come oldest first."""
    roots = _roots(places, sites, marks, forgotten)
    _join_parts(roots, marks)
    whole = [root for root in roots.values() if root.is_clone and not marks.is_never_a_project(root.folder)]
    _join_by_remote(whole, roots)
    _join_lost_worktrees(whole, sites)
    _join_moved(whole, first_commit)
    groups: dict[str, list[Root]] = {}
    for root in roots.values():
        groups.setdefault(root.leader().folder, []).append(root)
    return [project for group in groups.values() if (project := _project(group, marks))]


def _roots(places: Iterable[Place], sites: Sites, marks: Landmarks, forgotten: Forgotten) -> dict[str, Root]:
    recorded: dict[str, dict[str, None]] = {}
    branches: dict[str, set[str]] = {}
    visits: Counter[str] = Counter()
    identities = {"": ""}
    for folder, branch, url in places:
        if url not in identities:
            identities[url] = git.remote_identity(url, forgotten)
        remotes = recorded[folder] = recorded.pop(folder, {})  # so that the latest comes last
        if remote := identities[url]:
            remotes[remote] = remotes.pop(remote, None)
        if branch:
            branches.setdefault(folder, set()).add(branch)
        visits[folder] += 1

    roots: dict[str, Root] = {}
    for folder, remotes in recorded.items():
        site, remote = sites.site_of(folder), next(reversed(remotes), "")
        if not sites.exists(folder):
            guessed = site.repository and site.checkout == site.root != folder and not sites.is_known(folder)
            if guessed and remote and site.remote and remote.lower() != site.remote.lower():
                site = site._replace(checkout=folder, root=folder, remote="", repository=False)
            if not site.repository and site.root == folder:
                top = _lost_top(folder, remote, marks)
                site = site._replace(checkout=top, root=top)
        root = roots.get(site.root) or roots.setdefault(site.root, Root(site.root, sites.exists(site.root)))
        root.remotes |= remotes | ({site.remote: None} if site.remote else {})
        if site.repository and (sites.exists(folder) or not root.seen_as_repository):
            root.remote = site.remote or remote
        elif not root.seen_as_repository:
            root.remote = remote or root.remote
        root.seen_as_repository |= site.repository
        root.branches |= branches.get(folder, set())
        root.checkouts[site.checkout] = None
        root.visited.append(folder)
        root.visits += visits[folder]
    return roots


def _lost_top(folder: str, remote: str, marks: Landmarks) -> str:
    """The top of a project that is gone, when only a folder inside it was recorded."""
    repository = name_key(_remote_name(remote))
    for outer in folders.lineage(folder) if repository else ():
        if marks.is_never_a_project(outer):
            break
        if name_key(folders.name(outer)) == repository:
            return outer
    while folders.name(folder) in landmarks.PARTS:
        outer = folders.parent(folder)
        if marks.is_never_a_project(outer) or marks.is_shelf(outer):
            break
        folder = outer
    return folder


def _join_parts(roots: dict[str, Root], marks: Landmarks) -> None:
    for root in sorted(roots.values(), key=lambda each: len(each.folder)):
        for folder in folders.lineage(root.folder)[1:]:
            outer = roots.get(folder)
            if outer and not marks.is_never_a_project(folder) and _is_part(root, outer, marks):
                root.is_clone = False
                root.join(outer)
                break


def _is_part(root: Root, outer: Root, marks: Landmarks) -> bool:
    if root.remote and root.remote.lower() not in map(str.lower, outer.remotes):
        # A Claude Code conversation records no remote, so the outer folder's may just be unknown.
        return outer.repository and not (
            outer.remotes or outer.exists or root.seen_as_repository or marks.is_shelf(outer.folder)
        )
    if root.seen_as_repository:
        return outer.repository and "/." in root.folder[len(outer.folder) :]  # a scratch repository
    if outer.repository:
        return outer.seen_as_repository or bool(outer.remote) or not marks.is_shelf(outer.folder)
    if outer.exists and has_package_file(outer.folder):
        return True
    return not (
        root.repository or marks.is_shelf(outer.folder) or (root.exists and has_package_file(root.folder))
    )


def _join_by_remote(whole: list[Root], roots: dict[str, Root]) -> None:
    by_remote: dict[str, Root] = {}
    for root in whole:
        if root.remote:
            root.join(by_remote.setdefault(root.remote.lower(), root))
            if source := roots.get(folders.spellings(root.remote)[-1]):
                root.join(source)  # cloned from a folder
    # A repository that was renamed: what is gone still has the old remote. Several claims to one
    # old remote mean that it was a template, and join nothing.
    claims: dict[str, set[Root]] = {}
    for root in whole:
        for remote in root.remotes.keys() - {root.remote}:
            claims.setdefault(remote.lower(), set()).add(root.leader())
    for remote, claimants in claims.items():
        stale = by_remote.get(remote)
        if stale and len(claimants) == 1 and not any(r.exists for r in whole if r.remote.lower() == remote):
            stale.join(claimants.pop())


def _join_lost_worktrees(whole: list[Root], sites: Sites) -> None:
    lost = {
        root.folder: root for root in whole if not (root.exists or root.remote or root.seen_as_repository)
    }
    if not lost:
        return
    repositories = {root.folder: root for root in whole if root.repository}
    owners: dict[str, Root] = {}
    by_name: dict[str, list[Root]] = {}
    for root in repositories.values():
        if root.exists and (checkout := sites.checkout_of(root.folder)):
            owners |= dict.fromkeys(checkout.worktrees(), root)
        if not landmarks.managed_worktree(root.folder):
            by_name.setdefault(folders.name(root.folder), []).append(root)
    for root in lost.values():
        owner = next((owners[folder] for folder in folders.lineage(root.folder) if folder in owners), None)
        if managed := landmarks.managed_worktree(root.folder):
            namesakes = by_name.setdefault(managed[1], [root])
            owner = owner or (namesakes[0] if len(namesakes) == 1 else None)
        owner = owner or _beside_its_repository(root, repositories)
        if owner and owner is not root:
            root.is_clone = False
            root.join(owner)


def _beside_its_repository(root: Root, repositories: dict[str, Root]) -> Root | None:
    """``app-fix-login`` on the branch ``fix/login``, beside ``app``, was a worktree of it."""
    branches = [name_key(branch) for branch in root.branches - {"main", "master"}]
    for at in range(len(root.folder) - 1, len(folders.parent(root.folder)) + 1, -1) if branches else ():
        if root.folder[at] in "-_." and root.folder[:at] in repositories:
            suffix = name_key(root.folder[at:].removeprefix("-wt").removeprefix("-worktree"))
            if suffix and any(branch.endswith(suffix) or branch.startswith(suffix) for branch in branches):
                return repositories[root.folder[:at]]
    return None


def _join_moved(whole: list[Root], first_commit: Callable[[str], str]) -> None:
    """A repository without a remote that was moved or renamed still has its first commit."""
    gone = [root for root in whole if root.seen_as_repository and not root.exists and not root.remote]
    present: dict[str, list[Root]] = {}
    for root in whole if gone else ():
        if root.exists and root.seen_as_repository and (commit := first_commit(root.folder)):
            present.setdefault(commit, []).append(root)
    for root in gone:
        heirs = present.get(first_commit(root.folder), [])
        if len({heir.leader() for heir in heirs}) == 1:
            root.join(heirs[0])


def _project(group: list[Root], marks: Landmarks) -> Project | None:
    clones = [root for root in group if root.is_clone and _can_be_a_project(root, marks)]
    if not clones:
        return None
    remotes = [remote for root in group for remote in root.remotes]
    repository_names = {name_key(_remote_name(root.remote)) for root in group}
    main = max(
        clones,
        key=lambda root: (
            root.exists,
            not landmarks.managed_worktree(root.folder),
            name_key(_folder_name(root)) in repository_names,
            not folders.normal(root.remote),
            root.visits,
            -len(root.folder),
        ),
    )
    remote = main.remote or next(reversed(remotes), "")
    name = _folder_name(main)
    if name.lower() in _NAMELESS or landmarks.is_placeholder(name):
        name = _remote_name(remote) or name
    other_names = [*map(_remote_name, remotes), *(_folder_name(root) for root in clones)]
    return Project(
        name=name,
        root=main.folder,
        exists=main.exists,
        remote=remote,
        other_names=tuple(each for each in other_names if each.lower() not in _NAMELESS),
        clones=tuple(root.folder for root in clones),
        checkouts=tuple(dict.fromkeys(each for root in group for each in (root.folder, *root.checkouts))),
        visited=tuple(folder for root in group for folder in root.visited),
    )


def _can_be_a_project(root: Root, marks: Landmarks) -> bool:
    if marks.is_never_a_project(root.folder) or marks.is_throwaway(root.folder):
        return False
    if root.seen_as_repository or root.remote or (root.exists and has_package_file(root.folder)):
        return True
    return not (marks.is_shelf(root.folder) or landmarks.is_placeholder(folders.name(root.folder)))


def _folder_name(root: Root) -> str:
    managed = landmarks.managed_worktree(root.folder)
    return managed[1] if managed else folders.name(root.folder).removesuffix(".git")


def _remote_name(remote: str) -> str:
    return folders.name(remote).removesuffix(".git")
