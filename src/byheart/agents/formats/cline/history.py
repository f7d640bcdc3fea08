"""Cline's history. Each conversation is one JSON document, written anew at every step.

The extension keeps a list of messages in ``tasks/<task>/api_conversation_history.json``. The CLI keeps an
object with such a list in ``sessions/<task>/<session>.messages.json``, where a sub-agent has its own file.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from byheart.agents.dialect import EDIT, SHELL, ToolTable
from byheart.agents.formats import replies
from byheart.agents.formats.attachments import attached, paths_of_elements
from byheart.agents.formats.cline.dialect import command_line
from byheart.agents.formats.records import (
    document,
    field,
    mapping,
    mappings,
    milliseconds,
    text_in,
    without_tags,
)
from byheart.agents.formats.tool_calls import ToolCall, call_message
from byheart.agents.reading import BadLine, UnknownFormat
from byheart.files import UnreadableFile
from byheart.model import Attached, Driven, Driver, Event, Kind, Label, Message, Opened, Place, ToolResult

_VERSION = 1
# Tools through which the model speaks to the user.
_SPEAKING_TOOLS = ("attempt_completion", "submit_and_exit", "plan_mode_respond", "ask_followup_question")
# Tools of no special kind, which are named here so that their XML is taken out of an answer.
_OTHER_TOOLS = ("read_file", "list_files", "search_files", "use_mcp_tool")
_ADDED_TAGS = ("environment_details", "hook_context", "file_content", "folder_content", "url_content")

_ANY_ELEMENT = r"(?s)<(\w+)>(.*?)(?:</\1>|\Z)"
_TYPED_ELEMENT = r"(?s)<(task|feedback|answer|user_message|user_input)(?: [^<>]*)?>(.*?)(?:</\1>|\Z)"
_RESULT_HEADING = r"\[\w+[^\n]{0,2000}\] Result:"
# How a result begins that has the user's words. A file that was read may hold their tags too.
_RESULT_WITH_REPLY = (
    r"(?s)\A\s*(?:<answer>|<user_message>|The user (?:has )?(?:provided|denied)|\[The user)"
    r"|\ACommand is still running.*The user provided"
)
_STATED_FOLDER = r"# Current Working Directory \((.+?)\) Files"


def read(path: str, tools: ToolTable) -> Iterator[Event]:
    """Read a whole conversation."""
    content = document(path)
    messages = _messages_in(content)
    task_id = os.path.basename(os.path.dirname(path))
    session_id = task_id
    if isinstance(content, dict):
        session_id = os.path.basename(path).removesuffix(".messages.json")
    is_subagent = session_id != task_id
    folder = _folder_of(path, task_id, messages)

    yield Opened(session_id, (task_id,) if is_subagent else ())
    yield Place(folder)
    if _session_of(path, task_id).get("interactive") is False and not is_subagent:
        yield Driven(Driver.SCRIPT)
    reader = _MessageReader(tools, folder, _start_time(task_id), is_subagent)
    for number, message in enumerate(messages):
        yield from reader.events(message, field(message, "id") or str(number))


def _messages_in(content: object) -> list[dict[str, Any]]:
    listed = content
    if isinstance(content, dict):
        if content.get("version", _VERSION) != _VERSION:
            raise UnknownFormat(f"version {content['version']}")
        listed = content.get("messages")
    messages = [message for message in mappings(listed) if "role" in message]
    if not isinstance(listed, list) or (listed and not messages):
        raise UnknownFormat("it has no list of messages")
    return messages


def _start_time(task_id: str) -> int:
    """The extension's id for a task is the time at which it began. Any other id gives 0."""
    if task_id.isdecimal() and len(task_id) < 15:
        return milliseconds(int(task_id))
    return 0


def _session_of(path: str, task_id: str) -> dict[str, Any]:
    """The CLI's file about a task; empty for the extension's."""
    with suppress(BadLine, UnreadableFile):
        return mapping(document(os.path.join(os.path.dirname(path), f"{task_id}.json")))
    return {}


def _folder_of(path: str, task_id: str, messages: list[dict[str, Any]]) -> str:
    """Find the task's folder: in the CLI's file about it, the extension's list of tasks, or its first messages."""
    session = _session_of(path, task_id)
    if session:
        return field(session, "cwd", "workspace_root")
    folder = _listed_folder(path, task_id)
    if folder:
        return folder
    opening = "\n".join(text_in(message.get("content")) for message in messages[:3])
    stated = re.search(_STATED_FOLDER, opening)
    return stated[1] if stated else ""


def _listed_folder(path: str, task_id: str) -> str:
    storage, _, _ = path.rpartition("tasks")
    with suppress(BadLine, UnreadableFile):
        for task in mappings(document(os.path.join(storage, "state", "taskHistory.json"))):
            if task.get("id") == task_id:
                return field(task, "cwdOnTaskInitialization")
    return ""


class _MessageReader:
    """Turns one conversation's messages into events, in their order."""

    def __init__(self, tools: ToolTable, folder: str, start_time: int, is_subagent: bool) -> None:
        self._tools = tools
        self._folder = folder
        self._time = start_time
        self._prompt_kind = Kind.DELEGATION if is_subagent else Kind.USER
        self._last_call_id = ""  # for a result that names no call
        # With some models a call is written as XML within the text.
        names = "|".join(tools.names_in_history(SHELL, EDIT) + _SPEAKING_TOOLS + _OTHER_TOOLS)
        self._written_call = re.compile(rf"(?s)<({names})>(.*?)(?:</\1>|\Z)")

    def events(self, message: dict[str, Any], message_id: str) -> Iterator[Event]:
        stated_time = milliseconds(message.get("ts"))
        if stated_time:
            if message["role"] == "user":
                yield from replies.gap_before(stated_time, self._time)
            self._time = stated_time
        elif self._time:
            self._time += 1  # keeps the messages in order

        content = message.get("content")
        blocks = mappings(content) or [{"type": "text", "text": text_in(content)}]
        if message["role"] == "assistant":
            for index, block in enumerate(blocks):
                yield from self._assistant_block(block, f"{message_id}.{index}")
        else:
            blocks = _with_headings_joined(blocks)
            yield from _attachments_in(blocks)
            for index, block in enumerate(blocks):
                yield from self._user_block(block, f"{message_id}.{index}")

    def _assistant_block(self, block: dict[str, Any], block_id: str) -> Iterator[Message]:
        if block.get("type") == "tool_use":
            yield self._call(
                ToolCall(field(block, "name"), block.get("input"), field(block, "id") or block_id)
            )
        elif block.get("type") == "text":
            text = without_tags(field(block, "text"), "thinking")
            yield Message(Kind.ASSISTANT, self._written_call.sub("", text).strip(), self._time, block_id)
            for index, (name, inner) in enumerate(self._written_call.findall(text)):
                arguments = {tag: value.strip() for tag, value in re.findall(_ANY_ELEMENT, inner)}
                yield self._call(ToolCall(name, arguments, f"{block_id}/{index}"))

    def _call(self, call: ToolCall) -> Message:
        if call.name in _SPEAKING_TOOLS:
            words = field(call.arguments, "result", "summary", "response", "question")
            label = Label.QUESTION if call.name == "ask_followup_question" else ""
            return Message(Kind.ASSISTANT, words, self._time, call.id, label)
        self._last_call_id = call.id
        commands = mapping(call.arguments).get("commands")
        if isinstance(commands, list):
            call = call._replace(arguments={"commands": [command_line(command) for command in commands]})
        return call_message(call, self._tools, self._time, self._folder)

    def _user_block(self, block: dict[str, Any], block_id: str) -> Iterator[Event]:
        """Read a block in the user's role. Most are results and reminders; the user's own words are in a tag."""
        content = block.get("content", block.get("text"))
        results = _structured_results(content)
        text = "\n".join(field(result, "result") for result in results) if results else text_in(content)
        text = without_tags(text, *_ADDED_TAGS)
        found_heading = re.match(_RESULT_HEADING, text)
        heading = found_heading[0] if found_heading else ""
        text = text.removeprefix(heading).strip()
        is_result = bool(heading) or block.get("type") == "tool_result"

        if not is_result or _has_reply(heading, text):
            for index, (tag, typed) in enumerate(re.findall(_TYPED_ELEMENT, text)):
                label = _label_of(tag, text)
                yield Message(self._prompt_kind, typed.strip(), self._time, f"{block_id}/{index}", label)
        if is_result:
            yield self._result(block, results, text)

    def _result(self, block: dict[str, Any], results: list[dict[str, Any]], output: str) -> ToolResult:
        stated = re.search(r"(?:exited with|exit) code:? (-?\d{1,9})", output[:300])
        exit_code = int(stated[1]) if stated else None
        ok = (
            not exit_code
            and not block.get("is_error")
            and not output.startswith(("The user denied", "The tool execution failed"))
            and all(result.get("success", True) for result in results)
        )
        if ok and results:
            exit_code = 0
        return ToolResult(field(block, "tool_use_id") or self._last_call_id, output, ok, exit_code)


def _with_headings_joined(blocks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Join a result to its heading, which is often a block of its own."""
    joined: list[dict[str, Any]] = []
    for block in blocks:
        previous_text = field(joined[-1], "text") if joined else ""
        if re.fullmatch(rf"{_RESULT_HEADING}\s*", previous_text):
            joined[-1] = {"text": f"{previous_text}\n{field(block, 'text')}"}
        else:
            joined.append(block)
    return joined


def _attachments_in(blocks: list[dict[str, Any]]) -> list[Attached]:
    """Find the files that the user mentioned or added. The CLI gives each a block, and the extension an element."""
    paths = []
    for block in blocks:
        text = text_in(block.get("content", block.get("text")))
        if block.get("type") == "file":
            paths.append(field(block, "path"))
        elif not text.startswith("[read_file"):
            paths += paths_of_elements(text, "file_content", "folder_content")
    return attached(path.replace("\\ ", " ") for path in paths)


def _structured_results(content: object) -> list[dict[str, Any]]:
    """Return the objects like ``{"result": ..., "success": ...}`` that a block holds, one or a list of them."""
    objects = mappings(content) or [mapping(content)]
    return [result for result in objects if "result" in result]


def _has_reply(heading: str, output: str) -> bool:
    """Whether a tool's result carries words of the user's."""
    return not heading.startswith("[read_file") and re.search(_RESULT_WITH_REPLY, output) is not None


def _label_of(tag: str, output: str) -> str:
    if tag == "answer":
        return Label.ANSWER
    return Label.REFUSAL if output.startswith("The user denied") else ""
