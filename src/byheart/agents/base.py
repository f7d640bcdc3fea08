"""What byheart needs from an agent: where its history is, how to read it, and how to wire it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, Protocol

from byheart.locations import Locations
from byheart.model import AgentMemory, Event

if TYPE_CHECKING:
    from byheart.agents.settings_files import Commands, Edit


class BadLine(Exception):
    """A line of a transcript is not a record of the agent's format."""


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
    id: str
    name: str
    hooks: tuple[Hook, ...]
    role = "General-purpose coding assistant."  # for its manifest, unless config.toml says otherwise
    after_setup = ""  # what the user still has to do

    @abstractmethod
    def home(self, locations: Locations) -> str:
        """The agent's own folder. The agent is present if it exists."""

    @abstractmethod
    def transcripts(self, home: str) -> Iterator[str]:
        """Every file of history, parents before their sub-agents."""

    @abstractmethod
    def reader(self, path: str, state: str) -> Reader:
        """A reader for ``path``, going on from a saved ``state`` unless that is empty."""

    @abstractmethod
    def memory_files(self, home: str, known_folders: Callable[[], list[str]]) -> Iterator[MemoryFile]:
        """The files that the agent keeps its own memory in."""

    @abstractmethod
    def memories(self, file: MemoryFile, text: str) -> Iterator[AgentMemory]:
        """The passages in one of those files."""

    @abstractmethod
    def hook_file(self, home: str) -> str:
        """The settings file that holds the agent's hooks."""

    @abstractmethod
    def edits(self, home: str, locations: Locations, commands: "Commands") -> "list[Edit]":
        """What setup adds to the agent's settings: one edit for each file."""

    @abstractmethod
    def check(self, home: str) -> Iterator[Check]:
        """Anything in the agent's settings that keeps our installed hooks from running."""
