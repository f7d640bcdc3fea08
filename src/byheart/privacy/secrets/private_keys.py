"""Private keys in PEM's armour, whole or cut short."""

import re

from byheart.privacy.secrets import shapes
from byheart.privacy.secrets.scanning import MARK, regex

_KEY_BEGIN = r"-----BEGIN[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_END = r"-----END[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_BODY = r"(?:[A-Za-z0-9+/=\s\\>→\"',]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*|-(?!----)|[.:_*#](?=\S{0,3}\s*[\w+/-]))"
_WHOLE_KEY = rf"{_KEY_BEGIN}{_KEY_BODY}*+{_KEY_END}"
_KEY_MARKER = f"{_KEY_BEGIN}|{_KEY_END}"
# The last line may be short.
_KEY_LINE = rf"""(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/=]{{1,39}}+(?=(?:\s|\\n){{1,4}}{_KEY_END})|[A-Za-z0-9+/]{{40,}}+=*)"""
_KEY_REMAINS = rf"{_KEY_BEGIN}(?:(?:\s|\\n)+[A-Za-z0-9+/=]{{16,}})*|{_KEY_END}"


def without_private_keys(text: str) -> str:
    text = regex(_WHOLE_KEY).sub(MARK, text)
    # What is left is a key that was cut short, at either end, or whose lines carry a prefix.
    if regex(_KEY_MARKER).search(text):
        text = regex(_KEY_LINE).sub(_blank_line, text)
        text = regex(_KEY_REMAINS).sub(MARK, text)
    return text


def _blank_line(line: re.Match[str]) -> str:
    """A long name, a path or a commit's hash may be in the same text."""
    if len(line[0]) < 40:
        return MARK
    is_a_hash = regex("[0-9a-f]+").fullmatch(line[0])
    return line[0] if is_a_hash or shapes.reads_as_words(line[0][:200]) else MARK
