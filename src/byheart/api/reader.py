"""Looking things up in the hot index, from a process that may take its time.

Most commands need the index alone, so the archive, search and the refresh are imported when they are used.
"""

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from byheart import deadlines
from byheart.errors import ByheartError
from byheart.index.reader import CardRow, Index, StaleIndex, View
from byheart.library.index_records import has_current_library
from byheart.locations import Locations, stamp
from byheart.locks import Lock
from byheart.text.spelling import name_key

if TYPE_CHECKING:
    from byheart.passages.reading import Passages
    from byheart.search.history import History
    from byheart.search.meaning.fusion import Meaning
    from byheart.search.postings import Postings
    from byheart.search.searching import Fuser, Search


class Reader:
    """Keeps the index open, and follows it when another process replaces it or changes the library."""

    def __init__(self, locations: Locations) -> None:
        self.locations = locations
        self._index: Index | None = None
        self._stamps = ("", "")  # of the index and of config.toml, when the index was opened
        self._meaning: Meaning | None = None

    def view(self, cwd: str = "", access: str | None = None, *, owner: bool = False) -> View:
        """What can be seen from ``cwd``. A stale index is refreshed first. Raises ``ByheartError``."""
        return self._current_index().view(cwd, access, owner=owner)

    def held_view(self, access: str | None, cwd: str = "") -> View:
        """The view for a caller that holds the write lock and has just refreshed, and so must not refresh again."""
        return self._opened().view(cwd, access, owner=True)

    @contextmanager
    def history(self, view: View) -> "Iterator[History]":
        from byheart.archive import store
        from byheart.search.history import History

        with store.reading(self.locations) as archive:
            yield History(view, archive)

    @contextmanager
    def search(self, history: "History") -> "Iterator[Search]":
        """A search of ``history``; by meaning too, if the owner has installed a model."""
        import sqlite3

        from byheart.search.searching import Search

        with self._word_index() as word_index, self._passages(history.view) as passages:
            try:
                yield Search(history, word_index, self._fuser(), passages)
            except sqlite3.DatabaseError as error:
                for path in (self.locations.word_index, self.locations.passages):
                    with suppress(OSError):
                        os.unlink(path)
                raise ByheartError(
                    f"The search index was damaged ({error}), and is made anew. Try again."
                ) from error

    @contextmanager
    def _word_index(self) -> "Iterator[Postings | None]":
        """The word index, which is made first if it is missing."""
        from byheart.search import postings

        with postings.reading(self.locations, patience=deadlines.SEARCH_INDEX) as word_index:
            if word_index:
                yield word_index
                return
        self._refresh()
        with postings.reading(self.locations, patience=deadlines.SEARCH_INDEX) as word_index:
            yield word_index

    @contextmanager
    def _passages(self, view: View) -> "Iterator[Passages | None]":
        from byheart.passages.reading import opened

        passages = opened(self.locations, view)
        try:
            yield passages
        finally:
            if passages:
                passages.close()

    def _fuser(self) -> "Fuser | None":
        if not os.path.isdir(self.locations.model):
            return None
        if self._meaning is None:
            from byheart.search.meaning.fusion import Meaning

            self._meaning = Meaning(self.locations)
        return self._meaning.fuse

    def _current_index(self) -> Index:
        try:
            index = self._opened()
            if has_current_library(index, self.locations):
                return index
            self._await_turn()
        except StaleIndex:
            pass
        self._refresh()
        try:
            return self._opened()
        except StaleIndex as error:
            raise ByheartError(f"Can't read the memory: {error}. Try again.") from error

    def _refresh(self) -> None:
        from byheart.pipeline.refresh import refresh

        refresh(self.locations, agents=[])

    def _await_turn(self) -> None:
        lock = Lock(self.locations.write_lock)
        if not lock.acquire(deadlines.WRITE_LOCK):
            raise ByheartError(
                "The library has changed, and a long import has to finish first. Try again soon."
            )
        lock.release()

    def _opened(self) -> Index:
        stamps = (stamp(self.locations.index), stamp(self.locations.config))
        if self._index is None or stamps != self._stamps:
            index = Index.open(self.locations)
            if os.name == "nt":
                index.let_go_of_the_file()
            self._index = index
            self._stamps = stamps
            # Closed when the last view of it has gone, which may be in another thread.
            weakref.finalize(self._index, self._index.db.close)
        return self._index

    def find(self, view: View, name: str) -> list[CardRow]:
        """The entities called ``name``, this folder's first; or the project at that path. Raises ``ByheartError``."""
        found = view.named(name_key(name)) or self._project_at(view, name)
        if not found:
            near = nearest(view, name)
            hint = f"Did you mean {' or '.join(near)}?" if near else "See byheart list."
            raise ByheartError(f"Nothing by that name is known here. {hint}")
        return sorted(found, key=lambda card: not view.is_here(card))

    def find_one(self, view: View, name: str) -> CardRow:
        """Like ``find``, for a change, where a guess between namesakes won't do. ``name`` may be "uid:" and a uid."""
        if name.startswith("uid:"):
            for card in view.with_uids([name.removeprefix("uid:")]).values():
                return card
        found = self.find(view, name)
        projects = [card for card in found if card.details.path]
        if len(projects) > 1 and not view.is_here(found[0]):
            paths = " or ".join(card.details.path for card in projects[:5])
            raise ByheartError(
                f"{len(projects)} projects are called {found[0].name}. Give the folder: {paths}"
            )
        return projects[0] if projects else found[0]

    def _project_at(self, view: View, path: str) -> list[CardRow]:
        is_a_path = path == "." or "/" in path or os.sep in path
        if not is_a_path:
            return []
        project = self._opened().view(self.locations.expand(path), view.audience.level, owner=True).here
        return [project] if project and view.audience.sees(project.level, project.group) else []


def nearest(view: View, name: str) -> list[str]:
    """Up to three known names that ``name`` may be a slip for, or a part of."""
    from difflib import get_close_matches

    query = "SELECT spelling, name, level, isolated FROM name JOIN entity ON id = entity WHERE NOT stemmed"
    entity_names = {
        spelling.lower(): entity_name
        for spelling, entity_name, level, group in view.db.execute(query)
        if view.audience.sees(level, group)
    }
    typed = name[:200].lower()
    close = get_close_matches(typed, entity_names, n=3, cutoff=0.7)
    if not close and len(typed) > 2:
        close = [spelling for spelling in entity_names if typed in spelling]
    return list(dict.fromkeys(entity_names[spelling] for spelling in close))[:3]
