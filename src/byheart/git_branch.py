"""Which branch is checked out. On the hook's path, so git is run only where its files don't tell."""

from byheart.git_files import REFTABLE_BRANCH, Checkout


def branch_in(checkout: Checkout) -> str:
    """Empty if HEAD is detached."""
    branch = checkout.branch()
    if branch != REFTABLE_BRANCH:
        return branch
    from byheart.git_command import reftable_branch

    return reftable_branch(checkout)
