from byheart.agents.dialect import BEFORE_TOOL, COMPACTION, END, PROMPT, START, STOP, Dialect, HookEvent
from byheart.locations import Locations


class GeminiDialect(Dialect):
    shell_tools = ("run_shell_command",)
    edit_tools = ("replace", "write_file")
    marks = (b'"gemini"', b'"toolCalls"')

    def __init__(self) -> None:
        self.events = {
            "SessionStart": START,
            "BeforeAgent": PROMPT,
            "BeforeTool": BEFORE_TOOL,
            "PreCompress": COMPACTION,
            "AfterAgent": STOP,
            "SessionEnd": END,
        }

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        event = super().parse(payload, locations)
        if event and event.kind == PROMPT:
            # Without a terminal, what the start hooks said is glued in front of the prompt.
            first, *rest = event.prompt.split("<hook_context>")
            event.prompt = (first + "".join(part.partition("</hook_context>")[2] for part in rest)).strip()
        return None if payload.get("trigger") == "auto" else event

    def deny(self, event: HookEvent, reason: str) -> dict[str, object]:
        return {"decision": "deny", "reason": reason}


DIALECT = GeminiDialect()
