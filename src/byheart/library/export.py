"""Our agents' manifests. They hold only what was learned here, and what was committed to them."""

import os
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import islice
from typing import Any, NamedTuple

from byheart.errors import ByheartError
from byheart.files import UnreadableFile, write_atomic
from byheart.index.details import EntityDetails
from byheart.library import documents
from byheart.library.folder import BESIDE_PREFIX, LibraryFolder
from byheart.library.rows import FILLED_IN
from byheart.library.withholding import Withholding
from byheart.manifest.records import SPEC_VERSION, content_hash, now, plain
from byheart.manifest.rows import ENTITIES, FAMILIES, NOTES, SESSIONS, WORKSTREAMS
from byheart.manifest.validation import most_items
from byheart.manifest.writing import MAX_SHARED_BYTES, library_lock, serialised
from byheart.model import Entity, Episode, day
from byheart.privacy import visibility
from byheart.search.history import History
from byheart.text.prose import prose


class Written(NamedTuple):
    agent: str
    path: str
    changed: bool = False
    entities: int = 0
    sessions: int = 0
    error: str = ""


class Exporter:
    def __init__(
        self, library: LibraryFolder, history: History, local: list[Entity], roles: dict[str, str]
    ) -> None:
        """``history`` is as the team sees it, from outside every isolated group."""
        self._library, self._history, self._screen, self._roles = library, history, history.privacy, roles
        self._known_agents = list(history.view.agents.names)
        masker = history.view.privacy_rules().masker()
        shared = (each for each in local if self._screen.audience.sees(each.visibility, each.group))
        self._entities = sorted(map(masker.entity, shared), key=lambda each: (-each.last_touched, each.name))

    def to_library(self, only: list[str] | None, *, existing_only: bool = False) -> list[Written]:
        agents = [agent for agent in self._roles if only is None or agent in only]
        fresh = {agent: self._manifest(agent) for agent in agents}  # before the lock, which others wait for
        if not fresh and not self._library.may_hold_ours():
            return []
        written = []
        with library_lock(self._library.root):
            for agent, manifest in fresh.items():
                try:
                    agent_id, existing = self._place(agent)
                    if existing or not existing_only:
                        manifest["agent"]["id"] = agent_id
                        written.append(self._write(agent, self._library.path(agent_id), manifest, existing))
                except (ByheartError, OSError) as error:
                    written.append(Written(agent, self._library.path(agent), error=str(error)))
            if only is None:
                written += self._screen_the_rest({each.path for each in written})
        return written

    def _screen_the_rest(self, done: set[str]) -> Iterator[Written]:
        """Manifests that were committed to, and exports that are no longer kept up."""
        committed = self._library.committed_ids()
        exported = [name for agent in self._known_agents for name in (agent, BESIDE_PREFIX + agent)]
        for agent_id in dict.fromkeys([*committed, *exported]):
            path = self._library.path(agent_id)
            try:
                existing = {} if path in done else documents.load(path)
            except UnreadableFile:
                continue  # doctor names it
            ours = self._library.is_ours(existing)
            if existing and (ours or agent_id in committed):
                lists = {
                    family: list(rows)
                    for family in FAMILIES
                    if isinstance(rows := existing.get(family), list)
                }
                try:
                    rows = documents.committed(existing) if ours else lists
                    withholding = self._screened(agent_id, rows, existing)
                    manifest = plain(existing | rows)
                    changed = content_hash(manifest) != content_hash(existing)
                    with withholding.writing():
                        if changed:
                            write_atomic(path, serialised(manifest | {"last_updated": now()}))
                    if changed:
                        yield Written(
                            agent_id, path, True, len(rows.get(ENTITIES, ())), len(rows.get(SESSIONS, ()))
                        )
                except (ByheartError, OSError) as error:
                    yield Written(agent_id, path, error=str(error))

    def _screened(self, manifest_id: str, rows: documents.Rows, existing: dict[str, Any]) -> Withholding:
        withholding = Withholding(self._library, manifest_id, manifest_id.removeprefix(BESIDE_PREFIX))
        withholding.restore(rows)
        withholding.screen(rows, existing.get("visibility_policy"), self._screen)
        return withholding

    def to_file(self, agent: str, path: str) -> Written:
        existing = self._existing(path) if os.path.isfile(path) and os.path.getsize(path) else {}
        if existing is None:
            raise ByheartError(
                f"{path} exists, and this memory didn't write it. Remove it, or choose another file."
            )
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return self._write(agent, path, self._manifest(agent), existing)

    def text(self, agent: str) -> str:
        return fitted(self._manifest(agent), {}, as_json=False)[1].decode()

    def _place(self, agent: str) -> tuple[str, dict[str, Any]]:
        """The id to publish under, and what is there now. Once we are beside another program's file, we stay."""
        found = {each: self._existing(self._library.path(each)) for each in (agent, BESIDE_PREFIX + agent)}
        usable = sorted((each for each in found if found[each] is not None), key=lambda each: not found[each])
        if not usable:
            paths = " and ".join(map(self._library.path, found))
            raise ByheartError(
                f"{paths} are unreadable, or other programs'. Move one away to export {agent}."
            )
        return usable[0], found[usable[0]] or {}

    def _existing(self, path: str) -> dict[str, Any] | None:
        """Empty if there is no file; None if it isn't ours to replace."""
        try:
            manifest = documents.load(path)
        except UnreadableFile:
            return None
        return manifest if not manifest or self._library.is_ours(manifest) else None

    def _write(self, agent: str, path: str, manifest: dict[str, Any], existing: dict[str, Any]) -> Written:
        committed, in_library = (
            documents.committed(existing),
            path == self._library.path(manifest["agent"]["id"]),
        )
        withholding = self._screened(manifest["agent"]["id"], committed, existing) if in_library else None
        if isinstance(header := existing.get("agent"), dict):
            manifest["agent"] = header | manifest["agent"]
        manifest, data = fitted(manifest, committed, as_json=path.lower().endswith(".json"))
        changed = not existing or content_hash(existing) != content_hash(manifest)
        with withholding.writing() if withholding else nullcontext():
            if changed:
                write_atomic(path, data, 0o600)
        return Written(agent, path, changed, len(manifest.get(ENTITIES, ())), len(manifest.get(SESSIONS, ())))

    def _manifest(self, agent: str) -> dict[str, Any]:
        # What only the owner's notes tell of, every agent here knows.
        entities = [
            each
            for each in self._entities
            if agent in each.agents or ((each.summary or each.noted) and not each.agents)
        ]
        rows = (self._screen.mask_row(row) for row in map(entity_row, entities) if self._screen.admits(row))
        worked = (talk for talk in self._history.listed(agents=[agent]) if talk.worked)
        sessions = map(self._screen.mask_row, map(session_row, self._history.episodes(worked)))
        return {
            "spec_version": SPEC_VERSION,
            "agent": {
                "id": agent,
                "type": "code-assistant",
                "role_narrative": _cut(self._screen.mask(self._roles[agent]), 500) or None,
            },
            "last_updated": now(),
            "capabilities": [self._library.capability()],
            SESSIONS: list(islice(sessions, most_items(SESSIONS))),
            ENTITIES: list(islice(rows, most_items(ENTITIES))),
            WORKSTREAMS: [],
            NOTES: sorted(fact_rows(entities), key=documents.date_of, reverse=True)[: most_items(NOTES)],
            "visibility_policy": {"default": visibility.TEAM},
        }


def fitted(
    manifest: dict[str, Any], committed: documents.Rows, *, as_json: bool
) -> tuple[dict[str, Any], bytes]:
    """With the committed rows, and as many of the newest others as the format's limits leave room for."""
    ours = {family: manifest[family] for family in FAMILIES}
    named = {documents.identity(ENTITIES, row): row for row in ours[ENTITIES]}
    for row in committed.get(ENTITIES, ()):
        if exported := named.pop(documents.identity(ENTITIES, row), None):
            ours[ENTITIES].remove(exported)
            filled = {field: value for field, value in exported.items() if field not in row}
            row |= filled | {FILLED_IN: list(filled)}  # noqa: PLW2901
    share = 1.0
    while True:
        for family, rows in ours.items():
            kept = committed.get(family, [])
            room = max((most_items(family) or 0) - len(kept), 0)
            manifest[family] = sorted(
                [*rows[: int(min(room, len(rows)) * share)], *kept], key=documents.date_of, reverse=True
            )
        data = serialised(plain(manifest), as_json=as_json)
        if len(data) <= MAX_SHARED_BYTES or share < 0.001:
            return plain(manifest), data
        share *= 0.9 * MAX_SHARED_BYTES / len(data)


def entity_row(entity: Entity) -> dict[str, Any]:
    row = EntityDetails.of(entity).l5_fields()
    if entity.status == "archived":  # some readers go by the tag alone
        row["tags"] = list(dict.fromkeys([*entity.tags, "archived"]))
    for field, most in (("name", 128), ("type", 64), ("summary", 2000), ("superseded_by", 128)):
        if field in row:
            row[field] = _cut(row[field], most)
    for field in ("aliases", "supersedes"):
        if field in row:
            row[field] = [_cut(name, 128) for name in row[field][:16]]
    return {field: row[field] for field in documents.field_order(ENTITIES) if field in row}


def fact_rows(entities: list[Entity]) -> Iterator[dict[str, Any]]:
    for entity in entities:
        for fact in (each for each in entity.facts if not each.replaced_on):
            text = fact.text + (f" ({fact.source()})" if fact.by else "")
            yield {
                "date": fact.date,
                "text": text,
                "related_entities": [_cut(entity.name, 128)],
                "visibility": entity.visibility,
            }


def session_row(episode: Episode) -> dict[str, Any]:
    actions = [
        *([episode.title] if episode.title else []),
        *(f"Asked: {prose(text) or text}" for text in (episode.request, episode.last_request) if text),
        *([f"Outcome: {outcome}"] if (outcome := prose(episode.outcome)) else []),
        *(f"Committed: {subject}" for subject in episode.commits[-3:]),
        *(f"To do: {todo}" for todo in episode.todos),
    ]
    row: dict[str, Any] = plain(
        {
            "date": day(episode.time),
            "cwd": _cut(episode.folder, 512) or None,
            "project_focus": [episode.project] if episode.project else [],
            "key_actions": [_cut(" ".join(action.split()), 256) for action in actions[:10]],
            "files_touched": episode.relative_files()[-50:],
            "visibility": visibility.TEAM,
        }
    )
    return row


def within_limit(field: str, value: Any) -> Any:
    """A mask may be longer than the name that it stands for."""
    most = {
        "summary": 2000,
        "text": 4000,
        "cwd": 512,
        "key_actions": 256,
        "name": 128,
        "superseded_by": 128,
    }.get(field)
    if isinstance(value, list):
        return [within_limit(field, each) for each in value]
    return _cut(value, most) if most else value


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
