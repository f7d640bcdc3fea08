"""The rules' part in each event. It needs no index, never calls bd and never runs a rule's commands.

Most calls meet no rule, so the code for tasks, contracts and quoting is imported only when there is one.
"""

import time

from byheart import log
from byheart.agents.dialect import Dialect, HookEvent
from byheart.folders import real
from byheart.locations import Locations
from byheart.rules import inforce
from byheart.rules.places import repository_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.api.conversation_state import ConversationState
    from byheart.rules.actions import Actions
    from byheart.rules.attaching import Signs
    from byheart.rules.contracts import Contract
    from byheart.rules.inforce import CompiledRule
    from byheart.rules.journal import Task
    from byheart.rules.own_checks import OwnRun

_MOST_LISTED = 7  # rules in one message


class RuleHook:
    def __init__(self, locations: Locations, event: HookEvent, *, read_only: bool) -> None:
        self._locations = locations
        self._event = event
        self._read_only = read_only
        self._repository = repository_at(event.cwd, locations)
        self._book = inforce.load(locations, self._repository, in_hook=True)
        self.wants_refresh = False

    # At a start or a prompt.

    def rules_for_start(self, state: "ConversationState", budget: int = inforce.PROMPT_TOKENS) -> str:
        """The section with the task's rules, for a conversation that starts."""
        return self._section(state, budget, prompt=None)

    def rules_for_prompt(self, state: "ConversationState", prompt: str) -> str:
        """The section with the rules that apply now, and that the conversation hasn't been told."""
        return self._section(state, inforce.PROMPT_TOKENS, prompt)

    def notices(self, state: "ConversationState") -> list[str]:
        """Warnings for the user alone, once: an untrusted rule's words reach no model."""
        warnings = self._book.warnings()
        if not warnings or state.warned_of_rules:
            return []
        state.warned_of_rules = True
        return warnings

    def _section(self, state: "ConversationState", budget: int, prompt: str | None) -> str:
        ended = self._ended_rules(state)
        if not self._book.rules:
            return ended
        try:
            self._note_turn(state, prompt)
            new = self._new_rules(state, budget, prompt or "")
        except OSError as error:
            # The task's state can't be written, which is no reason to say nothing at all.
            log.failure(self._locations, "hook", error)
            return ""
        return "\n".join(text for text in (new, ended) if text)

    def _note_turn(self, state: "ConversationState", prompt: str | None) -> None:
        if prompt is None:
            self._want_sync()
            begins_a_turn = state.turn is None
        else:
            # Some agents hand our reason for sending them back to this hook, as if it were a new turn.
            begins_a_turn = bool(prompt.strip())
        if begins_a_turn:
            state.start_turn(at=time.time(), transcript_size=self._event.transcript_size())

    def _new_rules(self, state: "ConversationState", budget: int, prompt: str) -> str:
        from byheart.rules import attaching
        from byheart.text.wrappers import asking_part

        signs = attaching.Signs(asking_part(prompt))
        task = self._task()
        if task:
            left_out = self._attach(task, signs)
            rules = attaching.attached(self._book, task)
        else:
            rules, left_out = attaching.without_a_task(self._book, signs)
        untold = [rule for rule in rules if rule.id not in state.rules]
        text, shown = attaching.section(untold, left_out, budget)
        for rule in shown:
            state.rules[rule.id] = rule.sentence[:120]
        return text

    def _ended_rules(self, state: "ConversationState") -> str:
        """Name the rules that have ended, or the conversation would go on obeying them."""
        ended = [rule_id for rule_id in state.rules if rule_id not in self._book.rules]
        if not ended:
            return ""
        from byheart.text.quoting import quoted

        sentences = [quoted(state.rules.pop(rule_id)) for rule_id in ended]
        return f"No longer a rule here: {', '.join(sentences[:_MOST_LISTED])}"

    # Before a tool.

    def refusal(self, actions: "Actions") -> str:
        """Why the tool may not run; empty if it may."""
        from byheart.rules.denial import Guard

        guard = Guard(self._locations, self._book, in_hook=True)
        reason = guard.refusal(actions) or self._follow_task(actions)
        if not reason and (run := self._own_run()) and (task := self._task()):
            run.begin(task)
        return reason

    def _follow_task(self, actions: "Actions") -> str:
        """Learn of the task from a call that is allowed. Returns a reason if it would close the task too soon."""
        bd_calls = [
            _BeadsCall(run.arguments) for run in actions.runs if run.program == "bd" and run.arguments
        ]
        task = self._task() if actions.changes or bd_calls else None
        if not task:
            return ""
        from byheart.rules import attaching, journal

        for call in bd_calls:
            if call.claims():
                task = journal.switch_to(self._locations, task.repository, call.task_id)
                self._attach(task, attaching.Signs())
            if task.has_id and call.closes(task.name):
                unmet = self._open_contracts(task)
                if unmet:
                    return _refusal_to_close(task, unmet)
        paths = (task.repository.relative(real(path)) for path, _ in actions.changes[:50])
        files = [path for path in paths if path]
        if files:
            self._attach(task, attaching.Signs(files=files))
        return ""

    # After a tool.

    def note_own_check(self, dialect: Dialect) -> None:
        """Count it for the contracts if the agent has run a rule's check."""
        run = self._own_run()
        has_passed = dialect.has_passed(self._event) if run else None
        if run and has_passed is not None and (task := self._task()):
            run.end(task, has_passed=has_passed)

    def _own_run(self) -> "OwnRun | None":
        if not (self._event.command and any(rule.verify for rule in self._book.rules.values())):
            return None
        from byheart.rules.own_checks import run_in

        return run_in(self._event.command, self._event.real_tool_folder(), self._book)

    # At a stop.

    def reason_to_go_on(self, state: "ConversationState") -> str:
        """Send the agent back, once in a turn, if files changed in it and a check hasn't passed since."""
        task = self._task()
        if not task:
            return ""
        self._want_sync()
        turn_start = self._start_of_turn_to_check(state, task)
        if not turn_start:
            return ""
        from byheart.rules import attaching, git

        changed = git.changed_since(task.repository.root, turn_start)
        if not changed or _was_done_after_the_changes(task, turn_start):
            return ""
        self._attach(task, attaching.Signs(files=changed))
        rules = [contract.rule for contract in self._open_contracts(task)]
        unchecked = [rule for rule in rules if rule.verify and rule.approved]
        if not unchecked:
            return ""
        state.send_back(turn_start)
        return _order_to_verify(unchecked)

    def _start_of_turn_to_check(self, state: "ConversationState", task: "Task") -> float:
        """When the turn began, if its changes have to be checked; else 0."""
        has_checks = any(rule.hard and rule.verify and rule.approved for rule in self._book.rules.values())
        if not has_checks or self._event.sent_back:
            return 0
        turn = state.turn
        if turn is None:
            return task.started if task.active else 0
        # If the agent only spoke, then whatever changed, the user changed it.
        if turn.sent_back or self._event.only_spoke(turn.transcript_size):
            return 0
        return turn.started

    # The task.

    def _task(self) -> "Task | None":
        if not (self._book.rules and self._repository) or self._read_only:
            return None
        from byheart.rules import journal

        return journal.current(self._locations, self._repository)

    def _attach(self, task: "Task", signs: "Signs") -> int:
        """Attach the rules that the signs call for, and return how many more there was no room for."""
        from byheart.rules import attaching

        attached_before = len(task.rules) if task.active else 0
        left_out = attaching.attach(self._book, task, signs)
        if task.has_id and len(task.rules) > attached_before:
            self._want_sync()
        return left_out

    def _open_contracts(self, task: "Task") -> "list[Contract]":
        from byheart.rules import contracts

        return [contract for contract in contracts.of(self._book, task) if contract.state == contracts.OPEN]

    def _want_sync(self) -> None:
        """Have the background process bring bd up to date."""
        # bd reads a repository's settings, so it runs only in one whose rules the owner trusts.
        is_trusted = any(not rule.personal for rule in self._book.rules.values())
        if self._read_only or not (is_trusted and self._repository and self._repository.uses_beads()):
            return
        from byheart.rules import journal

        journal.want_sync(self._locations, self._repository)
        self.wants_refresh = True


class _BeadsCall:
    """A bd command that the agent is about to run."""

    def __init__(self, arguments: list[str]) -> None:
        self._verb = arguments[0]
        self._arguments = arguments[1:]
        self._line = " ".join(self._arguments).replace("=", " ").replace("-s ", "--status ") + " "
        self.task_id = ""  # empty if it names none
        if self._arguments and _is_task_id(self._arguments[0]):
            self.task_id = self._arguments[0]

    def claims(self) -> bool:
        takes_it_up = "--claim " in self._line or "--status in_progress " in self._line
        return self._verb == "update" and bool(self.task_id) and takes_it_up

    def closes(self, task_id: str) -> bool:
        """Whether it closes that task. A call that names none closes the current one."""
        is_closing = self._verb in ("close", "done") or (
            self._verb == "update" and "--status closed " in self._line
        )
        return is_closing and (task_id in self._arguments or not self.task_id)


def _is_task_id(word: str) -> bool:
    return word.replace("-", "").replace(".", "").isalnum() and not word.startswith("-") and len(word) < 40


def _was_done_after_the_changes(task: "Task", turn_start: float) -> bool:
    from byheart.rules import git

    if not task.done or task.ended < turn_start:
        return False
    return not git.changed_since(task.repository.root, task.ended)


def _refusal_to_close(task: "Task", unmet: "list[Contract]") -> str:
    from byheart.text.quoting import one_line

    lines = [f"Refused: {task.name} has open contracts with the user's hard rules."]
    for contract in unmet[:_MOST_LISTED]:
        lines.append(f"- {contract.rule.sentence[:200]} ({one_line(contract.detail)[:200]})")
    return "\n".join(lines)


def _order_to_verify(rules: "list[CompiledRule]") -> str:
    from byheart.cards import frame
    from byheart.text.quoting import one_line

    lines = ["Files changed, and the checks of the user's hard rules haven't passed since."]
    for rule in rules[:_MOST_LISTED]:
        lines.append(f"- {rule.sentence[:300]} Its check: {one_line('; '.join(rule.verify))[:300]}")
    lines.append("Run `byheart task verify`, and fix what fails. If you can't, say so and stop.")
    return frame.order("\n".join(lines))
