"""Taking absolute paths out of text that leaves the machine. In doubt it is a path."""

import re
from collections.abc import Callable

MARK = "[path]"
_PART = r"""[^\s"'`)]"""
_START = (
    r"(?<![\w/.:*<\]])(?:file://)?/(?!/|(?:api|v\d+)/)[\w.@-]+/"  # but for a web service's usual routes
    r"|(?<![\w/])(?:~[\w-]*|\$HOME|\$\{HOME\}|%USERPROFILE%)[\\/]"
    r"|(?<![\w/.])[A-Za-z]:[\\/](?!/)"
    r"|(?:(?<=\w:)|(?<=-[A-Za-z]))/[\w.@-]+/"  # host:/path, -I/path
    r"|\\\\[\w.$-]+\\"
)
# A space belongs to the path if a later part has a separator too, as in "My Documents/plan".
_REST = rf"{_PART}*(?:(?<![.,;:])(?: [A-Z]\w*){{0,2}} [\w&-]+[\\/]{_PART}*)*"
_REST += r"(?:(?<![.,;:])(?: [A-Z\d]\w*){0,3} [\w&-]+\.[A-Za-z]\w{1,4}\b)?"  # or it ends like a file's name


def without_paths(text: str, folders: list[str], may_stay: Callable[[str], bool]) -> str:
    """``folders`` are known ones, longest first. They may hold any character."""
    if "/" not in text and "\\" not in text:
        return text
    start = "|".join([*(re.escape(each) for each in folders if each.strip("/") and each in text), _START])

    def screened(found: re.Match[str]) -> str:
        quote = found[1] or ""
        return found[0] if may_stay(found[2] or found[0]) else f"{quote}{MARK}{quote}"

    return re.sub(rf"""(["'`])((?:{start})[^"'`\n]*)\1|(?:{start}){_REST}""", screened, text)
