"""Who may see what a conversation read from byheart's own files, which hold hidden things too."""

from byheart import folders
from byheart.locations import Locations
from byheart.privacy.verdicts import OWNER_ONLY, UNRESTRICTED, Scope


class OwnFiles:
    """The notes, each as restricted as what it is about, and the stores that have everything."""

    def __init__(self, locations: Locations, restricted_notes: dict[str, Scope]) -> None:
        stores = (
            locations.archive,
            locations.index,
            locations.spare_index,
            locations.word_index,
            locations.passages,
            locations.carryover,
            locations.withheld,
        )
        self._stores = [folders.normal(store) for store in stores]
        self._notes_folder = folders.normal(locations.notes)
        self._restricted_notes = restricted_notes

    def has_restricted_notes(self) -> bool:
        return bool(self._restricted_notes)

    def is_restricted_note(self, path: str) -> bool:
        return path in self._restricted_notes

    def notes_elsewhere(self) -> list[str]:
        """The restricted notes of the brain folders."""
        return sorted(path for path in self._restricted_notes if not folders.inside(path, self._notes_folder))

    def may_matter(self, path: str) -> bool:
        """Whether the file is restricted, or is a note that may become so."""
        return folders.inside(path, self._notes_folder) or self.scope_of(path) != UNRESTRICTED

    def scope_of(self, path: str) -> Scope:
        if any(folders.inside(path, store) for store in self._stores):
            return OWNER_ONLY
        return self._restricted_notes.get(path, UNRESTRICTED)
