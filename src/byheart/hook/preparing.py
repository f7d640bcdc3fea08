"""The detached process that prepares episodes for a conversation's next prompt: ``python -m byheart.hook.preparing HOME``."""

import json
import os
import sys
import threading
import time
from contextlib import closing

from byheart import deadlines, log
from byheart.detached import enter_detached
from byheart.files import write_atomic
from byheart.hook.prepared import EpisodeRequest, PreparedEpisodes, audience_of
from byheart.index.reader import Index, StaleIndex
from byheart.locations import Locations
from byheart.search.recall import open_nonblocking
from byheart.search.recall_policy import Question
from byheart.text import gist

# Our own words in cards and briefs, which say nothing of the subject.
_LABELS = "user asked said decided corrected failed files changed commits session branch answer recorded code"


def prepare(locations: Locations, request: EpisodeRequest) -> None:
    with closing(Index.open(locations)) as index:
        view = index.view(request.cwd)
        subjects = list(view.with_uids(request.uids).values())
        question = Question(request.prompt, subjects, request.names, request.session_id)
        with open_nonblocking(locations, view) as recaller:
            recalled = recaller.episodes(question)
        prepared = PreparedEpisodes(
            audience=audience_of(view),
            uids=request.uids,
            text=recalled.text,
            outcome=recalled.outcome,
            terms=_subject_terms([recalled.text] + [card.text for card in subjects]),
        )
    if time.time() < request.time + deadlines.PREPARING:
        write_atomic(request.path, json.dumps(vars(prepared)))


def _subject_terms(texts: list[str]) -> list[str]:
    """The terms by which a prompt that names nothing is seen to stay on the subject."""
    lines = [line for text in texts for line in text.split("\n")]
    terms = {gist.term(word) for line in lines for word in gist.words(line)}
    return sorted(terms - {gist.term(label) for label in _LABELS.split()})


def main(locations: Locations) -> None:
    timer = threading.Timer(deadlines.PREPARING, os._exit, (0,))
    timer.daemon = True
    timer.start()
    try:
        prepare(locations, EpisodeRequest(**json.load(sys.stdin.buffer)))
    except StaleIndex:
        pass  # the settings changed since the prompt; if the next hook finds it so too, it asks for a refresh
    except Exception as error:  # noqa: BLE001 - the next prompt just gets nothing
        log.failure(locations, "hydration", error)


if __name__ == "__main__":
    main(enter_detached())
