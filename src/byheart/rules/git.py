"""Asking git about the work tree: what has changed, and a fingerprint of what it holds.

All of these raise ``GitError`` if git can't answer.
"""

import hashlib
import os
import time

from byheart import deadlines
from byheart.git_command import Git

_NOT_WORK = (".byheart/", ".beads/")
_MAX_COMMITS = 200
# Looking for renames would need the files' contents, which a partial clone may not have.
_LOG_FILE_NAMES = ("log", "--format=", "--name-only", "-z", "--no-renames")


def user_name(folder: str) -> str:
    """The name that a commit in ``folder`` would be made under; empty if none is set."""
    git = Git(folder, timeout=deadlines.WORK_TREE_GIT)
    return os.fsdecode(git.run("config", "user.name", may_fail=True)).strip()


def files(root: str) -> set[str]:
    """The files that are there and that git doesn't ignore."""
    git = _git(root)
    listed = git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    deleted = git.fields("ls-files", "-z", "--deleted")
    return set(listed) - set(deleted)


def files_in_history(root: str, folder: str, *, any_branch: bool = False) -> set[str]:
    """The files below ``folder`` that a commit of this branch ever touched."""
    revisions = "--all" if any_branch else "HEAD"
    names = _git(root).fields(*_LOG_FILE_NAMES, revisions, "--", folder, may_fail=True)
    return {name.strip() for name in names}


def last_committed_text(root: str, file: str) -> str:
    """What a file held when it was last committed, even if it was deleted since."""
    git = _git(root)
    commit = git.run("log", "-1", "--format=%H", "--diff-filter=AM", "--", file).decode().strip()
    return os.fsdecode(git.run("show", f"{commit}:{file}", may_fail=True))


def dirty(root: str) -> list[str]:
    """The files with changes that aren't committed, new ones too."""
    return _dirty(_git(root))


def changed_since(root: str, since: float) -> list[str]:
    """The files that were changed after that time, committed or not."""
    git = _git(root)
    start = time.strftime("%Y-%m-%d %H:%M:%S +0000", time.gmtime(since - 1))
    committed = git.fields(*_LOG_FILE_NAMES, f"--since={start}", f"-{_MAX_COMMITS}", may_fail=True)
    candidates = _dirty(git) + [file.lstrip("\n") for file in committed]
    return [
        file
        for file in dict.fromkeys(candidates)
        if _is_work(file) and _changed_at(os.path.join(root, file)) >= since
    ]


def has_tracked(root: str, files: list[str]) -> bool:
    """Whether git tracks any of these files."""
    return bool(files) and not set(files).isdisjoint(_git(root).fields("ls-files", "-z"))


def tree_state(root: str) -> str:
    """A fingerprint of the files' contents, so that committing what was checked leaves it the same.

    For that, a file has to be hashed as a commit would store it: through the repository's clean filters.
    Ask only about a repository whose checks the owner has approved.
    """
    git = Git.in_work_tree(root, timeout=deadlines.WORK_TREE_GIT, repository_filters=True)
    contents = _staged_blobs(git)
    to_hash = []
    for file in _dirty(git):
        path = os.path.join(root, file)
        if os.path.islink(path):
            contents[file] = os.readlink(path)
        elif os.path.isfile(path) and _fits_on_a_line(file):
            to_hash.append(file)
        elif os.path.exists(f"{path}/.git"):
            contents[file] = tree_state(path.rstrip("/"))
        elif os.path.exists(path):
            contents[file] = str(os.stat(path).st_mtime_ns)
        else:
            contents.pop(file, None)
    if to_hash:
        listing = os.fsencode("\n".join(to_hash) + "\n")
        blobs = git.run("hash-object", "--stdin-paths", stdin=listing).decode().split()
        contents.update(zip(to_hash, blobs, strict=True))
    work = sorted((file, content) for file, content in contents.items() if _is_work(file))
    return hashlib.sha256(ascii(work).encode()).hexdigest()[:16]


def _git(root: str) -> Git:
    return Git.in_work_tree(root, timeout=deadlines.WORK_TREE_GIT)


def _dirty(git: Git) -> list[str]:
    entries = git.fields("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
    changed = [entry[len("XY ") :] for entry in entries]
    return [file for file in changed if _is_work(file)]


def _staged_blobs(git: Git) -> dict[str, str]:
    blobs = {}
    for entry in git.fields("ls-files", "--stage", "-z"):
        about, _, file = entry.partition("\t")
        _mode, blob, _stage = about.split()
        blobs[file] = blob
    return blobs


def _is_work(file: str) -> bool:
    return not file.startswith(_NOT_WORK)


def _fits_on_a_line(file: str) -> bool:
    """Whether ``--stdin-paths`` reads the name as it is. It unquotes one that starts with a quote."""
    return "\n" not in file and not file.startswith('"')


def _changed_at(path: str) -> float:
    """When a file last changed. Of a deleted file, its folder tells."""
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    status = os.lstat(path)
    return max(status.st_mtime, status.st_ctime)
