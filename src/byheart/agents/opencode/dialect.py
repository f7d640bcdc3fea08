"""OpenCode's tools, and the dialect of the plugin that gives it hooks."""

from byheart.agents.dialect import EDIT, HISTORY, SHELL, TODOS, Tool, ToolTable
from byheart.agents.formats.opencode.dialect import PluginDialect

TOOLS = ToolTable(
    Tool("bash", SHELL),
    Tool("edit", EDIT),
    Tool("multiedit", EDIT),
    Tool("write", EDIT),
    Tool("patch", EDIT),
    Tool("apply_patch", EDIT),
    Tool("todowrite", TODOS, only=HISTORY),
)


class OpenCodeDialect(PluginDialect):
    shell_tools = TOOLS.names_in_hooks(SHELL)
    edit_tools = TOOLS.names_in_hooks(EDIT)


DIALECT = OpenCodeDialect()
