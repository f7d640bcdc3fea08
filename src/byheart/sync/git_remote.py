"""Syncing with a git repository that has the library's layout.

Each sync works in a shallow clone of its own, which is then deleted: a lasting one would keep what is withdrawn or
forgotten in its objects. Every machine writes only its own files, so a push that lost a race is simply made again.
"""

import hashlib
import random
import tempfile
import time

from byheart import deadlines
from byheart.errors import ByheartError
from byheart.git_command import Git
from byheart.library.folder import SUFFIXES
from byheart.locations import Locations
from byheart.manifest.writing import MAX_SHARED_BYTES, SUFFIX
from byheart.sync.exchange import MAX_MANIFESTS, Exchange, Fetched, Held
from byheart.sync.remotes import Remote

_ATTEMPTS = 12
_RACES = (
    "fetch first",
    "non-fast-forward",
    "cannot lock ref",
    "failed to update ref",
    "incorrect old value",
    "reference already exists",
)


class GitRemote:
    def __init__(self, remote: Remote, locations: Locations, *, may_ask: bool) -> None:
        self._remote, self._locations, self._folder = remote, locations, locations.home
        self._may_ask = may_ask
        self._variables = {"LC_ALL": "C"}  # a lost race is told by git's English words
        for role in ("AUTHOR", "COMMITTER"):
            self._variables |= {f"GIT_{role}_NAME": remote.label, f"GIT_{role}_EMAIL": "byheart@localhost"}

    def exchange(self, ours: dict[str, bytes], machine: str, held: Held) -> Exchange:
        if held.head and self._git("ls-remote", "--", self._remote.url, "HEAD").decode().startswith(
            held.head
        ):
            return Exchange([], [], held.versions, {}, held.head)
        self._locations.create(self._locations.cache)
        for attempt in range(1, _ATTEMPTS + 1):
            with tempfile.TemporaryDirectory(
                prefix="sync-", dir=self._locations.cache, ignore_cleanup_errors=True
            ) as self._folder:
                try:
                    return self._attempt(ours, machine, held)
                except ByheartError as error:
                    if attempt == _ATTEMPTS or not any(each in str(error) for each in _RACES):
                        raise
            time.sleep(random.uniform(0, 0.1 * attempt))
        raise AssertionError

    def _attempt(self, ours: dict[str, bytes], machine: str, held: Held) -> Exchange:
        self._git(
            "clone",
            "--quiet",
            "--bare",
            "--no-local",
            "--no-tags",
            "--depth=1",
            "--template=",
            "--",
            self._remote.url,
            ".",
        )
        self._variables["GIT_DIR"] = self._folder
        try:
            head = self._git("rev-parse", "--quiet", "--verify", "HEAD", may_fail=True).decode().strip()
            there, problems = self._listing() if head else ({}, [])
            wanted = {f"agents/{name}{SUFFIX}": data for name, data in ours.items()}
            mine = {path for path in there if path.endswith(f"-{machine}{SUFFIX}")}
            changed = {path: data for path, data in wanted.items() if not _is_blob(data, there.get(path, ""))}
            if changed or mine - wanted.keys():
                head = self._push(head, changed, mine - wanted.keys())
            listed = {path.removeprefix("agents/"): blob for path, blob in there.items() if path not in mine}
            new = {name: blob for name, blob in listed.items() if held.versions.get(name) != blob}
            fetched = {
                name: Fetched(blob, data)
                for (name, blob), data in zip(new.items(), self._blobs(list(new.values())), strict=True)
            }
        finally:
            del self._variables["GIT_DIR"]
        sent, withdrawn = (
            [path[7 : -len(SUFFIX)] for path in sorted(each)] for each in (changed, mine - wanted.keys())
        )
        return Exchange(sent, withdrawn, listed, fetched, head, tuple(problems))

    def _listing(self) -> tuple[dict[str, str], list[str]]:
        found, problems = {}, []
        for line in filter(
            None, self._git("ls-tree", "-l", "-z", "HEAD", "agents/").decode("utf-8", "replace").split("\0")
        ):
            about, _, path = line.partition("\t")
            mode, _, blob, size = about.split()
            if mode.startswith("100") and path.endswith(SUFFIXES):
                if int(size) > MAX_SHARED_BYTES:
                    problems.append(f"{path} is skipped, as it is over {MAX_SHARED_BYTES >> 20} MiB")
                else:
                    found[path] = blob
        if len(found) > MAX_MANIFESTS:
            raise ByheartError(f"It has over {MAX_MANIFESTS:,} manifests, which is the limit")
        return found, problems

    def _blobs(self, blobs: list[str]) -> list[bytes]:
        output, at, found = (
            self._git("cat-file", "--batch", stdin="".join(f"{each}\n" for each in blobs).encode()),
            0,
            [],
        )
        for _ in blobs:
            start = output.index(b"\n", at) + 1
            at = start + int(output[at:start].split()[2]) + 1
            found.append(output[start : at - 1])
        return found

    def _push(self, head: str, changed: dict[str, bytes], gone: set[str]) -> str:
        self._git("read-tree", head or "--empty")
        entries = [f"0 {'0' * len(head)}\t{path}" for path in gone]
        for path, data in changed.items():
            entries.append(
                f"100644 {self._git('hash-object', '-w', '--stdin', stdin=data).decode().strip()}\t{path}"
            )
        self._git(
            "update-index", "-z", "--index-info", stdin="".join(f"{each}\0" for each in entries).encode()
        )
        tree, parents = self._git("write-tree").decode().strip(), ["-p", head] if head else []
        commit = (
            self._git("commit-tree", "--no-gpg-sign", tree, *parents, "-m", f"Sync from {self._remote.label}")
            .decode()
            .strip()
        )
        branch = self._git("symbolic-ref", "HEAD").decode().strip()
        self._git("push", "--quiet", "--no-verify", "--", self._remote.url, f"{commit}:{branch}")
        return commit

    def _git(self, *arguments: str, stdin: bytes = b"", may_fail: bool = False) -> bytes:
        git = Git(
            self._folder,
            timeout=deadlines.SYNC_GIT,
            environ=self._locations.environ,
            variables=self._variables,
            network=True,
            may_prompt=self._may_ask,
        )
        return git.run(*arguments, stdin=stdin, may_fail=may_fail)


def _is_blob(data: bytes, blob: str) -> bool:
    return (
        hashlib.new("sha256" if len(blob) == 64 else "sha1", b"blob %d\0" % len(data) + data).hexdigest()
        == blob
    )
