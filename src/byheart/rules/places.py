"""Where a repository keeps its rules, and where we keep our own state of it."""

import os

from byheart import folders
from byheart.locations import Locations, digest


class Repository:
    """A git checkout. Its worktrees share what the owner trusts, and each has its own tasks."""

    def __init__(self, root: str, locations: Locations) -> None:
        self.root = root
        self._git_dir = f"{root}/.git"
        if not os.path.isdir(self._git_dir):
            self._git_dir = os.path.join(root, _first_line(self._git_dir).removeprefix("gitdir:").strip())
        common = os.path.realpath(os.path.join(self._git_dir, _first_line(f"{self._git_dir}/commondir")))
        self._main = os.path.dirname(common)
        self.is_submodule = "/.git/modules/" in folders.normal(common)
        self.rules = f"{root}/.byheart/rules"
        self.domains = f"{root}/.byheart/domains.toml"
        self.state = os.path.join(locations.repositories, digest(common))
        self.trust = os.path.join(self.state, "trust.json")
        self.proposals = os.path.join(self.state, "proposed")
        self.tasks = os.path.join(self.state, f"tasks-{digest(root)}")

    def branch(self) -> str:
        head = _first_line(f"{self._git_dir}/HEAD")
        for rebase in ("rebase-merge", "rebase-apply") if not head.startswith("ref:") else ():
            head = _first_line(f"{self._git_dir}/{rebase}/head-name") or head
        return head.partition("refs/heads/")[2] or "HEAD"

    def branched_from(self, branch: str) -> str:
        """The branch that was left for ``branch`` at the same commit, if that was the last checkout."""
        try:
            with open(f"{self._git_dir}/logs/HEAD", "rb") as file:
                file.seek(max(file.seek(0, 2) - 16_384, 0))
                lines = file.read().decode("utf-8", "replace").split("\n")
        except OSError:
            return ""
        move = next((line for line in reversed(lines) if "\tcheckout: moving from " in line), "").split(" ")
        return move[-3] if move[-1] == branch and move[0] == move[1] else ""

    def uses_beads(self) -> bool:
        return os.path.isdir(f"{self.root}/.beads") or os.path.isdir(f"{self._main}/.beads")

    def relative(self, path: str) -> str | None:
        return path[len(self.root) + 1 :] if folders.inside(path, self.root) else None


def repository_at(folder: str, locations: Locations) -> Repository | None:
    """A home that is a checkout, for its dotfiles, doesn't count: its ``.byheart`` is the memory."""
    homes = (
        real(locations.user_home),
        folders.parent(real(locations.home)) if locations.home.endswith(".byheart") else "",
    )
    for root in folders.lineage(real(folder)):
        if root not in homes and os.path.exists(f"{root}/.git"):
            return Repository(root, locations)
    return None


def real(path: str) -> str:
    path = folders.normal(path)
    return path and folders.normal(os.path.realpath(path))


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.readline(4096).decode("utf-8", "replace").strip()
    except (OSError, ValueError):
        return ""
