"""Turning a reader's events into rows in the archive. Every word passes the redactor here."""

import json

import msgspec

from byheart import folders
from byheart.archive.message_writer import CALL_KINDS, MessageWriter
from byheart.ingest.gate import ImportGate
from byheart.locations import hashed
from byheart.model import Event, Kind, Message, Opened, Place, Title, ToolResult
from byheart.privacy.redaction import redact, redact_output

_MAX_TITLE = 300
_MAX_EARLY_TITLES = 4
_MAX_REPEATS_TRACKED = 1000
_MAY_BE_BLANK = (Kind.TOOL, Kind.TODOS)  # a call without arguments, and a list that was emptied


class RecorderState(msgspec.Struct, frozen=True):
    """What a recorder needs in order to go on in the middle of a transcript. It is stored as JSON."""

    opened: Opened
    conversation: int  # its id; 0 until it is stored
    time: int  # of the latest message that had no id
    repeats: tuple[tuple[int, int], ...]  # the key of each such message at that time, and how often it came

    def to_stored(self) -> str:
        return json.dumps(msgspec.structs.asdict(self))


_AT_THE_START = RecorderState(Opened(""), conversation=0, time=0, repeats=())


class Recorder:
    """Stores the events of one transcript, but for those that the gate keeps out."""

    def __init__(
        self, agent: str, writer: MessageWriter, gate: ImportGate, state: RecorderState | None = None
    ) -> None:
        state = state or _AT_THE_START
        self._agent = agent
        self._writer = writer
        self._gate = gate
        self._forgotten = gate.forgotten
        self._opened = state.opened
        self._conversation_id = state.conversation
        self._repeats_time = state.time
        self._repeats = dict(state.repeats)
        self._early_titles: list[Title] = []  # that came before their conversation was stored
        self._muted = self._is_off()  # nothing more of the open conversation is stored
        self.met_exclusion = False  # a conversation went into an excluded folder
        self.kept_something_out = self._muted  # for that reason, or because one is off or forgotten

    def state(self) -> RecorderState:
        repeats = tuple(self._repeats.items())
        return RecorderState(self._opened, self._conversation_id, self._repeats_time, repeats)

    def record(self, event: Event) -> None:
        if isinstance(event, Opened):
            self._begin(event)
        elif self._muted:
            return
        elif isinstance(event, Message):
            self._record_message(event)
        elif isinstance(event, ToolResult):
            self._record_result(event)
        elif isinstance(event, Place):
            self._record_place(event)
        elif isinstance(event, Title):
            self._record_title(event)
        else:
            self._record_card_given()

    def _begin(self, opened: Opened) -> None:
        self._opened = opened
        self._conversation_id = 0
        self._muted = False
        if self._is_off():
            self._mute()

    def _is_off(self) -> bool:
        """Whether the open conversation, or one that it stems from, is never to be recorded."""
        opened = self._opened
        related = filter(None, (opened.session_id, *opened.parents, opened.forked_from))
        return any(self._gate.excludes_conversation(self._agent, session_id) for session_id in related)

    def _mute(self) -> None:
        self._muted = True
        self.kept_something_out = True

    def _stored_conversation(self) -> int:
        """The open conversation's id. It is stored only now: until its folder is known, it may be excluded."""
        if self._conversation_id:
            return self._conversation_id
        opened = self._opened
        parent = opened.parents[0] if opened.parents else ""
        self._conversation_id = self._writer.open(
            self._agent,
            self._redact(opened.session_id),
            self._redact(parent),
            self._redact(opened.forked_from),
        )
        early_titles = self._early_titles
        self._early_titles = []
        for title in early_titles:
            self._record_title(title)
        return self._conversation_id

    def _record_message(self, message: Message) -> None:
        if message.kind is Kind.TOOL:
            text = redact_output(message.text, self._forgotten)
        else:
            text = redact(message.text, self._forgotten)
        if not text.strip() and message.kind not in _MAY_BE_BLANK:
            return
        label = message.label
        if not (label.isalpha() and len(label) < 16):  # most are tools' names, which can hide no secret
            label = redact(label, self._forgotten)
        key = self._key_of(message)
        self._writer.add(self._stored_conversation(), key, message.kind, message.time, text, label)

    def _record_result(self, result: ToolResult) -> None:
        if self._conversation_id and result.call_id:
            output = redact_output(result.output, self._forgotten)
            key = _key(result.call_id)
            self._writer.add_result(self._conversation_id, key, result.ok, result.exit_code, output)

    def _record_place(self, place: Place) -> None:
        folder = folders.normal(place.folder)
        if not folder:
            return
        if self._gate.excludes_folder(folder):
            # For good: whatever is said after a visit there may be about what was seen.
            self._mute()
            self.met_exclusion = True
            return
        redacted = Place(self._redact(folder), self._redact(place.branch), self._redact(place.remote))
        self._writer.visit(self._stored_conversation(), redacted)

    def _record_title(self, title: Title) -> None:
        conversation_id = self._writer.find(self._agent, self._redact(title.session_id))
        if conversation_id is None:
            self._early_titles.append(title)
            del self._early_titles[:-_MAX_EARLY_TITLES]
        elif title.text.strip() and not self._gate.excludes_conversation(self._agent, title.session_id):
            self._writer.set_title(conversation_id, self._redact(title.text)[:_MAX_TITLE], title.by_user)

    def _record_card_given(self) -> None:
        if self._conversation_id:
            self._writer.mark_card_given(self._conversation_id)

    def _redact(self, text: str) -> str:
        return redact(text, self._forgotten)

    def _key_of(self, message: Message) -> int:
        """A number that is the same whenever the same record is read again."""
        if not message.id:
            return self._key_without_id(message)
        if message.kind in CALL_KINDS:
            return _key(message.id)  # its id is all that its result has to find it by
        return _key(f"{message.id}\0{message.text}")

    def _key_without_id(self, message: Message) -> int:
        """Equal words at one instant are told apart by counting them."""
        if message.time != self._repeats_time or len(self._repeats) > _MAX_REPEATS_TRACKED:
            self._repeats_time = message.time
            self._repeats = {}
        key = _key(f"{message.time}\0{message.kind}\0{message.text}")
        count = self._repeats.get(key, 0) + 1
        self._repeats[key] = count
        return key if count == 1 else _key(f"{key}\0{count}")


def _key(identity: str) -> int:
    """A hash that fits SQLite's integers."""
    return int.from_bytes(hashed(identity, 8), signed=True)
