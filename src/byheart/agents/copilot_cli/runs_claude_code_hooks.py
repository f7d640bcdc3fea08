"""Copilot also runs the hooks in a project's ``.claude/settings.json``. On the hook's path."""

import os

from byheart.locations import Locations

HOOK_FILE = os.path.join("hooks", "byheart.json")
_VARIABLES = ("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_PROJECT_DIR")


def is_running(payload: dict[str, object], environ: dict[str, str]) -> bool:
    """Whether it is Copilot that has called Claude Code's hook."""
    # The transcript counts first: a Claude Code that was started from Copilot inherits its variables.
    transcript = str(payload.get("transcript_path") or "")
    if transcript:
        return "/session-state/" in transcript.replace("\\", "/")
    return any(name in environ for name in _VARIABLES)


def home(locations: Locations) -> str:
    return locations.folder("COPILOT_HOME", ".copilot")


def hook_file(locations: Locations) -> str:
    return os.path.join(home(locations), HOOK_FILE)
