"""What a folder's path alone says: that it is a home, a temp folder, a worktree, or a shelf.

A shelf is a folder like ``~/code``, which holds projects and is none itself.
"""

import re
from typing import NamedTuple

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
    r""".+/(?: \.codex/worktrees/[^/]+/([^/]+)
             | (?:\.cursor/worktrees|\.claude-worktrees|conductor/workspaces)/([^/]+)/[^/]+)""",
    re.VERBOSE,
)
_HOLDS_WORKTREES = re.compile(r"(?i)(?:.*[-_.])?(?:(?:work)?trees?|wts?|workspaces)")
# What apps make for a chat that has no folder: Codex, Claude's desktop app and its sandbox, and any
# that keeps such folders in a hidden one of its own, as Copilot and Antigravity do.
_CHAT_FOLDER = re.compile(
    r"""(?x) /Codex/\d{4}-\d\d-\d\d (?:[-/]|$) | /Documents/Codex$
    | /Claude[^/]*/(?:scratch-workspaces|local-agent-mode-sessions) (?:/|$)
    | ^/sessions/[^/]+ (?:/mnt)? (?:/outputs|/uploads|$)
    | /\.[^/]+/(?:[^/]+/){0,2} (?:chats?|scratch|playground) (?:/|$)"""
)

_USER_FOLDERS = frozenset(
    "downloads download desktop documents dropbox onedrive library pictures music movies videos"
    " .config .local .cache .ssh téléchargements descargas scaricati загрузки 下载 ダウンロード".split()
)
# Shelves: folders that hold projects, unless one is itself a repository.
_SHELVES = frozenset(
    "code coding projects project src source sources dev development developer work workspace workspaces"
    " repos repositories git github gitlab sites apps clients personal archive playground experiments"
    " ideaprojects pycharmprojects".split()
)
_ARCHIVE_FOLDERS = ("archive", "archived", "archives", "attic")
_PLACEHOLDER = re.compile(
    r"(?i)(?:new[ _-]?)?(?:project|folder|untitled|tmp|temp|test|scratch|sandbox|cwd)[ _(-]*\d*\)?"
)
# Parts of a project, which never stand for a project by themselves.
PARTS = frozenset("src lib libs test tests doc cmd pkg internal dist target node_modules".split())


class ManagedWorktree(NamedTuple):
    """A worktree that an agent, or a tool that drives agents, keeps in its own home."""

    top: str
    repository_name: str


class NestedWorktree(NamedTuple):
    """A worktree that is kept in or beside its repository, by a common convention."""

    top: str
    repository: str


class Landmarks:
    """Knows the folders that are special on this machine, beside those that are on any."""

    def __init__(self, locations: Locations, agent_homes: list[str], earlier_homes: list[str]) -> None:
        self._homes = folders.spellings(folders.normal(locations.user_home)) + earlier_homes
        self._temp_folders: list[str] = list(_TEMP_FOLDERS)
        for variable in ("TMPDIR", "TEMP", "TMP"):
            named = locations.environ.get(variable)
            if named:
                self._temp_folders += folders.spellings(folders.normal(named))
        self._tool_homes = [folders.normal(path) for path in (*agent_homes, locations.home)]
        downloads = folders.normal(locations.environ.get("XDG_DOWNLOAD_DIR", ""))
        self._system_folders = {"/", "/home", "/Users", downloads}.union(self._temp_folders)

    def is_home(self, folder: str) -> bool:
        return folder in self._homes or bool(_ANY_HOME.fullmatch(folder))

    def is_never_a_project(self, folder: str) -> bool:
        """Whether it is a home, a folder above one, or one that the system made."""
        if folder in self._system_folders or self.is_home(folder):
            return True
        if any(folders.inside(home, folder) for home in self._homes):
            return True
        return folders.name(folder).lower() in _USER_FOLDERS and self.is_home(folders.parent(folder))

    def is_shelf(self, folder: str) -> bool:
        return folders.name(folder).lower() in _SHELVES or bool(_SYSTEM.fullmatch(folder))

    def is_above_projects(self, folder: str) -> bool:
        """Whether a search upwards for a project's top has gone too far at this folder."""
        return self.is_never_a_project(folder) or self.is_shelf(folder)

    def is_throwaway(self, folder: str) -> bool:
        """Whether it is in a temp folder, or in an agent's own. Work there can belong to a project, but makes none."""
        if _WINDOWS_TEMP.search(folder):
            return True
        if any(folders.inside(folder, tool_home) for tool_home in self._tool_homes):
            return not managed_worktree(folder)
        if any(folders.inside(folder, home) for home in self._homes):
            return False  # even if the home is in a temp folder
        return any(folders.inside(folder, temp) for temp in self._temp_folders if temp.strip("/"))


def is_placeholder(name: str) -> bool:
    """Whether a folder's name is like "New folder (2)"."""
    return bool(_PLACEHOLDER.fullmatch(name))


def is_chat_folder(folder: str) -> bool:
    """Whether an app made it, or a folder above it, for a chat that was begun without a project."""
    return bool(_CHAT_FOLDER.search(folder)) and not worktree_parts(folder)


def is_put_away(folder: str) -> bool:
    """Whether the folder lies directly in one with a name like "archive"."""
    parent_name = folders.name(folders.parent(folder))
    return parent_name.lower().strip("_.") in _ARCHIVE_FOLDERS


def managed_worktree(folder: str) -> ManagedWorktree | None:
    """The worktree in an agent's home that holds ``folder``, if there is one."""
    if "worktrees/" not in folder and "conductor/" not in folder:  # much quicker than the pattern
        return None
    found = _MANAGED_WORKTREE.match(folder)
    return ManagedWorktree(found[0], found[1] or found[2]) if found else None


def nested_worktree(folder: str) -> NestedWorktree | None:
    """The worktree that holds ``folder``, if its path follows a convention like ``app/.worktrees/fix``."""
    if "trees/" not in folder:
        return None
    found = _NESTED_WORKTREE.match(folder)
    return NestedWorktree(found[0], found[1]) if found else None


def worktree_parts(path: str) -> list[str]:
    """The folders of a path that may be named after a repository, because it leads through a folder of worktrees.

    Tools put the name on that folder itself, or one or two levels below it.
    """
    above = folders.lineage(path)[::-1]
    found = []
    for depth, folder in enumerate(above):
        if _HOLDS_WORKTREES.fullmatch(folders.name(folder)):
            found += above[depth : depth + 3]
    return found


def is_in_worktrees(path: str) -> bool:
    """Whether a folder above it is named for worktrees. One called "workspaces" may hold any projects."""
    names = [folders.name(folder).lower() for folder in folders.lineage(folders.parent(path))]
    return any(_HOLDS_WORKTREES.fullmatch(name) and "workspaces" not in name for name in names)
