"""How each shape of command has fared across a project's conversations."""

from collections import defaultdict
from collections.abc import Iterable

from byheart.lessons.evidence import Witness
from byheart.lessons.observing import Run
from byheart.lessons.recoveries import Failure


class Outcomes:
    def __init__(self, witnesses: list[Witness]) -> None:
        self._successes: dict[str, dict[str, int]] = defaultdict(dict)  # when each conversation last had one
        self._failures: dict[str, list[Failure]] = defaultdict(list)
        self._runs: dict[str, list[tuple[str, Run]]] = defaultdict(list)
        for witness in witnesses:
            for shape, time in witness.observed.successes.items():
                by_session = self._successes[shape]
                by_session[witness.session_id] = max(time, by_session.get(witness.session_id, 0))
            for failure in witness.observed.failures:
                self._failures[failure.shape].append(failure)
            for run in witness.observed.runs:
                self._runs[run.purpose].append((witness.session_id, run))

    def last_success(self, shape: str) -> int:
        return max(self._successes[shape].values(), default=0)

    def succeeding(self, shapes: Iterable[str], after: int = -1) -> set[str]:
        """The conversations in which one of them succeeded."""
        return {
            session for shape in shapes for session, time in self._successes[shape].items() if time > after
        }

    def failures(self, shape: str, after: int) -> list[Failure]:
        return [failure for failure in self._failures[shape] if failure.time > after]

    def runs(self, purpose: str) -> list[tuple[str, Run]]:
        """Each with its conversation."""
        return self._runs[purpose]
