"""The hook's latest decisions, as far as they may be seen now."""

import json
from datetime import datetime
from typing import Any

from byheart import log
from byheart.api import trace
from byheart.index.reader import View
from byheart.locations import Locations

_LISTS = ("recognised", "passed_over", "hydrated")


def decisions(locations: Locations, view: View, agents: list[str] | None, most: int) -> list[dict[str, Any]]:
    """Newest first. What has become private since is left out."""
    entries = [entry for line in reversed(log.lines(locations, trace.LOG)) if (entry := _parsed(line))]
    entries = [entry for entry in entries if not agents or entry["agent"] in agents][:most]
    cards = view.with_uids({each["uid"] for entry in entries for key in _LISTS for each in entry[key]})
    names = {"": ""} | {uid: card.name for uid, card in cards.items()}
    for entry in entries:
        for key in _LISTS:
            visible = (each for each in entry[key] if each["uid"] in names)
            entry[key] = [{"name": names[each.pop("uid")], **each} for each in visible]
    return entries


def _parsed(line: str) -> dict[str, Any] | None:
    try:
        entry = json.loads(line)
        when = datetime.fromtimestamp(entry["time"] // 1000).astimezone().isoformat()
        fields = {key: entry[key] for key in ("agent", "session_id", "stages")}
        lists = {key: entry.get(key, []) for key in _LISTS}
        return {
            "time": when,
            **fields,
            **lists,
            "searched": entry.get("searched", False),
            "descent": entry.get("descent"),
        }
    except (ValueError, TypeError, KeyError):
        return None  # a line that a full disk cut short
