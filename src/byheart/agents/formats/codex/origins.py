"""What a rollout's header says of who started the thread."""

import re

from byheart.agents.formats.records import field, mapping
from byheart.model import Driver

# Threads that Codex starts for itself. "guardian" reviews requests for approval.
_HOUSEKEEPING = ("guardian", "guardian_review", "compact", "memory_consolidation")
# Every client of the app server has the source "vscode". These are Codex's own.
_OWN_CLIENT = re.compile(r"(?i)codex[ _-](?:tui|cli|vscode|\w*desktop|chatgpt)")
_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}")


def driver_of(source: object, thread_source: str, originator: str) -> Driver | None:
    """Who gives the prompts. None for an ordinary sub-agent, and for a header too old to say."""
    subagent = mapping(source).get("subagent")
    is_housekeeping = any(
        role in _HOUSEKEEPING for role in (thread_source, subagent, field(subagent, "other"))
    )
    if is_housekeeping or "internal" in mapping(source):
        return Driver.AGENT
    if subagent or not source:
        return None
    if source == "exec":
        # The SDK runs `codex exec` too, also for apps that people type into.
        return Driver.APP if "sdk" in originator else Driver.SCRIPT
    if source == "cli" or (source == "vscode" and _OWN_CLIENT.match(originator)):
        return Driver.PERSON
    return Driver.APP


def is_inherited(turn_id: str, session_id: str) -> bool:
    """Whether a turn is older than the thread that has it. Its copy has new times, but ids begin with the time."""
    if not (_TIME_ORDERED_ID.fullmatch(turn_id) and _TIME_ORDERED_ID.fullmatch(session_id)):
        return False
    return turn_id[:13] < session_id[:13]
