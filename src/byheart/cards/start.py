"""L0: choosing what a conversation is told when it starts."""

from byheart.cards import frame
from byheart.cards.card import CONVERSATION, ITEM, PLAIN, Card, Line, Part, Source
from byheart.cards.rendering import cost, render, render_line, shortened
from byheart.text.budget import clip, tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.index.reader import PinnedNote, View

_MOST_ACTIVE_PROJECTS = 15
_LEAST_WORTH_QUOTING = 16  # tokens
_PINS = Source("the pinned notes")


def room_for_rules(view: "View") -> int:
    """The rules' share of L0, in tokens."""
    return view.settings.hot_cache_tokens * 2 // 5


def start_text(view: "View", rules: str = "") -> str:
    """L0 in its frame, within the owner's budget; empty if there is nothing to say."""
    return frame.framed_if_any(start_sections(view, rules))


def start_sections(view: "View", rules: str = "") -> list[str]:
    """This folder's project, the pinned notes, the other active projects, and ``rules``."""
    room = view.settings.hot_cache_tokens - tokens(frame.framed([])) - tokens(rules) - 6
    brief = _brief_of_here(view)
    pins = view.pins()
    other_projects = _other_active_projects(view)
    cards = []
    if brief:
        # The rest always keeps a share, however much there is to say about this folder.
        kept_for_pins = min(room // 3, 150) if pins else 0
        kept_for_projects = min(room // 8, 40) if other_projects else 0
        cards.append(_this_folder(brief, room - kept_for_pins - kept_for_projects))
        room -= cost(cards[-1])
    if pins:
        kept_for_projects = min(room // 4, 50) if other_projects else 0
        cards.append(_pinned_notes(pins, room - kept_for_projects))
        room -= cost(cards[-1])
    if other_projects:
        cards.append(
            _project_names("Other active projects" if view.here else "Active projects", other_projects, room)
        )
    sections = [render(card) for card in cards if card.lines]
    if rules:
        sections.append(rules)
    return sections


def _brief_of_here(view: "View") -> Card | None:
    """In a package that has been worked on, that work takes the place of the project's latest."""
    brief = view.here.brief if view.here else None
    package = view.package_here() if brief else None
    if not (brief and package and package.observed and package.brief):
        return brief
    of_the_project = [line for line in brief.lines if line.kind not in (CONVERSATION, ITEM)]
    return Card([*of_the_project, *package.brief.lines])


def _other_active_projects(view: "View") -> list[str]:
    """Their names; one more than is shown, if there are more."""
    names: list[str] = []
    for project in view.active_projects():
        if not view.is_here(project) and project.name not in names:
            names.append(project.name)
        if len(names) > _MOST_ACTIVE_PROJECTS:
            break
    return names


def _this_folder(brief: Card, budget: int) -> Card:
    title = Line(PLAIN, frame.THIS_FOLDER, (), Source("the folder"))
    card = shortened(Card([title, *brief.lines]), budget)
    return card if len(card.lines) > 1 else Card([])


def _pinned_notes(pins: "list[PinnedNote]", budget: int) -> Card:
    title = Line(PLAIN, "Notes that the user pinned:", (), _PINS)
    room = budget - tokens(title.label) - 8
    chosen = pins
    if sum(tokens(pin.text) + 12 for pin in pins) > room:
        chosen = pins[: max(room // (2 * _LEAST_WORTH_QUOTING), 1)]
    items = []
    # Short notes first, so that a long one gets the room that they leave.
    for done, pin in enumerate(sorted(chosen, key=lambda pin: len(pin.text))):
        label = clip(pin.name, 10)
        share = room // (len(chosen) - done) - tokens(f"- {label}: ") - 3
        if share >= min(_LEAST_WORTH_QUOTING, tokens(pin.text)):
            items.append(Line(ITEM, label, [Part(quotes=[clip(pin.text, share)])], _PINS))
            room -= tokens(render_line(items[-1])) + 1
    if not items:
        return Card([])
    if len(items) < len(pins):
        items.append(Line(ITEM, f"and {len(pins) - len(items)} more", (), _PINS))
    return Card([title, *items])


def _project_names(label: str, names: list[str], budget: int) -> Card:
    for count in range(min(len(names), _MOST_ACTIVE_PROJECTS), 0, -1):
        ending = " and more." if count < len(names) else "."
        card = Card([Line(PLAIN, label, [Part(", ".join(names[:count]) + ending)], Source("the index"))])
        if cost(card) <= budget:
            return card
    return Card([])
