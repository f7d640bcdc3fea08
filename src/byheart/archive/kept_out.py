"""The conversations of which an import left a part out, because they touched an excluded folder.

The files that they changed after that are marked too: an agent may have written what it saw into its memory.

Only digests are stored, as the archive must not name what is excluded.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from byheart.archive.store import Archive
from byheart.locations import digest

KEPT_OUT = "kept out"  # the topic of these facts
_FILE = ""  # in the place of an agent's id


class Mark(NamedTuple):
    time: int  # from which on nothing was stored
    globs: list[str]  # the digests of all exclusions at that time
    cause: str = ""  # the digest of the one that it met; empty if that was a forgotten project


class KeptOut:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._marks = {key: _decoded(text) for key, text in archive.fact_texts(KEPT_OUT).items()}

    def __bool__(self) -> bool:
        return bool(self._marks)

    def mark_of(self, agent: str, session_id: str) -> Mark | None:
        return self._marks.get(_key(agent, session_id)) if self._marks and session_id else None

    def add(self, agent: str, session_id: str, mark: Mark) -> None:
        self._marks[_key(agent, session_id)] = mark
        self._archive.set_fact(KEPT_OUT, _key(agent, session_id), mark)

    def add_file(self, path: str, excluded_globs: Sequence[str]) -> None:
        if not self.has_file(path, excluded_globs):
            self.add(_FILE, path, Mark(0, digests_of(excluded_globs)))

    def has_file(self, path: str, excluded_globs: Sequence[str]) -> bool:
        return self.still_holds(_FILE, path, excluded_globs)

    def still_holds(self, agent: str, session_id: str, excluded_globs: Sequence[str]) -> bool:
        """Whether a conversation that is being read again stays out. It is judged anew only once an exclusion has gone."""
        mark = self.mark_of(agent, session_id)
        if mark is None:
            return False
        if mark.globs and set(mark.globs) <= set(map(digest, excluded_globs)):
            return True
        key = _key(agent, session_id)
        del self._marks[key]
        self._archive.delete_fact(KEPT_OUT, key)
        return False


def digests_of(globs: Sequence[str]) -> list[str]:
    return sorted(map(digest, globs))


def _key(agent: str, session_id: str) -> str:
    return digest(f"{agent}\0{session_id}")


def _decoded(text: str) -> Mark:
    try:
        time, globs, cause = json.loads(text)
        return Mark(int(time), list(globs), str(cause))
    except (ValueError, TypeError):
        return Mark(0, [])
