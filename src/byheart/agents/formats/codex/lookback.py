"""Looking up an earlier record, for the few that can't be understood without one."""

import glob
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from byheart.agents.formats.records import field, mapping, milliseconds

_LONGEST_LINE = 16 * 1024 * 1024
_THE_START = 1


def arguments_of(call_id: str, path: str) -> object:
    """Find the arguments of a call that an earlier import read. A reader's state mustn't hold them."""
    marker = call_id.encode()
    for line in _lines(path, 0):
        if marker in line:
            payload = mapping(mapping(line).get("payload"))
            if payload.get("call_id") == call_id and "arguments" in payload:
                return payload["arguments"]
    return None


def reverted_to(path: str, session_id: str, history_base: object, *, is_fork: bool) -> int:
    """The time from which a revert took back a thread's records; 0 if this rollout follows none, or it isn't known.

    A revert leaves the old file as it is, and goes on in ``rollout-<time>-<thread>_<rollout>.jsonl``. That one's
    header says how much of which earlier file still counts.
    """
    if f"{session_id}_" not in os.path.basename(path):
        return 0
    if not history_base:
        return _THE_START
    base = _file_of(field(history_base, "thread_id"), session_id, path)
    if not base:
        return _THE_START if is_fork else 0  # a fork can go back into its origin's part
    offset = mapping(history_base).get("end_byte_offset")
    if not isinstance(offset, int):
        return 0
    first_undone = mapping(next(_lines(base, offset), b""))
    return milliseconds(first_undone.get("timestamp"))


def _file_of(rollout_id: str, session_id: str, beside: str) -> str:
    """Find one of a thread's files. They lie in the folders of the days on which they were begun."""
    path = Path(beside)
    patterns = [f"{glob.escape(str(path.parent))}/"]
    if len(path.parents) > 3 and path.parents[3].name == "sessions":
        patterns.append(f"{glob.escape(str(path.parents[3]))}/*/*/*/")
    for pattern in patterns:
        for found in glob.iglob(f"{pattern}rollout-*{glob.escape(session_id)}*"):
            if found.endswith((f"{rollout_id}.jsonl", f"{rollout_id}.jsonl.zst")):
                return found
    return ""


def _lines(path: str, offset: int) -> Iterator[bytes]:
    """Yield a rollout's lines from an offset on, as far as they can be read."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    if not os.path.isfile(path):
        return
    try:
        with zstd.ZstdFile(path) if path.endswith(".zst") else open(path, "rb") as file:
            file.seek(offset)
            while line := file.readline(_LONGEST_LINE):
                yield line
    except (OSError, EOFError, ValueError, OverflowError, zstd.ZstdError):
        return
