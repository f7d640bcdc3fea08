"""How the index of passages is laid out. It is a cache, and holds terms and spans, but no text.

A passage's id has its project's number in the high bits, so a look-up in one project reads a range of each list, and
takes no longer as other projects grow.
"""

# Raise this when the tables, the terms or the passages change. The index is then made again.
FORMAT = 2

PROJECT_SHIFT = 32
CONTEXT_MARK = "~"  # ends a term that is around a passage, and not in it

SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
-- How far it has got. The message's key tells whether this is still the same archive.
CREATE TABLE state (format INTEGER, last_message INTEGER, last_key INTEGER);
INSERT INTO state VALUES ({FORMAT}, 0, 0);
-- The uid is empty for what belongs to no project. "entered" counts removed passages too.
CREATE TABLE project (number INTEGER PRIMARY KEY, uid TEXT NOT NULL UNIQUE, entered INTEGER NOT NULL);
-- An update goes on after the message "settled", with that topic: the last turn may have grown.
CREATE TABLE conversation (id INTEGER PRIMARY KEY, uid TEXT NOT NULL, settled INTEGER NOT NULL, topic TEXT NOT NULL);
CREATE TABLE document (digest TEXT PRIMARY KEY) WITHOUT ROWID;
-- A span of a message in the archive, or else of a document in the hot index.
CREATE TABLE passage (
    id INTEGER PRIMARY KEY, conversation INTEGER NOT NULL, message INTEGER NOT NULL, document TEXT NOT NULL,
    start INTEGER NOT NULL, end INTEGER NOT NULL, kind INTEGER NOT NULL, time INTEGER NOT NULL,
    standing REAL NOT NULL, warning REAL NOT NULL, checksum INTEGER NOT NULL
);
CREATE INDEX passage_message ON passage (conversation, message);
CREATE INDEX passage_time ON passage (time);
-- A removed passage stays in these lists, and is known by its missing row.
CREATE VIRTUAL TABLE posting USING fts5 (
    terms, content = '', tokenize = "ascii tokenchars '+#{CONTEXT_MARK}'", detail = none, columnsize = 0
);
INSERT INTO posting (posting, rank) VALUES ('hashsize', 16000000);
COMMIT;
"""
