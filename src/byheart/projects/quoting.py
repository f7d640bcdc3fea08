"""Which commits' subjects may go on a project's card. Git holds the work of hidden conversations and folders too."""

from collections.abc import Iterable
from typing import NamedTuple

from byheart.model import Conversation
from byheart.privacy.verdicts import Boundaries

_SLACK = 5 * 60_000  # after a conversation's last message, in which its commit may still be made


class CommitFilter(NamedTuple):
    top: str  # of the checkout
    boundaries: Boundaries
    hidden_spans: tuple[tuple[int, int], ...] = ()

    @classmethod
    def beside(cls, top: str, boundaries: Boundaries, hidden: Iterable[Conversation]) -> "CommitFilter":
        """For a project that has these conversations, which may not show on its card."""
        spans = [(one.started, one.ended + _SLACK) for one in hidden if not one.automated]
        return cls(top, boundaries, tuple(sorted(spans)))

    def admits(self, time: int, files: Iterable[str] = ()) -> bool:
        """``files`` are those that the commit changed, as git names them."""
        # Git drops the milliseconds.
        if any(start - 1000 <= time <= end for start, end in self.hidden_spans):
            return False
        if not self.boundaries.restricts_anything():
            return True
        paths = [self.top, *(f"{self.top}/{file}" for file in files)]
        return self.boundaries.scope_of(paths) == self.boundaries.scope_of([self.top])
