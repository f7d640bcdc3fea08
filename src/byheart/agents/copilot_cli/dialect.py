from byheart import fastjson
from byheart.agents.dialect import (
    BEFORE_TOOL,
    COMPACTION,
    END,
    PROMPT,
    START,
    STOP,
    SUBAGENT_START,
    Dialect,
    HookEvent,
    text_of,
)
from byheart.locations import Locations

# Its payloads name no event, so the first of these keys that one has tells.
_TELLING = (
    ("toolName", BEFORE_TOOL),
    ("prompt", PROMPT),
    ("stopReason", STOP),
    ("trigger", COMPACTION),
    ("agentName", SUBAGENT_START),
    ("source", START),
    ("reason", END),
)


class CopilotDialect(Dialect):
    shell_tools = ("bash", "powershell", *Dialect.shell_tools)
    edit_tools = ("edit", "create", "str_replace_editor", *Dialect.edit_tools)

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        # A hook that was written for Claude Code gets that agent's payloads.
        event = super().parse(payload, locations) if "session_id" in payload else self._parse_own(payload)
        if event:
            event.overlaps = True
        return event

    def _parse_own(self, payload: dict[str, object]) -> HookEvent | None:
        kind = next((kind for key, kind in _TELLING if key in payload), None)
        if kind is None or (kind == STOP and "parentAgentId" in payload):
            return None
        event = HookEvent(kind, "", payload)
        event.session_id = text_of(payload, "parentAgentId") or text_of(payload, "sessionId")
        event.subagent_id = text_of(payload, "agentId")
        arguments = payload.get("toolArgs")
        if isinstance(arguments, str) and arguments.startswith("{"):
            arguments = fastjson.loads(arguments)
        if not (isinstance(arguments, dict) and arguments.get("command") == "view"):
            self.read_tool(event, text_of(payload, "toolName"), arguments)
        return event

    def inject(self, event: HookEvent, context: str, notice: str) -> dict[str, object]:
        return {"additionalContext": context} if context else {}

    def deny(self, event: HookEvent, reason: str) -> dict[str, object]:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}


DIALECT = CopilotDialect()
