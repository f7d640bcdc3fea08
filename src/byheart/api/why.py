"""The hook's latest decisions, as far as they may be seen now."""

import json
from datetime import datetime
from typing import Any

from byheart import log
from byheart.api import lessons, trace
from byheart.index.reader import View
from byheart.locations import Locations
from byheart.model import Lesson
from byheart.search import recall_policy

# What each decision on recall says of the prompt.
DECISIONS = {
    recall_policy.WORK: "doesn't ask about the past outright",
    recall_policy.CARD: "asks what a card says",
    recall_policy.SPECIFIC: "asks for specifics",
    recall_policy.PAST: "asks about the past",
    recall_policy.HANDOFF: "asks to carry on",
}
_LISTS = ("recognised", "passed_over", "hydrated", "lessons")


def logged(locations: Locations) -> list[dict[str, Any]]:
    """The whole trace, oldest first, with entities by their uids."""
    return [entry for entry in map(_parsed, log.lines(locations, trace.LOG)) if entry]


def decisions(locations: Locations, view: View, agents: list[str] | None, most: int) -> list[dict[str, Any]]:
    """The latest entries of the trace in JSON, newest first. What has become private since is left out."""
    entries = [entry for entry in reversed(logged(locations)) if not agents or entry["agent"] in agents]
    entries = entries[:most]
    uids = {item["uid"] for entry in entries for key in _LISTS for item in entry[key]}
    cards = view.with_uids(uids)
    names = {uid: card.name for uid, card in cards.items()}
    teaching = {item["uid"] for entry in entries for item in entry["lessons"]}
    known = {
        (project.uid, lesson_id): lesson
        for project, lesson in lessons.of_projects(view, [cards[uid] for uid in teaching & cards.keys()])
        for lesson_id in lesson.ids
    }
    names[""] = ""  # passages may be about no entity
    for entry in entries:
        entry["lessons"] = [
            _with_text(item, known.get((item["uid"], item["id"]))) for item in entry["lessons"]
        ]
        for key in _LISTS:
            entry[key] = [_with_name(item, names) for item in entry[key] if item["uid"] in names]
    return entries


def drops(locations: Locations, since: str = "") -> tuple[int, int]:
    """How many of the traced prompts lost their look-up to the deadline or an error, and how many there are."""
    entries = [
        entry for entry in logged(locations) if entry["event"] == trace.PROMPT and entry["time"] >= since
    ]
    return sum(entry["dropped"] for entry in entries), len(entries)


def _with_name(item: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    """The item with its entity's name in place of the uid."""
    rest = {key: value for key, value in item.items() if key != "uid"}
    return {"name": names[item["uid"]]} | rest


def _with_text(item: dict[str, Any], lesson: Lesson | None) -> dict[str, Any]:
    """The trace has only a lesson's id, so that it keeps nothing of one that is forgotten."""
    return item | {"kind": lesson.kind if lesson else "", "text": lesson.text if lesson else ""}


def _parsed(line: str) -> dict[str, Any] | None:
    try:
        logged = json.loads(line)
        return {
            "time": datetime.fromtimestamp(logged["time"] // 1000).astimezone().isoformat(),
            "event": logged.get("event", trace.PROMPT),
            "agent": logged["agent"],
            "session_id": logged["session_id"],
            "stages": logged["stages"],
            "recognised": logged.get("recognised", []),
            "passed_over": logged.get("passed_over", []),
            "hydrated": logged.get("hydrated", []),
            "lessons": logged.get("lessons", []),
            "searched": logged.get("searched", False),
            "dropped": logged.get("dropped", False),
            "descent": logged.get("descent"),
        }
    except (ValueError, TypeError, KeyError):
        return None  # a line that a full disk cut short
