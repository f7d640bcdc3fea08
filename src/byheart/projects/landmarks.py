"""What a folder's path alone says: that it is a home, a temp folder, a worktree, or a shelf of projects."""

import re

from byheart import folders
from byheart.locations import Locations

# A history may come from another machine, so every system's layout counts.
_ANY_HOME = re.compile(r"(?i)(?:(?:/mnt)?/[a-z]|[a-z]:|/var)?/(?:home|users)/[^/]+|(?:/var)?/root")
_TEMP_FOLDERS = (
    "/tmp",
    "/private/tmp",
    "/var/tmp",
    "/private/var/tmp",
    "/var/folders",
    "/private/var/folders",
    "/dev/shm",
)
_WINDOWS_TEMP = re.compile(r"(?i)/(?:AppData/Local|Windows)/Temp(?:/|$)")
_SYSTEM = re.compile(
    r"(?i)[a-z]:(?:/users|/windows(?:/.*)?)?|/[^/]*|/(?:usr/local|var/www|mnt/[a-z]|Volumes/[^/]+)"
)
_NESTED_WORKTREE = re.compile(r"(.+?)(?:/\.\w+/worktrees|/\.worktrees|/\.trees|[._/-]worktrees)/[^/]+")
_MANAGED_WORKTREE = re.compile(
    r".+/\.(?:codex/worktrees/[^/]+/([^/]+)|(?:cursor/|claude-)worktrees/([^/]+)/[^/]+)"
)

_USER_FOLDERS = frozenset(
    "downloads download desktop documents dropbox onedrive library pictures music movies videos"
    " .config .local .cache .ssh téléchargements descargas scaricati загрузки 下载 ダウンロード".split()
)
# These hold projects, unless one is itself a repository.
_SHELVES = frozenset(
    "code coding projects project src source sources dev development developer work workspace workspaces"
    " repos repositories git github gitlab sites apps clients personal archive playground experiments"
    " ideaprojects pycharmprojects".split()
)
_PLACEHOLDER = re.compile(
    r"(?i)(?:new[ _-]?)?(?:project|folder|untitled|tmp|temp|test|scratch|sandbox|cwd)[ _(-]*\d*\)?"
)
# Parts of a project, which never stand for a project by themselves.
PARTS = frozenset("src lib libs test tests doc cmd pkg internal dist target node_modules".split())


class Landmarks:
    def __init__(self, locations: Locations, agent_homes: list[str], earlier_homes: list[str]) -> None:
        self._homes = [*folders.spellings(folders.normal(locations.user_home)), *earlier_homes]
        named = (locations.environ.get(variable, "") for variable in ("TMPDIR", "TEMP", "TMP"))
        self._temp = [
            *_TEMP_FOLDERS,
            *(each for path in named if path for each in folders.spellings(folders.normal(path))),
        ]
        self._tools = [folders.normal(path) for path in (*agent_homes, locations.home)]
        self._downloads = folders.normal(locations.environ.get("XDG_DOWNLOAD_DIR", ""))

    def is_home(self, folder: str) -> bool:
        return folder in self._homes or bool(_ANY_HOME.fullmatch(folder))

    def is_never_a_project(self, folder: str) -> bool:
        """A home, a folder above one, or one that the system made in it."""
        if self.is_home(folder) or any(folders.inside(home, folder) for home in self._homes):
            return True
        in_home = self.is_home(folders.parent(folder)) and folders.name(folder).lower() in _USER_FOLDERS
        return in_home or folder in ("/", "/home", "/Users", self._downloads, *self._temp)

    def is_shelf(self, folder: str) -> bool:
        return folders.name(folder).lower() in _SHELVES or bool(_SYSTEM.fullmatch(folder))

    def is_throwaway(self, folder: str) -> bool:
        """In the temp folder, or in an agent's own. Work there can belong to a project, but makes none."""
        if _WINDOWS_TEMP.search(folder):
            return True
        if any(folders.inside(folder, tool) for tool in self._tools):
            return not managed_worktree(folder)
        in_temp = any(folders.inside(folder, temp) for temp in self._temp if temp.strip("/"))
        return in_temp and not any(folders.inside(folder, home) for home in self._homes)


def is_placeholder(name: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(name))


def managed_worktree(folder: str) -> tuple[str, str] | None:
    """A worktree that an agent keeps in its own home: its top folder, and its repository's name."""
    found = _MANAGED_WORKTREE.match(folder) if "worktrees/" in folder else None
    return (found[0], found[1] or found[2]) if found else None


def nested_worktree(folder: str) -> tuple[str, str] | None:
    """A worktree kept in or beside its repository by convention: its top folder, and the repository's."""
    found = _NESTED_WORKTREE.match(folder) if "trees/" in folder else None
    return (found[0], found[1]) if found else None
