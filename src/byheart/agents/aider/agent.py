"""Where Aider keeps its history and its settings. It has no hooks, so it reads L0 from a file.

Imports inside methods are slow ones, which a refresh that finds nothing new doesn't need.
"""

import os
from collections.abc import Callable, Iterable, Iterator

from byheart.agents.base import Agent
from byheart.agents.reading import Checkpoint
from byheart.agents.settings_files import Commands, Edit
from byheart.locations import Locations
from byheart.model import Event

_HISTORY = ".aider.chat.history.md"


class Aider(Agent):
    id = "aider"
    name = "Aider"

    def home(self, locations: Locations) -> str:
        return os.path.join(locations.user_home, ".aider")

    def homes(self, locations: Locations) -> list[str]:
        return [self.home(locations), _settings_file(locations)]

    def project_transcripts(self, locations: Locations, folders: Callable[[], list[str]]) -> Iterator[str]:
        # Aider keeps no list of where it has been used, so every known folder is tried.
        paths = [os.path.join(folder, _HISTORY) for folder in folders()]
        moved = locations.environ.get("AIDER_CHAT_HISTORY_FILE")
        if moved:
            paths.insert(0, locations.expand(moved))
        return filter(os.path.isfile, dict.fromkeys(paths))

    def read(self, path: str, state: str, locations: Locations) -> Iterable[Event | Checkpoint]:
        from byheart.agents.aider.history import read

        return read(path, state)

    def context_file(self, locations: Locations) -> str:
        return os.path.join(locations.home, "aider.md")

    def edits(self, home: str, locations: Locations, commands: Commands) -> list[Edit]:
        from byheart.agents.aider.read_list import ReadListEdit

        return [ReadListEdit(_settings_file(locations), self.context_file(locations))]


def _settings_file(locations: Locations) -> str:
    return os.path.join(locations.user_home, ".aider.conf.yml")


AGENT = Aider()
