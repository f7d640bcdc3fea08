"""Entering the archive's new messages in the word index. Each batch commits with how far it got."""

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any
from zlib import crc32

from byheart.archive.store import Archive
from byheart.locations import Locations
from byheart.search import postings
from byheart.search.messages import TOOL_KINDS, is_ours
from byheart.search.postings import LENGTH_BITS, REPEATS, State
from byheart.search.terms import terms

_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE state (value TEXT NOT NULL);
-- FTS5 is handed finished terms, and only keeps the lists of where each occurs.
CREATE VIRTUAL TABLE posting USING fts5 (
    terms, content = '', tokenize = "ascii tokenchars '+#^'", detail = none, columnsize = 0
);
INSERT INTO posting (posting, rank) VALUES ('hashsize', 16000000);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (posting, row);
CREATE TABLE entry (id INTEGER PRIMARY KEY, message INTEGER NOT NULL, time INTEGER NOT NULL, fingerprint INTEGER NOT NULL);
CREATE INDEX entry_message ON entry (message);
CREATE TABLE talk (
    id INTEGER PRIMARY KEY, prose INTEGER NOT NULL, tools INTEGER NOT NULL, started INTEGER NOT NULL, ended INTEGER NOT NULL
);
-- Calls that had no result yet. They are entered again when it comes.
CREATE TABLE running (message INTEGER PRIMARY KEY);
INSERT INTO state VALUES ('{json.dumps(State())}');
COMMIT;
"""
_MESSAGES = "SELECT id, conversation_id, key, kind, time, text, label, output, ok FROM message"
_BATCH_CHARACTERS = 4_000_000
_MOST_RUNNING = 200
MANY = 5000  # messages, which take longer to enter than a process takes to start
_OPTIMISED_AFTER = 100_000  # new messages


def update(
    locations: Locations, archive: Archive, progress: Callable[[int, int], None] | None = None
) -> None:
    """The caller holds the write lock."""
    try:
        _update(locations, archive, progress)
    except sqlite3.DatabaseError as error:
        if not getattr(error, "sqlite_errorname", "SQLITE_CORRUPT").startswith(
            ("SQLITE_CORRUPT", "SQLITE_NOTADB")
        ):
            raise
        discard(locations)
        _update(locations, archive, progress)


def discard(locations: Locations) -> None:
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            os.unlink(locations.word_index + suffix)


def discard_search_indexes(locations: Locations) -> None:
    """Neither can let go of a message."""
    for index in (locations.word_index, locations.vectors):
        for suffix in ("", "-wal", "-shm"):
            with suppress(FileNotFoundError):
                os.unlink(index + suffix)


def _update(locations: Locations, archive: Archive, progress: Callable[[int, int], None] | None) -> None:
    locations.create(locations.cache)
    os.close(os.open(locations.word_index, os.O_RDWR | os.O_CREAT, 0o600))
    with closing(sqlite3.connect(locations.word_index, timeout=30)) as db:
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            db.executescript(_SCHEMA)
        state = postings.state_of(db)
        known = (
            state and archive.db.execute("SELECT key FROM message WHERE id = ?", (state.last_id,)).fetchone()
        )
        if not state or (state.last_id and known != (state.last_key,)):
            raise sqlite3.DatabaseError("it is of another format, or of another archive")
        db.execute("PRAGMA synchronous = NORMAL")
        first, last = state.last_id, archive.last_message_id()
        running = json.dumps([message for (message,) in db.execute("SELECT message FROM running")])
        finished = f"{_MESSAGES} WHERE id IN (SELECT value FROM json_each(?)) AND output != ''"
        batch, size = archive.db.execute(finished, (running,)).fetchall(), 0
        db.executemany("DELETE FROM running WHERE message = ?", (row[:1] for row in batch))
        for row in archive.db.execute(f"{_MESSAGES} WHERE id > ? ORDER BY id", (first,)):
            batch.append(row)
            size += len(row[5]) + len(row[7]) + 100
            if size > _BATCH_CHARACTERS:
                state, batch, size = _enter(db, state, batch), [], 0
                if progress:
                    progress(row[0] - first, last - first)
        if batch:
            _enter(db, state, batch)
        if last - first > _OPTIMISED_AFTER:
            db.execute("INSERT INTO posting (posting) VALUES ('optimize')")
        db.commit()


def _enter(db: sqlite3.Connection, state: State, rows: list[tuple[Any, ...]]) -> State:
    query = "SELECT * FROM talk WHERE id IN (SELECT value FROM json_each(?))"
    talks = {row[0]: list(row) for row in db.execute(query, (json.dumps(list({row[1] for row in rows})),))}
    known, counts, lengths = len(talks), [0, 0], [0, 0]
    entered, running = [], []
    for message, conversation, _, kind, time, text, label, output, ok in rows:
        is_tool = kind in TOOL_KINDS
        if is_tool and is_ours(kind, label, text):
            continue
        words = f"{text}\n{output}" if output else text
        found = terms(words)
        if is_tool and ok is None and not output:
            running.append((message,))
        talk = talks.setdefault(conversation, [conversation, 0, 0, time, time])
        talk[1 + is_tool] += 1
        talk[3:] = min(talk[3] or time, time or talk[3]), max(talk[4], time)
        counts[is_tool] += 1
        lengths[is_tool] += len(found)
        place = postings.place(conversation, is_tool, talk[1 + is_tool], len(found))
        entered.append((place, _marked(found), message, time, len(words) << 32 | crc32(words.encode())))
    entered.sort()  # FTS5 starts a new segment at every step back
    db.executemany("INSERT INTO posting (rowid, terms) VALUES (?, ?)", (each[:2] for each in entered))
    db.executemany(
        "INSERT INTO entry VALUES (?, ?, ?, ?)", ((each[0] >> LENGTH_BITS, *each[2:]) for each in entered)
    )
    db.executemany("REPLACE INTO talk VALUES (?, ?, ?, ?, ?)", talks.values())
    db.executemany("REPLACE INTO running VALUES (?)", running)
    db.execute(
        "DELETE FROM running WHERE message IN (SELECT message FROM running ORDER BY 1 DESC LIMIT -1 OFFSET ?)",
        (_MOST_RUNNING,),
    )
    last_id, last_key = max(state[1:3], (rows[-1][0], rows[-1][2]))
    added = (len(talks) - known, counts[0], lengths[0], counts[1], lengths[1])
    state = State(state.format, last_id, last_key, *map(sum, zip(state[3:], added, strict=True)))
    db.execute("UPDATE state SET value = ?", (json.dumps(state),))
    db.commit()
    return state


def _marked(found: list[str]) -> str:
    counts = Counter(found)
    if len(counts) == len(found):
        return " ".join(found)
    (_, (twice, mark), (often, higher_mark)) = REPEATS
    repeated = [term for term, count in counts.items() if count >= twice]
    frequent = [term + higher_mark for term in repeated if counts[term] >= often]
    return " ".join((*counts, f"{mark} ".join(repeated) + mark, *frequent))
