"""Merging what is said of one name into an entity for each level that may see some of it.

Each row keeps its own level, so a name can have a public card, a card for the team and a private one.
"""

from byheart.index.library_rows import Row
from byheart.library.merging import merged_entity
from byheart.model import Entity
from byheart.privacy.filter import PrivacyFilter, PrivacyRules
from byheart.privacy.masking import Masker
from byheart.privacy.visibility import PRIVATE, PUBLIC, TEAM, Audience


class LevelMerger:
    """Divides a name's rows by who may see them, and has each part merged."""

    def __init__(self, rules: PrivacyRules, masker: Masker) -> None:
        self._rules = rules
        self._masker = masker
        self._filters: dict[tuple[str, str], PrivacyFilter] = {}

    def entities(
        self, entity_id: str, local: Entity | None, named: list[Row], about: list[Row]
    ) -> list[Entity]:
        """Up to three entities, not yet masked. The arguments are those of ``merged_entity``."""
        if local and local.visibility == PRIVATE:
            return [merged_entity(entity_id, local, named, about)]
        team = self._filter(TEAM, local.group if local else "")
        shared_named = [row for row in named if row.level != PRIVATE and (local or team.admits(row.fields))]
        if not local and not shared_named:
            return [_private_part(entity_id, named, about)]
        shared_about = [row for row in about if row.level != PRIVATE and team.admits(row.fields)]

        shared = merged_entity(entity_id, local, shared_named, shared_about)
        entities = [shared]
        most_visible_about = shared_about

        public_local = local if local and local.visibility == PUBLIC else None
        public_named = [row for row in shared_named if row.level == PUBLIC]
        if (public_local or public_named) and shared.visibility != PUBLIC and not shared.group:
            public = self._filter(PUBLIC, "")
            public_about = [row for row in shared_about if row.level == PUBLIC and public.admits(row.fields)]
            public_part = merged_entity(entity_id, public_local, public_named, public_about)
            entities.append(public_part._replace(id=f"{entity_id}\0public", public_only=True))
            most_visible_about = public_about

        if len(shared_named) < len(named):
            other_named = [row for row in named if row not in shared_named]
            other_about = [row for row in about if row not in most_visible_about]
            entities.append(_private_part(entity_id, other_named, other_about))
        return entities

    def _filter(self, level: str, group: str) -> PrivacyFilter:
        if (level, group) not in self._filters:
            self._filters[level, group] = PrivacyFilter(self._rules, Audience(level, [group]), self._masker)
        return self._filters[level, group]


def _private_part(entity_id: str, named: list[Row], about: list[Row]) -> Entity:
    return merged_entity(f"{entity_id}\0private", None, named, about)._replace(visibility=PRIVATE)
