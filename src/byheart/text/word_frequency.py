"""How common a word or phrase is, from a table that ``scripts/word_table.py`` generates.

The table is a hash file, so a look-up reads a few bytes of it and nothing has to be loaded. It has
a directory of bucket offsets, then three bytes for each entry: two of its hash, and its value.
About one made-up word in 4,000 is taken for a real one.
"""

import os

from byheart.locations import digest

TABLE = os.path.join(os.path.dirname(__file__), "words.bin")

ENGLISH = 8  # a word, a well-known name or a phrase of English
DICTIONARY = 16  # an English word that is written in lower case
TECHNICAL = 32  # usual in writing about software
CAPITALISED = 64  # and there it has a capital anyway: "API", "Python"
FOREIGN = 128  # far more common in another language

_BUCKETS = 1 << 15
_ZIPF_STEPS = (1.5, 2.5, 3.0, 3.5, 4.0, 4.5, 5.0, 6.0)
_REMEMBERED = 50_000


class Word:
    """``zipf`` is the base-10 logarithm of its uses in a billion words, rounded down; 0 if it is unknown."""

    __slots__ = ("capitalised", "dictionary", "english", "foreign", "technical", "zipf")

    def __init__(self, value: int) -> None:
        self.zipf = _ZIPF_STEPS[value & 7] if value else 0.0
        self.english = bool(value & ENGLISH)
        self.dictionary = bool(value & DICTIONARY)
        self.technical = bool(value & TECHNICAL)
        self.capitalised = bool(value & CAPITALISED)
        self.foreign = bool(value & FOREIGN)


def _place(key: str) -> tuple[int, bytes]:
    hashed = bytes.fromhex(digest(key))
    return int.from_bytes(hashed[:2]) % _BUCKETS, hashed[2:4]


class _Table(dict[str, Word]):
    _descriptor = -1
    _whole = b""

    def __missing__(self, key: str) -> Word:
        bucket, fingerprint = _place(key)
        bounds = self._read(4 * bucket, 8)
        start, end = int.from_bytes(bounds[:4]), int.from_bytes(bounds[4:])
        held = self._read(start, end - start)
        at = held.find(fingerprint)
        while at > 0 and at % 3:
            at = held.find(fingerprint, at + 1)
        if len(self) > _REMEMBERED:
            self.clear()
        word = self[key] = Word(held[at + 2] if at >= 0 else 0)
        return word

    def _read(self, offset: int, length: int) -> bytes:
        if not hasattr(os, "pread"):  # Windows, where seeking would need a lock
            if not self._whole:
                with open(TABLE, "rb") as file:
                    self._whole = file.read()
            return self._whole[offset : offset + length]
        if self._descriptor < 0:
            self._descriptor = os.open(TABLE, os.O_RDONLY)
        return os.pread(self._descriptor, length, offset)


# By a word's key, or by the keys of a phrase's words with a space between them.
WORDS = _Table()


def encode(entries: dict[str, tuple[float, int]]) -> bytes:
    """The table for words with their Zipf values and flags."""
    buckets: list[dict[bytes, int]] = [{} for _ in range(_BUCKETS)]
    # Of two that share a hash, the more common one stays.
    for key, (zipf, flags) in sorted(entries.items(), key=lambda entry: (entry[1], entry[0])):
        bucket, fingerprint = _place(key)
        buckets[bucket][fingerprint] = flags | sum(zipf >= step for step in _ZIPF_STEPS[1:])
    offsets = [4 * (_BUCKETS + 1)]
    for held in buckets:
        offsets.append(offsets[-1] + 3 * len(held))
    return b"".join(offset.to_bytes(4) for offset in offsets) + b"".join(
        fingerprint + bytes([value]) for held in buckets for fingerprint, value in sorted(held.items())
    )
