"""Making a conversation's digest, without a model: what was asked, how it ended, and what is open.

The messages are added one by one. When more arrive, that goes on from the user's last prompt, because the
results of that turn's calls may have come in since. So adding a turn again must change nothing.
"""

import re
from collections.abc import Callable
from typing import TypeVar

from byheart.archive.conversations import StoredMessage
from byheart.knowledge import boilerplate, hidden_failures, robots, small_talk, statements, turning_points
from byheart.knowledge.digests import Digest, Readme, Said, Statement, Task
from byheart.knowledge.parts import with_turn
from byheart.knowledge.turns import TurnReader
from byheart.knowledge.work import Work
from byheart.model import Driver, Kind, Label

# Raise this when the digest changes: all are then made again from the archive.
VERSION = 6

_KEPT_CHARACTERS = 700
_KEPT_LINE = 200
_KEPT_TODOS = 50
_KEPT_FILES = 50
_KEPT_COMMITS = 5
_KEPT_QUOTES = 8
_KEPT_COMMANDS = 12

_OPEN_BOX = "[ ] "  # before an item of a to-do list; "[x] " is as long
_WRITES = r"(?:^|[;&\n] *)(?:touch|mv|cp|sed -i|git (?:mv|rm|apply)|(?:cat|echo|printf)\b[^|;&\n]*>>?) *(?!/tmp|/dev|&)\S"
_COMMITTED = r"(?m)^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] (.+)$"  # as git commit reports it
_COMMITS = r"(?m)(?:^|[;&|(])\s*(?:\w+ )?git (?:-[Cc] \S+ )*commit(?:\s|$)"

# Tells whether a prompt is just a question to this memory, and so starts no work.
OnlyRecalls = Callable[[str], bool]
_Value = TypeVar("_Value")


def begins_a_turn(message: StoredMessage) -> bool:
    if message.kind == Kind.USER:
        return message.label not in (Label.ANSWER, Label.REFUSAL)
    return message.label == Label.APPROVED_PLAN


class EpisodeBuilder:
    """Adds messages to the digest of a conversation that began in ``folder``."""

    def __init__(
        self,
        digest: Digest,
        folder: str,
        driver: str,
        only_recalls: OnlyRecalls,
        repeats: boilerplate.Boilerplate,
    ) -> None:
        self._digest = digest
        self._folder = folder
        self._driver = driver
        self._only_recalls = only_recalls
        self._repeats = repeats
        self._question = ""  # the agent's latest
        self._turn = TurnReader()

    def add(self, message: StoredMessage) -> None:
        if begins_a_turn(message):
            self._digest.parts = with_turn(self._digest.parts, self._work_of_the_turn())
            self._turn = TurnReader()
        if message.undone:
            return
        self._turn.add(message)
        match message.kind:
            case Kind.USER if message.label == Label.REFUSAL:
                self._add_refusal(message)
            case Kind.USER if message.label == Label.ANSWER:
                self._add_users_answer(message)
            case Kind.USER:
                self._add_prompt(message)
            case Kind.ASSISTANT if message.label == Label.QUESTION:
                self._question = message.text
            case Kind.ASSISTANT if message.label == Label.APPROVED_PLAN:
                self._add_approved_plan(message)
            case Kind.ASSISTANT:
                self._add_answer(message)
            case Kind.COMMAND:
                self._add_command(message)
            case Kind.TOOL:
                self._add_tool_call(message)
            case Kind.EDIT:
                self._add_edit(message)
            case Kind.TODOS:
                self._add_todo_list(message)
            case Kind.TASK:
                self._add_task(message)
            case Kind.SUMMARY | Kind.NOTICE:
                return  # compacting a conversation isn't work, nor is being notified
        if not self._digest.chatting:
            self._digest.time = max(self._digest.time, message.time, 1)

    def finish(self) -> None:
        """Call it after the last message."""
        self._digest.last_turn = self._work_of_the_turn()

    def _work_of_the_turn(self) -> Work:
        return Work() if self._digest.chatting else self._turn.work()

    def _add_prompt(self, message: StoredMessage) -> None:
        digest = self._digest
        prompt = self._own_words(message.text.strip())
        message = message._replace(text=prompt)
        digest.spoken = True
        digest.opening = digest.opening or prompt[:_KEPT_LINE]
        agrees = small_talk.only_says_go_on(prompt)
        self._turn.begin(prompt, agrees=agrees)
        if agrees:
            digest.chatting = not digest.time  # it is work only if there is work to go on with
            return
        digest.chatting = small_talk.is_small_talk(prompt) or self._only_recalls(prompt)
        if digest.chatting:
            return
        is_first_request = self._begin_request(prompt[:_KEPT_CHARACTERS])
        self._note_sentences(message, is_first_request=is_first_request)

    def _own_words(self, prompt: str) -> str:
        """A prompt without its boilerplate, unless that is all there is. Notes whether a person wrote it."""
        digest = self._digest
        split = self._repeats.split(prompt)
        # A person who types into an app seldom begins by telling the model what it is.
        is_set_up = (
            self._driver in (Driver.APP, Driver.SCRIPT)
            and not digest.spoken
            and boilerplate.assigns_a_role(split.own)
        )
        if not (is_set_up or robots.is_from_a_template(prompt, split, self._driver)):
            digest.typed = True
        return split.own or prompt

    def _begin_request(self, request: str) -> bool:
        """Returns whether it is the conversation's first."""
        digest = self._digest
        digest.request = digest.request or request
        is_first_request = request == digest.request  # also when the first turn is added again
        digest.last_request = "" if is_first_request else request
        digest.outcome = ""
        return is_first_request

    def _add_approved_plan(self, plan: StoredMessage) -> None:
        digest = self._digest
        digest.spoken = digest.typed = True
        digest.chatting = False
        title = plan.text.strip().partition("\n")[0].strip("# ")
        self._begin_request(title[:_KEPT_LINE])
        self._note_sentences(plan, is_first_request=False)

    def _add_refusal(self, refusal: StoredMessage) -> None:
        """Whatever is typed at a refusal puts the agent right, in any language. The request stays the same."""
        digest = self._digest
        digest.typed = True
        words = " ".join(refusal.text.split())
        if not small_talk.only_says_go_on(words):
            said = Said(Kind.USER.value, refusal.time)
            _keep_latest(digest.corrections, turning_points.in_brief(words), said, _KEPT_QUOTES)

    def _add_users_answer(self, answer: StoredMessage) -> None:
        digest = self._digest
        digest.typed = True
        decision = " ".join(answer.text.split())
        if self._question:
            decision += f" (asked: {' '.join(self._question.split())})"
        said = Said(Kind.USER.value, answer.time)
        _keep_latest(digest.decisions, turning_points.in_brief(decision), said, _KEPT_QUOTES)

    def _add_answer(self, message: StoredMessage) -> None:
        digest = self._digest
        if not digest.chatting:
            self._note_sentences(message, is_first_request=False)
        # An answer to small talk is kept only for want of any other.
        if not digest.chatting or not digest.time:
            digest.outcome = _ends_of(message.text)

    def _add_command(self, message: StoredMessage) -> None:
        line = message.text
        if not _has_failed(message):
            if re.search(_WRITES, line[:2000]):
                self._digest.made_changes = True
                self._turn.note_writing()
            if "commit" in line and "git" in line:
                self._note_commits(message)
            else:
                self._note_readme(message)
        result = hidden_failures.result_of(message) if turning_points.is_worth_keeping(line) else None
        if result:
            _keep_latest(self._digest.commands, " ".join(line.split()), result, _KEPT_COMMANDS)

    def _add_tool_call(self, message: StoredMessage) -> None:
        if not _has_failed(message):
            self._note_readme(message)

    def _add_edit(self, message: StoredMessage) -> None:
        if _has_failed(message):
            return
        digest = self._digest
        digest.chatting = False  # whatever the prompt looked like
        files = dict.fromkeys(digest.files + message.text.split("\n"))
        digest.files = list(files)[-_KEPT_FILES:]

    def _add_todo_list(self, message: StoredMessage) -> None:
        open_items = [_item_text(line) for line in message.text.split("\n") if line.startswith(_OPEN_BOX)]
        self._digest.todos = open_items[:_KEPT_TODOS]
        self._turn.list_todos(self._digest.open_todos())

    def _add_task(self, message: StoredMessage) -> None:
        tasks = self._digest.tasks
        task_id = message.label
        text = _item_text(message.text)
        if not text and task_id in tasks:  # only its status has changed
            text = tasks[task_id].text
        tasks[task_id] = Task(text, is_open=message.text.startswith("[ ]"))
        self._turn.list_todos(self._digest.open_todos())

    def _note_commits(self, message: StoredMessage) -> None:
        digest = self._digest
        if re.search(_COMMITS, message.text):
            digest.made_changes = True
        for subject in re.findall(_COMMITTED, message.output):
            digest.chatting = False
            digest.commits[subject[:_KEPT_LINE]] = message.time
        latest = list(digest.commits.items())[-_KEPT_COMMITS:]
        digest.commits = dict(latest)

    def _note_readme(self, call: StoredMessage) -> None:
        text = statements.readme_shown(call.text, call.output, self._folder)
        if text:
            self._digest.readme = Readme(text, call.time)

    def _note_sentences(self, message: StoredMessage, *, is_first_request: bool) -> None:
        """Keep the sentences that say what the project is, correct something or decide something."""
        digest = self._digest
        said = Said(message.kind, message.time)
        for subject, sentence in statements.find(message.text, self._folder, opening=is_first_request):
            digest.statements[subject] = Statement(sentence, said.speaker, said.time)
        if message.kind == Kind.USER:
            corrections = turning_points.users_corrections(message.text, opening=is_first_request)
        else:
            corrections = turning_points.agents_retractions(message.text)
        for sentence in corrections:
            _keep_latest(digest.corrections, sentence, said, _KEPT_QUOTES)
        for sentence in turning_points.decisions(message.text):
            if sentence not in corrections:
                _keep_latest(digest.decisions, sentence, said, _KEPT_QUOTES)


def _has_failed(call: StoredMessage) -> bool:
    """A call whose result is unknown hasn't failed."""
    return call.ok == 0


def _item_text(line: str) -> str:
    return line[len(_OPEN_BOX) : _KEPT_LINE]


def _keep_latest(latest: dict[str, _Value], key: str, value: _Value, most: int) -> None:
    """Put an entry last, and drop the oldest if that makes too many."""
    latest.pop(key, None)
    latest[key] = value
    if len(latest) > most:
        del latest[next(iter(latest))]


def _ends_of(answer: str) -> str:
    """Shorten an answer to its ends: it opens with what was done, and closes with what is next."""
    if len(answer) <= 3 * _KEPT_CHARACTERS:
        return answer
    start = answer[: 2 * _KEPT_CHARACTERS]
    if start.count("```") % 2:
        start += "\n```"
    last_paragraph = answer.rstrip().rpartition("\n\n")[2]
    if len(last_paragraph) > _KEPT_CHARACTERS or "```" in last_paragraph:
        last_paragraph = ""
    return f"{start}\n\n{last_paragraph}"
