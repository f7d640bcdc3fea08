"""What the hook does at each event."""

import os

from byheart import log
from byheart.agents.dialect import (
    BEFORE_TOOL,
    COMPACTION,
    END,
    PROMPT,
    START,
    STOP,
    SUBAGENT_START,
    Dialect,
    HookEvent,
)
from byheart.api.conversation_state import ConversationState
from byheart.api.trace import Trace
from byheart.cards import frame
from byheart.hook.detached import request_refresh
from byheart.hook.rule_hook import PROMPT_TOKENS, RuleHook
from byheart.locations import Locations, digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.hook.prompting import Answer
    from byheart.index.reader import View

# Doctor adds this key to a payload. The hook then changes nothing, and always replies.
PROBE = "byheart_probe"
_HOT_CACHE, _LOST = "L0", ("lost", "")


class Handler:
    def __init__(self, agent: str, dialect: Dialect, locations: Locations) -> None:
        self._agent, self._dialect, self._locations = agent, dialect, locations
        self._told: ConversationState | None = None
        self._trace: Trace | None = None
        self._prompt_answer: Answer | None = None
        self._ruling: RuleHook | None = None
        self._probing = False

    def handle(self, payload: dict[str, object]) -> dict[str, object] | None:
        """The reply for the agent, if there is anything to say."""
        event = self._dialect.parse(payload, self._locations)
        self._probing = payload.get(PROBE) is True
        if self._probing:
            return {PROBE: "ok", "reply": event and self._answer(event)}
        if event is None:
            return None
        if self._locations.switched_off():
            self._mark_off(event)
            return None
        try:
            return self._answer(event)
        finally:
            if event.kind in (START, STOP, END) or (self._ruling and self._ruling.wants_refresh):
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
        if event.kind == END or not event.hears:
            return None
        if event.kind == COMPACTION:  # of an agent that doesn't start again afterwards
            self._told = ConversationState(self._locations, self._agent, event, read_only=self._probing)
            self._told.forget()
            self._told.add(_HOT_CACHE, _LOST)
            return None
        trace = Trace(self._agent, event.session_id)
        ruling = self._ruling = RuleHook(self._locations, event, read_only=self._probing)
        if event.kind == BEFORE_TOOL:
            reason = ruling.refusal()
            return self._dialect.deny(event, reason) if reason else None
        told = self._told = ConversationState(self._locations, self._agent, event, read_only=self._probing)
        if event.kind == STOP:
            reason = ruling.reason_to_go_on(told)
            return self._dialect.send_back(event, reason) if reason else None
        # Where hooks overlap, only new and resumed conversations start, and a prompt may have come first.
        if event.kind == START and not (event.resumed or event.overlaps):
            told.forget()
        text, notices = self._memory(event, ruling, told, trace)
        if event.kind != SUBAGENT_START:
            notices += filter(None, [ruling.notice(told)])
        return (
            self._dialect.inject(event, text, f"byheart: {'; '.join(notices)}" if notices else "")
            if text or notices
            else None
        )

    def _memory(
        self, event: HookEvent, ruling: RuleHook, told: ConversationState, trace: Trace
    ) -> tuple[str, list[str]]:
        """The text for the model, and the notices for the user. The rules hold even without an index."""
        from byheart.cards.start import room_for_rules
        from byheart.index.reader import DatabaseError, Index, StaleIndex

        rules: str | None = None

        def rules_section(budget: int) -> str:
            try:
                return ruling.section(
                    told, budget, frame.without_frames(event.prompt) if event.kind == PROMPT else None
                )
            except (
                OSError
            ) as error:  # the task's state can't be written, which is no reason to say nothing at all
                log.failure(self._locations, "hook", error)
                return ""

        try:
            view = Index.open(self._locations).view(event.cwd)
            rules = rules_section(PROMPT_TOKENS if event.kind == PROMPT else room_for_rules(view))
            return (
                self._recognize(event, view, told, trace, rules)
                if event.kind == PROMPT
                else (self._start(event, view, told, rules), [])
            )
        except (StaleIndex, DatabaseError) as error:
            if not self._probing:
                log.record(self._locations, "hook", f"{error}; a refresh was requested")
                if os.path.exists(self._locations.index_seal):
                    os.unlink(self._locations.index_seal)  # so that the refresh looks for damage
                ruling.wants_refresh = True
            rules = rules_section(PROMPT_TOKENS) if rules is None else rules
            return rules and frame.framed([rules]), []

    def _start(self, event: HookEvent, view: "View", told: ConversationState, rules: str) -> str:
        from byheart.cards.start import hot_cache

        version = (digest(hot_cache(view)), "")
        if event.resumed and told.has(_HOT_CACHE, version):
            return rules and frame.framed([rules])
        told.add(_HOT_CACHE, version)
        return hot_cache(view, rules)

    def _recognize(
        self, event: HookEvent, view: "View", told: ConversationState, trace: Trace, rules: str
    ) -> tuple[str, list[str]]:
        from byheart.hook.prompting import Answer

        answer = self._prompt_answer = Answer(self._locations, self._agent, event, view, told, trace, rules)
        self._trace = trace
        if told.has(_HOT_CACHE, _LOST):
            from byheart.cards.start import hot_sections

            sections = [*hot_sections(view), *answer.sections]
            if sections and len(text := frame.framed(sections)) <= frame.MAX_CHARACTERS:
                told.add(_HOT_CACHE, ("again", ""))
                return text, answer.notices
        return answer.text, answer.notices
