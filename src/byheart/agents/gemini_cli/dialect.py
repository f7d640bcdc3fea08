"""Gemini CLI's tools and hooks."""

from byheart.agents.dialect import EDIT, HISTORY, SHELL, TODOS, Tool, ToolTable
from byheart.agents.formats.gemini.dialect import GeminiDialect

TOOLS = ToolTable(
    Tool("run_shell_command", SHELL),
    Tool("replace", EDIT),
    Tool("write_file", EDIT),
    Tool("edit", EDIT, only=HISTORY),
    Tool("write_todos", TODOS, only=HISTORY),
)


class GeminiCliDialect(GeminiDialect):
    shell_tools = TOOLS.names_in_hooks(SHELL)
    edit_tools = TOOLS.names_in_hooks(EDIT)


DIALECT = GeminiCliDialect()
