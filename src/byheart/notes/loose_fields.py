"""All that looks like a field in a note, wherever it stands and in whichever syntax.

Nothing here is taken as the note's meaning. It is for noticing what the writer tried to say.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple
from unicodedata import normalize

from byheart.text import front_matter

_LONGEST_LINE = 2000
_INVISIBLE = "[\u00ad\u200b-\u200f\u2060\ufeff]"
_RULE = r"[-+;=*_–—]{2,}|—"  # that may be meant to fence front matter
_CODE_FENCE = r"(?:```|~~~)[^`]*"
_HASHTAGS = r"(?:#[\w/-]+[\s,]*)+"
_DECORATION = " \t>*+-–—•#|{}<!%/;,_`"
_WORD_OR_FEW = r"[^\W\d_][\w.-]{0,30}+(?: [\w-]{1,20}+){0,2}+"
_FIELD = rf"""[\["'“]?({_WORD_OR_FEW})["'”*`]*+\s*+(?:::?|=>?|->|[|;]|[-–—](?=\s))[\s*`]*+(.*)"""
# Where one field ends and the next begins, on a line that has several.
_BETWEEN_FIELDS = r"""(?:[,;|·{]\s*+|(?<=[^\s:=,])\s++)(?=["'*]*+\w++["'*]*+\s*+[:=])"""
# A line that is all about the note itself, such as "This note is private." or "Confidential: do not share".
_STATEMENT = (
    r"(?i)(?:(?:this(?: note| file| page)? is|keep(?: this)?(?: note)?) )?(private|confidential)"
    r"(?:\W+(?:do not|don['’]t|never) share)?[.!]*"
)
_TITLE_LABEL = r"\s(?:\((\w+)\)|\[(\w+)\]|#(\w+)|[-–—] (\w+))$|^(?:\((\w+)\)|\[(\w+)\]|(\w+):)\s"


class Place(Enum):
    HEADER = auto()  # the front matter that byheart reads
    STRAY_HEADER = auto()  # fenced like front matter, or in code that opens the note
    BODY = auto()
    CODE = auto()


class LooseField(NamedTuple):
    line: int
    place: Place
    block: int  # the same for fields that have no prose between them
    key: str  # as it was written; empty for a word that stands alone
    value: str
    is_item: bool = False  # of a list below the key


class _Line(NamedTuple):
    number: int
    text: str
    place: Place
    stands_apart: bool  # it doesn't continue a paragraph


def scan(text: str) -> list[LooseField]:
    """Return the note's fields in order."""
    document = front_matter.split(text, unclosed=True)
    lines = list(_lines(text, document))
    header = [line for line in lines if line.place is Place.HEADER]
    found = list(_fields(header, block=0))
    body = [line for line in lines if line.place is not Place.HEADER]
    for number, block in enumerate(_blocks(body), 1):
        if _is_fenced(block, opens_the_body=number == 1):
            found += _fields([line._replace(place=Place.STRAY_HEADER) for line in block], number)
        else:
            found += _fields(block, number)
    return found


def _lines(text: str, document: front_matter.Document) -> Iterator[_Line]:
    header_starts = document.opening.count("\n")
    header_ends = header_starts + len(document.header.splitlines())
    body_starts = header_ends + bool(document.closing)
    in_code = False
    previous = ""
    for index, source in enumerate(text.split("\n")):
        line = re.sub(_INVISIBLE, "", normalize("NFKC", source[:_LONGEST_LINE])).strip()
        if header_starts <= index < header_ends:
            yield _Line(index + 1, line, Place.HEADER, stands_apart=not source.startswith((" ", "\t")))
        elif index >= body_starts:
            in_code ^= bool(re.fullmatch(_CODE_FENCE, line))
            stands_apart = not any(map(str.isalnum, previous)) or previous.startswith("#")
            yield _Line(index + 1, line, Place.CODE if in_code else Place.BODY, stands_apart)
            previous = line


def _blocks(lines: list[_Line]) -> Iterator[list[_Line]]:
    """Split the lines at each one of prose, which is left out."""
    block: list[_Line] = []
    for line in lines:
        content = line.text.strip(_DECORATION)
        is_prose = len(content.split()) > 2 and not (re.fullmatch(_FIELD, content) or _statement(line))
        if is_prose and line.place is not Place.CODE and not line.text.startswith("#"):
            yield block
            block = []
        else:
            block.append(line)
    yield block


def _is_fenced(block: list[_Line], *, opens_the_body: bool) -> bool:
    rules = sum(bool(re.fullmatch(_RULE, line.text)) for line in block)
    if not opens_the_body:
        return rules >= 2
    return rules > 0 or any(line.place is Place.CODE or line.text.startswith("{") for line in block)


def _fields(lines: list[_Line], block: int) -> Iterator[LooseField]:
    open_key = ""  # whose value is on the lines below
    for line in lines:
        content = line.text.strip(_DECORATION)
        label = _title_label(line)
        if label:
            yield LooseField(line.number, line.place, block, "", label)
        if re.fullmatch(_HASHTAGS, line.text):
            if line.place in (Place.BODY, Place.STRAY_HEADER):
                yield LooseField(line.number, line.place, block, "tags", line.text)
        elif not content or (line.text.startswith("#") and line.place is Place.HEADER):
            continue
        elif statement := _statement(line):
            yield LooseField(line.number, line.place, block, "", statement)
        elif re.fullmatch(_FIELD, content):
            for key, value in _pairs(content):
                yield LooseField(line.number, line.place, block, key, value)
                is_open = not value or (value.startswith("[") and "]" not in value)
                open_key = key if is_open else ""
        elif open_key:
            yield LooseField(line.number, line.place, block, open_key, content, is_item=True)
        else:
            yield from _without_a_colon(line, content, block)


def _statement(line: _Line) -> str:
    """The level in a line of several words that says nothing else; "" in any other line."""
    content = line.text.strip(_DECORATION)
    found = re.fullmatch(_STATEMENT, content)
    return found[1] if found and " " in content and line.stands_apart else ""


def _title_label(line: _Line) -> str:
    """The word that is set apart at either end of the title, as in "# Heron (draft)"; "" if there is none."""
    if line.place is Place.HEADER or not line.text.startswith("# "):
        return ""
    found = re.search(_TITLE_LABEL, line.text[2:])
    return found[found.lastindex or 0] if found else ""


def _pairs(content: str) -> Iterator[tuple[str, str]]:
    whole = re.fullmatch(_FIELD, content)
    if whole:
        yield whole[1].strip("_"), re.split(_BETWEEN_FIELDS, whole[2])[0].strip(" *_`")
        for piece in re.split(_BETWEEN_FIELDS, whole[2])[1:]:
            further = re.fullmatch(_FIELD, piece.strip(_DECORATION))
            if further:
                yield further[1], further[2]


def _without_a_colon(line: _Line, content: str, block: int) -> Iterator[LooseField]:
    """Yield a word that stands alone, or a key and a value without a colon."""
    if line.text.startswith("#"):
        return
    words = content.split()
    is_list_item = line.text.startswith(("- ", "* ", "+ "))
    if len(words) == 1 and (line.stands_apart or line.place is Place.STRAY_HEADER) and not is_list_item:
        yield LooseField(line.number, line.place, block, "", content)
    elif len(words) == 2 and line.place in (Place.HEADER, Place.STRAY_HEADER):
        yield LooseField(line.number, line.place, block, f"{words[0]} ", words[1])
