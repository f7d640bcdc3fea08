"""The parts of OpenCode's messages: texts, files and tool calls."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from byheart import folders
from byheart.agents.dialect import ToolTable
from byheart.agents.formats import replies
from byheart.agents.formats.attachments import attached
from byheart.agents.formats.opencode import prompts
from byheart.agents.formats.opencode.dialect import unquoted
from byheart.agents.formats.records import field, mapping, mappings, milliseconds, text_in, texts_in
from byheart.agents.formats.tool_calls import ToolCall, call_message, call_places, exit_code_of
from byheart.cards.frame import holds_cards
from byheart.model import Attached, CardGiven, Event, Kind, Message, ToolResult

_ENDED = ("completed", "error")  # of a tool call's statuses
# How OpenCode tells the model of an attached file, and of an editor's selection.
_READ_FOR_USER = "Called the Read tool with the following input: "
_SELECTION = r'Note: The user selected [^"\n]{0,80}from "([^"\n]+)"'
_REFUSED = "The user rejected permission to use this specific tool call with the following feedback: "


class Part(NamedTuple):
    """A piece of text or a tool call, with what it needs of its message and its session."""

    row: int
    id: str
    time: int
    data: dict[str, Any]
    message: dict[str, Any]
    session_id: str
    parent_id: str | None
    folder: str

    def is_prompt(self) -> bool:
        return self.message.get("role") == "user"

    def message_time(self) -> int:
        """When its message was begun. A copy keeps that time, while its parts get new ones."""
        return milliseconds(mapping(self.message.get("time")).get("created")) or self.time


def is_finished(part: Part) -> bool:
    """Whether a part will stay as it is. A call changes until it ends, and an answer while it streams."""
    if part.data.get("type") == "tool":
        return mapping(part.data.get("state")).get("status") in _ENDED
    if part.message.get("role") != "assistant" or "time" not in part.data:
        return True
    return "end" in mapping(part.data["time"]) or "completed" in mapping(part.message.get("time"))


def events_of(part: Part, tools: ToolTable) -> Iterator[Event]:
    part_type = part.data.get("type")
    if part_type == "tool":
        yield from _tool_events(part, tools)
    elif part_type == "text" and is_finished(part):
        yield from _text_events(part)
    elif part_type == "file":
        yield from _file_of(part)
    elif part_type == "subtask" and field(part.data, "command"):
        # A command that a sub-agent carries out. Its arguments are only in what that one is asked.
        yield Message(Kind.USER, f"/{part.data['command']}", part.time, part.id)


def _text_events(part: Part) -> Iterator[Event]:
    text = field(part.data, "text")
    if text.startswith("<system-reminder>"):
        yield from attached(re.findall(_SELECTION, text))
    if part.data.get("synthetic") or part.data.get("ignored"):
        if text.startswith(_READ_FOR_USER):
            yield from attached([field(mapping(text.removeprefix(_READ_FOR_USER)), "filePath")])
        if holds_cards(text):
            yield CardGiven()
        # The desktop app wraps the user's comment on some lines of a file in a text of its own.
        comment = field(mapping(part.data.get("metadata")).get("opencodeComment"), "comment")
        if comment:
            yield Message(Kind.USER, comment, part.time, part.id)
    elif part.is_prompt() and part.parent_id:
        yield Message(Kind.DELEGATION, unquoted(text), part.time, part.id)
    elif part.is_prompt():
        yield from prompts.messages_of(unquoted(text), part.time, part.id)
    else:
        kind = Kind.SUMMARY if part.message.get("summary") is True else Kind.ASSISTANT
        yield Message(kind, text, part.time, part.id)


def _file_of(part: Part) -> list[Attached]:
    """Find where a file came from. The URL may have a range of lines, or be the content itself."""
    url, _, _ = field(part.data, "url").partition("?")
    if url.startswith("file://"):
        return attached([url])
    return attached([field(part.data.get("source"), "path"), folders.normal(field(part.data, "filename"))])


def _tool_events(part: Part, tools: ToolTable) -> Iterator[Event]:
    progress = mapping(part.data.get("state"))
    status = progress.get("status")
    if status == "pending":
        return
    call = ToolCall(field(part.data, "tool"), progress.get("input"), part.id)
    yield from call_places(call, tools, part.folder)
    yield call_message(call, tools, part.time, part.folder)
    if status in _ENDED:
        exit_code = exit_code_of(mapping(progress.get("metadata")).get("exit"))
        ok = status == "completed" and not exit_code
        yield ToolResult(part.id, field(progress, "output", "error"), ok, exit_code)
        yield from _replies_to(part, progress)


def _replies_to(part: Part, progress: dict[str, Any]) -> Iterator[Message]:
    """Read what the user said to a call that has ended."""
    error = field(progress, "error").removeprefix("Error: ")
    if error.startswith(_REFUSED):
        yield replies.refusal(error.removeprefix(_REFUSED), part.time, part.id)
    if part.data.get("tool") != "question":
        return
    questions = mappings(mapping(progress.get("input")).get("questions"))
    answers = mapping(progress.get("metadata")).get("answers")
    if isinstance(answers, list):
        for question, chosen in zip(questions, answers, strict=False):
            answer = ", ".join(texts_in(chosen)) if isinstance(chosen, list) else text_in(chosen)
            yield from replies.answered(field(question, "question"), answer, part.time, part.id)
