"""Codex's rollouts, in three generations.

The first had bare items and no times. The second wraps each item as a ``response_item`` and
repeats most as an ``event_msg``. The current, "paginated" one has an ``item_completed`` event for
all that happened, and its response items are only what the model was sent.
"""

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from byheart.agents.dialect import ToolTable
from byheart.agents.formats import replies
from byheart.agents.formats.attachments import attached, paths_of_elements
from byheart.agents.formats.codex import attachments, calls, lookback, origins, prompts, questions
from byheart.agents.formats.codex.scripts import Script, Scripts
from byheart.agents.formats.records import (
    NOTHING,
    decode,
    field,
    mapping,
    milliseconds,
    text_in,
    texts_in,
    value_of,
)
from byheart.agents.formats.tool_calls import ToolCall
from byheart.cards.frame import holds_cards
from byheart.model import (
    CardGiven,
    Driven,
    Driver,
    Event,
    Kind,
    Label,
    Message,
    Opened,
    Place,
    Title,
    ToolResult,
    Undone,
)

_MOST_UNSANDBOXED = 16  # commands that have been asked for and haven't ended


class Payload(msgspec.Struct, gc=False):
    """The fields that we use, of any type of payload. Large ones are decoded only when needed."""

    type: Any = None
    role: Any = None
    content: msgspec.Raw = NOTHING
    message: Any = None
    local_images: Any = None
    item: Any = None
    name: Any = None
    call_id: Any = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    aggregated_output: Any = None
    exit_code: Any = None
    success: Any = None
    changes: Any = None
    stdout: Any = None
    stderr: Any = None
    client_id: Any = None
    turn_id: Any = None
    collaboration_mode: Any = None
    num_turns: Any = None
    target: Any = None
    user_facing_hint: Any = None
    goal: Any = None
    goal_turn_id: Any = msgspec.field(default=None, name="turnId")
    thread_name: Any = None
    id: Any = None
    session_id: Any = None
    timestamp: Any = None
    cwd: Any = None
    git: Any = None
    source: Any = None
    thread_source: Any = None
    originator: Any = None
    history_base: Any = None
    parent_thread_id: Any = None
    forked_from_id: Any = None
    history_mode: Any = None
    subagent_history_start_ordinal: Any = None


class Line(msgspec.Struct, gc=False):
    type: str | None = None
    timestamp: str | float | None = None
    ordinal: int | None = None
    payload: Payload | None = None


class LastMessage(NamedTuple):
    """What it takes to know a message when another kind of record repeats it."""

    checksum: int
    carriers: str  # the kinds of record that have had it, with spaces between them


class State(msgspec.Struct, omit_defaults=True):
    """What is stored between imports."""

    session_id: str = ""
    unsandboxed: list[int] = []  # see ``calls.unsandboxed_in``
    copied_from: str = ""  # of a fork: the sessions whose headers its copy may have, with spaces between them
    first_ordinal: int = 0  # of a sub-agent: the lines before this are its parent's
    subagent: bool = False
    paginated: bool = False
    placed: bool = False  # its first folder has been reported
    time: int = 0
    last: dict[str, LastMessage] = {}  # by kind of message
    driver: Driver | None = None  # as the header has it
    inherited: bool = False  # of a sub-agent: this turn is a copy of its parent's
    reviewing: bool = False  # the prompts are those that Codex wrote for a review
    planning: bool = False  # this turn is in plan mode
    open_plan: int = 0  # the time of a plan that is neither taken up nor turned down yet
    asked: str = ""  # the id of the call whose questions the user is answering
    turns: list[int] = []  # when the latest turns began
    scripts: dict[str, Script] = {}


_LINE = msgspec.json.Decoder(Line)
_PAYLOAD = msgspec.json.Decoder(Payload)

# The kinds of record that carry a message. These names are stored.
_EVENT, _ITEM, _RESPONSE, _COMPACTED = "event", "item", "response", "compacted"

_GOAL = "goal"  # its key among the last messages
_QUESTION_MARKS = ("?", "\uff1f", "\u061f")
_MOST_TURNS = 100  # that a rollback can take back
_PROPOSED_PLAN = re.compile(r"(?ms)^[ \t]*<proposed_plan>(.*?)(?:</proposed_plan>\n?|\Z)")


class RolloutReader:
    """Reads ``rollout-<time>-<session>.jsonl``."""

    def __init__(self, path: str, state: str, tools: ToolTable) -> None:
        self._tools = tools
        self._state = msgspec.json.decode(state, type=State) if state else State()
        self._path = path
        self._file_id = _id_in_name(path)
        self._questions: object = None  # the arguments of the call that was ``asked``
        self._git: object = None
        self._cwd = ""

    def save(self) -> str:
        return msgspec.json.encode(self._state).decode()

    def read(self, line: bytes) -> Iterable[Event]:
        state = self._state
        record = decode(_LINE, line)
        record_type = record.type
        payload = record.payload
        if payload is None:
            payload = decode(_PAYLOAD, line)
            record_type = _type_of_bare_item(payload)
        if record.ordinal is not None and 0 < record.ordinal < state.first_ordinal:
            return ()
        if state.inherited and payload.type != "task_started" and record_type != "turn_context":
            return ()

        # These are generators, so they see the time that is set below.
        if record_type == "event_msg" and payload.type != "token_count":
            events = self._event(payload)
        elif record_type == "response_item":
            events = self._response_item(payload)
        elif record_type == "session_meta":
            events = self._open(payload)
        elif record_type == "turn_context":
            state.planning = field(payload.collaboration_mode, "mode") == "plan"
            events = self._move_to(payload.cwd)
        elif record_type == "inter_agent_communication":
            events = self._from_agent(text_in(value_of(payload.content)))
        elif record_type == "compacted":
            events = self._message(Kind.SUMMARY, text_in(payload.message), _COMPACTED)
        else:
            return ()
        state.time = milliseconds(record.timestamp) or state.time

        if state.session_id or record_type == "session_meta":
            return events
        state.session_id = self._file_id  # the header was damaged
        return [Opened(state.session_id), *events]

    def _open(self, header: Payload) -> Iterator[Event]:
        session_id = text_in(header.id) or self._file_id
        forked_from = text_in(header.forked_from_id)
        if session_id in self._state.copied_from.split():
            # A fork begins with a copy of its origin, headers and all.
            if forked_from not in self._state.copied_from:
                self._state.copied_from += f" {forked_from}"
            return
        if session_id == self._state.session_id:
            # The header is written again when something in it changes, such as the branch.
            self._state.placed = False
            self._state.paginated |= header.history_mode == "paginated"
            yield from self._begin_in(header)
            return

        spawn = mapping(header.source).get("subagent")
        parent_id = text_in(header.parent_thread_id) or field(
            mapping(spawn).get("thread_spawn"), "parent_thread_id"
        )
        is_subagent = bool(spawn or parent_id)
        parents: list[str] = []
        if is_subagent:
            root_id = text_in(header.session_id)
            for ancestor in (parent_id, root_id):
                if ancestor and ancestor != session_id and ancestor not in parents:
                    parents.append(ancestor)

        first_ordinal = header.subagent_history_start_ordinal
        driver = origins.driver_of(header.source, text_in(header.thread_source), text_in(header.originator))
        self._state = State(
            session_id,
            copied_from=forked_from,
            first_ordinal=first_ordinal if isinstance(first_ordinal, int) else 0,
            subagent=is_subagent,
            paginated=header.history_mode == "paginated",
            time=self._state.time,
            driver=driver,
        )
        yield Opened(session_id, tuple(parents), forked_from)
        yield from self._begin_in(header)
        # That a person drives it stands for good, so it waits for a prompt that one has typed.
        if driver and driver is not Driver.PERSON:
            yield Driven(driver)
        since = lookback.reverted_to(self._path, session_id, header.history_base, is_fork=bool(forked_from))
        if since:
            yield Undone(since, self._state.time)

    def _begin_in(self, header: Payload) -> Iterator[Event]:
        self._git = header.git
        self._cwd = ""
        yield from self._move_to(header.cwd)

    def _move_to(self, cwd: object) -> Iterator[Event]:
        if not cwd or not isinstance(cwd, str) or cwd == self._cwd:
            return
        # The header's branch and remote describe the first folder only.
        git = None if self._state.placed else self._git
        self._cwd = cwd
        self._state.placed = True
        yield Place(cwd, field(git, "branch"), field(git, "repository_url"))

    def _event(self, event: Payload) -> Iterator[Event]:
        state = self._state
        match event.type:
            case "item_completed" if isinstance(event.item, dict):
                yield from self._completed_item(event.item)
            case "user_message":
                if isinstance(event.local_images, list):
                    yield from attached(event.local_images)
                yield from self._prompt(text_in(event.message), _EVENT, text_in(event.client_id))
            case "agent_message":
                yield from self._answer(text_in(event.message), _EVENT)
            case "exec_command_end":
                yield calls.command_result(text_in(event.call_id), event.aggregated_output, event.exit_code)
            case "patch_apply_end" if isinstance(event.success, bool):
                output = text_in(event.stdout) or text_in(event.stderr)
                report = ToolResult(text_in(event.call_id), output, event.success)
                yield from self._scripts().read_patch_end(report, event.changes, state.time)
            case "thread_name_updated":
                yield Title(state.session_id, text_in(event.thread_name))
            case "task_started" if state.subagent and state.copied_from:
                state.inherited = origins.is_inherited(text_in(event.turn_id), state.session_id)
            case "thread_rolled_back" if isinstance(event.num_turns, int) and event.num_turns > 0:
                yield from self._roll_back(event.num_turns)
            case "entered_review_mode":
                yield from self._begin_review(event.target, text_in(event.user_facing_hint))
            case "exited_review_mode" | "task_complete" | "turn_aborted":
                state.reviewing = False
            case "thread_goal_updated" if not event.goal_turn_id:  # within a turn, it is the agent's doing
                yield from self._set_goal(field(event.goal, "objective"))

    def _completed_item(self, item: dict[str, Any]) -> Iterator[Event]:
        match item.get("type"):
            case "UserMessage":
                yield from attachments.in_content(item.get("content"))
                yield from self._prompt(text_in(item.get("content")), _ITEM, field(item, "client_id"))
            case "AgentMessage":
                yield from self._answer(text_in(item.get("content")), _ITEM)
            case "Plan":
                if self._state.paginated:
                    yield from self._plan(field(item, "text"), _ITEM)
            case "EnteredReviewMode":
                yield from self._begin_review(item.get("target"), field(item, "user_facing_hint"))
            case "ExitedReviewMode":
                self._state.reviewing = False
            case _:
                yield from calls.from_item(item, self._state.time, self._cwd, self._state.unsandboxed)

    def _response_item(self, item: Payload) -> Iterator[Event]:
        if item.type == "message":
            yield from self._response_message(item)
        elif item.type == "agent_message":
            yield from self._from_agent(text_in(value_of(item.content)))
        elif item.type in ("function_call", "custom_tool_call", "local_shell_call"):
            name = text_in(item.name) or "shell"  # a local_shell_call has no name
            yield from self._call(
                ToolCall(name, item.arguments or item.input or item.action, text_in(item.call_id))
            )
        elif item.type in ("function_call_output", "custom_tool_call_output"):
            yield from self._output(text_in(item.call_id), item.output)

    def _scripts(self) -> Scripts:
        return Scripts(self._state.scripts, self._tools)

    def _call(self, call: ToolCall) -> Iterator[Event]:
        state = self._state
        if call.name == questions.TOOL:
            state.asked = call.id
            self._questions = call.arguments
        if state.paginated:
            state.unsandboxed += calls.unsandboxed_in(call, self._tools)
            del state.unsandboxed[:-_MOST_UNSANDBOXED]
            return calls.missing_from_items(call, self._tools, state.time)
        return self._scripts().read_call(call, state.time, self._cwd)

    def _output(self, call_id: str, output: object) -> Iterator[Event]:
        state = self._state
        if call_id and call_id == state.asked:
            state.asked = ""
            arguments = self._questions or lookback.arguments_of(call_id, self._path)
            yield from questions.answered(arguments, output, state.time, call_id)
        elif not state.paginated:
            yield from self._scripts().read_output(call_id, output)

    def _response_message(self, item: Payload) -> Iterator[Event]:
        if item.role == "developer":
            if b"[byheart]" in bytes(item.content) and holds_cards(text_in(value_of(item.content))):
                yield CardGiven()
        elif self._state.paginated:
            if item.role == "user" and b"<subagent_notification>" in bytes(item.content):
                yield prompts.from_notification(text_in(value_of(item.content)), self._state.time)
        elif item.role == "assistant":
            text = text_in(value_of(item.content))
            sent = prompts.enveloped(text)
            yield from self._from_agent(sent) if sent else self._answer(text, _RESPONSE)
        elif item.role == "user":
            content = value_of(item.content)
            blocks = content if isinstance(content, list) else [content]
            yield from self._user_blocks(texts_in(blocks))

    def _user_blocks(self, blocks: list[str]) -> Iterator[Event]:
        typed = []
        for block in blocks:
            text = block.strip()
            if text.startswith("<environment_context") and not self._state.placed:
                cwd = re.search(r"(?:<cwd>|Current working directory: )([^<\n]+)", text)
                if cwd:
                    yield from self._move_to(cwd[1].strip())
            elif text.startswith("<user_shell_command>"):
                yield from calls.from_user_shell(text, self._state.time)
            elif text.startswith("<image "):
                yield from attached(paths_of_elements(text, "image"))
            elif text.startswith("<subagent_notification>"):
                yield prompts.from_notification(text, self._state.time)
            elif not prompts.is_context(text):
                typed.append(block)
        if typed:
            yield from self._prompt("\n".join(typed), _RESPONSE)

    def _prompt(self, text: str, carrier: str, client_id: str = "") -> Iterator[Event]:
        state = self._state
        yield from attachments.in_prompt(text)
        # The run was taken up elsewhere, as `codex exec` gives its prompts no id.
        if client_id and state.driver is Driver.SCRIPT:
            yield Driven(Driver.APP)
        text = prompts.without_app_context(text)
        kind = Kind.DELEGATION if state.subagent else Kind.USER
        if prompts.is_preamble(text) or self._is_repeat(kind, text, carrier):
            return
        if state.reviewing:
            yield Message(Kind.NOTICE, text, state.time)
            return
        if not state.paginated:
            state.turns = [*state.turns, state.time][-_MOST_TURNS:]
        if state.subagent:
            yield Message(kind, text, state.time)
            return
        for message in prompts.by_speaker(text, state.time):
            yield from self._settle_plan(message)
            yield from self._with_driver(message)

    def _with_driver(self, prompt: Message) -> Iterator[Event]:
        is_users = prompt.kind is Kind.USER or prompt.label == Label.APPROVED_PLAN
        if prompts.is_scheduled(prompt.text):
            yield Driven(Driver.SCRIPT)
        elif is_users and self._state.driver is Driver.PERSON:
            yield Driven(Driver.PERSON)
        yield prompt

    def _settle_plan(self, prompt: Message) -> Iterator[Event]:
        """Taking up a plan ends plan mode. To stay there turns the plan down, unless it is only to ask about it."""
        state = self._state
        is_reply = prompt.kind is Kind.USER and not prompt.label
        if not state.planning:
            state.open_plan = 0
        elif state.open_plan and is_reply and not prompt.text.rstrip().endswith(_QUESTION_MARKS):
            yield replies.plan_refused(state.open_plan)
            state.open_plan = 0

    def _begin_review(self, target: object, hint: str) -> Iterator[Event]:
        self._state.reviewing = True
        command = f"/review {field(target, 'instructions') or hint}".strip()
        return self._with_driver(Message(Kind.USER, command, self._state.time))

    def _set_goal(self, objective: str) -> Iterator[Event]:
        """The goal is recorded again whenever it is paused or resumed."""
        last = self._state.last.get(_GOAL)
        checksum = zlib.crc32(objective.encode())
        if objective and not self._state.subagent and not (last and last.checksum == checksum):
            self._state.last[_GOAL] = LastMessage(checksum, _EVENT)
            yield from self._with_driver(Message(Kind.USER, f"/goal {objective}", self._state.time))

    def _roll_back(self, count: int) -> Iterator[Event]:
        state = self._state
        undone = state.turns[-count:]
        del state.turns[-count:]
        # The copies in a fork can have one time, and then it can't be told where a turn begins.
        if undone and undone[0] not in state.turns:
            yield Undone(undone[0], state.time)

    def _from_agent(self, text: str) -> Iterator[Event]:
        if self._state.subagent:
            yield from self._message(Kind.DELEGATION, text, _RESPONSE)
        else:
            yield prompts.from_agent(text, self._state.time)

    def _answer(self, text: str, carrier: str) -> Iterator[Event]:
        plans = []
        if "<" in text:
            text = text.partition("<oai-mem-citation>")[0]
            plans = _PROPOSED_PLAN.findall(text)
            text = _PROPOSED_PLAN.sub("", text).strip()
        yield from self._message(Kind.ASSISTANT, text, carrier)
        for plan in plans:
            yield from self._plan(plan, carrier)

    def _plan(self, text: str, carrier: str) -> Iterator[Event]:
        state = self._state
        if self._is_repeat(Label.PLAN, text, carrier):
            return
        if 0 < state.open_plan < state.time:  # a revision takes its place
            yield replies.plan_refused(state.open_plan)
        state.open_plan = state.time
        yield replies.plan(text.strip(), state.time, call_id="")

    def _message(self, kind: Kind, text: str, carrier: str) -> Iterator[Event]:
        if text.strip() and not self._is_repeat(kind, text, carrier):
            yield Message(kind, text, self._state.time)

    def _is_repeat(self, sort: Kind | Label, text: str, carrier: str) -> bool:
        """Note a message, and tell whether it is the last of its sort again, in another kind of record."""
        checksum = zlib.crc32(text.strip().encode())
        last = self._state.last.get(sort)
        if last and last.checksum == checksum and carrier not in last.carriers:
            self._state.last[sort.value] = LastMessage(checksum, f"{last.carriers} {carrier}")
            return True
        self._state.last[sort.value] = LastMessage(checksum, carrier)
        return False


def _id_in_name(path: str) -> str:
    """Return the thread's UUID in a rollout's name, or else the whole name."""
    name = os.path.basename(path).partition(".")[0]
    uuid = re.search(r"-([0-9a-f-]{36})(?:_[0-9a-f-]{36})?$", name)
    return uuid[1] if uuid else name


def _type_of_bare_item(item: Payload) -> str:
    """Return the type of record that later generations wrap a line of the first one in."""
    if item.type:
        return "response_item"
    return "session_meta" if item.id else ""


class TitleReader:
    """Reads ``session_index.jsonl``, which holds the names of threads."""

    def read(self, line: bytes) -> Iterable[Event]:
        row = decode(_PAYLOAD, line)
        return [Title(text_in(row.id), text_in(row.thread_name))]

    def save(self) -> str:
        return ""
