"""Cursor's tools and hooks."""

from byheart.agents.dialect import (
    AFTER_TOOL,
    BEFORE_TOOL,
    COMPACTION,
    EDIT,
    END,
    HISTORY,
    PROMPT,
    SHELL,
    START,
    STOP,
    TODOS,
    Dialect,
    HookEvent,
    Tool,
    ToolTable,
    failure_in,
    first_of,
    output_in,
    text_of,
)
from byheart.locations import Locations

TOOLS = ToolTable(
    Tool("Shell", SHELL),
    Tool("Write", EDIT),
    Tool("Edit", EDIT),
    Tool("StrReplace", EDIT),
    Tool("Delete", EDIT),
    Tool("ApplyPatch", EDIT),
    Tool("Bash", SHELL, only=HISTORY),
    Tool("run_terminal_cmd", SHELL, only=HISTORY),
    Tool("run_terminal_command_v2", SHELL, only=HISTORY),
    Tool("edit_file", EDIT, only=HISTORY),
    Tool("edit_file_v2", EDIT, only=HISTORY),
    Tool("search_replace", EDIT, only=HISTORY),
    Tool("write", EDIT, only=HISTORY),
    Tool("delete_file", EDIT, only=HISTORY),
    Tool("apply_patch", EDIT, only=HISTORY),
    Tool("TodoWrite", TODOS, only=HISTORY),
    Tool("todo_write", TODOS, only=HISTORY),
)

# Setup installs a hook for each of these.
EVENTS = {
    "sessionStart": START,
    "beforeSubmitPrompt": PROMPT,
    "beforeShellExecution": BEFORE_TOOL,
    "preToolUse": BEFORE_TOOL,
    "postToolUse": AFTER_TOOL,
    "postToolUseFailure": AFTER_TOOL,
    "preCompact": COMPACTION,
    "stop": STOP,
    "sessionEnd": END,
}


class CursorDialect(Dialect):
    """It also understands Claude Code's events and tools, as Cursor may run a hook that was written for that agent."""

    shell_tools = TOOLS.names_in_hooks(SHELL) + Dialect.shell_tools
    edit_tools = TOOLS.names_in_hooks(EDIT) + Dialect.edit_tools

    always_replies = True

    def __init__(self) -> None:
        super().__init__()
        self.events |= EVENTS

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        event = super().parse(payload, locations)
        if event is None:
            return None
        event.overlaps = True
        event.session_id = text_of(payload, "conversation_id") or event.session_id
        if "command" in payload and not event.command:  # as beforeShellExecution has it
            event.command = text_of(payload, "command")
            event.is_powershell = self.is_powershell("Shell")

        workspace = first_of(payload, "workspace_roots")
        if workspace is not None:
            event.tool_folder = event.tool_folder or event.cwd
            event.cwd = local_path(workspace)

        was_cut_short = payload.get("status", "completed") != "completed"
        if payload.get("loop_count") or was_cut_short:
            event.sent_back = True
        return event

    def read_result(self, event: HookEvent, payload: dict[str, object]) -> None:
        result = payload.get("tool_output")
        if event.name not in EVENTS:
            super().read_result(event, payload)
        elif event.name == "postToolUse":
            event.output, event.failed = output_in(result), failure_in(result)
        elif payload.get("failure_type") != "permission_denied":
            event.output, event.failed = text_of(payload, "error_message"), True

    def inject(self, event: HookEvent, context: str, notice: str) -> dict[str, object]:
        if not context:
            return {}
        if event.kind == PROMPT:
            return {"continue": True, "additional_context": context}
        return {"additional_context": context}

    def deny(self, event: HookEvent, reason: str) -> dict[str, object]:
        return {
            "permission": "deny",
            "agent_message": reason,
            "user_message": "byheart: one of your hard rules denies this.",
        }

    def send_back(self, event: HookEvent, reason: str) -> dict[str, object]:
        return {"followup_message": reason}


DIALECT = CursorDialect()


def local_path(path: str) -> str:
    """Drop the slash that Cursor puts before a Windows drive, as in "/C:/code"."""
    return path[1:] if path[2:3] == ":" else path
