"""Times that lie in the future, because a clock was fast when they were written or this machine's is slow.

Which of the two it was can't be told. So what is stored is never changed: while a time is in the future it is set
aside, and once the clock has reached it, it counts again.
"""

import time
from typing import NamedTuple

from byheart.archive.store import Archive
from byheart.model import Conversation

_SKEW = 5 * 60_000  # by which two clocks that are both right may differ
_DAY = 86_400_000
TOPIC = "ahead"  # of the archive's facts; the keys are the ids of conversations

# In SQL, the latest that a row of "conversation" is taken to have ended.
LATEST_END = f"""coalesce((SELECT json_extract(value, '$[1]') FROM fact
                           WHERE topic = '{TOPIC}' AND key = CAST(conversation.id AS TEXT)), {1 << 62})"""


class _Ahead(NamedTuple):
    """A conversation that ends in the future. It is stored as a JSON array."""

    recorded_end: int
    assumed_end: int  # 0 if it is unknown


def horizon() -> int:
    """The latest time that isn't in the future."""
    return int(time.time() * 1000) + _SKEW


def or_unknown(milliseconds: int) -> int:
    """A time, or 0 if it is in the future."""
    return 0 if milliseconds > horizon() else milliseconds


def is_future_day(noon: int) -> bool:
    """Whether a date, given by its noon, is yet to come. Today's may have been written in another time zone."""
    return noon > horizon() + 2 * _DAY


def update(archive: Archive, after_message: int) -> None:
    """Give the conversations that end in the future another end. ``after_message`` was the last before the import."""
    latest = horizon()
    now = latest - _SKEW
    known = _stored(archive)
    ends = dict(archive.db.execute("SELECT id, ended FROM conversation WHERE ended > ?", (latest,)))
    for conversation_id in known.keys() - ends.keys():
        archive.delete_fact(TOPIC, str(conversation_id))
    if not ends:
        return
    grown = _ends_of_new_messages(archive, after_message)
    just_now = _time_of_import(grown, now, latest)
    for conversation_id, recorded_end in ends.items():
        before = known.get(conversation_id, _Ahead(0, 0))
        assumed_end = before.assumed_end if before.assumed_end <= latest else 0
        has_moved = recorded_end != before.recorded_end
        is_news = after_message > 0 and grown.get(conversation_id, 0) == recorded_end
        if has_moved and (is_news or recorded_end < now + _DAY):
            assumed_end = max(assumed_end, just_now)
        if conversation_id in grown or (recorded_end, assumed_end) != before:
            assumed_end = max(assumed_end, _last_time_until(archive, conversation_id, latest))
        if (recorded_end, assumed_end) != before:
            archive.set_fact(TOPIC, str(conversation_id), _Ahead(recorded_end, assumed_end))


def assumed_ends(archive: Archive) -> dict[int, int]:
    """By id, when each conversation that ends in the future is taken to have ended."""
    return {conversation_id: ahead.assumed_end for conversation_id, ahead in _stored(archive).items()}


def assumed_end(archive: Archive, conversation_id: int) -> int:
    """The latest that one conversation is taken to have ended."""
    query = f"SELECT {LATEST_END} FROM conversation WHERE id = ?"
    (end,) = archive.db.execute(query, (conversation_id,)).fetchone()
    return int(end)


def ending_by(conversation: Conversation, end: int | None) -> Conversation:
    """A conversation none of whose times is after ``end``."""
    if end is None or conversation.ended <= end:
        return conversation
    return conversation._replace(
        started=min(conversation.started, end),
        ended=end,
        worked=min(conversation.worked, max(end, 1)),  # 1 is work at an unknown time
    )


def _stored(archive: Archive) -> dict[int, _Ahead]:
    return {int(key): _Ahead(*value) for key, value in archive.facts(TOPIC).items()}


def _ends_of_new_messages(archive: Archive, after_message: int) -> dict[int, int]:
    query = "SELECT conversation_id, max(time) FROM message NOT INDEXED WHERE id > ? GROUP BY conversation_id"
    return dict(archive.db.execute(query, (after_message,)))


def _time_of_import(grown: dict[int, int], now: int, latest: int) -> int:
    """When the new messages were written, as a refresh follows each turn; 0 if this one caught up on days of work.

    Work with a sound date that came in the same import counts as later.
    """
    earliest = min((end for end in grown.values() if 0 < end <= latest), default=now)
    return min(earliest, now) - 1 if earliest > now - _DAY else 0


def _last_time_until(archive: Archive, conversation_id: int, latest: int) -> int:
    query = "SELECT coalesce(max(time), 0) FROM message WHERE conversation_id = ? AND time <= ?"
    (last,) = archive.db.execute(query, (conversation_id, latest)).fetchone()
    return int(last)
