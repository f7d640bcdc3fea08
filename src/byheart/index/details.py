"""What the index keeps of an entity beside its card, for the commands, the tools and the page."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from byheart.model import Account, Entity, Episode, Fact, MergedPart, day

# The fields that a manifest's row has too, in the order that JSON shows them.
_L5_FIELDS = (
    "name",
    "type",
    "aliases",
    "summary",
    "last_touched",
    "tags",
    "visibility",
    "valid_from",
    "valid_to",
    "supersedes",
    "superseded_by",
)


class EntityDetails(NamedTuple):
    """Dates are ISO. An empty value is unknown."""

    name: str = ""
    type: str = ""
    aliases: Sequence[str] = ()
    summary: str = ""
    last_touched: str = ""
    tags: Sequence[str] = ()
    visibility: str = ""
    valid_from: str = ""
    valid_to: str = ""
    supersedes: Sequence[str] = ()
    superseded_by: str = ""
    path: str = ""
    remote: str = ""
    status: str = ""
    agents: Sequence[str] = ()  # latest first
    sources: Sequence[str] = ()
    accounts: Sequence[Account] = ()
    facts: Sequence[Fact] = ()  # newest first, replaced ones too
    # The last conversation, if it is known only from a manifest and so isn't in the archive.
    reported_episode: Episode | None = None
    merged: Sequence[MergedPart] = ()

    @classmethod
    def of(cls, entity: Entity) -> "EntityDetails":
        is_reported = bool(entity.episodes) and not entity.episodes[0].session_id
        return cls(
            name=entity.name,
            type=entity.type,
            aliases=entity.aliases,
            summary=entity.summary.text if entity.summary else "",
            last_touched=day(entity.last_touched),
            tags=entity.tags,
            visibility=entity.visibility,
            valid_from=entity.valid_from,
            valid_to=entity.valid_to,
            supersedes=entity.supersedes,
            superseded_by=entity.superseded_by,
            path=entity.path,
            remote=entity.remote,
            status=entity.status,
            agents=entity.agents,
            sources=entity.sources,
            accounts=entity.accounts,
            facts=entity.facts,
            reported_episode=entity.episodes[0] if is_reported else None,
            merged=entity.merged,
        )

    def to_stored(self) -> str:
        return json.dumps({field: value for field, value in zip(self._fields, self, strict=True) if value})

    @classmethod
    def from_stored(cls, text: str) -> "EntityDetails":
        stored = json.loads(text)
        stored["accounts"] = [Account(*account) for account in stored.get("accounts", ())]
        stored["facts"] = [Fact(*fact) for fact in stored.get("facts", ())]
        stored["merged"] = [MergedPart(*part) for part in stored.get("merged", ())]
        if "reported_episode" in stored:
            fields = [
                tuple(value) if isinstance(value, list) else value for value in stored["reported_episode"]
            ]
            stored["reported_episode"] = Episode._make(fields)
        return cls(**stored)

    def l5_fields(self) -> dict[str, Any]:
        """The fields of a manifest's row that have a value."""
        fields = {}
        for field in _L5_FIELDS:
            value = getattr(self, field)
            if value:
                fields[field] = value if isinstance(value, str) else list(value)
        return fields

    def as_json(self) -> dict[str, Any]:
        """The entity as the commands, the tools and the Python API give it."""
        fields = self.l5_fields()
        if self.path:  # programs count on a project's having one
            fields.setdefault("summary", "")
        return fields | {
            "path": self.path or None,
            "status": self.status,
            "agents": list(self.agents),
        }
