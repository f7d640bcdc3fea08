"""How an agent talks to its hooks. On the hook's path."""

from byheart.locations import Locations

START, SUBAGENT_START, PROMPT, BEFORE_TOOL, STOP, END = range(6)


class HookEvent:
    """One call of the hook, in terms that are the same for every agent."""

    def __init__(self, kind: int, name: str, payload: dict[str, object]) -> None:
        self.kind = kind
        self.name = name  # as the agent calls it
        self.session_id = text_of(payload, "session_id")
        self.subagent_id = text_of(payload, "agent_id")
        self.cwd = text_of(payload, "cwd")
        self.prompt = text_of(payload, "prompt")
        # A resumed conversation still holds what it was told; any other start has lost it.
        self.resumed = payload.get("source") == "resume"


def text_of(payload: dict[str, object], key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


class Dialect:
    """The dialect that Claude Code began and others adopted."""

    def __init__(self) -> None:
        self.events = {
            "SessionStart": START,
            "SubagentStart": SUBAGENT_START,
            "UserPromptSubmit": PROMPT,
            "PreToolUse": BEFORE_TOOL,
            "Stop": STOP,
            "SessionEnd": END,
        }

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        """None for a call that is not ours to answer. Raises ``ValueError`` for one that makes no sense."""
        name = text_of(payload, "hook_event_name")
        if not name:
            raise ValueError("the hook's input names no event")
        return HookEvent(self.events[name], name, payload) if name in self.events else None

    def inject(self, event: HookEvent, context: str, notice: str) -> dict[str, object]:
        """The reply that gives ``context`` to the model and shows ``notice`` to the user."""
        reply: dict[str, object] = {
            "hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}
        }
        if notice:
            reply["systemMessage"] = notice
        return reply
