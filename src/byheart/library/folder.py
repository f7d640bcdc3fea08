"""Where the library's files are, and which of them are ours."""

import os
from typing import NamedTuple

from byheart.files import UnreadableFile, entries, read_bytes
from byheart.index.reader import View, stored_value
from byheart.locations import digest

SUFFIXES = (".yaml", ".yml", ".json")


def manifest_files(folder: str) -> list[os.DirEntry[str]]:
    """Without hidden files and editors' copies."""
    return [
        each for each in entries(folder) if each.name[0] not in ".~#" and each.name.lower().endswith(SUFFIXES)
    ]


class LibraryFolder(NamedTuple):
    root: str
    withheld: str  # committed rows that are private, and so can't be in the library
    marks: tuple[str, ...]  # see ``mark``
    received: str  # a folder for each remote, with what the last sync brought

    @classmethod
    def of(cls, view: View) -> "LibraryFolder":
        (root, withheld, marks, received), _ = stored_value(view.db, "shelf")
        return cls(root, withheld, tuple(marks), received)

    def path(self, agent_id: str) -> str:
        return os.path.join(self.root, "agents", f"{agent_id}.l5.yaml")

    def mark(self) -> str:
        """The capability that says that this memory wrote a manifest. Other programs would erase a field."""
        return f"byheart:{self.marks[0]}"

    def is_ours(self, manifest: dict[str, object]) -> bool:
        listed = manifest.get("capabilities")
        return isinstance(listed, list) and any(f"byheart:{mark}" in listed for mark in self.marks)

    def ledger(self, agent_id: str = "") -> str:
        """The record of what was committed to a manifest and had to be masked; or the folder of these."""
        return os.path.join(self.withheld, "masked", agent_id and f"{agent_id}.json")

    def may_hold_ours(self) -> bool:
        """Without writing to a library that we only read."""
        return os.path.isdir(self.root) and (
            os.path.isdir(self.ledger())
            or any(self._is_marked(each) for each in self.stamps() if not self.is_received(each))
        )

    def is_received(self, path: str) -> bool:
        return os.path.dirname(os.path.dirname(path)) == self.received

    def _is_marked(self, path: str) -> bool:
        try:
            head = read_bytes(path, 8192, cut=True)
        except UnreadableFile:
            return False
        return any(f"byheart:{mark}".encode() in head for mark in self.marks)

    def stamps(self) -> dict[str, tuple[int, ...]]:
        """Of each manifest, by its path. A server asks at every call."""
        found: dict[str, tuple[int, ...]] = {}
        for folder in (
            os.path.join(self.root, "agents"),
            self.withheld,
            *(each.path for each in entries(self.received)),
        ):
            for entry in manifest_files(folder):
                try:
                    status = entry.stat()
                    found[entry.path] = (status.st_ctime_ns, status.st_mtime_ns, status.st_size)
                except OSError:
                    found[entry.path] = ()
        return found

    def state(self, stamps: dict[str, tuple[int, ...]]) -> list[object]:
        """What the index's "shelf" setting holds while it is up to date."""
        return [self, digest(repr(stamps))]
