"""Cline's hook settings: a folder with one script for each event, named after it."""

import os

from byheart.agents.formats.cline.dialect import EXTENSION_EVENTS
from byheart.agents.settings_files import Commands, Edit, OwnFile


def hook_files(folder: str, commands: Commands) -> list[Edit]:
    """List the scripts that setup writes into ``folder``."""
    if os.name == "nt":
        suffix = ".ps1"
        script = f"\ufeff{commands.powershell()}\n"  # without the mark, PowerShell 5.1 doesn't read UTF-8
    else:
        suffix = ""
        script = f"#!/bin/sh\n{commands.hook}\n"
    return [
        OwnFile(os.path.join(folder, event + suffix), "a hook", script, {event: commands.hook}, mode=0o700)
        for event in EXTENSION_EVENTS
    ]
