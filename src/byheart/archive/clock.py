"""How far the machine's clock can be believed, for work that erases by age.

One reading can't tell a wrong clock from a long absence. So the archive remembers the time that it believes,
and follows a clock that has jumped only once that has been in use for a week.
"""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from byheart.archive.store import Archive
from byheart.locations import Locations

_HOUR = 3_600_000
DAY = 24 * _HOUR
LEEWAY = DAY + 2 * _HOUR  # a night without work, or a wrong time zone, is no jump
TRIAL_DAYS = 7
_TOPIC = "clock"


class Clock(NamedTuple):
    """It is stored as a JSON array."""

    reading: int  # what the machine says
    believed: int
    trial: int = 0  # how long the machine's clock has been in use since the two came apart

    def surely_reached(self) -> int:
        """The latest time that has come by both accounts."""
        return min(self.reading, self.believed)

    def is_behind(self) -> bool:
        return self.reading < self.believed - LEEWAY

    def after(self, reading: int) -> "Clock":
        """What to believe once the machine has given another reading."""
        if abs(reading - self.believed) <= LEEWAY:
            return Clock(reading, reading)
        step = reading - self.reading
        has_just_jumped = self.reading == self.believed or step < -_HOUR
        if has_just_jumped:
            return Clock(reading, self.believed)
        trial = self.trial + min(step, DAY)  # a longer pause may be another jump
        believed = self.believed
        if trial >= TRIAL_DAYS * DAY:
            # This bears out the reading before. The step since may be a new jump.
            believed, trial = self.reading, 0
        if step <= LEEWAY:
            believed += step
        return Clock(reading, believed, trial)


def read_clock(archive: Archive, locations: Locations) -> Clock:
    """Take a reading, and remember it. Call it before anything is imported or published."""
    reading = int(time.time() * 1000)
    stored = archive.facts(_TOPIC).get("last")
    before = Clock(*stored) if stored else _first_clock(archive, locations, reading)
    clock = before.after(reading)
    if clock.is_behind() and _newest_work(archive) <= reading + LEEWAY:
        clock = Clock(reading, reading)  # no work bears out the later time, so that was the wrong one
    if not stored or abs(reading - before.reading) > _HOUR:  # most refreshes needn't write
        archive.set_fact(_TOPIC, "last", clock)
    return clock


def _first_clock(archive: Archive, locations: Locations, reading: int) -> Clock:
    """For an archive without a reading, go by the signs of its last refresh. An empty one has nothing to lose."""
    if not archive.last_message_id():
        return Clock(reading, reading)
    last_refresh = _newest_work(archive)
    with suppress(OSError):
        last_refresh = int(os.path.getmtime(locations.index) * 1000)
    believed = min(last_refresh, reading)
    return Clock(believed, believed)


def _newest_work(archive: Archive) -> int:
    (ended,) = archive.db.execute("SELECT coalesce(max(ended), 0) FROM conversation").fetchone()
    return int(ended)
