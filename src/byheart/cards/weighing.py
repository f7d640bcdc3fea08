"""How much a thread of work matters now: by its size, and by how much work has followed it."""

from bisect import bisect_right
from collections.abc import Sequence
from math import log2

from byheart.model import State, Thread, day

# A thread's weight is halved by so many later days on which the project was worked on, and by so many later threads.
_DAYS = 4
_THREADS = 24
_SMALL = 3  # messages
_OPEN = 1.1
_WITHOUT_CHANGES = 0.7


class Weigher:
    """Age is counted in the project's own work, so a dormant project is weighed as an active one is."""

    def __init__(self, threads: Sequence[Thread]) -> None:
        self._ends = sorted(thread.time for thread in threads)
        times = {*self._ends, *(step.time for thread in threads for step in thread.steps)}
        days = sorted(set(map(day, times)), reverse=True)
        self._ages = {date: age for age, date in enumerate(days)}

    def active_days_since(self, time: int) -> int:
        return self._ages[day(time)]

    def of_work(self, size: int, time: int) -> float:
        later_threads = len(self._ends) - bisect_right(self._ends, time)
        halvings = self.active_days_since(time) / _DAYS + later_threads / _THREADS
        return float(log2(1 + size / _SMALL) * 0.5**halvings)

    def of_thread(self, thread: Thread) -> float:
        weight = self.of_work(thread.size, thread.time)
        if thread.state == State.OPEN:
            return weight * _OPEN
        return weight if thread.files or thread.pull_request else weight * _WITHOUT_CHANGES
