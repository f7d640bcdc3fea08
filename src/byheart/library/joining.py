"""Joining the library's rows to the entities that were learned here. Only the names whose rows changed are redone."""

import json
import sqlite3
import time
from collections.abc import Iterator

from byheart.index.writer import LOCAL_KEY, IndexUpdate, KeyedEntity
from byheart.library import foreign
from byheart.model import ACTIVE_DAYS, Entity, day
from byheart.privacy.filter import PrivacyFilter, PrivacyRules
from byheart.privacy.masking import HiddenNames, Masker, hidden_names_of
from byheart.privacy.visibility import PRIVATE, PUBLIC, TEAM, Audience
from byheart.text.spelling import name_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.index.library_rows import Row

_BATCH = 2000


class LibraryJoin:
    """Works out which of the library's rows are about which entity, and which names are hidden.

    ``changed`` are the keys whose rows have changed, and ``rules`` still lack the hidden names.
    """

    def __init__(
        self, update: IndexUpdate, local: list[Entity], changed: set[str], rules: PrivacyRules
    ) -> None:
        self._local = local
        self._today = day(int(time.time() * 1000))
        self._has_rows = bool(update.db.execute("SELECT 1 FROM manifest_row").fetchone())
        claims = _claims(local)
        if self._has_rows:
            claims |= _by_repository(update.db, claims)
        joined_before: dict[str, str] = update.stored_value("joined") or {}
        joined = _repositories_by_name(update.db) if changed else joined_before
        update.store_value("joined", joined)
        claims = {name: claims[key] for name, key in joined.items() if key in claims} | claims
        if self._has_rows:
            rules = rules._replace(hidden_names=_bearers(update.db, local, claims, rules.lowest_level))
        else:
            rules = rules._replace(hidden_names=hidden_names_of(local, rules.lowest_level))
        claimed_before = set(update.stored_value("claimed") or ())
        update.store_value("claimed", sorted(claims))
        stale = changed | (claimed_before ^ claims.keys())
        if update.set_privacy_rules(rules):
            stale.update(
                key
                for (key,) in update.db.execute("SELECT key FROM content UNION SELECT key FROM manifest_row")
            )
        query = "SELECT key FROM content WHERE expires != '' AND expires <= ?"
        stale.update(key for (key,) in update.db.execute(query, (self._today,)))
        stale.discard(LOCAL_KEY)
        stale.update(key for pair in joined.items() ^ joined_before.items() for key in pair)
        stale.update([key for name, key in joined.items() if name in stale])
        self.stale_keys = stale  # whose entities have to be made again
        self.masker = rules.masker()
        self._claims = claims
        self._joined = joined
        self._merger = _Merger(update, rules, self.masker)

    def local_entities(self) -> list[Entity]:
        """The entities that were learned here, with what the library adds to them, masked."""
        entities = self._merger.local(self._local, self._claims) if self._has_rows else self._local
        return [self.masker.entity(entity) for entity in entities]

    def library_entities(self) -> Iterator[KeyedEntity]:
        """The entities of ``stale_keys`` that only the library knows, masked."""
        keys = sorted(self.stale_keys - self._claims.keys() - self._joined.keys())
        joined = {name: key for name, key in self._joined.items() if name not in self._claims}
        for key, entity in self._merger.library(keys, joined):
            yield KeyedEntity(self.masker.entity(entity), key, _expiry(entity, self._today))


def _claims(local: list[Entity]) -> dict[str, Entity]:
    """Which entity of ours a library row of each key is about. In doubt it is the restricted one, to be safe."""
    likeliest_last = sorted(local, key=lambda each: (_is_restricted(each), each.last_touched, each.id))
    claims = {name_key(alias): entity for entity in likeliest_last for alias in entity.aliases}
    return claims | {name_key(entity.name): entity for entity in likeliest_last}


def _by_repository(db: sqlite3.Connection, claims: dict[str, Entity]) -> dict[str, Entity]:
    """Other machines' projects are ours by their git remote; by name only where ours has none."""
    names = {foreign.BY_NAME + key: entity for key, entity in claims.items() if not entity.remote}
    query = "SELECT s.key, r.key FROM subject s JOIN manifest_row r ON r.id = s.row WHERE s.key IN (SELECT value FROM json_each(?))"
    found = {key: names[name] for name, key in db.execute(query, (json.dumps(list(names)),))}
    remotes = (each for each in claims.values() if each.remote)
    return found | {foreign.BY_REPOSITORY + foreign.repository_id(each.remote): each for each in remotes}


def _repositories_by_name(db: sqlite3.Connection) -> dict[str, str]:
    """A row that gives only a name, as a cloud agent's does, is about the one repository of that name."""
    query = """SELECT substr(s.key, :after), min(r.key) FROM subject s JOIN manifest_row r ON r.id = s.row
               WHERE s.key > :start AND s.key < :start || char(0x10ffff)
                 AND (EXISTS (SELECT 1 FROM manifest_row WHERE key = substr(s.key, :after))
                      OR EXISTS (SELECT 1 FROM subject WHERE key = substr(s.key, :after)))
               GROUP BY s.key HAVING count(DISTINCT r.key) = 1"""
    return dict(db.execute(query, {"start": foreign.BY_NAME, "after": len(foreign.BY_NAME) + 1}))


def _is_restricted(entity: Entity) -> bool:
    return entity.visibility == PRIVATE or bool(entity.group)


def _bearers(
    db: sqlite3.Connection, local: list[Entity], claims: dict[str, Entity], access: str
) -> HiddenNames:
    from byheart.index import library_rows
    from byheart.privacy.visibility import HIDDEN

    def bearer(row: "Row") -> Entity:
        level = PRIVATE if row.level == HIDDEN else row.level
        return Entity("", row.fields["name"], aliases=tuple(row.fields.get("aliases", ())), visibility=level)

    levels = json.dumps([PRIVATE, HIDDEN, *([TEAM] if access == PUBLIC else [])])
    restricted = library_rows.select(
        db, "r.key != '' AND level IN (SELECT value FROM json_each(?))", levels, order="r.id"
    )
    known = [*local, *map(bearer, restricted)]
    repositories = [
        key for key, each in claims.items() if key.startswith(foreign.BY_REPOSITORY) and _is_restricted(each)
    ]
    for key, namesakes in library_rows.named(db, [*hidden_names_of(known, access), *repositories]).items():
        owner = claims.get(key)
        if owner and _is_restricted(owner):
            # Another writer's row for a private project doesn't uncover it, and its aliases are hidden too.
            known += [
                bearer(row)._replace(visibility=owner.visibility, group=owner.group) for row in namesakes
            ]
        else:
            known += map(bearer, namesakes)
    return hidden_names_of(known, access)


class _Merger:
    def __init__(self, update: IndexUpdate, hidden: PrivacyRules, masker: Masker) -> None:
        self._update, self._hidden, self._masker = update, hidden, masker
        self._screens: dict[tuple[str, str], PrivacyFilter] = {}

    def local(self, entities: list[Entity], claims: dict[str, Entity]) -> Iterator[Entity]:
        from byheart.index import library_rows

        named: dict[str, list[Row]] = {}
        about: dict[str, list[Row]] = {}
        for by_entity, by_key in ((named, library_rows.named), (about, library_rows.about)):
            for key, found in by_key(self._update.db, claims).items():
                by_entity.setdefault(claims[key].id, []).extend(found)
        for entity in entities:
            if entity.id in named or entity.id in about:
                own, mentions = (
                    sorted(each.get(entity.id, []), key=_date, reverse=True) for each in (named, about)
                )
                yield from self._by_level(entity.id, entity, own, mentions)
            else:
                yield entity

    def library(self, keys: list[str], joined: dict[str, str]) -> Iterator[tuple[str, Entity]]:
        """The rows of each name in ``joined`` go to its repository's key."""
        from byheart.index import library_rows

        for at in range(0, len(keys), _BATCH):
            batch = dict.fromkeys(keys[at : at + _BATCH])
            names = [name for name, key in joined.items() if key in batch]
            named = library_rows.named(self._update.db, [*batch, *names])
            about = library_rows.about(self._update.db, [*named, *names])
            for found in (named, about):
                for name in found.keys() & names:
                    both = [*found.get(joined[name], ()), *found.pop(name)]
                    found[joined[name]] = sorted(both, key=_date, reverse=True)
            for key, own in named.items():
                yield from (
                    (key, each) for each in self._by_level(f"library:{key}", None, own, about.get(key, []))
                )

    def _by_level(
        self, entity_id: str, local: Entity | None, named: "list[Row]", about: "list[Row]"
    ) -> Iterator[Entity]:
        """Each row keeps its own level, so a name can have a card for each."""
        from byheart.library.merging import merged

        if local and local.visibility == PRIVATE:
            yield merged(entity_id, local, named, about)
            return
        screen = self._screen(TEAM, local.group if local else "")
        shared = [row for row in named if row.level != PRIVATE and (local or screen.admits(row.fields))]
        mentions = [row for row in about if row.level != PRIVATE and screen.admits(row.fields)]
        if shared or local:
            whole = merged(entity_id, local, shared, mentions)
            yield whole
            public = [row for row in shared if row.level == PUBLIC]
            public_local = local if local and local.visibility == PUBLIC else None
            if whole.visibility != PUBLIC and not whole.group and (public or public_local):
                screen = self._screen(PUBLIC, "")
                mentions = [row for row in mentions if row.level == PUBLIC and screen.admits(row.fields)]
                part = merged(entity_id, public_local, public, mentions)
                yield part._replace(id=f"{entity_id}\0public", public_only=True)
        if len(shared) < len(named):
            rest = [row for row in named if row not in shared]
            others = [row for row in about if not (shared or local) or row not in mentions]
            yield merged(f"{entity_id}\0private", None, rest, others)._replace(visibility=PRIVATE)

    def _screen(self, level: str, group: str) -> PrivacyFilter:
        if (level, group) not in self._screens:
            self._screens[level, group] = PrivacyFilter(self._hidden, Audience(level, [group]), self._masker)
        return self._screens[level, group]


def _date(row: "Row") -> str:
    date: str = row.fields.get("date") or row.fields.get("last_touched", "")
    return date


def _expiry(entity: Entity, today: str) -> str:
    """The next day on which its status may change by itself."""
    idle = entity.last_touched and entity.status == "active"
    dates = (entity.valid_to, max(day(entity.last_touched + ACTIVE_DAYS * 86_400_000), today) if idle else "")
    return min((date for date in dates if date >= today and entity.status != "archived"), default="")
