"""Finding the transcripts that have changed since they were read, without opening them."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from byheart.agents.base import Agent
from byheart.agents.registry import is_plugin
from byheart.archive import agent_files
from byheart.archive.agent_files import Source
from byheart.archive.store import Archive
from byheart.ingest import reader_versions
from byheart.ingest.gate import ImportGate
from byheart.ingest.lines import MAX_LINE_BYTES
from byheart.locations import digest, stamp
from byheart.model import Problem

# Called with the bytes that are done, and the bytes that there are.
Progress = Callable[[int, int], None]


class Transcript(NamedTuple):
    agent: Agent
    path: str


class ChangedFile(NamedTuple):
    agent: Agent
    path: str
    key: str
    stamp: str
    size: int
    reader_version: str


def changed_files(archive: Archive, gate: ImportGate, transcripts: list[Transcript]) -> list[ChangedFile]:
    agents = {agent.id: agent for agent, _ in transcripts}
    versions = {agent_id: reader_versions.version_of(agent) for agent_id, agent in agents.items()}
    keys = [digest(path) for _, path in transcripts]
    settled = agent_files.settled_stamps(archive, keys, gate.exclusions_version, versions.values())
    changed = []
    for key, (agent, path) in zip(keys, transcripts, strict=True):
        current_stamp = _stamp_of(path)
        if settled.get(key) != current_stamp:
            changed.append(ChangedFile(agent, path, key, current_stamp, _size_of(path), versions[agent.id]))
    return changed


def touched_since(paths: Iterable[str], nanoseconds: int) -> Iterator[str]:
    """The files that were written, made or moved since then. This takes a third of the time of comparing stamps."""
    for path in paths:
        if _was_touched(path, nanoseconds) or (
            not path.endswith(".jsonl") and _was_touched(f"{path}-wal", nanoseconds)
        ):
            yield path


def _was_touched(path: str, since: int) -> bool:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return False
    return status.st_ctime_ns >= since or status.st_mtime_ns >= since


def problem_of(source: Source) -> Problem | None:
    """What the user should know about a file, if anything."""
    if source.error:
        return Problem(source.path, source.error)
    if not source.bad_lines:
        return None
    lines = "line" if source.bad_lines == 1 else "lines"
    reason = f"{source.bad_lines:,} bad {lines} skipped (not a record, or over {MAX_LINE_BYTES >> 20} MiB)"
    return Problem(source.path, reason, whole_file=False)


def is_plugins_fault(agent: Agent, error: Exception) -> bool:
    """Whether an unexpected error is only reported. Our own bugs, and the archive's troubles, end the import."""
    return is_plugin(agent.id) and not isinstance(error, sqlite3.Error)


def _stamp_of(path: str) -> str:
    file_stamp = stamp(path)
    if not file_stamp or path.endswith(".jsonl"):
        return file_stamp
    return f"{file_stamp}:{stamp(path + '-wal')}"  # a database in use has what is new in its log


def _size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except (OSError, ValueError):
        return 0
