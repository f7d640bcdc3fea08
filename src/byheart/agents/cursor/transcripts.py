"""Cursor's ``agent-transcripts``. They have no ids and no times, so a turn's number and the file's time stand in."""

import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from byheart.agents.cursor import attachments
from byheart.agents.cursor.dialect import TOOLS
from byheart.agents.cursor.messages import MessageIds, typed_part
from byheart.agents.formats.records import field, mapping, mappings, record_of, text_in
from byheart.agents.formats.tool_calls import ToolCall, call_message, call_places
from byheart.agents.reading import BadLine, UnknownFormat
from byheart.agents.slugs import folder_on_disk, slug_of
from byheart.model import Event, Kind, Message, Opened, Place, ToolResult


class State(NamedTuple):
    """What is stored between imports, as a list in this order."""

    records_read: int = 0
    folder: str = ""
    turn: int = 0
    counts: dict[str, int] | None = None  # see ``MessageIds``


class TranscriptReader:
    """Reads ``<project>/agent-transcripts/<chat>/<chat>.jsonl``, or a sub-agent's in ``<chat>/subagents``."""

    def __init__(self, path: str, state: str) -> None:
        saved = State(*json.loads(state)) if state else State()
        self._records_read = saved.records_read
        self._folder = saved.folder
        self._ids = MessageIds(saved.turn, saved.counts or {})
        self._time = int(os.path.getmtime(path) * 1000)

        project, _, path_in_project = path.replace("\\", "/").rpartition("/agent-transcripts/")
        *ancestors, self._chat_id = path_in_project.removesuffix(".jsonl").split("/")
        self._project_name = os.path.basename(project)
        self._parents = (ancestors[0],) if "subagents" in ancestors[1:] else ()

    def save(self) -> str:
        return json.dumps(State(self._records_read, self._folder, self._ids.turn, self._ids.counts))

    def read(self, line: bytes) -> list[Event]:
        record = record_of(line)
        is_bookkeeping = "role" not in record and record.get("type") not in (None, "user", "assistant")
        if is_bookkeeping:
            return []
        message = mapping(record.get("message"))
        if "role" not in record or "content" not in message:
            if self._records_read:
                raise BadLine
            raise UnknownFormat("its records lack a role or a message")

        events: list[Event] = []
        if not self._records_read:
            self._folder = _folder_of(self._project_name)
            events += [Opened(self._chat_id, self._parents), Place(self._folder)]
        self._records_read += 1
        events += self._message(record["role"], message["content"])
        return events

    def _message(self, role: object, content: object) -> Iterator[Event]:
        if role == "user" and text_in(content):
            self._ids.start_turn()
            yield from attachments.in_prompt(text_in(content))
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else mappings(content)
        for block in blocks:
            block_type = block.get("type")
            if block_type == "text" and role == "user":
                kind = Kind.DELEGATION if self._parents else Kind.USER
                yield self._ids.assign(Message(kind, typed_part(field(block, "text")), self._time))
            elif block_type == "text" and role == "assistant":
                answer = field(block, "text").replace("[REDACTED]", "").strip()
                yield self._ids.assign(Message(Kind.ASSISTANT, answer, self._time))
            elif block_type in ("tool_use", "tool_call"):
                yield from self._call(block)
            elif block_type == "tool_result":
                output = text_in(block.get("content"))
                yield ToolResult(field(block, "tool_use_id"), output, ok=not block.get("is_error"))

    def _call(self, block: dict[str, Any]) -> Iterator[Event]:
        call = ToolCall(field(block, "name"), block.get("input"), field(block, "id"))
        yield from call_places(call, TOOLS, self._folder)
        message = call_message(call, TOOLS, self._time, self._folder)
        yield message if call.id else self._ids.assign(message)


def _folder_of(project_name: str) -> str:
    """Find the folder that a project is named for. Cursor leaves out the first slash, or a drive's colon."""
    slug = slug_of(project_name)
    if os.name == "nt":
        drive, rest = slug[:1], slug[1:]
        return folder_on_disk(f"{drive.upper()}-{rest}", or_gone=True)
    return folder_on_disk(f"-{slug}", or_gone=True)
