"""What is said to the model: L0 when a conversation starts, and cards with the prompt that names them."""

from byheart.cards import frame
from byheart.text.budget import clip, tokens
from byheart.text.quoting import one_line, quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.index.reader import View
    from byheart.recognition.matcher import Match

# For all the cards that one prompt brings.
PROMPT_TOKENS = 1500
_ACTIVE_PROJECTS = 15
_NAMED_OVERFLOW = 10
_LEAST_WORTH_QUOTING = 16


def room_for_rules(view: "View") -> int:
    """Their share of L0."""
    budget: int = view.settings.hot_cache_tokens
    return budget * 2 // 5


def hot_cache(view: "View", rules: str = "") -> str:
    """L0, within the owner's budget; empty if there is nothing to say."""
    sections = hot_sections(view, rules)
    return frame.framed(sections) if sections else ""


def hot_sections(view: "View", rules: str = "") -> list[str]:
    room = view.settings.hot_cache_tokens - tokens(frame.framed([])) - tokens(rules) - 6
    others = []
    for card in view.active_projects():
        if not (view.here and card.id == view.here.id) and card.name not in others:
            others.append(card.name)
        if len(others) > _ACTIVE_PROJECTS:
            break
    pins = [(pin.text, pin.name) for pin in view.pins()]
    sections = []
    if view.here and view.here.brief:
        # The rest always keeps a share, however much there is to say about this folder.
        share = room - (min(room // 3, 150) if pins else 0) - (min(room // 8, 40) if others else 0)
        sections.append(_leading_lines([frame.THIS_FOLDER, *view.here.brief.split("\n")], share))
        room -= tokens(sections[-1])
    if pins:
        sections.append(_pinned(pins, room - (min(room // 4, 50) if others else 0)))
        room -= tokens(sections[-1])
    if others:
        sections.append(
            _listed("Other active projects: " if view.here else "Active projects: ", others, room)
        )
    sections.append(rules)
    return [section for section in sections if section]


def _leading_lines(lines: list[str], budget: int) -> str:
    while len(lines) > 1 and tokens("\n".join(lines)) > budget:
        lines = lines[:-1]
    return "\n".join(lines) if len(lines) > 1 else ""


def _pinned(pins: list[tuple[str, str]], budget: int) -> str:
    lines = ["Notes that the user pinned:"]
    room = budget - tokens(lines[0]) - 8
    shown = (
        pins[: max(room // (2 * _LEAST_WORTH_QUOTING), 1)]
        if sum(tokens(text) + 12 for text, _ in pins) > room
        else pins
    )
    # Short notes first, so that a long one gets the room that they leave.
    for done, (text, name) in enumerate(sorted(shown, key=lambda pin: len(pin[0]))):
        label = f"- {one_line(clip(name, 10))}: "
        share = room // (len(shown) - done) - tokens(label) - 3
        if share >= min(_LEAST_WORTH_QUOTING, tokens(text)):
            lines.append(label + quoted(clip(text, share)))
            room -= tokens(lines[-1]) + 1
    left_out = len(pins) - (len(lines) - 1)
    return "\n".join([*lines, *([f"- and {left_out} more"] if left_out else [])]) if len(lines) > 1 else ""


def _listed(label: str, names: list[str], budget: int) -> str:
    for count in range(min(len(names), _ACTIVE_PROJECTS), 0, -1):
        line = label + ", ".join(names[:count]) + (" and more." if count < len(names) else ".")
        if tokens(line) <= budget:
            return line
    return ""


def with_cards(matches: "list[Match]") -> "tuple[str, list[Match]]":
    sections, shown = card_sections(matches)
    return (frame.framed(sections) if sections else ""), shown


def card_sections(matches: "list[Match]") -> "tuple[list[str], list[Match]]":
    """The matches' cards, most important first, and the matches whose cards fit. The rest are counted."""
    sections: list[str] = []
    room = PROMPT_TOKENS
    for each in matches:
        section = _caveat(each, matches) + each.card.text
        room -= tokens(section)
        if room < 0 and sections:
            break
        sections.append(section)
    shown, rest = matches[: len(sections)], [each.card for each in matches[len(sections) :]]
    if rest:
        names = clip(", ".join(card.name for card in rest[:_NAMED_OVERFLOW]), 100)
        sections.append(
            f"{len(rest)} more recognised, without room for their cards: {names}{', …' if rest[_NAMED_OVERFLOW:] else '.'}"
        )
    return sections, shown


def _caveat(match: "Match", matches: "list[Match]") -> str:
    if match.guess:
        return "A guess from the user's description; say that it is one:\n"
    if match.formerly:
        return f"{quoted(match.formerly)} has been succeeded by:\n"
    namesakes = [each for each in matches[:20] if each.card.name.lower() == match.card.name.lower()]
    return f"One of {len(namesakes)} with this name:\n" if namesakes[1:] else ""
