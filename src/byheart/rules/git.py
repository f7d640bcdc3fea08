"""Asking git about the work tree: what has changed, and a fingerprint of what it holds."""

import hashlib
import os
import subprocess
import time

from byheart.errors import ByheartError

_NOT_WORK = (".byheart/", ".beads/")


def run(root: str, *arguments: str, stdin: bytes = b"", may_fail: bool = False) -> list[str]:
    """The output's fields, which NUL separates."""
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, cwd=root, input=stdin, capture_output=True, timeout=120, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ByheartError(f"Can't run git in {root}: {error}. Check that it is installed.") from error
    if done.returncode and not may_fail:
        raise ByheartError(
            f"git {arguments[0]} failed in {root}: {done.stderr.decode(errors='replace')[-200:]}"
        )
    return [os.fsdecode(field) for field in done.stdout.split(b"\0") if field.strip()]


def dirty(root: str) -> list[str]:
    listed = run(root, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
    return [each[3:] for each in listed if not each[3:].startswith(_NOT_WORK)]


def changed_since(root: str, since: float) -> list[str]:
    """The files that were changed after that time, committed or not."""
    start = time.strftime("%Y-%m-%d %H:%M:%S +0000", time.gmtime(since - 1))
    committed = run(
        root, "log", f"--since={start}", "--format=", "--name-only", "-z", "-n", "200", may_fail=True
    )
    files = dict.fromkeys([*dirty(root), *(each.lstrip("\n") for each in committed)])
    return [
        file
        for file in files
        if not file.startswith(_NOT_WORK) and _changed_at(os.path.join(root, file)) >= since
    ]


def _changed_at(path: str) -> float:
    """Of a deleted file, its folder tells."""
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    status = os.lstat(path)
    return max(status.st_mtime, status.st_ctime)


def tree_state(root: str) -> str:
    """It goes by content, so committing what was checked leaves it the same."""
    blobs = {each.partition("\t")[2]: each.split()[1] for each in run(root, "ls-files", "--stage", "-z")}
    regular = []
    for file in dirty(root):
        path = os.path.join(root, file)
        if os.path.isfile(path) and not os.path.islink(path) and "\n" not in file and file[0] != '"':
            regular.append(file)
        elif os.path.exists(f"{path}/.git") and not os.path.islink(path):
            blobs[file] = tree_state(path)
        elif os.path.lexists(path):
            blobs[file] = os.readlink(path) if os.path.islink(path) else str(os.stat(path).st_mtime_ns)
        else:
            blobs.pop(file, None)
    if regular:
        (hashed,) = run(root, "hash-object", "--stdin-paths", stdin=os.fsencode("\n".join(regular) + "\n"))
        blobs.update(zip(regular, hashed.split(), strict=True))
    content = sorted(each for each in blobs.items() if not each[0].startswith(_NOT_WORK))
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:16]
