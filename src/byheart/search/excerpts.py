"""Showing where a text has a query's terms: the part that has most of them, and marks on the words."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from byheart.text.terms import terms

_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
# Text without spaces is looked at two characters at a time.
_WORD = rf"(?=(?P<pair>[{_UNSPACED}]{{1,2}}))|[^\W{_UNSPACED}]+(?:['’]t)?[+#]*"
_MOST_SCANNED = 30_000  # characters
_MOST_HITS = 300
_COUNTED_WIDTH = 0.7  # of an excerpt's, from its first hit


class Mark(NamedTuple):
    start: int
    end: int


class Piece(NamedTuple):
    text: str
    is_marked: bool


class Excerpt(NamedTuple):
    text: str
    marks: list[Mark]  # where the terms are in it

    def pieces(self) -> list[Piece]:
        """The text in runs, which are plain and marked by turns."""
        pieces = []
        done = 0
        for mark in self.marks:
            pieces.append(Piece(self.text[done : mark.start], is_marked=False))
            pieces.append(Piece(self.text[mark.start : mark.end], is_marked=True))
            done = mark.end
        pieces.append(Piece(self.text[done:], is_marked=False))
        return pieces

    def marked(self, before: str, after: str) -> str:
        """The text with ``before`` and ``after`` around each mark."""
        return "".join(f"{before}{text}{after}" if is_marked else text for text, is_marked in self.pieces())


class _Hit(NamedTuple):
    """A word that has one of the wanted terms."""

    start: int
    end: int
    term: str


def highlighted(text: str, wanted: Collection[str]) -> list[Piece]:
    """All of ``text`` as it is laid out, with the ``wanted`` terms marked."""
    hits = _hits(text, wanted, 0) if wanted else []
    return Excerpt(text, _marks(hits, 0)).pieces()


def best_place(text: str, wanted: Collection[str], width: int) -> int | None:
    """Where the ``width`` characters begin that have most of the ``wanted`` terms; None if the text has none."""
    hits = _hits(text, wanted, _scan_start(text, wanted))
    return _best_hit(hits, width) if hits else None


def excerpt(text: str, wanted: Collection[str], width: int) -> Excerpt:
    """The ``width`` characters of ``text`` that have most of the ``wanted`` terms, on one line."""
    line = " ".join(text.split())
    hits = _hits(line, wanted, _scan_start(line, wanted))
    start = _best_start(line, hits, width)
    end = _end(line, start, width)
    opening = "…" if start > 0 else ""
    closing = "…" if end < len(line) else ""
    shown = [hit for hit in hits if start <= hit.start and hit.end <= end]
    return Excerpt(opening + line[start:end] + closing, _marks(shown, len(opening) - start))


def _scan_start(line: str, wanted: Collection[str]) -> int:
    """Where to begin looking. In a very long text, that is some way before the first sign of the longest term."""
    if len(line) <= _MOST_SCANNED or not wanted:
        return 0
    longest = max(wanted, key=len)
    sign = line.lower().find(longest[:-1] or " ")  # a stem's last letter may not be the word's
    return max(sign - _MOST_SCANNED // 2, 0)


def _hits(text: str, wanted: Collection[str], scan_start: int) -> list[_Hit]:
    hits = []
    for word in re.finditer(_WORD, text[scan_start : scan_start + _MOST_SCANNED]):
        pair = word["pair"]
        # A pair's second character has its own turn.
        own_terms = terms(pair)[:2] if pair else terms(word[0])
        for term in own_terms:
            if term in wanted:
                start = scan_start + word.start()
                length = len(term) if pair else len(word[0])
                hits.append(_Hit(start, start + length, term))
                break
        if len(hits) == _MOST_HITS:
            break
    return hits


def _marks(hits: list[_Hit], shift: int) -> list[Mark]:
    """The hits as marks, moved by ``shift``. Those that touch are joined."""
    marks: list[Mark] = []
    for hit in hits:
        start = hit.start + shift
        if marks and start <= marks[-1].end:
            start = marks.pop().start
        marks.append(Mark(start, hit.end + shift))
    return marks


def _best_start(line: str, hits: list[_Hit], width: int) -> int:
    """A little before the best hit: at the start of a sentence if it can be, or else of a word."""
    if len(line) <= width:
        return 0
    best = _best_hit(hits, width)
    earliest = min(max(best - width // 4, 0), len(line) - width)
    sentence_end = line.rfind(". ", earliest, best)
    if sentence_end >= 0:
        return sentence_end + 2
    if earliest == 0:
        return 0
    space = line.find(" ", earliest, best)
    return space + 1 if space >= 0 else earliest


def _best_hit(hits: list[_Hit], width: int) -> int:
    """The start of the hit that the most terms follow closely. A term that the text seldom has counts more."""
    counts = Counter(hit.term for hit in hits)

    def worth(start: int) -> float:
        end = start + width * _COUNTED_WIDTH
        close = {term for hit_start, _, term in hits if start <= hit_start < end}
        # In a fixed order, or rounding would decide between hits that have the same terms.
        return sum(1 + 1 / counts[term] for term in sorted(close))

    return max((hit.start for hit in hits), key=worth, default=0)


def _end(line: str, start: int, width: int) -> int:
    """Between two words, unless that would lose more than a quarter."""
    if len(line) - start <= width:
        return len(line)
    return max(line.rfind(" ", start, start + width), start + width * 3 // 4)
