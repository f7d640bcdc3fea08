"""Telling the conversations that no person took part in. They are kept, but they aren't the user's work."""

import json
from collections.abc import Collection
from typing import NamedTuple

from byheart.archive.store import Archive
from byheart.knowledge import boilerplate
from byheart.knowledge.boilerplate import Prompt
from byheart.model import Driver

_LONG_TEMPLATE = 300  # characters


def is_from_a_template(whole: str, split: Prompt, driver: str) -> bool:
    """Whether a program wrote a prompt: it is repeated text, with at most some data filled in."""
    assigns_a_role = boilerplate.assigns_a_role(whole)
    if driver == Driver.SCRIPT and boilerplate.holds_a_patch(whole):
        return True
    if split.own and not split.frames_data:
        return False
    # Where the agent doesn't say that a program drives it, it may be a person's favourite request.
    least = boilerplate.LEAST_LENGTH if driver in (Driver.APP, Driver.SCRIPT) else _LONG_TEMPLATE
    return assigns_a_role or split.repeated >= least


class _Member(NamedTuple):
    """A conversation, or one of its sub-agents."""

    id: int
    driver: str
    made_changes: bool
    from_templates: bool  # all its prompts are
    is_routine: bool  # it is one of several headless runs that begin alike


# A conversation with its sub-agents, however deep, the conversation first.
_FAMILY = f"""
    WITH RECURSIVE family (id, agent, session_id, driver) AS (
        SELECT id, agent, session_id, driver FROM conversation WHERE id = ?
        UNION SELECT c.id, c.agent, c.session_id, c.driver FROM family f
              JOIN conversation c ON c.agent = f.agent AND c.parent = f.session_id AND c.parent != '')
    SELECT id, driver, made_changes, from_templates,
           EXISTS (SELECT 1 FROM episode WHERE opening AND opening = e.opening LIMIT 1 OFFSET {boilerplate.REPEATS - 1})
    FROM family JOIN episode e ON conversation_id = id"""
_ALIKE = """SELECT conversation_id FROM episode WHERE opening AND NOT automated AND NOT made_changes AND opening IN (
                SELECT opening FROM episode WHERE conversation_id IN (SELECT value FROM json_each(?)))"""
_TOPS = """
    WITH RECURSIVE line (id, agent, parent) AS (
        SELECT id, agent, parent FROM conversation WHERE id IN (SELECT value FROM json_each(?))
        UNION SELECT c.id, c.agent, c.parent FROM line l JOIN conversation c ON c.agent = l.agent AND c.session_id = l.parent)
    SELECT id FROM line l
    WHERE NOT EXISTS (SELECT 1 FROM conversation WHERE agent = l.agent AND session_id = l.parent)"""


def mark(archive: Archive, changed: Collection[int]) -> None:
    """Decide again for the conversations whose digests have changed, and for their relatives."""
    alike = [other for (other,) in archive.db.execute(_ALIKE, (json.dumps(list(changed)),))]
    for (top_id,) in archive.db.execute(_TOPS, (json.dumps([*changed, *alike]),)).fetchall():
        family = [_Member._make(row) for row in archive.db.execute(_FAMILY, (top_id,))]
        is_robot = bool(family) and _is_a_robots(family)
        archive.db.executemany(
            "UPDATE episode SET automated = ?1 WHERE conversation_id = ?2 AND automated != ?1",
            [(is_robot or member.driver == Driver.AGENT, member.id) for member in family],
        )


def _is_a_robots(family: list[_Member]) -> bool:
    top = family[0]
    if top.driver == Driver.AGENT:
        return True
    if top.driver == Driver.PERSON or any(member.made_changes for member in family):
        return False
    # One headless run may well be a person's question.
    return top.is_routine or top.from_templates
