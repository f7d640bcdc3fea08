"""What an import keeps out of the archive: excluded folders, and what is switched off or forgotten."""

import os
from typing import TYPE_CHECKING

from byheart import folders
from byheart.archive.kept_out import KeptOut, Mark, digests_of
from byheart.archive.store import Archive
from byheart.locations import Locations, digest
from byheart.model import Contact, Kind, Place
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.verdicts import Boundaries, Finding
from byheart.projects import touch_scan
from byheart.projects.judge import Judge
from byheart.projects.sites import Sites

if TYPE_CHECKING:
    from byheart.privacy.paths.trail import Trail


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
        self._archive = archive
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

    def trail_of(self, conversation_id: int) -> "Trail":
        """The trail of a conversation as far as it is stored; with 0, a new one."""
        last_id = self._archive.last_message_id()
        return touch_scan.trail_until(self._archive, conversation_id, last_id, self._locations.user_home)

    def keep_out(self, agent: str, session_id: str, time: int, finding: Finding) -> None:
        """Mark a conversation that has touched something excluded."""
        path = finding.copy_of or finding.touch.path
        cause = next((glob for glob in self.excluded_globs if folders.selects([glob], path)), "")
        self.kept_out.add(
            agent, session_id, Mark(time, digests_of(self.excluded_globs), digest(cause) if cause else "")
        )

    def keep_out_files_changed_by(self, kind: str, text: str) -> None:
        """Take note of a message that isn't stored, because it comes after an excluded folder was touched."""
        if kind not in (Kind.EDIT, Kind.COMMAND):
            return
        for touch in self.trail_of(0).of_message(kind, text):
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
