"""Episodes that are prepared between two prompts: asking for them, and picking them up.

``hook.preparing`` is the detached process that makes them.
"""

import os
import time

from byheart import fastjson
from byheart.detached import spawn_module
from byheart.index.reader import View
from byheart.locations import Locations
from byheart.search import recall_policy
from byheart.search.recall_policy import Question


class EpisodeRequest:
    """What the hook hands to the detached process."""

    def __init__(
        self,
        *,
        path: str,
        cwd: str,
        session_id: str,
        prompt: str,
        uids: list[str],
        names: list[str],
        time: float,
    ) -> None:
        self.path = path  # of the file to write
        self.cwd = cwd
        self.session_id = session_id
        self.prompt = prompt
        self.uids = uids
        self.names = names
        self.time = time


class PreparedEpisodes:
    def __init__(self, *, audience: str, uids: list[str], text: str, outcome: str, terms: list[str]) -> None:
        self.audience = audience  # see ``audience_of``
        self.uids = uids  # of the projects that they are about
        self.text = text
        self.outcome = outcome  # as in ``Recalled``
        self.terms = terms  # of the episodes and the projects' cards

    def bears_on(self, question: Question) -> bool:
        """Whether the question is still about their subject."""
        if question.subjects:
            return any(card.uid in self.uids for card in question.subjects)
        return recall_policy.follows_up(question.prompt, set(self.terms))


def audience_of(view: View) -> str:
    """Whom a view is for. What was prepared under other settings, or for another folder, may show too much."""
    return repr((view.settings.privacy_version, view.audience.level, sorted(view.audience.groups)))


def request_episodes(locations: Locations, path: str, view: View, question: Question) -> None:
    """Start the process that prepares episodes for the next prompt.

    A prompt isn't redacted yet, so it belongs in no file and no command line. It goes by a pipe,
    and everything is cut short so that writing to that never waits.
    """
    request = EpisodeRequest(
        path=path,
        cwd=view.cwd,
        session_id=question.session_id[:100],
        prompt=question.prompt[:600],
        uids=[card.uid for card in question.subjects[:3]],
        names=[name[:60] for name in question.names[:3]],
        time=time.time(),
    )
    spawn_module(locations, "byheart.hook.preparing", fastjson.dumps(vars(request)).encode())


def pop_prepared_episodes(path: str, view: View) -> PreparedEpisodes | None:
    """Read and delete the episodes prepared for this prompt. None if they are missing or stale."""
    try:
        with open(path, "rb") as file:
            data = file.read()
        os.unlink(path)
        prepared = PreparedEpisodes(**fastjson.loads(data.decode()))
    except (OSError, ValueError, TypeError):
        return None
    return prepared if prepared.audience == audience_of(view) else None
