"""Writing our agents' manifests. They hold only what was learned here, and what was committed to them."""

import os
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from typing import Any, NamedTuple

from byheart.errors import ByheartError
from byheart.files import UnreadableFile, write_atomic
from byheart.library.export_rows import cut, entity_row, fact_rows, fit, session_row
from byheart.library.folder import BESIDE_PREFIX, LibraryFolder
from byheart.library.rewriting import load_manifest
from byheart.library.rows import Rows, committed_rows, date_of, most_rows, rows_of
from byheart.library.withholding import Withholding
from byheart.manifest.records import SPEC_VERSION, content_hash, now, plain
from byheart.manifest.rows import ENTITIES, NOTES, SESSIONS, WORKSTREAMS
from byheart.manifest.writing import library_lock, serialised
from byheart.model import Entity
from byheart.privacy.visibility import TEAM
from byheart.search.history import History

_MOST_IN_A_ROLE = 500  # characters


class Written(NamedTuple):
    """How the export of one manifest went."""

    agent: str
    path: str
    changed: bool = False
    entities: int = 0
    sessions: int = 0
    error: str = ""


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
        masker = history.view.privacy_rules().masker()
        shared = [entity for entity in local if self._privacy.audience.sees(entity.visibility, entity.group)]
        self._entities = sorted(
            map(masker.entity, shared), key=lambda entity: (-entity.last_touched, entity.name)
        )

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
        privacy = self._privacy
        entities = [entity for entity in self._entities if _is_known_to(agent, entity)]
        entity_rows = (privacy.mask_row(row) for row in map(entity_row, entities) if privacy.admits(row))
        worked = (
            conversation for conversation in self._history.listed(agents=[agent]) if conversation.worked
        )
        session_rows = (privacy.mask_row(session_row(episode)) for episode in self._history.episodes(worked))
        note_rows = sorted(fact_rows(entities), key=date_of, reverse=True)
        role = cut(privacy.mask(self._roles[agent]), _MOST_IN_A_ROLE)
        return {
            "spec_version": SPEC_VERSION,
            "agent": {"id": agent, "type": "code-assistant", "role_narrative": role or None},
            "last_updated": now(),
            "capabilities": [self._library.capability()],
            SESSIONS: list(islice(session_rows, most_rows(SESSIONS))),
            ENTITIES: list(islice(entity_rows, most_rows(ENTITIES))),
            WORKSTREAMS: [],
            NOTES: note_rows[: most_rows(NOTES)],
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
        return _written(agent, path, fitted.manifest, changed=changed)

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


def _is_known_to(agent: str, entity: Entity) -> bool:
    if entity.agents:
        return agent in entity.agents
    return bool(entity.summary or entity.noted)  # what only the owner's notes tell of, every agent here knows


def _written(agent: str, path: str, rows: Rows, *, changed: bool) -> Written:
    return Written(agent, path, changed, len(rows.get(ENTITIES, ())), len(rows.get(SESSIONS, ())))
