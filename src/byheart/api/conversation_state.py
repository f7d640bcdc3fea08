"""What a conversation has been told already, so that it isn't told twice."""

import os

from byheart import deadlines
from byheart.agents.dialect import HookEvent
from byheart.locations import Locations, digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.locks import Lock

TURN = "turn"  # when the turn began, and how long the transcript was then or that it has been sent back


class ConversationState:
    """A file of lines "subject substance git-state", in the cache: losing it costs one repeat.

    Hooks that overlap take turns, from reading it until it is saved.
    """

    def __init__(self, locations: Locations, agent: str, event: HookEvent, *, read_only: bool) -> None:
        self._locations = locations
        name = digest(f"{agent}\0{event.session_id}\0{event.subagent_id}")
        self._path = os.path.join(locations.conversations, name) if event.session_id else ""
        self.prepared = self._path and f"{self._path}.prepared"  # see ``hook.prepared``
        self._versions: dict[str, list[str]] = {}
        self._changed = False
        self._lock = self._take_turn() if event.overlaps and self._path and not read_only else None
        try:
            with open(self._path, "rb") as file:
                lines = file.read().decode("utf-8", "replace").split("\n")
        except OSError:
            return
        self._versions = {fields[0]: fields[1:] for line in lines if len(fields := line.split(" ")) == 3}

    def _take_turn(self) -> "Lock":
        from byheart.locks import Lock

        lock = Lock(f"{self._path}.lock")
        try:
            self._locations.create(self._locations.cache, self._locations.conversations)
            lock.acquire(deadlines.CONVERSATION_LOCK)
        except OSError:
            pass  # a full or read-only disk, or one without locks, is no reason to say nothing
        return lock

    def has(self, subject: str, version: tuple[str, str]) -> bool:
        substance, git_state = self._versions.get(subject, ("", ""))
        return substance == version[0] and version[1] in ("", git_state)

    def get(self, subject: str) -> list[str] | None:
        return self._versions.get(subject)

    def with_substance(self, substance: str) -> dict[str, str]:
        """The second field of each such subject."""
        return {subject: fields[1] for subject, fields in self._versions.items() if fields[0] == substance}

    def add(self, subject: str, version: tuple[str, str]) -> None:
        self._versions[subject], self._changed = list(version), True

    def forget(self) -> None:
        """What it was told. When its turn began still holds after a compaction."""
        self._changed = bool(self._versions)
        self._versions = {subject: version for subject, version in self._versions.items() if subject == TURN}

    def save(self) -> None:
        if self._changed and self._path:
            self._locations.create(self._locations.cache, self._locations.conversations)
            text = "".join(f"{subject} {' '.join(version)}\n" for subject, version in self._versions.items())
            with open(self._path, "wb") as file:
                file.write(text.encode("utf-8", "replace"))
        if self._lock:
            self._lock.release()
