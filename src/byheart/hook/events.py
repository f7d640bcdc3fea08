"""What the hook does at each event."""

import os
import time

from byheart import folders, log
from byheart.agents.dialect import (
    AFTER_TOOL,
    BEFORE_TOOL,
    COMPACTION,
    END,
    PROMPT,
    START,
    STOP,
    Dialect,
    HookEvent,
)
from byheart.locations import Locations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.api.conversation_state import StateFile
    from byheart.api.trace import Trace
    from byheart.hook.prompting import PromptHook
    from byheart.hook.rule_hook import RuleHook

# Doctor adds this key to a payload. The hook then changes nothing, and always replies.
PROBE = "byheart_probe"

Reply = dict[str, object]  # the JSON that the agent expects


class Handler:
    """One call of the hook. Each event imports only the code that it needs."""

    def __init__(self, agent: str, dialect: Dialect, locations: Locations) -> None:
        self._started = time.perf_counter()
        self._agent = agent
        self._dialect = dialect
        self._locations = locations
        self._probing = False
        self._found_index_stale = False
        self._rule_hook: RuleHook | None = None
        self._state_file: StateFile | None = None
        self._prompt_hook: PromptHook | None = None
        self._trace: Trace | None = None  # of a start or a tool call

    def handle(self, payload: dict[str, object]) -> Reply | None:
        """The reply for the agent, if there is anything to say."""
        event = self._dialect.parse(payload, self._locations)
        self._probing = payload.get(PROBE) is True
        if self._probing:
            return {PROBE: "ok", "reply": self._reply(event) if event else None}
        if event is None:
            return None
        if self._locations.switched_off():
            self._mark_off(event)
            return None
        try:
            return self._reply(event)
        finally:
            if self._wants_refresh(event):
                self._request_refresh()

    def after_reply(self) -> None:
        """Record what was said. The reply has been written, so the conversation has it."""
        if self._probing:
            return
        if self._state_file:
            self._state_file.save()
        if self._prompt_hook:
            self._prompt_hook.after_reply()
        if self._trace and self._trace.has_lessons:
            self._trace.save(self._locations)

    def _reply(self, event: HookEvent) -> Reply | None:
        if event.kind == END or not event.hears:
            return None
        if event.kind == COMPACTION:  # of an agent that doesn't start again afterwards
            state = self._open_state(event).state
            state.lose_context(time.time())
            state.needs_start = state.needs_restoring = True
            return None
        if event.kind == PROMPT:
            return self._on_prompt(event)
        if event.kind == AFTER_TOOL:
            may_be_a_check = event.command and self._locations.may_have_rules_in_force()
            if may_be_a_check and _may_have_rules(self._locations, event.cwd):
                self._load_rules(event).note_own_check(self._dialect)
            return self._after_tool(event)
        if event.kind == BEFORE_TOOL:
            return self._before_tool(event)
        rule_hook = self._load_rules(event)
        if event.kind == STOP:
            reason = rule_hook.reason_to_go_on(self._open_state(event).state)
            return self._dialect.send_back(event, reason) if reason else None
        return self._on_start(event, rule_hook)

    def _before_tool(self, event: HookEvent) -> Reply | None:
        """Refuse what a rule denies, or what is the owner's alone. Without rules, their code isn't loaded."""
        from byheart.rules.actions import Actions
        from byheart.rules.owners import OwnersGuard

        folder = event.real_tool_folder()
        actions = Actions(self._locations.user_home)
        if event.is_powershell:
            actions.windows_shell(event.command, folder)
        else:
            actions.shell(event.command, folder)
        actions.patch(event.patch, folder)
        for file in event.files:
            actions.change(file, folder)
        if self._locations.may_have_rules_in_force():
            reason = self._load_rules(event).refusal(actions)
        else:
            reason = OwnersGuard(self._locations).refusal(actions)
        if not reason:
            return None
        from byheart.cards import frame

        return self._dialect.deny(event, frame.order(reason))

    def _after_tool(self, event: HookEvent) -> Reply | None:
        """Give the fix for a failure that has come before. Most commands succeed, and load nothing more."""
        from byheart.text.failure_signs import may_have_failed

        if not (event.command and may_have_failed(event.command, event.output, event.failed)):
            return None
        from byheart.hook.failures import FailureHook
        from byheart.index.reader import DatabaseError, Index, StaleIndex

        try:
            failure = FailureHook(self._locations, Index.open(self._locations).view(event.cwd), event)
        except (StaleIndex, DatabaseError) as error:
            self._note_stale_index(error)
            return None
        if not failure.is_known():
            return None
        from byheart.api.trace import TOOL, Trace

        self._trace = Trace(self._agent, event.session_id, self._started, TOOL)
        return self._inject(event, failure.fix(self._open_state(event).state, self._trace), [])

    def _load_rules(self, event: HookEvent) -> "RuleHook":
        from byheart.hook.rule_hook import RuleHook

        self._rule_hook = RuleHook(self._locations, event, read_only=self._probing)
        return self._rule_hook

    def _on_start(self, event: HookEvent, rule_hook: "RuleHook") -> Reply | None:
        """Give a conversation or a sub-agent L0."""
        from byheart.api import trace
        from byheart.cards import frame
        from byheart.cards.start import room_for_rules
        from byheart.hook.starting import start_sections
        from byheart.index.reader import DatabaseError, Index, StaleIndex

        state = self._open_state(event).state
        # Where hooks overlap, only new and resumed conversations start, and a prompt may have come first.
        if event.kind == START and not (event.resumed or event.overlaps):
            state.lose_context(time.time())
        rules = None
        try:
            view = Index.open(self._locations).view(event.cwd)
            rules = rule_hook.rules_for_start(state, room_for_rules(view))
            earlier_version = state.start_version
            state.needs_restoring = event.kind == START and event.compacted
            traced = trace.Trace(self._agent, event.session_id, self._started, trace.START)
            sections = start_sections(
                self._locations, view, self._agent, event.session_id, state, rules, traced
            )
            has_it = event.resumed and state.start_version == earlier_version
            self._trace = None if has_it else traced
            text = _only_rules(rules) if has_it else frame.framed_if_any(sections)
        except (StaleIndex, DatabaseError) as error:
            self._note_stale_index(error)
            text = _only_rules(rule_hook.rules_for_start(state) if rules is None else rules)
        notices = rule_hook.notices(state) if event.kind == START else []
        return self._inject(event, text, notices)

    def _on_prompt(self, event: HookEvent) -> Reply | None:
        from byheart.api.answering import Conversation
        from byheart.cards import frame
        from byheart.hook.prompting import PromptHook, notices_for
        from byheart.index.reader import DatabaseError, Index, StaleIndex
        from byheart.text.wrappers import typed_part

        prompt = frame.without_frames(event.prompt)
        state_file = self._open_state(event)
        state = state_file.state
        conversation = Conversation(self._agent, event.session_id, state, self._started)
        rules = ""
        warnings = []
        if state.rules or _may_have_rules(self._locations, event.cwd):
            rule_hook = self._load_rules(event)
            rules = rule_hook.rules_for_prompt(state, prompt)
            warnings = rule_hook.notices(state)
        if prompt and not typed_part(prompt):  # nobody asked anything, but the agent may go on working
            return self._inject(event, _only_rules(rules), warnings)
        try:
            view = Index.open(self._locations).view(event.cwd)
            prompt_hook = PromptHook(self._locations, view, conversation, state_file.prepared_path)
            answer = prompt_hook.answer(event.prompt, rules)
            self._prompt_hook = prompt_hook
            text = answer.text
            if state.needs_start or state.needs_restoring:
                from byheart.hook.starting import with_what_was_lost

                text = with_what_was_lost(self._locations, view, conversation, answer)
            notices = notices_for(answer)
        except (StaleIndex, DatabaseError) as error:
            self._note_stale_index(error)
            text = _only_rules(rules)  # they hold even without an index
            notices = []
        return self._inject(event, text, notices + warnings)

    def _inject(self, event: HookEvent, text: str, notices: list[str]) -> Reply | None:
        """The reply with ``text`` for the model and ``notices`` for the user."""
        if not (text or notices):
            return None
        return self._dialect.inject(event, text, f"byheart: {'; '.join(notices)}" if notices else "")

    def _open_state(self, event: HookEvent) -> "StateFile":
        from byheart.api.conversation_state import StateFile

        self._state_file = StateFile(self._locations, self._agent, event, read_only=self._probing)
        return self._state_file

    def _note_stale_index(self, error: Exception) -> None:
        if self._probing:
            return
        log.record(self._locations, "hook", f"{error}; a refresh was requested")
        if os.path.exists(self._locations.index_seal):
            os.unlink(self._locations.index_seal)  # so that the refresh looks for damage
        self._found_index_stale = True

    def _wants_refresh(self, event: HookEvent) -> bool:
        if event.kind in (START, STOP, END, COMPACTION) or self._found_index_stale:
            return True
        return self._rule_hook is not None and self._rule_hook.wants_refresh

    def _request_refresh(self) -> None:
        from byheart.detached import request_refresh

        try:
            request_refresh(self._locations)
        except OSError as error:
            log.failure(self._locations, "hook", error)

    def _mark_off(self, event: HookEvent) -> None:
        """Keep the conversation out of every later import."""
        if event.session_id:
            self._locations.create(self._locations.off)
            os.close(os.open(self._locations.off_mark(self._agent, event.session_id), os.O_CREAT, 0o600))


def _may_have_rules(locations: Locations, cwd: str) -> bool:
    """Whether there is a folder of rules for ``cwd``. Most have none, and needn't load the code for rules."""
    above = folders.lineage(folders.resolved(folders.normal(cwd)))
    if any(map(os.path.isdir, [locations.rules] + [f"{folder}/.byheart/rules" for folder in above])):
        return True
    # Another worktree may have them.
    has_worktrees = any(
        os.path.isfile(f"{folder}/.git") or os.path.isdir(f"{folder}/.git/worktrees") for folder in above
    )
    return has_worktrees and os.path.isdir(locations.repositories)


def _only_rules(rules: str) -> str:
    from byheart.cards import frame

    return frame.framed([rules]) if rules else ""
