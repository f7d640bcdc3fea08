"""Reading what git keeps in a checkout's ``.git``, without running git.

Most hooks load this, so it imports nothing that the hook doesn't have already.
"""

import os

from byheart import folders

# What HEAD names in a repository that keeps its branches in a reftable, which only git can read.
REFTABLE_BRANCH = ".invalid"

_LINE_BYTES = 4096
_CONFIG_BYTES = 1024 * 1024
_REFLOG_BYTES = 16 * 1024


class Checkout:
    """A folder with a ``.git``: a clone, a linked worktree or a submodule.

    ``git_dir`` and ``common_dir`` are spelled as git's files spell them, and may have ``..`` in them.
    """

    def __init__(self, folder: str, git_dir: str, common_dir: str, *, is_orphan: bool = False) -> None:
        self.folder = folder
        self.git_dir = git_dir  # has this checkout's HEAD and index
        self.common_dir = common_dir  # has what all worktrees share: the config, branches and objects
        self.is_orphan = is_orphan  # a worktree whose git_dir is gone, with the main checkout or by pruning

    @property
    def main_folder(self) -> str:
        """The folder that stands for the repository, and is the same for all its worktrees."""
        if self.common_dir == self.git_dir:
            return self.folder
        common_dir = folders.normal(self.common_dir)
        if folders.name(common_dir).startswith("."):  # app/.git, or app/.bare
            return folders.parent(common_dir)
        return common_dir  # app.git

    def branch(self) -> str:
        """The branch that is checked out; empty if HEAD is detached."""
        return branch_name(first_line(f"{self.git_dir}/HEAD"))

    def first_branch(self) -> str:
        """The branch that was checked out before any other, as far as git's log goes back."""
        first_move = _read(f"{self.git_dir}/logs/HEAD", _REFLOG_BYTES).partition("\tcheckout: moving from ")[
            2
        ]
        return first_move.partition(" ")[0] or self.branch()

    def branch_being_rebased(self) -> str:
        """The branch that an unfinished rebase will return to; empty if there is none."""
        for rebase in ("rebase-merge", "rebase-apply"):
            name = branch_name(first_line(f"{self.git_dir}/{rebase}/head-name"))
            if name:
                return name
        return ""

    def branched_from(self, branch: str) -> str:
        """The branch that was left for ``branch`` at the same commit, if that was the last checkout."""
        reflog = _read(f"{self.git_dir}/logs/HEAD", _REFLOG_BYTES, from_end=True)
        for line in reversed(reflog.split("\n")):
            entry, is_checkout, move = line.partition("\tcheckout: moving from ")
            if not is_checkout:
                continue
            old_commit, _, rest = entry.partition(" ")
            new_commit = rest.partition(" ")[0]
            left, _, entered = move.rpartition(" to ")
            return left if entered == branch and old_commit == new_commit else ""
        return ""

    def has_branch(self, name: str) -> bool:
        if os.path.isfile(f"{self.common_dir}/refs/heads/{name}"):
            return True
        return f" refs/heads/{name}\n" in _read(f"{self.common_dir}/packed-refs", _CONFIG_BYTES)

    def remote_url(self) -> str:
        """The URL of ``origin``, or else of the first remote. It may hold credentials."""
        urls = self.remote_urls()
        return urls.get("origin") or next(iter(urls.values()), "")

    def remote_urls(self) -> dict[str, str]:
        """The URL of each remote, by its name."""
        urls: dict[str, str] = {}
        remote = ""
        config = read_config(f"{self.common_dir}/config")
        for line in config.split("\n"):
            key, _, value = line.strip().partition("=")
            if key.startswith('[remote "'):
                remote = key.split('"')[1]
            elif key.startswith("["):
                remote = ""
            elif remote and key.strip().lower() == "url":
                url = value.strip().strip('"')
                urls.setdefault(remote, os.path.join(self.main_folder, url) if url.startswith(".") else url)
        return urls

    def cloned_from(self) -> str:
        """The URL that the repository was cloned from, which git's log keeps when the remote is changed."""
        return first_line(f"{self.common_dir}/logs/HEAD").partition("\tclone: from ")[2]

    def worktrees(self) -> list[str]:
        """The folders of the repository's linked worktrees. Git lists a deleted one until it is pruned."""
        found = []
        for git_dir in self._worktree_git_dirs():
            dot_git = folders.normal(first_line(f"{git_dir}/gitdir"))
            if dot_git:
                found.append(folders.parent(dot_git))
        return found

    def history_files(self) -> list[str]:
        """Paths of which one changes with every commit and switch of branch, in any worktree."""
        shared = ("HEAD", "logs/HEAD", "refs/heads", "packed-refs", "reftable")
        paths = [f"{self.common_dir}/{name}" for name in shared]
        paths += [f"{git_dir}/logs/HEAD" for git_dir in self._worktree_git_dirs()]
        paths.append(f"{self.git_dir}/HEAD")
        return paths

    def origin_files(self) -> list[str]:
        """Paths of which one changes when the branches of ``origin`` are fetched, or pushed to."""
        return [
            f"{self.common_dir}/refs/remotes/origin",
            f"{self.common_dir}/FETCH_HEAD",
            f"{self.common_dir}/reftable",
        ]

    def _worktree_git_dirs(self) -> list[str]:
        folder = f"{self.common_dir}/worktrees"
        try:
            return [f"{folder}/{name}" for name in sorted(os.listdir(folder))]
        except OSError:
            return []


def checkout_at(folder: str) -> Checkout | None:
    """The checkout whose top is exactly ``folder``."""
    git_dir = f"{folder}/.git"
    if not (folders.answers(folder) and os.path.exists(git_dir)):
        return None
    if not os.path.isdir(git_dir):
        target = first_line(git_dir).removeprefix("gitdir:").strip()
        git_dir = os.path.join(folder, target)
        if not folders.answers(git_dir):
            return None
    common_dir = first_line(f"{git_dir}/commondir")
    if common_dir:
        return Checkout(folder, git_dir, os.path.join(git_dir, common_dir))
    above = folders.parent(folders.normal(git_dir))
    if folders.name(above) == "worktrees":
        return Checkout(folder, git_dir, folders.parent(above), is_orphan=True)
    return Checkout(folder, git_dir, git_dir)


def linked_git_dir(folder: str) -> str:
    """Where git keeps the nearest worktree or submodule that holds ``folder``; empty if none does.

    That is a path inside the repository that it belongs to.
    """
    for outer in folders.lineage(folder):
        checkout = checkout_at(outer)
        if checkout and checkout.git_dir != f"{outer}/.git":
            return folders.normal(checkout.git_dir)
    return ""


def branch_name(reference: str) -> str:
    return reference.partition("refs/heads/")[2]


def read_config(path: str) -> str:
    """A settings file's text; empty if it can't be read."""
    return _read(path, _CONFIG_BYTES).removeprefix("\ufeff")


def first_line(path: str) -> str:
    """A file's first line; empty if it can't be read."""
    line = _read(path, _LINE_BYTES).partition("\n")[0].strip()
    return "" if "\0" in line else line  # a crash can leave zeros, which no path may have


def _read(path: str, limit: int, *, from_end: bool = False) -> str:
    """At most ``limit`` bytes of a file, as text; empty if it can't be read."""
    if not os.path.isfile(path):  # opening a pipe would wait for ever
        return ""
    try:
        with open(path, "rb") as file:
            if from_end:
                size = file.seek(0, os.SEEK_END)
                file.seek(max(size - limit, 0))
            return file.read(limit).decode("utf-8", "replace")
    except OSError:
        return ""
