"""The tool calls of one reply, of which VS Code keeps two records.

What the chat shows has a part for each call, with a command's status but without the arguments. What the model saw
has the arguments and the results, but is missing for a sub-agent's calls, and often for a reply that was cancelled.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from byheart import folders
from byheart.agents.dialect import EDIT, SHELL, TODOS
from byheart.agents.formats.apply_patch import patched_files
from byheart.agents.formats.attachments import attached, paths_of_elements
from byheart.agents.formats.records import field, mapping, mappings, without_tags
from byheart.agents.formats.tool_calls import ToolCall, call_message, call_places, exit_code_of
from byheart.agents.vscode.dialect import TOOLS, edited_files, with_tasks_command
from byheart.agents.vscode.uris import path_of, paths_within
from byheart.model import Event, Kind, Label, Message, ToolResult

_DENIED, _SKIPPED = 0, 5  # of the ways in which a confirmation ends
_FAILURES = (
    "The user chose to skip the tool call",
    "The user cancelled the tool call",
    "ERROR while calling tool",
    "Applying patch failed",
)
_ONLY_LIST_NAMES = ("file_search", "copilot_findFiles")
# These show the model lines of files that their arguments don't name, each after its path.
_QUOTE_FILES = (
    "semantic_search", "get_errors", "get_changed_files", "list_code_usages", "vscode_listCodeUsages",
    "search_workspace_symbols", "test_failure", "get_search_view_results",
)  # fmt: skip
_QUOTED_FILE = re.compile(r"""(?:(?:[pP]ath|uri)="|`)(?P<path>(?:/|[A-Za-z]:[\\/])[^"`\n]{1,1000})["`]""")
_HOOKS_TAGS = ("PreToolUse-context", "PostToolUse-context")
_STATED_STATUS = re.compile(r"Command exited with code (-?\d{1,9})\s*$")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
_MAX_DEPTH = 40  # of the tree that a result's text is in


class Call(NamedTuple):
    """One call, as far as the two records have it."""

    id: str
    name: str
    arguments: dict[str, Any]
    output: str
    shown: dict[str, Any]  # its part of the reply; empty if it has none


def calls_of(parts: list[dict[str, Any]], metadata: dict[str, Any], request_id: str) -> dict[int, list[Call]]:
    """Join the two records. The calls are by the position of their part.

    One without a part follows the call that the model made before it. If there is none, it is at -1.
    One with a part is known by its position, as the ids in the parts may repeat.
    """
    made = _made_by_the_model(metadata)
    shown = {at: part for at, part in enumerate(parts) if part.get("kind") == "toolInvocationSerialized"}
    positions = _positions(made, shown)

    calls: dict[int, list[Call]] = {}
    position = -1
    for index, call in enumerate(made):
        joined = call
        if index in positions:
            position = positions[index]
            joined = call._replace(id=f"{request_id}/{position}", shown=shown[position])
        calls.setdefault(position, []).append(joined)
    for position, part in shown.items():
        calls.setdefault(position, [Call(f"{request_id}/{position}", field(part, "toolId"), {}, "", part)])
    return calls


def _made_by_the_model(metadata: dict[str, Any]) -> list[Call]:
    results = mapping(metadata.get("toolCallResults"))
    calls = []
    for model_round in mappings(metadata.get("toolCallRounds")):
        for call in mappings(model_round.get("toolCalls")):
            call_id = field(call, "id")
            output = _text_of(mapping(results.get(call_id)).get("content"))
            output = without_tags(output, *_HOOKS_TAGS)
            calls.append(Call(call_id, field(call, "name"), mapping(call.get("arguments")), output, {}))
    return calls


def _positions(made: list[Call], shown: dict[int, dict[str, Any]]) -> dict[int, int]:
    """For the index of each call that the model made, the position of its part."""
    free = {at: part for at, part in shown.items() if not _is_a_subagents(part)}
    by_id: dict[str, list[int]] = {}  # some models count their calls anew in every round
    for position, part in free.items():
        by_id.setdefault(field(part, "toolCallId"), []).append(position)
    positions = {}
    for index, call in enumerate(made):
        candidates = by_id.get(call.id) or by_id.get(call.id.partition("__vscode")[0])
        if candidates:
            positions[index] = candidates.pop(0)
            del free[positions[index]]

    # Earlier releases gave a part an id of its own, which leaves only the order.
    by_kind: dict[str, list[int]] = {}
    for position, part in free.items():
        by_kind.setdefault(TOOLS.kind_in_history(field(part, "toolId")), []).append(position)
    for index, call in enumerate(made):
        candidates = by_kind.get(TOOLS.kind_in_history(call.name))
        if candidates and index not in positions:
            positions[index] = candidates.pop(0)
    return positions


def _is_a_subagents(part: dict[str, Any]) -> bool:
    """The call that starts a sub-agent may have that one's id too, but is its parent's."""
    starts_one = field(part.get("toolSpecificData"), "kind") == "subagent"
    return bool(part.get("subAgentInvocationId") or part.get("fromSubAgent")) and not starts_one


def _text_of(content: object, depth: int = 0) -> str:
    """Join the texts of a result. Each of its pieces is a text, or a tree with texts for leaves."""
    if isinstance(content, str):
        return content
    if depth > _MAX_DEPTH:
        return ""
    if isinstance(content, list):
        return "".join(_text_of(item, depth + 1) for item in content)
    if not isinstance(content, dict):
        return ""
    inner = [content.get(key) for key in ("value", "node", "children", "text")]
    line_break = "\n" if content.get("lineBreakBefore") is True else ""
    return line_break + "".join(_text_of(item, depth + 1) for item in inner)


def files_edited_by(call: Call, folder: str) -> list[str]:
    """List the files that a call says it changes. The part of many an edit names none."""
    if TOOLS.kind_in_history(call.name) != EDIT:
        return []
    paths = edited_files(call.arguments) + patched_files(field(call.arguments, "input"))
    absolute = [_absolute(path, folder) for path in paths or _linked_files(call)]
    return list(dict.fromkeys(absolute))


def _absolute(path: str, folder: str) -> str:
    if not folder:
        return folders.normal(path) or path
    return folders.normal(path) or folders.normal(f"{folder}/{path}")


def call_events(call: Call, time: int, folder: str) -> Iterator[Event]:
    """Report a call, and how it ended."""
    kind = TOOLS.kind_in_history(call.name)
    details = mapping(call.shown.get("toolSpecificData"))
    if kind == SHELL:
        yield from _command(call, details, time, folder)
    elif kind == TODOS:
        todos = details.get("todoList", call.arguments.get("todoList"))
        arguments = call.arguments if todos is None else {"todos": todos}
        yield call_message(ToolCall(call.name, arguments, call.id), TOOLS, time, folder)
    elif kind == EDIT:
        files = files_edited_by(call, folder)
        if files:
            yield Message(Kind.EDIT, "\n".join(files), time, call.id, call.name)
            yield ToolResult(call.id, call.output, ok=not _has_failed(call))
    elif call.name == "task_complete":
        yield Message(Kind.ASSISTANT, field(call.arguments, "summary"), time, call.id)
    else:
        yield from _other_call(call, details, time, folder)


def _command(call: Call, details: dict[str, Any], time: int, folder: str) -> Iterator[Event]:
    arguments = dict(with_tasks_command(call.arguments))
    # The line that VS Code itself made of it may be wrapped in its sandbox.
    line = field(details.get("commandLine"), "userEdited", "original") or field(details, "command")
    arguments["command"] = line or field(arguments, "command")
    arguments["cwd"] = path_of(details.get("cwd")) or field(arguments, "cwd")
    tool_call = ToolCall(call.name, arguments, call.id)
    yield from call_places(tool_call, TOOLS, folder)
    message = call_message(tool_call, TOOLS, time, folder)
    if details.get("requestUnsandboxedExecution") is True:
        message = message._replace(label=Label.UNSANDBOXED)
    yield message

    output = call.output or _TERMINAL_CODE.sub("", field(details.get("terminalCommandOutput"), "text"))
    exit_code = exit_code_of(mapping(details.get("terminalCommandState")).get("exitCode"))
    stated = _STATED_STATUS.search(output[-100:])
    if exit_code is None and stated:
        exit_code = int(stated[1])
    if exit_code is not None:
        yield ToolResult(call.id, output, ok=exit_code == 0, exit_code=exit_code)
    elif _has_failed(call):
        yield ToolResult(call.id, output, ok=False)
    else:
        yield ToolResult(call.id, output, ok=None)  # it goes on in the background, or the shell didn't tell


def _other_call(call: Call, details: dict[str, Any], time: int, folder: str) -> Iterator[Event]:
    result = call.shown.get("resultDetails")
    arguments = call.arguments or mapping(details.get("rawInput")) or mapping(field(result, "input"))
    if call.name == "send_to_terminal":
        typed = field(arguments, "command")
        # A lone word answers a question, and may be a password.
        arguments = {"command": typed} if "/" in typed or len(typed.split()) > 1 else {}
    if not arguments:
        arguments = {"prompt": field(details, "prompt"), "paths": _linked_files(call)}
    yield call_message(ToolCall(call.name, arguments, call.id), TOOLS, time, folder)

    # A search shows the model lines of the files that it finds.
    if isinstance(result, list) and call.name not in _ONLY_LIST_NAMES:
        yield from attached(paths_within(result))
    if call.name == "grep_search":
        yield from attached(paths_of_elements(call.output, "match"))
    if call.name in _QUOTE_FILES:
        yield from attached(found["path"] for found in _QUOTED_FILE.finditer(call.output))
    yield ToolResult(call.id, call.output or field(details, "result"), ok=not _has_failed(call))


def _linked_files(call: Call) -> list[str]:
    """List the files that the chat's line about the call links to."""
    lines = [mapping(call.shown.get(key)) for key in ("invocationMessage", "pastTenseMessage")]
    return list(dict.fromkeys(paths_within([line.get("uris") for line in lines])))


def _has_failed(call: Call) -> bool:
    confirmed = call.shown.get("isConfirmed")
    if confirmed is False or mapping(confirmed).get("type") in (_DENIED, _SKIPPED):
        return True
    return mapping(call.shown.get("resultDetails")).get("isError") is True or call.output.startswith(
        _FAILURES
    )
