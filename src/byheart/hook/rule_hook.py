"""The rules' part in each event. It needs no index, never calls bd and never runs a rule's commands."""

import time

from byheart.agents.dialect import HookEvent
from byheart.api.conversation_state import TURN, ConversationState
from byheart.cards import frame
from byheart.locations import Locations
from byheart.rules import inforce
from byheart.rules.places import real, repository_at
from byheart.text.quoting import one_line, quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.rules.actions import Actions
    from byheart.rules.attaching import Signs
    from byheart.rules.journal import Task

PROMPT_TOKENS = 450
_WARNED, _RULE = "warned", "rule"
_SENT_BACK = "sent-back"
_MOST_COMMAND = 200_000  # characters of a shell line that are looked at


class RuleHook:
    def __init__(self, locations: Locations, event: HookEvent, *, read_only: bool) -> None:
        self._locations, self._event, self._read_only = locations, event, read_only
        self._repository = repository_at(event.cwd, locations)
        self._book = inforce.load(locations, self._repository)
        self.wants_refresh = False

    def _task(self) -> "Task | None":
        if not (self._book.rules and self._repository) or self._read_only:
            return None
        from byheart.rules import journal

        return journal.current(self._locations, self._repository)

    def _want_sync(self) -> None:
        # bd reads a repository's settings, so it runs only in one whose rules the owner trusts.
        trusted = not (self._read_only or all(rule.personal for rule in self._book.rules.values()))
        if trusted and self._repository and self._repository.uses_beads():
            from byheart.rules import journal

            journal.want_sync(self._locations, self._repository)
            self.wants_refresh = True

    def notice(self, told: ConversationState) -> str:
        """For the user alone: an untrusted rule's words reach no model."""
        warnings = self._book.warnings()
        if not warnings or told.has(_WARNED, ("told", "")):
            return ""
        told.add(_WARNED, ("told", ""))
        return "; ".join(warnings)

    def section(self, told: ConversationState, budget: int, prompt: str | None = None) -> str:
        """The task's rules that the conversation hasn't been told. Without ``prompt``, it is starting."""
        ended = self._ended(told)
        if not self._book.rules:
            return ended
        from byheart.rules import attaching

        if prompt is None:
            self._want_sync()
        # Some agents hand our reason for sending them back to this hook, as if it were a new turn.
        if (prompt is None and not told.get(TURN)) or (prompt and prompt.strip()):
            told.add(TURN, (repr(time.time()), str(self._event.transcript_size())))
        signs = attaching.Signs(prompt or "")
        if task := self._task():
            others, rules = self._attach(task, signs), attaching.attached(self._book, task)
        else:
            applying = [
                rule
                for rule, _ in attaching.ranked(self._book, signs, attaching.domains_of(self._book, signs))
            ]
            others, rules = len(applying[attaching.MOST_ATTACHED :]), applying[: attaching.MOST_ATTACHED]
        text, shown = attaching.section(
            [each for each in rules if not told.has(each.id, (_RULE, ""))], others, budget
        )
        for rule in shown:
            told.add(rule.id, (_RULE, rule.sentence[:120].replace(" ", "\t")))
        return "\n".join(filter(None, (text, ended)))

    def _ended(self, told: ConversationState) -> str:
        """The conversation would go on obeying what it was told."""
        gone = {key: text for key, text in told.with_substance(_RULE).items() if key not in self._book.rules}
        for key in gone:
            told.add(key, ("ended", ""))
        sentences = [quoted(text.replace("\t", " ")) for text in gone.values()][:7]
        return f"No longer a rule here: {', '.join(sentences)}" if gone else ""

    def _attach(self, task: "Task", signs: "Signs") -> int:
        from byheart.rules import attaching

        before = len(task.rules) if task.active else 0
        others = attaching.attach(self._book, task, signs)
        if task.has_id and len(task.rules) > before:
            self._want_sync()
        return others

    def refusal(self) -> str:
        from byheart.rules.actions import Actions
        from byheart.rules.denial import Guard

        event, actions = self._event, Actions(self._locations.user_home)
        folder = real(event.tool_folder) or real(f"{event.cwd}/{event.tool_folder}")
        actions.shell(event.command[:_MOST_COMMAND], folder)
        actions.patch(event.patch, folder)
        for file in event.files:
            actions.change(file, folder)
        reason = Guard(self._locations, self._book).refusal(actions) or self._follow(actions)
        return reason and frame.order(reason)

    def _follow(self, actions: "Actions") -> str:
        """Learn of the task from a call that is allowed. Returns a reason if it would close the task too soon."""
        calls = [run.arguments for run in actions.runs if run.program == "bd"]
        task = self._task() if actions.changes or calls else None
        if not task:
            return ""
        from byheart.rules import attaching, journal

        for verb, *rest in filter(None, calls):
            spelled = " ".join(rest).replace("=", " ").replace("-s ", "--status ") + " "
            named = [
                each
                for each in rest[:1]
                if each.replace("-", "").replace(".", "").isalnum() and each[0] != "-" and len(each) < 40
            ]
            if verb == "update" and named and ("--claim " in spelled or "--status in_progress " in spelled):
                task = journal.switch_to(self._locations, task.repository, named[0])
                self._attach(task, attaching.Signs())
            closes = verb in ("close", "done") or (verb == "update" and "--status closed " in spelled)
            if closes and task.has_id and (task.name in rest or not named):
                from byheart.rules import contracts

                if unmet := [each for each in contracts.of(self._book, task) if each.state == contracts.OPEN]:
                    lines = (
                        f"- {each.rule.sentence[:200]} ({one_line(each.detail)[:200]})" for each in unmet[:7]
                    )
                    return "\n".join(
                        [f"Refused: {task.name} has open contracts with the user's hard rules.", *lines]
                    )
        files = [
            inside for path, _ in actions.changes[:50] if (inside := task.repository.relative(real(path)))
        ]
        if files:
            self._attach(task, attaching.Signs(files=files))
        return ""

    def reason_to_go_on(self, told: ConversationState) -> str:
        """Once in a turn, if files changed in it and a check hasn't passed since."""
        task = self._task()
        if not task:
            return ""
        self._want_sync()
        turn = told.get(TURN)
        since = float(turn[0]) if turn else task.started if task.active else 0
        has_checks = any(rule.hard and rule.verify and rule.approved for rule in self._book.rules.values())
        if not (since and has_checks) or self._event.sent_back or (turn and turn[1] == _SENT_BACK):
            return ""
        if turn and self._event.only_spoke(int(turn[1])):
            return ""  # whatever changed, the user changed it
        from byheart.rules import attaching, contracts, git

        changed = git.changed_since(task.repository.root, since)
        if not changed or (task.done and _done_after(task, since)):
            return ""
        self._attach(task, attaching.Signs(files=changed))
        unmet = [
            each.rule
            for each in contracts.of(self._book, task)
            if each.state == contracts.OPEN and each.rule.verify and each.rule.approved
        ]
        if not unmet:
            return ""
        told.add(TURN, (repr(since), _SENT_BACK))
        lines = (
            f"- {rule.sentence[:300]} Its check: {one_line('; '.join(rule.verify))[:300]}"
            for rule in unmet[:7]
        )
        return frame.order(
            "\n".join(
                [
                    "Files changed, and the checks of the user's hard rules haven't passed since.",
                    *lines,
                    "Run `byheart task verify`, and fix what fails. If you can't, say so and stop.",
                ]
            )
        )


def _done_after(task: "Task", since: float) -> bool:
    """Whether the turn's changes were all made before the task was done."""
    from byheart.rules import git

    return task.ended >= since and not git.changed_since(task.repository.root, task.ended)
