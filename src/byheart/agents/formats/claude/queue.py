"""What the user types while Claude Code is working.

It is queued, and then either becomes the next prompt or is handed to the model in the middle of the turn. Some
releases record the second only as the queue's "enqueue" and "remove".
"""

from contextlib import suppress
from typing import Any
from zlib import crc32

import msgspec

from byheart.agents.formats.claude.prompts import PLAN_OPENING
from byheart.agents.formats.records import decode, milliseconds, text_in, value_of
from byheart.agents.reading import BadLine
from byheart.text.wrappers import split_prompt

_MOST_WAITING = 20
# A background task's news, a command that waits for the turn's end, and a plan that has a record of its own.
_NOT_A_PROMPT = ('{"task_id"', "/", "!", PLAN_OPENING)


class Waiting(msgspec.Struct, array_like=True):
    time: int
    checksum: int
    removed: bool = False


class QueueState(msgspec.Struct, omit_defaults=True):
    """What is stored between imports. The texts aren't, and are looked up in the transcript if they are needed."""

    waiting: list[Waiting] = []


class _Entry(msgspec.Struct):
    timestamp: Any = None
    content: Any = None


_ENTRY = msgspec.json.Decoder(_Entry)


class Queue:
    def __init__(self, path: str, state: QueueState) -> None:
        self._path = path
        self._state = state
        self._texts: dict[int, str] = {}  # by checksum

    def apply(self, operation: object, content: msgspec.Raw, time: int) -> None:
        waiting = self._state.waiting
        text = text_in(value_of(content))
        if operation == "enqueue" and _is_typed(text):
            self._texts[_checksum(text)] = text
            waiting.append(Waiting(time, _checksum(text)))
            del waiting[:-_MOST_WAITING]
        elif operation == "popAll":  # the user took them back to edit them
            waiting.clear()
        elif operation == "remove":
            # All that wait are handed over together, unless the record says which one was.
            for entry in waiting:
                entry.removed |= not text or entry.checksum == _checksum(text)

    def arrived(self, prompt: str) -> None:
        """Note a prompt that has a record of its own. Several that waited may have been joined into it."""
        if not self._state.waiting:
            return
        self._state.waiting = [
            entry for entry in self._state.waiting if self._text_of(entry).strip() not in prompt
        ]

    def pop_absorbed(self) -> list[str]:
        """The prompts that the model has been handed, and that have no other record."""
        waiting = self._state.waiting
        if not waiting:
            return []
        self._state.waiting = [entry for entry in waiting if not entry.removed]
        return [self._text_of(entry) for entry in waiting if entry.removed]

    def _text_of(self, entry: Waiting) -> str:
        if entry.checksum not in self._texts:
            self._texts[entry.checksum] = self._look_up(entry)
        return self._texts[entry.checksum]

    def _look_up(self, wanted: Waiting) -> str:
        with open(self._path, "rb") as file:
            for line in file:
                if b'"enqueue"' in line:
                    with suppress(BadLine):
                        entry = decode(_ENTRY, line)
                        if milliseconds(entry.timestamp) == wanted.time:
                            return text_in(entry.content)
        return ""


def _is_typed(text: str) -> bool:
    _, typed = split_prompt(text)
    return bool(typed.strip()) and not typed.startswith(_NOT_A_PROMPT)


def _checksum(text: str) -> int:
    return crc32(text.strip().encode())
