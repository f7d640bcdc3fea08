"""Reading the hot index. Every look-up goes through an audience, so nothing hidden comes out.

It runs in every hook, so its records are plain classes, and what only some callers need is imported when they ask.
"""

import os
import sys

from byheart import fastjson, folders
from byheart.locations import Locations, read_only_uri, stamp
from byheart.privacy import visibility
from byheart.privacy.visibility import Audience
from byheart.text.spelling import name_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any, BinaryIO

    from byheart.cards.card import Card
    from byheart.cards.ready_lines import StandingLine, ThreadRow
    from byheart.index.details import EntityDetails
    from byheart.privacy.filter import PrivacyFilter, PrivacyRules
else:
    import _sqlite3 as sqlite3  # the package around it would import datetime, for adapters we don't use

# Raise this when the index's tables change, or what is put in them. It is then made again.
FORMAT = 11

DatabaseError = sqlite3.DatabaseError

# What a name is to its entity. Where one name has several meanings, the lowest role is meant.
FORMER, OWN, ALIAS = range(3)

# The keys of the table "setting", whose values are JSON.
SETTINGS_KEY = "all"
AGENTS_KEY = "agents"
PRIVACY_KEY = "privacy"
LAST_MESSAGE_KEY = "last_message"

PACKAGES_KEY = "/"  # what packages are entered under in the table "content"; no name has this key

_NO_PACKAGE = f"id NOT IN (SELECT entity FROM content WHERE key = '{PACKAGES_KEY}')"
_MOST_PARAMETERS = 900  # older SQLite allows 999
_AFTER_ALL = "\U0010ffff"
_THREAD_COLUMNS = "entity, own_branch, folder, state, time, sessions, lines, record, terms"
_CARD_COLUMNS = "entity.id, uid, name, level, isolated, touched, successor, muted, observed, text, card, brief, versions, details"


class StaleIndex(Exception):
    """The index is missing or damaged, or was made under other settings and may show too much."""


class PinnedNote:
    """A note that the owner wants in every conversation."""

    def __init__(self, text: str, name: str, level: str, group: str) -> None:
        self.text = text
        self.name = name
        self.level = level
        self.group = group


class IndexSettings:
    """What the hook needs of ``config.toml``, as it was when the index was made."""

    def __init__(
        self,
        *,
        access: str,
        config_stamp: str = "",
        user_home: str = "",
        hot_cache_tokens: int = 0,
        is_a_hard_limit: bool = False,
        forgotten_file: str = "",
        isolate: "dict[str, Sequence[str]] | None" = None,
        library: str = "",
        privacy_version: str = "",
        pins: "Sequence[PinnedNote]" = (),
    ) -> None:
        self.access = access  # the most that an agent may see
        self.config_stamp = config_stamp
        self.user_home = user_home
        self.hot_cache_tokens = hot_cache_tokens
        self.is_a_hard_limit = is_a_hard_limit  # the owner has set that budget
        self.forgotten_file = forgotten_file  # empty if the owner has had nothing forgotten
        self.isolate = isolate or {}  # each group's globs, by its name
        self.library = library
        self.privacy_version = privacy_version  # changes whenever what is hidden does
        self.pins = pins

    def to_stored(self) -> dict[str, object]:
        return vars(self) | {"pins": [vars(pin) for pin in self.pins]}

    @classmethod
    def from_stored(cls, stored: "dict[str, Any]") -> "IndexSettings":
        settings = cls(**stored)
        settings.pins = [PinnedNote(**pin) for pin in stored["pins"]]
        return settings


class KnownAgents:
    """The agents that the last refresh knew of."""

    def __init__(self, names: dict[str, str], roles: dict[str, str]) -> None:
        self.names = names  # of every agent and plugin, by its id
        self.roles = roles  # of those that are on this machine or have history here


class CardVersion:
    """What tells whether a conversation has had a card as it is now."""

    def __init__(self, content: str, git_state: str) -> None:
        self.content = content
        self.git_state = git_state  # empty if any will do


class CardRow:
    """An entity as the index holds it, with its card."""

    def __init__(
        self,
        id: int,
        uid: str,
        name: str,
        level: str,
        group: str,
        touched: int,
        successor: str,
        muted: int,
        observed: int,
        text: str,
        card: str,
        brief: str,
        versions: str,
        details: str,
    ) -> None:
        self.id = id
        self.uid = uid  # the same in every index
        self.name = name
        self.level = level
        self.group = group
        self.touched = touched
        self.successor = successor
        self.muted = bool(muted)  # the hook never brings it up
        self.observed = bool(observed)  # it has conversations on this machine
        self.text = text  # the card, ready rendered
        self._card = card
        self.has_brief = bool(brief)
        self._brief = brief
        self._versions = versions
        self._stored_details = details
        self._details: EntityDetails | None = None

    @property
    def card(self) -> "Card":
        from byheart.cards.card import Card

        return Card.from_stored(self._card)

    @property
    def brief(self) -> "Card | None":
        """A shorter card. Only a project with a folder has one, unless it is muted."""
        from byheart.cards.card import Card

        return Card.from_stored(self._brief) if self._brief else None

    @property
    def details(self) -> "EntityDetails":
        if self._details is None:
            from byheart.index.details import EntityDetails

            self._details = EntityDetails.from_stored(self._stored_details)
        return self._details

    def version_for(self, conversation: str) -> CardVersion:
        """The card's version, as far as a change is news to this conversation.

        A conversation's own work changes the card at every turn. So for the latest one, the content
        is as it was before that conversation, and the git state doesn't count.
        """
        content, git_state, latest_conversation, content_before = self._versions.split()
        if conversation == latest_conversation:
            return CardVersion(content_before, "")
        return CardVersion(content, git_state)


class Name:
    """One way to call an entity."""

    def __init__(self, key: str, entity: int, spelling: str, role: int, stemmed: bool) -> None:
        self.key = key
        self.entity = entity
        self.spelling = spelling
        self.role = role
        self.stemmed = stemmed  # the key lacks the endings of the name's words

    @property
    def spelling_key(self) -> str:
        return name_key(self.spelling) if self.stemmed else self.key


class _Connection(sqlite3.Connection):
    claim: "BinaryIO | None" = None  # the same file, with a shared lock on it

    def close(self) -> None:
        super().close()
        if self.claim:
            self.claim.close()


def connect(path: str, tries: int = 3) -> "sqlite3.Connection":
    """Open an index file. This never waits, as nothing writes to the file while it is the index.

    Once it has been replaced, it is written to again, unless a reader still has a claim on it (``index.spare``).
    """
    uri = f"{read_only_uri(path)}&immutable=1"
    if sys.platform == "win32":  # where an open file can't be replaced at all
        return connect_for_threads(uri)
    import fcntl

    try:
        claim = open(path, "rb", buffering=0)  # noqa: SIM115 - it is closed with the connection
    except OSError as error:
        raise sqlite3.OperationalError(error.strerror) from error
    fcntl.flock(claim, fcntl.LOCK_SH)
    db = connect_for_threads(uri)
    db.claim = claim
    was_replaced_meanwhile = not stamp(path).endswith(f":{os.fstat(claim.fileno()).st_ino}")
    if was_replaced_meanwhile and tries > 1:
        db.close()
        return connect(path, tries - 1)
    return db


def connect_for_threads(uri: str) -> _Connection:
    """A connection that threads may read at once. From Python 3.12, a cached statement may be handed to two of them."""
    return _Connection(uri, uri=True, check_same_thread=False, cached_statements=0)


def stored_value(db: "sqlite3.Connection", key: str) -> "Any":
    """A value of the table "setting"; None if it has no such key."""
    row = db.execute("SELECT value FROM setting WHERE key = ?", (key,)).fetchone()
    return fastjson.loads(row[0]) if row else None


class Index:
    """An open index. Raises ``ValueError`` for one of another format."""

    def __init__(self, db: "sqlite3.Connection") -> None:
        stored = stored_value(db, SETTINGS_KEY)
        if stored["format"] != FORMAT:
            raise ValueError("another release made it")
        self.db = db
        self.release: str = stored["release"]
        self.settings = IndexSettings.from_stored(stored["settings"])
        self.memo: dict[object, Any] = {}  # for what is slow to work out from this index

    @classmethod
    def open(cls, locations: Locations) -> "Index":
        """Open the user's index. Raises ``StaleIndex``."""
        if not os.path.exists(locations.index):
            raise StaleIndex("there is no index yet")
        db = None
        try:
            db = connect(locations.index)
            index = cls(db)
            if index.settings.config_stamp != stamp(locations.config):
                raise ValueError("config.toml has changed")
        except (sqlite3.Error, ValueError, TypeError, KeyError) as error:
            if db:
                db.close()
            raise StaleIndex(f"the index has to be made again: {error}") from error
        return index

    def let_go_of_the_file(self) -> None:
        """Go on with a copy in memory. Windows can't replace or delete a file that is open."""
        copy = connect_for_threads(":memory:")
        try:
            self.db.backup(copy)
        except sqlite3.Error as error:
            copy.close()
            raise StaleIndex(f"the index has to be made again: {error}") from error
        finally:
            self.db.close()
        self.db = copy

    def close(self) -> None:
        self.db.close()

    def view(self, cwd: str = "", access: str | None = None, *, owner: bool = False) -> "View":
        """What can be seen from ``cwd``. Only the owner may ask for more than the settings allow."""
        level = access or self.settings.access
        if not owner:
            level = visibility.lower(level, self.settings.access)
        return View(self, folders.normal(cwd), level)


class View:
    """The index as one audience, in one folder, sees it."""

    def __init__(self, index: Index, cwd: str, level: str) -> None:
        self._index = index  # which may be closed once nothing refers to it
        self.db = index.db
        self.settings = index.settings
        self.memo = index.memo
        self.cwd = cwd
        project = self._project_of_folder(cwd) if cwd else None
        groups = [name for name, globs in self.settings.isolate.items() if folders.selects(globs, cwd)]
        if project:
            groups.append(project.group)
        self.audience = Audience(level, groups)
        self.here = self._if_visible(project)

    # What the index says of itself.

    @property
    def agents(self) -> KnownAgents:
        if AGENTS_KEY not in self.memo:
            self.memo[AGENTS_KEY] = KnownAgents(**stored_value(self.db, AGENTS_KEY))
        agents: KnownAgents = self.memo[AGENTS_KEY]
        return agents

    def last_message_id(self) -> int:
        """The newest message that the index knew of. A later one may be from a folder that it hasn't judged."""
        return int(stored_value(self.db, LAST_MESSAGE_KEY))

    def privacy_rules(self) -> "PrivacyRules":
        from byheart.privacy.filter import PrivacyRules

        return PrivacyRules.from_stored(stored_value(self.db, PRIVACY_KEY))

    def privacy_filter(self) -> "PrivacyFilter":
        """The filter for what isn't a card: conversations, documents and the library's rows."""
        from byheart.privacy.filter import PrivacyFilter

        key = (PRIVACY_KEY, self.audience.level, self.audience.groups)
        if key not in self.memo:
            self.memo[key] = PrivacyFilter(self.privacy_rules(), self.audience)
        privacy_filter: PrivacyFilter = self.memo[key]
        return privacy_filter

    def hides_names(self) -> bool:
        """Whether any name is hidden from anyone. If not, the hook needn't load the filter."""
        if "hides names" not in self.memo:
            query = "SELECT json_extract(value, '$[0]') != '{}' FROM setting WHERE key = ?"
            self.memo["hides names"] = self.db.execute(query, (PRIVACY_KEY,)).fetchone() != (0,)
        return bool(self.memo["hides names"])

    def pins(self) -> list[PinnedNote]:
        return [pin for pin in self.settings.pins if self.audience.sees(pin.level, pin.group)]

    def owner_of(self, conversation: int, session_id: str) -> str | None:
        """The uid of a conversation's entity, or "" if it has none; None if the conversation may not be seen."""
        query = "SELECT uid, level, isolated FROM verdict WHERE conversation = ? AND session_id = ?"
        for uid, level, group in self.db.execute(query, (conversation, session_id)).fetchall():
            if self.audience.sees(level, group):
                return str(uid)
        return None

    # Entities.

    def is_here(self, card: CardRow) -> bool:
        """Whether it is this folder's project."""
        return self.here is not None and card.id == self.here.id

    def project_at(self, folder: str) -> CardRow | None:
        """The project that holds ``folder``, going by the path alone."""
        return self._if_visible(self._project_above(folder))

    def package_here(self) -> CardRow | None:
        """The monorepo's package that this folder is in."""
        above = [folder for spelling in folders.spellings(self.cwd) for folder in folders.lineage(spelling)]
        rows = self.select("SELECT uid FROM package WHERE path IN ({})", above)
        return next(iter(self.with_uids(uid for (uid,) in rows).values()), None)

    def project_of(self, card: CardRow) -> CardRow:
        """A package's project. Any other entity stands for itself."""
        row = self.db.execute("SELECT project FROM package WHERE uid = ?", (card.uid,)).fetchone()
        return self.with_uids(row).get(row[0], card) if row else card

    def folders_of(self, entity: int) -> list[str]:
        """A project's checkouts and worktrees."""
        return [path for (path,) in self.db.execute("SELECT path FROM folder WHERE entity = ?", (entity,))]

    def knows_place(self, name: str) -> bool:
        """Whether it is the path of a project's folder, or a branch that a card or a thread here names."""
        query = """SELECT 1 FROM folder WHERE path = :name
                   UNION ALL SELECT 1 FROM thread WHERE entity = :here AND own_branch = :name
                   UNION ALL SELECT 1 FROM entity WHERE id = :here AND instr(text || char(10), 'branch ' || :name || char(10))"""
        return bool(
            self.db.execute(query, {"name": name, "here": self.here.id if self.here else 0}).fetchone()
        )

    def standing(self, card: CardRow) -> "list[StandingLine]":
        from byheart.cards.ready_lines import StandingLine

        query = "SELECT rank, agent, line FROM standing WHERE entity = ? ORDER BY position"
        return [StandingLine(*row) for row in self.db.execute(query, (card.id,))]

    def threads(self, card: CardRow) -> "list[ThreadRow]":
        """A project's main threads of work, weightiest first."""
        from byheart.cards.ready_lines import ThreadRow

        query = f"SELECT {_THREAD_COLUMNS} FROM thread WHERE entity = ? ORDER BY rowid"
        return [ThreadRow(*row) for row in self.db.execute(query, (card.id,))]

    def threads_with(self, terms: "Sequence[str]") -> "list[ThreadRow]":
        """The visible projects' threads that have all these terms, newest first."""
        from byheart.cards.ready_lines import ThreadRow

        has_terms = " AND ".join(["instr(terms, ?)"] * len(terms))
        query = f"SELECT {_THREAD_COLUMNS} FROM thread WHERE {has_terms} ORDER BY time DESC LIMIT 50"
        threads = [ThreadRow(*row) for row in self.db.execute(query, [f" {term} " for term in terms])]
        visible = self.cards({thread.entity for thread in threads})
        return [thread for thread in threads if thread.entity in visible]

    def conversations_of(self, uids: "Iterable[str]") -> set[int]:
        """The conversations of these projects or packages, visible or not."""
        query = "SELECT conversation FROM (SELECT uid, conversation FROM verdict UNION ALL SELECT * FROM package_work) WHERE uid IN ({})"
        return {conversation for (conversation,) in self.select(query, uids)}

    def cards(self, ids: "Iterable[int]") -> dict[int, CardRow]:
        rows = self.select(f"SELECT {_CARD_COLUMNS} FROM entity WHERE id IN ({{}})", ids)
        return {card.id: card for card in self._visible(rows)}

    def with_uids(self, uids: "Iterable[str]") -> dict[str, CardRow]:
        rows = self.select("SELECT entity FROM content WHERE uid IN ({})", uids)
        cards = self.cards(entity for (entity,) in rows)
        return {card.uid: card for card in cards.values()}

    def all_cards(self) -> "Iterator[CardRow]":
        """Every entity but the packages, most recently worked on first."""
        return self._cards_where(f"{_NO_PACKAGE} ORDER BY touched DESC, name")

    def local_cards(self) -> "Iterator[CardRow]":
        """The entities that were learned on this machine, whatever the library adds to them."""
        return self._cards_where(
            "id IN (SELECT entity FROM content WHERE key = '') ORDER BY touched DESC, name"
        )

    def is_local(self, card: CardRow) -> bool:
        """Whether it is among ``local_cards``."""
        return bool(
            self.db.execute("SELECT 1 FROM content WHERE key = '' AND entity = ?", (card.id,)).fetchone()
        )

    def active_projects(self) -> "Iterator[CardRow]":
        """The projects that a new conversation may be told of, most recently worked on first."""
        return self._cards_where("active ORDER BY touched DESC")

    def page(self, condition: str, values: "list[object]", offset: int, most: int) -> list[CardRow]:
        """One page of the entities that meet a condition in SQL, most recently worked on first."""
        clause = f"level != '{visibility.PUBLIC_ONLY}' AND {_NO_PACKAGE} AND {condition} ORDER BY touched DESC, id DESC LIMIT ? OFFSET ?"
        return list(self._cards_where(clause, [*values, most, offset]))

    def named(self, key: str) -> list[CardRow]:
        """The entities with a name of this key, or else with such an alias or former name."""
        names = [name for name in self._names_of_key(key) if not name.stemmed]
        own_names = [name for name in names if name.role == OWN]
        cards = self.cards(name.entity for name in own_names or names)
        return sorted(cards.values(), key=lambda card: -card.touched)

    def successors(self, card: CardRow) -> list[CardRow]:
        """The entities that this one names as its successor, or else that name it as their predecessor."""
        if card.successor:
            return self.named(name_key(card.successor))
        heirs = [name.entity for name in self._names_of_key(name_key(card.name)) if name.role == FORMER]
        return list(self.cards(heirs).values())

    # Names.

    def names(self, keys: "Iterable[str]") -> dict[str, list[Name]]:
        """The visible names that have these keys, by key."""
        query = """SELECT key, entity, spelling, role, stemmed, level, isolated
                   FROM name JOIN entity ON entity.id = entity WHERE key IN ({}) ORDER BY role, stemmed"""
        found: dict[str, list[Name]] = {}
        for key, entity, spelling, role, stemmed, level, group in self.select(query, keys):
            if self.audience.sees(level, group):
                found.setdefault(key, []).append(Name(key, entity, spelling, role, stemmed))
        return found

    # The next four narrow a search down, and see hidden keys too. Only ``names`` makes anything of a key.

    def keys_from(self, starts: "Iterable[str]") -> dict[str, str]:
        """For each text that some key begins with, the first such key."""
        query = f"""SELECT value, (SELECT key FROM name WHERE key BETWEEN value AND value || '{_AFTER_ALL}' LIMIT 1)
                    FROM json_each(?)"""
        return {start: key for start, key in self.db.execute(query, (_json_array(starts),)) if key}

    def neighbours(self, keys: "Iterable[str]") -> "Iterator[tuple[str, list[str], list[str]]]":
        """Each text with the keys next to it in sort order, and those next to it when read backwards."""
        query = """SELECT (SELECT key FROM name WHERE key < :key ORDER BY key DESC LIMIT 1),
                          (SELECT key FROM name WHERE key >= :key ORDER BY key LIMIT 1),
                          (SELECT key FROM name WHERE backwards < :back ORDER BY backwards DESC LIMIT 1),
                          (SELECT key FROM name WHERE backwards >= :back ORDER BY backwards LIMIT 1)"""
        for key in keys:
            row = self.db.execute(query, {"key": key, "back": key[::-1]}).fetchone()
            before, after, before_backwards, after_backwards = row
            forwards = [near for near in (before, after) if near]
            backwards = [near for near in (before_backwards, after_backwards) if near]
            yield key, forwards, backwards

    def keys_like(self, head: str, tail: str) -> list[str]:
        """The keys that have one character between ``head`` and ``tail``."""
        if len(head) >= len(tail):
            column, start, end = "key", head, tail
        else:
            column, start, end = "backwards", tail[::-1], head[::-1]
        query = f"SELECT key FROM name WHERE {column} BETWEEN ? AND ? AND {column} GLOB ? || '' LIMIT 30"
        return [key for (key,) in self.db.execute(query, (start, start + _AFTER_ALL, f"{start}?{end}"))]

    def other_script_keys(self, most: int) -> list[str]:
        return [key for (key,) in self.db.execute("SELECT key FROM name WHERE key > '~' LIMIT ?", (most,))]

    # Descriptions.

    def described_by(self, terms: list[str], fewest: int, most: int) -> list[tuple[int, set[str]]]:
        """Up to ``most`` entities with ``fewest`` (one or two) of the terms, and those that each has."""
        if fewest > 1:
            wanted = [f'("{one}" AND "{other}")' for at, one in enumerate(terms) for other in terms[:at]]
        else:
            wanted = [f'"{term}"' for term in terms]
        query = (
            "SELECT id, terms, level, isolated FROM gist JOIN entity ON id = gist.rowid WHERE gist MATCH ?"
        )
        rows = self.db.execute(query, (" OR ".join(wanted),))
        found = []
        for entity, own_terms, level, group in rows:
            if self.audience.sees(level, group):
                found.append((entity, set(own_terms.split()).intersection(terms)))
                if len(found) == most:
                    break
        rows.close()
        return found

    def terms_of(self, entity: int) -> set[str]:
        row = self.db.execute("SELECT terms FROM gist WHERE rowid = ?", (entity,)).fetchone()
        return set(row[0].split()) if row else set()

    def select(self, query: str, values: "Iterable[object]") -> "Iterator[tuple[Any, ...]]":
        """The rows of a query that has ``{}`` for a list of values, however many there are."""
        listed = list(values)
        for start in range(0, len(listed), _MOST_PARAMETERS):
            chunk = listed[start : start + _MOST_PARAMETERS]
            yield from self.db.execute(query.format(_placeholders(chunk)), chunk)

    def _names_of_key(self, key: str) -> list[Name]:
        return self.names([key]).get(key, [])

    def _cards_where(self, clause: str, values: "Sequence[object]" = ()) -> "Iterator[CardRow]":
        return self._visible(self.db.execute(f"SELECT {_CARD_COLUMNS} FROM entity WHERE {clause}", values))

    def _visible(self, rows: "Iterable[tuple[Any, ...]]") -> "Iterator[CardRow]":
        cards = (CardRow(*row) for row in rows)
        return (card for card in cards if self.audience.sees(card.level, card.group))

    def _if_visible(self, card: CardRow | None) -> CardRow | None:
        return card if card and self.audience.sees(card.level, card.group) else None

    def _project_of_folder(self, cwd: str) -> CardRow | None:
        for spelling in folders.spellings(cwd):
            project = self._project_above(spelling)
            if project:
                return project
        from byheart.git_files import linked_git_dir

        # A worktree made a moment ago isn't in the index yet, but names its repository.
        git_dir = linked_git_dir(cwd)
        if git_dir:
            return self._project_above(git_dir)
        from byheart.working_copies import main_folder_of

        return self._project_above(main_folder_of(cwd))

    def _project_above(self, folder: str) -> CardRow | None:
        above = folders.lineage(folder)[:_MOST_PARAMETERS]
        if not above:
            return None
        query = f"""SELECT {_CARD_COLUMNS} FROM folder JOIN entity ON entity.id = entity
                    WHERE path IN ({_placeholders(above)}) ORDER BY length(path) DESC, touched DESC"""
        row = self.db.execute(query, above).fetchone()
        return CardRow(*row) if row else None


def _json_array(keys: "Iterable[str]") -> str:
    """Keys as JSON, which is cheaper than a parameter for each. Folding can leave a sign in a key."""
    joined = "\0".join(keys).replace("\\", "").replace('"', "")
    return '["' + joined.replace("\0", '","') + '"]'


def _placeholders(values: "Sequence[object]") -> str:
    return ",".join("?" * len(values))
