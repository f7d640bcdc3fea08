"""The records that the library keeps in the index, and whether they still match its files."""

from typing import TYPE_CHECKING, NamedTuple

from byheart import folders
from byheart.index.reader import Index, View, stored_value
from byheart.library.folder import LibraryFolder, Stamps
from byheart.locations import Locations, digest

if TYPE_CHECKING:  # a reader doesn't load the writer
    import sqlite3

    from byheart.index.writer import IndexUpdate

# The library's keys in the table "setting".
_FOLDER_KEY = "shelf"
_REPOSITORIES_KEY = "joined"
_CLAIMED_KEY = "claimed"
_CLAIMANTS_KEY = "claimants"


class StoredRow(NamedTuple):
    """A manifest's row, ready to be put into the index."""

    family: str
    key: str  # of its name or its repository; empty for a session or a note
    date: str
    level: str
    fields: str  # as JSON
    subjects: tuple[str, ...]  # the keys of what it is about
    terms: str  # for search


class FolderState(NamedTuple):
    """Which library the index was made from, and how its files were then."""

    library: LibraryFolder
    stamps_digest: str


class JoinState(NamedTuple):
    """How the library's keys were last joined. The next join redoes those for which this has changed."""

    repositories: dict[str, str]  # by a name's key, the key of the one repository that has that name
    claimed: set[str]  # the keys whose rows are about an entity that was learned here


def library_of(view: View) -> LibraryFolder:
    """The library that the index was made from."""
    return _load_folder_state(view.db).library


def _load_folder_state(db: "sqlite3.Connection") -> FolderState:
    (root, withheld, marks, received), stamps_digest = stored_value(db, _FOLDER_KEY)
    return FolderState(LibraryFolder(root, withheld, tuple(marks), received), stamps_digest)


def store_folder_state(update: "IndexUpdate", library: LibraryFolder, stamps: Stamps) -> bool:
    """Note how the library's files are now, and return whether that is a change."""
    return update.store_value(_FOLDER_KEY, FolderState(library, _digest_of(stamps)))


def _digest_of(stamps: Stamps) -> str:
    return digest(repr(stamps))


def load_join_state(update: "IndexUpdate") -> JoinState:
    repositories = update.stored_value(_REPOSITORIES_KEY) or {}
    claimed = update.stored_value(_CLAIMED_KEY) or []
    return JoinState(repositories, set(claimed))


def store_join_state(update: "IndexUpdate", state: JoinState) -> None:
    update.store_value(_REPOSITORIES_KEY, state.repositories)
    update.store_value(_CLAIMED_KEY, sorted(state.claimed))


def store_claimants(update: "IndexUpdate", entity_ids: dict[str, str]) -> bool:
    """Note which of our entities gets the rows of each key, and return whether that is a change."""
    return update.store_value(_CLAIMANTS_KEY, digest(repr(sorted(entity_ids.items()))))


def has_current_library(index: Index, locations: Locations) -> bool:
    """Whether the index holds the library as it is now. Other programs write to it without telling us."""
    if _Watcher not in index.memo:
        index.memo[_Watcher] = _Watcher(_load_folder_state(index.db))
    watcher: _Watcher = index.memo[_Watcher]
    # From another HOME, the default library isn't the one that this memory was made with.
    is_same_home = index.settings.user_home == folders.normal(locations.user_home)
    if is_same_home and watcher.state.library.root != locations.library(index.settings.library):
        return False
    return watcher.files_are_unchanged()


class _Watcher:
    """Compares the library's files with one open index's record of them."""

    def __init__(self, state: FolderState) -> None:
        self.state = state
        self._matching: Stamps | None = None  # comparing with these is quicker than taking a digest

    def files_are_unchanged(self) -> bool:
        stamps = self.state.library.stamps()
        if stamps != self._matching and _digest_of(stamps) != self.state.stamps_digest:
            return False
        self._matching = stamps
        return True
