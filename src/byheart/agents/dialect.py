"""An agent's language: what it calls its tools, what it sends to a hook and what it expects back.

The hook loads this at every call. The table of tools is here, and not in a module of its own, to save an import.
"""

import os

from byheart import fastjson, folders
from byheart.locations import Locations

# The kinds of tool that byheart cares about.
SHELL, EDIT, TODOS = "shell", "edit", "todos"
# The two places where a tool's name shows up.
HISTORY, HOOKS = "history", "hooks"
# The kinds of event.
START, SUBAGENT_START, PROMPT, BEFORE_TOOL, STOP, END, COMPACTION, AFTER_TOOL = range(8)

# A reply with only this key is for an agent that reads none: the hook ends with this status, and the reason as its error.
REFUSAL, REFUSAL_STATUS = "byheart_refusal", 77

_MAX_TURN_BYTES = 4 * 1024 * 1024
# What the agents call their tools' arguments.
FOLDER_KEYS = ("workdir", "dir_path", "cwd", "working_directory", "directory")
_PATCH_KEYS = ("command", "input", "patch", "patchText")
_OUTPUT_KEYS = ("stdout", "stderr", "output", "result", "error", "llmContent", "textResultForLlm", "text")
_BACKGROUND_KEYS = ("run_in_background", "is_background", "isBackground")
_NOT_ENDED_KEYS = ("interrupted", "backgroundTaskId", "error")
_MOST_WRAPPINGS = 4
_STATUS_WITHIN = 300  # characters
_FILE_KEYS = ("file_path", "notebook_path", "filePath", "path")


class Tool:
    """One name that an agent has for a tool. It is used in the history and in hooks, or ``only`` in one of them."""

    def __init__(self, name: str, kind: str, only: str = "") -> None:
        self.name = name
        self.kind = kind
        self.only = only


class ToolTable:
    """All of an agent's names for its tools. Its reader, its dialect and its hook's matcher come from this."""

    def __init__(self, *tools: Tool) -> None:
        self._in_hooks = [tool for tool in tools if tool.only != HISTORY]
        self._kinds_in_history = {tool.name: tool.kind for tool in tools if tool.only != HOOKS}

    def kind_in_history(self, name: str) -> str:
        """Return the kind of the tool that a transcript calls ``name``; empty for any other tool."""
        return self._kinds_in_history.get(name, "")

    def names_in_history(self, *kinds: str) -> tuple[str, ...]:
        return tuple(name for name, kind in self._kinds_in_history.items() if kind in kinds)

    def names_in_hooks(self, *kinds: str) -> tuple[str, ...]:
        return tuple(tool.name for tool in self._in_hooks if tool.kind in kinds)

    def matcher(self, *kinds: str) -> str:
        """Return the pattern by which an agent's settings select these tools, in the table's order."""
        return "|".join(self.names_in_hooks(*kinds))


# Claude Code's tools are here because its dialect is the default one.
CLAUDE_TOOLS = ToolTable(
    Tool("Bash", SHELL),
    Tool("PowerShell", SHELL),
    Tool("Monitor", SHELL, only=HOOKS),
    Tool("Edit", EDIT),
    Tool("MultiEdit", EDIT),
    Tool("Write", EDIT),
    Tool("NotebookEdit", EDIT),
    Tool("TodoWrite", TODOS, only=HISTORY),
)


class HookEvent:
    """One call of the hook, in terms that are the same for every agent."""

    def __init__(self, kind: int, name: str, payload: dict[str, object]) -> None:
        self.kind = kind
        self.name = name  # as the agent calls it
        self.payload = payload
        self.session_id = text_of(payload, "session_id")
        self.subagent_id = text_of(payload, "agent_id")
        self.cwd = text_of(payload, "cwd")
        self.prompt = text_of(payload, "prompt")
        self.transcript = text_of(payload, "transcript_path")
        # A hook has blocked this turn's stop already.
        self.sent_back = payload.get("stop_hook_active") is True
        # A resumed conversation still holds what it was told; any other start has lost it.
        self.resumed = payload.get("source") == "resume"
        self.compacted = payload.get("source") == "compact"
        self.hears = True  # False where the agent drops what a hook says
        self.overlaps = False  # True where a prompt's hook may run beside the start's, or before it
        self.marks = (b"", b"")  # see ``Dialect``

        # Before a tool: the shell line that it runs and where, or the patch and the files that it changes.
        self.command = ""
        self.is_powershell = False
        self.tool_folder = ""
        self.patch = ""
        self.files: list[str] = []
        # After a shell line: what it printed, and whether its status says that it failed. Not every agent tells.
        self.output = ""
        self.failed: bool | None = None

    def real_tool_folder(self) -> str:
        """Where the tool runs, with links resolved."""
        return folders.real(self.tool_folder) or folders.real(f"{self.cwd}/{self.tool_folder}")

    def transcript_size(self) -> int:
        return os.path.getsize(self.transcript) if os.path.isfile(self.transcript) else 0

    def only_spoke(self, position: int) -> bool:
        """Whether the transcript has an answer after ``position``, and no tool call."""
        if not self.transcript_size():
            return False
        try:
            with open(self.transcript, "rb") as file:
                file.seek(position)
                turn = file.read(_MAX_TURN_BYTES)
        except OSError:
            return False
        answer_mark, tool_call_mark = self.marks
        return len(turn) < _MAX_TURN_BYTES and answer_mark in turn and tool_call_mark not in turn


class Dialect:
    """Reads what an agent sends to its hooks, and words the replies. As it stands, this is Claude Code's dialect."""

    shell_tools: tuple[str, ...] = CLAUDE_TOOLS.names_in_hooks(SHELL)
    # Several of the agents that adopted this dialect edit with apply_patch.
    edit_tools: tuple[str, ...] = (*CLAUDE_TOOLS.names_in_hooks(EDIT), "apply_patch")
    bash_tools: tuple[str, ...] = ()  # the shell tools that run bash on Windows too
    always_replies = False  # it takes an empty output for a failure, so it is sent "{}"
    marks = (b"", b"")  # what the agent's transcript has wherever it answers, and wherever it calls a tool

    def __init__(self) -> None:
        self.events = {
            "SessionStart": START,
            "SubagentStart": SUBAGENT_START,
            "UserPromptSubmit": PROMPT,
            "PreToolUse": BEFORE_TOOL,
            "PostToolUse": AFTER_TOOL,
            "PostToolUseFailure": AFTER_TOOL,
            "Stop": STOP,
            "SessionEnd": END,
        }

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        """Read the hook's input. None if it is not ours to answer. Raises ``ValueError`` if it makes no sense."""
        name = text_of(payload, "hook_event_name")
        if not name:
            raise ValueError("the hook's input names no event")
        if name not in self.events:
            return None
        event = HookEvent(self.events[name], name, payload)
        event.marks = self.marks
        if event.kind in (BEFORE_TOOL, AFTER_TOOL):
            self.read_tool(event, text_of(payload, "tool_name"), payload.get("tool_input"))
        if event.kind == AFTER_TOOL and payload.get("is_interrupt") is not True:
            self.read_result(event, payload)
        return event

    def read_result(self, event: HookEvent, payload: dict[str, object]) -> None:
        """Note in ``event`` how a tool call has ended."""
        response = payload.get("tool_response")
        if event.name == "PostToolUseFailure":
            event.output, event.failed = text_of(payload, "error"), True
        else:
            event.output = output_in(response)
            event.failed = (
                False if isinstance(response, dict) and "stdout" in response else failure_in(response)
            )

    def has_passed(self, event: HookEvent) -> bool | None:
        """Whether a shell line has ended with the status 0. None if it hasn't ended, or that isn't known."""
        response = event.payload.get("tool_response")
        # Claude Code reports the status 1 of grep, diff or test as a success.
        if event.failed or (isinstance(response, dict) and response.get("returnCodeInterpretation")):
            return False
        is_doubtful = isinstance(response, dict) and any(map(response.get, _NOT_ENDED_KEYS))
        arguments = event.payload.get("tool_input")
        is_in_background = isinstance(arguments, dict) and any(map(arguments.get, _BACKGROUND_KEYS))
        return None if event.failed is None or is_doubtful or is_in_background else True

    def read_tool(self, event: HookEvent, tool: str, arguments: object) -> None:
        """Note in ``event`` what a call of a shell or edit tool would do."""
        if isinstance(arguments, str):
            arguments = {"command": arguments}
        if not isinstance(arguments, dict):
            return
        command = arguments.get("command") or arguments.get("cmd")
        if isinstance(command, list):
            command = " ".join(map(shell_quoted, command))

        if tool in self.shell_tools and isinstance(command, str):
            stated = _texts_of(arguments, FOLDER_KEYS)
            event.command = command
            event.is_powershell = self.is_powershell(tool)
            event.tool_folder = stated[0] if stated else ""
        elif tool in self.edit_tools:
            event.patch = "\n".join(text_of(arguments, key) for key in _PATCH_KEYS)
            event.files = _texts_of(arguments, _FILE_KEYS)

    def is_powershell(self, tool: str) -> bool:
        """Whether a shell tool's line is PowerShell's. On Windows it is, unless the tool is known to run bash."""
        return tool.lower() == "powershell" or (os.name == "nt" and tool not in self.bash_tools)

    def deny(self, event: HookEvent, reason: str) -> dict[str, object]:
        """Return the reply that keeps a tool from running."""
        return {
            "hookSpecificOutput": {
                "hookEventName": event.name,
                "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            }
        }

    def send_back(self, event: HookEvent, reason: str) -> dict[str, object] | None:
        """Return the reply that makes the agent go on instead of stopping."""
        return {"decision": "block", "reason": reason}

    def inject(self, event: HookEvent, context: str, notice: str) -> dict[str, object]:
        """Return the reply that gives ``context`` to the model and shows ``notice`` to the user."""
        reply: dict[str, object] = {}
        if context:
            reply["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": context}
        if notice:
            reply["systemMessage"] = notice
        return reply


def text_of(payload: dict[str, object], key: str) -> str:
    """Return the string under ``key``; empty if there is none."""
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def output_in(result: object, depth: int = 0) -> str:
    """Return what a command printed, from a text, or from the records or the JSON that an agent wraps it in."""
    if isinstance(result, str):
        decoded = _decoded(result) if not depth else None
        return result if decoded is None else output_in(decoded, 1) or result
    if depth > _MOST_WRAPPINGS:
        return ""
    if isinstance(result, dict):
        result = [result[key] for key in _OUTPUT_KEYS if key in result]
    if not isinstance(result, list):
        return ""
    return "\n".join([text for item in result if (text := output_in(item, depth + 1))])


def failure_in(result: object) -> bool | None:
    """Whether such a result has an exit status other than 0; None if it has none."""
    record = _decoded(result) if isinstance(result, str) else result
    for key in ("exit", "exitCode", "exit_code"):
        if isinstance(record, dict) and isinstance(record.get(key), int):
            return bool(record[key])
    return None


def stated_failure(output: str, label: str) -> bool | None:
    """Likewise, for a text that has the status near its end, after ``label``."""
    _, found, rest = output[-_STATUS_WITHIN:].lower().rpartition(label)
    status = rest.strip(" :")[:1]
    return status != "0" if found and (status.isdigit() or status == "-") else None


def _decoded(text: str) -> object:
    if not text.startswith(("{", "[{")):
        return None
    try:
        return fastjson.loads(text)
    except ValueError:
        return None


def _texts_of(payload: dict[str, object], keys: tuple[str, ...]) -> list[str]:
    return [text_of(payload, key) for key in keys if text_of(payload, key)]


def first_of(payload: dict[str, object], key: str) -> str | None:
    """Return the string that the list under ``key`` begins with, if there is one."""
    items = payload.get(key)
    if isinstance(items, list) and items and isinstance(items[0], str):
        return items[0]
    return None


def shell_quoted(word: object) -> str:
    """Quote a word for a shell. ``shlex`` would load ``re``."""
    return "'" + str(word).replace("'", "'\\''") + "'"
