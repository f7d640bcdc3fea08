"""The tools and hooks of the two agents in Devin Desktop, once Windsurf: Devin, and the older Cascade."""

import os

from byheart.agents.dialect import (
    BEFORE_TOOL,
    COMPACTION,
    EDIT,
    HOOKS,
    REFUSAL,
    SHELL,
    Dialect,
    HookEvent,
    Tool,
    ToolTable,
    output_in,
    text_of,
)
from byheart.locations import Locations

TOOLS = ToolTable(
    Tool("exec", SHELL, only=HOOKS),
    Tool("edit", EDIT, only=HOOKS),
    Tool("write", EDIT, only=HOOKS),
    Tool("apply_patch", EDIT, only=HOOKS),
    Tool("notebook_edit", EDIT, only=HOOKS),
)
# Cascade's hooks can refuse a step, and can't tell the model anything else.
CASCADE_EVENTS = ("pre_run_command", "pre_write_code")


class WindsurfDialect(Dialect):
    """Devin's payloads have the shape of Claude Code's."""

    shell_tools = TOOLS.names_in_hooks(SHELL) + Dialect.shell_tools
    edit_tools = TOOLS.names_in_hooks(EDIT) + Dialect.edit_tools

    def __init__(self) -> None:
        super().__init__()
        self.events["PostCompaction"] = COMPACTION

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        is_cascade = "agent_action_name" in payload
        event = self._parse_cascade(payload) if is_cascade else super().parse(payload, locations)
        if event and not event.cwd:
            # Neither names its folder, and both start a hook in the workspace.
            event.cwd = locations.environ.get("DEVIN_PROJECT_DIR") or os.getcwd()
        return event

    def _parse_cascade(self, payload: dict[str, object]) -> HookEvent | None:
        name = text_of(payload, "agent_action_name")
        step = payload.get("tool_info")
        if name not in CASCADE_EVENTS or not isinstance(step, dict):
            return None
        event = HookEvent(BEFORE_TOOL, name, payload)
        event.session_id = text_of(payload, "trajectory_id")
        if name == "pre_run_command":
            self.read_tool(event, "exec", {"command": step.get("command_line"), "cwd": step.get("cwd")})
        else:
            self.read_tool(event, "edit", step)
        return event

    def read_result(self, event: HookEvent, payload: dict[str, object]) -> None:
        response = payload.get("tool_response")
        event.output = output_in(response)
        # The tool may succeed in running what fails.
        if isinstance(response, dict) and response.get("success") is False:
            event.failed = True

    def deny(self, event: HookEvent, reason: str) -> dict[str, object]:
        if event.name in CASCADE_EVENTS:
            return {REFUSAL: reason}
        return {"decision": "block", "reason": reason}

    def inject(self, event: HookEvent, context: str, notice: str) -> dict[str, object]:
        return super().inject(event, context, "")  # it has no field for a word to the user


DIALECT = WindsurfDialect()
