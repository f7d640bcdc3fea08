"""Cline's tasks and sessions. Each is one JSON document, written anew at every step."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from byheart.agents.cline.dialect import line_of
from byheart.agents.formats import records
from byheart.agents.reading import BadLine, UnknownFormat
from byheart.files import UnreadableFile
from byheart.model import Event, Kind, Message, Opened, Place, ToolResult

_VERSION = 1
_TOOLS = records.Tools(
    ("execute_command", "run_commands"), ("write_to_file", "replace_in_file", "editor", "apply_patch")
)
_ENDINGS = ("attempt_completion", "submit_and_exit", "plan_mode_respond", "ask_followup_question")
# With some models a call is written as XML within the text.
_WRITTEN_CALL = rf"(?s)<({'|'.join((*_TOOLS.shell, *_TOOLS.edit, *_ENDINGS, 'read_file', 'list_files', 'search_files', 'use_mcp_tool'))})>(.*?)(?:</\1>|\Z)"
_TYPED = r"(?s)<(task|feedback|answer|user_message|user_input)(?: [^<>]*)?>(.*?)(?:</\1>|\Z)"
_HEADING = r"\[\w+[^\n]{0,2000}\] Result:"
# Where a result has the user's words. A file that was read may hold such tags too.
_REPLY = r"(?s)\A\s*(?:<answer>|<user_message>|The user (?:has )?(?:provided|denied)|\[The user)|\ACommand is still running.*The user provided"
_FOLDER = r"# Current Working Directory \((.+?)\) Files"


def read(path: str) -> Iterator[Event]:
    content, task = records.document(path), os.path.basename(os.path.dirname(path))
    if isinstance(content, dict) and content.get("version", _VERSION) != _VERSION:
        raise UnknownFormat(f"version {content['version']}")
    listed = content.get("messages") if isinstance(content, dict) else content
    messages = [each for each in records.mappings(listed) if "role" in each]
    if not isinstance(listed, list) or (listed and not messages):
        raise UnknownFormat("it has no list of messages")
    name = os.path.basename(path).removesuffix(".messages.json") if isinstance(content, dict) else task
    folder = _folder(path, task, messages)
    yield Opened(name, () if name == task else (task,))
    yield Place(folder)
    # The extension's id for a task is the time at which it began.
    time, last_call = records.milliseconds(int(task)) if task.isdecimal() and len(task) < 15 else 0, ""
    for number, message in enumerate(messages):
        time = records.milliseconds(message.get("ts")) or (time and time + 1)
        content = message.get("content")
        blocks = records.mappings(content) or [{"type": "text", "text": records.text_in(content)}]
        for at, block in enumerate(blocks if message["role"] == "assistant" else _whole_results(blocks)):
            key = f"{records.field(message, 'id') or number}.{at}"
            if message["role"] == "assistant":
                for event in _from_the_agent(block, time, key, folder):
                    last_call = last_call if event.kind == Kind.ASSISTANT else event.id
                    yield event
            else:
                yield from _from_the_user(
                    block, time, key, last_call, Kind.USER if name == task else Kind.DELEGATION
                )


def _whole_results(blocks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A result's heading is often a block of its own."""
    joined: list[dict[str, Any]] = []
    for block in blocks:
        if joined and re.fullmatch(rf"{_HEADING}\s*", heading := records.field(joined[-1], "text")):
            joined[-1] = {"text": f"{heading}\n{records.field(block, 'text')}"}
        else:
            joined.append(block)
    return joined


def _folder(path: str, task: str, messages: list[dict[str, Any]]) -> str:
    with suppress(BadLine, UnreadableFile):
        return records.field(
            records.document(os.path.join(os.path.dirname(path), f"{task}.json")), "cwd", "workspace_root"
        )
    with suppress(BadLine, UnreadableFile):
        listed = records.mappings(
            records.document(os.path.join(path.rpartition("tasks")[0], "state", "taskHistory.json"))
        )
        if folder := next(
            (records.field(each, "cwdOnTaskInitialization") for each in listed if each.get("id") == task), ""
        ):
            return folder
    stated = re.search(_FOLDER, "\n".join(records.text_in(each.get("content")) for each in messages[:3]))
    return stated[1] if stated else ""


def _from_the_agent(block: dict[str, Any], time: int, key: str, folder: str) -> Iterator[Message]:
    calls: list[tuple[str, object, str]] = []
    if block.get("type") == "tool_use":
        calls.append((records.field(block, "name"), block.get("input"), records.field(block, "id") or key))
    elif block.get("type") == "text":
        text = records.without_tags(records.field(block, "text"), "thinking")
        yield Message(Kind.ASSISTANT, re.sub(_WRITTEN_CALL, "", text).strip(), time, key)
        for at, (name, inner) in enumerate(re.findall(_WRITTEN_CALL, text)):
            calls.append(
                (
                    name,
                    {tag: value.strip() for tag, value in re.findall(r"(?s)<(\w+)>(.*?)(?:</\1>|\Z)", inner)},
                    f"{key}/{at}",
                )
            )
    for name, arguments, call_id in calls:
        if name in _ENDINGS:
            yield Message(
                Kind.ASSISTANT,
                records.field(arguments, "result", "summary", "response", "question"),
                time,
                call_id,
            )
        elif isinstance(listed := records.mapping(arguments).get("commands"), list):
            yield _TOOLS.call(name, {"commands": [*map(line_of, listed)]}, time, call_id, folder)
        else:
            yield _TOOLS.call(name, arguments, time, call_id, folder)


def _from_the_user(block: dict[str, Any], time: int, key: str, last_call: str, kind: Kind) -> Iterator[Event]:
    """Most of what has the user's role is results and reminders. The user's own words are always in a tag."""
    content = block.get("content", block.get("text"))
    results = [each for each in records.mappings(content) or [records.mapping(content)] if "result" in each]
    text = (
        "\n".join(records.field(each, "result") for each in results) if results else records.text_in(content)
    )
    text = records.without_tags(
        text, "environment_details", "hook_context", "file_content", "folder_content", "url_content"
    )
    heading = re.match(_HEADING, text)
    is_result, text = (
        block.get("type") == "tool_result" or heading,
        text[heading.end() if heading else 0 :].strip(),
    )
    replies = not is_result or (
        re.search(_REPLY, text) and not (heading and heading[0].startswith("[read_file"))
    )
    for at, (_, typed) in enumerate(re.findall(_TYPED, text) if replies else ()):
        yield Message(kind, typed.strip(), time, f"{key}/{at}")
    if is_result:
        code = re.search(r"(?:exited with|exit) code:? (-?\d{1,9})", text[:300])
        ok = (
            not block.get("is_error")
            and not text.startswith(("The user denied", "The tool execution failed"))
            and all(each.get("success", True) for each in results)
            and not (code and int(code[1]))
        )
        yield ToolResult(
            records.field(block, "tool_use_id") or last_call,
            text,
            ok,
            int(code[1]) if code else 0 if results and ok else None,
        )
