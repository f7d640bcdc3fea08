"""Codex's tools and hooks. It speaks Claude Code's dialect, and gives hooks that agent's names for its tools."""

import os

from byheart import fastjson, folders
from byheart.agents.dialect import (
    EDIT,
    HISTORY,
    HOOKS,
    SHELL,
    TODOS,
    Dialect,
    HookEvent,
    Tool,
    ToolTable,
    text_of,
)
from byheart.locations import Locations

_LAST_BYTES = 4 * 1024 * 1024

# The names in hooks, in this order, are the matcher. If that changes, every user has to trust the hook again.
TOOLS = ToolTable(
    Tool("Bash", SHELL, only=HOOKS),
    Tool("Edit", EDIT, only=HOOKS),
    Tool("Write", EDIT, only=HOOKS),
    Tool("apply_patch", EDIT),
    Tool("exec_command", SHELL, only=HISTORY),
    Tool("shell", SHELL, only=HISTORY),
    Tool("shell_command", SHELL, only=HISTORY),
    Tool("local_shell", SHELL, only=HISTORY),
    Tool("container.exec", SHELL, only=HISTORY),
    Tool("update_plan", TODOS, only=HISTORY),
)


class CodexDialect(Dialect):
    shell_tools = TOOLS.names_in_hooks(SHELL) + Dialect.shell_tools
    edit_tools = TOOLS.names_in_hooks(EDIT) + Dialect.edit_tools
    marks = (b'"assistant"', b'_call"')

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        if _is_from_memory_writer(payload, locations):
            return None  # it would store what we told it
        return super().parse(payload, locations)

    def has_passed(self, event: HookEvent) -> bool | None:
        """The hook isn't told the status, but the transcript has it by then."""
        call_id = text_of(event.payload, "tool_use_id")
        if not (call_id and event.transcript_size()):
            return None
        with open(event.transcript, "rb") as file:
            file.seek(max(event.transcript_size() - _LAST_BYTES, 0))
            lines = file.read().splitlines()
        statuses = [_exit_code(line, call_id) for line in lines if call_id.encode() in line]
        return next((status == 0 for status in statuses if status is not None), None)


DIALECT = CodexDialect()


def home(locations: Locations) -> str:
    return locations.folder("CODEX_HOME", ".codex")


def _exit_code(line: bytes, call_id: str) -> object:
    """The status in a transcript's line, if that records the end of this command."""
    try:
        item = fastjson.loads(line.decode())["payload"]["item"]
        return item["exit_code"] if item["id"] == call_id else None
    except (ValueError, TypeError, KeyError):
        return None


def _is_from_memory_writer(payload: dict[str, object], locations: Locations) -> bool:
    """Whether the call is from the agent that writes Codex's own memory, which fires our hooks too."""
    if payload.get("transcript_path"):
        return False
    memories = os.path.join(home(locations), "memories")
    return folders.normal(text_of(payload, "cwd")) == folders.normal(memories)
