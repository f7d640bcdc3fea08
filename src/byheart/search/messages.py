"""A stored message, as an audience may read it."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from byheart.archive.conversations import StoredMessage
from byheart.model import Kind
from byheart.privacy.filter import PrivacyFilter

TOOL_KINDS = frozenset(each.value for each in (Kind.COMMAND, Kind.EDIT, Kind.TOOL))
# They hold what is private too.
_OUR_FILES = r"\.byheart/(?!rules|domains)|\$\{?BYHEART_|\.l5\.ya?ml|agent-library"
_RUNS_US = r"(?:^|[\s;&|(/])byheart\s+[a-z-]"


def is_ours(kind: str, label: str, text: str) -> bool:
    """A call of byheart. What it gave is this memory itself, perhaps at another level, and no news."""
    if kind == Kind.COMMAND:
        return "byheart" in text and bool(re.search(_RUNS_US, text))
    return kind == Kind.TOOL and ("byheart" in label or "byheart__" in text or text.startswith("byheart "))


def shown(message: StoredMessage, privacy: PrivacyFilter, places: Callable[[], list[str]]) -> str:
    """The words, with a call's output after them. ``places`` gives the folders that its conversation was in."""
    text: str = privacy.mask(message.text)
    if not message.output or is_ours(message.kind, message.label, message.text):
        return text
    # A call that names something hidden has probably read from it.
    if text != message.text or re.search(_OUR_FILES, message.text[:4000]):
        return text
    if privacy.boundaries.restricts_anything() and not all(
        privacy.admits_folders(*each) for each in _paths(message, places())
    ):
        return text
    return f"{text}\n{privacy.mask(message.output)}"


def _paths(message: StoredMessage, places: list[str]) -> Iterator[tuple[list[str], str]]:
    """What may be paths in a call or begin the lines of its output, with each folder that they may be relative to."""
    line = re.sub(r"\$HOME\b|\$\{HOME\}", "~", message.text[:4000].replace('"/', "/"))
    words = re.findall(r"[^\s'\";|&<>()=,]+", line)
    listed = re.findall(r"(?m)^[^\s:]*/", message.output[:8000])
    named = list(dict.fromkeys([*sorted(words, key=lambda word: "/" not in word)[:40], *listed]))[:80]
    moves = [after for word, after in pairwise(words) if word in ("cd", "-C")][:3]
    for place in places[:3] or [""]:
        yield named + [f"{move}/{each}" for move in moves for each in named], place
