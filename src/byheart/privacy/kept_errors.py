"""Choosing the error lines that are kept from the middle of a long output."""

import re
from bisect import bisect
from itertools import islice

from byheart.text import error_lines
from byheart.text.error_lines import ErrorLine

MOST_CHARACTERS = 1200
_LONGEST_LINE = 240
_MOST_CONSIDERED = 500  # lines
# The lines that name the file whose text follows, as ``paths.outputs`` knows them.
_FILE_HEADING = r"(?m)^(?:==> .{1,300} <==$|(?:\+\+\+ b|--- a)/.{1,300})"
_NUMBERED = r" *\d+[:-]"
_ABOVE_NUMBERED = rf"(?m)^(?!{_NUMBERED}|--$).{{1,300}}(?=\n{_NUMBERED})"
_DETAIL = r"\n[ \t]+[^\s\d].*"  # an indented line says where, or what was expected


def has_errors(text: str) -> bool:
    return any(error_lines.find(error_lines.without_colours(text)))


def choose(redacted: str, kept_anyway: str) -> list[str]:
    """The most telling error lines that aren't in ``kept_anyway``, each once and in their order.

    One from a file comes with the heading that names it, so that it is hidden if that file is later made private.
    """
    headings = list(re.finditer(_FILE_HEADING, redacted))
    above_numbered = list(re.finditer(_ABOVE_NUMBERED, redacted))
    candidates = islice(error_lines.find(redacted), _MOST_CONSIDERED)
    chosen: dict[int, str] = {}  # by position
    seen = set()
    room = MOST_CHARACTERS
    for line in sorted(candidates, key=lambda line: line.rank):
        text = _shortened(redacted[line.start : line.end])
        if text in seen or text in kept_anyway:
            continue
        seen.add(text)
        wanted = {line.start: text} | _detail_of(redacted, line) | _last_above(headings, line)
        if re.match(_NUMBERED, text):
            wanted |= _last_above(above_numbered, line)
        size = sum(len(text) + 1 for start, text in wanted.items() if start not in chosen)
        if size <= room:
            chosen |= wanted
            room -= size
    return [chosen[start] for start in sorted(chosen)]


def _last_above(headings: list[re.Match[str]], line: ErrorLine) -> dict[int, str]:
    above = bisect(headings, line.start, key=re.Match.start)
    if not above:
        return {}
    heading = headings[above - 1]
    return {heading.start(): heading[0]}


def _detail_of(text: str, line: ErrorLine) -> dict[int, str]:
    detail = re.compile(_DETAIL).match(text, line.end)
    return {line.end + 1: _shortened(detail[0][1:])} if detail else {}


def _shortened(line: str) -> str:
    if len(line) <= _LONGEST_LINE:
        return line
    return line[:_LONGEST_LINE].rpartition(" ")[0] + " …"
