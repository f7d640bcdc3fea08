"""The card: what a model is told about one thing, as a record. ``rendering`` turns it into text.

An entity's card, an episode's brief and each section of L0 are all cards. The hook loads this
module when a conversation starts, so the records are plain classes.
"""

from byheart import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# The kinds of line.
HEADING = "heading"
WHAT = "what"
WHERE = "where"
FACT = "fact"
ELSEWHERE = "elsewhere"
NOTE = "note"
CONVERSATION = "conversation"
MILESTONES = "milestones"
COMMANDS = "commands"
THREAD = "thread"  # of work; like an item
ITEM = "item"  # belongs to the line above it
PLAIN = "plain"


class Source:
    """Where a line is from. The owner's page shows it beside the line."""

    def __init__(self, label: str, session_id: str = "") -> None:
        self.label = label  # a file's path, or words such as "git log"
        self.session_id = session_id  # if it is a conversation in the archive


class Part:
    """One piece of a line, rendered as: text "quote", "quote" (remark).

    Remembered words belong in ``quotes``, which a model is told to take as data.
    """

    def __init__(self, text: str = "", quotes: "Sequence[str]" = (), remark: str = "") -> None:
        self.text = text
        self.quotes = quotes
        self.remark = remark


class Line:
    """One line, rendered as: label: part, part and 2 more."""

    def __init__(self, kind: str, label: str, parts: "Sequence[Part]", source: Source, more: int = 0) -> None:
        self.kind = kind
        self.label = label
        self.parts = parts
        self.source = source
        self.more = more  # how many further parts were left out


class Card:
    def __init__(self, lines: "Sequence[Line]") -> None:
        self.lines = lines

    def has(self, *kinds: str) -> bool:
        """Whether it has a line of one of these kinds."""
        return any(line.kind in kinds for line in self.lines)

    def to_stored(self) -> list[object]:
        """The card as the index stores it, in JSON. There may be 100,000, so fields go by position."""
        stored: list[object] = []
        for line in self.lines:
            parts = [(part.text, part.quotes, part.remark) for part in line.parts]
            stored.append(
                (line.kind, line.label, parts, line.source.label, line.source.session_id, line.more)
            )
        return stored

    @classmethod
    def from_stored(cls, text: str) -> "Card":
        lines = []
        for kind, label, stored_parts, source_label, session_id, more in fastjson.loads(text):
            parts = [Part(*part) for part in stored_parts]
            lines.append(Line(kind, label, parts, Source(source_label, session_id), more))
        return cls(lines)


def side_by_side(lines: "Sequence[Line]") -> list[Line]:
    """Put the threads that have the same label, and nothing but their titles, on one line."""
    joined: list[Line] = []
    bare: dict[str, Line] = {}
    for line in lines:
        if len(line.parts) > 1:
            joined.append(line)
        elif line.label in bare:
            bare[line.label].parts = [*bare[line.label].parts, *line.parts]
        else:
            bare[line.label] = Line(line.kind, line.label, line.parts, line.source)
            joined.append(bare[line.label])
    return joined
