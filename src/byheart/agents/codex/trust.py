"""Whether the user has trusted our hooks in Codex, which skips the others silently."""

import hashlib
import json
import os
import re
import tomllib
from typing import Any

from byheart.agents.base import Check
from byheart.agents.formats.hook_settings import our_hooks, read_settings
from byheart.files import UnreadableFile, read_text


def check_trust(subject: str, hook_file: str, config_file: str) -> Check:
    try:
        config = tomllib.loads(read_text(config_file)) if os.path.exists(config_file) else {}
    except (UnreadableFile, ValueError) as error:
        return Check("problem", subject, f"hook trust is unknown: {error}", f"Fix {config_file}.")
    if _table(config, "features").get("hooks") is False:
        return Check(
            "problem", subject, "hooks are switched off", f"Remove features.hooks from {config_file}."
        )
    states = _table(_table(config, "hooks"), "state")
    waiting = []
    for hook in our_hooks(read_settings(hook_file)):
        event = re.sub("(?<!^)(?=[A-Z])", "_", hook.event).lower()
        place = f"{event}:{hook.group_index}:{hook.entry_index}"
        state = _table(states, f"{hook_file}:{place}") or _table(
            states, f"{os.path.realpath(hook_file)}:{place}"
        )
        if state.get("enabled") is False or state.get("trusted_hash") != trust_hash(
            event, hook.matcher, hook.entry
        ):
            waiting.append(hook.event)
    if not waiting:
        return Check("ok", subject, "the hooks are trusted")
    return Check(
        "problem",
        subject,
        f"hooks are not trusted yet, so Codex skips them: {', '.join(waiting)}",
        'Start codex and accept "Hooks need review", or use /hooks there.',
    )


def trust_hash(event: str, matcher: str, entry: dict[str, Any]) -> str:
    """What Codex stores when a hook is accepted: a hash of its definition, defaults filled in."""
    timeout = 1 if event == "session_end" else 600
    identity = {"event_name": event, "hooks": [{"async": False, "timeout": timeout, **entry}]}
    if matcher:
        identity["matcher"] = matcher
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(canonical.encode("utf-8", "replace")).hexdigest()


def _table(outer: dict[str, Any], key: str) -> dict[str, Any]:
    inner = outer.get(key)
    return inner if isinstance(inner, dict) else {}
