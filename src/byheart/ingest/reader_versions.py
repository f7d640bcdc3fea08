"""Telling when a reader has changed, so that what it read is read again. Nobody has to remember to raise a number."""

import os
import sys
import zlib
from contextlib import suppress
from functools import cache

from byheart.agents.base import Agent
from byheart.agents.registry import is_plugin

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
# The code that decides, for every agent, what is stored of a record.
_SHARED = (
    "agents/formats",
    "ingest/recorder.py",
    "ingest/redactor.py",
    "ingest/lines.py",
    "ingest/line_events.py",
    "ingest/joined_records.py",
    "privacy/kept_errors.py",
    "text/error_lines.py",
    "text/wrappers.py",
)


def version_of(agent: Agent) -> str:
    """A checksum of the code that reads the agent's history."""
    path = getattr(sys.modules.get(type(agent).__module__), "__file__", None) or ""
    folder = os.path.dirname(path)
    # A plugin that is a single module lies among other people's.
    if not is_plugin(agent.id) or os.path.exists(os.path.join(folder, "__init__.py")):
        path = folder
    return f"{_checksum(path, _shared_checksum()):08x}"


@cache
def _shared_checksum() -> int:
    checksum = 0
    for path in _SHARED:
        checksum = _checksum(os.path.join(_PACKAGE, path), checksum)
    return checksum


def _checksum(path: str, checksum: int) -> int:
    """Extend a checksum over a Python file, or over those in a folder and below it."""
    with suppress(OSError):
        if path.endswith(".py"):
            with open(path, "rb") as file:
                return zlib.crc32(file.read(), checksum)
        for name in sorted(os.listdir(path)):
            if name.endswith(".py") or (name.isidentifier() and name != "__pycache__"):
                checksum = _checksum(os.path.join(path, name), checksum)
    return checksum
