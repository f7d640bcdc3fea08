"""The hot index's tables, and how an entity is entered in them."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from byheart.cards.ready_lessons import AT_ANY_START, AT_ITS_START, ON_NEED
from byheart.cards.start_rows import StandingRow, StoredThread
from byheart.errors import ByheartError
from byheart.index.reader import ALIAS, FORMER, OWN
from byheart.model import Choice, Entity, Lesson
from byheart.privacy.visibility import PUBLIC_ONLY
from byheart.text import endings, gist
from byheart.text.quoting import one_line
from byheart.text.spelling import name_key, tokenize

_SCHEMA = f"""
CREATE TABLE setting (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE entity (
    id INTEGER PRIMARY KEY, uid TEXT NOT NULL, name TEXT NOT NULL, level TEXT NOT NULL, isolated TEXT NOT NULL,
    active INTEGER NOT NULL, touched INTEGER NOT NULL, successor TEXT NOT NULL, muted INTEGER NOT NULL,
    observed INTEGER NOT NULL, text TEXT NOT NULL, card TEXT NOT NULL, brief TEXT NOT NULL, versions TEXT NOT NULL,
    details TEXT NOT NULL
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
-- What a conversation that starts in a project is told: the lines that always hold, and its main threads of work.
CREATE TABLE standing (
    entity INTEGER NOT NULL, position INTEGER NOT NULL, rank INTEGER NOT NULL, agent TEXT NOT NULL, line TEXT NOT NULL,
    PRIMARY KEY (entity, position)
) WITHOUT ROWID;
CREATE TABLE thread (
    entity INTEGER NOT NULL, own_branch TEXT NOT NULL, folder TEXT NOT NULL, state TEXT NOT NULL, time INTEGER NOT NULL,
    sessions TEXT NOT NULL, lines TEXT NOT NULL, record TEXT NOT NULL, terms TEXT NOT NULL
);
CREATE INDEX thread_entity ON thread (entity);
-- A project's lessons, and the marks by which each trap's failure is known. "occasion" says when one is told unasked.
CREATE TABLE lesson (
    entity INTEGER NOT NULL, position INTEGER NOT NULL, kind TEXT NOT NULL, occasion INTEGER NOT NULL, record TEXT NOT NULL
);
CREATE INDEX lesson_entity ON lesson (entity, position);
CREATE INDEX lesson_everywhere ON lesson (occasion) WHERE occasion = {AT_ANY_START};
CREATE TABLE sign (mark TEXT NOT NULL, entity INTEGER NOT NULL, position INTEGER NOT NULL, PRIMARY KEY (mark, entity, position)) WITHOUT ROWID;
-- Who may see each of the archive's conversations. One without a row may be seen by nobody.
CREATE TABLE verdict (
    conversation INTEGER PRIMARY KEY, session_id TEXT NOT NULL, uid TEXT NOT NULL, level TEXT NOT NULL,
    isolated TEXT NOT NULL, agent TEXT NOT NULL, time INTEGER NOT NULL
);
CREATE INDEX verdict_uid ON verdict (uid, time, agent);
CREATE INDEX verdict_time ON verdict (agent, time) WHERE agent != '';
-- A monorepo's packages: where each is, and its conversations. Their verdicts name the whole project.
CREATE TABLE package (path TEXT NOT NULL, uid TEXT NOT NULL, project TEXT NOT NULL, PRIMARY KEY (path, uid)) WITHOUT ROWID;
CREATE INDEX package_uid ON package (uid);
CREATE TABLE package_work (uid TEXT NOT NULL, conversation INTEGER NOT NULL, PRIMARY KEY (uid, conversation)) WITHOUT ROWID;
-- Notes and the agents' memory files, for search. "passage" has their terms, and those of the library's rows.
CREATE TABLE document (
    id INTEGER PRIMARY KEY, digest TEXT NOT NULL, kind TEXT NOT NULL, agent TEXT NOT NULL, source TEXT NOT NULL,
    uid TEXT NOT NULL, time INTEGER NOT NULL, text TEXT NOT NULL, level TEXT NOT NULL, isolated TEXT NOT NULL
);
CREATE INDEX document_digest ON document (digest);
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
# How these letters are typed on a keyboard that lacks them.
_UMLAUTS = str.maketrans(dict(zip("äöüÄÖÜøØåÅ", "ae oe ue Ae Oe Ue oe Oe aa Aa".split(), strict=True)))
_term = lru_cache(maxsize=100_000)(gist.term)


class Entry(NamedTuple):
    """An entity with all that is said of it, ready made. One that is only to be matched needs just a uid."""

    entity: Entity
    uid: str
    content: str = ""  # a digest, which changes whenever the entry would
    text: str = ""
    card: str = ""
    brief: str = ""
    versions: str = ""
    details: str = ""
    key: str = ""  # of its rows in the library; empty if it was learned here
    expires: str = ""
    standing: Sequence[StandingRow] = ()
    threads: Sequence[StoredThread] = ()  # weightiest first


class _NameRow(NamedTuple):
    key: str
    entity: int
    spelling: str
    role: int
    stemmed: bool
    backwards: str


def create(db: sqlite3.Connection) -> None:
    try:
        db.executescript(_SCHEMA)
    except sqlite3.OperationalError as error:
        if "fts5" in str(error):
            raise ByheartError(
                "This Python's SQLite lacks FTS5. Install byheart with another Python."
            ) from error
        raise


def remove(db: sqlite3.Connection, entity_ids: list[int]) -> None:
    if not entity_ids:
        return
    listed = ",".join(map(str, entity_ids))
    id_columns = {"entity": "id", "gist": "rowid"} | dict.fromkeys(
        ("name", "folder", "content", "standing", "thread", "lesson", "sign"), "entity"
    )
    for table, column in id_columns.items():
        db.execute(f"DELETE FROM {table} WHERE {column} IN ({listed})")


def add(db: sqlite3.Connection, entries: list[Entry]) -> None:
    (last_id,) = db.execute("SELECT coalesce(max(id), 0) FROM entity").fetchone()
    entities, contents, gists = [], [], []
    names: list[_NameRow] = []
    folders: list[tuple[str, int]] = []
    for entity_id, entry in enumerate(entries, last_id + 1):
        entities.append(_entity_row(entity_id, entry))
        contents.append((entity_id, entry.uid, entry.content, entry.key, entry.expires))
        gists.append((entity_id, _description_terms(entry.entity)))
        names.extend(_name_rows(entity_id, entry.entity))
        folders.extend((folder, entity_id) for folder in entry.entity.folders)
        for position, row in enumerate(entry.standing):
            db.execute("INSERT INTO standing VALUES (?, ?, ?, ?, ?)", (entity_id, position, *row))
        for thread in entry.threads:
            db.execute("INSERT INTO thread VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (entity_id, *thread))
        _add_lessons(db, entity_id, entry.entity.lessons)
    db.executemany("INSERT INTO entity VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", entities)
    db.executemany("INSERT INTO content VALUES (?, ?, ?, ?, ?)", contents)
    db.executemany("INSERT OR IGNORE INTO name VALUES (?, ?, ?, ?, ?, ?)", names)
    db.executemany("INSERT OR IGNORE INTO folder VALUES (?, ?)", folders)
    db.executemany("INSERT INTO gist (rowid, terms) VALUES (?, ?)", gists)


def _add_lessons(db: sqlite3.Connection, entity_id: int, lessons: Sequence[Lesson]) -> None:
    for position, lesson in enumerate(lessons):
        record = json.dumps(lesson._asdict())
        db.execute(
            "INSERT INTO lesson VALUES (?, ?, ?, ?, ?)",
            (entity_id, position, lesson.kind, _occasion(lesson), record),
        )
        if lesson.choice != Choice.DISMISSED:
            marks = {sign.mark for sign in lesson.signs}
            db.executemany(
                "INSERT INTO sign VALUES (?, ?, ?)", [(mark, entity_id, position) for mark in sorted(marks)]
            )


def _occasion(lesson: Lesson) -> int:
    if not lesson.is_told_at_the_start():
        return ON_NEED
    return AT_ANY_START if lesson.in_tool and lesson.is_sure else AT_ITS_START


def _entity_row(entity_id: int, entry: Entry) -> tuple[object, ...]:
    entity = entry.entity
    return (
        entity_id,
        entry.uid,
        one_line(entity.name),
        PUBLIC_ONLY if entity.public_only else entity.visibility,
        entity.group,
        _is_active_project(entity),
        entity.last_touched,
        entity.superseded_by,
        entity.muted,
        bool(entity.conversations),
        entry.text,
        entry.card,
        entry.brief,
        entry.versions,
        entry.details,
    )


def _is_active_project(entity: Entity) -> bool:
    """Whether a new conversation is told its name."""
    if entity.status != "active" or entity.type != "project" or entity.muted:
        return False
    # What only other machines know of is recognised when it is named, and never brought up unasked.
    return bool(entity.folders or entity.noted) or not entity.elsewhere


def _name_rows(entity_id: int, entity: Entity) -> Iterator[_NameRow]:
    """A row for each key that leads to the entity. Of two with one key, the first is kept."""

    def row(key: str, name: str, role: int, *, stemmed: bool = False) -> _NameRow:
        return _NameRow(key, entity_id, name, role, stemmed, key[::-1])

    names = [(entity.name, OWN)]
    names += [(name, FORMER) for name in entity.supersedes]
    names += [(alias, ALIAS) for alias in entity.aliases]
    for name, role in names:
        key = name_key(name)
        if key:
            yield row(key, name, role)
    for name, role in names:
        if "&" in name:
            yield row(name_key(name.replace("&", " and ")), name, role)
        if name.isascii():
            continue
        key = name_key(name.translate(_UMLAUTS))
        if key:
            yield row(key, name, role)
            stems = "".join(endings.stem(token.key) for token in tokenize(name))
            yield row(stems, name, role, stemmed=True)


def _description_terms(entity: Entity) -> str:
    """The terms by which someone may describe the entity when its name escapes them."""
    words = [token.key for name in (entity.name, *entity.aliases[:3]) for token in tokenize(name[:80])]
    summary = entity.summary.text if entity.summary else ""
    words += gist.words(" ".join((summary, *entity.tags)))
    return " ".join(dict.fromkeys(map(_term, words)))
