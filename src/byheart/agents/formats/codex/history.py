"""Codex's rollouts, in three generations.

The first had bare items and no times. The second wraps each item as a ``response_item`` and
repeats most as an ``event_msg``. The current, "paginated" one has an ``item_completed`` event for
all that happened, and its response items are only what the model was sent.
"""

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from byheart.agents.dialect import ToolTable
from byheart.agents.formats.attachments import attached, paths_of_elements
from byheart.agents.formats.codex import attachments, calls
from byheart.agents.formats.records import NOTHING, decode, field, milliseconds, text_in, texts_in, value_of
from byheart.agents.formats.tool_calls import ToolCall
from byheart.cards.frame import holds_cards
from byheart.model import CardGiven, Event, Kind, Message, Opened, Place, Title, ToolResult


class Payload(msgspec.Struct, gc=False):
    """The fields that we use, of any type of payload. Large ones are decoded only when needed."""

    type: Any = None
    role: Any = None
    content: msgspec.Raw = NOTHING
    message: Any = None
    local_images: Any = None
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


class LastMessage(NamedTuple):
    """What it takes to know a message when another kind of record repeats it."""

    checksum: int
    carriers: str  # the kinds of record that have had it, with spaces between them


class State(msgspec.Struct, omit_defaults=True):
    """What is stored between imports."""

    session_id: str = ""
    copied_from: str = ""  # of a fork: the session whose header comes next in the copy that it begins with
    first_ordinal: int = 0  # of a sub-agent: the lines before this are its parent's
    subagent: bool = False
    paginated: bool = False
    placed: bool = False  # its first folder has been reported
    time: int = 0
    last: dict[str, LastMessage] = {}  # by kind of message


_LINE = msgspec.json.Decoder(Line)
_PAYLOAD = msgspec.json.Decoder(Payload)

# The kinds of record that carry a message. These names are stored.
_EVENT, _ITEM, _RESPONSE, _COMPACTED = "event", "item", "response", "compacted"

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
    """Reads ``rollout-<time>-<session>.jsonl``."""

    def __init__(self, path: str, state: str, tools: ToolTable) -> None:
        self._tools = tools
        self._state = msgspec.json.decode(state, type=State) if state else State()
        self._file_id = _id_in_name(path)
        self._git: object = None
        self._cwd = ""

    def save(self) -> str:
        return msgspec.json.encode(self._state).decode()

    def read(self, line: bytes) -> Iterable[Event]:
        state = self._state
        record = decode(_LINE, line)
        record_type = record.type
        payload = record.payload
        if payload is None:
            payload = decode(_PAYLOAD, line)
            record_type = _type_of_bare_item(payload)
        if record.ordinal is not None and 0 < record.ordinal < state.first_ordinal:
            return ()

        # These are generators, so they see the time that is set below.
        if record_type == "event_msg" and payload.type != "token_count":
            events = self._event(payload)
        elif record_type == "response_item":
            events = self._response_item(payload)
        elif record_type == "session_meta":
            events = self._open(payload)
        elif record_type == "turn_context":
            events = self._move_to(payload.cwd)
        elif record_type == "compacted":
            events = self._message(Kind.SUMMARY, text_in(payload.message), _COMPACTED)
        else:
            return ()
        state.time = milliseconds(record.timestamp) or state.time

        if state.session_id or record_type == "session_meta":
            return events
        state.session_id = self._file_id  # the header was damaged
        return [Opened(state.session_id), *events]

    def _open(self, header: Payload) -> Iterator[Event]:
        session_id = text_in(header.id) or self._file_id
        forked_from = text_in(header.forked_from_id)
        if session_id == self._state.copied_from:
            # A fork begins with a copy of its origin, header and all.
            self._state.copied_from = forked_from
            return

        spawn = _member(header.source, "subagent")
        parent_id = text_in(header.parent_thread_id) or field(
            _member(spawn, "thread_spawn"), "parent_thread_id"
        )
        is_subagent = bool(spawn or parent_id)
        parents: list[str] = []
        if is_subagent:
            root_id = text_in(header.session_id)
            for ancestor in (parent_id, root_id):
                if ancestor and ancestor != session_id and ancestor not in parents:
                    parents.append(ancestor)

        first_ordinal = header.subagent_history_start_ordinal
        self._state = State(
            session_id,
            copied_from=forked_from,
            first_ordinal=first_ordinal if isinstance(first_ordinal, int) else 0,
            subagent=is_subagent,
            paginated=header.history_mode == "paginated",
            time=self._state.time,
        )
        yield Opened(session_id, tuple(parents), forked_from)
        self._git = header.git
        self._cwd = ""
        yield from self._move_to(header.cwd)

    def _move_to(self, cwd: object) -> Iterator[Event]:
        if not cwd or not isinstance(cwd, str) or cwd == self._cwd:
            return
        # The header's branch and remote describe the first folder only.
        git = None if self._state.placed else self._git
        self._cwd = cwd
        self._state.placed = True
        yield Place(cwd, field(git, "branch"), field(git, "repository_url"))

    def _event(self, event: Payload) -> Iterator[Event]:
        if event.type == "item_completed" and isinstance(event.item, dict):
            yield from self._completed_item(event.item)
        elif event.type == "user_message":
            if isinstance(event.local_images, list):
                yield from attached(event.local_images)
            yield from self._prompt(text_in(event.message), _EVENT)
        elif event.type == "agent_message":
            yield from self._answer(text_in(event.message), _EVENT)
        elif event.type == "exec_command_end":
            yield calls.command_result(text_in(event.call_id), event.aggregated_output, event.exit_code)
        elif event.type == "patch_apply_end" and isinstance(event.success, bool):
            yield ToolResult(text_in(event.call_id), "", event.success)
        elif event.type == "thread_name_updated":
            yield Title(self._state.session_id, text_in(event.thread_name))

    def _completed_item(self, item: dict[str, Any]) -> Iterator[Event]:
        item_type = item.get("type")
        if item_type == "UserMessage":
            yield from attachments.in_content(item.get("content"))
            yield from self._prompt(text_in(item.get("content")), _ITEM)
        elif item_type == "AgentMessage":
            yield from self._answer(text_in(item.get("content")), _ITEM)
        elif item_type == "Plan":
            if self._state.paginated:
                yield from self._answer(field(item, "text"), _ITEM)
        else:
            yield from calls.from_item(item, self._state.time, self._cwd)

    def _response_item(self, item: Payload) -> Iterator[Event]:
        state = self._state
        if item.type == "message":
            yield from self._response_message(item)
        elif item.type == "agent_message" and state.subagent:
            yield from self._message(Kind.DELEGATION, text_in(value_of(item.content)), _RESPONSE)
        elif item.type in ("function_call", "custom_tool_call", "local_shell_call"):
            name = text_in(item.name) or "shell"  # a local_shell_call has no name
            call = ToolCall(name, item.arguments or item.input or item.action, text_in(item.call_id))
            if state.paginated:
                yield from calls.missing_from_items(call, self._tools, state.time)
            else:
                yield from calls.from_call(call, self._tools, state.time, self._cwd)
        elif item.type in ("function_call_output", "custom_tool_call_output") and not state.paginated:
            yield calls.from_output(text_in(item.call_id), item.output)

    def _response_message(self, item: Payload) -> Iterator[Event]:
        if item.role == "developer":
            if b"[byheart]" in bytes(item.content) and holds_cards(text_in(value_of(item.content))):
                yield CardGiven()
        elif self._state.paginated:
            return
        elif item.role == "assistant":
            yield from self._answer(text_in(value_of(item.content)), _RESPONSE)
        elif item.role == "user":
            content = value_of(item.content)
            blocks = content if isinstance(content, list) else [content]
            yield from self._user_blocks(texts_in(blocks))

    def _user_blocks(self, blocks: list[str]) -> Iterator[Event]:
        typed = []
        for block in blocks:
            text = block.strip()
            if text.startswith("<environment_context") and not self._state.placed:
                cwd = re.search(r"(?:<cwd>|Current working directory: )([^<\n]+)", text)
                if cwd:
                    yield from self._move_to(cwd[1].strip())
            elif text.startswith("<user_shell_command>"):
                yield from calls.from_user_shell(text, self._state.time)
            elif text.startswith("<image "):
                yield from attached(paths_of_elements(text, "image"))
            elif not text.startswith(_PREAMBLES) and not _ONE_ELEMENT.fullmatch(text):
                typed.append(block)
        yield from self._prompt("\n".join(typed), _RESPONSE)

    def _prompt(self, text: str, carrier: str) -> Iterator[Event]:
        yield from attachments.in_prompt(text)
        if text.lstrip().startswith("# ") and _REQUEST_IN_IDE in text:
            text = text.partition(_REQUEST_IN_IDE)[2].strip()
        if not text.lstrip().startswith(_PREAMBLES):
            kind = Kind.DELEGATION if self._state.subagent else Kind.USER
            yield from self._message(kind, text, carrier)

    def _answer(self, text: str, carrier: str) -> Iterator[Event]:
        if "<" in text:
            text = text.partition("<oai-mem-citation>")[0]
            text = text.replace("<proposed_plan>", "").replace("</proposed_plan>", "").strip()
        return self._message(Kind.ASSISTANT, text, carrier)

    def _message(self, kind: Kind, text: str, carrier: str) -> Iterator[Event]:
        """Report a message, unless it is the last one again in another kind of record."""
        trimmed = text.strip()
        if not trimmed:
            return
        checksum = zlib.crc32(trimmed.encode())
        last = self._state.last.get(kind)
        if last and last.checksum == checksum and carrier not in last.carriers:
            self._state.last[kind.value] = LastMessage(checksum, f"{last.carriers} {carrier}")
            return
        self._state.last[kind.value] = LastMessage(checksum, carrier)
        yield Message(kind, text, self._state.time)


def _id_in_name(path: str) -> str:
    """Return the UUID that a rollout's name ends with, or else the whole name."""
    name = os.path.basename(path).partition(".")[0]
    uuid = re.search(r"-([0-9a-f-]{36})$", name)
    return uuid[1] if uuid else name


def _type_of_bare_item(item: Payload) -> str:
    """Return the type of record that later generations wrap a line of the first one in."""
    if item.type:
        return "response_item"
    return "session_meta" if item.id else ""


def _member(record: object, key: str) -> object:
    return record.get(key) if isinstance(record, dict) else None


class TitleReader:
    """Reads ``session_index.jsonl``, which holds the names of threads."""

    def read(self, line: bytes) -> Iterable[Event]:
        row = decode(_PAYLOAD, line)
        return [Title(text_in(row.id), text_in(row.thread_name))]

    def save(self) -> str:
        return ""
