"""Where the library's files are, and which of them are ours."""

import os
from typing import Any, NamedTuple

from byheart.files import UnreadableFile, entries, read_bytes

SUFFIXES = (".yaml", ".yml", ".json")
# When another program has an agent's manifest, ours goes beside it, with this before the agent's id.
BESIDE_PREFIX = "byheart-"
_HEAD_BYTES = 8192  # a manifest of ours has its mark within these

# By the path of each manifest, numbers that change whenever the file does.
Stamps = dict[str, tuple[int, ...]]


def manifest_files(folder: str) -> list[os.DirEntry[str]]:
    """The manifests in a folder, without hidden files and editors' copies."""
    return [
        entry
        for entry in entries(folder)
        if entry.name[0] not in ".~#" and entry.name.lower().endswith(SUFFIXES)
    ]


class LibraryFolder(NamedTuple):
    """The library that is shared with other programs, and the two folders of our own that are read with it."""

    root: str
    withheld: str  # committed rows that are private, and so can't be in the library
    marks: tuple[str, ...]  # what tells this memory's manifests from others'; the current one is first
    received: str  # a folder for each remote, with what the last sync brought

    def agents_folder(self) -> str:
        return os.path.join(self.root, "agents")

    def path(self, manifest_id: str) -> str:
        return os.path.join(self.root, "agents", f"{manifest_id}.l5.yaml")

    def capability(self) -> str:
        """The capability that says that this memory wrote a manifest. Other programs would erase a field."""
        return self._capabilities()[0]

    def _capabilities(self) -> list[str]:
        return [f"byheart:{mark}" for mark in self.marks]

    def is_ours(self, manifest: dict[str, Any]) -> bool:
        """Whether this memory exported the manifest."""
        listed = manifest.get("capabilities")
        return isinstance(listed, list) and any(capability in listed for capability in self._capabilities())

    def is_received(self, path: str) -> bool:
        """Whether a sync brought this file."""
        return os.path.dirname(os.path.dirname(path)) == self.received

    def ledger(self, manifest_id: str) -> str:
        """The file that keeps the rows that were committed to a manifest and had to be masked."""
        return os.path.join(self._ledger_folder(), f"{manifest_id}.json")

    def _ledger_folder(self) -> str:
        return os.path.join(self.withheld, "masked")

    def committed_ids(self) -> list[str]:
        """The ids of the manifests that were committed to through this memory. Each of them has a ledger."""
        return [entry.name.removesuffix(".json") for entry in entries(self._ledger_folder())]

    def may_hold_ours(self) -> bool:
        """Whether we may have written to the library. If not, even its lock is left alone."""
        if not os.path.isdir(self.root):
            return False
        if os.path.isdir(self._ledger_folder()):
            return True
        return any(self._has_our_mark(path) for path in self.stamps() if not self.is_received(path))

    def _has_our_mark(self, path: str) -> bool:
        try:
            head = read_bytes(path, _HEAD_BYTES, cut=True)
        except UnreadableFile:
            return False
        return any(capability.encode() in head for capability in self._capabilities())

    def stamps(self) -> Stamps:
        """The stamp of each manifest. This has to be quick, as a server asks at every call."""
        folders = [self.agents_folder(), self.withheld]
        folders += [remote.path for remote in entries(self.received)]
        stamps: Stamps = {}
        for folder in folders:
            for entry in manifest_files(folder):
                try:
                    status = entry.stat()
                    stamps[entry.path] = (status.st_ctime_ns, status.st_mtime_ns, status.st_size)
                except OSError:
                    stamps[entry.path] = ()
        return stamps
