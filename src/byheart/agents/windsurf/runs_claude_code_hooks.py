"""Devin also runs Claude Code's hooks, unless that is switched off. On the hook's path."""

import os

from byheart.locations import Locations


def is_running(payload: dict[str, object], environ: dict[str, str]) -> bool:
    """Whether it is Devin that has called Claude Code's hook."""
    # Devin sends no transcript, and a Claude Code that it started inherits its variable.
    if payload.get("transcript_path"):
        return False
    return "DEVIN_PROJECT_DIR" in environ or payload.get("tool_name") in ("exec", "edit", "write")


def devin_home(locations: Locations) -> str:
    if os.name == "nt":
        return os.path.join(locations.folder("APPDATA", os.path.join("AppData", "Roaming")), "devin")
    return os.path.join(locations.folder("XDG_CONFIG_HOME", ".config"), "devin")  # on macOS too


def hook_file(locations: Locations) -> str:
    return os.path.join(devin_home(locations), "config.json")
