"""The Python environment that byheart is installed in."""

import os
import shlex
import sys

from byheart.locations import Locations


def removal_command(locations: Locations) -> str:
    """The command that removes this installation, by the marks that its installer has left."""
    if os.path.exists(os.path.join(sys.prefix, "uv-receipt.toml")):
        return "uv tool uninstall byheart"
    if os.path.exists(os.path.join(sys.prefix, "pipx_metadata.json")):
        return "pipx uninstall byheart"
    if sys.prefix.endswith(os.path.join(os.sep + "byheart", "venv")):  # where scripts/install puts its own
        link = os.path.join(locations.user_home, ".local", "bin", "byheart")
        return shlex.join(["rm", "-r", sys.prefix, link])
    return shlex.join([sys.executable.replace("\\", "/"), "-m", "pip", "uninstall", "byheart"])
