"""The manifests that a remote is sent. Only what was learned or committed here is in them, and only what was chosen."""

import glob
import json
import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from byheart import folders
from byheart.index import library_rows
from byheart.library import export_rows, sync_fields
from byheart.library.index_records import library_of
from byheart.locations import digest
from byheart.manifest.records import SPEC_VERSION
from byheart.manifest.rows import COMMITTED, ENTITIES, NOTES, SESSIONS, WORKSTREAMS
from byheart.manifest.validation import most_items
from byheart.model import FIRST_REQUEST, Entity, day, subjects_of
from byheart.privacy import visibility
from byheart.privacy.boundaries import Boundaries
from byheart.privacy.masking import is_distinctive, masked
from byheart.privacy.redaction import map_strings
from byheart.search.history import History
from byheart.sync.paths import without_paths
from byheart.sync.remotes import Chosen, Remote
from byheart.text.name_finder import NameFinder
from byheart.text.spelling import name_key

OWNER = "notes"  # the writer of what no agent has worked on


def is_chosen(entity: Entity, chosen: Chosen) -> bool:
    if chosen.path:
        return chosen.path in entity.folders and not chosen.is_replaced_by(entity)
    return not entity.folders and name_key(chosen.name) in map(name_key, (entity.name, *entity.aliases))


def _can_be_masked(name: str) -> bool:
    return is_distinctive(name) or bool(re.search(r"[^\W_][-_.][^\W_]|[a-z][A-Z]|[^\W\d]\d", name))


def _restricted_names(boundaries: Boundaries) -> Iterator[str]:
    """An excluded folder is no entity, and nor is a private one in which no agent has worked."""
    isolated = (each for _, group in boundaries.isolate for each in group)
    for pattern in (*boundaries.exclude, *boundaries.private, *isolated):
        last = pattern.removesuffix("/**")
        matches = glob.iglob(last) if os.path.isabs(last) and "**" not in last else ()
        yield from map(folders.name, filter(os.path.isdir, islice(matches, 1000)))
        if not glob.has_magic(folders.name(last)):
            yield folders.name(last)


class Outgoing:
    def __init__(
        self, remote: Remote, machine: str, history: History, local: list[Entity], roles: dict[str, str]
    ) -> None:
        """``history`` is as the team sees it, from outside every isolated group."""
        self._remote, self._machine, self._history, self._roles = remote, machine, history, roles
        self._audience, masker = visibility.Audience(remote.level), history.view.privacy_rules().masker()
        leaving = [
            each
            for each in local
            if self._audience.sees(each.visibility, each.group)
            and (each.agents or each.summary or each.folders)
            if remote.everything or any(is_chosen(each, chosen) for chosen in remote.projects)
        ]
        self.entities = sorted(map(masker.entity, leaving), key=lambda each: (-each.last_touched, each.name))
        ids = {each.id for each in leaving}
        self._repositories = {each.id: sync_fields.repository_id(each.remote) for each in leaving}
        kept = {name_key(name) for each in leaving for name in (each.name, *each.aliases)}
        staying = [name for each in local if each.id not in ids for name in (each.name, *each.aliases)]
        staying += _restricted_names(history.privacy.boundaries)
        self._others = NameFinder(set(map(name_key, filter(_can_be_masked, staying))) - kept)
        self._staying = {name_key(each.name) for each in local if each.id not in ids} - kept
        self._folders = sorted(
            {folder for each in local for folder in each.folders} | {history.view.settings.user_home},
            key=len,
            reverse=True,
        )
        self._elsewhere = [folder for each in local if each.id not in ids for folder in each.folders]

    def manifests(self) -> dict[str, bytes]:
        """By id. The same memory gives the same bytes, so a remote's copy tells whether there is anything to send."""
        committed: dict[str, dict[str, list[dict[str, Any]]]] = {}
        for row in self._committed():
            committed.setdefault(re.sub("[^a-z0-9_-]", "-", row.agent)[:50], {}).setdefault(
                row.family, []
            ).append(row.fields)
        found = {}
        for agent in dict.fromkeys(
            [*(agent for each in self.entities for agent in each.agents or [OWNER]), *committed]
        ):
            own = [each for each in self.entities if agent in (each.agents or [OWNER])]
            listed = {
                ENTITIES: [self._entity(each, agent) for each in own],
                SESSIONS: [],
                WORKSTREAMS: [],
                NOTES: [],
            }
            if self._remote.conversations:
                listed[SESSIONS] = list(islice(self._sessions(agent), most_items(SESSIONS)))
                listed[NOTES] = list(
                    export_rows.fact_rows([each for each in own if agent == (each.agents or [OWNER])[0]])
                )
            for family, theirs in committed.get(agent, {}).items():
                listed[family] += theirs
            listed = {
                family: [self._screened(row) for row in each if self._history.privacy.admits(row)]
                for family, each in listed.items()
            }
            if any(listed.values()):
                found[f"{agent}-{self._machine}"] = export_rows.fit(
                    self._header(agent, listed) | listed, {}, as_json=False
                )[1]
        return found

    def _header(self, agent: str, listed: dict[str, list[dict[str, Any]]]) -> dict[str, Any]:
        newest = max(
            row.get("last_touched") or row.get("date") or "1970-01-01"
            for each in listed.values()
            for row in each
        )
        role = self._screened({"role": self._roles.get(agent, "")})["role"][:500]
        return {
            "spec_version": SPEC_VERSION,
            "agent": {
                "id": f"{agent}-{self._machine}",
                "type": "code-assistant" if agent in self._roles else "other",
                "instance": self._remote.label,
                "role_narrative": role or None,
            },
            "last_updated": f"{newest}T00:00:00Z",
            "visibility_policy": {"default": visibility.TEAM},
        }

    def _entity(self, entity: Entity, agent: str) -> dict[str, Any]:
        """Its date is of this agent's own last work."""
        query = "SELECT max(time) FROM verdict WHERE uid = ? AND agent = ? AND level != 'private' AND isolated = ''"
        (latest,) = self._history.view.db.execute(query, (digest(entity.id), agent)).fetchone()
        if entity.summary and entity.summary.source == FIRST_REQUEST and not self._remote.conversations:
            entity = entity._replace(summary=None)
        row = export_rows.entity_row(entity) | (
            {"last_touched": day(latest)} if latest and latest > 1 else {}
        )
        return row | ({sync_fields.REPOSITORY: self._repositories[entity.id]} if entity.remote else {})

    def _sessions(self, agent: str) -> Iterator[dict[str, Any]]:
        history, uids = self._history, {digest(each.id) for each in self.entities}
        for talk in history.listed(agents=[agent]):
            origin = history.origin(talk.id) if talk.worked else None
            if (
                origin
                and (origin.uid in uids or (self._remote.everything and not origin.uid))
                and (episode := history.episode(talk.id))
            ):
                files = tuple(
                    each
                    for each in episode.files
                    if self._remote.everything
                    or not any(folders.inside(each, other) for other in self._elsewhere)
                )
                yield export_rows.session_row(episode._replace(files=files)) | {
                    sync_fields.TIME: episode.time
                }

    def _committed(self) -> Iterator[library_rows.Row]:
        view = self._history.view
        library = library_of(view)
        wanted = {name_key(name) for each in self.entities for name in (each.name, *each.aliases)}
        wanted |= {name_key(each.name) for each in self._remote.projects if not each.path}
        # Only a manifest that has a ledger was committed to through this memory.
        ours = [library.path(manifest_id) for manifest_id in library.committed_ids()]
        for row in library_rows.visible(
            view, library_rows.select(view.db, "path IN (SELECT value FROM json_each(?))", json.dumps(ours))
        ):
            fields = {key: value for key, value in row.fields.items() if key != "origin"}
            about = {row.key} if row.key else set(map(name_key, subjects_of(fields)))
            if (
                row.fields.get("origin") == COMMITTED
                and self._audience.sees(row.level)
                and (row.family == ENTITIES or self._remote.conversations)
                and about.isdisjoint(self._staying)
                and (self._remote.everything or (about and about <= wanted))
            ):
                yield row._replace(fields=fields)

    def _screened(self, row: dict[str, Any]) -> dict[str, Any]:
        """Without hidden names, those of projects that stay here, and local paths."""
        own = sync_fields.valid_fields(row)
        screened: dict[str, Any] = masked(self._others, self._history.privacy.mask_row(row))
        for field in ("aliases", "tags", "supersedes"):
            if field in screened:
                screened[field] = [each for each in screened[field] if each in row[field]]
        screened = map_strings(screened, lambda text: without_paths(text, self._folders, self._may_leave))
        return {field: export_rows.within_limit(field, value) for field, value in screened.items()} | own

    def _may_leave(self, path: str) -> bool:
        return self._remote.conversations and self._history.privacy.admits_folders([path.rstrip(".,;:")])
