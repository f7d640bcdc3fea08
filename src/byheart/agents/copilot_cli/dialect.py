"""Copilot CLI's tools and hooks."""

from byheart import fastjson
from byheart.agents.dialect import (
    AFTER_TOOL,
    BEFORE_TOOL,
    COMPACTION,
    EDIT,
    END,
    HISTORY,
    HOOKS,
    PROMPT,
    SHELL,
    START,
    STOP,
    SUBAGENT_START,
    Dialect,
    HookEvent,
    Tool,
    ToolTable,
    output_in,
    stated_failure,
    text_of,
)
from byheart.locations import Locations

TOOLS = ToolTable(
    Tool("bash", SHELL),
    Tool("powershell", SHELL),
    Tool("local_shell", SHELL, only=HISTORY),
    Tool("edit", EDIT),
    Tool("create", EDIT),
    Tool("apply_patch", EDIT),
    Tool("str_replace_editor", EDIT, only=HOOKS),
)

# Its payloads name no event. The first of these keys that a payload has tells which it is.
_EVENT_BY_KEY = {
    "toolResult": AFTER_TOOL,
    "error": AFTER_TOOL,
    "toolName": BEFORE_TOOL,
    "prompt": PROMPT,
    "stopReason": STOP,
    "trigger": COMPACTION,
    "agentName": SUBAGENT_START,
    "source": START,
    "reason": END,
}


class CopilotDialect(Dialect):
    """It also understands Claude Code's payloads, which Copilot sends to a hook that was written for that agent."""

    shell_tools = TOOLS.names_in_hooks(SHELL) + Dialect.shell_tools
    edit_tools = TOOLS.names_in_hooks(EDIT) + Dialect.edit_tools

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        is_claude_style = "session_id" in payload
        event = super().parse(payload, locations) if is_claude_style else self._parse_own(payload)
        if event:
            event.overlaps = True
        return event

    def _parse_own(self, payload: dict[str, object]) -> HookEvent | None:
        kind = _kind_of(payload)
        is_subagents_stop = kind == STOP and "parentAgentId" in payload
        if kind is None or is_subagents_stop:
            return None
        event = HookEvent(kind, "", payload)
        event.session_id = text_of(payload, "parentAgentId") or text_of(payload, "sessionId")
        event.subagent_id = text_of(payload, "agentId")

        arguments = payload.get("toolArgs")
        if isinstance(arguments, str) and arguments.startswith("{"):
            arguments = fastjson.loads(arguments)
        only_views = isinstance(arguments, dict) and arguments.get("command") == "view"
        if not only_views:
            self.read_tool(event, text_of(payload, "toolName"), arguments)
        if kind == AFTER_TOOL:
            self.read_result(event, payload)
        return event

    def read_result(self, event: HookEvent, payload: dict[str, object]) -> None:
        """To Copilot a command that exits with another status than 0 is a success too."""
        results = [payload.get(key) for key in ("toolResult", "tool_result", "tool_response", "error")]
        event.output = output_in(results)
        event.failed = bool(payload.get("error")) or stated_failure(event.output, "exit code")

    def inject(self, event: HookEvent, context: str, notice: str) -> dict[str, object]:
        return {"additionalContext": context} if context else {}

    def deny(self, event: HookEvent, reason: str) -> dict[str, object]:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}


DIALECT = CopilotDialect()


def is_surely_running(payload: dict[str, object], locations: Locations) -> bool:
    """Whether this call is from Copilot CLI itself. VS Code runs the same hooks, but names the event."""
    return "sessionId" in payload or "hook_event_name" not in payload


def _kind_of(payload: dict[str, object]) -> int | None:
    for key, kind in _EVENT_BY_KEY.items():
        if key in payload and (kind != AFTER_TOOL or "toolName" in payload):
            return kind
    return None
