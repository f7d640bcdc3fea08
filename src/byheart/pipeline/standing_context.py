"""L0 for an agent that can only be given one file, the same in every folder."""

import os
from collections.abc import Collection
from contextlib import closing
from itertools import islice

from byheart.cards import frame
from byheart.cards.rendering import render
from byheart.cards.start import Start
from byheart.files import read_bytes, write_atomic
from byheart.index.reader import CardRow, Index, View, connect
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
    """The agent can't say which folder it is in, so it gets the latest projects, and each one's rules."""
    projects = [card for card in islice(view.local_cards(), _MOST_PROJECTS) if card.brief]
    briefs = [project.brief for project in projects[:_MOST_BRIEFS]]
    wanted = _rule_sections(locations, projects) + [render(brief) for brief in briefs if brief]
    sections = Start(view).sections
    room = MAX_HOT_CACHE_TOKENS - tokens(frame.framed(sections))
    for section in wanted:
        room -= tokens(section) + 2
        if room > 0:
            sections.append(section)
    content = (frame.framed(sections) + "\n").encode()
    for path in paths:
        if not os.path.exists(path) or read_bytes(path) != content:
            write_atomic(path, content)


def _rule_sections(locations: Locations, projects: list[CardRow]) -> list[str]:
    """The personal rules, then each project's own under its name."""
    from byheart.rules import attaching, inforce  # most users have no agent that needs this file
    from byheart.rules.places import repository_at

    personal, _ = attaching.section(list(inforce.load(locations, None).rules.values()), 0, _RULE_TOKENS)
    sections = [personal] if personal else []
    for project in projects:
        repository = repository_at(project.details.path, locations)
        if not repository:
            continue
        own = [rule for rule in inforce.load(locations, repository).rules.values() if not rule.personal]
        text, _ = attaching.section(own, 0, _RULE_TOKENS)
        if text:
            sections.append(f"Only when working in {project.name}. {text}")
    return sections
