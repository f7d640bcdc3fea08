"""Taking apart a line that holds several JSON records.

Two writers on one file join whole records. An agent that was killed in the middle of a record, and then resumed,
joins the start of one to the whole of the next.
"""

import json
import re
from typing import NamedTuple

_BETWEEN = " \t\r\n\0\xef\xbb\xbf"  # the last three are the bytes of a byte order mark
_GAP = re.compile(f"[{_BETWEEN}]*")
_DECODER = json.JSONDecoder(strict=False)
# In reversed JSON, a quote that doesn't end its string has a backslash after it.
_REVERSED_TOKEN = re.compile(r'"(?:[^"]++|"\\)*+"?|[{}]')
_ESCAPE = re.compile(r"(?s)\\.")
_FIRST_KEYS = re.compile(r'\{\s*"([^"\\]*)"(?:\s*:\s*(?:"[^"\\]*"|[\w.-]+)\s*,\s*"([^"\\]*)")?')


class Joined(NamedTuple):
    """The whole records in a line, before and after whatever is damaged."""

    records: list[bytes]
    has_damage: bool
    may_go_on: bool  # it could be the start of a record that is still being written


def split(line: bytes) -> Joined:
    """Find the whole records at both ends of a line that isn't one, in time that is linear in its length."""
    text = line.decode("latin-1").rstrip(_BETWEEN)  # a character for each byte
    first, rest = _leading_records(text)
    if first == [text]:  # there is nothing to take apart, and its reader has refused it
        return Joined([], has_damage=True, may_go_on=True)
    if not rest:
        return Joined(_encoded(first), has_damage=False, may_go_on=False)
    if not rest.startswith("{"):
        return Joined(_encoded(first), has_damage=True, may_go_on=True)
    cut_off, last = _trailing_records(rest)
    may_go_on = not last
    if last and _expects_a_value(cut_off):
        may_go_on = len(last) == 1
        if may_go_on and not _begins_alike(cut_off, last[0]):
            last = []  # it is a part of the record that was cut off
    return Joined(_encoded(first + last), has_damage=True, may_go_on=may_go_on)


def _encoded(records: list[str]) -> list[bytes]:
    return [record.encode("latin-1") for record in records]


def _after_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _end_of_record(text: str, start: int) -> int:
    """0 if no whole object begins at ``start``."""
    if not text.startswith("{", start):
        return 0
    try:
        return _DECODER.raw_decode(text, start)[1]
    except (ValueError, RecursionError):
        return 0


def _leading_records(text: str) -> tuple[list[str], str]:
    """The records that a text begins with, and the rest of it."""
    records = []
    start = _after_gap(text, 0)
    while end := _end_of_record(text, start):
        records.append(text[start:end])
        start = _after_gap(text, end)
    return records, text[start:]


def _trailing_records(text: str) -> tuple[str, list[str]]:
    """What comes before the records that a text ends with, and those records."""
    backwards = text[::-1]
    records = []
    taken = 0
    while end := _end_of_reversed_object(backwards, taken):
        record = backwards[taken:end][::-1]
        if '"' not in record or _end_of_record(record, 0) != len(record):
            break
        records.append(record)
        taken = _after_gap(backwards, end)
    return text[: len(text) - taken], records[::-1]


def _end_of_reversed_object(backwards: str, start: int) -> int:
    """0 if there is no closing brace at ``start``, or nothing opens it."""
    if not backwards.startswith("}", start):
        return 0
    depth = 0
    for token in _REVERSED_TOKEN.finditer(backwards, start):
        first = backwards[token.start()]
        if first == "}":
            depth += 1
        elif first == "{":
            depth -= 1
        if not depth:
            return token.end()
    return 0


def _expects_a_value(cut_off: str) -> bool:
    """Whether the start of a record ends where an object of its own could follow."""
    is_in_a_string = _ESCAPE.sub("", cut_off).count('"') % 2
    return cut_off.endswith((":", ",", "[")) and not is_in_a_string


def _begins_alike(cut_off: str, record: str) -> bool:
    """Whether a record has the keys that the other begins with, as an object inside that one seldom has."""
    found = _FIRST_KEYS.match(cut_off)
    if not found:
        return False
    keys = _DECODER.decode(record).keys()
    return all(key in keys for key in found.groups() if key is not None)
