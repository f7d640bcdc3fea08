"""Syncing with a git repository that has the library's layout.

Each sync works in a shallow clone of its own, which is then deleted: a lasting one would keep what is withdrawn or
forgotten in its objects. Every machine writes only its own files, so a push that lost a race is simply made again.
"""

import hashlib
import io
import random
import tempfile
import time
from typing import NamedTuple

from byheart import deadlines
from byheart.errors import ByheartError
from byheart.git_command import Git
from byheart.library.folder import SUFFIXES
from byheart.locations import Locations
from byheart.manifest.writing import MAX_SHARED_BYTES, SUFFIX
from byheart.sync.exchange import Exchange, Fetched, Held, check_manifest_count
from byheart.sync.remotes import Remote

_ATTEMPTS = 12
_FOLDER = "agents/"
# What git says when another machine has pushed first.
_RACES = (
    "fetch first",
    "non-fast-forward",
    "cannot lock ref",
    "failed to update ref",
    "incorrect old value",
    "reference already exists",
)


class _Listing(NamedTuple):
    blobs: dict[str, str]  # the id of each manifest's content, by its file's name
    problems: list[str]


class GitRemote:
    def __init__(self, remote: Remote, locations: Locations, *, may_ask: bool) -> None:
        """``may_ask`` is whether git may prompt for a password."""
        self._remote = remote
        self._locations = locations
        self._may_ask = may_ask

    def exchange(self, ours: dict[str, bytes], machine: str, held: Held) -> Exchange:
        """Make ``ours`` this machine's manifests in the repository, and fetch the others' that are new to us."""
        if held.head and self._remote_head().startswith(held.head):
            return Exchange.unchanged(held)
        for attempt in range(1, _ATTEMPTS):
            try:
                return self._attempt(ours, machine, held)
            except ByheartError as error:
                if not any(words in str(error) for words in _RACES):
                    raise
            time.sleep(random.uniform(0, 0.1 * attempt))
        return self._attempt(ours, machine, held)

    def _remote_head(self) -> str:
        return self._git(self._locations.home).run("ls-remote", "--", self._remote.url, "HEAD").decode()

    def _attempt(self, ours: dict[str, bytes], machine: str, held: Held) -> Exchange:
        cache = self._locations.cache
        self._locations.create(cache)
        with tempfile.TemporaryDirectory(prefix="sync-", dir=cache, ignore_cleanup_errors=True) as folder:
            options = ("--quiet", "--bare", "--no-local", "--no-tags", "--depth=1", "--template=")
            self._git(folder).run("clone", *options, "--", self._remote.url, ".")
            clone = _Clone(self._git(folder, GIT_DIR=folder), self._remote)
            return _exchange_through(clone, ours, machine, held)

    def _git(self, folder: str, **variables: str) -> Git:
        variables["LC_ALL"] = "C"  # a lost race is told by git's English words
        for role in ("AUTHOR", "COMMITTER"):
            variables[f"GIT_{role}_NAME"] = self._remote.label
            variables[f"GIT_{role}_EMAIL"] = "byheart@localhost"
        return Git(
            folder,
            timeout=deadlines.SYNC_GIT,
            environ=self._locations.environ,
            variables=variables,
            network=True,
            may_prompt=self._may_ask,
        )


class _Clone:
    """A bare clone. Files are named as they are in its folder for manifests."""

    def __init__(self, git: Git, remote: Remote) -> None:
        self._git = git
        self._remote = remote
        # Empty in a repository without commits.
        self.head = git.run("rev-parse", "--quiet", "--verify", "HEAD", may_fail=True).decode().strip()

    def listing(self) -> _Listing:
        listing = _Listing({}, [])
        if not self.head:
            return listing
        output = self._git.run("ls-tree", "-l", "-z", "HEAD", _FOLDER).decode("utf-8", "replace")
        for line in filter(None, output.split("\0")):
            about, _, path = line.partition("\t")
            mode, _, blob, size = about.split()
            is_regular_file = mode.startswith("100")
            if not is_regular_file or not path.endswith(SUFFIXES):
                continue
            if int(size) > MAX_SHARED_BYTES:
                listing.problems.append(f"{path} is skipped, as it is over {MAX_SHARED_BYTES >> 20} MiB")
            else:
                listing.blobs[path.removeprefix(_FOLDER)] = blob
        check_manifest_count(len(listing.blobs))
        return listing

    def fetch(self, blobs: dict[str, str]) -> dict[str, Fetched]:
        """Read the files of a listing, in one run of git."""
        wanted = "".join(f"{blob}\n" for blob in blobs.values())
        output = io.BytesIO(self._git.run("cat-file", "--batch", stdin=wanted.encode()))
        fetched = {}
        for name, blob in blobs.items():
            _, _, size = output.readline().split()
            fetched[name] = Fetched(blob, output.read(int(size)))
            output.readline()  # each content is followed by a line break
        return fetched

    def push(self, changed: dict[str, bytes], deleted: list[str]) -> None:
        """Make one commit of these changes, without a working tree, and push it."""
        self._git.run("read-tree", self.head or "--empty")
        no_blob = "0" * len(self.head)
        entries = [f"0 {no_blob}\t{_FOLDER}{name}\0" for name in deleted]
        for name, data in changed.items():
            blob = self._line("hash-object", "-w", "--stdin", stdin=data)
            entries.append(f"100644 {blob}\t{_FOLDER}{name}\0")
        self._git.run("update-index", "-z", "--index-info", stdin="".join(entries).encode())
        tree = self._line("write-tree")
        parents = ["-p", self.head] if self.head else []
        commit = self._line(
            "commit-tree", "--no-gpg-sign", tree, *parents, "-m", f"Sync from {self._remote.label}"
        )
        branch = self._line("symbolic-ref", "HEAD")
        self._git.run("push", "--quiet", "--no-verify", "--", self._remote.url, f"{commit}:{branch}")
        self.head = commit

    def _line(self, *arguments: str, stdin: bytes = b"") -> str:
        return self._git.run(*arguments, stdin=stdin).decode().strip()


def _exchange_through(clone: _Clone, ours: dict[str, bytes], machine: str, held: Held) -> Exchange:
    blobs, problems = clone.listing()
    from_here = {name for name in blobs if name.endswith(f"-{machine}{SUFFIX}")}
    wanted = {manifest_id + SUFFIX: data for manifest_id, data in ours.items()}
    changed = {name: data for name, data in wanted.items() if not _is_blob(data, blobs.get(name, ""))}
    deleted = sorted(from_here - wanted.keys())
    if changed or deleted:
        clone.push(changed, deleted)
    from_others = {name: blob for name, blob in blobs.items() if name not in from_here}
    new = {name: blob for name, blob in from_others.items() if held.versions.get(name) != blob}
    return Exchange(
        sent=[name.removesuffix(SUFFIX) for name in sorted(changed)],
        withdrawn=[name.removesuffix(SUFFIX) for name in deleted],
        listed=from_others,
        fetched=clone.fetch(new),
        head=clone.head,
        problems=tuple(problems),
    )


def _is_blob(data: bytes, blob: str) -> bool:
    """Whether ``blob`` is git's id for this content, in a repository of either hash."""
    algorithm = "sha256" if len(blob) == 64 else "sha1"
    return hashlib.new(algorithm, b"blob %d\0" % len(data) + data).hexdigest() == blob
