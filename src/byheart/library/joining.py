"""Joining the library's rows to the entities that were learned here. Only the keys whose rows changed are redone.

Every refresh runs this. The code that merges rows is slow to load, so it is imported once there are some to merge.
"""

import json
import sqlite3
import time
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from byheart.index import library_rows
from byheart.index.library_rows import Row
from byheart.index.reader import PRIVACY_KEY
from byheart.index.writer import LOCAL_KEY, IndexUpdate, KeyedEntity
from byheart.library.index_records import JoinState, load_join_state, store_claimants, store_join_state
from byheart.library.sync_fields import BY_NAME, BY_REPOSITORY, repository_id
from byheart.model import ACTIVE_DAYS, Entity, day
from byheart.privacy.filter import PrivacyRules
from byheart.privacy.masking import HiddenNames, Masker, hidden_names_of
from byheart.privacy.visibility import HIDDEN, PRIVATE, PUBLIC, TEAM
from byheart.text.spelling import name_key

if TYPE_CHECKING:
    from byheart.library.merging import LevelMerger

_BATCH = 2000  # keys, whose rows are in memory at once
_DAY = 86_400_000  # milliseconds

# By a key of the library, the entity that was learned here and that the key's rows are about.
Claims = dict[str, Entity]


class Joined(NamedTuple):
    """What the index is to hold. The entities are masked."""

    local_entities: list[Entity]  # those that were learned here, with what the library adds to them
    stale_keys: set[str]  # the library's keys whose entities have to be made again
    library_entities: Iterator[KeyedEntity]  # those of the stale keys that only the library knows
    masker: Masker


def join_library(
    update: IndexUpdate, local: list[Entity], changed_keys: set[str], rules: PrivacyRules
) -> Joined:
    """Work out which rows are about which entity and which names are hidden, and store both in the index.

    ``changed_keys`` are those whose rows have changed, and ``rules`` still lack the hidden names.
    """
    today = day(int(time.time() * 1000))
    has_rows = update.db.execute("SELECT 1 FROM manifest_row").fetchone() is not None

    before = load_join_state(update)
    repositories = _repositories_by_name(update.db) if changed_keys else before.repositories
    claims = _claims(update.db, local, repositories, has_rows=has_rows)
    state = JoinState(repositories, set(claims))
    store_join_state(update, state)
    store_claimants(update, _ids_by_key(claims) if has_rows else {})

    rules = rules._replace(hidden_names=_hidden_names(update.db, local, claims, rules.lowest_level))
    if update.set_privacy_rules(rules):
        changed_keys = changed_keys | _all_keys(update.db)
    stale_keys = _stale_keys(changed_keys | _expired_keys(update.db, today), before, state)

    masker = rules.masker()
    if not has_rows:
        return Joined([masker.entity(entity) for entity in local], stale_keys, iter(()), masker)
    entities = _EntityMaker(update, rules, masker)
    return Joined(
        entities.learned_here(local, claims),
        stale_keys,
        entities.library_only(stale_keys, state, today),
        masker,
    )


def join_again(update: IndexUpdate, local: list[Entity], renewed: list[Entity]) -> list[Entity] | None:
    """Join some entities again, whose names and levels are as they were, to a library that is as it was.

    They come back masked. The result is None if rows would now go to a namesake.
    """
    rules = PrivacyRules.from_stored(update.stored_value(PRIVACY_KEY))
    masker = rules.masker()
    if update.db.execute("SELECT 1 FROM manifest_row").fetchone() is None:
        return [masker.entity(entity) for entity in renewed]
    claims = _claims(update.db, local, load_join_state(update).repositories, has_rows=True)
    if store_claimants(update, _ids_by_key(claims)):
        return None
    renewed_ids = {entity.id for entity in renewed}
    own_claims = {key: entity for key, entity in claims.items() if entity.id in renewed_ids}
    return _EntityMaker(update, rules, masker).learned_here(renewed, own_claims)


# Which rows are about which entity.


def _ids_by_key(claims: Claims) -> dict[str, str]:
    return {key: entity.id for key, entity in claims.items()}


def _repositories_by_name(db: sqlite3.Connection) -> dict[str, str]:
    """By a name's key, the key of the one repository of that name.

    A row that gives only the name, as a cloud agent's does, is about that repository.
    """
    query = """SELECT substr(s.key, :after), min(r.key) FROM subject s JOIN manifest_row r ON r.id = s.row
               WHERE s.key > :start AND s.key < :start || char(0x10ffff)
                 AND (EXISTS (SELECT 1 FROM manifest_row WHERE key = substr(s.key, :after))
                      OR EXISTS (SELECT 1 FROM subject WHERE key = substr(s.key, :after)))
               GROUP BY s.key HAVING count(DISTINCT r.key) = 1"""
    return dict(db.execute(query, {"start": BY_NAME, "after": len(BY_NAME) + 1}))


def _claims(
    db: sqlite3.Connection, local: list[Entity], repositories: dict[str, str], *, has_rows: bool
) -> Claims:
    claims = _claims_by_name(local)
    if has_rows:
        claims |= _claims_by_repository(db, claims)
    # What another machine calls a repository of ours is a name for it too, unless we have a use for that name.
    by_others_names = {name: claims[key] for name, key in repositories.items() if key in claims}
    return by_others_names | claims


def _claims_by_name(local: list[Entity]) -> Claims:
    """A name outranks an alias. Among namesakes the restricted one gets the rows, to be safe."""
    likeliest_last = sorted(
        local, key=lambda entity: (_is_restricted(entity), entity.last_touched, entity.id)
    )
    by_alias = {name_key(alias): entity for entity in likeliest_last for alias in entity.aliases}
    by_name = {name_key(entity.name): entity for entity in likeliest_last}
    return by_alias | by_name


def _claims_by_repository(db: sqlite3.Connection, by_name: Claims) -> Claims:
    """Other machines' projects are ours by their git remote; by name only where ours has none."""
    without_remote = {BY_NAME + key: entity for key, entity in by_name.items() if not entity.remote}
    query = """SELECT s.key, r.key FROM subject s JOIN manifest_row r ON r.id = s.row
               WHERE s.key IN (SELECT value FROM json_each(?))"""
    namesakes = db.execute(query, (json.dumps(list(without_remote)),))
    claims = {repository: without_remote[name] for name, repository in namesakes}
    for entity in by_name.values():
        if entity.remote:
            claims[BY_REPOSITORY + repository_id(entity.remote)] = entity
    return claims


def _is_restricted(entity: Entity) -> bool:
    return entity.visibility == PRIVATE or bool(entity.group)


# Which names are hidden.


def _hidden_names(
    db: sqlite3.Connection, local: list[Entity], claims: Claims, lowest_level: str
) -> HiddenNames:
    """The hidden names of our entities and of the library's rows, each with all who go by it."""
    owners = local + [_as_name_owner(row) for row in _restricted_rows(db, lowest_level)]
    keys = list(hidden_names_of(owners, lowest_level))
    keys += [
        key for key, entity in claims.items() if key.startswith(BY_REPOSITORY) and _is_restricted(entity)
    ]
    for key, namesakes in library_rows.named(db, keys).items():
        ours = claims.get(key)
        for row in namesakes:
            owner = _as_name_owner(row)
            if ours and _is_restricted(ours):
                # Another writer's row for a private project doesn't uncover it, and its aliases are hidden too.
                owner = owner._replace(visibility=ours.visibility, group=ours.group)
            owners.append(owner)
    return hidden_names_of(owners, lowest_level)


def _restricted_rows(db: sqlite3.Connection, lowest_level: str) -> Iterator[Row]:
    """The rows that have a name, and that some agent may not see."""
    levels = [PRIVATE, HIDDEN]
    if lowest_level == PUBLIC:
        levels.append(TEAM)
    condition = "r.key != '' AND level IN (SELECT value FROM json_each(?))"
    return library_rows.select(db, condition, json.dumps(levels), order="r.id")


def _as_name_owner(row: Row) -> Entity:
    level = PRIVATE if row.level == HIDDEN else row.level
    return Entity("", row.fields["name"], aliases=tuple(row.fields.get("aliases", ())), visibility=level)


# Which entities have to be made again.


def _all_keys(db: sqlite3.Connection) -> set[str]:
    return {key for (key,) in db.execute("SELECT key FROM content UNION SELECT key FROM manifest_row")}


def _expired_keys(db: sqlite3.Connection, today: str) -> set[str]:
    """Those of the entities whose status may have changed with the date."""
    return {
        key for (key,) in db.execute("SELECT key FROM content WHERE expires != '' AND expires <= ?", (today,))
    }


def _stale_keys(changed_keys: set[str], before: JoinState, now: JoinState) -> set[str]:
    """The changed keys, and those whose rows now go to another entity."""
    stale = changed_keys | (before.claimed ^ now.claimed)
    stale.discard(LOCAL_KEY)
    for name, repository in before.repositories.items() ^ now.repositories.items():
        stale.update((name, repository))
    return stale | {repository for name, repository in now.repositories.items() if name in stale}


# Making them.


class _EntityMaker:
    """Fetches each entity's rows from the index, and has them merged and masked."""

    def __init__(self, update: IndexUpdate, rules: PrivacyRules, masker: Masker) -> None:
        self._update = update  # and not its connection, which is replaced when the index is first written to
        self._rules = rules
        self._masker = masker

    @cached_property
    def _merger(self) -> "LevelMerger":
        from byheart.library.merging import LevelMerger

        return LevelMerger(self._rules, self._masker)

    def learned_here(self, local: list[Entity], claims: Claims) -> list[Entity]:
        named = _by_entity_id(library_rows.named(self._update.db, claims), claims)
        about = _by_entity_id(library_rows.about(self._update.db, claims), claims)
        entities = []
        for entity in local:
            if entity.id in named or entity.id in about:
                own_rows = _newest_first(named.get(entity.id, []))
                mentions = _newest_first(about.get(entity.id, []))
                entities += self._merger.entities(entity.id, entity, own_rows, mentions)
            else:
                entities.append(entity)
        return [self._masker.entity(entity) for entity in entities]

    def library_only(self, stale_keys: set[str], state: JoinState, today: str) -> Iterator[KeyedEntity]:
        keys = sorted(stale_keys - state.claimed - state.repositories.keys())
        repositories = {name: key for name, key in state.repositories.items() if name not in state.claimed}
        for start in range(0, len(keys), _BATCH):
            batch = set(keys[start : start + _BATCH])
            in_batch = {name: key for name, key in repositories.items() if key in batch}
            named = library_rows.named(self._update.db, batch | in_batch.keys())
            about = library_rows.about(self._update.db, named.keys() | in_batch.keys())
            _move_to_repositories(named, in_batch)
            _move_to_repositories(about, in_batch)
            for key, own_rows in named.items():
                for entity in self._merger.entities(f"library:{key}", None, own_rows, about.get(key, [])):
                    yield KeyedEntity(self._masker.entity(entity), key, _expiry(entity, today))


def _by_entity_id(rows_by_key: dict[str, list[Row]], claims: Claims) -> dict[str, list[Row]]:
    by_id: dict[str, list[Row]] = {}
    for key, rows in rows_by_key.items():
        by_id.setdefault(claims[key].id, []).extend(rows)
    return by_id


def _move_to_repositories(rows_by_key: dict[str, list[Row]], repositories: dict[str, str]) -> None:
    """Put the rows of each name in ``repositories`` with those of its repository."""
    for name, repository in repositories.items():
        if name in rows_by_key:
            rows = rows_by_key.get(repository, []) + rows_by_key.pop(name)
            rows_by_key[repository] = _newest_first(rows)


def _newest_first(rows: list[Row]) -> list[Row]:
    return sorted(
        rows, key=lambda row: row.fields.get("date") or row.fields.get("last_touched", ""), reverse=True
    )


def _expiry(entity: Entity, today: str) -> str:
    """The next day on which an entity's status may change by itself; empty if there is none."""
    if entity.status == "archived":
        return ""
    days = []
    if entity.valid_to >= today:
        days.append(entity.valid_to)
    if entity.status == "active" and entity.last_touched:
        goes_dormant = day(entity.last_touched + ACTIVE_DAYS * _DAY)
        days.append(max(goes_dormant, today))
    return min(days, default="")
