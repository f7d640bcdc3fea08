"""Joining a repository's worktrees and mounts that were gone before we could look at them."""

from collections import defaultdict
from collections.abc import Iterable

from byheart import folders
from byheart.projects import git, landmarks
from byheart.projects.landmarks import Landmarks
from byheart.projects.roots import Root
from byheart.projects.sites import Sites
from byheart.projects.traces import Copy, Shared, Traces
from byheart.text.spelling import name_key

_CONTAINERS_FOLDERS = ("/workspaces", "/workspace")
_MANY_FILES = 5
_MOST_COMPARED = 30  # of the worktrees beside one


def _is_lost(root: Root) -> bool:
    return not (root.exists or root.remote or root.seen_as_repository)


def join_by_layout(clones: list[Root], sites: Sites) -> None:
    """Join the worktrees that git still lists, or whose paths follow a known layout."""
    lost = list(filter(_is_lost, clones))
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


def join_on_evidence(clones: list[Root], marks: Landmarks, traces: Traces) -> None:
    """Join those whose path has a repository's name, and that share files, branches or commits with it."""
    lost = [root for root in clones if root.is_clone and _is_lost(root)]
    if not lost:
        return
    by_name: dict[str, list[Root]] = defaultdict(list)
    for root in clones:
        if root.is_clone and root.is_repository:
            for key in {name_key(folders.name(root.folder)), name_key(git.repository_name(root.remote))}:
                by_name[key].append(root)
    for root in lost:
        fitting = _repositories_that_fit(root, by_name, marks, traces)
        if len(fitting) == 1:
            root.join_as_part(fitting.pop())
    _join_side_by_side(lost, traces)


def _repositories_that_fit(
    root: Root, by_name: dict[str, list[Root]], marks: Landmarks, traces: Traces
) -> set[Root]:
    fitting = set()
    for named in dict.fromkeys([root.folder, *landmarks.worktree_parts(root.folder)]):
        key = name_key(folders.name(named))
        if not key or marks.is_above_projects(named):
            continue
        for repository in by_name.get(key, ()):
            if repository.leader() is not root.leader() and _is_a_copy(root, named, repository, traces):
                fitting.add(repository.leader())
    return fitting


def _is_a_copy(root: Root, named: str, repository: Root, traces: Traces) -> bool:
    """``named`` is the folder, at or above the root, that has the repository's name."""
    is_mounted = folders.parent(root.folder) in _CONTAINERS_FOLDERS
    if is_mounted and traces.has_a_container(repository.folder):
        return True
    # Below the name comes the worktree's own, which may have slashes. The root may lie deeper still.
    tops = [folder for folder in folders.lineage(root.folder) if folders.inside(folder, named)]
    for top in tops:
        shared = traces.shared(_copy(root)._replace(top=top), _copy(repository))
        if landmarks.is_in_worktrees(root.folder) or is_mounted:
            is_enough = bool(shared.files or shared.branches or shared.commits)
        elif named != root.folder:
            is_enough = _is_some(shared)
        else:
            is_enough = _is_much(shared)
        if is_enough:
            return True
    return False


def _is_some(shared: Shared) -> bool:
    return bool(shared.deep_files or shared.branches or shared.commits)


def _is_much(shared: Shared) -> bool:
    """Two projects with one name, made from one template, have many paths in common too."""
    has_nearly_all_files = shared.deep_files >= max(_MANY_FILES, 0.8 * shared.deep_files_changed)
    return bool(shared.commits or (shared.branches and shared.files)) or has_nearly_all_files


def _join_side_by_side(lost: list[Root], traces: Traces) -> None:
    """Join the worktrees in one folder like ``worktrees/app``, whose repository may never have been recorded."""
    by_holder: dict[str, list[Root]] = defaultdict(list)
    for root in lost:
        holder = folders.parent(root.folder)
        if landmarks.worktree_parts(folders.parent(holder))[-1:] == [folders.parent(holder)]:
            by_holder[holder].append(root)
    for holder, beside in by_holder.items():
        beside.sort(key=lambda root: (root.is_clone, -root.visits))  # those that have a repository lead
        for position, root in enumerate(beside):
            earlier = beside[:position][:_MOST_COMPARED] if root.is_clone else []
            twin = next((one for one in earlier if _is_some(traces.shared(_copy(root), _copy(one)))), None)
            if twin:
                twin.name = root.name = folders.name(holder)
                root.join_as_part(twin)
        # Once the folder is known to hold one repository's worktrees, the rest need no evidence of their own.
        wholes = {root.leader() for root in beside if not root.is_clone}
        if len(wholes) == 1 and landmarks.is_in_worktrees(holder):
            whole = wholes.pop()
            for root in beside:
                if root.leader() is not whole:
                    root.join_as_part(whole)


def _copy(root: Root) -> Copy:
    return Copy(root.folder, tuple(root.visited), tuple(sorted(root.branches)))
