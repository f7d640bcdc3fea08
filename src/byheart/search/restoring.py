"""What a conversation is told of itself after it was compacted."""

import sqlite3

from byheart.archive import store
from byheart.cards.briefs import restored_brief
from byheart.cards.card import Card
from byheart.errors import ByheartError
from byheart.index.reader import View
from byheart.knowledge.filler import without_filler
from byheart.locations import Locations
from byheart.search.history import History


def restored(locations: Locations, view: View, session_id: str) -> Card | None:
    """Its goal, its files and the commands that worked; None if the archive doesn't have them yet, or is busy."""
    try:
        with store.open_nonblocking(locations) as archive:
            episode = History(view, archive, unasked=True).episode_of_session(session_id)
    except (ByheartError, sqlite3.Error, OSError):
        return None
    return restored_brief(without_filler(episode, has_thread=False)) if episode and episode.request else None
