"""L0 for an agent that can only be given one file, the same in every folder."""

import os
from collections.abc import Collection
from contextlib import closing
from itertools import islice

from byheart.cards import frame
from byheart.cards.start import hot_sections
from byheart.files import read_text, write_atomic
from byheart.index.reader import Index, View, connect
from byheart.locations import Locations
from byheart.pipeline.workspace import Workspace
from byheart.settings import MAX_HOT_CACHE_TOKENS
from byheart.text.budget import tokens

_MOST_PROJECTS = 30
_MOST_BRIEFS = 4
_RULE_TOKENS = 250


def write_for_agents_without_hooks(workspace: Workspace, present: Collection[str]) -> None:
    """Keep the file up to date for each agent that is ``present`` and reads one."""
    locations = workspace.locations
    paths = [agent.context_file(locations) for agent in workspace.agents if agent.id in present]
    if any(paths):
        with closing(connect(locations.index)) as db:
            _write(locations, Index(db).view(), [path for path in paths if path])


def _write(locations: Locations, view: View, paths: list[str]) -> None:
    """It can't know the folder, so it has the latest projects, and each one's rules under its name."""
    from byheart.rules import attaching, inforce
    from byheart.rules.places import repository_at

    sections = hot_sections(view)
    rules, _ = attaching.section(list(inforce.load(locations, None).rules.values()), 0, _RULE_TOKENS)
    wanted = [rules]
    projects = [card for card in islice(view.local_cards(), _MOST_PROJECTS) if card.brief]
    for card in projects:
        if repository := repository_at(card.details.path, locations):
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
