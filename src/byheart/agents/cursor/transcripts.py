"""Cursor's agent-transcripts. They have no ids and no times, so a turn's number and the file's time stand in."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from byheart.agents.formats import records
from byheart.agents.reading import BadLine, UnknownFormat
from byheart.agents.slugs import folder_on_disk, slug_of
from byheart.locations import digest
from byheart.model import Event, Kind, Message, Opened, Place, ToolResult

TOOLS = records.Tools(
    ("Shell", "Bash", "run_terminal_cmd", "run_terminal_command_v2"),
    (
        "Write",
        "StrReplace",
        "Edit",
        "Delete",
        "ApplyPatch",
        "edit_file",
        "edit_file_v2",
        "search_replace",
        "write",
        "delete_file",
        "apply_patch",
    ),
    ("TodoWrite", "todo_write"),
)
_ADDED = (
    "user_info",
    "timestamp",
    "attached_files",
    "rules",
    "system_reminder",
    "open_and_recently_viewed_files",
    "additional_data",
)


def typed(text: str) -> str:
    queries = re.findall(r"(?s)<user_query>(.*?)(?:</user_query>|\Z)", text)
    return "\n".join(each.strip() for each in queries) if queries else records.without_tags(text, *_ADDED)


class Turns:
    """Ids by turn, so that a chat which is both in a transcript and in the database is stored once."""

    def __init__(self, number: int = 0, seen: dict[str, int] | None = None) -> None:
        self.number, self.seen = number, seen or {}

    def begin(self) -> None:
        self.number, self.seen = self.number + 1, {}

    def identified(self, message: Message) -> Message:
        said = digest(message.text)[:8]
        self.seen[said] = self.seen.get(said, 0) + 1
        return message._replace(id=f"{self.number}.{said}.{self.seen[said]}")


class TranscriptReader:
    def __init__(self, path: str, state: str) -> None:
        self._path = path.replace("\\", "/")
        count, folder, *turns = json.loads(state) if state else (0, "")
        self._count: int = count
        self._folder: str = folder
        self._turns = Turns(*turns)
        self._time = int(os.path.getmtime(path) * 1000)

    def save(self) -> str:
        return json.dumps([self._count, self._folder, self._turns.number, self._turns.seen])

    def read(self, line: bytes) -> list[Event]:
        record = records.record_of(line)
        if "role" not in record or "content" not in records.mapping(record.get("message")):
            if "role" not in record and record.get("type") not in (None, "user", "assistant"):
                return []
            raise BadLine if self._count else UnknownFormat("its records lack a role or a message")
        self._count += 1
        return list(self._events(record))

    def _events(self, record: dict[str, Any]) -> Iterator[Event]:
        project, _, inner = self._path.rpartition("/agent-transcripts/")
        *above, name = inner.removesuffix(".jsonl").split("/")
        parents = tuple(above[:1]) if "subagents" in above[1:] else ()
        if self._count == 1:
            slug = slug_of(os.path.basename(project))
            self._folder = folder_on_disk(
                f"{slug[:1].upper()}-{slug[1:]}" if os.name == "nt" else f"-{slug}", or_gone=True
            )
            yield Opened(name, parents)
            yield Place(self._folder)
        content = records.mapping(record.get("message")).get("content")
        if record["role"] == "user" and records.text_in(content):
            self._turns.begin()
        for block in (
            [{"type": "text", "text": content}] if isinstance(content, str) else records.mappings(content)
        ):
            kind, text = block.get("type"), records.field(block, "text")
            if kind == "text" and record["role"] == "user":
                yield self._turns.identified(
                    Message(Kind.DELEGATION if parents else Kind.USER, typed(text), self._time)
                )
            elif kind == "text" and record["role"] == "assistant":
                yield self._turns.identified(
                    Message(Kind.ASSISTANT, text.replace("[REDACTED]", "").strip(), self._time)
                )
            elif kind in ("tool_use", "tool_call"):
                call_id = records.field(block, "id")
                call = TOOLS.call(
                    records.field(block, "name"), block.get("input"), self._time, call_id, self._folder
                )
                yield call if call_id else self._turns.identified(call)
            elif kind == "tool_result":
                yield ToolResult(
                    records.field(block, "tool_use_id"),
                    records.text_in(block.get("content")),
                    not block.get("is_error"),
                )
