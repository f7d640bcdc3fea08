"""Keeping out what a conversation may have heard of an excluded folder from its parent, a sub-agent or its origin.

Each of them has a transcript of its own, and those are read in any order. So once one has touched an excluded
folder, what the others said from then on is taken out again before it is committed.
"""

import json
from collections.abc import Collection
from typing import NamedTuple

from byheart.archive import agent_files, touches
from byheart.archive.store import Archive
from byheart.ingest.gate import ImportGate
from byheart.privacy.verdicts import Session, families_of

# The archive's fact that says under which exclusions something was last taken out.
_HEARSAY = "hearsay"


class _NewMessages(NamedTuple):
    after: int
    spared: str  # ids, in JSON


def erase(archive: Archive, gate: ImportGate, after: int, spared: Collection[int]) -> None:
    """Take such messages out, among those with a later id than ``after`` that aren't ``spared``."""
    if not gate.kept_out:
        return
    new = _NewMessages(after, json.dumps(list(spared)))
    _mark_continuations(archive, gate, new)
    rows = archive.db.execute("SELECT id, agent, session_id, parent FROM conversation").fetchall()
    tops = families_of({(agent, session_id): parent for _, agent, session_id, parent in rows})
    marked: dict[Session, dict[Session, int]] = {}  # by family: since when each of its members is kept out
    for session, top in tops.items():
        mark = gate.kept_out.mark_of(*session)
        if mark:
            marked.setdefault(top, {})[session] = mark.time
    for conversation_id, agent, session_id, _ in rows:
        of_family = marked.get(tops[agent, session_id], {})
        times = [time for session, time in of_family.items() if session != (agent, session_id)]
        if times:
            _erase_since(archive, gate, conversation_id, new, min(times))


def _mark_continuations(archive: Archive, gate: ImportGate, new: _NewMessages) -> None:
    """A conversation that goes on from one that is kept out is kept out too, and may be another's origin."""
    continued = touches.continued_from(archive)
    query = "SELECT id, agent, session_id, forked_from FROM conversation ORDER BY started"
    for conversation_id, agent, session_id, forked_from in archive.db.execute(query).fetchall():
        origins = {forked_from, *continued.get(conversation_id, ())} - {session_id}
        marks = [mark for origin in origins if (mark := gate.kept_out.mark_of(agent, origin))]
        if not marks:
            continue
        earliest = min(marks)
        _erase_since(archive, gate, conversation_id, new, earliest.time)
        if not gate.kept_out.mark_of(agent, session_id):
            gate.kept_out.add(agent, session_id, earliest)


def _erase_since(
    archive: Archive, gate: ImportGate, conversation_id: int, new: _NewMessages, time: int
) -> None:
    archive.db.execute(
        "UPDATE conversation SET title = '' WHERE id = ? AND NOT title_by_user AND title != ''",
        (conversation_id,),
    )
    heard = """FROM message WHERE conversation_id = ? AND id > ? AND time >= ?
               AND id NOT IN (SELECT value FROM json_each(?))"""
    parameters = (conversation_id, new.after, time, new.spared)
    messages = archive.db.execute(f"SELECT kind, text {heard}", parameters).fetchall()
    if not messages:
        return
    for kind, text in messages:
        gate.keep_out_files_changed_by(kind, text)
    archive.db.execute(f"DELETE {heard}", parameters)
    archive.set_fact(_HEARSAY, "under", gate.exclusions_version)


def reconsider(archive: Archive, gate: ImportGate) -> None:
    """Have the transcripts read again if something was taken out under other exclusions."""
    if archive.facts(_HEARSAY).get("under", gate.exclusions_version) != gate.exclusions_version:
        agent_files.read_all_again(archive)
        archive.delete_fact(_HEARSAY, "under")
