"""A stored message, as an audience may read it."""

import re

from byheart.archive.conversations import StoredMessage
from byheart.model import Kind
from byheart.recognition.screen import Screen

TOOL_KINDS = frozenset(each.value for each in (Kind.COMMAND, Kind.EDIT, Kind.TOOL))
_RUNS_US = r"(?:^|[\s;&|(/])byheart\s+[a-z-]"


def is_ours(kind: str, label: str, text: str) -> bool:
    """A call of byheart. What it gave is this memory itself, perhaps at another level, and no news."""
    if kind == Kind.COMMAND:
        return "byheart" in text and bool(re.search(_RUNS_US, text))
    return kind == Kind.TOOL and ("byheart" in label or "byheart__" in text)


def shown(message: StoredMessage, screen: Screen) -> str:
    """The words, with a call's output after them."""
    text: str = screen.mask(message.text)
    if not message.output or is_ours(message.kind, message.label, message.text):
        return text
    # A call that names something hidden has probably read from it.
    paths = re.findall(r"(?<![\w.])~?/[^\s'\";|&]+", message.text[:4000]) if any(screen.boundaries) else []
    if text != message.text or not screen.admits_folders(paths):
        return text
    return f"{text}\n{screen.mask(message.output)}"
