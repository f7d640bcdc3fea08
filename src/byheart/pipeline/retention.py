"""The steps of a refresh that apply ``retention_days``."""

from byheart.archive import expiry
from byheart.archive.clock import DAY, TRIAL_DAYS, read_clock
from byheart.model import Problem, day
from byheart.pipeline.workspace import Workspace
from byheart.search import word_indexer
from byheart.text.plurals import count


class Retention:
    """Make it first in a refresh: it reads the clock, and lets the import bring back what expired too soon."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._clock = read_clock(workspace.archive, workspace.locations)
        self._cutoff = self._cutoff_at(self._clock.surely_reached())
        self._last_message = workspace.archive.last_message_id()
        expiry.readmit(workspace.archive, self._cutoff, self._clock)

    def apply(self) -> bool:
        """Erase what is too old, after the import. Returns whether any message has gone or moved."""
        archive = self._workspace.archive
        if archive.last_message_id() > self._last_message:
            expiry.mark_misdated(archive, self._clock, self._last_message)
        reordered = expiry.put_beginnings_first(archive)
        expired = self._cutoff > 0 and expiry.expire(archive, self._cutoff)
        if not (reordered or expired):
            return False
        word_indexer.discard_search_indexes(self._workspace.locations)
        return True

    def problems(self) -> list[Problem]:
        """Tell of a jump of the clock that would have erased something. A few days off work are no news."""
        clock = self._clock
        if not self._cutoff or clock.reading - clock.believed <= TRIAL_DAYS * DAY:
            return []
        spared = expiry.ended_before(self._workspace.archive, self._cutoff_at(clock.reading))
        if not spared:
            return []
        reason = (
            f"the date has jumped from {day(clock.believed)} to {day(clock.reading)}, "
            f"so retention_days spares {count(len(spared), 'conversation')} for now"
        )
        remedy = (
            f"If the clock is wrong, set it. If it is right, expiry goes on after {TRIAL_DAYS} days of use."
        )
        return [Problem(self._workspace.locations.config, reason, whole_file=False, remedy=remedy)]

    def _cutoff_at(self, now: int) -> int:
        """The time before which a conversation is too old; 0 if none is."""
        days = self._workspace.settings.retention_days
        today = now // DAY  # whole days, so that something expires at most once a day
        return max(today - days, 0) * DAY if days else 0
