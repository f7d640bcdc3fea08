"""The file, in the cache, that keeps a conversation's state from one call of the hook to the next."""

import os

from byheart import deadlines
from byheart.agents.dialect import HookEvent
from byheart.api.conversation_state import ConversationState
from byheart.locations import Locations, digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.locks import Lock


class StateFile:
    """Hooks that overlap take turns, from opening it until it is saved. A conversation without an id has no file."""

    def __init__(self, locations: Locations, agent: str, event: HookEvent, *, read_only: bool) -> None:
        self._locations = locations
        self._path = ""
        self.prepared_path = ""  # see ``hook.prepared``
        self._lock: Lock | None = None
        if event.session_id:
            name = digest(f"{agent}\0{event.session_id}\0{event.subagent_id}")
            self._path = os.path.join(locations.conversations, name)
            self.prepared_path = f"{self._path}.prepared"
            if event.overlaps and not read_only:
                self._lock = self._take_turn()
        self.state = self._read()
        self._as_read = self.state.to_stored()

    def save(self) -> None:
        text = self.state.to_stored()
        if self._path and text != self._as_read:
            self._locations.create(self._locations.cache, self._locations.conversations)
            with open(self._path, "wb") as file:
                file.write(text.encode())
        if self._lock:
            self._lock.release()

    def _read(self) -> ConversationState:
        try:
            with open(self._path, "rb") as file:
                return ConversationState.from_stored(file.read().decode("utf-8", "replace"))
        except OSError:
            return ConversationState()

    def _take_turn(self) -> "Lock":
        from byheart.locks import Lock

        lock = Lock(f"{self._path}.lock")
        try:
            self._locations.create(self._locations.cache, self._locations.conversations)
            lock.acquire(deadlines.CONVERSATION_LOCK)
        except OSError:
            pass  # a full or read-only disk, or one without locks, is no reason to say nothing
        return lock
