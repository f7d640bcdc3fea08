"""With third-party support on, Cursor also runs Claude Code's hooks."""

import os

from byheart.locations import Locations

RUNS_HOOKS_OF = ("claude-code",)


def is_running(payload: dict[str, object], environ: dict[str, str]) -> bool:
    """The variable is also inherited by a Claude Code in Cursor's terminal, which sets one of its own."""
    return "cursor_version" in payload or (
        "CURSOR_VERSION" in environ and "CLAUDE_CODE_ENTRYPOINT" not in environ
    )


def hook_file(locations: Locations) -> str:
    return os.path.join(locations.user_home, ".cursor", "hooks.json")
