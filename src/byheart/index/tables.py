"""The hot index's tables, and how an entity is entered in them."""

import json
import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from byheart.errors import ByheartError
from byheart.index.reader import ALIAS, FORMER, OWN
from byheart.model import Entity, day
from byheart.privacy.visibility import PUBLIC_ONLY
from byheart.text import endings, gist
from byheart.text.quoting import one_line
from byheart.text.spelling import name_key, tokenize

_SCHEMA = """
CREATE TABLE setting (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE entity (
    id INTEGER PRIMARY KEY, uid TEXT NOT NULL, name TEXT NOT NULL, level TEXT NOT NULL, isolated TEXT NOT NULL,
    active INTEGER NOT NULL, touched INTEGER NOT NULL, successor TEXT NOT NULL, card TEXT NOT NULL,
    brief TEXT NOT NULL, versions TEXT NOT NULL, record TEXT NOT NULL
);
CREATE INDEX active_entity ON entity (touched) WHERE active;
CREATE INDEX entity_touched ON entity (touched);
-- How each entity came about. One from the library alone has its name's key; its status lasts until "expires".
CREATE TABLE content (
    entity INTEGER PRIMARY KEY, uid TEXT NOT NULL, digest TEXT NOT NULL, key TEXT NOT NULL, expires TEXT NOT NULL
);
CREATE INDEX content_uid ON content (uid);
CREATE INDEX content_key ON content (key);
CREATE INDEX content_expires ON content (expires) WHERE expires != '';
CREATE TABLE name (
    key TEXT NOT NULL, entity INTEGER NOT NULL, spelling TEXT NOT NULL, role INTEGER NOT NULL,
    stemmed INTEGER NOT NULL, backwards TEXT NOT NULL, PRIMARY KEY (key, entity)
) WITHOUT ROWID;
CREATE INDEX name_backwards ON name (backwards);
CREATE TABLE folder (path TEXT NOT NULL, entity INTEGER NOT NULL, PRIMARY KEY (path, entity)) WITHOUT ROWID;
CREATE VIRTUAL TABLE gist USING fts5 (terms, tokenize = ascii, detail = none, columnsize = 0);
-- The archive's conversations that may be seen at all.
CREATE TABLE talk (
    conversation INTEGER PRIMARY KEY, session_id TEXT NOT NULL, uid TEXT NOT NULL, level TEXT NOT NULL,
    isolated TEXT NOT NULL, agent TEXT NOT NULL, time INTEGER NOT NULL
);
CREATE INDEX talk_uid ON talk (uid, time, agent);
-- Notes and the agents' memory files, for search. "passage" has their terms, and those of the library's rows.
CREATE TABLE document (
    id INTEGER PRIMARY KEY, digest TEXT NOT NULL, kind TEXT NOT NULL, agent TEXT NOT NULL, source TEXT NOT NULL,
    uid TEXT NOT NULL, time INTEGER NOT NULL, text TEXT NOT NULL, level TEXT NOT NULL, isolated TEXT NOT NULL
);
CREATE VIRTUAL TABLE passage USING fts5 (terms, tokenize = "ascii tokenchars '+#'", detail = none, columnsize = 0);
-- The library, as it was last read. A row's key is its name's; "subject" has the keys of what a row is about.
CREATE TABLE manifest (
    id INTEGER PRIMARY KEY, file TEXT NOT NULL, stamp TEXT NOT NULL, path TEXT NOT NULL, agent TEXT NOT NULL,
    header TEXT NOT NULL, problems TEXT NOT NULL
);
CREATE TABLE manifest_row (
    id INTEGER PRIMARY KEY, manifest INTEGER NOT NULL, family TEXT NOT NULL, key TEXT NOT NULL,
    date TEXT NOT NULL, level TEXT NOT NULL, fields TEXT NOT NULL
);
CREATE INDEX row_manifest ON manifest_row (manifest);
CREATE INDEX row_key ON manifest_row (key);
CREATE INDEX row_date ON manifest_row (family, date) WHERE family != 'known_entities';
CREATE INDEX row_level ON manifest_row (level) WHERE key != '';
CREATE TABLE subject (key TEXT NOT NULL, row INTEGER NOT NULL, PRIMARY KEY (key, row)) WITHOUT ROWID;
"""
_UMLAUTS = str.maketrans(
    {
        "ä": "ae",
        "ö": "oe",
        "ü": "ue",
        "Ä": "Ae",
        "Ö": "Oe",
        "Ü": "Ue",
        "ø": "oe",
        "Ø": "Oe",
        "å": "aa",
        "Å": "Aa",
    }
)
_term = lru_cache(maxsize=100_000)(gist.term)


class Entry(NamedTuple):
    """An entity with all that is said of it, ready made."""

    entity: Entity
    uid: str
    content: str = ""  # changes whenever the entry would
    card: str = ""
    brief: str = ""
    versions: str = ""
    record: str = ""
    key: str = ""
    expires: str = ""


def create(db: sqlite3.Connection) -> None:
    try:
        db.executescript(_SCHEMA)
    except sqlite3.OperationalError as error:
        if "fts5" in str(error):
            raise ByheartError(
                "This Python's SQLite lacks FTS5. Install byheart with another Python."
            ) from error
        raise


def remove(db: sqlite3.Connection, rows: list[int]) -> None:
    if not rows:
        return
    listed = ",".join(map(str, rows))
    for table, column in (
        ("entity", "id"),
        ("gist", "rowid"),
        *((each, "entity") for each in ("name", "folder", "content")),
    ):
        db.execute(f"DELETE FROM {table} WHERE {column} IN ({listed})")


def add(db: sqlite3.Connection, entries: list[Entry]) -> None:
    (last,) = db.execute("SELECT coalesce(max(id), 0) FROM entity").fetchone()
    rows = list(enumerate(entries, last + 1))
    db.executemany(
        "INSERT INTO entity VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (_row(*each) for each in rows)
    )
    db.executemany(
        "INSERT INTO content VALUES (?, ?, ?, ?, ?)",
        ((row, each.uid, each.content, each.key, each.expires) for row, each in rows),
    )
    db.executemany(
        "INSERT OR IGNORE INTO name VALUES (?, ?, ?, ?, ?, ?)",
        ((key, row, *rest, key[::-1]) for row, each in rows for key, *rest in _names(each.entity)),
    )
    db.executemany(
        "INSERT OR IGNORE INTO folder VALUES (?, ?)",
        ((folder, row) for row, each in rows for folder in each.entity.folders),
    )
    db.executemany(
        "INSERT INTO gist (rowid, terms) VALUES (?, ?)", ((row, _terms(each.entity)) for row, each in rows)
    )


def _row(row: int, entry: Entry) -> tuple[object, ...]:
    entity = entry.entity
    active = entity.status == "active" and entity.type == "project" and not entity.muted
    # What only other machines know of is recognised when it is named, and never brought up unasked.
    active = active and (bool(entity.folders or entity.noted) or not entity.elsewhere)
    level = PUBLIC_ONLY if entity.public_only else entity.visibility
    identity = (row, entry.uid, one_line(entity.name), level, entity.group)
    texts = (entry.card, entry.brief, entry.versions, entry.record)
    return (*identity, active, entity.last_touched, entity.superseded_by, *texts)


def _names(entity: Entity) -> Iterator[tuple[str, str, int, bool]]:
    """Each key that leads to the entity, with the name it stands for, its role, and whether it is a stem."""
    named = [(entity.name, OWN), *((name, FORMER) for name in entity.supersedes)]
    named += [(alias, ALIAS) for alias in entity.aliases]
    for name, role in named:
        if key := name_key(name):
            yield key, name, role, False
    for name, role in named:
        if "&" in name:
            yield name_key(name.replace("&", " and ")), name, role, False
        if not name.isascii():
            if key := name_key(name.translate(_UMLAUTS)):
                yield key, name, role, False
                yield "".join(endings.stem(token.key) for token in tokenize(name)), name, role, True


def _terms(entity: Entity) -> str:
    named = [token.key for name in (entity.name, *entity.aliases[:3]) for token in tokenize(name[:80])]
    described = gist.words(" ".join((entity.summary.text if entity.summary else "", *entity.tags)))
    return " ".join(dict.fromkeys(map(_term, (*named, *described))))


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


def record_of(entity: Entity) -> str:
    record = {"entity": as_json(entity), "sources": entity.sources, "accounts": entity.accounts}
    told = next((each for each in entity.episodes[:1] if not each.session_id), None)
    rare = {
        "facts": entity.facts,
        "muted": entity.muted,
        "episode": told and {key: value for key, value in told._asdict().items() if value},  # a manifest's
    }
    return json.dumps(
        record
        | {"observed": bool(entity.conversations)}
        | {key: value for key, value in rare.items() if value}
    )
