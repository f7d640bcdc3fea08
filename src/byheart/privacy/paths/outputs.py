"""Finding the files whose text an output shows. Those that it only lists, as ls and find do, are left out."""

import re

from byheart.privacy.paths.written import MOST_CHARACTERS, WrittenPath

_COLOURS = re.compile(r"\x1b\[[0-9;]*[mK]")
_NAME = r"((?:[A-Za-z]:)?[^\s:][^:\n]{0,300})"
_SOURCE_LINES = (
    r"\{\"type\": ?\"(?:match|context)\".{0,30}?\"text\": ?\"([^\"\n]{1,300})\"",  # rg --json
    r"==> (.{1,300}) <==$",  # head and tail
    r"(?:\+\+\+ b|--- a)/([^\t\n]{1,300})",  # a diff
    # The name on a line of its own, above numbered lines. Agents' own search tools print that.
    rf"(?:File: )?{_NAME}:?\n *(?:\d+[:-]|L\d+[:-]|Line \d+:|│)",
    rf"{_NAME}:(?!\d+$| +(?:directory|ASCII|Unicode|UTF-8|empty)\b)[^\n]",  # grep, but not grep -c or file
    r"([^\s:]{1,300}?\.\w+)-\d+-",  # the lines around grep's
)
_SOURCE_OF_TEXT = re.compile(f"(?m)^(?:{'|'.join(_SOURCE_LINES)})")


def sources_of(output: str) -> list[WrittenPath]:
    text = _COLOURS.sub("", output[:MOST_CHARACTERS])
    names = dict.fromkeys("".join(groups) for groups in _SOURCE_OF_TEXT.findall(text))
    paths = [name.replace("\\", "/") for name in names]
    return [WrittenPath(path) for path in paths if "/" in path or ("." in path and " " not in path)]
