"""What byheart needs from an agent: where its history is, how to read it, and how to wire it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from byheart.agents.formats.hook_settings import Hook, HookEdit
from byheart.agents.reading import Checkpoint, MemoryFile, Reader
from byheart.agents.settings_files import Commands, Edit
from byheart.locations import Locations
from byheart.model import AgentMemory, Event

# The shells of Windows. An agent that prefers Git Bash uses PowerShell where there is none.
CMD, POWERSHELL, GIT_BASH = "cmd", "powershell", "git-bash"


class Check(NamedTuple):
    """One finding of ``doctor``."""

    level: str  # "ok", "warning" or "problem"
    subject: str
    finding: str
    remedy: str = ""


class Agent(ABC):
    """One coding agent. A subclass needs ``id``, ``name`` and ``home``; the rest is for what the agent has."""

    id: str
    name: str
    role = "General-purpose coding assistant."  # for its manifest, unless config.toml says otherwise
    hooks: tuple[Hook, ...] = ()
    dialect = ""  # of a plugin: the module that has its DIALECT, if that isn't Claude Code's
    after_setup = ""  # what the user still has to do
    appends_payload = False  # it may add the hook's input to the command's line, as a here-document
    windows_shell = CMD  # that runs its hooks there
    instruction_files: tuple[str, ...] = ()  # that it reads at every start, from a project's top

    @abstractmethod
    def home(self, locations: Locations) -> str:
        """Return the agent's own folder."""

    def homes(self, locations: Locations) -> list[str]:
        """List all the agent's folders. The agent is present if one exists."""
        return [self.home(locations)]

    def transcripts(self, home: str) -> Iterable[str]:
        """List every file of history in one home, parents before their sub-agents."""
        return ()

    def project_transcripts(self, locations: Locations, folders: Callable[[], list[str]]) -> Iterable[str]:
        """List the history that it keeps in the user's projects. ``folders`` gives those known and not excluded."""
        return ()

    def reader(self, path: str, state: str) -> Reader | None:
        """Make a reader for a file that grows by lines. It goes on from a saved ``state``, unless that is empty."""
        return None

    def read(self, path: str, state: str, locations: Locations) -> Iterable[Event | Checkpoint]:
        """Read a file that has no ``reader``, each time it changes. An event that repeats is stored only once."""
        return ()

    def memory_files(self, home: str, known_folders: Callable[[], list[str]]) -> Iterable[MemoryFile]:
        """List the files that the agent keeps its own memory in."""
        return ()

    def memories(self, file: MemoryFile, text: str) -> Iterator[AgentMemory]:
        """Split one memory file into passages."""
        yield AgentMemory(file.folder, text.strip())

    def hook_file(self, home: str) -> str:
        """Return the settings file that holds the agent's hooks."""
        return os.path.join(home, "settings.json")

    def edits(self, home: str, locations: Locations, commands: Commands) -> list[Edit]:
        """List what setup adds to the agent's settings: one edit for each file."""
        if not self.hooks:
            return []
        return [HookEdit(self.hook_file(home), self.hooks, commands.hook)]

    def skills_folder(self, home: str, locations: Locations) -> str:
        """Return the folder in which it finds the user's skills, if it has skills."""
        return ""

    def context_file(self, locations: Locations) -> str:
        """Return the file that is kept up to date with L0, for an agent without hooks."""
        return ""

    def check(self, home: str) -> Iterable[Check]:
        """Report anything in the agent's settings that keeps our installed hooks from running."""
        return ()
