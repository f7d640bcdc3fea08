"""What a conversation has been told already, so that it isn't told twice. It is kept in a small file in the cache."""

import os

from byheart import deadlines, fastjson
from byheart.agents.dialect import HookEvent
from byheart.locations import Locations, digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.index.reader import CardVersion
    from byheart.locks import Lock


class Turn:
    """The turn that is going on: from a prompt until the agent stops."""

    def __init__(self, started: float, transcript_size: int, sent_back: bool = False) -> None:
        self.started = started  # seconds since 1970
        self.transcript_size = transcript_size  # when it started
        self.sent_back = sent_back  # to run a rule's checks, which happens once in a turn


class ConversationState:
    def __init__(self) -> None:
        self.turn: Turn | None = None
        self.context_since = 0  # when it began or was last compacted, in milliseconds; 0 if that isn't known
        self.forget_what_was_told()

    def forget_what_was_told(self) -> None:
        """The conversation has lost its context. When its turn began still holds."""
        self.start_version = ""  # a digest of the L0 that it has
        self.start_card = ""  # the content of this folder's card at that time; see ``CardVersion``
        self.standing_told: list[str] = []  # the keys of the facts and notes that it has, if any are untold
        self.has_untold_facts = False
        self.needs_restoring = False  # it was compacted before the archive had it
        self.needs_start = False  # it lost L0 at a compaction, and its agent won't ask for it again
        self.card_contents: dict[str, str] = {}  # by uid; see ``CardVersion``
        self.card_git_states: dict[str, str] = {}
        self.recalled: list[str] = []  # a digest of each text that was recalled, and of each passage
        self.traps: list[str] = []  # the ids of those whose fix came after a failure
        self.has_prompted = False
        self.knows_search_tool = False
        self.last_prompt = ""  # a digest of the last prompt that byheart knew something about
        self.rules: dict[str, str] = {}  # each rule's sentence, by its id
        self.warned_of_rules = False  # the user has seen the notice about broken or untrusted ones

    def lose_context(self, at: float) -> None:
        """The conversation begins, or was compacted: its own earlier words are now news to it."""
        self.forget_what_was_told()
        self.context_since = int(at * 1000)

    def start_turn(self, at: float, transcript_size: int) -> None:
        self.turn = Turn(at, transcript_size)

    def send_back(self, turn_start: float) -> None:
        self.turn = Turn(turn_start, transcript_size=0, sent_back=True)

    def has_card(self, uid: str, version: "CardVersion") -> bool:
        if self.card_contents.get(uid) != version.content:
            return False
        return version.git_state in ("", self.card_git_states.get(uid))

    def add_card(self, uid: str, version: "CardVersion") -> None:
        self.card_contents[uid] = version.content
        self.card_git_states[uid] = version.git_state

    def to_stored(self) -> str:
        return fastjson.dumps(vars(self) | {"turn": vars(self.turn) if self.turn else None})

    @classmethod
    def from_stored(cls, text: str) -> "ConversationState":
        """Read a stored state. One that is damaged, or another release's, counts as empty: that costs one repeat."""
        state = cls()
        try:
            stored = fastjson.loads(text)
            turn = stored.pop("turn")
            if all(type(value) is type(getattr(state, field)) for field, value in stored.items()):
                state.turn = Turn(**turn) if turn else None
                vars(state).update(stored)
        except (ValueError, TypeError, KeyError, AttributeError):
            pass
        return state


class StateFile:
    """Keeps a state from one call of the hook to the next. A conversation without an id has no file.

    Hooks that overlap take turns, from opening it until it is saved.
    """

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
