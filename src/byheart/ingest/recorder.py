"""Turning a reader's events into rows in the archive. Messages come redacted, and names are redacted here."""

import json
from typing import TYPE_CHECKING

import msgspec

from byheart import folders
from byheart.archive.message_writer import MessageWriter
from byheart.ingest.gate import ImportGate
from byheart.ingest.redactor import Prepared, RedactedMessage, RedactedResult, Redactor, key_of
from byheart.model import Attached, Contact, Driven, Event, Kind, Opened, Place, Title, Touch, Undone
from byheart.privacy.redaction import redact
from byheart.privacy.verdicts import UNRESTRICTED, Finding
from byheart.projects.touch_scan import with_links_resolved

if TYPE_CHECKING:
    from byheart.privacy.paths.trail import Trail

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


def redactor_for(gate: ImportGate) -> Redactor:
    return Redactor(gate.forgotten, bool(gate.excluded_globs), gate.judge.boundaries.restricts_anything())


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
        self._redactor = redactor_for(gate)
        self._opened = state.opened
        self._conversation_id = state.conversation
        self._repeats_time = state.time
        self._repeats = dict(state.repeats)
        self._early_titles: list[Title] = []  # that came before their conversation was stored
        self._early_driver: Driven | None = None  # likewise
        self._latest_time = 0
        self._known_trail: Trail | None = None
        self._muted = self._is_off()  # nothing more of the open conversation is stored
        self._watches_edits = False  # although it is muted
        self.met_exclusion = False  # a conversation touched an excluded folder
        self.kept_something_out = self._muted  # for that reason, or because one is off or forgotten

    def state(self) -> RecorderState:
        repeats = tuple(self._repeats.items())
        return RecorderState(self._opened, self._conversation_id, self._repeats_time, repeats)

    def has_no_use_for_more(self) -> bool:
        """Whether the rest of the open conversation needn't be read."""
        return self.kept_something_out and not self._watches_edits

    def record(self, event: Event) -> None:
        for prepared in self._redactor.prepare(event):
            self.record_prepared(prepared)

    def record_prepared(self, event: Prepared) -> None:
        if isinstance(event, Opened):
            self._begin(event)
        elif self._muted:
            if self._watches_edits and isinstance(event, RedactedMessage):
                self._gate.keep_out_files_changed_by(event.kind, event.raw_text)
        elif isinstance(event, RedactedMessage):
            self._record_message(event)
        elif isinstance(event, RedactedResult):
            self._record_result(event)
        elif isinstance(event, Place):
            self._record_place(event)
        elif isinstance(event, Attached):
            self._record_attachment(event)
        elif isinstance(event, Title):
            self._record_title(event)
        elif isinstance(event, Driven):
            self._record_driver(event)
        elif isinstance(event, Undone):
            self._record_undone(event)
        else:
            self._record_card_given()

    def _begin(self, opened: Opened) -> None:
        self._opened = opened
        self._conversation_id = 0
        self._muted = False
        self._watches_edits = False
        self._latest_time = 0
        self._known_trail = None
        self._early_driver = None
        if self._is_off():
            self._mute()
        elif self._gate.kept_out.still_holds(self._agent, opened.session_id, self._gate.excluded_globs):
            self._mute_for_exclusion()

    @property
    def _trail(self) -> "Trail":
        """It is made only when it is needed, as most imports follow no paths."""
        if self._known_trail is None:
            self._known_trail = self._gate.trail_of(self._conversation_id)
        return self._known_trail

    def _is_off(self) -> bool:
        """Whether the open conversation, or one that it stems from, is never to be recorded."""
        opened = self._opened
        related = filter(None, (opened.session_id, *opened.parents, opened.forked_from))
        return any(self._gate.excludes_conversation(self._agent, session_id) for session_id in related)

    def _mute(self) -> None:
        self._muted = True
        self.kept_something_out = True

    def _mute_for_exclusion(self) -> None:
        self._mute()
        self.met_exclusion = True
        # One that began in the excluded folder has no row, and its agent's memory of that folder isn't read.
        session_id = self._redact(self._opened.session_id)
        self._watches_edits = self._writer.find(self._agent, session_id) is not None

    def _stop_at_exclusion(self, finding: Finding) -> None:
        """Stop for good: whatever is said from here on may be about what was seen."""
        self._mute_for_exclusion()
        self._gate.keep_out(self._agent, self._opened.session_id, self._latest_time, finding)

    def _follow(self, touched: list[Touch]) -> None:
        """Stop at an excluded path, and store those that are restricted in another way."""
        for touch in touched:
            finding = self._gate.judge.of_touch(touch)
            if finding.scope is None:
                self._stop_at_exclusion(finding)
                return
            if finding.scope != UNRESTRICTED or touch.how == Contact.CONTINUED:
                self._store([touch])

    def _store(self, touched: list[Touch]) -> None:
        for touch in touched:
            stored = [one._replace(path=self._redact(one.path)) for one in with_links_resolved(touch)]
            self._writer.touch(self._stored_conversation(), stored)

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
        if self._early_driver:
            self._record_driver(self._early_driver)
        return self._conversation_id

    def _record_message(self, message: RedactedMessage) -> None:
        self._latest_time = message.time or self._latest_time
        if message.has_to_be_followed:
            self._follow(self._trail.of_message(message.kind, message.raw_text, message.raw_label))
        if self._muted:
            return
        if not message.text.strip() and message.kind not in _MAY_BE_BLANK:
            return
        key = message.key if message.has_id else self._key_without_id(message)
        conversation_id = self._stored_conversation()
        self._writer.add(conversation_id, key, message.kind, message.time, message.text, message.label)

    def _record_attachment(self, attached: Attached) -> None:
        """No message may name it, so it is stored even if nothing is restricted yet."""
        touched = self._trail.of_attachment(attached.path)
        self._follow(touched)
        if not self._muted:
            self._store(touched)

    def _record_result(self, result: RedactedResult) -> None:
        if result.output_to_follow is not None:
            self._follow(self._trail.of_output(result.output_to_follow))
        if self._conversation_id and result.key is not None and not self._muted:
            self._writer.add_result(
                self._conversation_id, result.key, result.ok, result.exit_code, result.output
            )

    def _record_place(self, place: Place) -> None:
        folder = folders.normal(place.folder)
        if not folder:
            return
        place = place._replace(folder=folder)
        if self._gate.excludes_place(place):
            self._stop_at_exclusion(self._gate.judge.of_place(place))
            return
        if self._known_trail or self._gate.excluded_globs:
            self._trail.enter(folder)
        redacted = Place(self._redact(folder), self._redact(place.branch), self._redact(place.remote))
        self._writer.visit(self._stored_conversation(), redacted)

    def _record_title(self, title: Title) -> None:
        conversation_id = self._writer.find(self._agent, self._redact(title.session_id))
        if conversation_id is None:
            self._early_titles.append(title)
            del self._early_titles[:-_MAX_EARLY_TITLES]
        elif title.text.strip() and not self._gate.excludes_conversation(self._agent, title.session_id):
            self._writer.set_title(conversation_id, self._redact(title.text)[:_MAX_TITLE], title.by_user)

    def _record_driver(self, driven: Driven) -> None:
        if self._conversation_id:
            self._writer.set_driver(self._conversation_id, driven.by)
        else:
            self._early_driver = driven

    def _record_undone(self, undone: Undone) -> None:
        if not 0 < undone.since < undone.until:
            return  # without times, it can't be told which messages are meant
        # A database's reader may have skipped the messages, as stored before.
        conversation_id = self._writer.find(self._agent, self._redact(self._opened.session_id))
        if conversation_id:
            self._writer.undo(conversation_id, undone)

    def _record_card_given(self) -> None:
        if self._conversation_id:
            self._writer.mark_card_given(self._conversation_id)

    def _redact(self, text: str) -> str:
        return redact(text, self._forgotten)

    def _key_without_id(self, message: RedactedMessage) -> int:
        """Equal words at one instant are told apart by counting them."""
        if message.time != self._repeats_time or len(self._repeats) > _MAX_REPEATS_TRACKED:
            self._repeats_time = message.time
            self._repeats = {}
        count = self._repeats.get(message.key, 0) + 1
        self._repeats[message.key] = count
        return message.key if count == 1 else key_of(f"{message.key}\0{count}")
