"""Cutting a text into pieces of a few hundred characters, at its headings, paragraphs, lines and sentences."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST = 480  # characters; fewer in a script like Japanese, where each says more
_SHORT = 160  # a piece like this takes in what follows, even under a new heading
_LONGEST_CODE = 300  # of a fenced block that is kept; a longer one is the repository's to show

_BLOCK = re.compile(r"(?ms)^[ \t]*```.*?(?:^[ \t]*```[ \t]*$|\Z)|[^\n]*\S[^\n]*")
_HEADING = re.compile(r"#{1,6} +(.{1,120})|(?:\d+\. +)?\*\*([^*]{1,100})\*\*:?$")
_SENTENCE = re.compile(r"(?s).{1,300}?(?:[.!?;](?=\s)|。|\Z)|.{1,300}\s|.{1,300}")


class Piece(NamedTuple):
    start: int
    end: int
    heading: str  # the last one before it


def pieces(text: str, start: int = 0, end: int | None = None) -> Iterator[Piece]:
    """The pieces of a text, or of a part of it."""
    longest = LONGEST if len(text.encode("utf-8", "replace")) < 1.5 * len(text) else LONGEST * 2 // 3
    heading = ""
    piece: Piece | None = None
    for unit_start, unit_end in _units(text, start, len(text) if end is None else end, longest):
        found = _HEADING.match(text, unit_start, unit_end)
        if piece and (unit_end - piece.start > longest or (found and piece.end - piece.start > _SHORT)):
            yield piece
            piece = None
        if found:
            heading = found[1] or found[2]
        piece = Piece(piece.start, unit_end, piece.heading) if piece else Piece(unit_start, unit_end, heading)
    if piece:
        yield piece


def _units(text: str, start: int, end: int, longest: int) -> Iterator[tuple[int, int]]:
    """The lines and short blocks of code, and the sentences of a long line."""
    for block in _BLOCK.finditer(text, start, end):
        length = block.end() - block.start()
        if block[0].lstrip().startswith("```") and length > _LONGEST_CODE:
            yield (
                block.start(),
                max(text.rfind("\n", block.start(), block.start() + _LONGEST_CODE), block.start()),
            )
        elif length <= longest:
            yield block.span()
        else:
            yield from (sentence.span() for sentence in _SENTENCE.finditer(text, *block.span()))
