"""VS Code runs Copilot CLI's hooks, and has no others of ours. On the hook's path."""

from byheart.agents.vscode.runs_claude_code_hooks import is_running
from byheart.locations import Locations

__all__ = ["hook_file", "is_running"]


def hook_file(locations: Locations) -> str:
    return ""
