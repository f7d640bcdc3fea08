"""What the owner has had forgotten. It is recognised by salted hashes, so that the list doesn't hold it."""

import json
import os
import re
import time
from collections.abc import Iterable
from typing import NamedTuple

from byheart import folders
from byheart.errors import ByheartError
from byheart.files import UnreadableFile, read_utf8, write_atomic
from byheart.locations import digest

MARK = "(forgotten)"  # it needs no quoting in YAML, JSON or Markdown
SESSION, FOLDER, TREE, REMOTE, NAME, NOTE, TEXT, WORD = (
    "session folder tree remote name note text word".split()
)
_FORMAT = 1
_BY_FREQUENCY = " etaoinsrhldcumfpgwybv./-_"
_BETWEEN_WORDS = r"[*`]*\s[\s*`]*"


class Tombstone(NamedTuple):
    kind: str
    hash: str
    salt: str  # the same for all of one memory's; a restored backup may bring another
    request: str  # the hash of what the owner named, by which it can be lifted
    # Of a phrase: three of its characters to look for, and how many come before them and in all.
    anchor: str = ""
    offset: int = 0
    length: int = 0
    time: int = 0  # when it was asked for


def plainly(text: str) -> str:
    """Whatever its letter case, line breaks and emphasis."""
    return re.sub(_BETWEEN_WORDS, " ", _lower(text))


def _lower(text: str) -> str:
    """With every position kept."""
    return text.lower() if text.isascii() else text.replace("İ", "i").lower().replace("ς", "σ")


def _hash(salt: str, kind: str, value: str) -> str:
    return digest(f"{salt}\0{kind}\0{value}")


class Forgotten:
    def __init__(self, tombstones: Iterable[Tombstone] = ()) -> None:
        self.tombstones = list(dict.fromkeys(tombstones))
        self._hashes = {each.hash for each in self.tombstones}
        self._salts = list({each.salt: None for each in self.tombstones})
        self._salt = next(iter(self._salts), os.urandom(16).hex())
        self._phrases = list({each.hash: each for each in self.tombstones if each.anchor}.values())
        self.has_projects = any(each.kind in (FOLDER, TREE) for each in self.tombstones)

    def without(self, request: str) -> "Forgotten":
        lifted = {
            each.hash for each in self.tombstones if each.request == _hash(each.salt, "request", request)
        }
        return Forgotten(each for each in self.tombstones if each.hash not in lifted)

    def tombstone(self, kind: str, value: str, request: str) -> Tombstone:
        """A WORD is a phrase that counts only where it is no part of a longer name."""
        salt, request = self._salt, _hash(self._salt, "request", request)
        if kind not in (TEXT, WORD):
            return Tombstone(kind, _hash(salt, kind, value), salt, request, time=int(time.time() * 1000))
        phrase = plainly(value.strip())
        width = min(3, max(map(len, phrase.split())), len(phrase) // 2)

        def rarity(at: int) -> int:
            part = phrase[at : at + width]
            return -1 if " " in part else sum(_BY_FREQUENCY.find(char) % 30 for char in part)

        at = max(range(len(phrase) - width + 1), key=rarity)
        return Tombstone(
            kind, _hash(salt, kind, phrase), salt, request, phrase[at : at + width], at, len(phrase)
        )

    def has(self, kind: str, value: str) -> bool:
        return any(_hash(salt, kind, value) in self._hashes for salt in self._salts)

    def when(self, kind: str, value: str) -> int:
        """0 if it isn't forgotten."""
        hashes = {_hash(salt, kind, value) for salt in self._salts}
        return max((each.time for each in self.tombstones if each.hash in hashes), default=0)

    def has_session(self, agent: str, session_id: str) -> bool:
        return self.has(SESSION, f"{agent}\0{session_id}")

    def has_project(self, folder: str, checkout: str = "", root: str = "", remote: str = "") -> bool:
        return self.has_projects and (
            any(self.has(FOLDER, each) for each in (folder, checkout, root))
            or any(self.has(TREE, each) for each in folders.lineage(folder))
            or self.has(REMOTE, remote.lower())
        )

    def scrub(self, text: str) -> str:
        """``text`` with ``MARK`` in place of each forgotten phrase."""
        if not self._phrases:
            return text
        lowered = _lower(text)
        for each in self._phrases:
            if each.anchor in lowered and (phrase := self._phrase_in(lowered, each)):
                pattern = _BETWEEN_WORDS.join(map(re.escape, phrase.split(" ")))
                pattern = rf"(?<![^\W_])(?:{pattern})(?![\w-])" if each.kind == WORD else pattern
                spans = [found.span() for found in re.finditer(pattern, lowered)]
                for start, end in reversed(spans):
                    text = text[:start] + MARK + text[end:]
                lowered = _lower(text)
        return text

    def _phrase_in(self, lowered: str, tombstone: Tombstone) -> str:
        before, rest = tombstone.offset, tombstone.length - tombstone.offset
        at = lowered.find(tombstone.anchor)
        while at >= 0:
            left = plainly(lowered[max(at - 2 * before - 40, 0) : at])[-before:] if before else ""
            phrase = left + plainly(lowered[at : at + 2 * rest + 40])[:rest]
            if _hash(tombstone.salt, tombstone.kind, phrase) == tombstone.hash:
                return phrase
            at = lowered.find(tombstone.anchor, at + 1)
        return ""

    def version(self) -> str:
        return digest(repr(self.tombstones))


NOTHING_FORGOTTEN = Forgotten()


def load(path: str) -> Forgotten:
    """Raises ``ByheartError``: without the list, an import would bring everything back."""
    if not os.path.lexists(path):
        return Forgotten()
    try:
        stored = json.loads(read_utf8(path, 1 << 28))
        if stored["format"] != _FORMAT:
            raise ValueError("it is from a newer byheart")
        return Forgotten(Tombstone(*each) for each in stored["tombstones"])
    except (UnreadableFile, ValueError, TypeError, KeyError) as error:
        raise ByheartError(
            f"Can't read {path}: {error}. Restore it from a backup; if you delete it, what was forgotten is imported again."
        ) from error


def save(path: str, forgotten: Forgotten) -> None:
    write_atomic(path, json.dumps({"format": _FORMAT, "tombstones": forgotten.tombstones}), 0o600)
