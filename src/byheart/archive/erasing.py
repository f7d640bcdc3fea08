"""Taking things out of the archive for good."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from byheart.archive import conversations
from byheart.archive.store import SITES, SURVEYS, Archive
from byheart.errors import ByheartError
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact, redact_json, redact_state

_AMONG_IDS = "IN (SELECT value FROM json_each(:ids))"
_TEXT_COLUMNS = {
    "message": ("text", "output"),
    "conversation": ("title", "session_id", "parent", "forked_from"),
    "visit": ("folder", "branch", "remote"),
    "touch": ("path",),
    "agent_memory": ("file", "folder", "topic", "description", "text"),
}

_SUB_AGENTS_AND_FORKS = f"""
    SELECT other.id FROM conversation one
    JOIN conversation other ON other.agent = one.agent AND one.session_id IN (other.parent, other.forked_from)
    WHERE one.id {_AMONG_IDS}"""
_WITH_COPIED_PROMPTS = f"""
    SELECT conversation_id FROM message
    WHERE kind = 'user'
    AND (key, time, text) IN (
        SELECT key, time, text FROM message WHERE kind = 'user' AND time > 0 AND conversation_id {_AMONG_IDS})
    AND conversation_id IN (
        SELECT id FROM conversation WHERE id NOT {_AMONG_IDS}
        AND started >= (SELECT min(started) FROM conversation WHERE id {_AMONG_IDS}))"""


class _ChangedRow(NamedTuple):
    id: int
    texts: list[str]  # for its table's text columns


def erase_words(archive: Archive, ids: Iterable[int]) -> None:
    """Erase what was said in these conversations, and leave the record of when and where they were."""
    listed = _ids(ids)
    archive.db.execute(f"DELETE FROM message WHERE conversation_id {_AMONG_IDS}", listed)
    archive.db.execute(f"DELETE FROM episode WHERE conversation_id {_AMONG_IDS}", listed)
    archive.db.execute(f"DELETE FROM sentence WHERE conversation_id {_AMONG_IDS}", listed)
    archive.db.execute(f"UPDATE conversation SET title = '' WHERE id {_AMONG_IDS}", listed)


def relatives(archive: Archive, ids: Iterable[int]) -> set[int]:
    """These conversations with their sub-agents, their forks, and those that have copies of their prompts."""
    found: set[int] = set()
    new = set(ids)
    while new:
        found |= new
        rows = archive.db.execute(f"{_SUB_AGENTS_AND_FORKS} UNION {_WITH_COPIED_PROMPTS}", _ids(new))
        new = {conversation_id for (conversation_id,) in rows} - found
    return found


def forgotten_conversations(archive: Archive, forgotten: Forgotten) -> set[int]:
    """The conversations that are forgotten, stem from one that is, or were in a project that is."""
    found = set()
    rows = archive.db.execute("SELECT id, agent, session_id, parent, forked_from FROM conversation")
    for conversation_id, agent, session_id, parent, forked_from in rows:
        related = filter(None, (session_id, parent, forked_from))
        if any(forgotten.has_session(agent, related_id) for related_id in related):
            found.add(conversation_id)
    if forgotten.has_projects:
        for conversation_id, folder in archive.db.execute("SELECT conversation_id, folder FROM visit"):
            if forgotten.has_project(folder):
                found.add(conversation_id)
    return found


def message_texts(archive: Archive) -> Iterator[tuple[int, str, str]]:
    """Each message's id, text and output, newest first."""
    return archive.db.execute("SELECT id, text, output FROM message ORDER BY id DESC")


def erase(archive: Archive, forgotten: Forgotten) -> None:
    """Remove the forgotten conversations and projects, and redact the rest again. The caller commits."""
    erased_conversations = _erase_conversations(archive, forgotten)
    erased_memories = _erase_memories(archive, forgotten)
    if erased_conversations or erased_memories:
        # The sources name what is gone. Reading the files again stores nothing twice.
        archive.db.execute("DELETE FROM source")
    _redact_texts(archive, forgotten)
    conversations.discard_episodes(archive)
    _redact_sources(archive, forgotten)
    _redact_folder_facts(archive, forgotten)


def compact(archive: Archive) -> None:
    """Leave no trace of what was erased in the file or its log."""
    archive.commit()
    archive.db.execute("VACUUM")
    is_blocked, _, _ = archive.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_blocked:
        raise ByheartError(
            "Another program is still reading the archive. Close it, and run byheart ingest to finish."
        )


def _ids(ids: Iterable[int]) -> dict[str, str]:
    """The parameter for ``_AMONG_IDS``."""
    return {"ids": json.dumps(sorted(ids))}


def _erase_conversations(archive: Archive, forgotten: Forgotten) -> int:
    ids = forgotten_conversations(archive, forgotten)
    erase_words(archive, ids)
    archive.db.execute(f"DELETE FROM visit WHERE conversation_id {_AMONG_IDS}", _ids(ids))
    archive.db.execute(f"DELETE FROM touch WHERE conversation_id {_AMONG_IDS}", _ids(ids))
    archive.db.execute(f"DELETE FROM conversation WHERE id {_AMONG_IDS}", _ids(ids))
    return len(ids)


def _erase_memories(archive: Archive, forgotten: Forgotten) -> int:
    rows = archive.db.execute("SELECT id, folder FROM agent_memory")
    ids = [memory_id for memory_id, folder in rows if forgotten.has_project(folder)]
    archive.db.execute(f"DELETE FROM agent_memory WHERE id {_AMONG_IDS}", _ids(ids))
    return len(ids)


def _redact_texts(archive: Archive, forgotten: Forgotten) -> None:
    for table, columns in _TEXT_COLUMNS.items():
        changed = _changed_rows(archive, table, lambda text: redact(text, forgotten))
        parameters = [(*row.texts, row.id) for row in changed]
        assignments = ", ".join(f"{column} = ?" for column in columns)
        # OR REPLACE: two rows that had to differ may be the same once they are redacted.
        archive.db.executemany(f"UPDATE OR REPLACE {table} SET {assignments} WHERE id = ?", parameters)


def _changed_rows(archive: Archive, table: str, change: Callable[[str], str]) -> Iterator[_ChangedRow]:
    columns = ", ".join(_TEXT_COLUMNS[table])
    for row_id, *texts in archive.db.execute(f"SELECT id, {columns} FROM {table}"):
        changed = [change(text) if text else text for text in texts]
        if changed != texts:
            yield _ChangedRow(row_id, changed)


def _redact_sources(archive: Archive, forgotten: Forgotten) -> None:
    for key, path, state in archive.db.execute("SELECT key, path, state FROM source").fetchall():
        archive.db.execute(
            "UPDATE source SET path = ?, state = ? WHERE key = ?",
            (redact(path, forgotten), redact_state(state, forgotten), key),
        )


def _redact_folder_facts(archive: Archive, forgotten: Forgotten) -> None:
    for topic in (SITES, SURVEYS):
        for folder, text in archive.fact_texts(topic).items():
            archive.delete_fact(topic, folder)
            if forgotten.has_project(folder):
                continue
            try:
                fact = json.loads(text)
            except ValueError:
                continue  # it is damaged, and will be made again
            archive.set_fact(topic, redact(folder, forgotten), redact_json(fact, forgotten))
