"""The part of a text that has most of a query's terms."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

from byheart.search.terms import terms

# Text without spaces is looked at two characters at a time.
_WORD = r"(?=([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]{1,2}))|[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]+(?:['’]t)?[+#]*"
_MOST_SCANNED = 30_000
_MOST_MARKS = 300


class Excerpt(NamedTuple):
    text: str  # on one line
    marks: list[tuple[int, int]]  # where the terms are in it

    def pieces(self) -> list[tuple[str, bool]]:
        """The text in runs, each with whether it is marked."""
        bounds = [0, *(at for mark in self.marks for at in mark), len(self.text)]
        return [(self.text[start:end], bool(at % 2)) for at, (start, end) in enumerate(pairwise(bounds))]

    def marked(self, before: str, after: str) -> str:
        return "".join(f"{before}{text}{after}" if is_marked else text for text, is_marked in self.pieces())


def highlighted(text: str, wanted: Collection[str]) -> list[tuple[str, bool]]:
    """All of ``text`` as it is laid out, like ``Excerpt.pieces``."""
    marks: list[tuple[int, int]] = []
    for first, last, _ in _found(text, wanted, 0) if wanted else ():
        marks.append((marks.pop()[0] if marks and first <= marks[-1][1] else first, last))
    return Excerpt(text, marks).pieces()


def excerpt(text: str, wanted: Collection[str], width: int) -> Excerpt:
    whole = " ".join(text.split())
    # In a very long text, begin near the first sign of the longest term.
    sign = (
        whole.lower().find(max(wanted, key=len)[:-1] or " ") if wanted and len(whole) > _MOST_SCANNED else 0
    )
    offset = max(sign - _MOST_SCANNED // 2, 0)
    found = _found(whole, wanted, offset)
    start = _window(whole, found, width) if len(whole) > width else 0
    end = (
        len(whole)
        if len(whole) - start <= width
        else max(whole.rfind(" ", start, start + width), start + width * 3 // 4)
    )
    lead = "…" if start else ""
    marks: list[tuple[int, int]] = []
    for first, last, _ in found:
        if start <= first and last <= end:
            first, last = first - start + len(lead), last - start + len(lead)  # noqa: PLW2901
            marks.append((marks.pop()[0] if marks and first <= marks[-1][1] else first, last))
    return Excerpt(lead + whole[start:end] + ("…" if end < len(whole) else ""), marks)


def _found(whole: str, wanted: Collection[str], offset: int) -> list[tuple[int, int, str]]:
    found: list[tuple[int, int, str]] = []
    for word in re.finditer(_WORD, whole[offset : offset + _MOST_SCANNED]):
        spelled = word[1] or word[0]
        if term := next((each for each in terms(spelled)[: 2 if word[1] else None] if each in wanted), ""):
            found.append(
                (offset + word.start(), offset + word.start() + len(term if word[1] else spelled), term)
            )
            if len(found) == _MOST_MARKS:
                break
    return found


def _window(text: str, found: list[tuple[int, int, str]], width: int) -> int:
    counts = Counter(term for _, _, term in found)

    def worth(start: int) -> float:
        return sum(
            1 + 1 / counts[term]
            for term in {term for first, _, term in found if start <= first < start + width * 0.7}
        )

    best = max((first for first, _, _ in found), key=worth, default=0)
    earliest = min(max(best - width // 4, 0), len(text) - width)
    sentence = text.rfind(". ", earliest, best)
    return (
        sentence + 2
        if sentence >= 0
        else max(text.find(" ", earliest, best) + 1, earliest)
        if earliest
        else 0
    )
