"""Codex's rollouts, in three generations.

The first had bare items and no times. The second wraps each item as a ``response_item`` and
repeats most as an ``event_msg``. The current, "paginated" one has an ``item_completed`` event for
all that happened, and its response items are only what the model was sent.
"""

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from byheart.agents.codex import tools
from byheart.agents.formats import records
from byheart.agents.formats.records import NOTHING, decode, field, value_of
from byheart.cards.frame import holds_cards
from byheart.model import CardGiven, Event, Kind, Message, Opened, Place, Title, ToolResult


class Payload(msgspec.Struct, gc=False):
    """The fields that we use, of any type of payload. Large ones are decoded only when needed."""

    type: Any = None
    role: Any = None
    content: msgspec.Raw = NOTHING
    message: Any = None
    item: Any = None
    name: Any = None
    call_id: Any = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    aggregated_output: Any = None
    exit_code: Any = None
    success: Any = None
    thread_name: Any = None
    id: Any = None
    session_id: Any = None
    timestamp: Any = None
    cwd: Any = None
    git: Any = None
    source: Any = None
    parent_thread_id: Any = None
    forked_from_id: Any = None
    history_mode: Any = None
    subagent_history_start_ordinal: Any = None


class Line(msgspec.Struct, gc=False):
    type: str | None = None
    timestamp: str | float | None = None
    ordinal: int | None = None
    payload: Payload | None = None


class State(msgspec.Struct, omit_defaults=True):
    session_id: str = ""
    copied_from: str = ""
    first_ordinal: int = 0
    subagent: bool = False
    paginated: bool = False
    placed: bool = False
    time: int = 0
    # By speaker: a checksum of the last message, and the kind of record that carried it.
    last: dict[str, tuple[int, str]] = {}


_LINE = msgspec.json.Decoder(Line)
_PAYLOAD = msgspec.json.Decoder(Payload)

# What Codex sends in the user's role, and the user never typed.
_PREAMBLES = (
    "# AGENTS.md instructions",
    "Warning: apply_patch was requested",
    "Warning: The maximum number of unified exec",
    "Another language model started to solve",
    "<environment_context",
    "<user_instructions",
    "<hook_prompt",
    "<turn_aborted",
    "<subagent_notification",
    "<image",
    "</image",
)
_ONE_ELEMENT = re.compile(r"<([A-Za-z][\w-]{0,60})[ >].*</\1(?: [^>]{0,40})?>", re.DOTALL)
_REQUEST_IN_IDE = "## My request for Codex:"


class RolloutReader:
    def __init__(self, path: str, state: str) -> None:
        self._state = msgspec.json.decode(state, type=State) if state else State()
        name = os.path.basename(path).partition(".")[0]
        self._file_id = name[-36:] if re.search(r"-[0-9a-f-]{36}$", name) else name
        self._git: object = None
        self._cwd = ""

    def save(self) -> str:
        return msgspec.json.encode(self._state).decode()

    def read(self, line: bytes) -> Iterable[Event]:
        record, state = decode(_LINE, line), self._state
        kind, payload = record.type, record.payload
        if payload is None:
            payload = decode(_PAYLOAD, line)
            kind = "response_item" if kind else "session_meta" if payload.id else ""
        if record.ordinal is not None and 0 < record.ordinal < state.first_ordinal:
            return ()
        if kind == "event_msg":
            if payload.type == "token_count":
                return ()
            events = self._event(payload)
        elif kind == "response_item":
            events = self._response_item(payload)
        elif kind == "session_meta":
            state.time = records.milliseconds(record.timestamp) or state.time
            return self._open(payload)
        elif kind == "turn_context":
            events = self._move_to(payload.cwd)
        elif kind == "compacted":
            events = self._say(Kind.SUMMARY, records.text_in(payload.message), kind)
        else:
            return ()
        state.time = records.milliseconds(record.timestamp) or state.time
        if state.session_id:
            return events
        state.session_id = self._file_id  # its first line was damaged
        return [Opened(state.session_id), *events]

    def _open(self, meta: Payload) -> Iterator[Event]:
        session_id = records.text_in(meta.id) or self._file_id
        if session_id == self._state.copied_from:
            # A fork begins with a copy of its origin, header and all.
            self._state.copied_from = records.text_in(meta.forked_from_id)
            return
        spawn = meta.source.get("subagent") if isinstance(meta.source, dict) else None
        spawned_by = field(spawn.get("thread_spawn"), "parent_thread_id") if isinstance(spawn, dict) else ""
        above = (records.text_in(meta.parent_thread_id) or spawned_by, records.text_in(meta.session_id))
        subagent = bool(spawn or above[0])
        start = meta.subagent_history_start_ordinal
        self._state = State(
            session_id,
            copied_from=records.text_in(meta.forked_from_id),
            first_ordinal=start if isinstance(start, int) else 0,
            subagent=subagent,
            paginated=meta.history_mode == "paginated",
            time=self._state.time,
        )
        parents = tuple(dict.fromkeys(each for each in above if subagent and each not in ("", session_id)))
        yield Opened(session_id, parents, self._state.copied_from)
        self._git, self._cwd = meta.git, ""
        yield from self._move_to(meta.cwd)

    def _move_to(self, cwd: object) -> Iterator[Event]:
        if cwd and isinstance(cwd, str) and cwd != self._cwd:
            # The header's branch and remote describe the first folder only.
            git = None if self._state.placed else self._git
            self._cwd, self._state.placed = cwd, True
            yield Place(cwd, field(git, "branch"), field(git, "repository_url"))

    def _event(self, event: Payload) -> Iterator[Event]:
        if event.type == "item_completed" and isinstance(event.item, dict):
            yield from self._item(event.item)
        elif event.type == "user_message":
            yield from self._prompt(records.text_in(event.message), "event")
        elif event.type == "agent_message":
            yield from self._say(Kind.ASSISTANT, records.text_in(event.message), "event")
        elif event.type == "exec_command_end":
            yield tools.finished(event.call_id, event.aggregated_output, event.exit_code)
        elif event.type == "patch_apply_end" and isinstance(event.success, bool):
            yield ToolResult(records.text_in(event.call_id), "", event.success)
        elif event.type == "thread_name_updated":
            yield Title(self._state.session_id, records.text_in(event.thread_name))

    def _item(self, item: dict[str, Any]) -> Iterator[Event]:
        kind = item.get("type")
        if kind == "UserMessage":
            yield from self._prompt(records.text_in(item.get("content")), "item")
        elif kind == "AgentMessage":
            yield from self._say(Kind.ASSISTANT, records.text_in(item.get("content")), "item")
        elif kind == "Plan":
            if self._state.paginated:
                yield from self._say(Kind.ASSISTANT, field(item, "text"), "item")
        else:
            yield from tools.from_item(item, self._state.time)

    def _response_item(self, item: Payload) -> Iterator[Event]:
        state = self._state
        if item.type == "message":
            if item.role == "developer" and b"[byheart]" in bytes(item.content):
                if holds_cards(records.text_in(value_of(item.content))):
                    yield CardGiven()
            if state.paginated or item.role not in ("user", "assistant"):
                return
            content = value_of(item.content)
            if item.role == "assistant":
                yield from self._say(Kind.ASSISTANT, records.text_in(content), "response")
            else:
                yield from self._user_blocks(
                    records.texts_in(content if isinstance(content, list) else [content])
                )
        elif item.type == "agent_message" and state.subagent:
            yield from self._say(Kind.DELEGATION, records.text_in(value_of(item.content)), "response")
        elif item.type in ("function_call", "custom_tool_call", "local_shell_call"):
            call_id, arguments = records.text_in(item.call_id), item.arguments or item.input or item.action
            for call in tools.from_call(
                records.text_in(item.name) or "shell", call_id, arguments, state.time
            ):
                if not state.paginated or call.kind is Kind.TODOS:
                    yield call
        elif item.type in ("function_call_output", "custom_tool_call_output") and not state.paginated:
            yield tools.from_output(records.text_in(item.call_id), item.output)

    def _user_blocks(self, blocks: list[str]) -> Iterator[Event]:
        typed = []
        for block in blocks:
            text = block.strip()
            if text.startswith("<environment_context") and not self._state.placed:
                found = re.search(r"(?:<cwd>|Current working directory: )([^<\n]+)", text)
                yield from self._move_to(found[1].strip() if found else None)
            elif text.startswith("<user_shell_command>"):
                yield from tools.from_user_shell(text, self._state.time)
            elif not text.startswith(_PREAMBLES) and not _ONE_ELEMENT.fullmatch(text):
                typed.append(block)
        yield from self._prompt("\n".join(typed), "response")

    def _prompt(self, text: str, carrier: str) -> Iterator[Event]:
        if text.lstrip().startswith("# ") and _REQUEST_IN_IDE in text:
            text = text.partition(_REQUEST_IN_IDE)[2].strip()
        if not text.lstrip().startswith(_PREAMBLES):
            yield from self._say(Kind.DELEGATION if self._state.subagent else Kind.USER, text, carrier)

    def _say(self, kind: Kind, text: str, carrier: str) -> Iterator[Event]:
        if kind is Kind.ASSISTANT and "<" in text:
            text = text.partition("<oai-mem-citation>")[0]
            text = text.replace("<proposed_plan>", "").replace("</proposed_plan>", "").strip()
        if not text.strip():
            return
        checksum, last = zlib.crc32(text.strip().encode()), self._state.last
        previous, carriers = last.get(kind, (0, ""))
        if previous == checksum and carrier not in carriers:
            last[kind.value] = (checksum, f"{carriers} {carrier}")  # the same message, in its other form
            return
        last[kind.value] = (checksum, carrier)
        yield Message(kind, text, self._state.time)


class TitleReader:
    """``session_index.jsonl``, which holds the names of threads."""

    def read(self, line: bytes) -> Iterable[Event]:
        row = decode(_PAYLOAD, line)
        return [Title(records.text_in(row.id), records.text_in(row.thread_name))]

    def save(self) -> str:
        return ""
