"""Where Devin Desktop, once Windsurf, keeps its settings. Its two agents each have a folder."""

import os
import shlex

from byheart.agents.base import GIT_BASH, POWERSHELL, Agent
from byheart.agents.dialect import EDIT, REFUSAL_STATUS, SHELL
from byheart.agents.formats.hook_lists import HookListEdit
from byheart.agents.formats.hook_settings import Hook, HookEdit
from byheart.agents.formats.server_settings import JsonServerEdit
from byheart.agents.settings_files import Commands, Edit
from byheart.agents.windsurf.dialect import CASCADE_EVENTS, TOOLS
from byheart.agents.windsurf.runs_claude_code_hooks import devin_home
from byheart.locations import Locations
from byheart.text.windows_lines import windows_line


class Windsurf(Agent):
    id = "windsurf"
    name = "Windsurf"
    windows_shell = GIT_BASH
    # Devin's. Those that it takes from Claude Code's settings match none of its tools.
    hooks = (
        Hook("SessionStart"),
        Hook("UserPromptSubmit"),
        Hook("PreToolUse", matcher=TOOLS.matcher(SHELL, EDIT)),
        Hook("PostToolUse", matcher=TOOLS.matcher(SHELL)),
        Hook("PostCompaction"),
        Hook("Stop"),
        Hook("SessionEnd"),
    )

    def home(self, locations: Locations) -> str:
        return os.path.join(locations.user_home, ".codeium", "windsurf")

    def homes(self, locations: Locations) -> list[str]:
        return [self.home(locations), devin_home(locations)]

    def hook_file(self, home: str) -> str:
        return os.path.join(home, "config.json")

    def edits(self, home: str, locations: Locations, commands: Commands) -> list[Edit]:
        server = JsonServerEdit(os.path.join(home, "mcp_config.json"), commands.server_entry())
        if os.path.basename(home) == "devin":
            return [HookEdit(self.hook_file(home), self.hooks, commands.hook), server]
        entry = {"command": _cascade_line(commands.hook_arguments), "show_output": True}
        hooks = HookListEdit(os.path.join(home, "hooks.json"), dict.fromkeys(CASCADE_EVENTS, entry))
        hooks.windows_shell = POWERSHELL
        return [hooks, server]


def _cascade_line(arguments: list[str]) -> str:
    """Exit status 2 refuses a step. Python gives it too when the launcher is gone, so the hook has its own."""
    if os.name == "nt":
        return f"{windows_line(arguments)}; if ($LASTEXITCODE -eq {REFUSAL_STATUS}) {{ exit 2 }}; exit 0"
    return f"{shlex.join(arguments)}; [ $? != {REFUSAL_STATUS} ] || exit 2"


AGENT = Windsurf()
