"""Looking things up in the hot index, from a process that may take its time."""

import os
import weakref

from byheart import folders
from byheart.errors import ByheartError
from byheart.locations import Locations, stamp
from byheart.recognition.index import Card, Index, StaleIndex, View
from byheart.recognition.spelling import name_key


class Reader:
    """Keeps the index open, and follows it when another process replaces it."""

    def __init__(self, locations: Locations) -> None:
        self.locations = locations
        self._open: tuple[tuple[str, str], Index] | None = None

    def view(self, cwd: str = "", access: str | None = None, *, owner: bool = False) -> View:
        return self._index().view(cwd, access, owner=owner)

    def _index(self) -> Index:
        stamps = (stamp(self.locations.index), stamp(self.locations.config))
        if self._open and self._open[0] == stamps:
            return self._open[1]
        try:
            index = Index.open(self.locations)
        except StaleIndex:
            from byheart.ingest.refresh import refresh

            refresh(self.locations, agents=[])
            try:
                index = Index.open(self.locations)
            except StaleIndex as error:
                raise ByheartError(f"Can't read the memory: {error}. Try again.") from error
        # Closed when the last view of it has gone, which may be in another thread.
        weakref.finalize(index, index.db.close)
        self._open = (stamps, index)
        return index

    def find(self, view: View, name: str) -> list[Card]:
        """The entities called ``name``, this folder's first; or the project at that path."""
        found = view.named(name_key(name))
        if not found and (name == "." or "/" in name or os.sep in name):
            there = (
                self._index()
                .view(folders.normal(self.locations.expand(name)), view.audience.level, owner=True)
                .here
            )
            found = [there] if there and view.audience.sees(there.level, there.group) else []
        if not found:
            from difflib import get_close_matches

            near = get_close_matches(name[:200], {card.name for card in view.all_cards()}, n=3, cutoff=0.7)
            hint = f"Did you mean {' or '.join(near)}?" if near else "See byheart list."
            raise ByheartError(f"Nothing by that name is known here. {hint}")
        return sorted(found, key=lambda card: not (view.here and card.id == view.here.id))
