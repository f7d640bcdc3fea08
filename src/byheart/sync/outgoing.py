"""The manifests that a remote is sent. Only what was learned or committed here is in them, and only what was chosen."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from byheart import folders
from byheart.index import library_rows
from byheart.index.library_rows import Row
from byheart.library.export_rows import entity_row, fact_rows, fit, session_row
from byheart.library.index_records import library_of
from byheart.library.rows import Rows, date_of, most_rows
from byheart.library.sync_fields import REPOSITORY, TIME, repository_id
from byheart.locations import digest
from byheart.manifest.rows import COMMITTED, ENTITIES, FAMILIES, NOTES, SESSIONS
from byheart.manifest.values import SPEC_VERSION
from byheart.model import FROM_ITS_FILES, Entity, Episode, day, subjects_of
from byheart.privacy.visibility import TEAM, Audience
from byheart.search.history import History
from byheart.sync.remotes import Remote
from byheart.sync.scrubbing import Scrubber, name_keys
from byheart.text.spelling import name_key

_OWNER = "notes"  # the writer of what no agent has worked on


class Outgoing:
    """What this machine has for one remote."""

    def __init__(
        self, remote: Remote, machine: str, history: History, local: list[Entity], roles: dict[str, str]
    ) -> None:
        """``history`` is as the team sees it, from outside every isolated group."""
        self._remote = remote
        self._machine = machine
        self._history = history
        self._roles = roles
        self._audience = Audience(remote.level)

        leaving = [entity for entity in local if remote.is_sent(entity)]
        leaving_ids = {entity.id for entity in leaving}
        staying = [entity for entity in local if entity.id not in leaving_ids]
        masker = history.view.privacy_rules().masker()
        # By days, so that a turn doesn't reorder them and make a change of that.
        self._entities = sorted(
            map(masker.entity, leaving),
            key=lambda entity: (day(entity.last_touched), entity.name, entity.id),
            reverse=True,
        )
        # From the remotes as they are before masking.
        self._repository_ids = {entity.id: repository_id(entity.remote) for entity in leaving}
        self._leaving_keys = name_keys(self._entities)
        self._leaving_keys.update(name_key(project.name) for project in remote.projects if not project.path)
        self._staying_keys = {name_key(entity.name) for entity in staying} - name_keys(leaving)
        self._staying_folders = [folder for entity in staying for folder in entity.folders]
        self._scrubber = Scrubber(
            history.privacy,
            leaving=leaving,
            staying=staying,
            user_home=history.view.settings.user_home,
            allows_paths=remote.conversations,
        )

    def manifests(self) -> dict[str, bytes]:
        """One for each agent, by its id.

        The same memory gives the same bytes, so a remote's copy tells whether there is anything to send.
        """
        committed = self._committed_by_agent()
        agents = [agent for entity in self._entities for agent in _writers(entity)]
        manifests = {}
        for agent in dict.fromkeys([*agents, *committed]):
            rows = self._learned_rows(agent)
            for row in committed.get(agent, ()):
                rows[row.family].append(row.fields)
            rows = {family: self._scrubbed(listed) for family, listed in rows.items()}
            if any(rows.values()):
                manifests[self._manifest_id(agent)] = fit(self._header(agent, rows) | rows, {}).data
        return manifests

    def _manifest_id(self, agent: str) -> str:
        return f"{agent}-{self._machine}"

    def _scrubbed(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [self._scrubber.row(row) for row in rows if self._history.privacy.admits(row)]

    def _header(self, agent: str, rows: Rows) -> dict[str, Any]:
        newest = max(date_of(row) or "1970-01-01" for listed in rows.values() for row in listed)
        role = self._scrubber.text(self._roles.get(agent, ""))[:500]
        return {
            "spec_version": SPEC_VERSION,
            "agent": {
                "id": self._manifest_id(agent),
                "type": "code-assistant" if agent in self._roles else "other",
                "instance": self._remote.label,
                "role_narrative": role or None,
            },
            "last_updated": f"{newest}T00:00:00Z",
            "visibility_policy": {"default": TEAM},
        }

    # What was learned here.

    def _learned_rows(self, agent: str) -> Rows:
        entities = [entity for entity in self._entities if agent in _writers(entity)]
        rows: Rows = {family: [] for family in FAMILIES}
        rows[ENTITIES] = [self._entity_row(entity, agent) for entity in entities]
        if self._remote.conversations:
            rows[SESSIONS] = list(islice(self._session_rows(agent), most_rows(SESSIONS)))
            # Each fact is sent once, by the agent that last worked on its entity.
            rows[NOTES] = list(fact_rows([entity for entity in entities if agent == _writers(entity)[0]]))
        return rows

    def _entity_row(self, entity: Entity, agent: str) -> dict[str, Any]:
        names_its_files = entity.summary and entity.summary.source == FROM_ITS_FILES
        if names_its_files and not self._remote.conversations:
            entity = entity._replace(summary=None)
        row = entity_row(entity)
        last_work = self._last_work(entity, agent)
        if last_work > 1:
            row["last_touched"] = day(last_work)
        if entity.remote:
            row[REPOSITORY] = self._repository_ids[entity.id]
        return row

    def _last_work(self, entity: Entity, agent: str) -> int:
        """When this agent last worked on the entity, where the team may see it; 0 or 1 if that is unknown."""
        query = "SELECT max(time) FROM verdict WHERE uid = ? AND agent = ? AND level != 'private' AND isolated = ''"
        (latest,) = self._history.view.db.execute(query, (digest(entity.id), agent)).fetchone()
        return int(latest or 0)

    def _session_rows(self, agent: str) -> Iterator[dict[str, Any]]:
        uids = {digest(entity.id) for entity in self._entities}
        if self._remote.everything:
            uids.add("")  # the conversations that belong to no entity
        for conversation in self._history.latest_of(agent, 2 * most_rows(SESSIONS)):
            if not conversation.worked:
                continue
            origin = self._history.origin(conversation.id)
            if not origin or origin.uid not in uids:
                continue
            episode = self._history.episode(conversation.id)
            if episode:
                yield session_row(self._without_staying_files(episode)) | {TIME: episode.time}

    def _without_staying_files(self, episode: Episode) -> Episode:
        def stays(file: str) -> bool:
            return any(folders.inside(file, folder) for folder in self._staying_folders)

        if self._remote.everything:
            return episode
        return episode._replace(files=tuple(file for file in episode.files if not stays(file)))

    # What was committed here.

    def _committed_by_agent(self) -> dict[str, list[Row]]:
        view = self._history.view
        library = library_of(view)
        paths = [library.path(manifest_id) for manifest_id in library.committed_ids()]
        rows = library_rows.select(view.db, "path IN (SELECT value FROM json_each(?))", json.dumps(paths))
        by_agent: dict[str, list[Row]] = {}
        for row in library_rows.visible(view, rows):
            if row.fields.get("origin") == COMMITTED and self._row_leaves(row):
                agent = re.sub("[^a-z0-9_-]", "-", row.agent)[:50]
                fields = {field: value for field, value in row.fields.items() if field != "origin"}
                by_agent.setdefault(agent, []).append(row._replace(fields=fields))
        return by_agent

    def _row_leaves(self, row: Row) -> bool:
        if not self._audience.sees(row.level):
            return False
        if row.family != ENTITIES and not self._remote.conversations:
            return False
        about = {row.key} if row.key else set(map(name_key, subjects_of(row.fields)))
        if about & self._staying_keys:
            return False
        return self._remote.everything or (bool(about) and about <= self._leaving_keys)


def _writers(entity: Entity) -> Sequence[str]:
    """The agents in whose manifests an entity goes, latest first."""
    return entity.agents or [_OWNER]
