"""L0 for an agent that can only be given one file, the same in every folder."""

import os
from itertools import islice

from byheart.cards import frame
from byheart.cards.start import hot_sections
from byheart.files import read_text, write_atomic
from byheart.index.reader import View
from byheart.locations import Locations
from byheart.rules import attaching, inforce
from byheart.rules.places import repository_at
from byheart.settings import MAX_HOT_CACHE_TOKENS
from byheart.text.budget import tokens

_MOST_PROJECTS = 30
_MOST_BRIEFS = 4
_RULE_TOKENS = 250


def write_standing_context(locations: Locations, view: View, paths: list[str]) -> None:
    """It can't know the folder, so it has the latest projects, and each one's rules under its name."""
    sections = hot_sections(view)
    rules, _ = attaching.section(list(inforce.load(locations, None).rules.values()), 0, _RULE_TOKENS)
    wanted = [rules]
    projects = [card for card in islice(view.local_cards(), _MOST_PROJECTS) if card.brief]
    for card in projects:
        if repository := repository_at(card.entity()["path"] or "", locations):
            own = [rule for rule in inforce.load(locations, repository).rules.values() if not rule.personal]
            rules, _ = attaching.section(own, 0, _RULE_TOKENS)
            wanted.append(rules and f"Only when working in {card.name}. {rules}")
    room = MAX_HOT_CACHE_TOKENS - tokens(frame.framed(sections))
    for section in filter(None, [*wanted, *(card.brief for card in projects[:_MOST_BRIEFS])]):
        if (room := room - tokens(section) - 2) > 0:
            sections.append(section)
    text = frame.framed(sections) + "\n"
    for path in paths:
        if not os.path.exists(path) or read_text(path) != text:
            write_atomic(path, text)
