"""What the hook does at each event."""

import os

from byheart import log
from byheart.agents.dialect import BEFORE_TOOL, END, PROMPT, START, STOP, Dialect, HookEvent
from byheart.hook.refresh import request_refresh
from byheart.hook.told import Told
from byheart.locations import Locations, digest
from byheart.recognition.trace import Trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.hook.prompting import Answer
    from byheart.recognition.index import View

# Doctor adds this key to a payload. The hook then changes nothing, and always replies.
PROBE = "byheart_probe"
_HOT_CACHE = "L0"


class Handler:
    def __init__(self, agent: str, dialect: Dialect, locations: Locations) -> None:
        self._agent, self._dialect, self._locations = agent, dialect, locations
        self._told: Told | None = None
        self._trace: Trace | None = None
        self._prompt_answer: Answer | None = None
        self._probing = False

    def handle(self, payload: dict[str, object]) -> dict[str, object] | None:
        """The reply for the agent, if there is anything to say."""
        event = self._dialect.parse(payload, self._locations)
        if event is None:
            return None
        self._probing = payload.get(PROBE) is True
        if self._probing:
            return {PROBE: "ok", "reply": self._answer(event)}
        if self._locations.switched_off():
            self._mark_off(event)
            return None
        try:
            return self._answer(event)
        finally:
            if event.kind in (START, STOP, END):
                self._refresh()

    def delivered(self) -> None:
        """The reply has been written, so the conversation has it."""
        if self._told and not self._probing:
            self._told.save()
            if self._trace:
                self._trace.save(self._locations)
            if self._prompt_answer:
                self._prompt_answer.afterwards()

    def _mark_off(self, event: HookEvent) -> None:
        if event.session_id:
            self._locations.create(self._locations.off)
            os.close(os.open(self._locations.off_mark(self._agent, event.session_id), os.O_CREAT, 0o600))

    def _refresh(self) -> None:
        try:
            request_refresh(self._locations)
        except OSError as error:
            log.failure(self._locations, "hook", error)

    def _answer(self, event: HookEvent) -> dict[str, object] | None:
        if event.kind in (BEFORE_TOOL, STOP, END):
            return None
        trace = Trace(self._agent, event.session_id)
        from byheart.recognition.index import DatabaseError, Index, StaleIndex

        self._told = Told(self._locations, self._agent, event)
        if event.kind == START and not event.resumed:
            self._told.forget()
        try:
            view = Index.open(self._locations).view(event.cwd)
            return (
                self._recognize(event, view, self._told, trace)
                if event.kind == PROMPT
                else self._start(event, view, self._told)
            )
        except (StaleIndex, DatabaseError) as error:
            if not self._probing:
                log.record(self._locations, "hook", f"{error}; a refresh was requested")
                if os.path.exists(self._locations.index_seal):
                    os.unlink(self._locations.index_seal)  # so that the refresh looks for damage
                if event.kind != START:
                    self._refresh()
            return None

    def _start(self, event: HookEvent, view: "View", told: Told) -> dict[str, object] | None:
        from byheart.recognition.context import hot_cache

        text = hot_cache(view)
        version = (digest(text), "")
        if not text or (event.resumed and told.has(_HOT_CACHE, version)):
            return None
        told.add(_HOT_CACHE, version)
        return self._dialect.inject(event, text, "")

    def _recognize(
        self, event: HookEvent, view: "View", told: Told, trace: Trace
    ) -> dict[str, object] | None:
        from byheart.hook.prompting import Answer

        answer = self._prompt_answer = Answer(self._locations, self._agent, event, view, told, trace)
        self._trace = trace
        return self._dialect.inject(event, answer.text, answer.notice) if answer.text else None
