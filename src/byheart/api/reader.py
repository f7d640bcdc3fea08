"""Looking things up in the hot index, from a process that may take its time."""

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from byheart import deadlines, folders
from byheart.errors import ByheartError
from byheart.index.reader import CardRow, Index, StaleIndex, View, stored_value
from byheart.library.folder import LibraryFolder
from byheart.locations import Locations, stamp
from byheart.locks import Lock
from byheart.text.spelling import name_key

if TYPE_CHECKING:
    from byheart.search.history import History
    from byheart.search.meaning.fusion import Meaning
    from byheart.search.searching import Fuser, Search


class Reader:
    """Keeps the index open, and follows it when another process replaces it or changes the library."""

    def __init__(self, locations: Locations) -> None:
        self.locations = locations
        self._open: tuple[tuple[str, str], Index] | None = None
        self._meaning: Meaning | None = None

    def view(self, cwd: str = "", access: str | None = None, *, owner: bool = False) -> View:
        return self._index().view(cwd, access, owner=owner)

    def held_view(self, access: str | None, cwd: str = "") -> View:
        """For a caller that holds the write lock and has just refreshed, and so must not refresh again."""
        return self._opened().view(cwd, access, owner=True)

    @contextmanager
    def history(self, view: View) -> "Iterator[History]":
        from byheart.archive import store
        from byheart.search.history import History

        with store.reading(self.locations) as archive:
            yield History(view, archive)

    @contextmanager
    def search(self, history: "History") -> "Iterator[Search]":
        """By meaning too, if the owner has installed a model."""
        import sqlite3

        from byheart.search import postings
        from byheart.search.searching import Search

        for attempt in range(2):
            with postings.reading(self.locations, patience=30) as index:
                if index or attempt:
                    try:
                        yield Search(history, index, self._fuser())
                    except sqlite3.DatabaseError as error:
                        with suppress(OSError):
                            os.unlink(self.locations.word_index)
                        raise ByheartError(
                            f"The search index was damaged ({error}), and is made anew. Try again."
                        ) from error
                    return
            from byheart.pipeline.refresh import refresh

            refresh(self.locations, agents=[])

    def _fuser(self) -> "Fuser | None":
        if not os.path.isdir(self.locations.model):
            return None
        if self._meaning is None:
            from byheart.search.meaning.fusion import Meaning

            self._meaning = Meaning(self.locations)
        return self._meaning.fuse

    def _index(self) -> Index:
        try:
            index = self._opened()
            if self._has_the_library(index):
                return index
            self._await_turn()
        except StaleIndex:
            pass
        from byheart.pipeline.refresh import refresh

        refresh(self.locations, agents=[])
        try:
            return self._opened()
        except StaleIndex as error:
            raise ByheartError(f"Can't read the memory: {error}. Try again.") from error

    def _await_turn(self) -> None:
        lock = Lock(self.locations.write_lock)
        if not lock.acquire(deadlines.WRITE_LOCK):
            raise ByheartError(
                "The library has changed, and a long import has to finish first. Try again soon."
            )
        lock.release()

    def _opened(self) -> Index:
        stamps = (stamp(self.locations.index), stamp(self.locations.config))
        if not self._open or self._open[0] != stamps:
            index = Index.open(self.locations)
            # Closed when the last view of it has gone, which may be in another thread.
            weakref.finalize(index, index.db.close)
            self._open = (stamps, index)
        return self._open[1]

    def _has_the_library(self, index: Index) -> bool:
        """Other programs write to the library without telling us."""
        if "shelf" not in index.memo:
            index.memo["shelf"] = LibraryFolder.of(index.view()), stored_value(index.db, "shelf")[1]
        shelf, state = index.memo["shelf"]
        # From another HOME, the default library isn't the one that this memory was made with.
        same_home = index.settings.user_home == folders.normal(self.locations.user_home)
        moved = same_home and shelf.root != self.locations.library(index.settings.library)
        stamps = shelf.stamps()
        if stamps != index.memo.get("stamps") and shelf.state(stamps)[1] != state:
            return False
        index.memo["stamps"] = stamps
        return not moved

    def find(self, view: View, name: str) -> list[CardRow]:
        """The entities called ``name``, this folder's first; or the project at that path."""
        found = view.named(name_key(name))
        if not found and (name == "." or "/" in name or os.sep in name):
            there = self._opened().view(self.locations.expand(name), view.audience.level, owner=True).here
            found = [there] if there and view.audience.sees(there.level, there.group) else []
        if not found:
            near = nearest(view, name)
            hint = f"Did you mean {' or '.join(near)}?" if near else "See byheart list."
            raise ByheartError(f"Nothing by that name is known here. {hint}")
        return sorted(found, key=lambda card: not (view.here and card.id == view.here.id))

    def find_one(self, view: View, name: str) -> CardRow:
        """For a change, where a guess between namesakes won't do. ``name`` may also be "uid:" and a uid."""
        if by_uid := view.with_uids([name.removeprefix("uid:")]) if name.startswith("uid:") else {}:
            return next(iter(by_uid.values()))
        first, *others = self.find(view, name)
        placed = [each for each in (first, *others) if each.details.path]
        if placed[1:] and not (view.here and first.id == view.here.id):
            paths = " or ".join(each.details.path for each in placed[:5])
            raise ByheartError(f"{len(placed)} projects are called {first.name}. Give the folder: {paths}")
        return next(iter(placed), first)


def nearest(view: View, name: str) -> list[str]:
    from difflib import get_close_matches

    rows = view.db.execute(
        "SELECT spelling, name, level, isolated FROM name JOIN entity ON id = entity WHERE NOT stemmed"
    )
    names = {spelling.lower(): own for spelling, own, *place in rows if view.audience.sees(*place)}
    typed = name[:200].lower()
    close = get_close_matches(typed, names, n=3, cutoff=0.7) or [
        each for each in names if typed[2:] and typed in each
    ]
    return list(dict.fromkeys(names[each] for each in close))[:3]
