"""Copilot CLI's events.jsonl. A sub-agent's events are in its parent's file."""

import json
import re
from collections.abc import Iterator
from typing import Any

from byheart.agents.formats import records
from byheart.agents.reading import BadLine, UnknownFormat
from byheart.cards.frame import holds_cards
from byheart.locations import digest
from byheart.model import CardGiven, Event, Kind, Message, Opened, Place, ToolResult

_VERSION = 1
_TOOLS = records.Tools(("bash", "powershell", "local_shell"), ("edit", "create", "apply_patch"))


class EventReader:
    def __init__(self, state: str) -> None:
        # The speaker is a sub-agent's id, if it is one; "blocked" is the digest of a hook's reason to go on.
        saved: list[str] = json.loads(state) if state else [""] * 5
        self._session, self._speaker, self._folder, self._branch, self._blocked = saved

    def save(self) -> str:
        return json.dumps([self._session, self._speaker, self._folder, self._branch, self._blocked])

    def read(self, line: bytes) -> list[Event]:
        record = records.record_of(line)
        if not (kind := records.field(record, "type")):
            raise BadLine
        return list(self._events(kind, records.mapping(record.get("data")), record))

    def _events(self, kind: str, data: dict[str, Any], record: dict[str, Any]) -> Iterator[Event]:
        if kind == "session.start":
            if data.get("version", _VERSION) != _VERSION:
                raise UnknownFormat(f"version {data['version']}")
            self._session, self._speaker = records.field(data, "sessionId"), ""
            yield Opened(self._session)
        if not self._session:
            raise UnknownFormat("it doesn't begin with session.start")
        if kind in ("session.start", "session.resume", "session.context_changed"):
            context = records.mapping(data.get("context", data))
            self._folder, self._branch = (
                records.field(context, "cwd") or self._folder,
                records.field(context, "branch"),
            )
            yield Place(self._folder, self._branch)
        elif kind == "hook.end" and (reason := records.field(data.get("output"), "reason")):
            self._blocked = digest(reason.strip())
        elif events := list(self._said(kind, data, records.milliseconds(record.get("timestamp")), record)):
            if (speaker := records.field(record, "agentId")) != self._speaker:
                self._speaker = speaker
                yield Opened(speaker, (self._session,)) if speaker else Opened(self._session)
                yield Place(self._folder, self._branch)
            yield from events

    def _said(self, kind: str, data: dict[str, Any], time: int, record: dict[str, Any]) -> Iterator[Event]:
        key, text, call_id = (
            records.field(record, "id"),
            records.field(data, "content"),
            records.field(data, "toolCallId"),
        )
        if kind == "user.message":
            if "agentId" in record:
                yield Message(Kind.DELEGATION, text, time, key)
            elif data.get("source") in (None, "user") and digest(text.strip()) != self._blocked:
                yield Message(Kind.USER, text, time, key)
                if holds_cards(records.field(data, "transformedContent").rpartition("<system_reminder>")[2]):
                    yield CardGiven()
        elif kind == "assistant.message" and text:
            yield Message(Kind.ASSISTANT, text, time, key)
        elif kind == "session.compaction_complete":
            yield Message(Kind.SUMMARY, records.field(data, "summaryContent"), time, key)
        elif kind in ("tool.execution_start", "tool.user_requested"):
            yield _TOOLS.call(
                records.field(data, "toolName"), data.get("arguments"), time, call_id, self._folder
            )
        elif kind == "tool.execution_complete":
            # What hooks add is appended to "content" alone.
            output = records.field(data.get("result"), "detailedContent", "content") or records.field(
                data.get("error"), "message"
            )
            output = re.split(r'\n\nTool "[^"]+" (?:succeeded|failed)', output)[0]
            stated = re.search(r"exit code (-?\d{1,9})>\s*$", output[-200:])
            code = records.mapping(data.get("shellExecution")).get("exitCode", stated and int(stated[1]))
            code = code if isinstance(code, int) and abs(code) < 1 << 32 else None
            yield ToolResult(call_id, output, bool(data.get("success")) and not code, code)
