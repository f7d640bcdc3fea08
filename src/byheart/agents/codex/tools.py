"""Codex's tool calls and their results."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from byheart.agents.formats import records
from byheart.agents.formats.apply_patch import patched_files
from byheart.agents.formats.records import field
from byheart.agents.reading import BadLine
from byheart.model import Event, Kind, Message, ToolResult

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_EXIT_CODE = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,9})$")
_JS_STRING = r"""(?:"((?:[^"\\]|\\.){0,500})"|'((?:[^'\\]|\\.){0,500})'|`([^`]{0,500})`)"""


def from_item(item: dict[str, Any], time: int) -> Iterator[Event]:
    """A completed item of the current format, which holds both the call and its result."""
    kind, call_id = item.get("type"), field(item, "id")
    ok = item.get("status") in (None, "completed")
    if kind == "CommandExecution":
        yield Message(Kind.COMMAND, _command_line(item.get("command")), time, call_id)
        result = finished(call_id, item.get("aggregated_output"), item.get("exit_code"))
        yield result if ok else result._replace(ok=False)
    elif kind == "FileChange" and isinstance(changes := item.get("changes"), dict):
        yield Message(Kind.EDIT, "\n".join(changes), time, call_id, "apply_patch")
        yield ToolResult(call_id, field(item, "stdout", "stderr"), ok)
    elif kind == "McpToolCall":
        name = f"mcp__{field(item, 'server')}__{field(item, 'tool')}"
        yield Message(Kind.TOOL, records.arguments_in_brief(item.get("arguments")), time, call_id, name)
        result_blocks = item["result"].get("content") if isinstance(item.get("result"), dict) else None
        yield ToolResult(call_id, records.text_in(result_blocks), ok)


def from_call(name: str, call_id: str, arguments: Any, time: int) -> Iterator[Message]:
    if isinstance(arguments, str) and arguments.startswith("{"):
        arguments = _decoded(arguments)
    if name in _SHELL_TOOLS and isinstance(arguments, dict):
        command = _command_line(arguments.get("cmd") or arguments.get("command"))
        patched = patched_files(command) if command.startswith("apply_patch") else []
        yield Message(Kind.EDIT if patched else Kind.COMMAND, "\n".join(patched) or command, time, call_id)
    elif name == "apply_patch":
        patch = records.arguments_in_brief(arguments)
        yield Message(Kind.EDIT, "\n".join(patched_files(patch)), time, call_id, name)
    elif name == "update_plan" and isinstance(arguments, dict):
        yield Message(Kind.TODOS, records.checklist(arguments.get("plan"), "step"), time, call_id)
    else:
        yield Message(Kind.TOOL, records.arguments_in_brief(arguments), time, call_id, name)
        if isinstance(arguments, str) and "tools.update_plan(" in arguments:
            yield Message(Kind.TODOS, _plan_in_script(arguments), time, f"{call_id}/plan")


def from_output(call_id: str, output: object) -> ToolResult:
    text = field(output, "content", "output") or records.text_in(output)
    if text.startswith('{"output"') and isinstance(wrapped := _decoded(text), dict):
        metadata = wrapped.get("metadata")
        return finished(
            call_id, wrapped["output"], metadata.get("exit_code") if isinstance(metadata, dict) else None
        )
    header, found, body = text.partition("\nOutput:\n")
    code = _EXIT_CODE.search(header) if found else None
    if code:
        return finished(call_id, body, int(code[1]))
    failed = text.startswith(("apply_patch verification failed", "patch rejected", "exec command rejected"))
    return ToolResult(call_id, text, False if failed else None)


def from_user_shell(text: str, time: int) -> Iterator[Event]:
    """A command that the user ran with "!"."""
    command, _, result = text.partition("<command>")[2].partition("</command>")
    yield Message(Kind.COMMAND, command.strip(), time, f"user-shell-{time}")
    yield from_output(f"user-shell-{time}", result.partition("</result>")[0])


def finished(call_id: object, output: object, exit_code: object) -> ToolResult:
    code = exit_code if isinstance(exit_code, int) and abs(exit_code) < 2**40 else None
    return ToolResult(
        records.text_in(call_id), records.text_in(output), None if code is None else code == 0, code
    )


def _decoded(text: str) -> Any:
    try:
        return records.value_of(text)
    except BadLine:
        return text  # a model can write arguments that are not JSON


def _command_line(command: object) -> str:
    if not isinstance(command, list):
        return records.text_in(command)
    words = [str(word) for word in command]
    if len(words) == 3 and words[1] in ("-lc", "-c", "-Command"):
        return words[2]
    return " ".join(words) if words[:1] == ["apply_patch"] else shlex.join(words)


def _plan_in_script(script: str) -> str:
    """In code mode a plan exists only as the JavaScript that set it."""
    steps = []
    for literal in re.findall(r"\{[^{}]*\}", script.rpartition("tools.update_plan(")[2]):
        step = re.search(rf"""\bstep["']?\s*:\s*{_JS_STRING}""", literal)
        status = re.search(r"""\bstatus["']?\s*:\s*["'`](\w+)""", literal)
        if step and status:
            steps.append(records.checkbox(re.sub(r"\\(\W)", r"\1", "".join(step.groups(""))), status[1]))
    return "\n".join(steps)
