"""Finding any spelling of some names in text, with no regard for whether they are meant as names."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from byheart.text.spelling import name_key, tokenize

_ASCII_TOKEN = r"[A-Z]{2,}?(?=[A-Z][a-z])|[A-Z]{2,}|[A-Z][a-z]*|[a-z]+|\d+"  # as ``tokenize`` has them
_MOST_SEARCHED_ONE_BY_ONE = 200
_SHORTEST_WITH_AN_ENDING = 5
_LONGEST_ENDING = 2


class _Run(NamedTuple):
    """The words from ``first`` to ``last``, which spell a name."""

    key: str
    first: int
    last: int


class _Occurrence(NamedTuple):
    key: str
    start: int
    end: int


class NameFinder:
    """Finds the names that have these keys."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = set(keys) - {""}
        self._has_signs = any("+" in key or "#" in key for key in self._keys)
        self._prefixes = {key[:end] for key in self._keys for end in range(1, len(key) + 1)}

    def __bool__(self) -> bool:
        return bool(self._keys)

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._keys

    def keys_in(self, text: str) -> set[str]:
        """The keys of the names that ``text`` holds."""
        return {occurrence.key for occurrence in self._find(text)}

    def replace(self, text: str, replacement: str) -> str:
        """``text`` with ``replacement`` in place of each name."""
        pieces = []
        done = 0
        for occurrence in self._find(text):
            pieces.append(text[done : occurrence.start])
            pieces.append(replacement)
            done = occurrence.end
        return "".join(pieces) + text[done:]

    def _find(self, text: str) -> Iterator[_Occurrence]:
        if not self._may_be_in(text):
            return
        tokens = tokenize(text)
        for run in self._runs([token.key for token in tokens]):
            yield _Occurrence(run.key, tokens[run.first].start, tokens[run.last].end)

    def _may_be_in(self, text: str) -> bool:
        """Whether ``text`` is worth tokenizing. This is far quicker, and most texts hold no such name."""
        if not text or not self._keys:
            return False
        if len(self._keys) <= _MOST_SEARCHED_ONE_BY_ONE:
            if self._has_signs:
                return True
            letters = name_key(text.replace("+", " ").replace("#", " "))
            return any(map(letters.__contains__, self._keys))
        if not text.isascii() or "+" in text or "#" in text:
            return True
        words = [word.lower() for word in re.findall(_ASCII_TOKEN, text)]
        return any(self._runs(words))

    def _runs(self, words: list[str]) -> Iterator[_Run]:
        """The runs of words that spell names, from the left and without overlaps."""
        prefixes = self._prefixes
        starts = [
            at for at, word in enumerate(words) if word[:_SHORTEST_WITH_AN_ENDING].rstrip("+#") in prefixes
        ]
        taken = -1
        for first in starts:
            if first <= taken:
                continue
            run = self._longest_run(words, first)
            if run:
                yield run
                taken = run.last

    def _longest_run(self, words: list[str], first: int) -> _Run | None:
        longest = None
        spelled = ""
        for last in range(first, len(words)):
            spelled += words[last]
            key = self._key_spelled(spelled, words[last])
            if key:
                longest = _Run(key, first, last)
            if spelled not in self._prefixes:
                break
        return longest

    def _key_spelled(self, spelled: str, last_word: str) -> str:
        """The key that some words spell; empty if they spell none."""
        if spelled in self._keys:
            return spelled
        if not spelled[-1].isalpha():
            without_signs = spelled.rstrip("+#")
            return without_signs if without_signs in self._keys else ""
        # A long name with an ending ("Nightjars", "в Вестнике") still gives the name away.
        longest_cut = min(_LONGEST_ENDING, len(spelled) - _SHORTEST_WITH_AN_ENDING, len(last_word) - 1)
        for cut in range(1, longest_cut + 1):
            if spelled[:-cut] in self._keys:
                return spelled[:-cut]
        return ""
