"""L0: choosing what a conversation is told when it starts.

What the owner wrote comes first, and may take L0 past its budget unless the owner has set that. The rest shares the
budget: lessons, this branch's work, what other agents remember, the other branches, and the names of other projects.
"""

from byheart.cards import frame
from byheart.cards.card import FACT, ITEM, PLAIN, Card, Line, Part, Source
from byheart.cards.here import Here, Shown, under_headings, worth_showing
from byheart.cards.ready_lines import AGENTS, HEAD, OWNERS
from byheart.cards.rendering import cost, render, render_line, shortened
from byheart.locations import digest
from byheart.text.budget import clip, tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.cards.ready_lessons import ReadyLesson
    from byheart.index.reader import CardRow, PinnedNote, View

_MOST_ACTIVE_PROJECTS = 15
_OWNERS_FURTHER_TOKENS = 1000  # with the rules and the frame, L0 stays under ``frame.MAX_CHARACTERS``
_LEAST_WORTH_QUOTING = 16  # tokens
_PIN_TOKENS = 100  # of one that a prompt touches
_TOKENS_OF_A_COUNT = 22
_SHARE_OF_LESSONS = 0.5  # of the room, at most
_PINS = Source("the pinned notes")


def room_for_rules(view: "View") -> int:
    """The rules' share of L0, in tokens."""
    return view.settings.hot_cache_tokens * 2 // 5


def start_text(view: "View", rules: str = "", lessons: "Sequence[ReadyLesson]" = ()) -> str:
    """L0 in its frame; empty if there is nothing to say."""
    return frame.framed_if_any(Start(view, rules, lessons=lessons).sections)


class Start:
    """L0 for an agent. ``restored`` is what the conversation had before it was compacted."""

    def __init__(
        self,
        view: "View",
        rules: str = "",
        agent: str = "",
        restored: Card | None = None,
        lessons: "Sequence[ReadyLesson]" = (),
    ) -> None:
        self.lessons: list[ReadyLesson] = []  # those that there was room for
        self.told: list[str] = []  # the keys of the standing lines and pins that are in it
        self.left_out = 0  # how many aren't
        self._view = view
        self._room = view.settings.hot_cache_tokens - tokens(frame.framed([])) - 6
        self._further = 0  # for what the owner wrote
        if view.settings.is_a_hard_limit:
            self._room -= tokens(rules)
        else:
            self._further = _OWNERS_FURTHER_TOKENS
        project = view.here if view.here and view.here.has_brief else None
        pins = view.pins()
        other_projects = _other_active_projects(view)
        kept_for_projects = min(self._room // 8, 40) if other_projects else 0
        self._room -= kept_for_projects
        standing = standing_lines(view, agent)
        here = Here(view) if project else None
        package = _package_here(view) if project else None
        head = self._head(standing[HEAD], here, package) if here else []
        owners = self._fitting(
            standing[OWNERS], self._room_for_the_owner(2 if pins else 1), is_the_owners=True
        )
        pinned = self._pinned_notes(pins)
        own_past = self._taken(shortened(restored, self._room // 2)) if restored else Card([])
        work = []
        if project and here and head:
            taught = self._lessons(list(lessons))
            work = taught + self._work_and_memories(project, package, here, standing[AGENTS])
        cards = [Card(head + owners + work if head else []), own_past, pinned]
        if other_projects:
            label = "Other active projects" if view.here else "Active projects"
            cards.append(_project_names(label, other_projects, self._room + kept_for_projects))
        self.sections = [render(card) for card in cards if card.lines]
        if rules:
            self.sections.append(rules)

    def _taken(self, card: Card) -> Card:
        """The card, whose tokens are taken from the room; an empty one if there are too few."""
        if cost(card) > self._room:
            return Card([])
        self._room -= cost(card) + 1
        return card

    def _head(self, lines: list[Line], here: Here, package: "CardRow | None") -> list[Line]:
        title = Line(PLAIN, frame.THIS_FOLDER, (), Source("the folder"))
        in_package = [row.line for row in self._view.standing(package)[:1]] if package else []
        card = shortened(Card([title, *lines[:1], here.line(), *lines[1:], *in_package]), self._room)
        return list(self._taken(card).lines) if len(card.lines) > 1 else []

    def _room_for_the_owner(self, sharing: int) -> int:
        """Under a hard limit, a little is kept for this branch's work."""
        return (self._further or self._room * 3 // 4) // sharing

    def _charge_the_owner(self, used: int) -> None:
        if self._view.settings.is_a_hard_limit:
            self._room -= used
        else:
            self._further = max(self._further - used, 1)

    def _fitting(self, lines: list[Line], budget: int, *, is_the_owners: bool) -> list[Line]:
        """As many as fit, and a line that counts the others."""
        if cost(Card(lines)) > budget:
            budget -= _TOKENS_OF_A_COUNT
        kept = []
        for line in lines:
            line_cost = tokens(render_line(line)) + 1
            if line_cost <= budget:
                kept.append(line)
                budget -= line_cost
        self.told += map(key_of, kept)
        left_out = len(lines) - len(kept)
        self.left_out += left_out
        if left_out and budget >= 0:
            label = "More of the user's facts" if is_the_owners else "More notes by agents"
            count = Part(f"{left_out}, given when a prompt touches them.")
            kept.append(Line(FACT, label, [count], Source("remembered facts")))
        if is_the_owners:
            self._charge_the_owner(cost(Card(kept)))
        else:
            self._room -= cost(Card(kept))
        return kept

    def _lessons(self, lessons: "list[ReadyLesson]") -> list[Line]:
        if not lessons:
            return []
        from byheart.cards.lesson_lines import at_the_start
        from byheart.cards.start_lessons import fitting, tokens_of

        pinned = fitting([lesson for lesson in lessons if lesson.is_pinned], [], self._room_for_the_owner(1))
        self._charge_the_owner(tokens_of(pinned))
        unpinned = [lesson for lesson in lessons if not lesson.is_pinned]
        others = fitting(unpinned, pinned, int(self._room * _SHARE_OF_LESSONS))
        self.lessons = [lesson for lesson in lessons if lesson in pinned or lesson in others]
        self._room -= tokens_of(self.lessons) - tokens_of(pinned)
        return at_the_start(self.lessons)

    def _work_and_memories(
        self, project: "CardRow", package: "CardRow | None", here: Here, memories: list[Line]
    ) -> list[Line]:
        threads = self._view.threads(project)
        if package:
            in_package = self._view.threads(package)
            has_the_branch = any(one.own_branch == here.branch for one in in_package)
            of_the_branch = [one for one in threads if one.own_branch and one.own_branch == here.branch]
            threads = in_package if has_the_branch else in_package + of_the_branch
        wanted = worth_showing(threads, here, in_full=True)
        shown = _as_far_as_they_fit([], wanted[:1], self._room * 2 // 3 if memories else self._room)
        kept_for_work = cost(Card(under_headings(shown))) + min(self._room // 5, 20 * len(wanted[1:]))
        remembered = self._fitting(memories, self._room - kept_for_work, is_the_owners=False)
        shown = _as_far_as_they_fit(shown, wanted[1:], self._room - 1)
        return remembered + list(self._taken(Card(under_headings(shown))).lines)

    def _pinned_notes(self, pins: "list[PinnedNote]") -> Card:
        title = Line(PLAIN, "Notes that the user pinned:", (), _PINS)
        room = self._room_for_the_owner(1) - tokens(title.label) - 8
        chosen = pins
        if sum(tokens(pin.text) + 12 for pin in pins) > room:
            chosen = pins[: max(room // (2 * _LEAST_WORTH_QUOTING), 1)]
        items = []
        # Short notes first, so that a long one gets the room that they leave.
        for done, pin in enumerate(sorted(chosen, key=lambda pin: len(pin.text))):
            share = room // (len(chosen) - done) - tokens(f"- {clip(pin.name, 10)}: ") - 3
            if share >= min(_LEAST_WORTH_QUOTING, tokens(pin.text)):
                items.append(pin_line(pin, share))
                room -= tokens(render_line(items[-1])) + 1
                self.told.append(key_of(pin_line(pin)))
        self.left_out += len(pins) - len(items)
        if not items:
            return Card([])
        if len(items) < len(pins):
            items.append(Line(ITEM, f"and {len(pins) - len(items)} more", (), _PINS))
        card = Card([title, *items])
        self._charge_the_owner(cost(card) + 1)
        return card


def standing_lines(view: "View", agent: str) -> dict[int, list[Line]]:
    """The lines on this folder's project, by their rank. An agent has its own memory already."""
    lines: dict[int, list[Line]] = {HEAD: [], OWNERS: [], AGENTS: []}
    for row in view.standing(view.here) if view.here else []:
        if not (agent and row.agent == agent):
            lines[row.rank].append(row.line)
    return lines


def pin_line(pin: "PinnedNote", budget: int = _PIN_TOKENS) -> Line:
    return Line(ITEM, clip(pin.name, 10), [Part(quotes=[clip(pin.text, budget)])], _PINS)


def key_of(line: Line) -> str:
    """What a conversation remembers of a line that it was told."""
    return digest(render_line(line))[:8]


def _as_far_as_they_fit(shown: list[Shown], further: list[Shown], budget: int) -> list[Shown]:
    for wanted in further:
        for one in (wanted, Shown(wanted.heading, wanted.thread, in_full=False)):
            if cost(Card(under_headings([*shown, one]))) <= budget:
                shown = [*shown, one]
                break
    return shown


def _package_here(view: "View") -> "CardRow | None":
    """In a package that has been worked on, that work takes the place of the project's."""
    package = view.package_here()
    return package if package and package.observed and package.has_brief else None


def _other_active_projects(view: "View") -> list[str]:
    """Their names; one more than is shown, if there are more."""
    names: list[str] = []
    for project in view.active_projects():
        if not view.is_here(project) and project.name not in names:
            names.append(project.name)
        if len(names) > _MOST_ACTIVE_PROJECTS:
            break
    return names


def _project_names(label: str, names: list[str], budget: int) -> Card:
    for count in range(min(len(names), _MOST_ACTIVE_PROJECTS), 0, -1):
        ending = " and more." if count < len(names) else "."
        card = Card([Line(PLAIN, label, [Part(", ".join(names[:count]) + ending)], Source("the index"))])
        if cost(card) <= budget:
            return card
    return Card([])
