"""The detached process that prepares episodes for a conversation's next prompt: ``python -m byheart.hook.preparing HOME``."""

import json
import os
import sys
import threading
import time
from contextlib import closing
from typing import Any

from byheart import deadlines, log
from byheart.files import write_atomic
from byheart.hook.prepared import state_of
from byheart.index.reader import Index, StaleIndex
from byheart.locations import Locations
from byheart.search.recall import Question, glimpse
from byheart.text import gist

_LABELS = "user asked said decided corrected failed files changed commits session branch answer recorded code"


def prepare(locations: Locations, request: dict[str, Any]) -> None:
    with closing(Index.open(locations)) as index:
        view = index.view(request["cwd"])
        subjects = list(view.with_uids(request["uids"]).values())
        with glimpse(locations, view) as deepener:
            deeper = deepener.episodes(
                Question(request["prompt"], subjects, request["names"], request["session_id"])
            )
        told = "\n".join([deeper.text, *(card.text for card in subjects)])
        terms = {gist.term(word) for line in told.split("\n") for word in gist.words(line)} - set(
            map(gist.term, _LABELS.split())
        )
        prepared = {
            "state": state_of(view),
            "uids": request["uids"],
            "text": deeper.text,
            "what": deeper.what,
        }
    if time.time() < request["time"] + deadlines.PREPARING:
        write_atomic(request["path"], json.dumps(prepared | {"terms": sorted(terms)}))


if __name__ == "__main__":
    os.closerange(3, 256)  # whatever else the agent left open
    os.chdir(sys.argv[1])  # the project folder may be about to be deleted
    late = threading.Timer(deadlines.PREPARING, os._exit, (0,))
    late.daemon = True
    late.start()
    try:
        prepare(Locations(sys.argv[1]), json.load(sys.stdin.buffer))
    except StaleIndex:
        pass  # the settings changed since the prompt; if the next hook finds it so too, it asks for a refresh
    except Exception as error:  # noqa: BLE001 - the next prompt just gets nothing
        log.failure(Locations(sys.argv[1]), "hydration", error)
