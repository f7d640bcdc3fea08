"""From a reader's events to rows in the archive. Every word passes the redactor here."""

import json
from hashlib import blake2b
from typing import Any

from byheart import folders
from byheart.archive.conversations import MessageWriter
from byheart.ingest.gate import ImportGate
from byheart.model import Event, Kind, Message, Opened, Place, Title, ToolResult
from byheart.privacy.redaction import redact, redact_output

_MAX_TITLE = 300
_MAX_REPEATS_TRACKED = 1000
_CALLS = (Kind.COMMAND, Kind.EDIT, Kind.TOOL)


class Recorder:
    """Follows one transcript."""

    def __init__(
        self,
        agent: str,
        writer: MessageWriter,
        gate: ImportGate,
        state: str,
    ) -> None:
        self._agent = agent
        self._writer = writer
        self._gate = gate
        self._forgotten = gate.forgotten
        saved: dict[str, Any] = json.loads(state) if state else {}
        session_id, parents, forked_from = saved.get("opened", ("", (), ""))
        self._opened = Opened(session_id, tuple(parents), forked_from)
        self._conversation: int = saved.get("conversation", 0)
        self._muted: bool = self._is_off()
        self._time: int = saved.get("time", 0)
        self._repeats: dict[int, int] = dict(saved.get("repeats", ()))
        self._early_titles: list[Title] = []
        self.met_exclusion = False
        self.met_silence = self._muted  # by an exclusion, or because a conversation is off or forgotten

    def save(self) -> str:
        return json.dumps(
            {
                "opened": self._opened,
                "conversation": self._conversation,
                "time": self._time,
                "repeats": list(self._repeats.items()),
            }
        )

    def record(self, event: Event) -> None:
        if isinstance(event, Opened):
            self._opened, self._conversation = event, 0
            self._muted = self._is_off()
            self.met_silence |= self._muted
        elif self._muted:
            return
        elif isinstance(event, Message):
            self._add(event)
        elif isinstance(event, ToolResult):
            if self._conversation and event.call_id:
                output = redact_output(event.output, self._forgotten)
                self._writer.finish(
                    self._conversation, _key(event.call_id), event.ok, event.exit_code, output
                )
        elif isinstance(event, Place):
            self._visit(event)
        elif isinstance(event, Title):
            self._name(event)
        elif self._conversation:
            self._writer.mark_card_given(self._conversation)

    def _is_off(self) -> bool:
        opened = self._opened
        related = filter(None, (opened.session_id, *opened.parents, opened.forked_from))
        return any(self._gate.excludes_conversation(self._agent, each) for each in related)

    def _open(self) -> int:
        """Only now is the conversation stored: until its folder is known, it may be an excluded one."""
        if not self._conversation:
            session_id, parents, forked_from = self._opened
            parent = redact(parents[0], self._forgotten) if parents else ""
            self._conversation = self._writer.open(
                self._agent, redact(session_id, self._forgotten), parent, redact(forked_from, self._forgotten)
            )
            titles, self._early_titles = self._early_titles, []
            for title in titles:
                self._name(title)
        return self._conversation

    def _visit(self, place: Place) -> None:
        folder = folders.normal(place.folder)
        if not folder:
            return
        if self._gate.excludes_folder(folder):
            # For good: whatever is said after a visit there may be about what was seen.
            self._muted = self.met_exclusion = self.met_silence = True
        else:
            self._writer.visit(
                self._open(),
                Place(
                    redact(folder, self._forgotten),
                    redact(place.branch, self._forgotten),
                    redact(place.remote, self._forgotten),
                ),
            )

    def _name(self, title: Title) -> None:
        conversation = self._writer.find(self._agent, redact(title.session_id, self._forgotten))
        if conversation is None:
            self._early_titles = [*self._early_titles[-3:], title]
        elif title.text.strip() and not self._gate.excludes_conversation(self._agent, title.session_id):
            self._writer.set_title(
                conversation, redact(title.text, self._forgotten)[:_MAX_TITLE], title.by_user
            )

    def _add(self, message: Message) -> None:
        kind, text = message.kind, message.text
        stored = redact_output(text, self._forgotten) if kind is Kind.TOOL else redact(text, self._forgotten)
        if not stored.strip() and kind not in (Kind.TOOL, Kind.TODOS):
            return
        if message.id:
            # A call's key is all that its result has to find it by.
            key = _key(message.id if kind in _CALLS else f"{message.id}\0{text}")
        else:
            key = self._key_without_id(message)
        label = (
            message.label
            if message.label.isalpha() and len(message.label) < 16
            else redact(message.label, self._forgotten)
        )
        self._writer.add(self._open(), key, kind, message.time, stored, label)

    def _key_without_id(self, message: Message) -> int:
        """Equal words at one instant are told apart by counting them."""
        if message.time != self._time or len(self._repeats) > _MAX_REPEATS_TRACKED:
            self._time, self._repeats = message.time, {}
        key = _key(f"{message.time}\0{message.kind}\0{message.text}")
        count = self._repeats[key] = self._repeats.get(key, 0) + 1
        return key if count == 1 else _key(f"{key}\0{count}")


def _key(identity: str) -> int:
    return int.from_bytes(
        blake2b(identity.encode("utf-8", "surrogatepass"), digest_size=8).digest(), signed=True
    )
