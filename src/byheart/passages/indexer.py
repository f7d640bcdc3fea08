"""Bringing the index of passages up to date. The caller holds the write lock."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple
from zlib import crc32

from byheart import second_core
from byheart.archive import caches, conversations
from byheart.archive.conversations import is_among
from byheart.archive.store import Archive
from byheart.files import delete_database
from byheart.knowledge import loading
from byheart.knowledge.boilerplate import Boilerplate
from byheart.locations import Locations, digest
from byheart.model import Document, Verdict
from byheart.passages import drafting, kinds
from byheart.passages.drafting import Draft, DraftedTurn, Undrafted
from byheart.passages.layout import FORMAT, PROJECT_SHIFT, SCHEMA

_BATCH = 20_000  # passages
_MOST_REMOVED = 10_000  # beyond those that are left, before the index is made again without them


class Sources(NamedTuple):
    """What passages are made of."""

    archive: Archive
    verdicts: list[Verdict]
    documents: list[Document]
    only_recalls: Callable[[str], bool]


class _Unusable(sqlite3.DatabaseError):
    pass


def update(locations: Locations, sources: Sources) -> None:
    """Enter what is new, making the index again if it is unusable."""
    if not update_some(locations, sources, None):
        _update(locations, sources, None)


def update_some(locations: Locations, sources: Sources, conversation_ids: Collection[int] | None) -> bool:
    """Bring only these conversations up to date, which include all that have grown. With None, everything is.

    Returns False if the index was unusable, and has been deleted.
    """
    try:
        _update(locations, sources, conversation_ids)
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorname", "")
        if not (
            isinstance(error, _Unusable)
            or code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"))
        ):
            raise
        delete_database(locations.passages)
        return False
    return True


def _update(locations: Locations, sources: Sources, among: Collection[int] | None) -> None:
    with caches.writing(locations, locations.passages, SCHEMA) as db:
        _Update(db, sources).run(among)


class _Update:
    def __init__(self, db: sqlite3.Connection, sources: Sources) -> None:
        self._db = db
        self._sources = sources
        self._archive = sources.archive
        self._boilerplate = Boilerplate(sources.archive)
        self._last_ids: dict[str, int] = {}  # by the uid of each project that gets passages
        self._rows: list[tuple[float | str, ...]] = []
        self._postings: list[tuple[int, str]] = []

    def run(self, among: Collection[int] | None) -> None:
        last_message = self._last_message()
        if among and not last_message:  # it has just been made
            raise _Unusable
        self._update_conversations(last_message, among)
        if among is None:
            self._update_documents()
        self._flush()
        latest = self._archive.db.execute("SELECT id, key FROM message ORDER BY id DESC LIMIT 1").fetchone()
        if latest and latest[0] != last_message:
            self._db.execute("UPDATE state SET last_message = ?, last_key = ?", latest)
        if self._last_ids and among is None:
            self._check_removed()

    def _last_message(self) -> int:
        stored_format, last_message, key = self._db.execute("SELECT * FROM state").fetchone()
        query = "SELECT 1 FROM message WHERE id = ? AND key = ?"
        is_of_this_archive = (
            not last_message or self._archive.db.execute(query, (last_message, key)).fetchone()
        )
        if stored_format != FORMAT or not is_of_this_archive:
            raise _Unusable
        return int(last_message)

    def _check_removed(self) -> None:
        query = "SELECT (SELECT total(entered) FROM project), count(*) FROM passage"
        entered, left = self._db.execute(query).fetchone()
        if entered - left > left + _MOST_REMOVED:
            raise _Unusable

    def _update_conversations(self, last_message: int, among: Collection[int] | None) -> None:
        query = (
            f"SELECT conversation_id FROM episode WHERE automated AND {is_among('conversation_id', among)}"
        )
        robots = {conversation for (conversation,) in self._archive.db.execute(query)}
        wanted = {
            verdict.conversation_id: _uid_of(verdict.entity_id)
            for verdict in self._sources.verdicts
            if verdict.conversation_id not in robots
        }
        stored = dict(self._db.execute(f"SELECT id, uid FROM conversation WHERE {is_among('id', among)}"))
        moved = {conversation for conversation, uid in stored.items() if wanted.get(conversation) != uid}
        for conversation in moved:
            self._db.execute("DELETE FROM conversation WHERE id = ?", (conversation,))
            self._db.execute("DELETE FROM passage WHERE conversation = ?", (conversation,))
        query = "SELECT DISTINCT +conversation_id FROM message WHERE id > ?"
        grown = {conversation for (conversation,) in self._archive.db.execute(query, (last_message,))}
        due = [one for one in wanted if one in grown or one in moved or one not in stored]
        self._draft_conversations({conversation: wanted[conversation] for conversation in due})

    def _draft_conversations(self, uids: dict[int, str]) -> None:
        """Bring these conversations' passages up to date. Each comes with the uid of its project."""
        work = partial(drafting.drafted_turns, self._boilerplate, self._sources.only_recalls)
        drafted = second_core.results(work, map(self._undrafted, uids))
        for conversation, turns in groupby(drafted, lambda turn: turn.conversation):
            self._enter_turns(conversation, uids[conversation], turns)

    def _undrafted(self, conversation: int) -> tuple[Undrafted, int]:
        query = "SELECT settled, topic FROM conversation WHERE id = ?"
        settled, topic = self._db.execute(query, (conversation,)).fetchone() or (0, "")
        (parent,) = self._archive.db.execute(
            "SELECT parent FROM conversation WHERE id = ?", (conversation,)
        ).fetchone()
        messages, size = loading.load(conversations.messages(self._archive, conversation, after=settled))
        return Undrafted(conversation, bool(parent), settled, topic, messages), size

    def _enter_turns(self, conversation: int, uid: str, turns: Iterator[DraftedTurn]) -> None:
        _, settled, topic, _ = next(turns)
        query = "SELECT checksum, id FROM passage WHERE conversation = ? AND message > ?"
        unconfirmed = dict(self._db.execute(query, (conversation, settled)))
        for turn in turns:
            settled, topic = turn.settled, turn.topic
            self._enter(turn.drafts, uid, conversation, "", unconfirmed)
        self._db.executemany("DELETE FROM passage WHERE id = ?", [(stale,) for stale in unconfirmed.values()])
        self._db.execute("REPLACE INTO conversation VALUES (?, ?, ?, ?)", (conversation, uid, settled, topic))

    def _update_documents(self) -> None:
        wanted = {digest(repr(document)): document for document in self._sources.documents}
        stored = {content for (content,) in self._db.execute("SELECT digest FROM document")}
        for content in stored - wanted.keys():
            self._db.execute("DELETE FROM document WHERE digest = ?", (content,))
            self._db.execute("DELETE FROM passage WHERE conversation = 0 AND document = ?", (content,))
        for content, document in wanted.items():
            if content not in stored:
                kind = kinds.NOTE if document.kind == "note" else kinds.MEMORY
                drafts = drafting.drafts_of_document(kind, document.text, document.time)
                self._enter(drafts, _uid_of(document.entity_id), 0, content, {})
                self._db.execute("INSERT INTO document VALUES (?)", (content,))

    def _enter(
        self, drafts: Iterable[Draft], uid: str, conversation: int, document: str, unconfirmed: dict[int, int]
    ) -> None:
        """Add the drafts that aren't stored yet, and take those that are out of ``unconfirmed``."""
        for draft in drafts:
            place = (
                draft.message,
                document,
                draft.start,
                draft.end,
                draft.kind,
                draft.time,
                draft.standing,
                draft.warning,
            )
            checksum = crc32(repr((place, draft.own_count, draft.context_count)).encode())
            if unconfirmed.pop(checksum, None):
                continue
            passage_id = self._next_id(uid)
            self._rows.append((passage_id, conversation, *place, checksum))
            self._postings.append((passage_id, draft.terms))
        if len(self._rows) >= _BATCH:
            self._flush()

    def _next_id(self, uid: str) -> int:
        if uid not in self._last_ids:
            self._db.execute("INSERT OR IGNORE INTO project (uid, entered) VALUES (?, 0)", (uid,))
            number, entered = self._db.execute(
                "SELECT number, entered FROM project WHERE uid = ?", (uid,)
            ).fetchone()
            self._last_ids[uid] = number << PROJECT_SHIFT | entered
        self._last_ids[uid] += 1
        return self._last_ids[uid]

    def _flush(self) -> None:
        # In order, because FTS5 starts a new segment at every step back.
        self._db.executemany(
            "INSERT INTO passage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", sorted(self._rows)
        )
        self._db.executemany("INSERT INTO posting (rowid, terms) VALUES (?, ?)", sorted(self._postings))
        counts = [(last_id % (1 << PROJECT_SHIFT), uid) for uid, last_id in self._last_ids.items()]
        self._db.executemany("UPDATE project SET entered = ? WHERE uid = ?", counts)
        self._rows, self._postings = [], []


def _uid_of(entity_id: str) -> str:
    return digest(entity_id) if entity_id else ""
