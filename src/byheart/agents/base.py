"""What byheart needs from an agent: where its history is, how to read it, and how to wire it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, Protocol

from byheart.locations import Locations
from byheart.model import AgentMemory, Event

if TYPE_CHECKING:
    from byheart.agents.settings_files import Commands, Edit


class BadLine(Exception):
    """A line of a transcript is not a record of the agent's format."""


class UnknownFormat(Exception):
    """A file is of a version that can't be read. It is reported, and tried again at each import."""


class Checkpoint(NamedTuple):
    """Among a document's events: all before it are done, and ``state`` is what a later read needs to skip them."""

    state: str


class Reader(Protocol):
    """Turns the lines of one transcript into events."""

    def read(self, line: bytes) -> Iterable[Event]:
        """Raises ``BadLine``."""

    def save(self) -> str:
        """What a later reader needs to go on from here. It is stored unredacted: no text belongs in it."""


class Hook(NamedTuple):
    """One entry in an agent's hook settings."""

    event: str
    matcher: str = ""
    timeout: int = 5


class Check(NamedTuple):
    """One finding of ``doctor``."""

    level: str  # "ok", "warning" or "problem"
    subject: str
    finding: str
    remedy: str = ""


class MemoryFile(NamedTuple):
    path: str
    folder: str = ""  # what it is about, if its place tells


class Agent(ABC):
    """Only ``id``, ``name`` and ``home`` are needed. The rest is for what the agent has."""

    id: str
    name: str
    role = "General-purpose coding assistant."  # for its manifest, unless config.toml says otherwise
    hooks: tuple[Hook, ...] = ()
    dialect = ""  # of a plugin: the module that has its DIALECT, if that isn't Claude Code's
    after_setup = ""  # what the user still has to do

    @abstractmethod
    def home(self, locations: Locations) -> str:
        """The agent's own folder."""

    def homes(self, locations: Locations) -> list[str]:
        """All its folders. The agent is present if one exists."""
        return [self.home(locations)]

    def transcripts(self, home: str) -> Iterable[str]:
        """Every file of history, parents before their sub-agents."""
        return ()

    def project_transcripts(self, locations: Locations, folders: Callable[[], list[str]]) -> Iterable[str]:
        """History that it keeps in the user's projects. ``folders`` are those that are known, and not excluded."""
        return ()

    def reader(self, path: str, state: str) -> Reader | None:
        """For a file that grows by lines: a reader that goes on from a saved ``state`` unless that is empty."""
        return None

    def read(self, path: str, state: str, locations: Locations) -> Iterable[Event | Checkpoint]:
        """For any other file, each time it changes. Events that were reported before are stored only once."""
        return ()

    def memory_files(self, home: str, known_folders: Callable[[], list[str]]) -> Iterable[MemoryFile]:
        """The files that the agent keeps its own memory in."""
        return ()

    def memories(self, file: MemoryFile, text: str) -> Iterator[AgentMemory]:
        """The passages in one of those files."""
        yield AgentMemory(file.folder, text.strip())

    def hook_file(self, home: str) -> str:
        """The settings file that holds the agent's hooks."""
        return os.path.join(home, "settings.json")

    def edits(self, home: str, locations: Locations, commands: "Commands") -> "list[Edit]":
        """What setup adds to the agent's settings: one edit for each file."""
        from byheart.agents.hook_settings import HookEdit

        return [HookEdit(self.hook_file(home), self.hooks, commands.hook)] if self.hooks else []

    def context_file(self, locations: Locations) -> str:
        """For an agent without hooks: the file that is kept up to date with L0 for it."""
        return ""

    def check(self, home: str) -> Iterable[Check]:
        """Anything in the agent's settings that keeps our installed hooks from running."""
        return ()
