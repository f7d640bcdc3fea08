"""Making a reader's events ready to be stored. Every word of a message passes the redactor here.

This needs nothing from the archive, so a helper process can do it.
"""

from typing import NamedTuple

import msgspec

from byheart.archive.message_writer import CALL_KINDS
from byheart.locations import hashed
from byheart.model import (
    Attached,
    CardGiven,
    Driven,
    Event,
    Kind,
    Message,
    Opened,
    Place,
    Title,
    ToolResult,
    Undone,
)
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import OUTPUT_HEAD, OUTPUT_TAIL, redact, redact_output
from byheart.text.wrappers import is_from_another_agent, split_prompt


class RedactedMessage(msgspec.Struct, gc=False):
    kind: Kind
    time: int
    text: str
    label: str
    key: int  # the same whenever the same record is read again
    has_id: bool  # without one, equal words at one instant have the same key
    # These two are not redacted, and are only for finding paths.
    raw_text: str
    raw_label: str
    has_to_be_followed: bool


class RedactedResult(msgspec.Struct, gc=False):
    key: int | None  # of its call, if it names one
    ok: bool | None
    exit_code: int | None
    output: str
    output_to_follow: str | None  # not redacted; None unless its paths are needed now


# The recorder redacts the names in the others, after it has asked the gate about them.
Prepared = RedactedMessage | RedactedResult | Opened | Place | Title | CardGiven | Attached | Driven | Undone


class Redactor(NamedTuple):
    forgotten: Forgotten
    excludes_anything: bool
    restricts_anything: bool

    def prepare(self, event: Event) -> tuple[Prepared, ...]:
        if isinstance(event, Message):
            return tuple(map(self._message, _by_speaker(event)))
        if isinstance(event, ToolResult):
            return (self._result(event),)
        return (event,)

    def _message(self, message: Message) -> RedactedMessage:
        is_a_tool = message.kind is Kind.TOOL
        if is_a_tool:
            text = redact_output(message.text, self.forgotten)
        else:
            text = redact(message.text, self.forgotten)
        label = message.label
        if label and not (label.isalpha() and len(label) < 16):  # a tool's plain name can hide no secret
            label = redact(label, self.forgotten)
        return RedactedMessage(
            kind=message.kind,
            time=message.time,
            text=text,
            label=label,
            key=_message_key(message),
            has_id=bool(message.id),
            raw_text=message.text,
            raw_label=message.label,
            has_to_be_followed=self._has_to_follow(message.text, may_be_cut=is_a_tool),
        )

    def _result(self, result: ToolResult) -> RedactedResult:
        return RedactedResult(
            key=key_of(result.call_id) if result.call_id else None,
            ok=result.ok,
            exit_code=result.exit_code,
            output=redact_output(result.output, self.forgotten),
            output_to_follow=result.output if self._has_to_follow(result.output, may_be_cut=True) else None,
        )

    def _has_to_follow(self, text: str, *, may_be_cut: bool) -> bool:
        """Whether a text's paths are needed now. The refresh finds the rest of them in the archive."""
        if self.excludes_anything:
            return True
        return self.restricts_anything and may_be_cut and len(text) > OUTPUT_HEAD + OUTPUT_TAIL


def key_of(identity: str) -> int:
    """A hash that fits SQLite's integers."""
    return int.from_bytes(hashed(identity, 8), signed=True)


def _message_key(message: Message) -> int:
    if not message.id:
        return key_of(f"{message.time}\0{message.kind}\0{message.text}")
    if message.kind in CALL_KINDS:
        return key_of(message.id)  # its id is all that its result has to find it by
    return key_of(f"{message.id}\0{message.text}")


def _by_speaker(message: Message) -> tuple[Message, ...]:
    """Take what a program or another agent wrote out of a prompt. Wrappers drive any agent, so it is done here."""
    if message.kind is not Kind.USER:
        return (message,)
    added, typed = split_prompt(message.text)
    if not added:
        return (message,)
    if is_from_another_agent(added):
        return (message._replace(kind=Kind.DELEGATION),)
    return message._replace(kind=Kind.NOTICE, text=added, label=""), message._replace(text=typed)
