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
_Work = Callable[[Any], Iterable[Any]]

# A job's size is about the number of characters that it works through.
LARGEST_JOB = 2_000_000  # that is held in memory whole
_BATCH_SIZE = 60_000
_BATCHES_BEFORE_HELP = 10  # they take about as long as a process takes to start
_MOST_WITH_THE_HELPER = 6  # batches, so that it has work while this process stores results
_MOST_WAITING = 4_000_000  # the size of all batches whose results aren't taken yet


class _Sharing:
    def __init__(self) -> None:
        self.helper: HelperProcess | None = None
        self._batches = 0

    def count_a_batch(self, work: _Work) -> None:
        """Start the helper once there has been enough work to pay for one."""
        self._batches += 1
        if self._batches == _BATCHES_BEFORE_HELP and (os.cpu_count() or 1) > 1:
            from byheart.helper_process import HelperProcess  # most refreshes don't need subprocess

            with suppress(OSError):
                self.helper = HelperProcess(work)


_SHARING: ContextVar[_Sharing | None] = ContextVar("sharing", default=None)


class _Batch:
    def __init__(self) -> None:
        self.jobs: list[Any] = []
        self.size = 0
        self.reply: Future[list[Any] | None] | None = None  # if the helper has it
        self._results: list[Any] | None = None

    def do(self, work: _Work) -> None:
        self._results = [result for job in self.jobs for result in work(job)]

    def is_with_the_helper(self) -> bool:
        return self.reply is not None and not self.reply.done()

    def results(self, work: _Work) -> Iterable[Any]:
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
    for number, batch in enumerate(_batches(jobs)):
        if sharing:
            sharing.count_a_batch(work)
        helper = sharing.helper if sharing else None
        # Its share grows slowly, or it would get all of a short list of jobs.
        share = min(1 + number // 2, _MOST_WITH_THE_HELPER)
        while waiting and _is_time_for_the_oldest(waiting, helper, share):
            yield from waiting.popleft().results(work)
        if batch.size <= LARGEST_JOB:  # a larger one gives its results bit by bit, when its turn comes
            if helper and helper.has_room(share):
                batch.reply = helper.submit(work, batch.jobs)
            elif waiting:
                batch.do(work)  # in place of waiting for the helper
        waiting.append(batch)
    for batch in waiting:
        yield from batch.results(work)


def _is_time_for_the_oldest(waiting: deque[_Batch], helper: "HelperProcess | None", share: int) -> bool:
    if sum(batch.size for batch in waiting) > _MOST_WAITING:
        return True
    if helper and helper.has_room(share):
        return False  # keeping it busy comes first
    return not waiting[0].is_with_the_helper()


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
