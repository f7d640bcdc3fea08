"""What was decided for one prompt, for ``byheart why``.

Of the prompt it keeps only the matched words. Entities are given by id, so that one which is
made private later can be left out when the trace is read.
"""

import time

from byheart import fastjson, log
from byheart.locations import Locations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.recognition.matcher import Match

LOG = "trace.log"
SENT, KNOWN, NO_ROOM = "sent", "already in the conversation", "no room for it"

_MOST_LISTED = 12
_MOST_CHARACTERS = 80


class Trace:
    def __init__(self, agent: str, session_id: str) -> None:
        self._mark = self.started = time.perf_counter()
        self._stages: list[dict[str, object]] = []
        self._entry: dict[str, object] = {
            "time": int(time.time() * 1000),
            "agent": agent,
            "session_id": _harmless(session_id),
            "stages": self._stages,
        }

    def stage(self, name: str, tokens: int = 0) -> None:
        """The stage that has just ended, and the tokens that it adds to the prompt."""
        started, self._mark = self._mark, time.perf_counter()
        self._stages.append({"stage": name, "ms": round((self._mark - started) * 1000, 2), "tokens": tokens})

    def recognised(self, matches: "list[tuple[Match, str]]", passed_over: "list[Match]") -> None:
        """Each match comes with what became of its card."""
        self._entry["recognised"] = [
            _brief(each) | {"confidence": each.confidence, "guess": each.guess, "card": fate}
            for each, fate in matches[:_MOST_LISTED]
        ]
        self._entry["passed_over"] = [_brief(each) for each in passed_over[:_MOST_LISTED]]

    def descended(self, decision: str, fate: str) -> None:
        """``decision`` is one of ``recall.descent``'s, and ``fate`` says what came of it."""
        self._entry["descent"] = {"decision": decision, "sent": fate}

    def searched(self, searched: bool) -> None:
        self._entry["searched"] = searched

    def hydrated(self, uid: str, what: str) -> None:
        self._entry["hydrated"] = [{"uid": uid, "reason": what}]

    def has_hydrated(self) -> bool:
        return "hydrated" in self._entry

    def save(self, locations: Locations) -> None:
        log.append(locations, LOG, fastjson.dumps(self._entry))


def _brief(match: "Match") -> dict[str, object]:
    return {"uid": match.card.uid, "matched": match.words[:_MOST_CHARACTERS], "reason": match.reason}


def _harmless(session_id: str) -> str:
    """The redactor is too slow to load here, so an id that might be anything else is cut short."""
    is_uuid = (
        len(session_id) == 36 and session_id.count("-") == 4 and not session_id.strip("0123456789abcdef-")
    )
    return session_id if is_uuid or len(session_id) <= 12 else session_id[:8] + "…"
