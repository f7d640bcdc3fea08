"""Cline's tools and hooks."""

from byheart.agents.dialect import EDIT, SHELL, Tool, ToolTable
from byheart.agents.formats.cline.dialect import ClineStyleDialect

TOOLS = ToolTable(
    Tool("execute_command", SHELL),
    Tool("run_commands", SHELL),
    Tool("write_to_file", EDIT),
    Tool("replace_in_file", EDIT),
    Tool("editor", EDIT),
    Tool("apply_patch", EDIT),
)


class ClineDialect(ClineStyleDialect):
    shell_tools = TOOLS.names_in_hooks(SHELL)
    edit_tools = TOOLS.names_in_hooks(EDIT)


DIALECT = ClineDialect()
