"""What a project's repository says about it: its remote, its branch and its commits, all redacted."""

import re
from typing import NamedTuple

from byheart import deadlines, folders
from byheart.git_files import REFTABLE_BRANCH, Checkout, first_line
from byheart.knowledge.landing import TRUNKS, MainCommit, Mainline
from byheart.locations import stamp
from byheart.model import Quote
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact

# A port comes before "owner/name". In "host:123/name", the number is the owner.
_AFTER_HOST = r":\d+/(?=.*/)|[:/]+"
_MAX_SUBJECT = 200
_MAIN_COMMITS = 500
_MAX_TIME_DIGITS = 11  # a commit may claim any time, and a later one can't be shown as a date


class Commit(NamedTuple):
    """A commit in a survey. It is stored as a JSON array, so the fields keep their order."""

    subject: str
    source: str
    time: int

    def quote(self) -> Quote:
        return Quote(self.subject, self.source, self.time)


def remote_identity(url: str, forgotten: Forgotten) -> str:
    """One spelling for the HTTPS, SSH and scp forms of a remote, without credentials: ``host/owner/name``."""
    url = url.strip().removeprefix("file://")
    local_folder = folders.normal(url)
    if local_folder:
        return redact(local_folder.removesuffix("/.git"), forgotten)
    address = url.partition("://")[2] or url
    address = address.rpartition("@")[2]
    address = re.split("[?#]", address)[0]
    parts = re.split(_AFTER_HOST, address, maxsplit=1)
    if len(parts) < 2:
        return ""
    host, path = parts
    host = host.lower().removeprefix("www.").removeprefix("ssh.")
    path = path.strip("/").removesuffix(".git")
    return redact(f"{host}/{path}", forgotten) if path else ""


def repository_name(remote: str) -> str:
    """The last part of a remote's identity."""
    return folders.name(remote).removesuffix(".git")


def branch_of(checkout: Checkout, forgotten: Forgotten) -> str:
    branch = checkout.branch()
    return "" if branch == REFTABLE_BRANCH else redact(branch, forgotten)


def history_stamp(checkout: Checkout) -> str:
    """A value that changes with every commit and switch of branch, in any worktree."""
    return " ".join(stamp(path) for path in checkout.history_files())


def recent_commits(checkout: Checkout, count: int, forgotten: Forgotten) -> list[Commit]:
    """The latest commits on any branch, newest first."""
    log = _ask(
        checkout, "log", "--branches", "--no-merges", f"-{count}", "--format=%at %s", "--encoding=UTF-8"
    )
    commits = []
    for line in log.split("\n"):
        seconds, _, subject = line.partition(" ")
        if seconds.isdecimal() and len(seconds) <= _MAX_TIME_DIGITS:
            commits.append(Commit(redact(subject, forgotten)[:_MAX_SUBJECT], "commit", int(seconds) * 1000))
    return commits


def mainline(checkout: Checkout, forgotten: Forgotten) -> Mainline:
    """The latest commits of the branches that work is merged into, here and at ``origin``."""
    default = first_line(f"{checkout.common_dir}/refs/remotes/origin/HEAD").partition("refs/remotes/origin/")[
        2
    ]
    listed = _ask(checkout, "for-each-ref", "--format=%(objectname) %(refname:strip=2)", "refs/heads")
    tips = {name: tip for tip, _, name in (line.partition(" ") for line in listed.splitlines())}
    trunks = {"", default, *TRUNKS}
    if trunks.isdisjoint(tips):  # it has a name of its own
        trunks.add(checkout.branch())
    references = [
        f"refs/{place}/{name}" for name in sorted(trunks) if name for place in ("heads", "remotes/origin")
    ]
    options = (
        f"-{_MAIN_COMMITS}",
        "--format=%x01%H %ct %s",
        "--name-only",
        "--no-renames",
        "-z",
        "--encoding=UTF-8",
    )
    log = _ask(checkout, "log", "--ignore-missing", *options, *references, "--")
    commits = {}
    for entry in log.split("\x01")[1:]:
        heading, *files = entry.split("\0")
        commit_id, seconds, subject = (*heading.split(" ", 2), "", "")[:3]
        if seconds.isdecimal() and len(seconds) <= _MAX_TIME_DIGITS:
            changed = frozenset(file.lstrip("\n") for file in files if file)
            commits[commit_id] = MainCommit(
                redact(subject, forgotten)[:_MAX_SUBJECT], int(seconds) * 1000, changed
            )
    unmerged = frozenset(name for name, tip in tips.items() if tip not in commits and name not in trunks)
    return Mainline(frozenset(trunks), tuple(commits.values()), unmerged, len(commits) < _MAIN_COMMITS)


def first_commit(checkout: Checkout) -> str:
    """The hash that the history begins with. Finding it walks the whole history."""
    return _ask(checkout, "rev-list", "--max-parents=0", "--first-parent", "HEAD").strip()[:64]


def _ask(checkout: Checkout, *arguments: str) -> str:
    """Git's answer; empty if it has none, as a project can do without."""
    from byheart.git_command import Git, GitError  # it loads subprocess, which most refreshes don't need

    git = Git(checkout.folder, git_dir=checkout.git_dir, timeout=deadlines.PROJECT_GIT)
    try:
        return git.run(*arguments).decode("utf-8", "replace")
    except GitError:
        return ""
