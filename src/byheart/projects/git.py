"""What a git repository says about itself. Only history needs the git program; the rest is read from its files."""

import os
import re
from typing import NamedTuple

from byheart import deadlines, folders
from byheart.files import UnreadableFile, entries, read_text
from byheart.locations import stamp
from byheart.model import Quote
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact


class Checkout(NamedTuple):
    folder: str
    root: str  # the main checkout, which all of a repository's worktrees share
    git_dir: str
    common_dir: str


def checkout_at(folder: str) -> Checkout | None:
    """The checkout whose top is exactly ``folder``."""
    git_dir = f"{folder}/.git"
    if not os.path.exists(git_dir):
        return None
    if not os.path.isdir(git_dir):
        target = _first_line(git_dir).removeprefix("gitdir:").strip()
        git_dir = folders.normal(os.path.join(folder, target))
    common = _first_line(f"{git_dir}/commondir")
    if common:
        common_dir = folders.normal(os.path.join(git_dir, common))
    elif folders.name(folders.parent(git_dir)) == "worktrees":
        common_dir = folders.parent(folders.parent(git_dir))  # the main checkout has gone
    else:
        return Checkout(folder, folder, git_dir, git_dir)
    root = folders.parent(common_dir) if folders.name(common_dir).startswith(".") else common_dir
    return Checkout(folder, root, git_dir, common_dir)


def worktrees(checkout: Checkout) -> list[str]:
    """The repository's linked worktrees. Git still lists a deleted one until it is pruned."""
    targets = (_first_line(f"{entry.path}/gitdir") for entry in entries(f"{checkout.common_dir}/worktrees"))
    return [folders.parent(path) for path in map(folders.normal, targets) if path]


def remote_of(checkout: Checkout, forgotten: Forgotten) -> str:
    """The identity of ``origin``, or else of the first remote."""
    urls: dict[str, str] = {}
    remote = ""
    for line in _text(f"{checkout.common_dir}/config").split("\n"):
        key, _, value = line.strip().partition("=")
        if key.startswith("["):
            remote = key.split('"')[1] if key.startswith('[remote "') else ""
        elif remote and key.strip().lower() == "url":
            urls.setdefault(remote, value.strip().strip('"'))
    url = urls.get("origin") or next(iter(urls.values()), "")
    return remote_identity(os.path.join(checkout.root, url) if url.startswith(".") else url, forgotten)


def remote_identity(url: str, forgotten: Forgotten) -> str:
    """One spelling for the HTTPS, SSH and scp forms of a remote, without credentials: ``host/owner/name``."""
    url = url.strip().removeprefix("file://")
    if local := folders.normal(url):
        return redact(local.removesuffix("/.git"), forgotten)
    address = url.partition("://")[2] or url
    host, *path = re.split(r":\d+/(?=.*/)|[:/]+", re.split("[?#]", address.rpartition("@")[2])[0], maxsplit=1)
    name = path[0].strip("/").removesuffix(".git") if path else ""
    return (
        redact(f"{host.lower().removeprefix('www.').removeprefix('ssh.')}/{name}", forgotten) if name else ""
    )


def branch_of(checkout: Checkout, forgotten: Forgotten) -> str:
    head = _first_line(f"{checkout.git_dir}/HEAD")
    branch = head.removeprefix("ref: refs/heads/")
    return redact(branch, forgotten) if branch not in (head, ".invalid") else ""


def history_stamp(checkout: Checkout) -> str:
    """Changes with every commit and switch of branch, in any worktree."""
    common = checkout.common_dir
    watched = [f"{common}/{name}" for name in ("HEAD", "logs/HEAD", "refs/heads", "packed-refs", "reftable")]
    watched += [f"{entry.path}/logs/HEAD" for entry in entries(f"{common}/worktrees")]
    return " ".join(map(stamp, [*watched, f"{checkout.git_dir}/HEAD"]))


def recent_commits(checkout: Checkout, count: int, forgotten: Forgotten) -> list[Quote]:
    output = _run(
        checkout, "log", "--branches", "--no-merges", f"-{count}", "--format=%at %s", "--encoding=UTF-8"
    )
    rows = (line.partition(" ") for line in output.split("\n"))
    return [
        Quote(redact(subject, forgotten)[:200], "commit", int(seconds) * 1000)
        for seconds, _, subject in rows
        if seconds.isdecimal() and len(seconds) <= 11
    ]


def first_commit(checkout: Checkout) -> str:
    return _run(checkout, "rev-list", "--max-parents=0", "--first-parent", "HEAD").strip()[:64]


def _run(checkout: Checkout, *arguments: str) -> str:
    import subprocess

    # A repository's own settings must not make us run a program, fetch, or write in it.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
    safe = ("-c", "log.showSignature=false", "-c", "core.fsmonitor=false", "--no-pager")
    try:
        result = subprocess.run(
            ["git", f"--git-dir={checkout.git_dir}", *safe, *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=deadlines.PROJECT_GIT,
            check=False,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return result.stdout.decode("utf-8", "replace") if result.returncode == 0 else ""


def _text(path: str) -> str:
    try:
        return read_text(path)
    except UnreadableFile:
        return ""


def _first_line(path: str) -> str:
    return _text(path).partition("\n")[0].strip()
