"""What the finders of secrets share."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

MARK = "[redacted]"
# A quote, which may be escaped because the text is inside JSON strings.
QUOTE = r"""(?:\\{0,7}["'`])"""
# White space, which may be escaped too, or go on past the margin of a numbered listing or a diff.
GAP = r"(?:(?:\n|\\n)(?:[ ]{0,8}\d{1,6}[→\t]|\+)|(?<=\n)[ ]{0,8}\d{1,6}[→\t]|(?<=\n)\+|\s|\\[nrt]){0,80}+"

# Where a secret begins and ends.
Span = tuple[int, int]
# A word that a secret may be near, and where it begins.
Cue = tuple[str, int]

_MARGIN = r"(?m)^(?:[ ]{0,8}\d{1,6}→|[ ]{1,8}\d{1,6}\t|[ ]?\+(?!-+\+))"
# Letters that are rare in most text, the rarest first.
_ANCHORS = "kpchfg"


@cache
def regex(pattern: str) -> re.Pattern[str]:
    """Compiled on first use: a refresh that meets no secret shouldn't pay for a hundred patterns."""
    return re.compile(pattern)


class CueFinder:
    """Finds some dozens of words in a few passes over a text.

    A pattern that starts with one rare letter is searched about as quickly as a single word, and twenty times as
    quickly as a list of alternatives. So the words that share such a letter are found together, from that letter.
    """

    def __init__(self, words: Iterable[str]) -> None:
        """No word may be the beginning of another."""
        self._by_anchor: dict[str, list[str]] = {}
        self._other_words = []
        for word in sorted(set(words)):
            anchors = [letter for letter in _ANCHORS if letter in word[:-1]]
            if anchors:
                self._by_anchor.setdefault(anchors[0], []).append(word)
            else:
                self._other_words.append(word)

    def find(self, text: str) -> list[Cue]:
        cues = []
        for pattern, words in self._passes:
            found = pattern.search(text)
            while found:
                word = words[(found.lastindex or 1) - 1]
                end = found.end()
                cues.append((word, end - len(word)))
                found = pattern.search(text, end)
        for word in self._other_words:
            if word in text:
                cues += [(word, position) for position in positions(word, text)]
        return cues

    @cached_property
    def _passes(self) -> list[tuple[re.Pattern[str], list[str]]]:
        return [(_from_anchor(anchor, words), words) for anchor, words in self._by_anchor.items()]


def _from_anchor(anchor: str, words: list[str]) -> re.Pattern[str]:
    """A pattern that ends where one of the words ends. The empty group that matches tells which."""
    endings = [f"{re.escape(word.partition(anchor)[2])}(?<={re.escape(word)})()" for word in words]
    return re.compile(f"{re.escape(anchor)}(?:{'|'.join(endings)})")


def positions(literal: str, text: str) -> Iterator[int]:
    """Everywhere that ``literal`` begins."""
    position = text.find(literal)
    while position >= 0:
        yield position
        position = text.find(literal, position + 1)


def line_before(text: str, position: int, most: int) -> str:
    """At most this many characters that lead up to ``position`` on its line, which may be one inside a JSON string."""
    before = text[max(position - most, 0) : position]
    return before.rpartition("\n")[2].rpartition("\\n")[2]


def with_line_breaks(text: str) -> str:
    """With real line breaks in place of those that a JSON string has escaped, and every position kept."""
    return text.replace("\\n", "\n ")


def without_margins(text: str) -> str:
    """With spaces in place of a listing's line numbers and a diff's plus signs, so that every position is kept."""
    return regex(_MARGIN).sub(lambda margin: " " * len(margin[0]), text)


def blanked(text: str, spans: list[Span]) -> str:
    """``text`` with one mark in place of each span, or of several that overlap."""
    kept = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            kept += [text[done:start], MARK]
        done = max(done, end)
    return "".join(kept) + text[done:]
