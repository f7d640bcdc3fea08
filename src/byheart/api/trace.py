"""What was decided for one prompt, or which lessons a start or a failed command was given, for ``byheart why``.

Of the prompt it keeps only the matched words. Entities are given by id, so that one which is
made private later can be left out when the trace is read. Its keys are those of ``byheart why --json``.
"""

import time

from byheart import fastjson, log
from byheart.locations import Locations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.recognition.matcher import Match

LOG = "trace.log"
PROMPT, START, TOOL = "prompt", "start", "tool"
SENT, KNOWN, NO_ROOM = "sent", "already in the conversation", "no room for it"

_MOST_LISTED = 12
_MOST_CHARACTERS = 80


class Stage:
    def __init__(self, name: str, milliseconds: float, tokens: int) -> None:
        self.name = name
        self.milliseconds = milliseconds
        self.tokens = tokens  # that it adds to the prompt


class Trace:
    def __init__(self, agent: str, session_id: str, started: float, event: str = PROMPT) -> None:
        self.started = started  # by ``time.perf_counter``
        self._mark = started
        self._stages: list[Stage] = []
        self._entry: dict[str, object] = {
            "time": int(time.time() * 1000),
            "event": event,
            "agent": agent,
            "session_id": _harmless(session_id),
        }

    def stage(self, name: str, tokens: int = 0) -> None:
        """Note the stage that has just ended, and the tokens that it adds to the prompt."""
        now = time.perf_counter()
        self._stages.append(Stage(name, (now - self._mark) * 1000, tokens))
        self._mark = now

    def milliseconds(self, stage: str) -> float:
        """How long a stage took; 0 if there was none of that name."""
        return sum(taken.milliseconds for taken in self._stages if taken.name == stage)

    def recognised(self, matches: "list[tuple[Match, str]]", passed_over: "list[Match]") -> None:
        """Note each match, with what became of its card."""
        self._entry["recognised"] = [
            _logged(match) | {"confidence": match.confidence, "guess": match.guess, "card": outcome}
            for match, outcome in matches[:_MOST_LISTED]
        ]
        self._entry["passed_over"] = [_logged(match) for match in passed_over[:_MOST_LISTED]]

    def recalled(self, uid: str, what: str) -> None:
        """Note what was sent below the cards."""
        self._entry["hydrated"] = [{"uid": uid, "reason": what}]

    def taught(self, lessons: list[tuple[str, str]]) -> None:
        """Note the lessons that were given, each by its project's uid and its own id."""
        self._entry["lessons"] = [{"uid": uid, "id": lesson_id} for uid, lesson_id in lessons]

    @property
    def has_lessons(self) -> bool:
        return "lessons" in self._entry

    def dropped(self) -> None:
        """Note that the look-up was late, or failed."""
        self._entry["dropped"] = True

    def finish(self, need: str, outcome: str, *, searched: bool) -> None:
        """Note what the prompt needed, in the terms of ``recall_policy``, and what came of that."""
        self._entry["descent"] = {"decision": need, "sent": outcome}
        self._entry["searched"] = searched

    def save(self, locations: Locations) -> None:
        stages = [
            {"stage": stage.name, "ms": round(stage.milliseconds, 2), "tokens": stage.tokens}
            for stage in self._stages
        ]
        log.append(locations, LOG, fastjson.dumps(self._entry | {"stages": stages}))


def _logged(match: "Match") -> dict[str, object]:
    return {"uid": match.card.uid, "matched": match.words[:_MOST_CHARACTERS], "reason": match.reason}


def _harmless(session_id: str) -> str:
    """The redactor is too slow to load here, so an id that might be anything else is cut short."""
    is_uuid = (
        len(session_id) == 36 and session_id.count("-") == 4 and not session_id.strip("0123456789abcdef-")
    )
    return session_id if is_uuid or len(session_id) <= 12 else session_id[:8] + "…"
