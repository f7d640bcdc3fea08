"""What a project's repository says about it: its remote, its branch and its commits, all redacted."""

import re
from typing import NamedTuple

from byheart import deadlines, folders
from byheart.git_branch import branch_in
from byheart.git_files import Checkout, first_line
from byheart.knowledge.git_calls import DETACHED
from byheart.knowledge.landing import MainCommit, Mainline
from byheart.locations import stamp
from byheart.model import Quote
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.privacy.verdicts import Boundaries
from byheart.projects.quoting import CommitFilter

# A port comes before "owner/name". In "host:123/name", the number is the owner.
_AFTER_HOST = r":\d+/(?=.*/)|[:/]+"
_MAX_SUBJECT = 200
_MAIN_COMMITS = 500
_NO_BOUNDARIES = Boundaries()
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
    return redact(branch_in(checkout), forgotten)


def history_stamp(checkout: Checkout) -> str:
    """A value that changes with every commit and switch of branch, in any worktree."""
    return " ".join(stamp(path) for path in checkout.history_files())


def recent_commits(
    checkout: Checkout, count: int, forgotten: Forgotten, boundaries: Boundaries = _NO_BOUNDARIES
) -> list[Commit]:
    """The latest commits on any branch, newest first, but those that changed a restricted subfolder."""
    allowed = CommitFilter(checkout.folder, boundaries)
    with_files = ["--name-only"] if boundaries.restricts_anything() else []
    logged = _log(checkout, "%at", forgotten, *with_files, "--branches", "--no-merges", f"-{count}").values()
    return [Commit(one.subject, "commit", one.time) for one in logged if allowed.admits(one.time, one.files)]


def _log(
    checkout: Checkout, time_format: str, forgotten: Forgotten, *arguments: str
) -> dict[str, MainCommit]:
    """By their ids, newest first."""
    options = (f"--format=%x01%H {time_format} %s", "--no-renames", "-z", "--encoding=UTF-8")
    commits = {}
    for entry in _ask(checkout, "log", *options, *arguments, "--").split("\x01")[1:]:
        heading, *files = entry.split("\0")
        commit_id, seconds, subject = (*heading.split(" ", 2), "", "")[:3]
        if seconds.isdecimal() and len(seconds) <= _MAX_TIME_DIGITS:
            changed = frozenset(file.lstrip("\n") for file in files if file)
            commits[commit_id] = MainCommit(
                redact(subject, forgotten)[:_MAX_SUBJECT], int(seconds) * 1000, changed
            )
    return commits


def mainline(checkout: Checkout, forgotten: Forgotten) -> Mainline:
    """The latest commits of the branches that work is merged into, here and at ``origin``."""
    default = first_line(f"{checkout.common_dir}/refs/remotes/origin/HEAD").partition("refs/remotes/origin/")[
        2
    ]
    listed = _ask(checkout, "for-each-ref", "--format=%(objectname) %(refname:strip=2)", "refs/heads")
    tips = {name: tip for tip, _, name in (line.partition(" ") for line in listed.splitlines())}
    trunks = {default, *Mainline().trunks}
    if trunks.isdisjoint(tips):  # it has a name of its own
        trunks.add(checkout.first_branch())
    references = [
        f"refs/{place}/{name}"
        for name in sorted(trunks - {"", DETACHED})
        for place in ("heads", "remotes/origin")
    ]
    commits = _log(
        checkout, "%ct", forgotten, f"-{_MAIN_COMMITS}", "--name-only", "--ignore-missing", *references
    )
    unmerged = frozenset(name for name, tip in tips.items() if tip not in commits and name not in trunks)
    is_whole = len(commits) < _MAIN_COMMITS and bool(commits or not tips)
    return Mainline(frozenset(trunks), tuple(commits.values()), unmerged, is_whole)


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
