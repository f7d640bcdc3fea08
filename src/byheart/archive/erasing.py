"""Taking things out of the archive for good."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from byheart.archive.store import Archive
from byheart.errors import ByheartError
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact, redact_json, redact_state

_AMONG = "IN (SELECT value FROM json_each(?))"
_TEXTS = {
    "message": ("text", "output"),
    "conversation": ("title", "session_id", "parent", "forked_from"),
    "visit": ("folder", "branch", "remote"),
    "agent_memory": ("file", "folder", "topic", "description", "text"),
}
_DAY = 86_400_000


def expire(archive: Archive, days: int) -> bool:
    """Erase the words of older conversations. Their folders stay, as they say who may see what is added to one."""
    cutoff = (int(time.time() * 1000) // _DAY - days) * _DAY  # so that it is at most once a day
    old = "SELECT id FROM conversation c WHERE ended BETWEEN 1 AND ? AND EXISTS (SELECT 1 FROM message WHERE conversation_id = c.id)"
    ids = [each for (each,) in archive.db.execute(old, (cutoff,))]
    if ids:
        _erase_words(archive, ids)
        archive.db.execute(f"UPDATE conversation SET title = '' WHERE id {_AMONG}", (json.dumps(ids),))
    return bool(ids)


def _erase_words(archive: Archive, ids: list[int]) -> None:
    for table in ("message", "episode"):
        archive.db.execute(f"DELETE FROM {table} WHERE conversation_id {_AMONG}", (json.dumps(ids),))


def relatives(archive: Archive, ids: Iterable[int]) -> set[int]:
    """These conversations with their sub-agents, their forks, and those that have copies of their prompts."""
    query = f"""SELECT other.id FROM conversation one JOIN conversation other ON other.agent = one.agent
                    AND one.session_id IN (other.parent, other.forked_from) WHERE one.id {_AMONG}
                UNION SELECT conversation_id FROM message WHERE kind = 'user' AND (key, time, text) IN (
                    SELECT key, time, text FROM message WHERE kind = 'user' AND time > 0 AND conversation_id {_AMONG})
                AND conversation_id IN (
                    SELECT id FROM conversation WHERE id NOT {_AMONG} AND started >= (
                        SELECT min(started) FROM conversation WHERE id {_AMONG}))"""
    found, new = set[int](), set(ids)
    while new:
        found |= new
        new = {each for (each,) in archive.db.execute(query, [json.dumps(list(new))] * 4)} - found
    return found


def forgotten_conversations(archive: Archive, gone: Forgotten) -> set[int]:
    db = archive.db
    named = db.execute("SELECT id, agent, session_id, parent, forked_from FROM conversation")
    visits = db.execute("SELECT conversation_id, folder FROM visit") if gone.has_projects else ()
    return {
        each for each, agent, *ids in named if any(gone.has_session(agent, one) for one in ids if one)
    } | {each for each, folder in visits if gone.has_project(folder)}


def erase(archive: Archive, gone: Forgotten) -> None:
    """Remove the forgotten conversations and projects, and redact the rest again. The caller commits."""
    db, ids = archive.db, sorted(forgotten_conversations(archive, gone))
    _erase_words(archive, ids)
    db.execute(f"DELETE FROM visit WHERE conversation_id {_AMONG}", (json.dumps(ids),))
    db.execute(f"DELETE FROM conversation WHERE id {_AMONG}", (json.dumps(ids),))
    memories = [row for row in db.execute("SELECT id, folder FROM agent_memory") if gone.has_project(row[1])]
    db.executemany("DELETE FROM agent_memory WHERE id = ?", (row[:1] for row in memories))
    if ids or memories:
        db.execute(
            "DELETE FROM source"
        )  # they name what is gone; reading the files again stores nothing twice
    for table, columns in _TEXTS.items():
        assignments = ", ".join(f"{column} = ?" for column in columns)
        db.executemany(
            f"UPDATE OR REPLACE {table} SET {assignments} WHERE id = ?",
            list(changes(db, table, lambda text: redact(text, gone))),
        )
    db.execute("DELETE FROM episode")  # they are made again from the messages
    for key, path, state in db.execute("SELECT key, path, state FROM source").fetchall():
        db.execute(
            "UPDATE source SET path = ?, state = ? WHERE key = ?",
            (redact(path, gone), redact_state(state, gone), key),
        )
    for topic, key, value in db.execute("SELECT * FROM fact WHERE topic IN ('site', 'survey')").fetchall():
        db.execute("DELETE FROM fact WHERE topic = ? AND key = ?", (topic, key))
        if not gone.has_project(key):
            archive.set_fact(topic, redact(key, gone), redact_json(json.loads(value), gone))


def changes(db: sqlite3.Connection, table: str, change: Callable[[str], str]) -> Iterator[list[Any]]:
    """The new texts, and the id, of each row that would change."""
    for row_id, *texts in db.execute(f"SELECT id, {', '.join(_TEXTS[table])} FROM {table}"):
        if (changed := [each and change(each) for each in texts]) != texts:
            yield [*changed, row_id]


def compact(archive: Archive) -> None:
    """Leave no trace of what was erased in the file or its log."""
    archive.commit()
    archive.db.execute("VACUUM")
    if archive.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise ByheartError(
            "Another program is still reading the archive. Close it, and run byheart ingest to finish."
        )
