"""Taking absolute paths out of text that leaves the machine. In doubt it is a path."""

import re

MARK = "[path]"
_PART = r"""[^\s"'`)]"""
_START = (
    r"(?<![\w/.:*<\]])(?:file://)?/(?!/|(?:api|v\d+)/)[\w.@-]+/"  # but for a web service's usual routes
    r"|(?<![\w/])(?:~[\w-]*|\$HOME|\$\{HOME\}|%USERPROFILE%)[\\/]"
    r"|(?<![\w/.])[A-Za-z]:[\\/](?!/)"
    r"|(?<=\w:)/[\w.@-]+/"  # host:/path
    r"|\\\\[\w.$-]+\\"
)
# A space belongs to the path if a later part has a separator too, as in "My Documents/plan".
_REST = rf"{_PART}*(?:(?<![.,;:])(?: [A-Z]\w*){{0,2}} [\w&-]+[\\/]{_PART}*)*"


def without_paths(text: str, folders: list[str]) -> str:
    """``folders`` are known ones, longest first. They may hold any character."""
    if "/" not in text and "\\" not in text:
        return text
    start = "|".join([*(re.escape(each) for each in folders if each.strip("/") and each in text), _START])
    text = re.sub(rf"""(["'`])(?:{start})[^"'`\n]*\1""", rf"\1{MARK}\1", text)
    return re.sub(rf"(?:{start}){_REST}", MARK, text)
