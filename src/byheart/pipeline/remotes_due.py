"""Telling whether an automatic remote has anything to be sent, without making its manifests.

A remote is *settled* from when it has our manifests until something that it is sent changes.
"""

import os
from collections.abc import Collection
from typing import TYPE_CHECKING

from byheart.archive.carryover import Carryover
from byheart.errors import ByheartError
from byheart.locations import Locations
from byheart.privacy.visibility import PRIVATE
from byheart.projects.reworking import Reworked

if TYPE_CHECKING:
    from byheart.sync.remotes import Remote

SETTLED = "settled"  # the kind of the carryover's records. A whole refresh deletes them.


def automatic_remotes(locations: Locations) -> "list[Remote]":
    """Raises ``ByheartError``."""
    if not os.path.exists(locations.remotes):
        return []
    from byheart.sync import remotes

    return [remote for remote in remotes.load(locations).values() if remote.automatic]


def is_settled(carryover: Carryover, remote: "Remote") -> bool:
    return carryover.get(SETTLED, repr(remote), bool) is True


def note_parcel(carryover: Carryover, remote: "Remote") -> None:
    """Call it when the remote's manifests have been made."""
    carryover.put(SETTLED, repr(remote), False)


def settle(carryover: Carryover, remote: "Remote") -> None:
    """Call it when the remote has those manifests. It does nothing if something has changed meanwhile."""
    if carryover.has(SETTLED, repr(remote)):
        carryover.put(SETTLED, repr(remote), True)


def unsettle(carryover: Carryover, remote: "Remote") -> None:
    carryover.delete(SETTLED, repr(remote))


def note_changes(
    locations: Locations, carryover: Carryover, reworked: Reworked, written_ids: Collection[int]
) -> None:
    """Unsettle the remotes that a turn concerns. ``written_ids`` are the conversations that it has changed."""
    try:
        remotes = automatic_remotes(locations)
    except ByheartError:  # the sync tells of it
        carryover.keep_only(SETTLED)
        return
    sketches = [described.sketch for described in reworked.described]
    with_new_rows = [
        one.entity for one in sketches if one.shared() != reworked.before[one.entity.id].shared()
    ]
    worked_on = {
        verdict.entity_id
        for verdict in reworked.verdicts
        if verdict.conversation_id in written_ids and verdict.visibility != PRIVATE and not verdict.group
    }
    for remote in remotes:
        concerned = list(with_new_rows)
        if remote.conversations:
            concerned += [sketch.entity for sketch in sketches if sketch.entity.id in worked_on]
        has_stray_work = remote.conversations and remote.everything and "" in worked_on
        if has_stray_work or any(map(remote.is_sent, concerned)):
            unsettle(carryover, remote)
