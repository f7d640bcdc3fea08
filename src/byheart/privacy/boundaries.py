"""Which folders are excluded, private or isolated, and so who may see the work done in them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from byheart import folders
from byheart.privacy.visibility import PRIVATE, TEAM


class Scope(NamedTuple):
    """Who may see something."""

    level: str
    group: str = ""  # the isolated group that it stays in, if any


UNRESTRICTED = Scope(TEAM)
OWNER_ONLY = Scope(PRIVATE)


class RestrictedProject(NamedTuple):
    """One folder of a project that is private or isolated."""

    folder: str
    level: str
    group: str


class Boundaries(NamedTuple):
    """The folders that are restricted, by globs in the settings or by a note on their project."""

    exclude: tuple[str, ...] = ()
    private: tuple[str, ...] = ()
    isolate: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each group's name, with its globs
    projects: tuple[RestrictedProject, ...] = ()

    @classmethod
    def from_stored(cls, stored: list[Any]) -> "Boundaries":
        exclude, private, isolate, projects = stored
        return cls(exclude, private, isolate, tuple(map(RestrictedProject._make, projects)))

    def restricts_anything(self) -> bool:
        return bool(self.exclude or self.private or self.isolate or self.projects)

    def scope_of(self, worked_in: Iterable[str]) -> Scope | None:
        """Who may see work that was done in all of these folders. None if one of them is excluded."""
        if not self.restricts_anything():
            return UNRESTRICTED
        level = TEAM
        groups = set()
        for folder in worked_in:
            if folders.selects(self.exclude, folder):
                return None
            project = self._project_of(folder)
            if self._is_private(folder, project):
                level = PRIVATE
            group = self._group_of(folder, project)
            if group:
                groups.add(group)
        if len(groups) > 1:
            return OWNER_ONLY  # what spans two groups belongs in neither
        return Scope(level, min(groups, default=""))

    def _project_of(self, folder: str) -> RestrictedProject | None:
        """The innermost restricted project that holds the folder."""
        holders = [project for project in self.projects if folders.inside(folder, project.folder)]
        return max(holders, default=None)

    def _is_private(self, folder: str, project: RestrictedProject | None) -> bool:
        if project and project.level == PRIVATE:
            return True
        return folders.selects(self.private, folder) or folders.is_obscured(folder)

    def _group_of(self, folder: str, project: RestrictedProject | None) -> str:
        if project and project.group:
            return project.group
        return min((name for name, globs in self.isolate if folders.selects(globs, folder)), default="")
