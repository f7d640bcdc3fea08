"""With ``chat.useClaudeHooks``, VS Code also runs Claude Code's hooks. On the hook's path."""

import os

from byheart.locations import Locations

_OWN_TRANSCRIPTS = "/github.copilot-chat/"
_OTHERS_TRANSCRIPTS = ("/.claude/", "/session-state/")


def is_running(payload: dict[str, object], environ: dict[str, str]) -> bool:
    """Whether it is VS Code that has called the hook. Its variables don't tell: any agent in its terminal has them."""
    transcript = str(payload.get("transcript_path") or "").replace("\\", "/").lower()
    if _OWN_TRANSCRIPTS in transcript:
        return True
    if any(folder in transcript for folder in _OTHERS_TRANSCRIPTS):
        return False
    # A window without a folder keeps no transcript. Claude Code sends no time, and Copilot CLI a number.
    return isinstance(payload.get("timestamp"), str)


def hook_file(locations: Locations) -> str:
    """It is Copilot CLI's file, in the usual place whatever ``COPILOT_HOME`` says."""
    return os.path.join(locations.user_home, ".copilot", "hooks", "byheart.json")
