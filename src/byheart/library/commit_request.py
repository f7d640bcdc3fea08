"""What an agent asks to commit, and the checks on it. A team's server takes the same requests."""

import json
from typing import Any, NamedTuple

from byheart.library.rows import Rows, field_order
from byheart.manifest.records import SPEC_VERSION, now, plain
from byheart.manifest.rows import COMMITTED, FAMILIES, WORKSTREAMS
from byheart.manifest.validation import validate_manifest
from byheart.manifest.writing import MAX_SHARED_BYTES
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact, redact_json

NEEDS_A_TYPE = "agent_type is needed for a new manifest, such as code-assistant or other"
_MOST_IGNORED = 50
_MOST_FAULTS = 5


class Commit(NamedTuple):
    agent: dict[str, Any]  # the manifest's "agent", as far as it is given
    rows: Rows
    replace: bool = False
    expected_digest: str | None = None
    on_clamp: str = "spill"  # for a list that grows too long: "spill" into notes, "evict" or "reject"
    reject_conflicts: bool = False
    ignored_fields: tuple[str, ...] = ()  # that were given, and have been left out


class Refused(Exception):
    """Nothing was written. ``details`` go to the caller beside the message."""

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.details = details


def checked(request: Commit, forgotten: Forgotten) -> Commit:
    """The request, redacted and without the fields that the format doesn't have. Raises ``Refused``."""
    rows: Rows = {}
    ignored: set[str] = set()
    for family, given in request.rows.items():
        known = field_order(family)
        rows[family] = [{field: row[field] for field in known if field in row} for row in given]
        ignored.update(redact(field, forgotten)[:40] for row in given for field in row if field not in known)
    try:
        if len(json.dumps(rows, ensure_ascii=False)) > MAX_SHARED_BYTES:
            raise Refused(f"a commit holds at most {MAX_SHARED_BYTES >> 20} MiB")
        agent = redact_json(plain(request.agent), forgotten)
        rows = redact_json(plain(rows), forgotten)
    except RecursionError:
        raise Refused("the rows are nested too deeply") from None
    _validate(agent, rows)
    return request._replace(agent=agent, rows=rows, ignored_fields=tuple(sorted(ignored)[:_MOST_IGNORED]))


def _validate(agent: dict[str, Any], rows: Rows) -> None:
    faults = _schema_faults(agent, rows) or _blank_fields(rows)
    if agent.get("id", "").endswith("\n"):  # which Python's "$" lets through
        faults.append("/agent/id: it ends in a line break")
    if not faults:
        return
    listed = faults[:_MOST_FAULTS]
    if len(faults) > _MOST_FAULTS:
        listed.append(f"and {len(faults) - _MOST_FAULTS} more")
    raise Refused(f"invalid commit: {'; '.join(listed)}")


def _schema_faults(agent: dict[str, Any], rows: Rows) -> list[str]:
    """How a manifest of just this commit would break the schema."""
    trial: dict[str, Any] = {
        "spec_version": SPEC_VERSION,
        "agent": {"type": "other"} | agent,
        "last_updated": now(),
    }
    for family, listed in rows.items():
        defaults = {"status": "active"} if family == WORKSTREAMS else {}
        trial[family] = [defaults | row | {"origin": COMMITTED} for row in listed]
    return [f"{error.instance_path}: {error.message}" for error in validate_manifest(trial).errors]


def _blank_fields(rows: Rows) -> list[str]:
    """The schema lets a name or a note be all spaces, and no reader could use that."""
    faults = []
    for family, listed in rows.items():
        required = FAMILIES[family].required
        for position, row in enumerate(listed):
            if required in row and not row[required].strip():
                faults.append(f"/{family}/{position}/{required}: it is blank")
    return faults
