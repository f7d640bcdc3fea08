"""What the owner has had forgotten. It is recognised by salted hashes, so that the list doesn't hold it.

The hook loads this to redact an error, so it uses the standard library only.
"""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from byheart import folders
from byheart.errors import ByheartError
from byheart.files import UnreadableFile, read_utf8, write_atomic
from byheart.locations import digest
from byheart.privacy import word_edges

MARK = "(forgotten)"  # it needs no quoting in YAML, JSON or Markdown

# The kinds of tombstone.
SESSION = "session"
FOLDER = "folder"  # without the folders in it
TREE = "tree"  # a folder with all that is in it
REMOTE = "remote"
NAME = "name"
NOTE = "note"
TEXT = "text"  # a phrase, wherever it is
PHRASE = "phrase"  # the same, but an ordinary word at either end has to be whole
WORD = "word"  # a folder's path, where it doesn't begin a longer name
MENTION = "mention"  # a name, with dashes or underscores, where it is no piece of a word
SPARED = "spared"  # another entity's name, which has a forgotten one in it and stays whole
PHRASE_KINDS = (TEXT, PHRASE, WORD, MENTION)

# A shorter name may be part of a compound by chance, so it goes only where it stands alone.
_SHORTEST_IN_COMPOUNDS = 7
_OTHER_JOINERS = "_\u2010\u2011\u2013"  # than the dash

_FORMAT = 1
_MOST_BYTES = 1 << 28
_LONGEST_ANCHOR = 3
_BY_FREQUENCY = " etaoinsrhldcumfpgwybv./-_"  # the commonest character first
_UNLISTED_RARITY = 29
_BETWEEN_WORDS = r"[*`]*\s[\s*`]*"


class Tombstone(NamedTuple):
    """One forgotten thing. The file holds these fields in this order, and ``version`` depends on their names."""

    kind: str
    hash: str
    salt: str  # the same for all of one memory's; a restored backup may bring another
    request: str  # the hash of what the owner named, by which it can be lifted
    # Of a phrase: up to three of its characters to look for, and how many come before them and in all.
    anchor: str = ""
    offset: int = 0
    length: int = 0
    time: int = 0  # when it was asked for; a phrase's has none


class Occurrence(NamedTuple):
    start: int
    end: int
    goes: bool  # else it is a piece of another word or name


class Forgotten:
    """The list of tombstones, ready for look-ups."""

    def __init__(self, tombstones: Iterable[Tombstone] = ()) -> None:
        self.tombstones = list(dict.fromkeys(tombstones))
        self.has_projects = any(tombstone.kind in (FOLDER, TREE) for tombstone in self.tombstones)
        self._hashes = {tombstone.hash for tombstone in self.tombstones}
        self._salts = list(dict.fromkeys(tombstone.salt for tombstone in self.tombstones))
        self._new_salt = self._salts[0] if self._salts else os.urandom(16).hex()  # for new tombstones
        phrases = {tombstone.hash: tombstone for tombstone in self.tombstones if tombstone.anchor}
        self._phrases = list(phrases.values())
        self._anywhere = _going_anywhere(self.tombstones)
        spared = [tombstone.length for tombstone in self.tombstones if tombstone.kind == SPARED]
        self._longest_spared = max(spared, default=0)

    def tombstone(self, kind: str, value: str, request: str) -> Tombstone:
        """Make a tombstone that goes with this list. ``request`` is what the owner named."""
        salt = self._new_salt
        request_hash = _hash(salt, "request", request)
        if kind == SPARED:
            length = 2 * len(value)  # it may be written with more separators
            return Tombstone(kind, _hash(salt, kind, _unjoined(value)), salt, request_hash, length=length)
        if kind not in PHRASE_KINDS:
            return Tombstone(kind, _hash(salt, kind, value), salt, request_hash, time=int(time.time() * 1000))
        phrase = plainly(value.strip())
        if kind == MENTION:
            phrase = _with_dashes(phrase)
        anchor = _rarest_part(phrase)
        return Tombstone(
            kind,
            _hash(salt, kind, phrase),
            salt,
            request_hash,
            anchor=anchor,
            offset=phrase.find(anchor),
            length=len(phrase),
        )

    def without(self, request: str) -> "Forgotten":
        """This list without what was forgotten at that request, even where another request has it too."""
        lifted = {
            tombstone.hash
            for tombstone in self.tombstones
            if tombstone.request == _hash(tombstone.salt, "request", request)
        }
        return Forgotten(tombstone for tombstone in self.tombstones if tombstone.hash not in lifted)

    def has(self, kind: str, value: str) -> bool:
        return any(_hash(salt, kind, value) in self._hashes for salt in self._salts)

    def when(self, kind: str, value: str) -> int:
        """The time at which it was last forgotten; 0 if it isn't."""
        hashes = {_hash(salt, kind, value) for salt in self._salts}
        return max((tombstone.time for tombstone in self.tombstones if tombstone.hash in hashes), default=0)

    def has_session(self, agent: str, session_id: str) -> bool:
        return self.has(SESSION, f"{agent}\0{session_id}")

    def has_project(self, folder: str, checkout: str = "", root: str = "", remote: str = "") -> bool:
        """Whether a folder belongs to a forgotten project, by its path or by its repository's."""
        if not self.has_projects:
            return False
        if any(self.has(FOLDER, path) for path in (folder, checkout, root)):
            return True
        if any(self.has(TREE, above) for above in folders.lineage(folder)):
            return True
        return self.has(REMOTE, remote.lower())

    def scrub(self, text: str) -> str:
        """``text`` with ``MARK`` in place of each forgotten phrase."""
        if not self._phrases:
            return text
        searched = _Searched(text)
        for tombstone in self._phrases:
            spans = [span for span in searched.spans(tombstone) if self._goes(tombstone, text, *span)]
            for start, end in reversed(spans):
                text = text[:start] + MARK + text[end:]
            if spans:
                searched = _Searched(text)
        return text

    def occurrences(self, text: str) -> list["Occurrence"]:
        """Where ``text`` has the letters of a forgotten phrase, in order, whether or not they go."""
        searched = _Searched(text)
        found = [
            Occurrence(start, end, self._goes(tombstone, text, start, end))
            for tombstone in self._phrases
            for start, end in searched.spans(tombstone)
        ]
        return sorted(found)

    def _goes(self, tombstone: Tombstone, text: str, start: int, end: int) -> bool:
        if tombstone.hash in self._anywhere:
            return True
        if tombstone.kind == PHRASE:
            return not word_edges.is_there_by_chance(text, start, end)
        if tombstone.kind == WORD or tombstone.length < _SHORTEST_IN_COMPOUNDS:
            is_meant = word_edges.stands_alone(text, start, end)
        else:
            is_meant = word_edges.is_whole(text, start, end)
        return is_meant and not self._is_in_spared_name(text, start, end)

    def _is_in_spared_name(self, text: str, start: int, end: int) -> bool:
        """Whether a spared name overlaps ``text[start:end]``, and reaches beyond it."""
        reach = self._longest_spared
        if not reach:
            return False
        firsts = [at for at in range(max(start - reach, 0), end) if word_edges.starts_word(text, at)]
        lasts = [
            at for at in range(start + 1, min(end + reach, len(text)) + 1) if word_edges.ends_word(text, at)
        ]
        for first in firsts:
            for last in lasts:
                if not 0 < last - first <= reach:
                    continue
                adds = _unjoined(text[first:start] + text[end:last])
                if adds and self.has(SPARED, _unjoined(text[first:last])):
                    return True
        return False

    def version(self) -> str:
        """Changes with the list. What was stored under another is purged again."""
        return digest(repr(self.tombstones))


class _Searched:
    """A text, in the forms in which phrases are looked for. Each character keeps its position."""

    def __init__(self, text: str) -> None:
        self._lowered = _lower(text)
        self._dashed = ""

    def spans(self, tombstone: Tombstone) -> Iterator[tuple[int, int]]:
        searched = self._with_dashes() if tombstone.kind == MENTION else self._lowered
        phrase = _find_phrase(tombstone, searched) if tombstone.anchor in searched else ""
        if phrase:
            pattern = _BETWEEN_WORDS.join(map(re.escape, phrase.split(" ")))
            for match in re.finditer(pattern, searched):
                yield match.span()

    def _with_dashes(self) -> str:
        self._dashed = self._dashed or _with_dashes(self._lowered)
        return self._dashed


def _going_anywhere(tombstones: list[Tombstone]) -> set[str]:
    """The hashes of the phrases that go even from within a word.

    The first release listed long names as ``TEXT`` too. Those share their request with other kinds.
    """
    for_entities = {tombstone.request for tombstone in tombstones if tombstone.kind not in (TEXT, PHRASE)}
    texts = [tombstone for tombstone in tombstones if tombstone.kind == TEXT]
    return {tombstone.hash for tombstone in texts if tombstone.request not in for_entities}


def _with_dashes(text: str) -> str:
    for joiner in _OTHER_JOINERS:
        text = text.replace(joiner, "-")
    return text


def _unjoined(name: str) -> str:
    return _with_dashes(_lower(name)).replace("-", "")


def plainly(text: str) -> str:
    """The form in which phrases are compared: in lower case, without line breaks or emphasis between words."""
    return re.sub(_BETWEEN_WORDS, " ", _lower(text))


def _lower(text: str) -> str:
    """Like ``str.lower``, but each character stays in its position, and doesn't depend on its neighbours."""
    if text.isascii():
        return text.lower()
    return text.replace("İ", "i").lower().replace("ς", "σ")


def _hash(salt: str, kind: str, value: str) -> str:
    return digest(f"{salt}\0{kind}\0{value}")


def _rarest_part(phrase: str) -> str:
    """A few characters of a phrase that other text is unlikely to have. They are never more than half of it."""
    longest_word = max(map(len, phrase.split()))
    width = min(_LONGEST_ANCHOR, longest_word, len(phrase) // 2)
    parts = [phrase[start : start + width] for start in range(len(phrase) - width + 1)]
    return max((part for part in parts if " " not in part), key=lambda part: sum(map(_rarity, part)))


def _rarity(char: str) -> int:
    return _BY_FREQUENCY.index(char) if char in _BY_FREQUENCY else _UNLISTED_RARITY


def _find_phrase(tombstone: Tombstone, lowered: str) -> str:
    """The tombstone's phrase if the text has it, else "". What lies around each anchor is tried against the hash."""
    before = tombstone.offset
    rest = tombstone.length - before
    position = lowered.find(tombstone.anchor)
    while position >= 0:
        # Line breaks and emphasis make a phrase longer, so more is taken than is needed, and cut afterwards.
        phrase = plainly(lowered[position : position + 2 * rest + 40])[:rest]
        if before:
            start = max(position - 2 * before - 40, 0)
            phrase = plainly(lowered[start:position])[-before:] + phrase
        if _hash(tombstone.salt, tombstone.kind, phrase) == tombstone.hash:
            return phrase
        position = lowered.find(tombstone.anchor, position + 1)
    return ""


NOTHING_FORGOTTEN = Forgotten()


def load(path: str) -> Forgotten:
    """Read the list. Raises ``ByheartError`` if it is damaged: without it, an import would bring everything back."""
    if not os.path.lexists(path):
        return Forgotten()
    try:
        stored = json.loads(read_utf8(path, _MOST_BYTES))
        if stored["format"] != _FORMAT:
            raise ValueError("it is from a newer byheart")
        return Forgotten(Tombstone(*fields) for fields in stored["tombstones"])
    except (UnreadableFile, ValueError, TypeError, KeyError) as error:
        raise ByheartError(
            f"Can't read {path}: {error}. Restore it from a backup; if you delete it, what was forgotten is imported again."
        ) from error


def save(path: str, forgotten: Forgotten) -> None:
    write_atomic(path, json.dumps({"format": _FORMAT, "tombstones": forgotten.tombstones}), 0o600)
