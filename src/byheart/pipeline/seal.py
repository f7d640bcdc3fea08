"""The record that a refresh has finished, and under which conditions.

The refresh after a turn goes on from the last one only if that left a seal, and the conditions are the same.
A refresh breaks the seal before it writes anything, so the one that follows a kill is whole.
"""

import json
import os
import time
from typing import NamedTuple

import byheart
from byheart import folders
from byheart.files import UnreadableFile, all_files, read_utf8
from byheart.locations import Locations, digest, stamp
from byheart.model import day
from byheart.pipeline.importing import homes_of_agents
from byheart.pipeline.workspace import Workspace

# A whole refresh follows this long after the last at the latest. It finds what a turn doesn't look for, such as a
# project's going dormant or a script's being renamed in another project.
_SECONDS_BETWEEN_WHOLE = 3600
_COARSEST_FILE_TIME = 2_000_000_000  # nanoseconds


class Seal(NamedTuple):
    conditions: str  # a digest of what holds for all projects
    whole_at: float  # when the last whole refresh began
    read_until: (
        int  # the transcripts that haven't been touched since then are imported; 0 if that isn't known
    )
    last_message: int = 0


def intact(workspace: Workspace, current: Seal, found: Seal | None) -> bool:
    """Whether what the last refresh worked out for all projects still holds."""
    if found is None or found.conditions != current.conditions:
        return False
    is_recent = 0 <= current.whole_at - found.whole_at < _SECONDS_BETWEEN_WHOLE
    is_same_archive = found.last_message == workspace.archive.last_message_id()
    return is_recent and is_same_archive and found.read_until <= current.read_until


def read(locations: Locations) -> Seal | None:
    try:
        return Seal(*json.loads(read_utf8(locations.turn_seal)))
    except (UnreadableFile, ValueError, TypeError):
        return None


def broken(workspace: Workspace) -> Seal:
    """Break the seal, and return the one that a whole refresh would leave if it began now."""
    locations = workspace.locations
    _write(locations, b"")
    # By the file system's clock, which is the one that dates the transcripts.
    now = os.stat(locations.turn_seal).st_mtime_ns
    return Seal(_conditions(workspace), time.time(), now - _COARSEST_FILE_TIME)


def leave(workspace: Workspace, seal: Seal) -> None:
    """Call it once everything is committed."""
    finished = seal._replace(last_message=workspace.archive.last_message_id())
    _write(workspace.locations, json.dumps(finished).encode())


def _write(locations: Locations, content: bytes) -> None:
    locations.create(locations.cache)
    with open(os.open(locations.turn_seal, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(content)


def _conditions(workspace: Workspace) -> str:
    locations, settings = workspace.locations, workspace.settings
    owners_folders = filter(folders.answers, (locations.notes, locations.rules, *settings.overlays))
    conditions = (
        stamp(byheart.__file__),  # an upgrade replaces it
        day(int(time.time() * 1000)),
        locations.user_home,
        settings,
        workspace.forgotten.version(),
        workspace.library,
        workspace.agent_names(),
        homes_of_agents(workspace),
        [(path, _state_of(path)) for path in all_files(*owners_folders)],
    )
    return digest(repr(conditions))


def _state_of(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size
