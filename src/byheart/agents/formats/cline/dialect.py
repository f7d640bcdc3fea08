"""How Cline's extension and its CLI talk to their hooks. On the hook's path."""

from byheart import fastjson
from byheart.agents.dialect import (
    AFTER_TOOL,
    BEFORE_TOOL,
    COMPACTION,
    END,
    PROMPT,
    START,
    Dialect,
    HookEvent,
    first_of,
    output_in,
    shell_quoted,
    text_of,
)
from byheart.locations import Locations

EXTENSION_EVENTS = {
    "TaskStart": START,
    "TaskResume": START,
    "UserPromptSubmit": PROMPT,
    "PreToolUse": BEFORE_TOOL,
    "PostToolUse": AFTER_TOOL,
    "PreCompact": COMPACTION,
    "TaskComplete": END,
}
# The CLI runs the same hook files, and has other names for the events in its payloads.
_CLI_EVENTS = {
    "agent_start": START,
    "agent_resume": START,
    "prompt_submit": PROMPT,
    "tool_call": BEFORE_TOOL,
    "tool_result": AFTER_TOOL,
    "agent_end": END,
}


class ClineStyleDialect(Dialect):
    """A subclass names the tools."""

    def __init__(self) -> None:
        self.events = EXTENSION_EVENTS | _CLI_EVENTS

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        name = text_of(payload, "hookName")
        if name not in self.events:
            return None
        event = HookEvent(self.events[name], name, payload)
        root_session = text_of(_object_of(payload, "sessionContext"), "rootSessionId")
        event.session_id = root_session or text_of(payload, "taskId")
        event.subagent_id = ""
        event.cwd = first_of(payload, "workspaceRoots") or ""
        event.prompt = text_of(_object_of(payload, "userPromptSubmit"), "prompt")
        # The editor starts the task before each of its turns, so an unchanged start is not given twice.
        event.resumed = name in ("TaskStart", "TaskResume", "agent_resume")
        # The CLI doesn't wait for its other hooks.
        event.hears = event.kind in (BEFORE_TOOL, AFTER_TOOL) or name not in _CLI_EVENTS

        call = _object_of(payload, "preToolUse") or _object_of(payload, "postToolUse")
        arguments = _object_of(call, "parameters")
        if arguments.get("commands"):
            arguments = {"command": _script_of(arguments["commands"])}
        self.read_tool(event, text_of(call, "toolName"), arguments)
        event.output = output_in(call.get("result"))
        # A tool may succeed in running what fails.
        event.failed = True if call.get("success") is False else None
        return event

    def inject(self, event: HookEvent, context: str, notice: str) -> dict[str, object]:
        return {"cancel": False, "contextModification": context}

    def deny(self, event: HookEvent, reason: str) -> dict[str, object]:
        return {"cancel": True, "errorMessage": reason}


def _script_of(commands: object) -> str:
    """Join a call's commands, a line each. There may be one or a list, and either may be spelled as JSON."""
    if isinstance(commands, str) and _looks_like_json(commands):
        commands = fastjson.loads(commands)
    if isinstance(commands, list):
        return "\n".join(map(command_line, commands))
    return command_line(commands)


def _looks_like_json(commands: str) -> bool:
    """Tell a list of strings or objects from a shell line such as ``[ -d build ] && make``."""
    first_item = commands.lstrip("[ ")
    return commands.startswith(("[", "{")) and first_item[:1] in ('"', "{", "")


def command_line(command: object) -> str:
    """Spell one command for a shell. It may be a line already, or a program with its arguments."""
    if not isinstance(command, dict):
        return str(command)
    words = [text_of(command, "command")]
    arguments = command.get("args")
    if isinstance(arguments, list):
        words.extend(map(shell_quoted, arguments))
    return " ".join(words)


def _object_of(payload: dict[str, object], key: str) -> dict[str, object]:
    value = payload.get(key)
    return value if isinstance(value, dict) else {}
