"""A manifest's row as an entity."""

import time
from typing import Any

from byheart.model import ACTIVE_DAYS, Entity, Quote, day, noon

_ENDED_TAGS = frozenset(("archived", "canceled", "cancelled"))


def from_row(entity_id: str, row: dict[str, Any], source: str) -> Entity:
    """``row`` is one that ``manifest.rows`` has made readable."""
    touched = noon(row["last_touched"]) if "last_touched" in row else 0
    entity = Entity(
        id=entity_id,
        name=row["name"],
        type=row.get("type", ""),
        aliases=tuple(row.get("aliases", ())),
        summary=Quote(row["summary"], source, touched) if "summary" in row else None,
        tags=tuple(row.get("tags", ())),
        visibility=row["visibility"],
        valid_from=row.get("valid_from", ""),
        valid_to=row.get("valid_to", ""),
        last_touched=touched,
        supersedes=tuple(row.get("supersedes", ())),
        superseded_by=row.get("superseded_by", ""),
    )
    return entity._replace(status=status_of(entity))


def status_of(entity: Entity) -> str:
    now = int(time.time() * 1000)
    if (entity.valid_to and entity.valid_to <= day(now)) or not _ENDED_TAGS.isdisjoint(
        map(str.lower, entity.tags)
    ):
        return "archived"
    idle = entity.last_touched and now - entity.last_touched > ACTIVE_DAYS * 86_400_000
    return "dormant" if idle else "active"
