"""Turning an agent's tool calls into the archive's messages."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from byheart import folders
from byheart.agents.dialect import EDIT, FOLDER_KEYS, SHELL, TODOS, ToolTable
from byheart.agents.formats.apply_patch import patched_files
from byheart.agents.formats.attachments import may_name_a_file
from byheart.agents.formats.records import field, mapping, mappings, text_in
from byheart.model import Kind, Label, Message, Place

# What the agents call the arguments of their tools.
_FILE_KEYS = ("file_path", "filePath", "path", "target_file", "targetFile", "relativeWorkspacePath")
_PATCH_KEYS = ("patchText", "patch", "input")
_UNSANDBOXING_FLAGS = ("dangerouslyDisableSandbox", "with_escalated_permissions")
_CLOSED_STATUSES = ("completed", "done", "cancelled", "deleted")

# Of what is nested in the arguments, only paths are kept. They are known by their key, or by how they begin.
_KEY_OF_PATH = re.compile(
    r"(?i)(?:path|file|filename|dir|directory|folder|uri|cwd|source|target|command|cmd)s?$"
)
_START_OF_PATH = re.compile(r"(?:~|\.\.?|[A-Za-z]:)?[/\\]|file://")
_MAX_DEPTH = 8
_MOST_NESTED_VALUES = 5000  # that are looked at
_MOST_NESTED_PATHS = 200


class ToolCall(NamedTuple):
    """A call as a transcript has it."""

    name: str
    arguments: object
    id: str = ""


def call_message(call: ToolCall, tools: ToolTable, time: int, folder: str) -> Message:
    """Make the message for a call: a command, an edit or a to-do list, or else a plain tool call."""
    kind = tools.kind_in_history(call.name)
    arguments = mapping(call.arguments)
    if kind == SHELL:
        command = field(arguments, "command") or text_in(arguments.get("commands"))
        if command:
            return Message(Kind.COMMAND, command, time, call.id, sandbox_label(arguments))
    elif kind == EDIT:
        files = [_absolute(path, folder) for path in _edited_files(call, arguments)]
        if files:
            return Message(Kind.EDIT, "\n".join(files), time, call.id, call.name)
    elif kind == TODOS and isinstance(arguments.get("todos"), list):
        todos = checklist(arguments["todos"], "content", "description", "title")
        return Message(Kind.TODOS, todos, time, call.id)
    return Message(Kind.TOOL, arguments_in_brief(arguments or call.arguments), time, call.id, call.name)


def sandbox_label(arguments: object) -> str:
    """The label of a command, which tells whether its call asks to leave the agent's sandbox."""
    given = mapping(arguments)
    is_escalated = given.get("sandbox_permissions") == "require_escalated"
    if is_escalated or any(given.get(flag) is True for flag in _UNSANDBOXING_FLAGS):
        return Label.UNSANDBOXED
    return ""


def call_places(call: ToolCall, tools: ToolTable, folder: str) -> list[Place]:
    """The folder that a command was told to run in, if that isn't the conversation's own ``folder``."""
    if tools.kind_in_history(call.name) != SHELL:
        return []
    return places_of(field(mapping(call.arguments), *FOLDER_KEYS), folder)


def places_of(named: str, folder: str) -> list[Place]:
    """Like ``call_places``, for a folder that may be relative or a file URL."""
    if not named:
        return []
    absolute = _absolute(folders.from_url(named), folder)
    return [] if absolute == folders.normal(folder) else [Place(absolute)]


def _edited_files(call: ToolCall, arguments: dict[str, Any]) -> list[str]:
    path = field(arguments, *_FILE_KEYS)
    if path:
        return [path]
    if isinstance(call.arguments, str):
        return patched_files(call.arguments)
    return patched_files(field(arguments, *_PATCH_KEYS))


def _absolute(path: str, folder: str) -> str:
    if not folder:
        return path
    return folders.normal(path) or folders.normal(f"{folder}/{path}")


def arguments_in_brief(arguments: object) -> str:
    """Join the texts that a tool was called with, for a tool that we know nothing more about."""
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    texts = []
    for value in values:
        if isinstance(value, str):
            texts.append(value)
        elif isinstance(value, list):  # some tools read several files at once
            texts += [item if isinstance(item, str) else field(item, *_FILE_KEYS) for item in value]
    if any(isinstance(value, dict | list) for value in values):
        texts += _nested_paths(arguments, known=set(texts))
    return " ".join(text for text in texts if text)


def _nested_paths(arguments: object, known: set[str]) -> list[str]:
    paths = []
    for key, value in islice(_values_in(arguments, key="", depth=0), _MOST_NESTED_VALUES):
        if not isinstance(value, str) or value in known or not may_name_a_file(value):
            continue
        if _KEY_OF_PATH.search(key) or _START_OF_PATH.match(value):
            known.add(value)
            paths.append(value)
    return paths[:_MOST_NESTED_PATHS]


def _values_in(value: object, key: str, depth: int) -> Iterator[tuple[str, object]]:
    """Walk a value and all within it, each with its key. A list's items have the list's."""
    yield key, value
    if depth == _MAX_DEPTH:
        return
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            yield from _values_in(inner, inner_key, depth + 1)
    elif isinstance(value, list):
        for item in value:
            yield from _values_in(item, key, depth + 1)


def checklist(todos: object, *text_keys: str) -> str:
    """Spell a list of to-dos as the archive does. Each has a "status", and its text under one of ``text_keys``."""
    lines = []
    for todo in mappings(todos):
        text = field(todo, *text_keys)
        if text:
            lines.append(checkbox(text, field(todo, "status")))
    return "\n".join(lines)


def checkbox(text: str, status: str) -> str:
    """Spell one to-do as the archive does: "[ ] open" or "[x] done"."""
    mark = "x" if status in _CLOSED_STATUSES else " "
    return f"[{mark}] {' '.join(text.split())}"


def exit_code_of(value: object, limit: int = 2**32) -> int | None:
    """Return ``value`` if it can be an exit status. SQLite would refuse a huge number."""
    if isinstance(value, int) and abs(value) < limit:
        return value
    return None
