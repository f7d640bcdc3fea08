"""The tool calls and their results in Codex's rollouts."""

import re
import shlex
import zlib
from collections.abc import Iterator
from typing import Any

from byheart import folders
from byheart.agents.dialect import EDIT, SHELL, TODOS, ToolTable
from byheart.agents.formats.apply_patch import patched_files
from byheart.agents.formats.attachments import attached
from byheart.agents.formats.codex.javascript import tool_calls
from byheart.agents.formats.records import field, mapping, text_in, value_of
from byheart.agents.formats.tool_calls import (
    ToolCall,
    arguments_in_brief,
    call_places,
    checkbox,
    checklist,
    exit_code_of,
    places_of,
    sandbox_label,
)
from byheart.agents.reading import BadLine
from byheart.model import Event, Kind, Label, Message, Place, ToolResult

_EXIT_CODE = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,9})$")
_REFUSALS = ("apply_patch verification failed", "patch rejected", "exec command rejected", "aborted by user")
_PLAN_CALL = "tools.update_plan("
# One group for each of JavaScript's three kinds of quotes.
_JS_STRING = r"""(?:"((?:[^"\\]|\\.){0,500})"|'((?:[^'\\]|\\.){0,500})'|`([^`]{0,500})`)"""
# The argument of write_stdin. No group matches if it is computed, or too long for the pattern.
_TYPED_IN_SCRIPT = re.compile(rf"""\bchars\b["']?(?:\s*:\s*{_JS_STRING}(?=\s*[,}}]))?""")


def from_item(item: dict[str, Any], time: int, folder: str, unsandboxed: list[int]) -> Iterator[Event]:
    """Read a completed item of a paginated rollout, which holds both a call and its result.

    ``unsandboxed`` is what ``unsandboxed_in`` gave for the model's latest calls. This command is taken out of it.
    """
    item_type = item.get("type")
    call_id = field(item, "id")
    completed = item.get("status") in (None, "completed")
    if item_type == "CommandExecution":
        yield from places_of(field(item, "cwd"), folder)
        line = _command_line(item.get("command"))
        label = ""
        if _checksum(line) in unsandboxed:
            unsandboxed.remove(_checksum(line))
            label = Label.UNSANDBOXED
        yield Message(Kind.COMMAND, line, time, call_id, label)
        result = command_result(call_id, item.get("aggregated_output"), item.get("exit_code"))
        yield result if completed else result._replace(ok=False)
    elif item_type == "FileChange" and isinstance(item.get("changes"), dict):
        yield from attached(field(change, "move_path") for change in item["changes"].values())
        yield Message(Kind.EDIT, "\n".join(item["changes"]), time, call_id, "apply_patch")
        yield ToolResult(call_id, field(item, "stdout", "stderr"), completed)
    elif item_type == "ImageView":
        yield Message(Kind.TOOL, folders.from_url(field(item, "path")), time, call_id, "view_image")
    elif item_type == "McpToolCall":
        name = f"mcp__{field(item, 'server')}__{field(item, 'tool')}"
        yield Message(Kind.TOOL, arguments_in_brief(item.get("arguments")), time, call_id, name)
        reply = item.get("result")
        output = text_in(reply.get("content")) if isinstance(reply, dict) else ""
        yield ToolResult(call_id, output, completed)


def from_call(call: ToolCall, tools: ToolTable, time: int, folder: str) -> Iterator[Message | Place]:
    """Read a call as the model made it."""
    kind = tools.kind_in_history(call.name)
    arguments = call.arguments
    if isinstance(arguments, str) and arguments.startswith("{"):
        arguments = _decoded(arguments)

    if kind == SHELL and isinstance(arguments, dict):
        yield from call_places(call._replace(arguments=arguments), tools, folder)
        command = _command_line(arguments.get("cmd") or arguments.get("command"))
        files = patched_files(command) if command.startswith("apply_patch") else []
        if files:
            yield Message(Kind.EDIT, "\n".join(files), time, call.id)
        else:
            yield Message(Kind.COMMAND, command, time, call.id, sandbox_label(arguments))
    elif kind == EDIT:
        files = patched_files(arguments_in_brief(arguments))
        yield Message(Kind.EDIT, "\n".join(files), time, call.id, call.name)
    elif kind == TODOS and isinstance(arguments, dict):
        yield Message(Kind.TODOS, checklist(arguments.get("plan"), "step"), time, call.id)
    else:
        yield Message(Kind.TOOL, arguments_in_brief(arguments), time, call.id, call.name)
        if isinstance(arguments, str) and _PLAN_CALL in arguments:
            yield Message(Kind.TODOS, _plan_in_script(arguments), time, f"{call.id}/plan")


def missing_from_items(call: ToolCall, tools: ToolTable, time: int) -> Iterator[Message]:
    """Read what no completed item tells of a call: a plan, the REPL's code, or what was typed into a process."""
    for event in from_call(call, tools, time, folder=""):
        if isinstance(event, Message) and (event.kind is Kind.TODOS or call.name == "js_repl"):
            yield event

    typed = []
    if call.name == "write_stdin":
        typed = [field(mapping(call.arguments), "chars")]
    elif call.name == "exec" and isinstance(call.arguments, str) and "write_stdin" in call.arguments:
        typed = _typed_in_script(call.arguments)
    # A lone word answers a question, and may be a password.
    commands = [text for text in typed if "/" in text or len(text.split()) > 1]
    if commands:
        yield Message(Kind.TOOL, "\n".join(commands), time, call.id, "write_stdin")


def unsandboxed_in(call: ToolCall, tools: ToolTable) -> list[int]:
    """A checksum of each command that a call asks to run outside the sandbox. No completed item tells of that."""
    if "escalated" not in str(call.arguments):
        return []
    inner = [call]
    if call.name == "exec" and isinstance(call.arguments, str):
        inner = [ToolCall(one.name, one.argument) for one in tool_calls(call.arguments)]
    events = [event for one in inner for event in from_call(one, tools, time=0, folder="")]
    return [
        _checksum(event.text)
        for event in events
        if isinstance(event, Message) and event.label == Label.UNSANDBOXED
    ]


def _checksum(line: str) -> int:
    return zlib.crc32(line.encode("utf-8", "replace"))


def _typed_in_script(script: str) -> list[str]:
    """List what a script types into processes. If it computes that, only the whole script can tell."""
    typed = []
    for argument in _TYPED_IN_SCRIPT.finditer(script):
        literal = "".join(argument.groups(default=""))
        if argument.lastindex is None or "${" in literal:
            return [script]
        lines = re.sub(r"\\[nr]|\\u00[01]\w", "\n", literal)
        typed.append(re.sub(r"\\(\W)", r"\1", lines))
    return typed


def from_output(call_id: str, output: object) -> ToolResult:
    """Read a result as the model was sent it: JSON in older rollouts, text under a header in later ones."""
    text = field(output, "content", "output") or text_in(output)
    if text.startswith('{"output"'):
        wrapped = _decoded(text)
        if isinstance(wrapped, dict):
            metadata = wrapped.get("metadata")
            exit_code = metadata.get("exit_code") if isinstance(metadata, dict) else None
            return command_result(call_id, wrapped["output"], exit_code)

    header, separator, body = text.partition("\nOutput:\n")
    if separator:
        stated = _EXIT_CODE.search(header)
        if stated:
            return command_result(call_id, body, int(stated[1]))
    if text.startswith(_REFUSALS):
        return ToolResult(call_id, text, ok=False)
    return ToolResult(call_id, text, ok=None)


def from_user_shell(text: str, time: int) -> Iterator[Event]:
    """Read a command that the user ran with "!", and its result."""
    call_id = f"user-shell-{time}"
    _, _, rest = text.partition("<command>")
    command, _, rest = rest.partition("</command>")
    result, _, _ = rest.partition("</result>")
    yield Message(Kind.COMMAND, command.strip(), time, call_id)
    yield from_output(call_id, result)


def command_result(call_id: str, output: object, exit_code: object) -> ToolResult:
    """Make a command's result. Without an exit status it isn't known whether the command worked."""
    code = exit_code_of(exit_code, limit=2**40)
    if code is None:
        return ToolResult(call_id, text_in(output), ok=None)
    return ToolResult(call_id, text_in(output), ok=code == 0, exit_code=code)


def _decoded(text: str) -> Any:
    try:
        return value_of(text)
    except BadLine:
        return text  # a model can write arguments that are not JSON


def _command_line(command: object) -> str:
    """Spell a command, which may be a list of words, as one would type it."""
    if not isinstance(command, list):
        return text_in(command)
    words = [str(word) for word in command]
    match words:
        case [_shell, "-lc" | "-c" | "-Command", script]:
            return script
        case ["apply_patch", *_]:
            return " ".join(words)
        case _:
            return shlex.join(words)


def _plan_in_script(script: str) -> str:
    """Read the last plan that a script sets. In code mode a plan exists only as that JavaScript."""
    _, _, last_call = script.rpartition(_PLAN_CALL)
    steps = []
    for literal in re.findall(r"\{[^{}]*\}", last_call):
        step = re.search(rf"""\bstep["']?\s*:\s*{_JS_STRING}""", literal)
        status = re.search(r"""\bstatus["']?\s*:\s*["'`](\w+)""", literal)
        if step and status:
            escaped = "".join(step.groups(default=""))
            steps.append(checkbox(re.sub(r"\\(\W)", r"\1", escaped), status[1]))
    return "\n".join(steps)
