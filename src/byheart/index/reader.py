"""Reading the hot index. Every look-up goes through an audience, so nothing hidden comes out."""

import os

from byheart import fastjson, folders
from byheart.locations import Locations, read_only_uri, stamp
from byheart.privacy import visibility
from byheart.privacy.visibility import Audience
from byheart.text.spelling import name_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterable, Iterator
    from typing import Any
else:
    import _sqlite3 as sqlite3  # the package around it would import datetime, for adapters we don't use

# Raise this when the index's tables change, or what is put in them. It is then made again.
FORMAT = 5

DatabaseError = sqlite3.DatabaseError

_CHUNK = 900  # older SQLite allows 999 parameters
_CARD = "entity.id, uid, name, level, isolated, touched, card, brief, versions, record, successor"
_AFTER_ALL = "\U0010ffff"

# What a name is to its entity. Where one name has several meanings, the lowest role is meant.
FORMER, OWN, ALIAS = range(3)


class StaleIndex(Exception):
    """The index is missing or damaged, or was made under other settings and may show too much."""


class CardRow:
    """An entity as the index holds it."""

    def __init__(self, row: "tuple[Any, ...]") -> None:
        self.id: int = row[0]
        self.uid: str = row[1]  # the same in every index
        self.name: str = row[2]
        self.level: str = row[3]
        self.group: str = row[4]
        self.touched: int = row[5]
        self.text: str = row[6]
        self.brief: str = row[7]
        self._versions: str = row[8]
        self._record: str = row[9]
        self.successor: str = row[10]

    def record(self) -> "dict[str, Any]":
        """See ``tables.record_of``."""
        record: dict[str, Any] = fastjson.loads(self._record)
        return record

    def entity(self) -> "dict[str, Any]":
        entity: dict[str, Any] = self.record()["entity"]
        return entity

    def is_muted(self) -> bool:
        return '"muted"' in self._record and bool(self.record().get("muted"))

    def sources(self) -> list[str]:
        sources: list[str] = self.record()["sources"]
        return sources

    def version_for(self, conversation: str) -> tuple[str, str]:
        """The versions of the card's substance and of its git state, as news to a conversation.

        A conversation's own work changes the card at every turn, and is no news to it. So for
        the latest one, the substance is as it was before, and the git state is left empty.
        """
        substance, git_state, latest, substance_before = self._versions.split()
        return (substance_before, "") if conversation == latest else (substance, git_state)


class Name:
    """One way to call an entity."""

    def __init__(self, row: "tuple[Any, ...]") -> None:
        self.key: str = row[0]
        self.entity: int = row[1]
        self.spelling: str = row[2]
        self.role: int = row[3]
        self.stemmed: bool = row[4]  # the key lacks the endings of the name's words

    @property
    def spelling_key(self) -> str:
        return name_key(self.spelling) if self.stemmed else self.key


def connect(path: str) -> "sqlite3.Connection":
    return sqlite3.connect(f"{read_only_uri(path)}&immutable=1", uri=True, check_same_thread=False)


class Index:
    def __init__(self, db: "sqlite3.Connection") -> None:
        self.db = db
        self.settings: dict[str, Any] = fastjson.loads(self.setting("all"))
        self.memo: dict[object, Any] = {}  # for what is slow to work out from this index

    def setting(self, key: str) -> str:
        value: str = self.db.execute("SELECT value FROM setting WHERE key = ?", (key,)).fetchone()[0]
        return value

    @classmethod
    def open(cls, locations: Locations) -> "Index":
        """Raises ``StaleIndex``."""
        if not os.path.exists(locations.index):
            raise StaleIndex("there is no index yet")
        db = None
        try:
            db = connect(locations.index)
            index = cls(db)
            if index.settings["format"] != FORMAT:
                raise ValueError("another release made it")
            if index.settings["config_stamp"] != stamp(locations.config):
                raise ValueError("config.toml has changed")
        except (sqlite3.Error, ValueError, TypeError, KeyError) as error:
            if db:
                db.close()
            raise StaleIndex(f"the index has to be made again: {error}") from error
        return index

    def close(self) -> None:
        self.db.close()

    def view(self, cwd: str = "", access: str | None = None, *, owner: bool = False) -> "View":
        """What can be seen from ``cwd``. Only the owner may ask for more than the settings allow."""
        ceiling = self.settings["access"]
        level = access if access and owner else visibility.lower(access or ceiling, ceiling)
        return View(self, folders.normal(cwd), level)


class View:
    """The index as one audience, in one folder, sees it."""

    def __init__(self, index: Index, cwd: str, level: str) -> None:
        self._index, self.db, self.settings = index, index.db, index.settings
        self.setting, self.memo = index.setting, index.memo
        self.cwd = cwd
        here = self._card_at(cwd) if cwd else None
        groups = [name for name, globs in self.settings["isolate"] if folders.selects(globs, cwd)]
        self.audience = Audience(level, [*groups, here.group] if here else groups)
        self.here = here if here and self.audience.sees(here.level, here.group) else None

    def project_at(self, folder: str) -> CardRow | None:
        """The project that holds ``folder``, going by the path alone."""
        card = self._card_above(folder)
        return card if card and self.audience.sees(card.level, card.group) else None

    def _card_at(self, cwd: str) -> CardRow | None:
        for spelling in (*folders.spellings(cwd), None):
            # A worktree made a moment ago isn't in the index yet, but names its repository.
            if card := self._card_above(spelling or _main_checkout(cwd)):
                return card
        return None

    def _card_above(self, folder: str) -> CardRow | None:
        above = folders.lineage(folder)[:_CHUNK]
        query = (
            f"SELECT {_CARD} FROM folder JOIN entity ON entity.id = entity WHERE path IN ({_slots(above)})"
        )
        row = above and self.db.execute(f"{query} ORDER BY length(path) DESC, touched DESC", above).fetchone()
        return CardRow(row) if row else None

    def select(self, query: str, values: "Iterable[object]") -> "Iterator[tuple[Any, ...]]":
        """The rows of a query with ``{}`` for a list of values, however many there are."""
        listed = list(values)
        for at in range(0, len(listed), _CHUNK):
            chunk = listed[at : at + _CHUNK]
            yield from self.db.execute(query.format(_slots(chunk)), chunk)

    def _visible(self, rows: "Iterable[tuple[Any, ...]]") -> "Iterator[CardRow]":
        return (CardRow(row) for row in rows if self.audience.sees(row[3], row[4]))

    def cards(self, ids: "Iterable[int]") -> dict[int, CardRow]:
        rows = self.select(f"SELECT {_CARD} FROM entity WHERE id IN ({{}})", ids)
        return {card.id: card for card in self._visible(rows)}

    def all_cards(self) -> "Iterator[CardRow]":
        return self._visible(self.db.execute(f"SELECT {_CARD} FROM entity ORDER BY touched DESC, name"))

    def page(self, condition: str, values: "list[object]", offset: int, most: int) -> list[CardRow]:
        """Of those that meet a condition in SQL, most recently worked on first."""
        query = f"SELECT {_CARD} FROM entity WHERE level != '{visibility.PUBLIC_ONLY}' AND {condition} ORDER BY touched DESC, id DESC LIMIT ? OFFSET ?"
        return list(self._visible(self.db.execute(query, (*values, most, offset))))

    def local_cards(self) -> "Iterator[CardRow]":
        """Those learned on this machine, whatever the library adds to them."""
        query = f"SELECT {_CARD} FROM entity WHERE id IN (SELECT entity FROM content WHERE key = '')"
        return self._visible(self.db.execute(f"{query} ORDER BY touched DESC, name"))

    def active_projects(self) -> "Iterator[CardRow]":
        """Most recently worked on first."""
        return self._visible(
            self.db.execute(f"SELECT {_CARD} FROM entity WHERE active ORDER BY touched DESC")
        )

    def with_uids(self, uids: "Iterable[str]") -> dict[str, CardRow]:
        ids = self.select("SELECT entity FROM content WHERE uid IN ({})", uids)
        return {card.uid: card for card in self.cards(row for (row,) in ids).values()}

    def named(self, key: str) -> list[CardRow]:
        """The entities with a name of this key, or else with such an alias or former name."""
        names = [name for name in self.names([key]).get(key, ()) if not name.stemmed]
        cards = self.cards(name.entity for name in [name for name in names if name.role == OWN] or names)
        return sorted(cards.values(), key=lambda card: -card.touched)

    def successors(self, card: CardRow) -> list[CardRow]:
        """Those that the entity names as its successor, or else that name it as their predecessor."""
        if card.successor:
            return self.named(name_key(card.successor))
        key = name_key(card.name)
        heirs = [name.entity for name in self.names([key]).get(key, ()) if name.role == FORMER]
        return list(self.cards(heirs).values()) if heirs else []

    def names(self, keys: "Iterable[str]") -> dict[str, list[Name]]:
        query = """SELECT key, entity, spelling, role, stemmed, level, isolated
                   FROM name JOIN entity ON entity.id = entity WHERE key IN ({}) ORDER BY role, stemmed"""
        found: dict[str, list[Name]] = {}
        for row in self.select(query, keys):
            if self.audience.sees(row[5], row[6]):
                found.setdefault(row[0], []).append(Name(row))
        return found

    # The next four narrow a search down, and see hidden keys too. Only ``names`` makes anything of a key.

    def keys_from(self, starts: "Iterable[str]") -> dict[str, str]:
        """For each text that some key begins with, the first such key."""
        query = f"""SELECT value, (SELECT key FROM name WHERE key BETWEEN value AND value || '{_AFTER_ALL}' LIMIT 1)
                    FROM json_each(?)"""
        return {start: key for start, key in self.db.execute(query, (_array(starts),)) if key}

    def neighbours(self, keys: "Iterable[str]") -> "Iterator[tuple[str, list[str], list[str]]]":
        """Each text with the keys next to it in sort order, and those next to it when read backwards."""
        query = """SELECT (SELECT key FROM name WHERE key < :key ORDER BY key DESC LIMIT 1),
                          (SELECT key FROM name WHERE key >= :key ORDER BY key LIMIT 1),
                          (SELECT key FROM name WHERE backwards < :back ORDER BY backwards DESC LIMIT 1),
                          (SELECT key FROM name WHERE backwards >= :back ORDER BY backwards LIMIT 1)"""
        for key in keys:
            row = self.db.execute(query, {"key": key, "back": key[::-1]}).fetchone()
            yield key, [each for each in row[:2] if each], [each for each in row[2:] if each]

    def keys_like(self, head: str, tail: str) -> list[str]:
        """The keys that have one character between ``head`` and ``tail``."""
        column, start, end = (
            ("key", head, tail) if len(head) >= len(tail) else ("backwards", tail[::-1], head[::-1])
        )
        query = f"SELECT key FROM name WHERE {column} BETWEEN ? AND ? AND {column} GLOB ? || '' LIMIT 30"
        return [key for (key,) in self.db.execute(query, (start, start + _AFTER_ALL, f"{start}?{end}"))]

    def other_script_keys(self, most: int) -> list[str]:
        return [key for (key,) in self.db.execute("SELECT key FROM name WHERE key > '~' LIMIT ?", (most,))]

    def described_by(self, terms: list[str], fewest: int, most: int) -> list[tuple[int, set[str]]]:
        """Up to ``most`` entities with ``fewest`` (one or two) of the terms, and those that each has."""
        pairs = [f'("{one}" AND "{other}")' for at, one in enumerate(terms) for other in terms[:at]]
        rows = self.db.execute(
            "SELECT id, terms, level, isolated FROM gist JOIN entity ON id = gist.rowid WHERE gist MATCH ?",
            (" OR ".join(pairs if fewest > 1 else (f'"{term}"' for term in terms)),),
        )
        found = []
        for entity, own, level, group in rows:
            if self.audience.sees(level, group):
                found.append((entity, set(own.split()).intersection(terms)))
                if len(found) == most:
                    break
        rows.close()
        return found

    def terms_of(self, entity: int) -> set[str]:
        row = self.db.execute("SELECT terms FROM gist WHERE rowid = ?", (entity,)).fetchone()
        return set(row[0].split()) if row else set()

    def owner_of(self, conversation: int, session_id: str) -> str | None:
        """The uid of a conversation's entity, or "" if it has none; None if the conversation may not be seen."""
        query = "SELECT uid, level, isolated FROM talk WHERE conversation = ? AND session_id = ?"
        row = self.db.execute(query, (conversation, session_id)).fetchone()
        return row[0] if row and self.audience.sees(row[1], row[2]) else None

    def pins(self) -> list[tuple[str, str]]:
        """The text and name of each pinned note."""
        return [
            (text, name)
            for text, name, level, group in self.settings["pins"]
            if self.audience.sees(level, group)
        ]


def _array(keys: "Iterable[str]") -> str:
    """Keys as JSON, which is cheaper than a parameter for each. Folding can leave a sign in a key."""
    joined = "\0".join(keys).replace("\\", "").replace('"', "")
    return '["' + joined.replace("\0", '","') + '"]'


def _slots(values: "list[Any]") -> str:
    return ",".join("?" * len(values))


def _main_checkout(cwd: str) -> str:
    for folder in folders.lineage(cwd):
        if os.path.isfile(f"{folder}/.git"):
            try:
                with open(f"{folder}/.git", "rb") as file:
                    target = file.read(4096).decode("utf-8", "replace").removeprefix("gitdir:").strip()
            except OSError:
                break
            return folders.normal(os.path.join(folder, target)).partition("/.git/worktrees/")[0]
    return ""
