"""The one renderer, which turns cards into the text that a model reads.

Every string passes ``one_line`` or ``quoted`` here, so no stored text can leave its line or close our frame.
"""

from byheart.cards.card import COMMANDS, ELSEWHERE, HEADING, ITEM, MILESTONES, THREAD, Card, Line, Part
from byheart.text.budget import tokens
from byheart.text.quoting import one_line, quoted

# Their parts have commas of their own.
_SEMICOLON_KINDS = (HEADING, ELSEWHERE, MILESTONES, THREAD, COMMANDS)


def render(card: Card) -> str:
    return "\n".join([render_line(line) for line in card.lines])


def render_line(line: Line) -> str:
    separator = "; " if line.kind in _SEMICOLON_KINDS else ", "
    label = one_line(line.label)
    body = separator.join([_render_part(part) for part in line.parts])
    if line.more:
        body += f" and {line.more} more"
    if line.kind == HEADING:
        return f"## {label} ({body})" if body else f"## {label}"
    text = f"{label}: {body}" if label and body else label or body
    return f"- {text}" if line.kind in (ITEM, THREAD) else text


def _render_part(part: Part) -> str:
    pieces = []
    if part.text:
        pieces.append(one_line(part.text))
    if part.quotes:
        pieces.append(", ".join([quoted(quote) for quote in part.quotes]))
    if part.remark:
        pieces.append(f"({one_line(part.remark)})")
    return " ".join(pieces)


def cost(card: Card) -> int:
    """The card's size in tokens."""
    return tokens(render(card))


def shortened(card: Card, budget: int) -> Card:
    """Drop lines from the end until the card fits. The first line always stays."""
    while len(card.lines) > 1 and cost(card) > budget:
        card = Card(card.lines[:-1])
    return card
