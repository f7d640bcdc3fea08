"""The manifest's records. They are the one source of the format: the JSON Schema is generated from them.

Fields are in the order in which they are written. Making a record checks nothing; ``validate_manifest`` does.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import Annotated, Any, ClassVar, Literal, Self

from byheart.manifest.constraints import (
    REQUIRED,
    Date,
    DateOrUnknown,
    Identifier,
    Keywords,
    Name,
    Visibility,
    items,
    length,
)
from byheart.manifest.skills import SkillRef
from byheart.manifest.values import SPEC_VERSION, Writable, now, plain

AgentType = Literal[
    "code-assistant", "note-capture", "local-swarm", "customer-support", "research-assistant",
    "creative-collaborator", "project-manager", "tutor", "other",
]  # fmt: skip
Summary = Annotated[str, length(2000)]
Origin = Literal["committed"]


@dataclass
class Record(Writable):
    # The format allows keys that it doesn't define. They are kept here, and written last.
    extra: dict[str, Any] = field(default_factory=dict, kw_only=True, repr=False)
    _parts: ClassVar[dict[str, type["Record"]]] = {}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Raises ``ValueError`` if a record isn't a mapping, or lacks a field that has no default."""
        return cls._read(data, "")

    @classmethod
    def _read(cls, data: object, where: str) -> Self:
        place = where or f"the {cls.__name__}"
        if not isinstance(data, Mapping):
            raise ValueError(f"{place} is not a mapping")
        extra, known = plain(data), {}
        for member in fields(cls)[1:]:
            if member.name in extra:
                known[member.name] = extra.pop(member.name)
            elif member.default is MISSING and member.default_factory is MISSING:
                raise ValueError(f"{place} has no {member.name}")
            if member.name in known and (part := cls._parts.get(member.name)):
                value, inner = known[member.name], f"{where}/{member.name}"
                if member.default_factory is not list:
                    known[member.name] = part._read(value, inner)
                elif isinstance(value, list):
                    known[member.name] = [part._read(row, f"{inner}/{at}") for at, row in enumerate(value)]
                else:
                    raise ValueError(f"{inner} is not a list")
        return cls(**known, extra=extra)

    def to_dict(self) -> dict[str, Any]:
        """In the format's key order, without None and empty lists."""
        own = {member.name: getattr(self, member.name) for member in fields(self)[1:]}
        written: dict[str, Any] = plain(own | {k: v for k, v in self.extra.items() if k not in own})
        return written


@dataclass
class Agent(Record):
    id: Annotated[Identifier, length(64, 1)]
    type: AgentType
    instance: Annotated[str, length(128)] | None = None
    spec_version_compat: str | None = None
    role_narrative: Annotated[str, length(500)] | None = None


@dataclass
class Session(Record):
    date: DateOrUnknown
    cwd: Annotated[str, length(512)] | None = None
    project_focus: list[str] = field(default_factory=list)
    key_actions: Annotated[list[Annotated[str, length(256)]], items(10)] = field(default_factory=list)
    files_touched: Annotated[list[str], items(50)] = field(default_factory=list)
    visibility: Visibility | None = None
    origin: Origin | None = None


@dataclass
class Entity(Record):
    name: Name
    type: Annotated[str, length(64)] | None = None
    aliases: Annotated[list[str], items(16)] = field(default_factory=list)
    summary: Summary | None = None
    last_touched: Date | None = None
    tags: list[str] = field(default_factory=list)
    visibility: Visibility | None = None
    valid_from: Date | None = None
    valid_to: Date | None = None
    origin: Origin | None = None
    supersedes: Annotated[list[Name], items(16)] = field(default_factory=list)
    superseded_by: Name | None = None


@dataclass
class Workstream(Record):
    name: Name
    status: Annotated[Literal["active", "paused", "done", "archived"], REQUIRED] = "active"
    summary: Summary | None = None
    started: Date | None = None
    last_touched: Date | None = None
    related_entities: Annotated[list[str], items(32)] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    visibility: Visibility | None = None
    origin: Origin | None = None


@dataclass
class Note(Record):
    date: Date
    text: Annotated[str, length(4000)]
    related_entities: Annotated[list[str], items(16)] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    visibility: Visibility | None = None
    origin: Origin | None = None


@dataclass
class VisibilityPolicy(Record):
    default: Visibility | None = "public"
    private_tags: list[str] = field(default_factory=list)
    team_tags: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return {"default": "public"} | super().to_dict()


@dataclass(kw_only=True)
class Manifest(Record):
    spec_version: Annotated[str, Keywords(pattern=r"^\d+\.\d+$"), REQUIRED] = SPEC_VERSION
    agent: Agent
    last_updated: Annotated[str, Keywords(format="date-time"), REQUIRED] = field(default_factory=now)
    capabilities: Annotated[list[Annotated[str, length(64)]], items(64), Keywords(uniqueItems=True)] = field(
        default_factory=list
    )
    recent_sessions: Annotated[list[Session], items(500)] = field(default_factory=list)
    known_entities: Annotated[list[Entity], items(1000)] = field(default_factory=list)
    known_workstreams: Annotated[list[Workstream], items(200)] = field(default_factory=list)
    notes: Annotated[list[Note], items(1000)] = field(default_factory=list)
    visibility_policy: VisibilityPolicy | None = None
    skills: Annotated[list[Annotated[dict[str, Any], SkillRef]], items(512)] = field(default_factory=list)

    _parts: ClassVar[dict[str, type[Record]]] = {
        "agent": Agent,
        "recent_sessions": Session,
        "known_entities": Entity,
        "known_workstreams": Workstream,
        "notes": Note,
        "visibility_policy": VisibilityPolicy,
    }

    def content_hash(self) -> str:
        return content_hash(self)


def content_hash(manifest: Manifest | Mapping[str, Any]) -> str:
    """SHA-256 in hex of all but ``last_updated``. The order of keys, nulls and empty lists don't count."""
    content = plain(manifest)
    content.pop("last_updated", None)
    if isinstance(policy := content.get("visibility_policy"), dict):
        policy.setdefault("default", "public")
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), default=str)
    return hashlib.sha256(text.encode()).hexdigest()
