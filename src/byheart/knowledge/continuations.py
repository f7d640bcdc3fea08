"""Work that goes on in another conversation: a copy, a fork, one sent to the background, or a plan's new start."""

import json
from collections.abc import Collection
from typing import NamedTuple

from byheart.archive.store import Archive

_AMONG_IDS = "IN (SELECT value FROM json_each(:ids))"
_IS_PLAN = "(label = 'plan' OR label = 'approved plan')"  # as in the index
_MOST_COPIES = 50  # of one conversation, that are compared


def restore_approved_plans(archive: Archive, changed: Collection[int]) -> set[int]:
    """Unmark the plans that were approved in order to start afresh: the agent records that as a refusal.

    Returns their conversations.
    """
    ids = {"ids": json.dumps(list(changed))}
    query = f"SELECT 1 FROM message INDEXED BY plan_label WHERE {_IS_PLAN} AND conversation_id {_AMONG_IDS}"
    if not archive.db.execute(query, ids).fetchone():
        return set()
    rows = archive.db.execute(
        f"""UPDATE message SET undone = 0
            WHERE id IN (SELECT id FROM message INDEXED BY plan_label WHERE {_IS_PLAN} AND label = 'plan') AND undone
            AND trim(text, char(9, 10, 13, 32)) IN (
                SELECT text FROM message INDEXED BY plan_label WHERE {_IS_PLAN} AND label = 'approved plan' AND NOT undone)
            RETURNING conversation_id"""
    )
    return {conversation_id for (conversation_id,) in rows.fetchall()}


def forks_that_inherit_more(archive: Archive, after: dict[int, int]) -> set[int]:
    """The forks whose origin has got messages from before they began, after its message in ``after``."""
    query = """SELECT fork.id FROM json_each(?) grown JOIN conversation origin ON origin.id = grown.key
               JOIN conversation fork INDEXED BY fork
                 ON fork.agent = origin.agent AND fork.forked_from = origin.session_id AND fork.forked_from != ''
               WHERE EXISTS (SELECT 1 FROM message WHERE conversation_id = origin.id AND id > grown.value
                             AND time BETWEEN 1 AND fork.started - 1)"""
    return {fork_id for (fork_id,) in archive.db.execute(query, (json.dumps(after),))}


class _Relative(NamedTuple):
    id: int
    session_id: str
    forked_from: str
    started: int
    ended: int


# A conversation with its origin, its forks, and those that have a copy of its first prompt.
# The plus keeps SQLite from going through all of the agent's conversations for each one.
_RELATIVES = f"""
    SELECT c.id, c.session_id, c.forked_from, c.started, c.ended
    FROM conversation c JOIN episode e ON e.conversation_id = c.id
    WHERE c.parent = '' AND e.spoken AND NOT e.automated AND +c.agent = :agent AND c.id IN (
        SELECT :id
        UNION SELECT id FROM conversation WHERE agent = :agent AND session_id = :origin
        UNION SELECT id FROM conversation WHERE agent = :agent AND forked_from = :session AND forked_from != ''
        UNION SELECT conversation_id FROM message WHERE kind = 'user' AND time > 0 AND (time, key) = (
            SELECT time, key FROM message WHERE conversation_id = :id AND kind = 'user' ORDER BY id LIMIT 1))
    ORDER BY c.ended DESC, c.forked_from != '' DESC, c.id DESC LIMIT {_MOST_COPIES}"""


def mark(archive: Archive, changed: Collection[int]) -> None:
    """Record which conversations another one has all of, so that the two are listed once."""
    query = (
        f"SELECT id, agent, session_id, forked_from FROM conversation WHERE parent = '' AND id {_AMONG_IDS}"
    )
    rows = archive.db.execute(query, {"ids": json.dumps(list(changed))}).fetchall()
    compared: set[int] = set()
    for conversation_id, agent, session_id, origin in rows:
        if conversation_id in compared and not origin:
            continue  # as a copy of an earlier one
        values = {"id": conversation_id, "agent": agent, "session": session_id, "origin": origin}
        latest_first = [_Relative._make(row) for row in archive.db.execute(_RELATIVES, values)]
        compared.update(relative.id for relative in latest_first)
        for position, earlier in enumerate(latest_first):
            later = next((one for one in latest_first[:position] if _has_all_of(archive, one, earlier)), None)
            if later:
                update = "UPDATE episode SET continued_by = ? WHERE conversation_id = ?"
                archive.db.execute(update, (later.id, earlier.id))


def _has_all_of(archive: Archive, later: _Relative, earlier: _Relative) -> bool:
    is_its_fork = later.forked_from == earlier.session_id
    if is_its_fork and earlier.ended <= later.started:
        return True
    # Some agents give a fork's copies new ids and times. Without that link, only the very same record will do.
    query = """SELECT 1 FROM message own WHERE conversation_id = :earlier
               AND (kind = 'user' OR id = (SELECT max(id) FROM message WHERE conversation_id = :earlier AND kind = 'assistant'))
               AND NOT EXISTS (SELECT 1 FROM message WHERE conversation_id = :later AND kind = own.kind
                               AND (key = own.key OR :is_fork AND text = own.text))"""
    values = {"later": later.id, "earlier": earlier.id, "is_fork": is_its_fork}
    return not archive.db.execute(query, values).fetchone()
