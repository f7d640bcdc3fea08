"""Who may see the work done at one place or path. Every decision about a folder's privacy is made here."""

from collections.abc import Iterable
from functools import cached_property

from byheart import folders
from byheart.archive.store import Archive
from byheart.model import Contact, Place, Touch
from byheart.privacy.verdicts import OWNER_ONLY, UNRESTRICTED, Boundaries, Finding, Scope, strictest
from byheart.projects.copies import Copies, Original
from byheart.projects.sites import Sites


class Judge:
    """Applies the boundaries to a path, and to what it is in any repository that its own is a copy of."""

    def __init__(self, boundaries: Boundaries, sites: Sites, archive: Archive) -> None:
        self.boundaries = boundaries
        self._sites = sites
        self._archive = archive
        self._scopes: dict[str, Scope | None] = {}  # by the boundaries alone
        self._originals: dict[tuple[Place, bool], list[Original]] = {}

    @cached_property
    def copies(self) -> Copies:
        return Copies(self.boundaries.globs(), self._sites, self._archive)

    def remember_copies(self) -> None:
        """Store which folders were found to be copies. The caller commits."""
        if self.boundaries.restricts_anything():
            self.copies.save(self._archive)

    def notice(self, places: Iterable[Place]) -> list[Place]:
        """Learn of the restricted repositories among these places, before their copies are asked about.

        Returns the places that are restricted.
        """
        if not self.boundaries.restricts_anything():
            return []
        noticed = []
        for place in places:
            if self._scope_of(place.folder) != UNRESTRICTED and not folders.is_obscured(place.folder):
                self.copies.notice(place)
                noticed.append(place)
        return noticed

    def of_place(self, place: Place, started: int = 0) -> Finding:
        """Judge the work of a conversation that was at this place, and started at that time."""
        return self._finding(Touch(Contact.VISITED, place.folder), place, started)

    def of_touch(self, touch: Touch, started: int = 0) -> Finding:
        if touch.how == Contact.PRIVATE_MEMORY:
            return Finding(OWNER_ONLY, touch)
        if touch.how == Contact.CLONED and self.boundaries.restricts_anything():
            return self._strictest_of(touch, self.copies.originals_of_remote(touch.path))
        if touch.how == Contact.SEARCHED and self.boundaries.restricts_anything():
            return self._strictest_of(touch, self.copies.restricted_below(touch.path))
        if touch.how == Contact.CONTINUED:
            return Finding(UNRESTRICTED, touch)  # that depends on the other conversation's verdict
        return self._finding(touch, Place(touch.path), started)

    def of_folder(self, folder: str) -> Finding:
        """Judge a folder as it is now, without guessing."""
        touch = Touch(Contact.VISITED, folder)
        if not self.boundaries.restricts_anything():
            return Finding(UNRESTRICTED, touch)
        current = [original for original in self.copies.originals_of(folder) if not original.until]
        return self._strictest_of(touch, current)

    def _finding(self, touch: Touch, place: Place, started: int) -> Finding:
        if not self.boundaries.restricts_anything():
            return Finding(UNRESTRICTED, touch)
        originals = self._originals_of(place, was_visited=touch.how == Contact.VISITED)
        at_the_time = [original for original in originals if not original.until or started <= original.until]
        finding = self._strictest_of(touch, at_the_time)
        if finding.scope == UNRESTRICTED and self._cant_be_told(place.folder):
            return Finding(OWNER_ONLY, touch)
        return finding

    def _cant_be_told(self, path: str) -> bool:
        """On a mount that doesn't answer, what we have never seen may be a copy of anything."""
        if folders.answers(path):
            return False
        seen = (folder for folder in folders.lineage(path) if self._sites.was_seen(folder))
        nearest = next((folder for folder in seen if not folders.answers(folder)), "")
        return nearest != path and not (nearest and self._sites.peek(nearest).repository)

    def _strictest_of(self, touch: Touch, originals: list[Original]) -> Finding:
        scope = UNRESTRICTED if touch.how == Contact.CLONED else self._scope_of(touch.path)
        copy_of = ""
        for original in originals:
            stricter = strictest([scope, self._scope_of_copy(original)])
            if stricter != scope:
                scope = stricter
                copy_of = original.path
        return Finding(scope, touch, copy_of)

    def _originals_of(self, place: Place, *, was_visited: bool) -> list[Original]:
        if (place, was_visited) not in self._originals:
            guessed = self.copies.guess_originals(place, was_visited=was_visited)
            self._originals[place, was_visited] = self.copies.originals_of(place.folder) + guessed
        return self._originals[place, was_visited]

    def _scope_of_copy(self, original: Original) -> Scope | None:
        scope = self._scope_of(original.path)
        if scope is None and not original.is_certain:
            return OWNER_ONLY  # hidden from agents all the same, and not lost if the guess is wrong
        return scope

    def _scope_of(self, path: str) -> Scope | None:
        if path not in self._scopes:
            self._scopes[path] = self.boundaries.scope_of([path])
        return self._scopes[path]
