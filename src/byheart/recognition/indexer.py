"""Writing the hot index, which holds everything the hook says, ready made.

A changed copy replaces the file whole, so the hook reads it without locks and never waits.
"""

import json
import os
import shutil
import sqlite3
import weakref
from contextlib import closing, suppress

from byheart import __version__, folders, visibility
from byheart.files import entries, replacing
from byheart.locations import Locations, digest
from byheart.model import Entity, Pin
from byheart.recognition import cards, index, tables
from byheart.settings import Settings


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
            "user_home": folders.normal(locations.user_home),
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
                tables.create(db)
            tables.remove(db, stale)
            tables.add(db, [entry_of(entity, agent_names, content) for _, entity, content in new])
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


def entry_of(entity: Entity, agent_names: dict[str, str], content: str = "") -> tables.Entry:
    brief = cards.brief(entity, agent_names) if entity.folders else ""
    card = cards.card(entity, agent_names)
    return tables.Entry(
        entity, digest(entity.id), content, card, brief, _versions(entity), tables.record_of(entity)
    )


def in_memory(entries: list[tables.Entry]) -> index.Index:
    """An index of just these, which lasts as long as the object does."""
    db = sqlite3.connect(":memory:", check_same_thread=False)
    tables.create(db)
    tables.add(db, entries)
    settings = {"access": visibility.PRIVATE, "isolate": [], "pins": [], "user_home": ""}
    db.execute("INSERT INTO setting VALUES ('all', ?)", (json.dumps(settings),))
    db.commit()
    made = index.Index(db)
    weakref.finalize(made, db.close)
    return made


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
