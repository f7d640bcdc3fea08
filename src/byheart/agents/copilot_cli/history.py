"""Copilot CLI's ``events.jsonl``. A sub-agent's events are in its parent's file."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from byheart.agents.copilot_cli.dialect import TOOLS
from byheart.agents.formats import replies
from byheart.agents.formats.attachments import attached
from byheart.agents.formats.records import field, mapping, mappings, milliseconds, record_of
from byheart.agents.formats.tool_calls import ToolCall, call_message, call_places, exit_code_of
from byheart.agents.reading import BadLine, UnknownFormat
from byheart.cards.frame import holds_cards
from byheart.locations import digest
from byheart.model import CardGiven, Driven, Driver, Event, Kind, Message, Opened, Place, ToolResult

_VERSION = 1
_HEADLESS = "You are running in non-interactive mode"
_REFUSAL = r"""(?sx) (?:The\ user\ rejected\ this\ tool\ call|Plan\ not\ approved)\.\ User\ feedback:
                 (.*?) (?:\n\nPlease\ update\ the\ plan[^\n]*\s*)?"""
_ANSWER = r"(?s)User (?:selected|responded): (.*)"


class State(msgspec.Struct):
    """What is stored between imports, as a list in this order."""

    session_id: str = ""
    subagent_id: str = ""  # if a sub-agent spoke last
    folder: str = ""
    branch: str = ""
    blocked: str = ""  # the digest of a hook's reason for sending the agent back
    latest: int = 0  # the time of the latest record
    asked: str = ""  # the id of the call whose question the user is answering
    planned: int = 0  # the time of the plan that the user is looking at


class EventReader:
    """Reads one session's file."""

    def __init__(self, state: str) -> None:
        self._state = State(*json.loads(state)) if state else State()

    def save(self) -> str:
        return json.dumps(msgspec.structs.astuple(self._state))

    def read(self, line: bytes) -> list[Event]:
        state = self._state
        record = record_of(line)
        record_type = field(record, "type")
        data = mapping(record.get("data"))
        if not record_type:
            raise BadLine

        events: list[Event] = []
        if record_type == "session.start":
            events.append(self._open(data))
        if not state.session_id:
            raise UnknownFormat("it doesn't begin with session.start")

        if record_type in ("session.start", "session.resume", "session.context_changed"):
            events.append(self._move(mapping(data.get("context", data))))
        elif record_type == "hook.end":
            reason = field(data.get("output"), "reason")
            if reason:
                state.blocked = digest(reason.strip())
        else:
            messages = list(self._messages(record_type, record, data))
            if messages:
                events += self._switch_to(field(record, "agentId"))
                events += messages
        state.latest = max(state.latest, milliseconds(record.get("timestamp")))
        return events

    def _open(self, data: dict[str, Any]) -> Opened:
        if data.get("version", _VERSION) != _VERSION:
            raise UnknownFormat(f"version {data['version']}")
        self._state.session_id = field(data, "sessionId")
        self._state.subagent_id = ""
        return Opened(self._state.session_id)

    def _move(self, context: dict[str, Any]) -> Place:
        state = self._state
        state.folder = field(context, "cwd") or state.folder
        state.branch = field(context, "branch")
        return Place(state.folder, state.branch)

    def _switch_to(self, subagent_id: str) -> Iterator[Event]:
        """Open this sub-agent's conversation, or without an id the main one, unless it is open."""
        state = self._state
        if subagent_id == state.subagent_id:
            return
        state.subagent_id = subagent_id
        if subagent_id:
            yield Opened(subagent_id, parents=(state.session_id,))
        else:
            yield Opened(state.session_id)
        yield Place(state.folder, state.branch)

    def _messages(self, record_type: str, record: dict[str, Any], data: dict[str, Any]) -> Iterator[Event]:
        time = milliseconds(record.get("timestamp"))
        record_id = field(record, "id")
        text = field(data, "content")
        if record_type == "user.message":
            yield from attached(field(one, "path", "filePath") for one in mappings(data.get("attachments")))

        if record_type == "user.message" and "agentId" in record:
            yield Message(Kind.DELEGATION, text, time, record_id)
        elif record_type == "user.message" and self._was_typed(data):
            yield from replies.gap_before(time, self._state.latest)
            yield Message(Kind.USER, text, time, record_id)
            _, _, last_reminder = field(data, "transformedContent").rpartition("<system_reminder>")
            if holds_cards(last_reminder):
                yield CardGiven()
        elif record_type == "assistant.message" and text:
            yield Message(Kind.ASSISTANT, text, time, record_id)
        elif record_type == "session.compaction_complete":
            yield Message(Kind.SUMMARY, field(data, "summaryContent"), time, record_id)
        elif record_type in ("tool.execution_start", "tool.user_requested"):
            call = ToolCall(field(data, "toolName"), data.get("arguments"), field(data, "toolCallId"))
            yield from self._call(call, time)
        elif record_type == "tool.execution_complete":
            result = _result(data)
            yield result
            yield from self._users_words(result, time)
        elif record_type == "system.message" and "agentId" not in record and _HEADLESS in text:
            yield Driven(Driver.SCRIPT)

    def _call(self, call: ToolCall, time: int) -> Iterator[Event]:
        yield from call_places(call, TOOLS, self._state.folder)
        yield call_message(call, TOOLS, time, self._state.folder)
        if call.name == "ask_user":
            self._state.asked = call.id
            yield replies.question(field(call.arguments, "question", "message"), time, call.id)
        elif call.name == "exit_plan_mode":
            self._state.planned = time
            yield replies.plan(field(call.arguments, "summary"), time, call.id)

    def _users_words(self, result: ToolResult, time: int) -> Iterator[Event]:
        state = self._state
        answer = re.fullmatch(_ANSWER, result.output) if result.call_id == state.asked else None
        if answer:
            yield replies.answer(answer[1], time, result.call_id)
        is_plan_refused = bool(state.planned) and result.output.startswith("Plan not approved")
        if is_plan_refused:
            yield replies.plan_refused(state.planned)
        # A file that was read may begin with the same words.
        refusal = re.fullmatch(_REFUSAL, result.output) if is_plan_refused or not result.ok else None
        if refusal:
            yield replies.refusal(refusal[1], time, result.call_id)

    def _was_typed(self, prompt: dict[str, Any]) -> bool:
        """Whether a prompt is the user's, and not the program's or a hook's reason for going on."""
        if prompt.get("source") not in (None, "user"):
            return False
        return digest(field(prompt, "content").strip()) != self._state.blocked


def _result(data: dict[str, Any]) -> ToolResult:
    # What hooks add is appended to "content" alone, after a line that says how the tool ended.
    output = field(data.get("result"), "detailedContent", "content") or field(data.get("error"), "message")
    output = re.split(r'\n\nTool "[^"]+" (?:succeeded|failed)', output)[0]

    execution = mapping(data.get("shellExecution"))
    if "exitCode" in execution:
        exit_code = exit_code_of(execution["exitCode"])
    else:
        stated = re.search(r"exit code (-?\d{1,9})>\s*$", output[-200:])
        exit_code = int(stated[1]) if stated else None
    ok = bool(data.get("success")) and not exit_code
    return ToolResult(field(data, "toolCallId"), output, ok, exit_code)
