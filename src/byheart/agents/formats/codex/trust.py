"""Whether the user has trusted our hooks in Codex, which skips the others silently."""

import hashlib
import json
import os
import re
import tomllib
from typing import Any

from byheart.agents.formats.hook_settings import InstalledHook, our_hooks, read_settings
from byheart.files import read_text


class HookTrust:
    """What ``config.toml`` says of hooks. Raises ``UnreadableFile`` or ``ValueError`` if it can't be read."""

    def __init__(self, config_file: str) -> None:
        config = tomllib.loads(read_text(config_file)) if os.path.exists(config_file) else {}
        self.hooks_are_off = _table(config, "features").get("hooks") is False
        self._states = _table(_table(config, "hooks"), "state")

    def untrusted_events(self, hook_file: str) -> list[str]:
        """List the events at which Codex would skip our hook."""
        hooks = our_hooks(read_settings(hook_file))
        return [hook.event for hook in hooks if not self._is_trusted(hook, hook_file)]

    def _is_trusted(self, hook: InstalledHook, hook_file: str) -> bool:
        event = _snake_case(hook.event)
        position = f"{event}:{hook.group_index}:{hook.entry_index}"
        state = _table(self._states, f"{hook_file}:{position}")
        if not state:
            state = _table(self._states, f"{os.path.realpath(hook_file)}:{position}")
        if state.get("enabled") is False:
            return False
        return state.get("trusted_hash") == trust_hash(event, hook.matcher, hook.entry)


def trust_hash(event: str, matcher: str, entry: dict[str, Any]) -> str:
    """Compute what Codex stores when a hook is accepted: a hash of its definition, defaults filled in."""
    defaults = {"async": False, "timeout": 1 if event == "session_end" else 600}
    definition = {"event_name": event, "hooks": [defaults | entry]}
    if matcher:
        definition["matcher"] = matcher
    canonical = json.dumps(definition, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(canonical.encode("utf-8", "replace")).hexdigest()


def _snake_case(name: str) -> str:
    return re.sub("(?<!^)(?=[A-Z])", "_", name).lower()


def _table(outer: dict[str, Any], key: str) -> dict[str, Any]:
    inner = outer.get(key)
    return inner if isinstance(inner, dict) else {}
