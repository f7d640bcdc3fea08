"""What OpenCode's database tells of a session as a whole: its origin, who drives it, and what was taken back."""

import sqlite3
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from byheart.agents.formats.opencode.parts import Part
from byheart.agents.formats.records import field, mapping, mappings, milliseconds, value_of
from byheart.agents.reading import BadLine
from byheart.model import Driven, Driver, Opened, Undone

# A fork doesn't name its origin, but its messages keep their times, which lie before the fork's own.
_ORIGIN = """
    SELECT s.id FROM message copy
    CROSS JOIN session s ON s.time_created < :created AND s.parent_id IS NULL
    CROSS JOIN message original ON original.session_id = s.id AND original.time_created = copy.time_created
    WHERE copy.session_id = :id AND copy.time_created < :created
    GROUP BY s.id ORDER BY count(*) DESC, s.time_created LIMIT 1"""
_REVERT_TIME = "SELECT min(time_created) FROM part WHERE message_id = :message AND :part IN ('', id)"


class Session:
    """One session's row. Releases differ in its columns."""

    def __init__(self, db: sqlite3.Connection, session_id: str) -> None:
        self._db = db
        self._id = session_id
        cursor = db.execute("SELECT * FROM session WHERE id = ?", (session_id,))
        names = [column[0] for column in cursor.description]
        self._row = dict(zip(names, cursor.fetchone() or (), strict=False))
        self._parent_id = field(self._row, "parent_id")

    @cached_property
    def opened(self) -> Opened:
        if self._parent_id:
            return Opened(self._id, (self._parent_id,))
        return Opened(self._id, forked_from=self._origin())

    def driven(self) -> Iterator[Driven]:
        """``opencode run`` forbids its session to ask questions. Nothing else says what made a session."""
        try:
            rules = mappings(value_of(field(self._row, "permission") or "[]"))
        except BadLine:
            return
        forbidden = [rule.get("permission") for rule in rules if rule.get("action") == "deny"]
        if "question" in forbidden and not self._parent_id:
            yield Driven(Driver.SCRIPT)

    def reverted(self) -> Iterator[Undone]:
        """What ``/undo`` took back stays in the database until the next prompt."""
        revert = mapping(self._row.get("revert"))
        if not revert:
            return
        start = {"message": field(revert, "messageID"), "part": field(revert, "partID")}
        (since,) = self._db.execute(_REVERT_TIME, start).fetchone()
        if since and self._times:
            yield Undone(milliseconds(since), self._times[-1] + 1)

    def deleted_before(self, prompt: Part) -> Iterator[Undone]:
        """A prompt deletes what was reverted. So whatever was imported between it and the part before it is undone."""
        earlier = bisect_left(self._times, prompt.time)
        since = self._times[earlier - 1] + 1 if earlier else 1
        until = min(prompt.time, prompt.message_time())  # so a copied part, which is late, leaves no gap
        if since < until:
            yield Undone(since, until)

    @cached_property
    def _times(self) -> list[int]:
        rows = self._db.execute("SELECT time_created FROM part WHERE session_id = ?", (self._id,))
        return sorted(milliseconds(time) for (time,) in rows)

    def _origin(self) -> str:
        values = {"id": self._id, "created": self._row.get("time_created")}
        with suppress(sqlite3.OperationalError):  # without these columns, the messages can still be read
            for (origin,) in self._db.execute(_ORIGIN, values):
                return str(origin)
        return ""
