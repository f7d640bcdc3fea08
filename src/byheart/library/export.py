"""Writing our agents' manifests. They hold only what was learned here, and what was committed to them."""

import os
import re
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from byheart.errors import ByheartError
from byheart.files import UnreadableFile, read_bytes, write_atomic
from byheart.library.agent_rows import AgentRows, Subject
from byheart.library.contents import Contents, Written
from byheart.library.export_rows import cut, fit
from byheart.library.folder import BESIDE_PREFIX, LibraryFolder
from byheart.library.rewriting import load_manifest
from byheart.library.rows import Rows, committed_rows, date_of, rows_of
from byheart.library.withholding import Withholding
from byheart.locations import digest, stamp
from byheart.manifest.reading import MAX_BYTES
from byheart.manifest.records import content_hash
from byheart.manifest.rows import ENTITIES, FAMILIES, NOTES, SESSIONS, WORKSTREAMS
from byheart.manifest.values import SPEC_VERSION, now, plain
from byheart.manifest.writing import library_lock, serialised
from byheart.model import Entity
from byheart.privacy.visibility import TEAM
from byheart.search.history import History

_MOST_IN_A_ROLE = 500  # characters


class _Destination(NamedTuple):
    manifest_id: str
    existing: dict[str, Any]  # empty if there is no file yet


class Exporter:
    def __init__(
        self, library: LibraryFolder, history: History, local: list[Entity], roles: dict[str, str]
    ) -> None:
        """``history`` is as the team sees it, from outside every isolated group."""
        self._library = library
        self._history = history
        self._privacy = history.privacy
        self._roles = roles
        self._rows = AgentRows(history, local)
        self._contents: dict[str, Contents] = {}  # of the manifest that was last made for each agent

    def to_library(self, only: list[str] | None, *, existing_only: bool = False) -> list[Written]:
        """Write the manifests of the agents in ``only``.

        With None it is all that are present, and what has become hidden leaves our other manifests too.
        """
        agents = [agent for agent in self._roles if only is None or agent in only]
        manifests = {
            agent: self._manifest(agent) for agent in agents
        }  # before the lock, which others wait for
        if not manifests and not self._library.may_hold_ours():
            return []
        written = []
        with library_lock(self._library.root):
            for agent, manifest in manifests.items():
                try:
                    destination = self._destination(agent)
                    if destination.existing or not existing_only:
                        manifest["agent"]["id"] = destination.manifest_id
                        path = self._library.path(destination.manifest_id)
                        written.append(self._write(agent, path, manifest, destination.existing))
                except (ByheartError, OSError) as error:
                    written.append(Written(agent, self._library.path(agent), error=str(error)))
            if only is None:
                written += self._withdraw_from_others({result.path for result in written})
        return written

    def to_file(self, agent: str, path: str) -> Written:
        """Write an agent's manifest to ``path``. Raises ``ByheartError`` if somebody else's file is there."""
        has_content = os.path.isfile(path) and os.path.getsize(path) > 0
        existing = self._load_if_ours(path) if has_content else {}
        if existing is None:
            raise ByheartError(
                f"{path} exists, and this memory didn't write it. Remove it, or choose another file."
            )
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return self._write(agent, path, self._manifest(agent), existing)

    def text(self, agent: str) -> str:
        """An agent's manifest as YAML."""
        return fit(self._manifest(agent), {}).data.decode()

    # What is in a manifest.

    def _manifest(self, agent: str) -> dict[str, Any]:
        sessions = self._rows.sessions(agent, self._rows.session_row)
        entities = self._rows.entities(agent, self._rows.entity_row)
        self._contents[agent] = Contents(
            path="",
            stamp="",
            sessions=_by_date(sessions),
            entities=[(digest(entity_id), date) for entity_id, date in _by_date(entities)],
            is_patchable=True,
        )
        role = cut(self._privacy.mask(self._roles[agent]), _MOST_IN_A_ROLE)
        return {
            "spec_version": SPEC_VERSION,
            "agent": {"id": agent, "type": "code-assistant", "role_narrative": role or None},
            "last_updated": now(),
            "capabilities": [self._library.capability()],
            SESSIONS: list(sessions.values()),
            ENTITIES: list(entities.values()),
            WORKSTREAMS: [],
            NOTES: self._rows.notes(agent),
            "visibility_policy": {"default": TEAM},
        }

    # Where it goes.

    def _destination(self, agent: str) -> _Destination:
        """The agent's own file, or the one beside it if another program has that. Once we are beside it, we stay."""
        candidates = (agent, BESIDE_PREFIX + agent)
        free = []
        for manifest_id in candidates:
            existing = self._load_if_ours(self._library.path(manifest_id))
            if existing:
                return _Destination(manifest_id, existing)
            if existing is not None:
                free.append(manifest_id)
        if not free:
            paths = " and ".join(map(self._library.path, candidates))
            raise ByheartError(
                f"{paths} are unreadable, or other programs'. Move one away to export {agent}."
            )
        return _Destination(free[0], {})

    def _load_if_ours(self, path: str) -> dict[str, Any] | None:
        """The manifest at ``path``. Empty if there is no file, and None if it isn't ours to replace."""
        try:
            manifest = load_manifest(path)
        except UnreadableFile:
            return None
        if manifest and not self._library.is_ours(manifest):
            return None
        return manifest

    def _write(self, agent: str, path: str, manifest: dict[str, Any], existing: dict[str, Any]) -> Written:
        """Replace ``existing`` by ``manifest``, keeping what was committed to it."""
        manifest_id = manifest["agent"]["id"]
        committed = committed_rows(existing)
        saving_withheld: AbstractContextManager[None] = nullcontext()
        if path == self._library.path(manifest_id):
            saving_withheld = self._withhold(manifest_id, committed, existing).writing()
        if isinstance(existing.get("agent"), dict):
            manifest["agent"] = existing["agent"] | manifest["agent"]
        fitted = fit(manifest, committed, as_json=path.lower().endswith(".json"))
        changed = not existing or content_hash(existing) != content_hash(fitted.manifest)
        with saving_withheld:
            if changed:
                write_atomic(path, fitted.data, 0o600)
        has_all_rows = all(
            len(fitted.manifest.get(family, ())) == len(manifest[family]) for family in FAMILIES
        )
        # A file that we leave as it is may have been laid out anew by another program.
        is_as_we_write = changed or _without_its_time(read_bytes(path, MAX_BYTES)) == _without_its_time(
            fitted.data
        )
        is_patchable = has_all_rows and is_as_we_write and not any(committed.values())
        contents = self._contents[agent]._replace(path=path, stamp=stamp(path), is_patchable=is_patchable)
        return _written(agent, path, fitted.manifest, changed=changed)._replace(contents=contents)

    def _withhold(self, manifest_id: str, rows: Rows, existing: dict[str, Any]) -> Withholding:
        """Bring the committed ones among ``rows`` in line with what is hidden now."""
        withholding = Withholding(self._library, manifest_id, manifest_id.removeprefix(BESIDE_PREFIX))
        withholding.restore(rows)
        withholding.withhold(rows, existing.get("visibility_policy"), self._privacy, new_rows={})
        return withholding

    # The manifests that aren't exported now: those that were committed to, and exports that are no longer kept up.

    def _withdraw_from_others(self, done_paths: set[str]) -> list[Written]:
        committed_ids = self._library.committed_ids()
        manifest_ids = list(committed_ids)
        for agent in self._history.view.agents.names:
            manifest_ids += [agent, BESIDE_PREFIX + agent]
        written = []
        for manifest_id in dict.fromkeys(manifest_ids):
            path = self._library.path(manifest_id)
            if path in done_paths:
                continue
            try:
                existing = load_manifest(path)
            except UnreadableFile:
                continue  # doctor names it
            if self._library.is_ours(existing):
                written.append(self._rewrite_rows(manifest_id, existing, committed_rows(existing)))
            elif existing and manifest_id in committed_ids:
                written.append(self._rewrite_rows(manifest_id, existing, rows_of(existing)))
        return [result for result in written if result.changed or result.error]

    def _rewrite_rows(self, manifest_id: str, existing: dict[str, Any], rows: Rows) -> Written:
        """Leave a manifest with ``rows``, less what has to be withheld of them."""
        path = self._library.path(manifest_id)
        try:
            withholding = self._withhold(manifest_id, rows, existing)
            manifest = plain(existing | rows)
            changed = content_hash(manifest) != content_hash(existing)
            with withholding.writing():
                if changed:
                    write_atomic(path, serialised(manifest | {"last_updated": now()}))
        except (ByheartError, OSError) as error:
            return Written(manifest_id, path, error=str(error))
        return _written(manifest_id, path, rows, changed=changed)


def _by_date(rows: dict[Subject, dict[str, Any]]) -> list[tuple[Subject, str]]:
    """What each row is about, with its date, in the order that they get in the file."""
    dated = [(subject, date_of(row)) for subject, row in rows.items()]
    return sorted(dated, key=lambda pair: pair[1], reverse=True)


def _without_its_time(data: bytes) -> bytes:
    return re.sub(rb"(?m)^last_updated: .*", b"", data, count=1)


def _written(agent: str, path: str, rows: Rows, *, changed: bool) -> Written:
    return Written(agent, path, changed, len(rows.get(ENTITIES, ())), len(rows.get(SESSIONS, ())))
