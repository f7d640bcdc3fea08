"""Code mode in a rollout that isn't paginated, where a script and what it printed are all that tell of a command."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from byheart.agents.dialect import EDIT, SHELL, ToolTable
from byheart.agents.formats.attachments import attached
from byheart.agents.formats.codex import calls
from byheart.agents.formats.codex.javascript import Call, tool_calls
from byheart.agents.formats.records import field, mapping, text_in, texts_in
from byheart.agents.formats.tool_calls import ToolCall
from byheart.model import Event, Kind, Message, Place, ToolResult

_MOST_AWAITED = 16
_MOST_STEPS = 100
_HEADER = re.compile(
    r"Script (?P<state>\w+)(?: with cell ID (?P<cell>[\w-]{1,40}))?[^\n]*\n[^\n]*\nOutput:\n?"
)
# The start of exec_command's reply as JSON. The rest may have been cut.
_REPLY = re.compile(r'\{\s*(?:"chunk_id":\s*"\w*",\s*)?"wall_time_seconds":[^{}]{0,200}?"output":')
_PRINTED_STATUS = re.compile(r"""(?im)(?:^|[{,(\[] ?)["']?exit(?:[_ ]?code)?["']?[ :=]{1,3}(-?\d{1,9})\b""")
_PROCESS = re.compile(r'"session_id":\s*(\d{1,18})')


class Script(NamedTuple):
    """A script whose results are yet to come. It is stored between imports."""

    call_id: str
    commands: list[int]  # the numbers of its steps that are commands
    edits: list[int]  # and of the edits that have no result yet
    prints_status: bool = False

    def id_of(self, step: int) -> str:
        return f"{self.call_id}/{step}" if step else self.call_id


class Scripts:
    """Turns scripts into commands and edits, and gives each its result.

    ``awaited`` has the scripts by what will bring their results: a call's id, "cell 9" or "process 123".
    """

    def __init__(self, awaited: dict[str, Script], tools: ToolTable) -> None:
        self._awaited = awaited
        self._tools = tools

    def read_call(self, call: ToolCall, time: int, folder: str) -> Iterator[Event]:
        """Read any call. One that is no script, or a script that runs and changes nothing, is left as it is."""
        plain = calls.from_call(call, self._tools, time, folder)
        if call.name == "wait":
            self._hand_over(f"cell {mapping(call.arguments).get('cell_id')}", call.id)
        if call.name != "exec" or not isinstance(call.arguments, str):
            yield from plain
            return

        script = Script(call.id, [], [], prints_status="exit_code" in call.arguments)
        inner_calls = tool_calls(call.arguments)
        steps = 0
        is_all_told = True
        for inner in inner_calls:
            events = self._step(inner, script.id_of(steps), time, folder) if steps < _MOST_STEPS else []
            yield from events
            if events:
                is_command = any(
                    isinstance(event, Message) and event.kind is Kind.COMMAND for event in events
                )
                (script.commands if is_command else script.edits).append(steps)
                steps += 1
            elif inner.name != "update_plan":
                is_all_told = False

        if steps:
            self._await(call.id, script)
        elif [inner.name for inner in inner_calls] == ["write_stdin"]:
            self._hand_over(f"process {mapping(inner_calls[0].argument).get('session_id')}", call.id)
        for event in plain:
            if not steps or not isinstance(event, Message) or event.kind is Kind.TODOS:
                yield event
            elif not is_all_told:  # the privacy checks have to see what else it names
                yield event._replace(id=f"{call.id}/script")

    def read_output(self, call_id: str, output: object) -> Iterator[ToolResult]:
        """Read any call's output."""
        script = self._awaited.pop(call_id, None)
        if script is None or script.call_id != call_id:
            yield calls.from_output(call_id, output)
        if script is None:
            return

        blocks = texts_in(output) if isinstance(output, list) else [text_in(output)]
        header = _HEADER.match(blocks[0]) if blocks else None
        if header:
            blocks = texts_in([blocks[0][header.end() :], *blocks[1:]])
        if header and header["cell"]:
            self._await(f"cell {header['cell']}", script)
        has_failed = header is not None and header["state"] == "failed"
        yield from self._results(script, blocks, has_failed=has_failed)

    def read_patch_end(self, report: ToolResult, changes: object, time: int) -> Iterator[Event]:
        """Read how a patch ended. If a script applied it, the event has an id that no call has."""
        call_id = report.call_id
        if not call_id.startswith("exec-"):
            yield ToolResult(call_id, "", report.ok)
            return
        script = next(reversed(self._awaited.values()), None)
        if script and script.edits:
            yield report._replace(call_id=script.id_of(script.edits.pop(0)))
        elif isinstance(changes, dict):  # the script computed the patch
            yield from attached(field(change, "move_path") for change in changes.values())
            yield Message(Kind.EDIT, "\n".join(changes), time, call_id, "apply_patch")
            yield report

    def _step(self, call: Call, step_id: str, time: int, folder: str) -> list[Message | Place]:
        """Read a call within a script, if it is a command or an edit and the script spells it out."""
        kind = self._tools.kind_in_history(call.name)
        if kind not in (SHELL, EDIT) or not _is_spelled_out(call):
            return []
        events = list(calls.from_call(ToolCall(call.name, call.argument, step_id), self._tools, time, folder))
        step = events[-1]
        if isinstance(step, Message) and step.kind is not Kind.TOOL and step.text.strip():
            return events
        return []

    def _results(self, script: Script, blocks: list[str], *, has_failed: bool) -> Iterator[ToolResult]:
        steps = script.commands or script.edits or [0]
        replies = [reply for block in blocks for reply in _replies_in(block)]
        if len(replies) == len(script.commands) > 0:
            outputs = replies
            yield ToolResult("", "\n".join(blocks), ok=None)  # it isn't stored, but checked for privacy
        elif len(blocks) == len(steps) and not has_failed:
            outputs = blocks
        else:
            outputs = ["\n".join(blocks)]

        is_each_known = len(outputs) == len(steps)
        is_only_step = len(script.commands + script.edits) == 1
        for step, output in zip(steps, outputs, strict=False):
            result = ToolResult(script.id_of(step), output, ok=None)
            if script.commands and is_each_known:
                result = self._command_result(result, script)
            if has_failed and is_only_step and result.ok is None:
                result = result._replace(ok=False)
            yield result

    def _command_result(self, printed: ToolResult, script: Script) -> ToolResult:
        """Most scripts print a command's output alone. "Script completed" doesn't say that the command worked."""
        step_id, text = printed.call_id, printed.output
        reply = _REPLY.match(text)
        if reply:
            process = _PROCESS.search(reply[0])
            if process:
                self._await(f"process {process[1]}", Script(step_id, [0], []))
            statuses = _PRINTED_STATUS.findall(reply[0])
            whole = mapping(text)
            text = field(whole, "output") if whole else text
        elif script.prints_status:
            statuses = _PRINTED_STATUS.findall(text)
        elif text.startswith(("Exit code: ", "Script error:")):  # shell_command replies with text
            return calls.from_output(step_id, text)
        else:
            return printed
        return calls.command_result(step_id, text, int(statuses[0]) if len(statuses) == 1 else None)

    def _hand_over(self, key: str, call_id: str) -> None:
        if key in self._awaited:
            self._await(call_id, self._awaited.pop(key))

    def _await(self, key: str, script: Script) -> None:
        self._awaited[key] = script
        if len(self._awaited) > _MOST_AWAITED:
            del self._awaited[next(iter(self._awaited))]


def _is_spelled_out(call: Call) -> bool:
    if not isinstance(call.argument, dict):
        return isinstance(call.argument, str)
    for key in ("cmd", "command", "workdir"):
        value = call.argument.get(key, "")
        words = value if isinstance(value, list) else [value]
        if not all(isinstance(word, str) for word in words):
            return False
    return True


def _replies_in(block: str) -> list[str]:
    """Split what a script printed into exec_command's replies, if it begins with one or with a list of them."""
    starts = [reply.start() for reply in _REPLY.finditer(block)]
    if not starts or block[: starts[0]].strip() not in ("", "["):
        return []
    ends = [*starts[1:], len(block)]
    return [block[start:end].rstrip(", \n]") for start, end in zip(starts, ends, strict=True)]
