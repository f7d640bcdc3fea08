"""Keeping committed rows that are private, or name something hidden, out of the library without losing them.

A row that says it is private goes to the owner's own folder for good. One that only names something hidden is
masked or taken out for as long as that lasts, and a ledger keeps it as it was.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from byheart.errors import ByheartError
from byheart.files import UnreadableFile, read_text, write_atomic
from byheart.library import documents
from byheart.library.documents import Rows
from byheart.library.folder import LibraryFolder
from byheart.manifest.reading import MAX_BYTES
from byheart.manifest.records import SPEC_VERSION, now, plain
from byheart.manifest.rows import COMMITTED, readable_rows
from byheart.manifest.writing import serialised
from byheart.privacy.filter import PrivacyFilter
from byheart.privacy.visibility import PRIVATE


class Masked(NamedTuple):
    family: str
    original: dict[str, Any]
    shared: dict[str, Any] | None  # what the library has of it


class Withholding:
    """For one manifest, while the library's lock is held: ``restore``, change the rows, ``screen``, and write."""

    def __init__(self, library: LibraryFolder, manifest_id: str, agent_id: str) -> None:
        self._path, self._agent_id = library.ledger(manifest_id), agent_id
        self._private_path = os.path.join(library.withheld, f"{agent_id}.l5.yaml")
        try:
            stored = json.loads(read_text(self._path, MAX_BYTES)) if os.path.exists(self._path) else []
            self._before = [Masked(*each) for each in stored]
        except (UnreadableFile, ValueError, TypeError) as error:
            raise ByheartError(f"Can't read {self._path}: {error}. Fix it, or move it away.") from error
        self._masked: list[Masked] = []
        self._private: Rows = {}

    def restore(self, rows: Rows) -> None:
        for each in self._before:
            listed = rows.setdefault(each.family, [])
            if each.original in listed:
                continue
            if each.shared is None:
                listed.append(each.original)
            elif each.shared in listed:
                listed[listed.index(each.shared)] = each.original

    def screen(self, rows: Rows, policy: object, screen: PrivacyFilter, *, new: Rows | None = None) -> int:
        """Change the committed ones among ``rows``. Returns how many of the ``new`` ones were held back.

        A private row that was in the file before is another program's business, and stays.
        """
        held = 0
        for family, listed in rows.items():
            readable = dict(readable_rows({family: listed, "visibility_policy": policy}, family))
            kept = []
            for at, row in enumerate(listed):
                known, is_new = readable.get(at), row in (new or {}).get(family, ())
                shared: dict[str, Any] | None = row
                if known and known["visibility"] == PRIVATE and is_new:
                    self._private.setdefault(family, []).append(row)
                    shared = None
                elif known and known["visibility"] != PRIVATE and known.get("origin") == COMMITTED:
                    shared = screen.mask_row(row) if screen.admits(known) else None
                    self._masked += [Masked(family, row, shared)] if shared != row else []
                held += is_new and shared != row
                kept += [] if shared is None and row is not None else [shared]
            listed[:] = kept
        return held

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Around the manifest's own write, so that a crash at any point loses no row."""
        self._keep_private()
        both = [*self._before, *(each for each in self._masked if each not in self._before)]
        if both != self._before:
            self.save(both)
        yield
        if both != self._masked:
            self.save(self._masked)

    def save(self, masked: list[Masked] | None = None) -> None:
        """That there is a ledger also says that the manifest has rows of ours."""
        if masked is not None or not os.path.exists(self._path):
            os.makedirs(os.path.dirname(self._path), mode=0o700, exist_ok=True)
            write_atomic(self._path, json.dumps(masked or [], indent=1), 0o600)

    def _keep_private(self) -> None:
        if not self._private:
            return
        path, agent = self._private_path, {"id": self._agent_id, "type": "other"}
        try:
            manifest = documents.load(path) or {"spec_version": SPEC_VERSION, "agent": agent}
        except UnreadableFile as error:
            raise ByheartError(f"Can't add to {path}: {error}. Fix it, or move it away.") from error
        manifest["last_updated"] = now()
        for family, listed in self._private.items():
            kept = manifest.get(family) or []
            manifest[family] = [*kept, *(row for row in listed if row not in kept)]
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        write_atomic(path, serialised(plain(manifest)), 0o600)
