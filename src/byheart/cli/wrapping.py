"""Breaking lines between words, where a terminal would break them anywhere."""

import re

from rich.cells import cell_len

# What may be copied stays whole: code in backticks, and one of our commands that ends a line.
_WORD = r" *(?:(?:(?<=: )|(?<=  ))(?:\x1b\[[\d;]*m)?byheart .*|(?:`[^`]*`|\S)+)"
_STYLE = r"\x1b\[[\d;]*m"
# What a line's further parts are indented past: a bullet, or a label with two spaces after it.
_LEAD = r" *(?:- |[\w -]{1,12}?  +)?"


def wrapped(text: str, width: int) -> str:
    return "\n".join(_wrapped_line(line, width) for line in text.split("\n"))


def _wrapped_line(line: str, width: int) -> str:
    if _cells(line) <= width:
        return line
    lead = re.match(_LEAD, re.sub(_STYLE, "", line))
    indent = " " * min(len(lead[0]) if lead else 0, width // 3)
    rows = [""]
    for word in re.findall(_WORD, line):
        if rows[-1].strip() and _cells(rows[-1] + word) > width:
            rows.append(indent + word.lstrip(" "))
        else:
            rows[-1] += word
    return "\n".join(rows)


def _cells(text: str) -> int:
    return cell_len(re.sub(_STYLE, "", text))
