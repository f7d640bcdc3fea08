"""The lines that the index holds ready for a conversation's start. ``start_rows`` makes them."""

from byheart.cards.card import Card, Line

# Whose words a standing line has, which decides where it goes and what it may displace.
HEAD, OWNERS, AGENTS = range(3)


class StandingLine:
    """A line about a project that holds on every branch."""

    def __init__(self, rank: int, agent: str, stored: str) -> None:
        self.rank = rank
        self.agent = agent  # in whose own memory it is; empty if in none
        (self.line,) = Card.from_stored(stored).lines


class ThreadRow:
    """One of a project's main threads."""

    def __init__(
        self,
        entity: int,
        own_branch: str,
        folder: str,
        state: str,
        time: int,
        sessions: str,
        lines: str,
        record: str,
        terms: str,
    ) -> None:
        self.entity = entity
        self.own_branch = own_branch  # empty on a trunk
        self.folder = folder
        self.is_open = state == "open"
        self.has_landed = state == "landed"
        self.time = time
        self.sessions = sessions.split("\n")
        self.record = record  # the whole thread, in JSON
        self.terms = terms.split()
        self._lines = lines

    def line(self, *, in_full: bool) -> Line:
        return Card.from_stored(self._lines).lines[in_full]
