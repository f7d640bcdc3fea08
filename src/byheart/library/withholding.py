"""Keeping committed rows that are private, or name something hidden, out of the library without losing them.

A row that says it is private goes to the owner's own folder for good. One that only names something hidden is
masked or taken out for as long as that lasts, and a ledger keeps it as it was.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import msgspec

from byheart.errors import ByheartError
from byheart.files import UnreadableFile, read_utf8, write_atomic
from byheart.library.folder import LibraryFolder
from byheart.library.rewriting import load_manifest
from byheart.library.rows import Rows, as_committed
from byheart.manifest.reading import MAX_BYTES
from byheart.manifest.rows import COMMITTED, readable_rows
from byheart.manifest.values import SPEC_VERSION, now, plain
from byheart.manifest.writing import serialised
from byheart.privacy.filter import PrivacyFilter
from byheart.privacy.visibility import PRIVATE


class LedgerEntry(NamedTuple):
    family: str
    original: dict[str, Any]  # the row as it was committed
    shared: dict[str, Any] | None  # what the library has of it


def _load_ledger(path: str) -> list[LedgerEntry]:
    if not os.path.exists(path):
        return []
    try:
        # By way of json, which wrote it: a row may hold what msgspec's parser refuses, such as NaN.
        return msgspec.convert(json.loads(read_utf8(path, MAX_BYTES)), list[LedgerEntry])
    except (UnreadableFile, ValueError, msgspec.ValidationError) as error:
        raise ByheartError(f"Can't read {path}: {error}. Fix it, or move it away.") from error


def _save_ledger(path: str, ledger: list[LedgerEntry]) -> None:
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    write_atomic(path, json.dumps(ledger, indent=1), 0o600)


class Withholding:
    """What is withheld from one manifest while it is rewritten, under the library's lock.

    Call ``restore``, change the rows, call ``withhold``, and write the manifest inside ``writing``.
    """

    def __init__(self, library: LibraryFolder, manifest_id: str, agent_id: str) -> None:
        """Raises ``ByheartError`` if the ledger can't be read."""
        self._agent_id = agent_id
        self._private_path = os.path.join(library.withheld, f"{agent_id}.l5.yaml")
        self._ledger_path = library.ledger(manifest_id)
        self._old_ledger = _load_ledger(self._ledger_path)
        self._new_ledger: list[LedgerEntry] = []
        self._private_rows: Rows = {}

    def restore(self, rows: Rows) -> None:
        """Put what was masked or taken out back into ``rows``, as it was committed."""
        for entry in self._old_ledger:
            listed = rows.setdefault(entry.family, [])
            if entry.original in listed:
                continue
            shared = as_committed(entry.shared)  # an older ledger may have it with what export filled in
            if shared is None:
                listed.append(entry.original)
            elif shared in listed:
                listed[listed.index(shared)] = entry.original

    def withhold(self, rows: Rows, policy: object, privacy: PrivacyFilter, new_rows: Rows) -> int:
        """Mask or take out the committed ones among ``rows``. Returns how many of the new ones were."""
        withheld = 0
        for family, listed in rows.items():
            readable = dict(readable_rows({family: listed, "visibility_policy": policy}, family))
            kept = []
            for position, row in enumerate(listed):
                if position not in readable:
                    kept.append(row)
                    continue
                is_new = row in new_rows.get(family, ())
                shared = self._shared_form(family, row, readable[position], privacy, is_new=is_new)
                if shared is not None:
                    kept.append(shared)
                if is_new and shared != row:
                    withheld += 1
            rows[family] = kept
        return withheld

    def _shared_form(
        self,
        family: str,
        row: dict[str, Any],
        readable: dict[str, Any],
        privacy: PrivacyFilter,
        *,
        is_new: bool,
    ) -> dict[str, Any] | None:
        """What the library may hold of a row. If that isn't all of it, the row is noted to be kept elsewhere."""
        if readable["visibility"] == PRIVATE:
            if not is_new:
                return row  # one that was in the file before is another program's business
            self._private_rows.setdefault(family, []).append(row)
            return None
        if readable.get("origin") != COMMITTED:
            return row
        shared = privacy.mask_row(row) if privacy.admits(readable) else None
        if shared != row:
            self._new_ledger.append(LedgerEntry(family, row, shared))
        return shared

    def create_ledger(self) -> None:
        """Make sure that there is one, however empty: that says that the manifest has rows of ours."""
        if not os.path.exists(self._ledger_path):
            _save_ledger(self._ledger_path, [])

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Save what is withheld, around the manifest's own write, so that a crash at any point loses no row."""
        if self._private_rows:
            self._save_private_rows()
        added = [entry for entry in self._new_ledger if entry not in self._old_ledger]
        both = self._old_ledger + added
        if added:
            _save_ledger(self._ledger_path, both)
        yield
        if both != self._new_ledger:
            _save_ledger(self._ledger_path, self._new_ledger)

    def _save_private_rows(self) -> None:
        path = self._private_path
        try:
            manifest = load_manifest(path)
        except UnreadableFile as error:
            raise ByheartError(f"Can't add to {path}: {error}. Fix it, or move it away.") from error
        if not manifest:
            manifest = {"spec_version": SPEC_VERSION, "agent": {"id": self._agent_id, "type": "other"}}
        manifest["last_updated"] = now()
        for family, rows in self._private_rows.items():
            kept = list(manifest.get(family) or ())
            manifest[family] = kept + [row for row in rows if row not in kept]
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        write_atomic(path, serialised(plain(manifest)), 0o600)
