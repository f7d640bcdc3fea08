"""How Gemini CLI talks to its hooks. On the hook's path."""

from byheart.agents.dialect import (
    AFTER_TOOL,
    BEFORE_TOOL,
    COMPACTION,
    END,
    PROMPT,
    START,
    STOP,
    Dialect,
    HookEvent,
    output_in,
    stated_failure,
)
from byheart.locations import Locations


class GeminiDialect(Dialect):
    """A subclass names the tools."""

    marks = (b'"gemini"', b'"toolCalls"')

    def __init__(self) -> None:
        self.events = {
            "SessionStart": START,
            "BeforeAgent": PROMPT,
            "BeforeTool": BEFORE_TOOL,
            "AfterTool": AFTER_TOOL,
            "PreCompress": COMPACTION,
            "AfterAgent": STOP,
            "SessionEnd": END,
        }

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        event = super().parse(payload, locations)
        # The automatic PreCompress fires before every request, whether or not anything is compressed.
        if event is None or payload.get("trigger") == "auto":
            return None
        if event.kind == PROMPT:
            event.prompt = _without_hook_context(event.prompt)
        return event

    def read_result(self, event: HookEvent, payload: dict[str, object]) -> None:
        event.output = output_in(payload.get("tool_response"))
        event.failed = bool(stated_failure(event.output, "exit code:"))  # it doesn't state a 0

    def has_passed(self, event: HookEvent) -> bool | None:
        """The text of a command that was cancelled, or moved to the background, begins otherwise."""
        text = event.output.removeprefix("<untrusted_context>").lstrip()
        has_ended = text.startswith(("Output:", "Command:"))
        was_killed = "\nSignal: " in text and "\nSignal: (none)" not in text
        return super().has_passed(event) if has_ended and not was_killed else None

    def deny(self, event: HookEvent, reason: str) -> dict[str, object]:
        return {"decision": "deny", "reason": reason}


def _without_hook_context(prompt: str) -> str:
    """Remove what the start hooks said. Without a terminal, Gemini puts that in front of the prompt."""
    typed, *contexts = prompt.split("<hook_context>")
    for context in contexts:
        typed += context.partition("</hook_context>")[2]
    return typed.strip()
