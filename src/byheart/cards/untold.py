"""Giving a conversation the facts and notes that its start had no room for, once a prompt touches them."""

from byheart.cards.card import PLAIN, Card, Line, Source
from byheart.cards.ready_lines import AGENTS, OWNERS
from byheart.cards.rendering import render
from byheart.cards.start import key_of, pin_line, standing_lines
from byheart.text.budget import ends
from byheart.text.words import terms_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.index.reader import View

_MOST_AT_ONCE = 3
_READ = 1000  # characters at each end of a prompt
_LEAST_FIT = 0.5  # a word that only two of the lines have


def touched_by(prompt: str, view: "View", agent: str, told: list[str], said: str) -> str:
    """The lines that fit the prompt best, unless they are in ``told`` or ``said``. They are added to ``told``."""
    standing = standing_lines(view, agent)
    lines = standing[OWNERS] + standing[AGENTS]
    lines += map(pin_line, view.pins())
    asked = terms_of(ends(prompt, _READ)) - terms_of(view.here.name if view.here else "")
    shared = [asked & terms_of(_words_of(line)) for line in lines]
    lines_with = {term: sum(term in terms for terms in shared) for term in asked}
    fits = [sum(1 / lines_with[term] for term in terms) for terms in shared]
    best_first = sorted(range(len(lines)), key=lambda position: -fits[position])
    fitting = [lines[position] for position in best_first if fits[position] >= _LEAST_FIT]
    new = [line for line in fitting if key_of(line) not in told and _words_of(line) not in said][
        :_MOST_AT_ONCE
    ]
    told += map(key_of, new)
    title = Line(PLAIN, "Remembered, and touched by this prompt:", (), Source("remembered facts"))
    return render(Card([title, *new])) if new else ""


def _words_of(line: Line) -> str:
    return line.parts[0].quotes[0]
