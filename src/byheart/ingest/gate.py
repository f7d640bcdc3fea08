"""What an import keeps out of the archive: excluded folders, and what is switched off or forgotten."""

import os

from byheart.archive.kept_out import KeptOut
from byheart.archive.store import Archive
from byheart.locations import Locations, digest
from byheart.model import Contact, Kind, Place
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.trail import Trail
from byheart.privacy.verdicts import Boundaries
from byheart.projects.judge import Judge
from byheart.projects.sites import Sites


class ImportGate:
    def __init__(
        self,
        locations: Locations,
        archive: Archive,
        boundaries: Boundaries,
        forgotten: Forgotten,
        sites: Sites,
    ) -> None:
        self.excluded_globs = boundaries.exclude
        self.exclusions_version = digest("\0".join(boundaries.exclude))
        self.forgotten = forgotten
        self.sites = sites
        self.judge = Judge(boundaries, sites, archive)
        self.kept_out = KeptOut(archive)
        self.user_home = locations.user_home
        self._locations = locations
        self._is_excluded: dict[Place, bool] = {}

    def excludes_place(self, place: Place) -> bool:
        """Whether the folder, or a repository that it is a copy of, is excluded or forgotten."""
        if place not in self._is_excluded:
            self._is_excluded[place] = self._is_forgotten(place.folder) or self._is_under_a_glob(place)
        return self._is_excluded[place]

    def excludes_folder(self, folder: str) -> bool:
        return self.excludes_place(Place(folder))

    def excludes_conversation(self, agent: str, session_id: str) -> bool:
        """Whether byheart was switched off in the conversation, or the owner has had it forgotten."""
        was_off = os.path.exists(self._locations.off_mark(agent, session_id))
        return was_off or self.forgotten.has_session(agent, session_id)

    def keep_out_files_changed_by(self, kind: str, text: str) -> None:
        """Take note of a message that isn't stored, because it comes after an excluded folder was touched."""
        if kind not in (Kind.EDIT, Kind.COMMAND):
            return
        for touch in Trail(self.user_home).of_message(kind, text):
            if touch.how == Contact.EDITED:
                self.kept_out.add_file(touch.path, self.excluded_globs)

    def _is_forgotten(self, folder: str) -> bool:
        if not self.forgotten.has_projects:
            return False
        site = self.sites.peek(folder)
        return self.forgotten.has_project(folder, site.checkout, site.root, site.remote)

    def _is_under_a_glob(self, place: Place) -> bool:
        if not self.excluded_globs:
            return False
        self.judge.notice([place])
        return self.judge.of_place(place).scope is None
