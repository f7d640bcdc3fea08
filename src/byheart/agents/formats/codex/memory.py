"""Codex's own memory: Markdown files that each cover many projects, and a summary of each conversation."""

import os
import re
from collections.abc import Iterator

from byheart.files import find_files
from byheart.model import AgentMemory

_SUMMARIES = "rollout_summaries"
_SECTION_START = r"(?m)^(?=# |## Thread\b)"
_FOLDER = r"""\bcwd *[:=] *[`"']?((?:/|[A-Za-z]:[\\/])[^\n`"';,)]*)"""
_THREAD_ID = r"(?:\bthread_id *[:=] *|## Thread `)([\w-]+)"
_DESCRIPTION = r"(?m)^(?:scope|description): *(.+)$"
_FIELD_LINE = r"(?m)^[a-z_]+: .*\n?"


def find(home: str) -> Iterator[str]:
    """List the memory files in an agent's home."""
    memories = os.path.join(home, "memories")
    yield from find_files(memories, (".md",), depth=0)
    yield from find_files(os.path.join(memories, _SUMMARIES), (".md",))


def read(path: str, text: str) -> Iterator[AgentMemory]:
    """Split a memory file into its sections. One that names a ``cwd`` is about that folder."""
    is_one_conversation = os.path.basename(os.path.dirname(path)) == _SUMMARIES
    sections = [text] if is_one_conversation else re.split(_SECTION_START, text)
    for section in sections:
        prose = re.sub(_FIELD_LINE, "", section).strip()
        description = _first(_DESCRIPTION, section)
        if prose or description:
            folder = _first(_FOLDER, section).strip()
            yield AgentMemory(folder, prose, description=description, session_id=_first(_THREAD_ID, section))


def _first(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else ""
