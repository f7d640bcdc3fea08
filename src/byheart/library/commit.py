"""Writing an agent's commit into the library. The file is read and written under one lock, so racing commits all land."""

import copy
import hashlib
import os
from typing import Any, NamedTuple

from byheart.files import UnreadableFile, read_bytes, write_atomic
from byheart.index import library_rows
from byheart.index.reader import View
from byheart.library.commit_request import (
    NEEDS_A_TYPE,
    Commit,
    Counts,
    Refused,
    checked,
    merge_commit,
    report,
)
from byheart.library.folder import BESIDE_PREFIX, LibraryFolder
from byheart.library.index_records import library_of
from byheart.library.rewriting import keep_version, load_manifest
from byheart.library.rows import Rows, as_committed, committed_rows, identity, most_rows, rows_of
from byheart.library.withholding import Withholding
from byheart.manifest.reading import MAX_BYTES
from byheart.manifest.records import content_hash
from byheart.manifest.rows import ENTITIES, FAMILIES, SESSIONS, WORKSTREAMS, readable_rows
from byheart.manifest.validation import succession_cycle
from byheart.manifest.values import SPEC_VERSION, now, plain
from byheart.manifest.writing import MAX_SHARED_BYTES, library_lock, serialised
from byheart.model import Entity
from byheart.privacy.filter import PrivacyFilter, PrivacyRules
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.masking import hidden_names_of
from byheart.privacy.verdicts import UNRESTRICTED, Scope
from byheart.privacy.visibility import PRIVATE, TEAM, Audience
from byheart.text.spelling import name_key

_MOST_CONFLICTS = 50
_CONTESTED_FIELDS = ("type", "valid_to", "superseded_by")
_MOST_IN_THE_HEADER = {"instance": 128, "role_narrative": 500}  # characters
_FIELD_ORDER = ("spec_version", "agent", "last_updated", "capabilities", SESSIONS, *FAMILIES)


class Conflict(NamedTuple):
    """A committed field that another agent's manifest has differently. These are the keys in the tool's result."""

    entity: str
    field: str
    agent: str
    value: str
    other_value: str
    visibility: str  # of the other agent's row


class _Target(NamedTuple):
    """The file that a commit goes to, as it is before."""

    manifest_id: str
    path: str
    manifest: dict[str, Any]  # empty if there is no file yet
    digest: str | None


def commit(
    request: Commit, view: View, scope: Scope | None, versions: str, forgotten: Forgotten
) -> dict[str, object]:
    """Commit rows to an agent's manifest, and return the tool's result. Raises ``Refused``.

    ``view`` is the caller's, and ``scope`` that of its folder. ``versions`` is the folder for copies of what is replaced.
    """
    if scope != UNRESTRICTED or any(view.audience.groups):
        raise Refused("nothing is shared from a folder that is excluded, private or isolated")
    request = checked(request, forgotten)
    conflicts = _conflicts(view, request)
    listed_conflicts = [conflict._asdict() for conflict in conflicts[:_MOST_CONFLICTS]]
    if conflicts and request.reject_conflicts:
        raise Refused("conflicting facts", conflicts=listed_conflicts)
    is_present = request.agent["id"].removeprefix(BESIDE_PREFIX) in view.agents.roles
    if is_present:
        request = _without_role(request)
    library = library_of(view)
    with library_lock(library.root):
        target = _choose_target(library, request.agent["id"], is_present=is_present)
        result = _Rewrite(request, target, library, view).apply(versions, forgotten)
    if conflicts:
        result["conflicts"] = listed_conflicts
    if len(conflicts) > _MOST_CONFLICTS:
        result["conflicts_truncated"] = True
    return result


def _conflicts(view: View, request: Commit) -> list[Conflict]:
    entities = request.rows.get(ENTITIES, [])
    namesakes = library_rows.named(view.db, [name_key(row["name"]) for row in entities])
    conflicts = []
    for row in entities:
        for other in library_rows.visible(view, namesakes.get(name_key(row["name"]), ())):
            if other.agent == request.agent["id"]:
                continue
            for field in _CONTESTED_FIELDS:
                if (
                    field in row
                    and field in other.fields
                    and row[field].lower() != other.fields[field].lower()
                ):
                    conflicts.append(
                        Conflict(
                            row["name"], field, other.agent, row[field], other.fields[field], other.level
                        )
                    )
    return conflicts


def _without_role(request: Commit) -> Commit:
    """The role of an agent on this machine is for the owner's settings to say."""
    agent = dict(request.agent)
    ignored = request.ignored_fields
    if agent.pop("role_narrative", None):
        ignored += ("role_narrative",)
    return request._replace(agent=agent, ignored_fields=ignored)


def _choose_target(library: LibraryFolder, agent_id: str, *, is_present: bool) -> _Target:
    """The agent's own file. For an agent on this machine it is the one that export writes, which may be beside that."""
    target = _load_target(library, agent_id)
    if not is_present or library.is_ours(target.manifest) or agent_id.startswith(BESIDE_PREFIX):
        return target
    beside_id = BESIDE_PREFIX + agent_id
    if target.manifest or os.path.exists(library.path(beside_id)):
        return _load_target(library, beside_id)
    return target


def _load_target(library: LibraryFolder, manifest_id: str) -> _Target:
    path = library.path(manifest_id)
    try:
        manifest = load_manifest(path)
        if not manifest:
            return _Target(manifest_id, path, {}, None)
        digest = hashlib.sha256(read_bytes(path, MAX_BYTES)).hexdigest()
        _check_shape(manifest)
    except UnreadableFile as error:
        raise Refused(f"{path} was left alone: {error}") from error
    return _Target(manifest_id, path, manifest, digest)


def _check_shape(manifest: dict[str, Any]) -> None:
    if not isinstance(manifest.get("agent") or {}, dict):
        raise UnreadableFile("its agent is not a mapping")
    for family in FAMILIES:
        if not isinstance(manifest.get(family) or [], list):
            raise UnreadableFile(f"its {family} is not a list")


class _Rewrite:
    """One checked commit to one file, while the library's lock is held."""

    def __init__(self, request: Commit, target: _Target, library: LibraryFolder, view: View) -> None:
        self._request = request
        self._target = target
        self._library = library
        self._view = view
        # Whether we have a reader for the agent. A new manifest of such a one is ours, for export to keep up.
        self._is_exportable = request.agent["id"].removeprefix(BESIDE_PREFIX) in view.agents.names
        self._is_ours = library.is_ours(target.manifest) if target.manifest else self._is_exportable

    def apply(self, versions: str, forgotten: Forgotten) -> dict[str, object]:
        request, target = self._request, self._target
        self._check_allowed()
        manifest = self._with_new_header()
        policy = manifest.get("visibility_policy")
        withholding = Withholding(self._library, target.manifest_id, request.agent["id"])

        rows, untouched = self._split_rows(manifest)
        if request.replace:
            rows = {}
        else:
            withholding.restore(rows)
        before = copy.deepcopy(rows)
        counts = merge_commit(rows, request, _row_defaults(policy))
        self._check_succession(rows)

        new_rows = _rows_not_in(before, rows)
        privacy = _privacy_after(new_rows, policy, self._view.privacy_rules())
        counts.rows_withheld = withholding.withhold(rows, policy, privacy, new_rows)
        manifest = self._assembled(manifest, rows, untouched, privacy)
        data = serialised(manifest)
        if len(data) > MAX_SHARED_BYTES:
            raise Refused(
                f"the manifest would be over {MAX_SHARED_BYTES >> 20} MiB; commit under another agent_id"
            )
        if self._changes_nothing(manifest, new_rows, counts):
            return report(request, counts, target.path, target.manifest, target.digest) | {"no_op": True}

        may_lose_something = request.replace or counts.rows_trimmed or not self._is_ours
        if target.manifest and may_lose_something:
            keep_version(target.path, os.path.join(versions, target.manifest_id), forgotten)
        withholding.create_ledger()
        with withholding.writing():
            write_atomic(target.path, data)
        return report(request, counts, target.path, manifest, hashlib.sha256(data).hexdigest())

    def _check_allowed(self) -> None:
        request, target = self._request, self._target
        old = target.manifest
        write_policy = (old.get("agent") or {}).get("write_policy")
        if write_policy in ("read-only", "exporter-owned"):
            raise Refused(f"{write_policy} memory")
        if request.expected_digest not in (None, target.digest or ""):
            raise Refused(
                "stale write", expected_digest=request.expected_digest, current_digest=target.digest
            )
        if not old and not self._is_exportable and "type" not in request.agent:
            raise Refused(NEEDS_A_TYPE)
        if request.replace and not self._is_ours and _count(rows_of(old)) > _count(committed_rows(old)):
            raise Refused(f"{target.path} has rows that another program or a person wrote; use mode merge")

    def _with_new_header(self) -> dict[str, Any]:
        """The old manifest or a new one, with the commit's agent and time."""
        manifest_id = self._target.manifest_id
        manifest = self._target.manifest or {
            "agent": {"id": manifest_id, "type": "code-assistant"},
            "capabilities": [self._library.capability()] if self._is_exportable else [],
            "visibility_policy": {"default": TEAM},
        }
        agent = {"id": manifest_id, "type": "other"}
        agent.update(manifest.get("agent") or {})
        agent.update(self._request.agent, id=manifest_id)
        version = str(manifest.get("spec_version") or SPEC_VERSION)
        header = {"spec_version": version, "agent": agent, "last_updated": now()}
        # In the format's order, with whatever else the file holds last.
        return dict.fromkeys(_FIELD_ORDER) | manifest | header

    def _split_rows(self, manifest: dict[str, Any]) -> tuple[Rows, Rows]:
        """Copies of the rows that a commit may merge into, and of those that it must leave as they are."""
        mergeable: Rows = {family: [] for family in FAMILIES}
        untouched: Rows = {family: [] for family in FAMILIES}
        for family in FAMILIES:
            readable = dict(readable_rows(manifest, family))
            rows = copy.deepcopy(manifest.get(family) or [])
            if self._is_ours:
                rows = [as_committed(row) for row in rows]
            for position, row in enumerate(rows):
                if self._may_merge_into(readable.get(position, {})):
                    mergeable[family].append(row)
                else:
                    untouched[family].append(row)
        return mergeable, untouched

    def _may_merge_into(self, readable: dict[str, Any]) -> bool:
        """Merging into what we exported would make it news, and into what the caller can't see would uncover it."""
        if self._is_ours:
            return "origin" in readable
        return self._view.audience.sees(readable.get("visibility", PRIVATE))

    def _check_succession(self, rows: Rows) -> None:
        name = succession_cycle([row for _, row in readable_rows(rows, ENTITIES)])
        if name:
            raise Refused(f"invalid commit: {self._view.privacy_filter().mask(name)} would supersede itself")

    def _assembled(
        self, manifest: dict[str, Any], rows: Rows, untouched: Rows, privacy: PrivacyFilter
    ) -> dict[str, Any]:
        """The manifest as it is to be written."""
        for field, most in _MOST_IN_THE_HEADER.items():
            if field in self._request.agent:
                manifest["agent"][field] = privacy.mask(self._request.agent[field])[:most]
        for family in FAMILIES:
            others = untouched[family]
            if self._is_ours:
                others = _exported_beside(family, others, rows[family])
            manifest[family] = others + rows[family]
        assembled: dict[str, Any] = plain(manifest)
        return assembled

    def _changes_nothing(self, manifest: dict[str, Any], new_rows: Rows, counts: Counts) -> bool:
        old = self._target.manifest
        if not old:
            return False
        has_same_rows = not self._request.replace and not _count(new_rows)
        if has_same_rows and old.get("agent") == manifest["agent"]:
            return True
        return content_hash(old) == content_hash(manifest) and not counts.rows_withheld


def _count(rows: Rows) -> int:
    return sum(len(listed) for listed in rows.values())


def _row_defaults(policy: object) -> dict[str, str]:
    """Without a policy a row would be public, and what is learned here is the team's."""
    if isinstance(policy, dict) and "default" in policy:
        return {}
    return {"visibility": TEAM}


def _rows_not_in(before: Rows, after: Rows) -> Rows:
    return {
        family: [row for row in rows if row not in before.get(family, ())] for family, rows in after.items()
    }


def _exported_beside(
    family: str, exported: list[dict[str, Any]], committed: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """The exported rows that stay: as many as there is room for, without the entities that were committed."""
    if family == ENTITIES:
        names = {identity(family, row) for row in committed}
        exported = [row for row in exported if identity(family, row) not in names]
    room = max(most_rows(family) - len(committed), 0)
    return exported[:room]


def _privacy_after(new_rows: Rows, policy: object, rules: PrivacyRules) -> PrivacyFilter:
    """The team's filter, with the names that a commit makes private: they are hidden from its other rows at once."""
    private = []
    for family in (ENTITIES, WORKSTREAMS):
        for _, row in readable_rows({family: new_rows.get(family), "visibility_policy": policy}, family):
            if row["visibility"] == PRIVATE:
                private.append(
                    Entity("", row["name"], aliases=tuple(row.get("aliases", ())), visibility=PRIVATE)
                )
    hidden_names = rules.hidden_names | hidden_names_of(private, TEAM)
    return PrivacyFilter(rules._replace(hidden_names=hidden_names), Audience(TEAM))
