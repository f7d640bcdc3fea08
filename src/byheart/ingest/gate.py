"""What an import keeps out of the archive: excluded folders, and what is switched off or forgotten."""

import os

from byheart import folders
from byheart.locations import Locations, digest
from byheart.privacy.forgotten import Forgotten
from byheart.projects.sites import Sites


class ImportGate:
    def __init__(
        self, locations: Locations, excluded_globs: tuple[str, ...], forgotten: Forgotten, sites: Sites
    ) -> None:
        self.excluded_globs = excluded_globs
        self.exclusions_version = digest("\0".join(excluded_globs))
        self.forgotten = forgotten
        self._locations = locations
        self.sites = sites
        self._is_excluded: dict[str, bool] = {}

    def excludes_folder(self, folder: str) -> bool:
        """Whether the folder, or the repository that it is a worktree of, is excluded or forgotten."""
        if folder not in self._is_excluded:
            self._is_excluded[folder] = self._is_forgotten(folder) or self._matches_a_glob(folder)
        return self._is_excluded[folder]

    def excludes_conversation(self, agent: str, session_id: str) -> bool:
        """Whether byheart was switched off in the conversation, or the owner has had it forgotten."""
        was_off = os.path.exists(self._locations.off_mark(agent, session_id))
        return was_off or self.forgotten.has_session(agent, session_id)

    def _is_forgotten(self, folder: str) -> bool:
        if not self.forgotten.has_projects:
            return False
        site = self.sites.peek(folder)
        return self.forgotten.has_project(folder, site.checkout, site.root, site.remote)

    def _matches_a_glob(self, folder: str) -> bool:
        if not self.excluded_globs:
            return False
        if folders.selects(self.excluded_globs, folder):
            return True
        return folders.selects(self.excluded_globs, self.sites.peek(folder).root)
