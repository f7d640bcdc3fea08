"""What the last sync with one remote brought, and how it went. Recognition reads this, and so works offline."""

import json
import os
import re
import time
from datetime import datetime
from typing import NamedTuple

import msgspec

from byheart.files import UnreadableFile, entries, read_utf8, write_atomic
from byheart.library.remote_manifests import Vetted, machine_of, vet
from byheart.library.rows import is_forgotten, rows_of
from byheart.library.sync_fields import MACHINE
from byheart.locations import Locations, digest
from byheart.manifest import reading
from byheart.manifest.values import now
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.sync.exchange import Exchange, Held
from byheart.text.quoting import one_line

_MOST_STATE_BYTES = 1 << 24
_MOST_COMPLAINTS = 3  # of one manifest


class SyncState(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How the last sync went. These are the keys of ``.state.json``."""

    versions: dict[str, str]  # of the others' manifests, by name
    head: str = ""
    sent: str = ""  # the digest of all that we had to send
    synced: str = ""  # when a sync last succeeded
    failure: str = ""  # of the last one, if it failed

    def is_current(self, sending: str, seconds: float) -> bool:
        """Whether the last sync sent what has this digest, less than so many seconds ago."""
        if self.failure or self.sent != sending:
            return False
        return abs(time.time() - datetime.fromisoformat(self.synced).timestamp()) < seconds


class Taken(NamedTuple):
    removed: int  # manifests that the remote no longer has
    problems: list[str]


class Inbox:
    """The folder for one remote's manifests."""

    def __init__(self, locations: Locations, remote: str) -> None:
        self.folder = os.path.join(locations.received, remote)
        self._locations = locations
        self._remote = remote
        self._state_path = os.path.join(self.folder, ".state.json")

    def state(self) -> SyncState:
        """How the last sync went. A damaged record counts as none, and the next sync fetches everything."""
        try:
            return msgspec.json.decode(read_utf8(self._state_path, _MOST_STATE_BYTES), type=SyncState)
        except (UnreadableFile, msgspec.DecodeError):
            return SyncState({})

    def held(self, sending: str, forgotten: Forgotten) -> Held:
        """What the next sync starts from. ``sending`` is the digest of all that it has to send."""
        state = self.state()
        versions = {
            name: version
            for name, version in state.versions.items()
            if os.path.exists(self._path(name, forgotten))
        }
        if state.sent == sending and versions == state.versions:
            return Held(versions, state.head)
        return Held(versions)

    def take(self, exchange: Exchange, forgotten: Forgotten) -> Taken:
        """Store what a sync fetched, and delete what the remote no longer has. The caller holds the write lock."""
        self._create_folder()
        problems = list(exchange.problems)
        for name, fetched in exchange.fetched.items():
            manifest, complaints = _vetted(fetched.data, forgotten)
            manifest[MACHINE] = machine_of(manifest, fetched.member) or self._remote
            write_atomic(self._path(name, forgotten), json.dumps(manifest, ensure_ascii=False), 0o600)
            for complaint in complaints[:_MOST_COMPLAINTS]:
                problems.append(one_line(redact(f"{name}: {complaint}", forgotten))[:300])
        kept = {self._path(name, forgotten) for name in exchange.listed} | {self._state_path}
        removed = [entry.path for entry in entries(self.folder) if entry.path not in kept]
        for path in removed:
            os.unlink(path)
        return Taken(len(removed), problems)

    def record_success(self, exchange: Exchange, sending: str) -> None:
        self._save(SyncState(exchange.listed, exchange.head, sent=sending, synced=now()))

    def record_failure(self, cause: str) -> None:
        self._save(msgspec.structs.replace(self.state(), head="", failure=cause))

    def _save(self, state: SyncState) -> None:
        self._create_folder()
        write_atomic(self._state_path, json.dumps(msgspec.to_builtins(state)), 0o600)

    def _create_folder(self) -> None:
        self._locations.create(self._locations.received, self.folder)

    def _path(self, name: str, forgotten: Forgotten) -> str:
        """The file for a manifest. The remote chooses the name, so it is never a path as it stands."""
        stem = redact(name, forgotten).lower().partition(".l5.")[0]
        readable = re.sub(r"[^a-z0-9.-]+", "-", stem).strip(".-")[:60]
        file_name = f"{readable}.{digest(name)[:8]}.json".lstrip(".")
        return os.path.join(self.folder, file_name)


def _vetted(data: bytes, forgotten: Forgotten) -> Vetted:
    """A fetched manifest as it may be kept. One that can't be read is kept empty, so that it isn't fetched again."""
    try:
        stated = reading.from_bytes(data)
    except UnreadableFile as error:
        return Vetted(vet({}, forgotten).manifest, [f"it is skipped, as {error}"])
    for family, rows in rows_of(stated).items():
        stated[family] = [row for row in rows if not is_forgotten(row, forgotten)]
    return vet(stated, forgotten)
