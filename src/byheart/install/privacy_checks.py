"""Doctor's account of what is restricted that the owner may not expect, and why.

Agents run doctor too, so no conversation is quoted.
"""

import os
from collections.abc import Iterator

from byheart import folders, settings
from byheart.agents.base import Check
from byheart.api.reader import Reader
from byheart.files import matching
from byheart.locations import Locations
from byheart.manage import working_folder
from byheart.model import day
from byheart.privacy.explaining import explain, explain_folder
from byheart.projects.entities import Knowledge
from byheart.projects.restrictions import HeldBack
from byheart.text.plurals import count

_SUBJECT = "Privacy"
_MOST_SHOWN = 20


def check_privacy(locations: Locations, knowledge: Knowledge) -> Iterator[Check]:
    yield from _check_globs(locations)
    here = working_folder.judge(locations, Reader(locations).held_view(None, os.getcwd()))
    if here.copy_of:
        yield Check("ok", _SUBJECT, f"this folder {explain_folder(here.touch.path, here)}")
    for folder, finding in knowledge.spread[:_MOST_SHOWN]:
        yield Check("ok", _SUBJECT, f"the project in {folder} {explain_folder(folder, finding)}")
    yield from _check_conversations(knowledge.held_back)


def _check_globs(locations: Locations) -> Iterator[Check]:
    """A slip in a folder's name protects nothing."""
    for pattern in settings.load(locations, cached=True).boundaries().globs():
        top = folders.top_of(pattern)
        if "**" in top or not os.path.isabs(top) or not folders.answers(top):
            continue
        if os.path.lexists(top) or any(matching(top)):
            continue
        remedy = "Check its spelling. Keep it if the folder was deleted, or is on a disk that is away."
        yield Check("warning", _SUBJECT, f"config.toml restricts {pattern}, but nothing is there", remedy)


def _check_conversations(held_back: list[HeldBack]) -> Iterator[Check]:
    for conversation, project, ruling in held_back[:_MOST_SHOWN]:
        which = f"the {conversation.agent} conversation {conversation.session_id}"
        if project:
            which += f" in {project}"
        if conversation.ended > 1:
            which += f" of {day(conversation.ended)}"
        yield Check("ok", _SUBJECT, f"{which} {explain(ruling)}")
    more = len(held_back) - _MOST_SHOWN
    if more > 0:
        yield Check("ok", _SUBJECT, f"{count(more, 'older conversation')} held back for such reasons")
