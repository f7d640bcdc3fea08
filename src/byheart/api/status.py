"""What ``byheart status`` tells: the open work, and what the hook has given lately."""

from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from byheart import log
from byheart.api import trace, why
from byheart.api.threads import open_on_its_card
from byheart.index.reader import View
from byheart.locations import Locations
from byheart.model import Thread

_PROJECTS_LOOKED_AT = 5
_WEEK = timedelta(days=7)


class Given(NamedTuple):
    """How often something was given to a model, and its tokens in all."""

    times: int = 0
    tokens: int = 0

    def plus(self, times: int, tokens: int) -> "Given":
        return Given(self.times + times, self.tokens + tokens)


class Week(NamedTuple):
    since: str  # the first day that is counted
    is_whole: bool  # else the log no longer reaches back that far
    prompts: int
    cards: Given
    answers: Given
    fixes: Given


def open_work(view: View) -> list[Thread]:
    """The open threads that cards draw on, newest first: this project's, or else those of the latest projects."""
    projects = [view.here] if view.here else islice(view.local_cards(), _PROJECTS_LOOKED_AT)
    threads = [thread for project in projects for thread in open_on_its_card(view, project)]
    return sorted(threads, key=lambda thread: -thread.time)


def last_week(locations: Locations) -> Week:
    """Add up the trace of the last seven days, over all projects."""
    start = (datetime.now().astimezone() - _WEEK).isoformat()
    logged = why.logged(locations)
    entries = [entry for entry in logged if entry["time"] >= start]
    cards = answers = fixes = Given()
    for entry in entries:
        tokens = {stage["stage"]: stage["tokens"] for stage in entry["stages"]}
        if entry["event"] == trace.TOOL:
            fixes = fixes.plus(1, tokens.get("lessons", 0))
        elif entry["event"] == trace.PROMPT:
            sent = sum(match["card"] == trace.SENT for match in entry["recognised"])
            cards = cards.plus(sent, tokens.get("cards", 0))
            answered = sum(tokens.get(stage, 0) for stage in ("descent", "lessons", "facts"))
            answers = answers.plus(int(answered > 0), answered)
    is_whole = len(entries) < len(logged) or not (entries and log.has_older_generation(locations, trace.LOG))
    since = start if is_whole else entries[0]["time"]
    prompts = sum(entry["event"] == trace.PROMPT for entry in entries)
    return Week(since[:10], is_whole, prompts, cards, answers, fixes)
