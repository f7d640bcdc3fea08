"""Where a repository keeps its rules, and where we keep our own state of it."""

import os

from byheart import folders
from byheart.folders import real
from byheart.git_files import Checkout, checkout_at
from byheart.locations import Locations, digest


class Repository:
    """A git checkout. Its worktrees share what the owner trusts, and each has its own tasks."""

    def __init__(self, checkout: Checkout, locations: Locations) -> None:
        self._checkout = checkout
        self.root = checkout.folder
        # The stored state is named after this path, so its spelling must never change.
        # An orphan isn't trusted as the repository that it claims to have belonged to.
        shared = os.path.realpath(checkout.git_dir if checkout.is_orphan else checkout.common_dir)
        self._main = os.path.dirname(shared)
        self.is_submodule = "/.git/modules/" in folders.normal(shared)
        self.rules = f"{self.root}/.byheart/rules"
        self.domains = f"{self.root}/.byheart/domains.toml"
        self.state = os.path.join(locations.repositories, digest(shared))
        self.trust = os.path.join(self.state, "trust.json")
        self.proposals = os.path.join(self.state, "proposed")
        self.tasks = os.path.join(self.state, f"tasks-{digest(self.root)}")

    def branch(self) -> str:
        """The branch that is being worked on, also during a rebase; "HEAD" if there is none."""
        from byheart.git_branch import branch_in  # most hooks never ask

        return branch_in(self._checkout) or self._checkout.branch_being_rebased() or "HEAD"

    def branched_from(self, branch: str) -> str:
        """The branch that was left for ``branch`` at the same commit, if that was the last checkout."""
        return self._checkout.branched_from(branch)

    def other_checkouts(self) -> list[str]:
        if self._checkout.is_orphan:
            return []
        roots = [self._checkout.main_folder, *self._checkout.worktrees()]
        return [root for root in map(real, roots) if root != self.root]

    def rules_elsewhere(self) -> list[str]:
        """The folders of rules in the repository's other checkouts."""
        return [f"{root}/.byheart/rules" for root in self.other_checkouts()]

    def uses_beads(self) -> bool:
        return os.path.isdir(f"{self.root}/.beads") or os.path.isdir(f"{self._main}/.beads")

    def relative(self, path: str) -> str | None:
        """The path from the top of the checkout; None if it lies outside."""
        return path[len(self.root) + 1 :] if folders.inside(path, self.root) else None


def repository_at(folder: str, locations: Locations) -> Repository | None:
    """The nearest checkout at or above ``folder``.

    A home that is a checkout, for its dotfiles, doesn't count: its ``.byheart`` is the memory.
    """
    homes = [real(locations.user_home)]
    if locations.home.endswith(".byheart"):
        homes.append(folders.parent(real(locations.home)))
    for root in folders.lineage(real(folder)):
        checkout = checkout_at(root)
        if checkout and root not in homes:
            return Repository(checkout, locations)
    return None
