"""Reading the hot index. Every look-up goes through an audience, so nothing hidden comes out."""

import os

from byheart import fastjson, folders, visibility
from byheart.locations import Locations, stamp
from byheart.visibility import Audience

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterable, Iterator
    from typing import Any
else:
    import _sqlite3 as sqlite3  # the package around it would import datetime, for adapters we don't use

# Raise this when the index's tables change, or what is put in them. It is then made again.
FORMAT = 1

DatabaseError = sqlite3.DatabaseError

_CHUNK = 900  # older SQLite allows 999 parameters
_CARD = "entity.id, uid, name, level, isolated, touched, card, brief, versions, record"


class StaleIndex(Exception):
    """The index is missing or damaged, or was made under other settings and may show too much."""


class Card:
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

    def entity(self) -> "dict[str, Any]":
        entity: dict[str, Any] = fastjson.loads(self._record)["entity"]
        return entity

    def sources(self) -> list[str]:
        sources: list[str] = fastjson.loads(self._record)["sources"]
        return sources

    def version_for(self, conversation: str) -> tuple[str, str]:
        """The versions of the card's substance and of its git state, as news to a conversation.

        A conversation's own work changes the card at every turn, and is no news to it. So for
        the latest one, the substance is as it was before, and the git state is left empty.
        """
        substance, git_state, latest, substance_before = self._versions.split()
        return (substance_before, "") if conversation == latest else (substance, git_state)


def connect(path: str) -> "sqlite3.Connection":
    escaped = path.replace("%", "%25").replace("?", "%3F").replace("#", "%23")
    escaped = "/" + escaped.replace("\\", "/") if os.name == "nt" else escaped
    return sqlite3.connect(f"file://{escaped}?mode=ro&immutable=1", uri=True, check_same_thread=False)


class Index:
    def __init__(self, db: "sqlite3.Connection") -> None:
        self.db = db
        self.settings: dict[str, Any] = fastjson.loads(db.execute("SELECT value FROM setting").fetchone()[0])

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
        here = self._card_at(cwd) if cwd else None
        groups = [name for name, globs in self.settings["isolate"] if folders.selects(globs, cwd)]
        self.audience = Audience(level, [*groups, here.group] if here else groups)
        self.here = here if here and self.audience.sees(here.level, here.group) else None

    def _card_at(self, cwd: str) -> Card | None:
        for spelling in (*folders.spellings(cwd), None):
            # A worktree made a moment ago isn't in the index yet, but names its repository.
            above = folders.lineage(spelling or _main_checkout(cwd))[:_CHUNK]
            query = f"SELECT {_CARD} FROM folder JOIN entity ON entity.id = entity WHERE path IN ({_slots(above)})"
            if above and (
                row := self.db.execute(f"{query} ORDER BY length(path) DESC, touched DESC", above).fetchone()
            ):
                return Card(row)
        return None

    def select(self, query: str, values: "Iterable[object]") -> "Iterator[tuple[Any, ...]]":
        """The rows of a query with ``{}`` for a list of values, however many there are."""
        listed = list(values)
        for at in range(0, len(listed), _CHUNK):
            chunk = listed[at : at + _CHUNK]
            yield from self.db.execute(query.format(_slots(chunk)), chunk)

    def _visible(self, rows: "Iterable[tuple[Any, ...]]") -> "Iterator[Card]":
        return (Card(row) for row in rows if self.audience.sees(row[3], row[4]))

    def cards(self, ids: "Iterable[int]") -> dict[int, Card]:
        rows = self.select(f"SELECT {_CARD} FROM entity WHERE id IN ({{}})", ids)
        return {card.id: card for card in self._visible(rows)}

    def all_cards(self) -> "Iterator[Card]":
        return self._visible(self.db.execute(f"SELECT {_CARD} FROM entity ORDER BY touched DESC, name"))

    def active_projects(self) -> "Iterator[Card]":
        """Most recently worked on first."""
        return self._visible(
            self.db.execute(f"SELECT {_CARD} FROM entity WHERE active ORDER BY touched DESC")
        )

    def named(self, key: str) -> list[Card]:
        """The entities with a name of this key, or else with such an alias."""
        query = f"SELECT {_CARD}, is_alias FROM name JOIN entity ON entity.id = entity WHERE key = ?"
        rows = [
            row
            for row in self.db.execute(f"{query} ORDER BY touched DESC", (key,))
            if self.audience.sees(*row[3:5])
        ]
        return [Card(row) for row in [row for row in rows if not row[-1]] or rows]

    def pins(self) -> list[tuple[str, str]]:
        """The text and name of each pinned note."""
        return [
            (text, name)
            for text, name, level, group in self.settings["pins"]
            if self.audience.sees(level, group)
        ]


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
