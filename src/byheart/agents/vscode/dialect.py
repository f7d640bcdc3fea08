"""VS Code's tools and hooks."""

from byheart import folders
from byheart.agents.dialect import (
    COMPACTION,
    EDIT,
    HISTORY,
    HOOKS,
    SHELL,
    TODOS,
    Dialect,
    HookEvent,
    Tool,
    ToolTable,
    output_in,
    shell_quoted,
    stated_failure,
    text_of,
)
from byheart.locations import Locations

TOOLS = ToolTable(
    Tool("run_in_terminal", SHELL),
    Tool("create_and_run_task", SHELL),
    Tool("send_to_terminal", SHELL, only=HOOKS),  # what it types is as often the answer to a question
    Tool("create_file", EDIT),
    Tool("replace_string_in_file", EDIT),
    Tool("multi_replace_string_in_file", EDIT),
    Tool("insert_edit_into_file", EDIT),
    Tool("apply_patch", EDIT),
    Tool("edit_notebook_file", EDIT),
    Tool("vscode_renameSymbol", EDIT),
    Tool("create_directory", EDIT, only=HOOKS),
    Tool("manage_todo_list", TODOS, only=HISTORY),
    # The names in its manual.
    Tool("runTerminalCommand", SHELL, only=HOOKS),
    Tool("createFile", EDIT, only=HOOKS),
    Tool("editFiles", EDIT, only=HOOKS),
    # The model's name for a tool is lost if the reply was cancelled, or if a sub-agent called it.
    Tool("copilot_createFile", EDIT, only=HISTORY),
    Tool("copilot_replaceString", EDIT, only=HISTORY),
    Tool("copilot_multiReplaceString", EDIT, only=HISTORY),
    Tool("copilot_insertEdit", EDIT, only=HISTORY),
    Tool("copilot_applyPatch", EDIT, only=HISTORY),
    Tool("copilot_editNotebook", EDIT, only=HISTORY),
)

_FILE_KEYS = ("filePath", "dirPath", "uri")


class VsCodeDialect(Dialect):
    shell_tools = TOOLS.names_in_hooks(SHELL)
    edit_tools = TOOLS.names_in_hooks(EDIT)
    marks = (b'"assistant.message"', b'"tool.execution_start"')

    def __init__(self) -> None:
        super().__init__()
        self.events["PreCompact"] = COMPACTION

    def parse(self, payload: dict[str, object], locations: Locations) -> HookEvent | None:
        event = super().parse(payload, locations)
        if event and is_notification(event.prompt):
            # By such a tag the hook knows that nobody has asked anything.
            event.prompt = f"<terminal-notification>{event.prompt}</terminal-notification>"
        return event

    def read_tool(self, event: HookEvent, tool: str, arguments: object) -> None:
        if not isinstance(arguments, dict):
            super().read_tool(event, tool, arguments)
            return
        super().read_tool(event, tool, with_tasks_command(arguments))
        if tool in self.edit_tools:
            files = [*map(folders.from_url, event.files), *edited_files(arguments)]
            event.files = list(dict.fromkeys(files))

    def read_result(self, event: HookEvent, payload: dict[str, object]) -> None:
        """To VS Code a command that exits with another status than 0 is a success too."""
        event.output = output_in(payload.get("tool_response"))
        event.failed = stated_failure(event.output, "command exited with code")

    def send_back(self, event: HookEvent, reason: str) -> dict[str, object]:
        return {"hookSpecificOutput": {"hookEventName": event.name, "decision": "block", "reason": reason}}


DIALECT = VsCodeDialect()


def is_notification(prompt: str) -> bool:
    """Whether VS Code has written the prompt, to tell the model of a command in the background."""
    return prompt.startswith("[Terminal ") and " notification: " in prompt[:80]


def with_tasks_command(arguments: dict[str, object]) -> dict[str, object]:
    """Spell a call that makes and runs a task as one that runs its command. Any other stays as it is."""
    task = arguments.get("task")
    if not isinstance(task, dict):
        return arguments
    words = [text_of(task, "command"), *map(shell_quoted, _list_in(task, "args"))]
    return {"command": " ".join(words), "cwd": text_of(arguments, "workspaceFolder")}


def edited_files(arguments: dict[str, object]) -> list[str]:
    """List the files that the arguments of an edit tool name, apart from those in a patch."""
    paths = []
    for edit in [arguments, *_list_in(arguments, "replacements"), *_list_in(arguments, "files")]:
        if isinstance(edit, dict):
            paths += [text_of(edit, key) for key in _FILE_KEYS]
        elif isinstance(edit, str):
            paths.append(edit)
    return [folders.from_url(path) for path in paths if path]


def _list_in(record: dict[str, object], key: str) -> list[object]:
    items = record.get(key)
    return items if isinstance(items, list) else []
