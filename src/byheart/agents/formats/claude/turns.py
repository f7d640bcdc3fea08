"""Noticing a rewind. The abandoned turns stay in the file, and the next prompt just names an earlier parent."""

from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

import msgspec

from byheart.model import Undone

_MOST_TURNS = 100  # that a rewind can go back
_MOST_PARENTS = 4


class Turn(NamedTuple):
    time: int
    # Checksums of the records between the last answer and the prompt. A prompt in its place follows one of them.
    parents: list[int]


class Turns(msgspec.Struct, omit_defaults=True):
    """The turns that still stand. It is stored between imports."""

    standing: list[Turn] = []
    since_answer: list[str] = []  # the ids of the latest answer or prompt, and of the records after it
    is_chained: bool = False  # this file's records name their parents

    def answer(self, uuid: str | None, parent: object) -> None:
        self.since_answer = [uuid or ""]
        self.is_chained = bool(parent)

    def pass_by(self, uuid: str | None) -> None:
        """Note a record that begins no turn."""
        if uuid and len(self.since_answer) < _MOST_PARENTS:
            self.since_answer.append(uuid)

    def begin_anew(self) -> None:
        """After a compaction the chain has a new start, which takes nothing back."""
        self.standing = []

    def prompt(self, uuid: str | None, parent: object, time: int) -> Iterator[Undone]:
        """Note a prompt, and report the turns that it takes the place of."""
        parents = [_checksum(earlier) for earlier in self.since_answer if earlier]
        self.since_answer = [uuid or ""]
        if not (isinstance(parent, str) or (parent is None and (self.is_chained or not self.standing))):
            return
        own_parent = _checksum(parent or "")
        if own_parent not in parents:
            for position, turn in enumerate(self.standing):
                if own_parent in turn.parents:
                    yield Undone(turn.time, time)
                    parents = list(turn.parents)
                    del self.standing[position:]
                    break
        self.standing.append(Turn(time, list(dict.fromkeys([own_parent, *parents]))))
        del self.standing[:-_MOST_TURNS]


def _checksum(uuid: str) -> int:
    return crc32(uuid.encode())
