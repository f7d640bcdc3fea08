"""Entering the archive's new messages in the word index. Each batch commits with how far it got."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple
from zlib import crc32

from byheart.archive import caches
from byheart.archive.store import Archive
from byheart.files import delete_database
from byheart.locations import Locations
from byheart.model import Kind, Label
from byheart.search import postings
from byheart.search.history import TOOL_KINDS, calls_byheart
from byheart.search.postings import LENGTH_BITS, OFTEN, TWICE, State
from byheart.text.terms import terms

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
-- The conversations. Renaming the table would have every user's index made again, so that waits for the next format.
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
_CHARACTERS_FOR_A_ROW = 100  # what a message costs besides its words
_MOST_RUNNING = 200
MANY = 5000  # messages, which take longer to enter than a process takes to start
_OPTIMISED_AFTER = 100_000  # new messages

# Called with how many of the new messages are entered, and how many there are.
Progress = Callable[[int, int], None]


class _Message(NamedTuple):
    id: int
    conversation: int
    key: int
    kind: str
    time: int
    text: str
    label: str
    output: str
    ok: bool | None


class _Tally:
    """How many messages of a conversation are entered, and the time that they span."""

    def __init__(self, prose: int = 0, tools: int = 0, started: int = 0, ended: int = 0) -> None:
        self.prose = prose
        self.tools = tools
        self.started = started
        self.ended = ended

    def add(self, is_tool: bool, time: int) -> int:
        """Count a message. Returns its number among the conversation's tool calls, or among its prose."""
        if time and (time < self.started or not self.started):
            self.started = time
        self.ended = max(self.ended, time)
        if is_tool:
            self.tools += 1
            return self.tools
        self.prose += 1
        return self.prose


def update(locations: Locations, archive: Archive, progress: Progress | None = None) -> None:
    """Enter what is new, making the index again if it is unusable. The caller holds the write lock."""
    try:
        _update(locations, archive, progress)
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorname", None)  # an error of our own has none
        if code and not code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise
        delete_database(locations.word_index)
        _update(locations, archive, progress)


def discard_search_indexes(locations: Locations) -> None:
    """Delete the databases that are made from the messages, since none can let go of a single one."""
    delete_database(locations.observed)
    delete_database(locations.passages)
    delete_database(locations.word_index)
    delete_database(locations.vectors)


def _update(locations: Locations, archive: Archive, progress: Progress | None) -> None:
    with caches.writing(locations, locations.word_index, _SCHEMA) as db:
        state = postings.state_of(db)
        if not state or not _is_of(archive, state):
            raise sqlite3.DatabaseError("it is of another format, or of another archive")
        _enter_new_messages(db, state, archive, progress)


def _is_of(archive: Archive, state: State) -> bool:
    """Whether the archive still has the last message that was entered."""
    query = "SELECT 1 FROM message WHERE id = ? AND key = ?"
    return not state.last_id or bool(archive.db.execute(query, (state.last_id, state.last_key)).fetchone())


def _enter_new_messages(
    db: sqlite3.Connection, state: State, archive: Archive, progress: Progress | None
) -> None:
    after = state.last_id
    new_count = archive.last_message_id() - after
    batch = _pop_finished_calls(db, archive)
    size = 0
    rows = archive.db.execute(f"{_MESSAGES} WHERE id > ? ORDER BY id", (after,))
    for message in map(_Message._make, rows):
        batch.append(message)
        size += len(message.text) + len(message.output) + _CHARACTERS_FOR_A_ROW
        if size > _BATCH_CHARACTERS:
            state = _enter(db, state, batch)
            batch = []
            size = 0
            if progress:
                progress(message.id - after, new_count)
    if batch:
        _enter(db, state, batch)
    if new_count > _OPTIMISED_AFTER:
        db.execute("INSERT INTO posting (posting) VALUES ('optimize')")


def _pop_finished_calls(db: sqlite3.Connection, archive: Archive) -> list[_Message]:
    """The calls that were running and now have an output. They no longer count as running."""
    running = [message_id for (message_id,) in db.execute("SELECT message FROM running")]
    query = f"{_MESSAGES} WHERE id IN (SELECT value FROM json_each(?)) AND output != ''"
    finished = list(map(_Message._make, archive.db.execute(query, (json.dumps(running),))))
    db.executemany("DELETE FROM running WHERE message = ?", [(message.id,) for message in finished])
    return finished


def _enter(db: sqlite3.Connection, state: State, batch: list[_Message]) -> State:
    """Enter a batch and commit it. Returns the new state."""
    tallies = _read_tallies(db, {message.conversation for message in batch})
    known_conversations = len(tallies)
    prose = prose_terms = tools = tool_terms = 0
    posting_rows = []
    entry_rows = []
    running = []
    for message_id, conversation, _key, kind, time, text, label, output, ok in batch:
        is_tool = kind in TOOL_KINDS
        if is_tool and calls_byheart(kind, label, text):
            continue
        if kind == Kind.NOTICE and label != Label.REPORT:  # a wrapper's text would be found everywhere
            continue
        words = f"{text}\n{output}" if output else text
        found = terms(words)
        if is_tool:
            tools += 1
            tool_terms += len(found)
            if ok is None and not output:
                running.append(message_id)
        else:
            prose += 1
            prose_terms += len(found)
        if conversation not in tallies:
            tallies[conversation] = _Tally(started=time, ended=time)
        number = tallies[conversation].add(is_tool, time)
        place = postings.place(conversation, is_tool, number, len(found))
        fingerprint = len(words) << 32 | crc32(words.encode())
        posting_rows.append((place, _with_repeats_marked(found)))
        entry_rows.append((place >> LENGTH_BITS, message_id, time, fingerprint))

    # In order, because FTS5 starts a new segment at every step back.
    db.executemany("INSERT INTO posting (rowid, terms) VALUES (?, ?)", sorted(posting_rows))
    db.executemany("INSERT INTO entry VALUES (?, ?, ?, ?)", sorted(entry_rows))
    _write_tallies(db, tallies)
    _note_running(db, running)
    state = state._replace(
        conversations=state.conversations + len(tallies) - known_conversations,
        prose=state.prose + prose,
        prose_terms=state.prose_terms + prose_terms,
        tools=state.tools + tools,
        tool_terms=state.tool_terms + tool_terms,
    )
    last = batch[-1]
    if last.id > state.last_id:  # a batch may hold nothing but earlier calls
        state = state._replace(last_id=last.id, last_key=last.key)
    db.execute("UPDATE state SET value = ?", (json.dumps(state),))
    db.commit()
    return state


def _read_tallies(db: sqlite3.Connection, conversations: set[int]) -> dict[int, _Tally]:
    query = "SELECT id, prose, tools, started, ended FROM talk WHERE id IN (SELECT value FROM json_each(?))"
    rows = db.execute(query, (json.dumps(list(conversations)),))
    return {
        conversation: _Tally(prose, tools, started, ended)
        for conversation, prose, tools, started, ended in rows
    }


def _write_tallies(db: sqlite3.Connection, tallies: dict[int, _Tally]) -> None:
    rows = [
        (conversation, tally.prose, tally.tools, tally.started, tally.ended)
        for conversation, tally in tallies.items()
    ]
    db.executemany("REPLACE INTO talk VALUES (?, ?, ?, ?, ?)", rows)


def _note_running(db: sqlite3.Connection, message_ids: list[int]) -> None:
    """Add to the running calls. Only the latest are kept, since many never get a result."""
    db.executemany("REPLACE INTO running VALUES (?)", [(message_id,) for message_id in message_ids])
    older = "SELECT message FROM running ORDER BY 1 DESC LIMIT -1 OFFSET ?"
    db.execute(f"DELETE FROM running WHERE message IN ({older})", (_MOST_RUNNING,))


def _with_repeats_marked(found: list[str]) -> str:
    """A message's terms for FTS5: each once, and again with the mark of each ``Repeat`` that it reaches."""
    counts = Counter(found)
    if len(counts) == len(found):
        return " ".join(found)
    twice, often = TWICE.times, OFTEN.times
    repeated = [term for term, count in counts.items() if count >= twice]
    frequent = [term for term in repeated if counts[term] >= often]
    return f"{' '.join(counts)} {_marked(repeated, TWICE.mark)} {_marked(frequent, OFTEN.mark)}"


def _marked(found: list[str], mark: str) -> str:
    return f"{mark} ".join(found) + mark if found else ""
