from byheart.agents.dialect import (
    BEFORE_TOOL,
    COMPACTION,
    END,
    PROMPT,
    START,
    STOP,
    Dialect,
    HookEvent,
    text_of,
)
from byheart.locations import Locations


class CursorDialect(Dialect):
    shell_tools = ("Shell", *Dialect.shell_tools)
    edit_tools = ("StrReplace", "Delete", "ApplyPatch", *Dialect.edit_tools)

    def __init__(self) -> None:
        super().__init__()  # it may be running a hook that was written for Claude Code
        self.events |= {
            "sessionStart": START,
            "beforeSubmitPrompt": PROMPT,
            "beforeShellExecution": BEFORE_TOOL,
            "preToolUse": BEFORE_TOOL,
        }
        self.events |= {"preCompact": COMPACTION, "stop": STOP, "sessionEnd": END}

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        event = super().parse(payload, locations)
        if event:
            event.overlaps = True
            roots = payload.get("workspace_roots")
            event.session_id = text_of(payload, "conversation_id") or event.session_id
            if isinstance(roots, list) and roots and isinstance(roots[0], str):
                event.tool_folder = event.tool_folder or event.cwd
                event.cwd = roots[0][1:] if roots[0][2:3] == ":" else roots[0]  # "/C:/code" on Windows
            event.command = event.command or text_of(payload, "command")
            event.sent_back = (
                event.sent_back
                or bool(payload.get("loop_count"))
                or payload.get("status", "completed") != "completed"
            )
        return event

    def inject(self, event: HookEvent, context: str, notice: str) -> dict[str, object]:
        return (
            {**({"continue": True} if event.kind == PROMPT else {}), "additional_context": context}
            if context
            else {}
        )

    def deny(self, event: HookEvent, reason: str) -> dict[str, object]:
        return {
            "permission": "deny",
            "agent_message": reason,
            "user_message": "byheart: one of your hard rules denies this.",
        }

    def send_back(self, event: HookEvent, reason: str) -> dict[str, object]:
        return {"followup_message": reason}


DIALECT = CursorDialect()
