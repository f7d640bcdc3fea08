"""Which entities a writer may share."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from byheart.manifest.records import Entity, VisibilityPolicy
from byheart.manifest.values import plain
from byheart.privacy import visibility

Row = TypeVar("Row", bound=Entity | Mapping[str, Any])
Policy = VisibilityPolicy | Mapping[str, Any] | None


def apply_visibility(entity: Entity | Mapping[str, Any], policy: Policy = None) -> str:
    """The entity's level: by a private tag, else its own value, else a team tag, else the policy's default.

    What can't be understood is private.
    """
    row = plain(entity)
    level = isinstance(row, dict) and visibility.level_of(
        row.get("visibility"), row.get("tags"), plain(policy)
    )
    return level or visibility.PRIVATE


def filter_for_federation(entities: Iterable[Row], policy: Policy = None) -> list[Row]:
    """Those that aren't private, in their order."""
    return [entity for entity in entities if apply_visibility(entity, policy) != visibility.PRIVATE]
