from byheart import fastjson
from byheart.agents.dialect import BEFORE_TOOL, COMPACTION, END, PROMPT, START, Dialect, HookEvent, text_of
from byheart.locations import Locations


class ClineDialect(Dialect):
    shell_tools = ("execute_command", "run_commands")
    edit_tools = ("write_to_file", "replace_in_file", "editor", "apply_patch")

    def __init__(self) -> None:
        # The extension's names, then the CLI's.
        self.events = {
            "TaskStart": START,
            "TaskResume": START,
            "UserPromptSubmit": PROMPT,
            "PreToolUse": BEFORE_TOOL,
            "PreCompact": COMPACTION,
            "TaskComplete": END,
        }
        self.events |= {
            "agent_start": START,
            "agent_resume": START,
            "prompt_submit": PROMPT,
            "tool_call": BEFORE_TOOL,
            "agent_end": END,
        }

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        name = text_of(payload, "hookName")
        if name not in self.events:
            return None
        event, roots = HookEvent(self.events[name], name, payload), payload.get("workspaceRoots")
        event.session_id = text_of(_part(payload, "sessionContext"), "rootSessionId") or text_of(
            payload, "taskId"
        )
        event.cwd = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
        event.prompt, event.subagent_id = text_of(_part(payload, "userPromptSubmit"), "prompt"), ""
        event.resumed = "resume" in name.lower()
        event.hears = (
            event.kind == BEFORE_TOOL or not name.islower()
        )  # the CLI doesn't wait for its other hooks
        call = _part(payload, "preToolUse")
        arguments = _part(call, "parameters")
        if commands := arguments.get("commands"):
            if isinstance(commands, str) and commands.lstrip("[ ")[:1] in '"{' and commands[0] in "[{":
                commands = fastjson.loads(commands)
            arguments = {
                "command": "\n".join(map(line_of, commands if isinstance(commands, list) else [commands]))
            }
        self.read_tool(event, text_of(call, "toolName"), arguments)
        return event

    def inject(self, event: HookEvent, context: str, notice: str) -> dict[str, object]:
        return {"cancel": False, "contextModification": context}

    def deny(self, event: HookEvent, reason: str) -> dict[str, object]:
        return {"cancel": True, "errorMessage": reason}


def line_of(command: object) -> str:
    """A command may be a line, or a program with its arguments."""
    if not isinstance(command, dict):
        return str(command)
    quoted = ("'" + str(word).replace("'", "'\\''") + "'" for word in command.get("args") or ())
    return " ".join([text_of(command, "command"), *quoted])


def _part(payload: dict[str, object], key: str) -> dict[str, object]:
    part = payload.get(key)
    return part if isinstance(part, dict) else {}


DIALECT = ClineDialect()
