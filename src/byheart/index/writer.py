"""Writing the hot index, which holds everything the hook says, ready made.

A changed copy replaces the file whole, so the hook reads it without locks and never waits.
"""

import json
import os
import shutil
import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from byheart import __version__
from byheart.cards import composing
from byheart.files import UnreadableFile, entries, read_text, replacing
from byheart.index import reader, tables
from byheart.locations import Locations, digest, stamp
from byheart.model import Entity, Placement
from byheart.privacy import visibility

_BATCH = 2000


class IndexUpdate:
    """The index while it is brought up to date. It is copied only once something has to change."""

    def __init__(self, locations: Locations, stack: ExitStack) -> None:
        self._locations, self._stack = locations, stack
        self.changed = False
        if _is_usable(locations):
            self.db = stack.enter_context(closing(reader.connect(locations.index)))
        else:
            self._begin(copy=False)

    def writable(self) -> sqlite3.Connection:
        if not self.changed:
            self.db.close()
            self._begin(copy=True)
        return self.db

    def _begin(self, *, copy: bool) -> None:
        self._locations.create(self._locations.cache)
        for left_over in entries(self._locations.cache):
            if left_over.name.endswith(".tmp"):
                os.unlink(left_over)  # by a writer that was killed
        temporary = self._stack.enter_context(replacing(self._locations.index))
        if copy:
            shutil.copyfile(self._locations.index, temporary)
        self.db = self._stack.enter_context(closing(sqlite3.connect(temporary)))
        self.db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
            "PRAGMA cache_size = -64000;"
        )
        if not copy:
            tables.create(self.db)
        self.changed = True

    def setting(self, key: str) -> str:
        row = self.db.execute("SELECT value FROM setting WHERE key = ?", (key,)).fetchone()
        return row[0] if row else "null"

    def set(self, key: str, value: object) -> bool:
        """Whether that was a change."""
        text = json.dumps(value)
        if text == self.setting(key):
            return False
        self.writable().execute("REPLACE INTO setting VALUES (?, ?)", (key, text))
        return True

    def set_entities(
        self, keys: Iterable[str], wanted: Iterable[tuple[Entity, str, str]], agent_names: dict[str, str]
    ) -> None:
        """Make the entities under ``keys`` these, each with its key and expiry. Only what differs is touched."""
        stored = {
            uid: (row, content)
            for row, uid, content in self.db.execute(
                "SELECT entity, uid, digest FROM content WHERE key IN (SELECT value FROM json_each(?))",
                (json.dumps(list(keys)),),
            )
        }
        stale: list[int] = []
        new: list[tables.Entry] = []
        for entity, key, expires in wanted:
            content = digest(repr(entity))
            row, before = stored.pop(digest(entity.id), (0, ""))
            if content != before:
                stale += [row] if row else []
                new.append(entry_of(entity, agent_names, content)._replace(key=key, expires=expires))
            if len(new) == _BATCH:
                tables.add(self.writable(), new)
                new = []
        stale += [row for row, _ in stored.values()]
        if new or stale:
            tables.add(self.writable(), new)
            tables.remove(self.db, stale)

    def set_placements(self, placements: list[Placement]) -> None:
        uids = {each: each and digest(each) for each in {placement.entity_id for placement in placements}}
        wanted = {(*each[:2], uids[each.entity_id], *each[3:]) for each in placements}
        stored = set(self.db.execute("SELECT * FROM talk"))
        if wanted != stored:
            self.writable().executemany(
                "DELETE FROM talk WHERE conversation = ?", (row[:1] for row in stored - wanted)
            )
            self.db.executemany("INSERT INTO talk VALUES (?, ?, ?, ?, ?, ?, ?)", wanted - stored)


@contextmanager
def updating(locations: Locations) -> Iterator[IndexUpdate]:
    """The caller holds the write lock, and sets "all" to ``made_by`` and its own settings."""
    with ExitStack() as stack:
        update = IndexUpdate(locations, stack)
        yield update
        update.db.commit()
    if update.changed:
        with open(os.open(locations.index_seal, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(stamp(locations.index).encode())


def made_by() -> dict[str, object]:
    return {"format": reader.FORMAT, "release": __version__}


def _is_usable(locations: Locations) -> bool:
    """Not if it is missing, damaged or another release's. Checking a large one is slow, hence the seal."""
    sealed = ""
    with suppress(UnreadableFile):
        sealed = read_text(locations.index_seal)
    with suppress(sqlite3.Error, ValueError, TypeError), closing(reader.connect(locations.index)) as db:
        return made_by().items() <= reader.Index(db).settings.items() and (
            sealed == stamp(locations.index) or db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
        )
    return False


def entry_of(entity: Entity, agent_names: dict[str, str], content: str = "") -> tables.Entry:
    brief = composing.brief(entity, agent_names) if entity.folders and not entity.muted else ""
    card = composing.card(entity, agent_names)
    return tables.Entry(
        entity, digest(entity.id), content, card, brief, _versions(entity), tables.record_of(entity)
    )


def in_memory(entries: list[tables.Entry]) -> reader.Index:
    """An index of just these, which lasts as long as the object does."""
    db = sqlite3.connect(":memory:", check_same_thread=False)
    tables.create(db)
    tables.add(db, entries)
    settings = {"access": visibility.PRIVATE, "isolate": [], "pins": [], "user_home": ""}
    db.execute("INSERT INTO setting VALUES ('all', ?)", (json.dumps(settings),))
    db.commit()
    made = reader.Index(db)
    weakref.finalize(made, db.close)
    return made


def _versions(entity: Entity) -> str:
    """What ``index.CardRow.version_for`` needs to tell whether a conversation has seen this card."""
    identity = (
        entity.name,
        entity.type,
        entity.summary and entity.summary.text,
        entity.path,
        entity.gone,
        entity.valid_to,
    )
    lasting = repr((identity, [quote.text for quote in entity.context], entity.facts, entity.elsewhere))
    latest, before = (*entity.episodes, None, None)[:2]
    return " ".join(
        (
            digest(f"{lasting}{latest}"),
            digest(f"{entity.branch}{entity.milestones[:1]}"),
            digest(f"{latest.agent}\0{latest.session_id}") if latest else "-",
            digest(f"{lasting}{before}"),
        )
    )
