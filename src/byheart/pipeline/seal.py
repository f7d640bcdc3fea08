"""The record that a refresh has finished, and under which conditions.

The refresh after a turn goes on from the last one only if that left a seal, and the conditions are the same.
A refresh breaks the seal before it writes anything, so the one that follows a kill is whole.
"""

import json
import os
import time
from collections.abc import Iterator
from typing import NamedTuple

import byheart
from byheart import folders
from byheart.archive import records
from byheart.files import UnreadableFile, find_files, read_utf8
from byheart.ingest.importing import Imported
from byheart.locations import Locations, digest, stamp
from byheart.model import day
from byheart.notes.suffixes import NOTE_SUFFIXES, STRAY_SUFFIXES
from byheart.pipeline.importing import homes_of_agents
from byheart.pipeline.workspace import Workspace

# A whole refresh follows this long after the last at the latest. It finds what a turn doesn't look for, such as a
# project's going dormant or a script's being renamed in another project.
_SECONDS_BETWEEN_WHOLE = 3600
_COARSEST_FILE_TIME = 2_000_000_000  # nanoseconds


class Seal(NamedTuple):
    conditions: str  # a digest of what holds for all projects
    homes: list[str]  # digests of the agents' folders. One agent's hook may see fewer than another's.
    whole_at: float  # when the last whole refresh began
    read_until: (
        int  # the transcripts that haven't been touched since then are imported; 0 if that isn't known
    )
    last_message: int = 0


def intact(workspace: Workspace, current: Seal, found: Seal) -> bool:
    """Whether what the last refresh worked out for all projects still holds."""
    if found.conditions != current.conditions or not set(current.homes) <= set(found.homes):
        return False
    is_recent = 0 <= current.whole_at - found.whole_at < _SECONDS_BETWEEN_WHOLE
    is_same_archive = found.last_message == workspace.archive.last_message_id()
    return is_recent and is_same_archive and found.read_until <= current.read_until


def read(locations: Locations) -> Seal | None:
    try:
        return records.decode(read_utf8(locations.turn_seal), Seal)
    except UnreadableFile:
        return None


def broken(workspace: Workspace) -> Seal:
    """Break the seal, and return the one that a whole refresh would leave if it began now."""
    locations = workspace.locations
    _write(locations, b"")
    # By the file system's clock, which is the one that dates the transcripts.
    now = os.stat(locations.turn_seal).st_mtime_ns
    homes = list(map(digest, homes_of_agents(workspace)))
    return Seal(_conditions(workspace), homes, time.time(), now - _COARSEST_FILE_TIME)


def leave(workspace: Workspace, seal: Seal, imported: Imported) -> None:
    """Call it once everything is committed."""
    if any(problem.whole_file for problem in imported.problems):
        seal = seal._replace(read_until=0)  # so that the file is tried again
    finished = seal._replace(last_message=workspace.archive.last_message_id())
    _write(workspace.locations, json.dumps(finished).encode())


def _write(locations: Locations, content: bytes) -> None:
    locations.create(locations.cache)
    with open(os.open(locations.turn_seal, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(content)


def _conditions(workspace: Workspace) -> str:
    locations, settings = workspace.locations, workspace.settings
    conditions = (
        stamp(byheart.__file__),  # an upgrade replaces it
        day(int(time.time() * 1000)),
        locations.user_home,
        settings,
        workspace.forgotten.version(),
        workspace.library,
        workspace.agent_names(),
        [(path, _state_of(path)) for path in _owners_files(workspace)],
    )
    return digest(repr(conditions))


def _owners_files(workspace: Workspace) -> Iterator[str]:
    """The notes and the personal rules. An editor's own files beside them change all the time, and don't count."""
    yield from find_files(workspace.locations.notes, NOTE_SUFFIXES + STRAY_SUFFIXES)
    yield from find_files(workspace.locations.rules, NOTE_SUFFIXES)
    for folder in filter(folders.answers, workspace.settings.overlays):
        from byheart.notes import overlay  # slow to load, and few have a brain folder

        yield from overlay.log_files(folder)
        for project in overlay.projects(folder):
            yield from (project.overview, *project.logs)


def _state_of(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size
