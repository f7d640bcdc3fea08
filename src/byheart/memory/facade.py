import os
import threading

from byheart.locations import Locations
from byheart.memory.hydration import Hydration
from byheart.memory.reading import Reader
from byheart.memory.result import RecognitionResult, described
from byheart.memory.sentence import sentence
from byheart.recognition.context import with_cards
from byheart.recognition.matcher import match

_HYDRATION_SECONDS = 3.0


class Memory:
    """The user's own memory, or with ``home`` the one in that folder (what ``BYHEART_HOME`` names).

    It shows what agents may see, follows the changes that other processes make, and may be shared by threads.
    """

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self._reader = Reader(Locations(None if home is None else os.fspath(home)))
        self._lock = threading.Lock()

    def recognize(self, prompt: str, cwd: str | os.PathLike[str] | None = None) -> RecognitionResult:
        """What ``prompt`` is about, for someone working in ``cwd``. Raises ``ByheartError`` if settings are broken."""
        with self._lock:
            view = self._reader.view("" if cwd is None else self._reader.locations.expand(os.fspath(cwd)))
            matches = match(view, prompt).matches
        if not matches:
            return RecognitionResult("", [], None)
        entities = [described(each) for each in matches]
        hydration = Hydration(lambda: with_cards(matches)[0], _HYDRATION_SECONDS)
        return RecognitionResult(sentence(entities), entities, hydration)
