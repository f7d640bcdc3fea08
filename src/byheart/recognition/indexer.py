"""Writing the hot index, which holds everything the hook says, ready made.

A changed copy replaces the file whole, so the hook reads it without locks and never waits.
"""

import json
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from typing import Any

from byheart import __version__
from byheart.files import entries, replacing
from byheart.locations import Locations, digest
from byheart.model import Entity, Pin, day
from byheart.recognition import cards, index
from byheart.recognition.frame import one_line
from byheart.recognition.spelling import name_key
from byheart.settings import Settings

SCHEMA = """
CREATE TABLE setting (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE entity (
    id INTEGER PRIMARY KEY, uid TEXT NOT NULL, name TEXT NOT NULL, level TEXT NOT NULL, isolated TEXT NOT NULL,
    active INTEGER NOT NULL, touched INTEGER NOT NULL, card TEXT NOT NULL, brief TEXT NOT NULL,
    versions TEXT NOT NULL, record TEXT NOT NULL
);
CREATE INDEX active_entity ON entity (touched) WHERE active;
CREATE TABLE content (entity INTEGER PRIMARY KEY, uid TEXT NOT NULL, digest TEXT NOT NULL);
CREATE TABLE name (
    key TEXT NOT NULL, entity INTEGER NOT NULL, spelling TEXT NOT NULL, is_alias INTEGER NOT NULL,
    PRIMARY KEY (key, entity)
) WITHOUT ROWID;
CREATE TABLE folder (path TEXT NOT NULL, entity INTEGER NOT NULL, PRIMARY KEY (path, entity)) WITHOUT ROWID;
"""
_TABLES_BY_ENTITY = ("name", "folder", "content")


def publish(
    locations: Locations,
    settings: Settings,
    entities: list[Entity],
    pins: list[Pin],
    agent_names: dict[str, str],
) -> None:
    """Bring the index up to date, touching only entities that changed. The caller holds the write lock."""
    wanted_settings = json.dumps(
        {
            "format": index.FORMAT,
            "release": __version__,
            "config_stamp": settings.stamp,
            "access": settings.access,
            "hot_cache_tokens": settings.hot_cache_tokens,
            "isolate": settings.isolate,
            "pins": [(*pin.quote[:2], pin.visibility, pin.group) for pin in pins],
        }
    )
    wanted = {digest(entity.id): (entity, digest(repr(entity))) for entity in entities}
    stored_settings, stored = _stored(locations.index)
    stale = [row for uid, (row, content) in stored.items() if uid not in wanted or wanted[uid][1] != content]
    new = [(uid, *each) for uid, each in wanted.items() if uid not in stored or stored[uid][1] != each[1]]
    if not stale and not new and stored_settings == wanted_settings:
        return
    locations.create(locations.cache)
    for left_over in entries(locations.cache):
        if left_over.name.endswith(".tmp"):
            os.unlink(left_over)  # by a writer that was killed
    with replacing(locations.index) as temporary:
        if stored_settings:
            shutil.copyfile(locations.index, temporary)
        with closing(sqlite3.connect(temporary)) as db:
            db.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
            )
            if not stored_settings:
                db.executescript(SCHEMA)
            _remove(db, stale)
            _add(db, new, agent_names)
            db.execute("REPLACE INTO setting VALUES ('all', ?)", (wanted_settings,))
            db.commit()


def _stored(path: str) -> tuple[str, dict[str, tuple[int, str]]]:
    """What the index holds now; nothing, if it is missing, damaged or another release's."""
    with suppress(sqlite3.Error, ValueError, TypeError), closing(index.connect(path)) as db:
        (settings,) = db.execute("SELECT value FROM setting").fetchone()
        made_by = json.loads(settings)
        sound = db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
        if sound and (made_by.get("format"), made_by.get("release")) == (index.FORMAT, __version__):
            return settings, {
                uid: (row, content) for row, uid, content in db.execute("SELECT * FROM content")
            }
    return "", {}


def _remove(db: sqlite3.Connection, rows: list[int]) -> None:
    if rows:
        listed = ",".join(map(str, rows))
        db.execute(f"DELETE FROM entity WHERE id IN ({listed})")
        for table in _TABLES_BY_ENTITY:
            db.execute(f"DELETE FROM {table} WHERE entity IN ({listed})")


def _add(db: sqlite3.Connection, new: list[tuple[str, Entity, str]], agent_names: dict[str, str]) -> None:
    for uid, entity, content in new:
        row = db.execute(
            "INSERT INTO entity VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                uid,
                one_line(entity.name),
                entity.visibility,
                entity.group,
                entity.status == "active" and entity.type == "project",
                entity.last_touched,
                cards.card(entity, agent_names),
                cards.brief(entity, agent_names) if entity.folders else "",
                _versions(entity),
                json.dumps({"entity": as_json(entity), "sources": entity.sources}),
            ),
        ).lastrowid
        db.execute("INSERT INTO content VALUES (?, ?, ?)", (row, uid, content))
        db.executemany(
            "INSERT OR IGNORE INTO name VALUES (?, ?, ?, ?)",
            [
                (key, row, name, name != entity.name)
                for name in (entity.name, *entity.aliases)
                if (key := name_key(name))
            ],
        )
        db.executemany(
            "INSERT OR IGNORE INTO folder VALUES (?, ?)", [(folder, row) for folder in entity.folders]
        )


def _versions(entity: Entity) -> str:
    """What ``index.Card.version_for`` needs to tell whether a conversation has seen this card."""
    identity = (
        entity.name,
        entity.type,
        entity.summary and entity.summary.text,
        entity.path,
        entity.gone,
        entity.valid_to,
    )
    lasting = repr((identity, [quote.text for quote in entity.context]))
    latest, before = (*entity.episodes, None, None)[:2]
    return " ".join(
        (
            digest(f"{lasting}{latest}"),
            digest(f"{entity.branch}{entity.milestones[:1]}"),
            digest(f"{latest.agent}\0{latest.session_id}") if latest else "-",
            digest(f"{lasting}{before}"),
        )
    )


def as_json(entity: Entity) -> dict[str, Any]:
    """The L5 fields that have a value, and ``path``, ``status`` and ``agents``."""
    fields = {
        "name": entity.name,
        "type": entity.type,
        "aliases": list(entity.aliases),
        "summary": entity.summary and entity.summary.text,
        "last_touched": day(entity.last_touched),
        "tags": list(entity.tags),
        "visibility": entity.visibility,
        "valid_from": entity.valid_from,
        "valid_to": entity.valid_to,
        "supersedes": list(entity.supersedes),
        "superseded_by": entity.superseded_by,
    }
    present = {key: value for key, value in fields.items() if value}
    return present | {"path": entity.path or None, "status": entity.status, "agents": list(entity.agents)}
