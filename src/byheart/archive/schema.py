"""The archive's format. A released migration is never edited: a change is a new one at the end."""

import sqlite3

from byheart.errors import ByheartError

APPLICATION_ID = 0x62796874  # "byht"

_FIRST = """
CREATE TABLE conversation (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- the indexes may still have the ids of what was erased
    agent TEXT NOT NULL,
    session_id TEXT NOT NULL,
    parent TEXT NOT NULL DEFAULT '',       -- of a sub-agent: its parent's session id
    forked_from TEXT NOT NULL DEFAULT '',
    title TEXT NOT NULL DEFAULT '',
    title_by_user INTEGER NOT NULL DEFAULT 0,
    started INTEGER NOT NULL DEFAULT 0,
    ended INTEGER NOT NULL DEFAULT 0,
    UNIQUE (agent, session_id)
);
-- The folders that a conversation was in. The one with the lowest id is where it began.
CREATE TABLE visit (
    id INTEGER PRIMARY KEY,
    conversation_id INTEGER NOT NULL REFERENCES conversation,
    folder TEXT NOT NULL,
    branch TEXT NOT NULL,
    remote TEXT NOT NULL,
    UNIQUE (conversation_id, folder)
);
CREATE TABLE message (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation_id INTEGER NOT NULL REFERENCES conversation,
    key INTEGER NOT NULL,                  -- the same whenever the same record is read again
    kind TEXT NOT NULL,
    time INTEGER NOT NULL,
    text TEXT NOT NULL,
    label TEXT NOT NULL,
    ok INTEGER,
    exit_code INTEGER,
    output TEXT NOT NULL,
    UNIQUE (conversation_id, key)
);
-- Derived from the messages. A conversation without a current row is waiting for one.
CREATE TABLE episode (
    conversation_id INTEGER PRIMARY KEY REFERENCES conversation,
    current INTEGER NOT NULL,
    version INTEGER NOT NULL,
    last_message_id INTEGER NOT NULL,
    spoken INTEGER NOT NULL,               -- the user said something
    time INTEGER NOT NULL,                 -- of the last real work; 0 for small talk
    has_milestones INTEGER NOT NULL,
    has_description INTEGER NOT NULL,
    digest TEXT NOT NULL
);
-- How far each of the agents' files has been read.
CREATE TABLE source (
    key TEXT PRIMARY KEY,
    path TEXT NOT NULL,
    stamp TEXT NOT NULL,
    position INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    state TEXT NOT NULL,
    skipped_under TEXT NOT NULL,           -- the exclusions that kept part of it out, if any did
    bad_lines INTEGER NOT NULL,
    error TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE agent_memory (
    id INTEGER PRIMARY KEY,
    source_key TEXT NOT NULL,
    agent TEXT NOT NULL,
    file TEXT NOT NULL,
    time INTEGER NOT NULL,
    folder TEXT NOT NULL,
    topic TEXT NOT NULL,
    description TEXT NOT NULL,
    text TEXT NOT NULL,
    current INTEGER NOT NULL               -- 0 once its file is gone
);
-- What was seen on disk, kept for when it no longer is, and what setup has wired.
CREATE TABLE fact (
    topic TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (topic, key)
) WITHOUT ROWID;
"""

_TOUCHES = """
-- Files and folders that a conversation touched, and that have mattered to its verdict.
CREATE TABLE touch (
    id INTEGER PRIMARY KEY,
    conversation_id INTEGER NOT NULL REFERENCES conversation,
    path TEXT NOT NULL,
    how TEXT NOT NULL,
    UNIQUE (conversation_id, path, how)
);
ALTER TABLE agent_memory ADD COLUMN session_id TEXT NOT NULL DEFAULT '';
-- The files are read again, for their attachments and the folders that commands ran in. That stores nothing twice.
UPDATE source SET stamp = '', position = 0, checksum = 0, state = '', bad_lines = 0 WHERE skipped_under = '';
"""

_SPEAKERS = """
ALTER TABLE conversation ADD COLUMN driver TEXT NOT NULL DEFAULT '';
ALTER TABLE message ADD COLUMN undone INTEGER NOT NULL DEFAULT 0;
ALTER TABLE source ADD COLUMN read_by TEXT NOT NULL DEFAULT '';  -- a digest of the code that read it
-- Derived, like the episodes: the sentences that prompts begin and end with, to tell which ones repeat.
CREATE TABLE sentence (
    fingerprint INTEGER NOT NULL,
    conversation_id INTEGER NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (fingerprint, conversation_id)
) WITHOUT ROWID;
ALTER TABLE episode ADD COLUMN made_changes INTEGER NOT NULL DEFAULT 0;    -- it edited or committed
ALTER TABLE episode ADD COLUMN from_templates INTEGER NOT NULL DEFAULT 0;  -- a program wrote all its prompts
ALTER TABLE episode ADD COLUMN opening INTEGER NOT NULL DEFAULT 0;         -- of a headless run: how its prompt begins
CREATE INDEX episode_opening ON episode (opening) WHERE opening;
ALTER TABLE episode ADD COLUMN automated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE episode ADD COLUMN continued_by INTEGER NOT NULL DEFAULT 0;    -- a copy or a fork that has all of it
CREATE INDEX prompt_conversation ON message (conversation_id) WHERE kind = 'user';
CREATE INDEX prompt_time ON message (time) WHERE kind = 'user';
CREATE INDEX plan_label ON message (label, conversation_id) WHERE label = 'plan' OR label = 'approved plan';
CREATE INDEX sub_agent ON conversation (agent, parent) WHERE parent != '';
CREATE INDEX fork ON conversation (agent, forked_from) WHERE forked_from != '';
"""

MIGRATIONS = (_FIRST, _TOUCHES, _SPEAKERS)


def version_of(connection: sqlite3.Connection, path: str) -> int:
    """The archive's format. Raises ``ByheartError`` for one that this release doesn't know."""
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise ByheartError(
            f"{path} has format {version}, from a newer byheart; this one reads up to "
            f"{len(MIGRATIONS)}. Upgrade byheart. Nothing was changed."
        )
    return version


def needs_migration(connection: sqlite3.Connection, path: str) -> bool:
    return version_of(connection, path) < len(MIGRATIONS)


def migrate(connection: sqlite3.Connection, path: str) -> None:
    """Bring the archive up to date, each step with its version number. The caller holds the write lock."""
    version = version_of(connection, path)
    if version == 0:
        connection.execute("PRAGMA journal_mode = WAL")
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        connection.executescript(
            f"BEGIN IMMEDIATE; {script}; PRAGMA application_id = {APPLICATION_ID};"
            f"PRAGMA user_version = {number}; COMMIT;"
        )
