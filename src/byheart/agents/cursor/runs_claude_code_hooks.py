"""With third-party support on, Cursor also runs Claude Code's hooks. On the hook's path."""

import os

from byheart.locations import Locations


def is_running(payload: dict[str, object], environ: dict[str, str]) -> bool:
    """Whether it is Cursor that has called Claude Code's hook."""
    if "cursor_version" in payload:
        return True
    # A Claude Code in Cursor's terminal inherits Cursor's variable, but also sets one of its own.
    return "CURSOR_VERSION" in environ and "CLAUDE_CODE_ENTRYPOINT" not in environ


def hook_file(locations: Locations) -> str:
    return os.path.join(locations.user_home, ".cursor", "hooks.json")
