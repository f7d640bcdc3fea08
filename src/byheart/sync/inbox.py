"""What the last sync with one remote brought, and how it went. Recognition reads this, and so works offline."""

import json
import os
import re
from contextlib import suppress
from typing import NamedTuple

from byheart.files import UnreadableFile, entries, read_utf8, write_atomic
from byheart.library import remote_manifests, sync_fields
from byheart.library.remote_manifests import vet
from byheart.library.rows import is_forgotten
from byheart.locations import Locations, digest
from byheart.manifest import reading
from byheart.manifest.rows import FAMILIES
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.sync.exchange import Exchange, Fetched, Held
from byheart.text.quoting import one_line


class State(NamedTuple):
    versions: dict[str, str]
    head: str = ""
    sent: str = ""  # the digest of all that we had to send
    synced: str = ""  # when a sync last succeeded
    failure: str = ""  # of the last one, if it failed


class Inbox:
    def __init__(self, locations: Locations, remote: str) -> None:
        self._locations, self._remote = locations, remote
        self.folder = os.path.join(locations.received, remote)
        self._state = os.path.join(self.folder, ".state.json")

    def state(self) -> State:
        with suppress(UnreadableFile, ValueError, TypeError):
            return State(**json.loads(read_utf8(self._state, 1 << 24)))
        return State({})

    def held(self, sending: str, forgotten: Forgotten) -> Held:
        state = self.state()
        versions = {
            name: each for name, each in state.versions.items() if os.path.exists(self._path(name, forgotten))
        }
        return Held(versions, state.head if state.sent == sending and versions == state.versions else "")

    def save(self, state: State) -> None:
        self._locations.create(self._locations.received, self.folder)
        write_atomic(self._state, json.dumps(state._asdict()), 0o600)

    def _path(self, name: str, forgotten: Forgotten) -> str:
        """The remote chooses the name, so it is never a path as it stands."""
        readable = re.sub(r"[^a-z0-9.-]+", "-", redact(name, forgotten).lower().partition(".l5.")[0]).strip(
            ".-"
        )[:60]
        return os.path.join(self.folder, f"{readable}.{digest(name)[:8]}.json".lstrip("."))

    def take(self, exchange: Exchange, forgotten: Forgotten) -> tuple[int, list[str]]:
        """Returns how many manifests are gone, and what was wrong with the new ones. The caller holds the write lock."""
        self._locations.create(self._locations.received, self.folder)
        problems = list(exchange.problems)
        for name, fetched in exchange.fetched.items():
            manifest, complaints = self._vetted(fetched, forgotten)
            problems += [one_line(redact(f"{name}: {each}", forgotten))[:300] for each in complaints[:3]]
            write_atomic(self._path(name, forgotten), json.dumps(manifest, ensure_ascii=False), 0o600)
        kept = {self._state, *(self._path(name, forgotten) for name in exchange.listed)}
        gone = [entry for entry in entries(self.folder) if entry.path not in kept]
        for entry in gone:
            os.unlink(entry)
        return len(gone), problems

    def _vetted(self, fetched: Fetched, forgotten: Forgotten) -> tuple[dict[str, object], list[str]]:
        try:
            stated = reading.from_bytes(fetched.data)
            for family in (each for each in FAMILIES if isinstance(stated.get(each), list)):
                stated[family] = [row for row in stated[family] if not is_forgotten(row, forgotten)]
            manifest, complaints = vet(stated, forgotten)
        except UnreadableFile as error:
            manifest, complaints = vet({}, forgotten)[0], [f"it is skipped, as {error}"]
        return manifest | {
            sync_fields.MACHINE: remote_manifests.machine_of(manifest, fetched.member) or self._remote
        }, complaints
