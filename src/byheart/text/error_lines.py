"""Finding the lines in which a program reports an error. A line that only has such a word is none of them."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

_LONGEST_LOOKED_AT = 300  # characters of a line
_COLOURS = r"\x1b\[[0-9;]*[mK]"
# Each error line has one of these, in lower case. They are far quicker to look for than the patterns.
_HINTS = (
    b"err|fail|fatal|panic|exception|traceback|***|not |no such|denied|exit |fault|conflict| issue|elifecycle"
).split(b"|")

# What a task runner puts before its tasks' lines: "[lint] ", "web:test: ", "db-1  | " or "#8 0.42 ".
_LEAD = r"""[ \t]*+(?:\[[\w:@/. -]{1,60}\]\ +|@?[a-z][\w/.-]{0,60}(?::[a-z][\w-]{0,30}){1,3}:\ +|[a-z][\w-]{0,40}\ +\|\ +
                     |\#\d+\ [\d.]+\ )?"""
_COUNT = r"[1-9]\d*"

# A run says that it has failed, or a compiler or the shell says what stopped it.
_FAILURE = rf"""
    (?:---\ )?FAIL(?:ED|URES?)?(?:[:!\s]|$) | \(fail\)\  | not\ ok\ \d | \S+::\S+\ (?:FAILED|ERROR)\b
  | test\ (?:result:|\S+\ \.\.\.)\ FAILED | (?:\[\w+\]\ |\*\*\ )?(?:BUILD|TEST)\ FAIL(?:ED|URE)
  | (?:Build|Compilation)\ (?i:failed) | Failed\ to\ compile | Failed!\  | .{{1,80}}\.{{3}}Failed$
  | [=\ ]*(?:(?:Tests?(?:\ Files|\ Suites|\ run)?|Summary):?\ +)?(?:\d+\ [a-z]+[,;|\ ]+){{0,4}}
        {_COUNT}\ (?:tests?\ )?(?:fail(?:ed|ing|ures?)?|errors?)(?:$|[,;:.]|\ +[(|\d]|\ in\ |\ generated)
  | Tests(?:\ run)?:\ \d+,.*(?:Failures|Errors):\ {_COUNT} | (?:\#|ℹ)\ fail\ {_COUNT}
  | Found\ {_COUNT}\ errors?\b(?!\ \(\d+\ fixed,\ 0) | {_COUNT}\ issues?:$ | ✖\ \d+\ problems?\ \({_COUNT}\ error
  | npm\ (?:ERR!|error)\  | ELIFECYCLE\b | ERR_PNPM_ | g?make(?:\[\d+\])?:\ \*\*\*(?!.*\(ignored\))
  | (?i:error):?\ .*\b(?:exited\ (?:with\ (?:code\ )?|\(){_COUNT}|(?:task|run)\ failed|failed\ with\ exit\ code)
  | error(?:\[\w+\]|\ [A-Z]+\d+): | error:\ (?:could\ not\ compile|failed\ to\ push) | exit\ status\ {_COUNT}$
  | \S+(?::\d+(?::\d+)?|\(\d+,\d+\))(?::|\ -)\ (?:fatal\ )?error\b
  | panic:\  | thread\ '.*panicked\ at | CONFLICT\ \( | Segmentation\ fault
  | (?:\S*sh|\(eval\)):.*(?:command\ not\ found|:\ not\ found$|[Pp]ermission\ denied|[Nn]o\ such\ file)
"""
# Something went wrong. A test that passes may print this too.
_ERROR = r"""
    (?:[\w.-]{1,40}:?\ )?(?:[Ee]rror|ERROR|[Ff]atal(?:\ error)?|FATAL)(?:\ \[\w+\])?:\ *\S
  | (?:E\ +)?(?:[\w$]+[.:]+){0,8}[A-Z]\w*(?:Error|Exception)(?:\ \[\w+\])?(?::\ |$)
  | Traceback\ \(most\ recent | Exception\ in\ thread | \d+:\d+\ +error\ \  | [\w./-]+:\ .*(?:No\ such\ file|Permission\ denied)
"""
# A log's line, which says nothing of how its program ended.
_LOGGED = (
    r"""[\[\d][\d:.,TZ+/\ \[\]-]{0,40}\b(?:ERROR|FATAL|CRITICAL)\b | (?:\w+\ )?(?:ERROR|FATAL|CRITICAL)\b"""
)

FAILURE, ERROR, LOGGED = range(3)  # the most telling first


class ErrorLine(NamedTuple):
    start: int
    end: int
    rank: int  # one of the three above


def without_colours(output: str) -> str:
    return re.sub(_COLOURS, "", output) if "\x1b" in output else output


def find(output: str) -> Iterator[ErrorLine]:
    """The error lines of an output that has no colours, in order."""
    for start, end in _hinted_lines(output):
        found = _pattern().match(output, start, min(end, start + _LONGEST_LOOKED_AT))
        if found:
            yield ErrorLine(start, end, (found.lastindex or 1) - 1)


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile(rf"(?x)(?:{_LEAD}({_FAILURE})|{_LEAD}({_ERROR})|{_LEAD}({_LOGGED}))")


def _hinted_lines(output: str) -> list[tuple[int, int]]:
    lowered = output.encode("ascii", "replace").lower()  # with every position kept
    lines = set()
    for hint in _HINTS:
        position = lowered.find(hint)
        while position >= 0:
            start = lowered.rfind(b"\n", 0, position) + 1
            end = lowered.find(b"\n", position)
            if end < 0:
                end = len(lowered)
            lines.add((start, end - lowered.endswith(b"\r", start, end)))
            position = lowered.find(hint, end)
    return sorted(lines)
