"""What each conversation shows, kept in the cache so that a refresh reads only those that have changed."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from byheart import log, second_core
from byheart.archive import caches, conversations
from byheart.archive.conversations import StoredMessage
from byheart.archive.store import Archive
from byheart.files import delete_database
from byheart.knowledge import loading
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
# One odd command mustn't stop every refresh.
_ODD_COMMAND = (ValueError, LookupError, RecursionError)

# A conversation's messages, and the folder in which it began.
_Job = tuple[Iterable[StoredMessage], str]


class Observations:
    def __init__(self, db: sqlite3.Connection, archive: Archive, locations: Locations) -> None:
        self._locations = locations
        self._db = db
        self._archive = archive
        self._boilerplate = Boilerplate(archive)

    def prepare(self, wanted: list[Conversation]) -> None:
        """Read those that have no record yet. That is quicker together than one by one in ``of``."""
        query = "SELECT conversation FROM observed WHERE conversation IN (SELECT value FROM json_each(?))"
        known = {row[0] for row in self._db.execute(query, (json.dumps([one.id for one in wanted]),))}
        unread = [one for one in wanted if one.id not in known]
        records = second_core.results(partial(_record_of, self._boilerplate), map(self._job, unread))
        for conversation, record in zip(unread, records, strict=True):
            if record:
                self._store(conversation, record)

    def of(self, conversation: Conversation) -> "Observed":
        # A refresh that finds nothing new doesn't need it.
        from byheart.lessons.observing import Observed

        query = "SELECT record FROM observed WHERE conversation = ? AND state = ?"
        for (record,) in self._db.execute(query, (conversation.id, _state_of(conversation))).fetchall():
            try:
                return Observed.from_stored(record)
            except (ValueError, TypeError, LookupError):
                break  # it is damaged
        messages = conversations.messages(self._archive, conversation.id)
        try:
            observed = _observe(self._boilerplate, (messages, conversation.first_folder))
        except _ODD_COMMAND as error:
            log.failure(self._locations, "lessons", error)
            observed = Observed([], [], {}, [])
        self._store(conversation, observed.to_stored())
        return observed

    def _job(self, conversation: Conversation) -> tuple[_Job, int]:
        messages, size = loading.load(conversations.messages(self._archive, conversation.id))
        return (messages, conversation.first_folder), size

    def _store(self, conversation: Conversation, record: str) -> None:
        row = (conversation.id, _state_of(conversation), record)
        self._db.execute("REPLACE INTO observed VALUES (?, ?, ?)", row)


def _state_of(conversation: Conversation) -> str:
    return f"{VERSION} {conversation.session_id} {conversation.started} {conversation.ended}"


def _record_of(boilerplate: Boilerplate, job: _Job) -> list[str]:
    """An empty record leaves it to ``Observations.of``, which logs the error."""
    try:
        return [_observe(boilerplate, job).to_stored()]
    except _ODD_COMMAND:
        return [""]


def _observe(boilerplate: Boilerplate, job: _Job) -> "Observed":
    from byheart.lessons.observing import observe  # a refresh that finds nothing new doesn't need it

    messages, top = job
    return observe(messages, top, partial(_own_words, boilerplate))


def _own_words(boilerplate: Boilerplate, prompt: str) -> str:
    """What the user types again and again is no boilerplate, if it is short."""
    return prompt if len(prompt) < _LONGEST_RETYPED else boilerplate.split(prompt).own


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
