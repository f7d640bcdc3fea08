import os
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from byheart.agents.base import Agent
from byheart.agents.reading import Checkpoint
from byheart.locations import Locations
from byheart.model import Event

if TYPE_CHECKING:
    from byheart.agents.settings_files import Commands, Edit


_HISTORY = ".aider.chat.history.md"


class Aider(Agent):
    id = "aider"
    name = "Aider"

    def home(self, locations: Locations) -> str:
        return os.path.join(locations.user_home, ".aider")

    def homes(self, locations: Locations) -> list[str]:
        return [self.home(locations), self._settings(locations)]

    def _settings(self, locations: Locations) -> str:
        return os.path.join(locations.user_home, ".aider.conf.yml")

    def project_transcripts(self, locations: Locations, folders: Callable[[], list[str]]) -> Iterator[str]:
        """Aider keeps no list of where it has been used."""
        moved = [locations.expand(path)] if (path := locations.environ.get("AIDER_CHAT_HISTORY_FILE")) else []
        return filter(
            os.path.isfile, dict.fromkeys([*moved, *(os.path.join(each, _HISTORY) for each in folders())])
        )

    def read(self, path: str, state: str, locations: Locations) -> Iterable[Event | Checkpoint]:
        from byheart.agents.aider.history import read

        return read(path, state)

    def context_file(self, locations: Locations) -> str:
        return os.path.join(locations.home, "aider.md")

    def edits(self, home: str, locations: Locations, commands: "Commands") -> "list[Edit]":
        from byheart.agents.aider.read_list import ReadListEdit

        return [ReadListEdit(self._settings(locations), self.context_file(locations))]


AGENT = Aider()
