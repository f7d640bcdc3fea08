"""Fitting a second reading of a transcript to the first, so that a better reader doubles nothing and loses nothing.

A record that both readers read alike has the same key, and so the same row. That leaves the rows that are new, which
were stored last wherever they belong, and the old rows that the new reader didn't come upon.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from byheart.archive import conversations, expiry
from byheart.archive.message_writer import CALL_KINDS
from byheart.archive.ordering import renumber
from byheart.archive.store import Archive

_TOPIC = "rereading"
_ROWS_HAVE_CHANGED = "changed"
_LEAST_SHARED = 0.8  # of the shorter text's words, for one message to be a part of another


class _Row(NamedTuple):
    id: int
    key: int
    kind: str
    time: int


def reconcile(archive: Archive, conversation_id: int, keys_read: list[int], last_old_id: int) -> set[int]:
    """Put a conversation's new rows in their places, and delete the old rows that they stand for.

    Returns the ids that hold words which the archive had before, though they are later than ``last_old_id``.
    """
    archive.db.execute(
        "DELETE FROM message WHERE conversation_id = ? AND id > ? AND time BETWEEN 1 AND ?",
        (conversation_id, last_old_id, expiry.expired_until(archive, conversation_id)),
    )
    query = "SELECT id, key, kind, time FROM message WHERE conversation_id = ? ORDER BY id"
    rows = [_Row._make(row) for row in archive.db.execute(query, (conversation_id,))]
    old = [row for row in rows if row.id <= last_old_id]
    new = [row for row in rows if row.id > last_old_id]
    conversations.start_digests_anew(archive, [conversation_id])
    if not (old and new):
        return set()

    read = set(keys_read)
    heirs = _heirs(archive, [row for row in old if row.key not in read], new)
    archive.db.executemany("DELETE FROM message WHERE id = ?", [(row_id,) for row_id in heirs])
    old = [row for row in old if row.id not in heirs]
    moved = renumber(archive, _in_order(old, new, keys_read))
    if heirs or moved:
        note_changed_rows(archive)
    known_before = {row.id for row in old}.union(*heirs.values())
    return {later for row_id in known_before if (later := moved.get(row_id, row_id)) > last_old_id}


def _heirs(archive: Archive, unread: list[_Row], new: list[_Row]) -> dict[int, set[int]]:
    """For each old row whose words are now in new rows of the same time, those rows.

    Any other stays: its record may have left the file since, and then this is the only copy.
    """
    new_by_time = defaultdict(list)
    for row in new:
        if row.kind not in CALL_KINDS:
            new_by_time[row.time].append(row.id)
    heirs = {}
    for row in unread:
        if row.kind in CALL_KINDS or row.time not in new_by_time:
            continue
        words = _words_of(archive, row.id)
        parts = set()
        kept: set[str] = set()
        for new_id in new_by_time[row.time]:
            new_words = _words_of(archive, new_id)
            shared = words & new_words
            if shared and len(shared) >= _LEAST_SHARED * min(len(words), len(new_words)):
                parts.add(new_id)
                kept |= shared
        if 2 * len(kept) > len(words):
            heirs[row.id] = parts
    return heirs


def _words_of(archive: Archive, message_id: int) -> set[str]:
    (text,) = archive.db.execute("SELECT text FROM message WHERE id = ?", (message_id,)).fetchone()
    return set(re.findall(r"\w+", text))


def _in_order(old: list[_Row], new: list[_Row], keys_read: list[int]) -> list[int]:
    """The ids of the old rows as they stand, with each new row before the old one that was read next."""
    old_keys = {row.key for row in old}
    unplaced = {row.key: row.id for row in new}
    before: dict[int, list[int]] = defaultdict(list)  # by the old row's key
    waiting: list[int] = []
    for key in dict.fromkeys(keys_read):
        if key in unplaced:
            waiting.append(unplaced.pop(key))
        elif key in old_keys and waiting:
            before[key] = waiting
            waiting = []
    ordered = []
    for row in old:
        ordered += before[row.key]
        ordered.append(row.id)
    return ordered + waiting + list(unplaced.values())


def note_changed_rows(archive: Archive) -> None:
    """Have what was made from the old rows made again. It is committed with them, so a kill doesn't lose it."""
    archive.set_fact(_TOPIC, _ROWS_HAVE_CHANGED, True)


def rows_have_changed(archive: Archive) -> bool:
    return _ROWS_HAVE_CHANGED in archive.fact_texts(_TOPIC)


def settle(archive: Archive) -> None:
    archive.delete_fact(_TOPIC, _ROWS_HAVE_CHANGED)
