"""What each conversation shows, kept in the cache so that a refresh reads only those that have changed."""

import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from byheart import log
from byheart.archive import caches, conversations
from byheart.archive.store import Archive
from byheart.files import delete_database
from byheart.knowledge.boilerplate import Boilerplate
from byheart.locations import Locations
from byheart.model import Conversation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.lessons.observing import Observed

# Raise this when lessons would come out differently from the same messages.
VERSION = 1

_LONGEST_RETYPED = 200  # characters
_SCHEMA = (
    "CREATE TABLE observed (conversation INTEGER PRIMARY KEY, state TEXT NOT NULL, record TEXT NOT NULL);"
)


class Observations:
    def __init__(self, db: sqlite3.Connection, archive: Archive, locations: Locations) -> None:
        self._locations = locations
        self._db = db
        self._archive = archive
        self._boilerplate = Boilerplate(archive)

    def of(self, conversation: Conversation) -> "Observed":
        # A refresh that finds nothing new doesn't need it.
        from byheart.lessons.observing import Observed, observe

        state = f"{VERSION} {conversation.session_id} {conversation.started} {conversation.ended}"
        query = "SELECT record FROM observed WHERE conversation = ? AND state = ?"
        for (record,) in self._db.execute(query, (conversation.id, state)).fetchall():
            try:
                return Observed.from_stored(record)
            except (ValueError, TypeError, LookupError):
                break  # it is damaged
        top = conversation.first_folder
        try:
            observed = observe(conversations.messages(self._archive, conversation.id), top, self._own_words)
        except (ValueError, LookupError, RecursionError) as error:
            # One odd command mustn't stop every refresh.
            log.failure(self._locations, "lessons", error)
            observed = Observed([], [], {}, [])
        self._db.execute(
            "REPLACE INTO observed VALUES (?, ?, ?)", (conversation.id, state, observed.to_stored())
        )
        return observed

    def _own_words(self, prompt: str) -> str:
        """What the user types again and again is no boilerplate, if it is short."""
        return prompt if len(prompt) < _LONGEST_RETYPED else self._boilerplate.split(prompt).own


@contextmanager
def updating(locations: Locations, archive: Archive, changed_ids: Collection[int]) -> Iterator[Observations]:
    """Open the store, without what it had of the conversations that have changed. The caller holds the write lock."""
    if not _is_sound(locations):
        delete_database(locations.observed)
    with caches.writing(locations, locations.observed, _SCHEMA) as db:
        if changed_ids:
            db.execute("PRAGMA secure_delete = ON")
            query = "DELETE FROM observed WHERE conversation IN (SELECT value FROM json_each(?))"
            db.execute(query, (json.dumps(list(changed_ids)),))
            db.commit()
        try:
            yield Observations(db, archive, locations)
        except sqlite3.DatabaseError:
            delete_database(locations.observed)  # in case the damage is here
            raise


def _is_sound(locations: Locations) -> bool:
    try:
        with caches.writing(locations, locations.observed, _SCHEMA) as db:
            db.execute("SELECT max(conversation) FROM observed").fetchall()
    except sqlite3.DatabaseError:
        return False
    return True
