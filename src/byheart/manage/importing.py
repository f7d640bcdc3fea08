"""Importing at the owner's request, and registering a brain folder to import from."""

import os
from typing import NamedTuple

from byheart import settings
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.locks import Lock
from byheart.model import Problem
from byheart.notes import overlay
from byheart.pipeline.refresh import Progress, refresh


class ImportSummary(NamedTuple):
    """What was new. Problems that earlier imports have reported are left to ``doctor``."""

    conversations: int  # that have new messages
    messages: int
    manifests: int  # that were read from the library
    problems: list[Problem]


def import_new(locations: Locations, agents: list[str] | None, progress: Progress) -> ImportSummary:
    """Take in what is new from ``agents`` (by default, from all), from the notes and from the library."""
    report = refresh(locations, agents, progress)
    return ImportSummary(report.conversations, report.messages, report.manifests, report.problems)


def register_overlay(locations: Locations, folder: str) -> None:
    """Add a brain folder to ``config.toml``. Raises ``ByheartError`` if it is none."""
    if not os.path.isdir(folder):
        raise ByheartError(f"{folder} is not a folder. Give --overlay the one that holds PROJECTS/ and LOG/.")
    if not overlay.is_overlay(folder):
        raise ByheartError(f"{folder} has no PROJECTS/ or LOG/. Give --overlay the folder that holds them.")
    locations.create()
    with Lock(locations.write_lock):
        settings.add_overlay(locations, folder)
