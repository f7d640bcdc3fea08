"""Erasing conversations by age, and letting those back in that turn out not to be too old."""

from byheart.archive import agent_files, erasing
from byheart.archive.clock import LEEWAY, Clock
from byheart.archive.ordering import renumber
from byheart.archive.store import Archive

# The topics of the archive's facts. Their keys are the ids of conversations.
_EXPIRED = "expired"  # when each had ended, as far as was known when it lost its words
_MISDATED = "misdated"  # when one with wrong dates was really last added to
_RETURNING = "returning"  # the last message of one that was resumed, and is to get its beginning back
# The key under which _EXPIRED says that it is complete. The first release kept no such list.
_IS_COMPLETE = "0"

# 2010. A clock that has lost its battery starts before this, and no agent's history does.
_EARLIEST_REAL_DATE = 1_262_304_000_000

_REAL_END = f"""max(c.ended, coalesce(
    (SELECT CAST(value AS INTEGER) FROM fact WHERE topic = '{_MISDATED}' AND key = CAST(c.id AS TEXT)), 0))"""


def ended_before(archive: Archive, cutoff: int) -> dict[int, int]:
    """By id, the end of each conversation that is older than ``cutoff`` and still has words."""
    rows = archive.db.execute(
        f"""SELECT id, {_REAL_END} AS real_end FROM conversation c
            WHERE ended BETWEEN 1 AND :cutoff AND real_end <= :cutoff
            AND EXISTS (SELECT 1 FROM message WHERE conversation_id = c.id)""",
        {"cutoff": cutoff},
    )
    return dict(rows)


def expire(archive: Archive, cutoff: int) -> bool:
    """Erase the words of the conversations that ended before ``cutoff``, and return whether there were any.

    Their folders stay, as they say who may see what is added to one.
    """
    ends = ended_before(archive, cutoff)
    if not ends:
        return False
    erasing.erase_words(archive, ends)
    for conversation_id, end in ends.items():
        archive.set_fact(_EXPIRED, str(conversation_id), end)
    return True


def expired_until(archive: Archive, conversation_id: int) -> int:
    """The time up to which a conversation's words have expired; 0 if none have."""
    query = "SELECT CAST(value AS INTEGER) FROM fact WHERE topic = ? AND key = ?"
    row = archive.db.execute(query, (_EXPIRED, str(conversation_id))).fetchone()
    return row[0] if row else 0


def mark_misdated(archive: Archive, clock: Clock, after_message: int) -> None:
    """Count the age of a conversation from now, if the messages just imported have dates that can't be right."""
    rows = archive.db.execute(
        "SELECT conversation_id, max(time) FROM message NOT INDEXED WHERE id > ? GROUP BY conversation_id",
        (after_message,),
    )
    marked = archive.facts(_MISDATED)
    for conversation_id, latest in rows.fetchall():
        has_the_slow_clocks_date = clock.is_behind() and abs(latest - clock.reading) <= LEEWAY
        # Reading such a transcript again doesn't make it any younger.
        is_newly_impossible = 0 < latest < _EARLIEST_REAL_DATE and str(conversation_id) not in marked
        if has_the_slow_clocks_date or is_newly_impossible:
            archive.set_fact(_MISDATED, str(conversation_id), clock.believed)


def readmit(archive: Archive, cutoff: int, clock: Clock) -> None:
    """Have the transcripts read again if a conversation that expired is not older than ``cutoff`` after all."""
    _complete_list_of_expired(archive)
    # One that lies in the future shows that the clock is behind, and not that it expired too soon.
    due = archive.db.execute(
        "SELECT key FROM fact WHERE topic = ? AND CAST(value AS INTEGER) BETWEEN ? AND ?",
        (_EXPIRED, max(cutoff, 0) + 1, clock.reading + LEEWAY),
    ).fetchall()
    if not due:
        return
    for (key,) in due:
        archive.delete_fact(_EXPIRED, key)
        query = "SELECT max(id) FROM message WHERE conversation_id = ?"
        (last_message,) = archive.db.execute(query, (int(key),)).fetchone()
        if last_message:
            archive.set_fact(_RETURNING, key, last_message)
    agent_files.read_all_again(archive)


def put_beginnings_first(archive: Archive) -> bool:
    """Reorder the resumed conversations whose beginning has come back, and return whether there were any."""
    reordered = False
    for key, last_message in archive.facts(_RETURNING).items():
        if _reorder(archive, int(key), last_message):
            archive.delete_fact(_RETURNING, key)
            reordered = True
    return reordered


def _reorder(archive: Archive, conversation_id: int, last_message: int) -> bool:
    """Messages count in the order of their ids, so all that follow the beginning get new ones."""
    query = "SELECT id, time FROM message WHERE conversation_id = ? ORDER BY id"
    messages = archive.db.execute(query, (conversation_id,)).fetchall()
    kept_times = [time for message_id, time in messages if message_id <= last_message and time]
    resumed = min(kept_times, default=0)
    beginning = [message_id for message_id, time in messages if 0 < time < resumed]
    if not beginning:
        return False
    ids = [message_id for message_id, _ in messages]
    renumber(archive, sorted(ids, key=lambda message_id: not last_message < message_id <= beginning[-1]))
    archive.db.execute("DELETE FROM episode WHERE conversation_id = ?", (conversation_id,))
    return True


def _complete_list_of_expired(archive: Archive) -> None:
    """Once, enter the conversations that lack their first message."""
    query = "SELECT 1 FROM fact WHERE topic = ? AND key = ?"
    if archive.db.execute(query, (_EXPIRED, _IS_COMPLETE)).fetchone():
        return
    rows = archive.db.execute(
        """SELECT id, iif(EXISTS (SELECT 1 FROM message WHERE conversation_id = c.id), started, ended)
           FROM conversation c WHERE started > 0
           AND NOT EXISTS (SELECT 1 FROM message WHERE conversation_id = c.id AND time = c.started)"""
    )
    for conversation_id, end in rows.fetchall():
        archive.set_fact(_EXPIRED, str(conversation_id), end)
    archive.set_fact(_EXPIRED, _IS_COMPLETE, 0)
