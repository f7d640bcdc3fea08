"""An agent's own contribution to the library. It is read and written under one lock, so racing commits all land."""

import copy
import hashlib
import json
import os
from collections import Counter
from typing import Any, NamedTuple

from byheart.files import UnreadableFile, read_bytes, write_atomic
from byheart.index import library_rows
from byheart.index.reader import View
from byheart.library import documents
from byheart.library.documents import Rows
from byheart.library.folder import BESIDE_PREFIX, LibraryFolder
from byheart.library.index_records import library_of
from byheart.library.rows import as_committed
from byheart.library.upsert import LABELS, Refused, upsert
from byheart.library.withholding import Withholding
from byheart.manifest.reading import MAX_BYTES
from byheart.manifest.records import SPEC_VERSION, content_hash, now, plain
from byheart.manifest.rows import COMMITTED, ENTITIES, FAMILIES, WORKSTREAMS, readable_rows
from byheart.manifest.validation import most_items, succession_cycle, validate_manifest
from byheart.manifest.writing import MAX_SHARED_BYTES, library_lock, serialised
from byheart.model import Entity
from byheart.privacy.boundaries import UNRESTRICTED
from byheart.privacy.filter import PrivacyFilter, PrivacyRules
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.masking import hidden_names_of
from byheart.privacy.redaction import redact, redact_json
from byheart.privacy.visibility import PRIVATE, TEAM, Audience
from byheart.text.spelling import name_key

_MOST_LISTED = 50
_CONTESTED = ("type", "valid_to", "superseded_by")


class Commit(NamedTuple):
    agent: dict[str, Any]  # the manifest's "agent", as far as it is given
    rows: Rows
    replace: bool = False
    expected_digest: str | None = None
    on_clamp: str = "spill"
    reject_conflicts: bool = False


def commit(request: Commit, view: View, versions: str, forgotten: Forgotten) -> dict[str, Any]:
    """``view`` is the caller's, and ``versions`` the folder for what is replaced. Raises ``Refused``."""
    hidden = view.privacy_rules()
    if hidden.boundaries.scope_of([view.cwd]) != UNRESTRICTED or view.audience.groups - {""}:
        raise Refused("nothing is shared from a folder that is excluded, private or isolated")
    agent, incoming, ignored = checked(request, forgotten)
    conflicts = _conflicts(view, agent["id"], incoming.get(ENTITIES, []))
    if conflicts and request.reject_conflicts:
        raise Refused("conflicting facts", conflicts=conflicts[:_MOST_LISTED])
    library = library_of(view)
    exportable = agent["id"].removeprefix(BESIDE_PREFIX) in view.agents.names
    present = agent["id"].removeprefix(BESIDE_PREFIX) in view.agents.roles
    if present and agent.pop("role_narrative", None):  # that is for the owner's settings to say
        ignored.append("role_narrative")
    with library_lock(library.root):
        result = _Target(library, agent, exportable, present).apply(
            request, incoming, view, versions, forgotten
        )
    if ignored:
        result["ignored_fields"] = ignored
    if conflicts:
        result["conflicts"] = conflicts[:_MOST_LISTED]
    return result | ({"conflicts_truncated": True} if conflicts[_MOST_LISTED:] else {})


def checked(request: Commit, forgotten: Forgotten) -> tuple[dict[str, Any], Rows, list[str]]:
    """The agent and the rows, redacted; and the fields that the format doesn't have, which are left out."""
    known = {family: documents.field_order(family) for family in request.rows}
    ignored = {
        redact(field, forgotten)[:40]
        for family, listed in request.rows.items()
        for row in listed
        for field in row
        if field not in known[family]
    }
    given = {
        family: [{field: row[field] for field in known[family] if field in row} for row in listed]
        for family, listed in request.rows.items()
    }
    try:
        if len(json.dumps(given, ensure_ascii=False)) > MAX_SHARED_BYTES:
            raise Refused(f"a commit holds at most {MAX_SHARED_BYTES >> 20} MiB")
        agent, incoming = redact_json(plain(request.agent), forgotten), redact_json(plain(given), forgotten)
    except RecursionError:
        raise Refused("the rows are nested too deeply") from None
    trial = {"spec_version": SPEC_VERSION, "agent": {"type": "other"} | agent, "last_updated": now()}
    for family, listed in incoming.items():
        defaults = {"status": "active"} if family == WORKSTREAMS else {}
        trial[family] = [defaults | row | {"origin": COMMITTED} for row in listed]
    faults = [f"{error.instance_path}: {error.message}" for error in validate_manifest(trial).errors]
    for family, listed in incoming.items() if not faults else ():
        required = FAMILIES[family].required
        faults += [
            f"/{family}/{at}/{required}: it is blank"
            for at, row in enumerate(listed)
            if not row.get(required, "-").strip()
        ]
    if agent.get("id", "").endswith("\n"):  # which Python's "$" lets through
        faults.append("/agent/id: it ends in a line break")
    if faults:
        more = f"; and {len(faults) - 5} more" if faults[5:] else ""
        raise Refused(f"invalid commit: {'; '.join(faults[:5])}{more}")
    return agent, incoming, sorted(ignored)[:_MOST_LISTED]


def _conflicts(view: View, agent_id: str, entities: list[dict[str, Any]]) -> list[dict[str, str]]:
    known = library_rows.named(view.db, (name_key(row["name"]) for row in entities))
    return [
        {
            "entity": row["name"],
            "field": field,
            "agent": other.agent,
            "value": row[field],
            "other_value": other.fields[field],
            "visibility": other.level,
        }
        for row in entities
        for other in library_rows.visible(view, known.get(name_key(row["name"]), ()))
        for field in _CONTESTED
        if other.agent != agent_id
        and field in row
        and row[field].lower() != other.fields.get(field, row[field]).lower()
    ]


class _Target:
    """The file that a commit goes to, while the lock is held."""

    def __init__(
        self, library: LibraryFolder, agent: dict[str, Any], exportable: bool, present: bool
    ) -> None:
        self._library, self._agent, self._exportable = library, agent, exportable
        self._open(agent["id"])
        if present and not library.is_ours(self._old) and not agent["id"].startswith(BESIDE_PREFIX):
            if self._old or os.path.exists(library.path(BESIDE_PREFIX + agent["id"])):
                self._open(BESIDE_PREFIX + agent["id"])  # as export does, beside another program's file

    def _open(self, agent_id: str) -> None:
        self._id, self._path = agent_id, self._library.path(agent_id)
        try:
            self._old = documents.load(self._path)
            self._digest = (
                hashlib.sha256(read_bytes(self._path, MAX_BYTES)).hexdigest() if self._old else None
            )
            for field, kind in (("agent", dict), *((family, list) for family in FAMILIES)):
                if not isinstance(self._old.get(field) or kind(), kind):
                    raise UnreadableFile(f"its {field} is not a {'list' if kind is list else 'mapping'}")
        except UnreadableFile as error:
            raise Refused(f"{self._path} was left alone: {error}") from error

    def apply(
        self, request: Commit, incoming: Rows, view: View, versions: str, forgotten: Forgotten
    ) -> dict[str, Any]:
        self._check(request)
        old, manifest = self._old, self._header()
        policy, ours = manifest.get("visibility_policy"), self._library.is_ours(manifest)
        withholding = Withholding(self._library, self._id, self._agent["id"])
        listed, apart = self._open_rows(manifest, view.audience)
        if request.replace:
            listed = {}
        else:
            withholding.restore(listed)
        before = copy.deepcopy(listed)
        # Without a policy a row would be public, and what is learned here is the team's.
        defaults = {} if isinstance(policy, dict) and "default" in policy else {"visibility": TEAM}
        counts = upsert(listed, incoming, request.on_clamp, defaults)
        if name := succession_cycle([row for _, row in readable_rows(listed, ENTITIES)]):
            raise Refused(f"invalid commit: {view.privacy_filter().mask(name)} would supersede itself")
        new = {
            family: [row for row in own if row not in before.get(family, ())]
            for family, own in listed.items()
        }
        screen = _screen_after(new, policy, view.privacy_rules())
        counts["rows_withheld"] = withholding.screen(listed, policy, screen, new=new)
        for field in self._agent.keys() & {"instance", "role_narrative"}:
            manifest["agent"][field] = screen.mask(self._agent[field])[: 128 if field == "instance" else 500]
        for family in FAMILIES:
            names = {documents.identity(family, row) for row in listed[family] if ours and family == ENTITIES}
            others = [row for row in apart[family] if documents.identity(family, row) not in names]
            room = max((most_items(family) or 0) - len(listed[family]), 0) if ours else None
            manifest[family] = [*others[:room], *listed[family]]
        manifest = plain(manifest)
        data = serialised(manifest)
        if len(data) > MAX_SHARED_BYTES:
            raise Refused(
                f"the manifest would be over {MAX_SHARED_BYTES >> 20} MiB; commit under another agent_id"
            )
        same_rows = not (request.replace or any(new.values())) and old.get("agent") == manifest["agent"]
        if old and (
            same_rows or (content_hash(old) == content_hash(manifest) and not counts["rows_withheld"])
        ):
            return self._result(request, old, counts) | {"no_op": True}
        if old and (request.replace or counts["rows_trimmed"] or not ours):
            documents.keep_version(versions, self._id, self._path, forgotten)
        withholding.save()
        with withholding.writing():
            write_atomic(self._path, data)
        self._digest = hashlib.sha256(data).hexdigest()
        return self._result(request, manifest, counts)

    def _open_rows(self, manifest: dict[str, Any], audience: Audience) -> tuple[Rows, Rows]:
        """The rows that a commit may merge into, and those that it must leave as they are.

        Merging into what we exported would make it news, and into what the caller can't see would uncover it.
        """
        ours = self._library.is_ours(manifest)
        listed: Rows = {family: [] for family in FAMILIES}
        apart: Rows = {family: [] for family in FAMILIES}
        for family in FAMILIES:
            readable = dict(readable_rows(manifest, family))
            for at, row in enumerate(copy.deepcopy(manifest.get(family) or [])):
                level = readable[at]["visibility"] if at in readable else PRIVATE
                mergeable = "origin" in readable.get(at, ()) if ours else audience.sees(level)
                (listed if mergeable else apart)[family].append(as_committed(row) if ours else row)
        return listed, apart

    def _check(self, request: Commit) -> None:
        old = self._old
        policy = (old.get("agent") or {}).get("write_policy")
        if policy in ("read-only", "exporter-owned"):
            raise Refused(f"{policy} memory")
        if request.expected_digest is not None and request.expected_digest != (self._digest or ""):
            raise Refused("stale write", expected_digest=request.expected_digest, current_digest=self._digest)
        if not (old or self._exportable or "type" in self._agent):
            raise Refused("agent_type is needed for a new manifest, such as code-assistant or other")
        rows_before = sum(len(old.get(family) or ()) for family in FAMILIES)
        if (
            request.replace
            and not self._library.is_ours(old)
            and rows_before > sum(map(len, documents.committed(old).values()))
        ):
            raise Refused(f"{self._path} has rows that another program or a person wrote; use mode merge")

    def _header(self) -> dict[str, Any]:
        new: dict[str, Any] = {
            "agent": {"id": self._id, "type": "code-assistant"},
            "capabilities": [self._library.capability()] if self._exportable else [],
            "visibility_policy": {"default": TEAM},
        }
        manifest = self._old or new
        agent = (
            {"id": self._id, "type": "other"} | (manifest.get("agent") or {}) | self._agent | {"id": self._id}
        )
        # In the format's order, with whatever else the file holds last.
        order = dict.fromkeys(
            ("spec_version", "agent", "last_updated", "capabilities", "recent_sessions", *FAMILIES)
        )
        version = str(manifest.get("spec_version") or SPEC_VERSION)
        return order | manifest | {"spec_version": version, "agent": agent, "last_updated": now()}

    def _result(self, request: Commit, manifest: dict[str, Any], counts: Counter[str]) -> dict[str, Any]:
        return {
            "agent_id": self._agent["id"],
            "path": self._path,
            "mode": "replace" if request.replace else "merge",
            **{
                (key := f"{label}_{done}"): counts[key]
                for label in LABELS.values()
                for done in ("added", "updated")
            },
            **{f"total_{label}": len(manifest.get(family) or ()) for family, label in LABELS.items()},
            "last_updated": manifest.get("last_updated"),
            "digest": self._digest,
            **+counts,
        }


def _screen_after(new: Rows, policy: object, hidden: PrivacyRules) -> PrivacyFilter:
    """The names that a commit makes private are hidden from its other rows at once."""
    private = [
        Entity("", row["name"], aliases=tuple(row.get("aliases", ())), visibility=PRIVATE)
        for family in (ENTITIES, WORKSTREAMS)
        for _, row in readable_rows({family: new.get(family), "visibility_policy": policy}, family)
        if row["visibility"] == PRIVATE
    ]
    return PrivacyFilter(
        hidden._replace(hidden_names=hidden.hidden_names | hidden_names_of(private, TEAM)), Audience(TEAM)
    )
