"""Sharing a large import's work with a helper process.

The helper is handed all that it needs and stores nothing, so it can be killed at any moment. Whatever it leaves undone,
for any reason, is done in this process, and the results are the same either way.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

    from byheart.helper_process import HelperProcess

Job = TypeVar("Job")
Result = TypeVar("Result")

# A job's size is about the number of characters that it works through.
LARGEST_JOB = 2_000_000  # that is held in memory whole
_BATCH_SIZE = 60_000
_BATCHES_BEFORE_HELP = 10  # they take about as long as a process takes to start
_MOST_WAITING = 4_000_000  # the size of all batches whose results aren't taken yet


class _Sharing:
    """Starts the helper when there has been enough work to pay for one."""

    def __init__(self) -> None:
        self.helper: HelperProcess | None = None
        self._batches = 0

    def offer(self, work: Callable[[Job], Iterable[Result]], batch: "_Batch") -> None:
        """Give the helper a batch, unless it has enough to do."""
        self._batches += 1
        if self._batches == _BATCHES_BEFORE_HELP and (os.cpu_count() or 1) > 1:
            from byheart.helper_process import HelperProcess  # most refreshes don't need subprocess

            with suppress(OSError):
                self.helper = HelperProcess(work)
        if self.helper and self.helper.has_room():
            batch.reply = self.helper.submit(work, batch.jobs)


_SHARING: ContextVar[_Sharing | None] = ContextVar("sharing", default=None)


class _Batch:
    def __init__(self) -> None:
        self.jobs: list[Any] = []
        self.size = 0
        self.reply: Future[list[Any] | None] | None = None  # if the helper has it
        self._results: list[Any] | None = None

    def do(self, work: Callable[[Any], Iterable[Any]]) -> None:
        self._results = [result for job in self.jobs for result in work(job)]

    def is_with_the_helper(self) -> bool:
        return self.reply is not None and not self.reply.done()

    def results(self, work: Callable[[Any], Iterable[Any]]) -> Iterable[Any]:
        if self.reply:
            self._results = self.reply.result()
        if self._results is None:
            return (result for job in self.jobs for result in work(job))
        return self._results


@contextmanager
def allowed() -> Iterator[None]:
    """Let ``results`` use a helper during the block. One serves all steps, so it loads and learns things once."""
    sharing = _Sharing()
    token = _SHARING.set(sharing)
    try:
        yield
    finally:
        _SHARING.reset(token)
        if sharing.helper:
            sharing.helper.close()


def results(work: Callable[[Job], Iterable[Result]], jobs: Iterable[tuple[Job, int]]) -> Iterator[Result]:
    """All that ``work`` yields for each job, in order. Each job comes with its size.

    ``work`` must change nothing. It is pickled, as are the results and the jobs up to ``LARGEST_JOB``.
    Jobs are taken some way ahead of their results.
    """
    sharing = _SHARING.get()
    waiting: deque[_Batch] = deque()
    for batch in _batches(jobs):
        is_large = batch.size > LARGEST_JOB
        if sharing and not is_large:
            sharing.offer(work, batch)
        if waiting and not (batch.reply or is_large):
            batch.do(work)
        waiting.append(batch)
        while waiting and (is_large or not waiting[0].is_with_the_helper() or _is_too_much(waiting)):
            yield from waiting.popleft().results(work)
    for batch in waiting:
        yield from batch.results(work)


def _is_too_much(waiting: Iterable[_Batch]) -> bool:
    return sum(batch.size for batch in waiting) > _MOST_WAITING


def _batches(jobs: Iterable[tuple[Job, int]]) -> Iterator[_Batch]:
    batch = _Batch()
    for job, size in jobs:
        batch.jobs.append(job)
        batch.size += size
        if batch.size >= _BATCH_SIZE:
            yield batch
            batch = _Batch()
    if batch.jobs:
        yield batch
