"""How an agent talks to its hooks. On the hook's path."""

import os

from byheart.locations import Locations

START, SUBAGENT_START, PROMPT, BEFORE_TOOL, STOP, END, COMPACTION = range(7)
_MOST_TURN = 1 << 22


class HookEvent:
    """One call of the hook, in terms that are the same for every agent."""

    def __init__(self, kind: int, name: str, payload: dict[str, object]) -> None:
        self.kind = kind
        self.name = name  # as the agent calls it
        self.session_id = text_of(payload, "session_id")
        self.subagent_id = text_of(payload, "agent_id")
        self.cwd = text_of(payload, "cwd")
        self.prompt = text_of(payload, "prompt")
        self.transcript = text_of(payload, "transcript_path")
        self.sent_back = (
            payload.get("stop_hook_active") is True
        )  # a hook has blocked this turn's stop already
        self.hears = True  # False where the agent drops what a hook says
        self.overlaps = False  # True where a prompt's hook may run beside the start's, or before it
        # Before a tool: the shell line that it runs, the files that it changes, or the patch that it applies.
        self.command = self.patch = self.tool_folder = ""
        self.files: list[str] = []
        # A resumed conversation still holds what it was told; any other start has lost it.
        self.resumed = payload.get("source") == "resume"
        self.marks = (b"", b"")  # see ``Dialect``

    def transcript_size(self) -> int:
        return os.path.getsize(self.transcript) if os.path.isfile(self.transcript) else 0

    def only_spoke(self, position: int) -> bool:
        """Whether the transcript has an answer after ``position``, and no tool call."""
        if not self.transcript_size():
            return False
        try:
            with open(self.transcript, "rb") as file:
                file.seek(position)
                turn = file.read(_MOST_TURN)
        except OSError:
            return False
        return len(turn) < _MOST_TURN and self.marks[0] in turn and self.marks[1] not in turn


def text_of(payload: dict[str, object], key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


class Dialect:
    """The dialect that Claude Code began and others adopted."""

    shell_tools: tuple[str, ...] = ("Bash", "PowerShell")
    edit_tools: tuple[str, ...] = ("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch")
    marks = (b"", b"")  # what the agent's transcript has wherever it answers, and wherever it calls a tool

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
        if name not in self.events:
            return None
        event = HookEvent(self.events[name], name, payload)
        event.marks = self.marks
        if event.kind == BEFORE_TOOL:
            self.read_tool(event, text_of(payload, "tool_name"), payload.get("tool_input"))
        return event

    def read_tool(self, event: HookEvent, tool: str, arguments: object) -> None:
        arguments = {"command": arguments} if isinstance(arguments, str) else arguments
        if not isinstance(arguments, dict):
            return
        command = arguments.get("command") or arguments.get("cmd")
        if isinstance(command, list):
            command = " ".join("'" + str(word).replace("'", "'\\''") + "'" for word in command)
        if tool in self.shell_tools and isinstance(command, str):
            folders = (text_of(arguments, key) for key in ("workdir", "dir_path", "cwd", "working_directory"))
            event.command, event.tool_folder = command, next(filter(None, folders), "")
        elif tool in self.edit_tools:
            event.patch = "\n".join(
                text_of(arguments, key) for key in ("command", "input", "patch", "patchText")
            )
            event.files = [
                path
                for key in ("file_path", "notebook_path", "filePath", "path")
                if (path := text_of(arguments, key))
            ]

    def deny(self, event: HookEvent, reason: str) -> dict[str, object]:
        """The reply that keeps a tool from running."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event.name, **decision}}

    def send_back(self, event: HookEvent, reason: str) -> dict[str, object] | None:
        """The reply that makes the agent go on instead of stopping."""
        return {"decision": "block", "reason": reason}

    def inject(self, event: HookEvent, context: str, notice: str) -> dict[str, object]:
        """The reply that gives ``context`` to the model and shows ``notice`` to the user."""
        reply: dict[str, object] = {}
        if context:
            reply["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": context}
        if notice:
            reply["systemMessage"] = notice
        return reply
