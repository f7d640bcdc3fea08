"""Claude Code's hooks, whose dialect is the default one."""

import os

from byheart.agents.dialect import CLAUDE_TOOLS, Dialect, text_of
from byheart.locations import Locations

TOOLS = CLAUDE_TOOLS


class ClaudeCodeDialect(Dialect):
    bash_tools = ("Bash", "Monitor")
    marks = (b'"assistant"', b'"tool_use"')


DIALECT = ClaudeCodeDialect()


def home(locations: Locations) -> str:
    return locations.folder("CLAUDE_CONFIG_DIR", ".claude")


def is_surely_running(payload: dict[str, object], locations: Locations) -> bool:
    """Whether this call is from Claude Code itself, and not from an agent that runs its hooks.

    The variable alone doesn't tell, as an agent that was started from Claude Code inherits it.
    """
    if "CLAUDE_CODE_ENTRYPOINT" not in locations.environ:
        return False
    own_transcripts = os.path.join(home(locations), "projects") + os.sep
    return text_of(payload, "transcript_path").startswith(own_transcripts)
