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

# A word can be told from ordinary ones if it is rarer than this, and has this many characters.
RARE_ZIPF = 3  # once in a million words
SHORTEST_DISTINCTIVE = 4

_BUCKETS = 1 << 15
_ZIPF_STEPS = (1.5, 2.5, 3.0, 3.5, 4.0, 4.5, 5.0, 6.0)
_ZIPF_BITS = 7  # of a value; the flags above have the others
_OFFSET_SIZE = 4
_FINGERPRINT_SIZE = 2
_ENTRY_SIZE = 3
_REMEMBERED = 50_000


class Word:
    """What the table says of a word or a phrase.

    ``zipf`` is the base-10 logarithm of its uses in a billion words, rounded down; 0 if it is unknown.
    """

    __slots__ = ("capitalised", "dictionary", "english", "foreign", "technical", "zipf")

    def __init__(self, value: int) -> None:
        self.zipf = _ZIPF_STEPS[value & _ZIPF_BITS] if value else 0.0
        self.english = bool(value & ENGLISH)
        self.dictionary = bool(value & DICTIONARY)
        self.technical = bool(value & TECHNICAL)
        self.capitalised = bool(value & CAPITALISED)
        self.foreign = bool(value & FOREIGN)


def _place(key: str) -> tuple[int, bytes]:
    """A key's bucket, and the fingerprint that tells it from the others there."""
    hashed = bytes.fromhex(digest(key))
    return int.from_bytes(hashed[:2]) % _BUCKETS, hashed[2 : 2 + _FINGERPRINT_SIZE]


class _Table(dict[str, Word]):
    """Reads each word from the file when it is first asked for."""

    _whole_file = b""

    def __missing__(self, key: str) -> Word:
        if len(self) > _REMEMBERED:
            self.clear()
        word = Word(self._value_of(key))
        self[key] = word
        return word

    def _value_of(self, key: str) -> int:
        bucket, fingerprint = _place(key)
        entries = self._entries_of(bucket)
        at = entries.find(fingerprint)
        while at > 0 and at % _ENTRY_SIZE:  # the same bytes, but not at the start of an entry
            at = entries.find(fingerprint, at + 1)
        return entries[at + _FINGERPRINT_SIZE] if at >= 0 else 0

    def _entries_of(self, bucket: int) -> bytes:
        in_directory = _OFFSET_SIZE * bucket
        if not hasattr(os, "pread"):  # Windows, where seeking would need a lock
            if not self._whole_file:
                with open(TABLE, "rb") as file:
                    self._whole_file = file.read()
            start, end = _span(self._whole_file[in_directory : in_directory + 2 * _OFFSET_SIZE])
            return self._whole_file[start:end]
        # Not kept open: a detached process closes all descriptors, and another file would get this one's number.
        descriptor = os.open(TABLE, os.O_RDONLY)
        try:
            start, end = _span(os.pread(descriptor, 2 * _OFFSET_SIZE, in_directory))
            return os.pread(descriptor, end - start, start)
        finally:
            os.close(descriptor)


def _span(offsets: bytes) -> tuple[int, int]:
    """Where a bucket's entries begin and end, from its offset and the next one's."""
    return int.from_bytes(offsets[:_OFFSET_SIZE]), int.from_bytes(offsets[_OFFSET_SIZE:])


# By a word's key, or by the keys of a phrase's words with a space between them.
WORDS = _Table()


def encode(entries: dict[str, tuple[float, int]]) -> bytes:
    """Make the table's file from each word's Zipf value and flags."""
    buckets: list[dict[bytes, int]] = [{} for _ in range(_BUCKETS)]
    # Of two that share a hash, the more common one stays.
    for key in sorted(entries, key=lambda key: (entries[key], key)):
        zipf, flags = entries[key]
        bucket, fingerprint = _place(key)
        steps_reached = sum(zipf >= step for step in _ZIPF_STEPS[1:])
        buckets[bucket][fingerprint] = flags | steps_reached
    directory_size = _OFFSET_SIZE * (_BUCKETS + 1)
    directory = bytearray(directory_size.to_bytes(_OFFSET_SIZE))
    body = bytearray()
    for values in buckets:
        for fingerprint in sorted(values):
            body += fingerprint
            body.append(values[fingerprint])
        directory += (directory_size + len(body)).to_bytes(_OFFSET_SIZE)
    return bytes(directory + body)
