"""``byheart.Memory``: the user's own memory, for programs."""

import os
import threading

from byheart import deadlines
from byheart.api.answering import answer_prompt, recall_ahead
from byheart.api.hydration import Hydration
from byheart.api.reader import Reader
from byheart.api.results import Hit, RecognitionResult, described, sentence
from byheart.cards.frame import framed
from byheart.index.reader import View
from byheart.locations import Locations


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
            view = self._view(cwd)
            answer = answer_prompt(view, prompt)
        if not answer.matches:
            return RecognitionResult("", [], None)
        entities = [described(match) for match in answer.matches]

        def fetch() -> str:
            recalled = recall_ahead(self._reader.locations, view, answer.question)
            return framed([recalled.text]) if recalled and recalled.text else answer.text

        return RecognitionResult(sentence(answer.matches), entities, Hydration(fetch, deadlines.HYDRATION))

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        project: str | None = None,
        agent: str | None = None,
        period: str | None = None,
        file: str | None = None,
        cwd: str | os.PathLike[str] | None = None,
    ) -> list[Hit]:
        """The best messages, notes and manifest rows. Raises ``ByheartError`` for an unknown project or period."""
        from byheart.api.conversations import filters, find

        with self._lock:
            view = self._view(cwd)
            narrowed = filters(self._reader, view, project, [agent] if agent else [], period, file)
            _, passages = find(self._reader, view, query, narrowed, limit)
        return [Hit.of(passage) for passage in passages]

    def _view(self, cwd: str | os.PathLike[str] | None) -> View:
        if cwd is None:
            return self._reader.view()
        return self._reader.view(self._reader.locations.expand(os.fspath(cwd)))
