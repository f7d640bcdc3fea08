"""Writing the hot index, which holds everything the hook says, ready made.

A changed copy replaces the file whole, so the hook reads it without locks and never waits.
"""

import json
import os
import sqlite3
import weakref
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple

from byheart import __version__
from byheart.archive.conversations import is_among
from byheart.cards import composing, start_rows
from byheart.cards.rendering import render
from byheart.files import UnreadableFile, entries, read_bytes, replacing
from byheart.index import reader, spare, tables
from byheart.index.details import EntityDetails
from byheart.index.reader import IndexSettings, KnownAgents
from byheart.locations import Locations, conversation_key, digest, stamp
from byheart.model import Entity, Verdict
from byheart.privacy import visibility
from byheart.privacy.filter import PrivacyRules

LOCAL_KEY = ""  # what the entities that were learned here are entered under
_BATCH = 2000

Row = tuple[str | int, ...]


class KeyedEntity(NamedTuple):
    entity: Entity
    key: str  # of its rows in the library
    expires: str  # the day on which its status may change by itself; empty if none


class Packages(NamedTuple):
    entities: list[Entity]  # masked
    places: set[Row]  # of the table "package"
    work: set[Row]  # of the table "package_work"


class IndexUpdate:
    """The index while it is brought up to date. It is copied only once something has to change.

    ``db`` is then replaced, so don't keep it across a change.
    """

    def __init__(self, locations: Locations, stack: ExitStack) -> None:
        self._locations = locations
        self._stack = stack
        self.changed = False
        self.keeps_old_file = True  # as the spare
        if _is_usable(locations):
            self.db = stack.enter_context(closing(reader.connect(locations.index)))
        else:
            self._begin(copy=False)

    def writable(self) -> sqlite3.Connection:
        """The connection to the copy that will replace the index."""
        if not self.changed:
            self.db.close()
            self._begin(copy=True)
        return self.db

    def _begin(self, *, copy: bool) -> None:
        self._locations.create(self._locations.cache)
        for left_over in entries(self._locations.cache):
            if left_over.name.endswith(".tmp"):
                os.unlink(left_over)  # by a writer that was killed
        temporary = self._stack.enter_context(replacing(self._locations.index))
        if copy:
            spare.copy_index(self._locations, temporary)
        self.db = self._stack.enter_context(closing(sqlite3.connect(temporary)))
        self.db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
            "PRAGMA cache_size = -64000;"
        )
        if not copy:
            tables.create(self.db)
            self.keeps_old_file = False
        self.changed = True

    def stored_value(self, key: str) -> Any:
        """A value of the table "setting"; None if it has no such key."""
        return reader.stored_value(self.db, key)

    def store_value(self, key: str, value: object) -> bool:
        """Put a value into the table "setting", and return whether that was a change."""
        text = json.dumps(value)
        if text == self._stored_json(key):
            return False
        self.writable().execute("REPLACE INTO setting VALUES (?, ?)", (key, text))
        return True

    def _stored_json(self, key: str) -> str:
        row = self.db.execute("SELECT value FROM setting WHERE key = ?", (key,)).fetchone()
        return row[0] if row else "null"

    def set_settings(self, settings: IndexSettings) -> None:
        self.store_value(reader.SETTINGS_KEY, _stored_settings(settings))

    def set_agents(self, names: dict[str, str], roles: dict[str, str]) -> None:
        self.store_value(reader.AGENTS_KEY, vars(KnownAgents(names, roles)))

    def set_last_message_id(self, message_id: int) -> None:
        self.store_value(reader.LAST_MESSAGE_KEY, message_id)

    def set_privacy_rules(self, rules: PrivacyRules) -> bool:
        """Store the rules, and return whether they have changed."""
        return self.store_value(reader.PRIVACY_KEY, rules)

    def rules_version(self) -> str:
        return digest(self._stored_json(reader.PRIVACY_KEY))

    def set_local_entities(self, entities: Iterable[Entity], agent_names: dict[str, str]) -> None:
        """Make these the entities that were learned on this machine. They are masked already."""
        wanted = (KeyedEntity(entity, LOCAL_KEY, "") for entity in entities)
        self._set_entities([LOCAL_KEY], wanted, agent_names)

    def replace_local_entities(self, entities: Iterable[Entity], agent_names: dict[str, str]) -> None:
        """Like ``set_local_entities``, but the others stay."""
        wanted = (KeyedEntity(entity, LOCAL_KEY, "") for entity in entities)
        self._set_entities([LOCAL_KEY], wanted, agent_names, may_go=())

    def set_library_entities(
        self, keys: Collection[str], entities: Iterable[KeyedEntity], agent_names: dict[str, str]
    ) -> None:
        """Make these the library's entities under ``keys``. They are masked already."""
        if keys:
            self._set_entities(keys, entities, agent_names)

    def set_packages(
        self, packages: Packages, agent_names: dict[str, str], projects: list[str] | None = None
    ) -> None:
        """Make these the packages of the ``projects`` with these uids; by default, of all."""
        own = "?1 = 'null' OR project IN (SELECT value FROM json_each(?1))"
        listed = (json.dumps(projects),)
        places = set(self.db.execute(f"SELECT * FROM package WHERE {own}", listed))
        query = f"SELECT * FROM package_work WHERE uid IN (SELECT uid FROM package WHERE {own})"
        work = set(self.db.execute(query, listed))
        wanted = (KeyedEntity(entity, reader.PACKAGES_KEY, "") for entity in packages.entities)
        may_go = None if projects is None else {uid for _, uid, _ in places}
        self._set_entities([reader.PACKAGES_KEY], wanted, agent_names, may_go)
        self._change_rows("package", "(path, uid, project)", places, packages.places)
        self._change_rows("package_work", "(uid, conversation)", work, packages.work)

    def _change_rows(self, table: str, columns: str, stored: set[Row], wanted: set[Row]) -> None:
        if stored == wanted:
            return
        db = self.writable()
        values = f"({', '.join('?' for _ in columns.split())})"
        db.executemany(f"DELETE FROM {table} WHERE {columns} = {values}", stored - wanted)
        db.executemany(f"INSERT INTO {table} VALUES {values}", sorted(wanted - stored))

    def _set_entities(
        self,
        keys: Iterable[str],
        wanted: Iterable[KeyedEntity],
        agent_names: dict[str, str],
        may_go: Collection[str] | None = None,
    ) -> None:
        """Only what differs is touched. Those that aren't wanted go, or with ``may_go`` only those of these uids."""
        query = "SELECT entity, uid, digest FROM content WHERE key IN (SELECT value FROM json_each(?))"
        rows = self.db.execute(query, (json.dumps(list(keys)),))
        stored = {uid: (entity_id, content) for entity_id, uid, content in rows}
        stale: list[int] = []
        new: list[tables.Entry] = []
        for entity, key, expires in wanted:
            content = digest(repr(entity))
            entity_id, stored_content = stored.pop(digest(entity.id), (0, ""))
            if content == stored_content:
                continue
            if entity_id:
                stale.append(entity_id)
            new.append(entry_of(entity, agent_names)._replace(content=content, key=key, expires=expires))
            if len(new) == _BATCH:
                tables.add(self.writable(), new)
                new = []
        stale += [entity_id for uid, (entity_id, _) in stored.items() if may_go is None or uid in may_go]
        if new or stale:
            tables.add(self.writable(), new)
            tables.remove(self.db, stale)

    def drop_deleted_terms(self) -> None:
        """Take the terms of deleted entities out of the file. FTS5 only marks them, until it merges its lists."""
        self.writable().execute("INSERT INTO gist (gist) VALUES ('optimize')")
        self.keeps_old_file = False

    def set_verdicts(self, verdicts: list[Verdict], among: Collection[int] | None = None) -> None:
        """Make these the conversations that may be seen, of all or ``among`` some."""
        columns = "(conversation, session_id, uid, level, isolated, agent, time)"
        self._change_rows("verdict", columns, self._verdict_rows(among), _as_rows(verdicts))

    def has_rulings(self, verdicts: list[Verdict], among: Collection[int]) -> bool:
        """Whether these conversations keep their projects, and who may see them. ``verdicts`` may have others too."""
        wanted = {row[:5] for row in _as_rows(verdicts) if row[0] in among}
        return wanted == {row[:5] for row in self._verdict_rows(among)}

    def _verdict_rows(self, among: Collection[int] | None) -> set[Row]:
        return set(self.db.execute(f"SELECT * FROM verdict WHERE {is_among('conversation', among)}"))


def _as_rows(verdicts: list[Verdict]) -> set[Row]:
    entity_ids = {verdict.entity_id for verdict in verdicts}
    uids = {entity_id: digest(entity_id) for entity_id in entity_ids if entity_id}
    return {
        (conversation, session_id, uids.get(entity_id, ""), level, group, agent, time)
        for conversation, session_id, entity_id, level, group, agent, time in verdicts
    }


@contextmanager
def updating(locations: Locations) -> Iterator[IndexUpdate]:
    """Change the index, and publish it when the block ends. The caller holds the write lock, and sets the settings."""
    with ExitStack() as stack:
        update = IndexUpdate(locations, stack)
        yield update
        update.db.commit()
        if not update.keeps_old_file:
            spare.discard(locations)
        elif update.changed:
            spare.keep_index(locations)
    if update.changed:
        _seal(locations)


def _seal(locations: Locations) -> None:
    """Note the stamp of the index as we wrote it. While it keeps that, it needs no slow check for damage."""
    descriptor = os.open(locations.index_seal, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    with open(descriptor, "wb") as file:
        file.write(stamp(locations.index).encode())


def is_sealed(locations: Locations) -> bool:
    """Whether the index is as we wrote it, and no hook has found fault with it."""
    try:
        return read_bytes(locations.index_seal) == stamp(locations.index).encode()
    except UnreadableFile:
        return False


def _is_usable(locations: Locations) -> bool:
    """Whether the index is there, undamaged, and of this release."""
    try:
        with closing(reader.connect(locations.index)) as db:
            if reader.Index(db).release != __version__:
                return False
            return is_sealed(locations) or db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
    except (sqlite3.Error, ValueError, TypeError, KeyError):
        return False


def _stored_settings(settings: IndexSettings) -> dict[str, object]:
    return {"format": reader.FORMAT, "release": __version__, "settings": settings.to_stored()}


def entry_of(entity: Entity, agent_names: dict[str, str]) -> tables.Entry:
    """Make all that the index holds of an entity."""
    card = composing.entity_card(entity, agent_names)
    brief = ""
    standing = []
    if (entity.folders or entity.part_of) and not entity.muted:
        brief = json.dumps(composing.entity_brief(entity, agent_names).to_stored())
        standing = start_rows.standing_rows(entity, agent_names)
    return tables.Entry(
        entity,
        uid=digest(entity.id),
        text=render(card),
        card=json.dumps(card.to_stored()),
        brief=brief,
        versions=_versions(entity),
        details=EntityDetails.of(entity).to_stored(),
        standing=standing,
        threads=[start_rows.stored_thread(thread, agent_names) for thread in entity.threads],
    )


def in_memory(entries: list[tables.Entry]) -> reader.Index:
    """An index of just these entries, which lasts as long as the object does."""
    db = reader.connect_for_threads(":memory:")
    tables.create(db)
    tables.add(db, entries)
    settings = _stored_settings(IndexSettings(access=visibility.PRIVATE))
    db.execute("INSERT INTO setting VALUES (?, ?)", (reader.SETTINGS_KEY, json.dumps(settings)))
    db.commit()
    index = reader.Index(db)
    weakref.finalize(index, db.close)
    return index


def _versions(entity: Entity) -> str:
    """What ``reader.CardRow.version_for`` needs to tell whether a conversation has had this card."""
    summary = entity.summary.text if entity.summary else None
    identity = (entity.name, entity.type, summary, entity.path, entity.gone, entity.valid_to)
    notes = [quote.text for quote in entity.context]
    lasting = repr((identity, notes, entity.facts, entity.elsewhere))
    episodes = iter(entity.episodes)
    latest = next(episodes, None)
    previous = next(episodes, None)
    content = digest(f"{lasting}{latest}")
    states = [thread.state for thread in entity.threads]
    git_state = digest(f"{entity.branch}{entity.milestones[:1]}{states}")
    latest_conversation = conversation_key(latest.agent, latest.session_id) if latest else "-"
    content_before = digest(f"{lasting}{previous}")
    return f"{content} {git_state} {latest_conversation} {content_before}"
