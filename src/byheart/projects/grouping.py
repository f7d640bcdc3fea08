"""Which folders are one project.

Roots that lie in another, or that share a remote or a history, are joined. Names alone never join two: many folders are called ``api``.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from byheart import folders
from byheart.model import Place
from byheart.privacy.forgotten import Forgotten
from byheart.projects import git, landmarks, lost_copies
from byheart.projects.landmarks import Landmarks
from byheart.projects.roots import Root, find_roots
from byheart.projects.sites import Sites, has_package_file
from byheart.projects.traces import Traces
from byheart.text.spelling import name_key

# A checkout called so says nothing about which project it is.
_NAMELESS = frozenset(("main", "master", "trunk", "repo", "src", "source", "code", "checkout", "current"))


class Project(NamedTuple):
    name: str
    root: str  # the clone that stands for it
    exists: bool
    remote: str
    other_names: tuple[str, ...]  # of its clones and remotes, earlier ones too
    clones: tuple[str, ...]
    checkouts: tuple[str, ...]  # its clones, worktrees and parts
    subfolders: tuple[str, ...]  # the parts among those that are only folders in another
    visited: tuple[str, ...]  # the recorded folders that lead to it
    branches: tuple[str, ...]  # that were recorded there


def find_projects(
    places: Iterable[Place],
    sites: Sites,
    forgotten: Forgotten,
    first_commit_of: Callable[[str], str],
    traces: Traces,
) -> list[Project]:
    """The projects among ``places``, which come oldest first."""
    marks = sites.landmarks
    roots = find_roots(places, sites, forgotten)
    _join_parts(roots, marks)
    clones = [root for root in roots.values() if root.is_clone and not marks.is_never_a_project(root.folder)]
    _join_by_remote(clones, roots)
    lost_copies.join_by_layout(clones, sites)
    lost_copies.join_on_evidence(clones, marks, traces)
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
    outer_is_shelf = marks.is_shelf(outer.folder) or landmarks.is_chat_folder(outer.folder)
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
        subfolders=tuple(root.folder for root in group if _is_plain_subfolder(root, group)),
        visited=tuple(visited),
        branches=tuple(sorted({branch for root in group for branch in root.branches})),
    )


def _is_plain_subfolder(root: Root, group: list[Root]) -> bool:
    if root.is_clone or root.seen_as_repository:
        return False
    return any(other is not root and folders.inside(root.folder, other.folder) for other in group)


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
    return root.name or folders.name(root.folder).removesuffix(".git")
