"""Copilot also runs the hooks in a project's .claude/settings.json."""

import os

from byheart.locations import Locations

RUNS_HOOKS_OF = ("claude-code",)
HOOK_FILE = os.path.join("hooks", "byheart.json")


def is_running(payload: dict[str, object], environ: dict[str, str]) -> bool:
    """Its variables are also inherited by a Claude Code that was started from it, whose transcript tells."""
    transcript = str(payload.get("transcript_path") or "").replace("\\", "/")
    marked = any(
        name in environ for name in ("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_PROJECT_DIR")
    )
    return "/session-state/" in transcript or (marked and not transcript)


def hook_file(locations: Locations) -> str:
    return os.path.join(locations.folder("COPILOT_HOME", ".copilot"), HOOK_FILE)
