"""Claude Code's transcripts. Only the record types named here are read; the rest is bookkeeping."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from byheart.agents.dialect import EDIT, SHELL, TODOS, ToolTable
from byheart.agents.formats import replies
from byheart.agents.formats.claude import attachments, prompts, results
from byheart.agents.formats.claude.queue import Queue, QueueState
from byheart.agents.formats.claude.turns import Turns
from byheart.agents.formats.records import NOTHING, decode, field, milliseconds, text_in
from byheart.agents.formats.tool_calls import arguments_in_brief, checkbox, checklist, sandbox_label
from byheart.cards.frame import holds_cards
from byheart.model import CardGiven, Driven, Driver, Event, Kind, Message, Opened, Place, Title, ToolResult
from byheart.text.wrappers import is_from_another_agent


class Record(msgspec.Struct, rename="camel", gc=False):
    """The fields that we use, of any type of line. Large ones are decoded only when needed."""

    type: str
    message: msgspec.Raw = NOTHING
    attachment: msgspec.Raw = NOTHING
    tool_use_result: msgspec.Raw = NOTHING
    content: msgspec.Raw = NOTHING
    uuid: str | None = None
    parent_uuid: Any = msgspec.UNSET
    entrypoint: Any = None
    version: Any = None
    operation: Any = None
    timestamp: str | float | None = None
    session_id: str | None = None
    agent_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    prompt_source: Any = None
    row_source: Any = None
    origin: Any = None
    forked_from: Any = None
    ai_title: Any = None
    custom_title: Any = None
    summary: Any = None


class Block(msgspec.Struct, gc=False):
    """One part of a message: text, a tool call or a tool's result."""

    type: str = ""
    text: str | None = None
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class Body(msgspec.Struct, gc=False):
    content: str | list[Block | str] | None = None


class Attachment(msgspec.Struct, rename="camel", gc=False):
    type: Any = None
    prompt: Any = None
    command_mode: Any = None
    origin: Any = None
    is_meta: Any = None
    content: Any = None


class State(msgspec.Struct, omit_defaults=True):
    """What is stored between imports."""

    session_id: str = ""
    time: int = 0
    shell_call: str = ""  # the user's last "!" command, whose output comes in a record of its own
    after_caveat: bool = False  # the next command is a local one
    plan_call: str = ""  # of the latest plan
    plan_time: int = 0
    question_calls: list[
        str
    ] = []  # the latest few. Any other tool's output could only pretend to be an answer.
    turns: Turns = msgspec.field(default_factory=Turns)
    queue: QueueState = msgspec.field(default_factory=QueueState)


_RECORD = msgspec.json.Decoder(Record)
_BODY = msgspec.json.Decoder(Body)
_ATTACHMENT = msgspec.json.Decoder(Attachment | None)

_EMPTY_ANSWERS = ("No response requested.", "(no content)")
_SUMMARY_OPENING = "This session is being continued from a previous conversation"
# Claude Code has conversations with itself, to fill a cache, suggest a prompt or compact.
_WARM_UP = "Warmup"
_HOUSEKEEPING_AGENTS = ("aprompt_suggestion", "acompact")
_OBSERVERS_FOLDER = re.compile(r"[/\\]\.claude-mem(?:[/\\]|$)")  # where that memory tool runs its model


class TranscriptReader:
    """Reads ``<session>.jsonl``, or a sub-agent's ``<session>/subagents/agent-<id>.jsonl``."""

    def __init__(self, path: str, state: str, tools: ToolTable) -> None:
        self._tools = tools
        self._state = msgspec.json.decode(state, type=State) if state else State()
        self._file_id = os.path.basename(path).removesuffix(".jsonl")
        parent_path, _, _ = path.replace("\\", "/").rpartition("/subagents/")
        self._parent_id = os.path.basename(parent_path)  # empty unless the file is a sub-agent's
        self._cwd: str | None = None
        self._branch: str | None = None
        self._entrypoint: object = None
        self._queue = Queue(path, self._state.queue)

    def save(self) -> str:
        return msgspec.json.encode(self._state).decode()

    def read(self, line: bytes) -> Iterable[Event]:
        record = decode(_RECORD, line)
        if record.type in ("user", "assistant"):
            return self._turn(record, _blocks_of(record))
        if record.type == "attachment":
            if not record.is_sidechain:
                self._state.turns.pass_by(record.uuid)
            return self._attachment(record, line)
        if record.type == "queue-operation":
            self._queue.apply(record.operation, record.content, milliseconds(record.timestamp))
        elif record.type in ("system", "progress") and not record.is_sidechain:
            self._state.turns.pass_by(record.uuid)
        if record.type in ("ai-title", "custom-title", "summary"):
            title = text_in(record.ai_title or record.custom_title or record.summary)
            return [Title(record.session_id or self._file_id, title, by_user=record.type == "custom-title")]
        return ()

    def _attachment(self, record: Record, line: bytes) -> Iterable[Event]:
        files = attachments.in_record(record.attachment)
        if files:
            return [*self._enter(record), *files]
        # Most attachments are of other types, and searching the line is quicker than decoding them.
        if b"queued_command" not in line and b"hook_additional_context" not in line:
            return ()
        attachment = decode(_ATTACHMENT, record.attachment)
        if attachment is None:
            return ()
        if attachment.type == "queued_command" and attachment.command_mode in (None, "prompt"):
            # What the user types while the agent is working has no record of the type "user".
            record.origin = record.origin or attachment.origin
            record.is_meta = record.is_meta or bool(attachment.is_meta)
            return self._turn(record, [Block("text", text_in(attachment.prompt))])
        if attachment.type == "hook_additional_context" and holds_cards(text_in(attachment.content)):
            return [CardGiven()]
        return ()

    def _enter(self, record: Record) -> Iterator[Event]:
        """Report a record's conversation and folder, if they aren't those of the last."""
        state = self._state
        session_id = record.session_id or self._parent_id or self._file_id
        parents: tuple[str, ...] = ()
        forked_from = field(record.forked_from, "sessionId")
        if self._is_subagents(record):
            forked_from = ""
            parent_id = self._parent_id or session_id
            parents = (parent_id,)
            session_id = f"{parent_id}/agent-{self._subagent_id(record, session_id)}"
        if session_id != state.session_id:
            state.session_id = session_id
            self._cwd = None
            self._entrypoint = None
            yield Opened(session_id, parents, forked_from)
        if record.cwd and (record.cwd != self._cwd or record.git_branch != self._branch):
            self._cwd = record.cwd
            self._branch = record.git_branch
            yield Place(record.cwd, _branch_of(record))
        entrypoint = record.entrypoint or ""
        if entrypoint != self._entrypoint:
            self._entrypoint = entrypoint
            driver = self._driver(record)
            if driver:
                yield Driven(driver)

    def _driver(self, record: Record) -> Driver | None:
        if self._is_subagents(record):
            is_housekeeping = self._subagent_id(record, "").startswith(_HOUSEKEEPING_AGENTS)
            return Driver.AGENT if is_housekeeping else None
        if _OBSERVERS_FOLDER.search(record.cwd or ""):
            return Driver.AGENT
        entrypoint = text_in(record.entrypoint)
        if entrypoint in ("sdk-cli", "claude-code-github-action"):  # the first is "claude -p"
            return Driver.SCRIPT
        if entrypoint.startswith(("sdk-", "mcp")):
            return Driver.APP
        return Driver.PERSON if entrypoint else None

    def _is_subagents(self, record: Record) -> bool:
        return bool(record.is_sidechain or self._parent_id)

    def _turn(self, record: Record, blocks: list[Block]) -> Iterator[Event]:
        state = self._state
        yield from self._enter(record)
        state.time = milliseconds(record.timestamp) or state.time

        texts = [block.text for block in blocks if block.type == "text" and block.text]
        is_main = not self._is_subagents(record)
        if record.type == "assistant":
            if is_main:
                state.turns.answer(record.uuid, record.parent_uuid)
                for text in self._queue.pop_absorbed():
                    yield from attachments.in_prompt(text)
                    yield Message(Kind.USER, text, state.time)
            answer = "\n\n".join(texts)
            if answer and not record.is_api_error_message and answer not in _EMPTY_ANSWERS:
                yield Message(Kind.ASSISTANT, answer, state.time, record.uuid or "")
        elif texts:
            if is_main and record.type == "user" and all(block.type != "tool_result" for block in blocks):
                yield from self._rewind(record, texts[0])
            self._queue.arrived("\n".join(texts))
            kind = Kind.USER if is_main else Kind.DELEGATION
            # Beside a result, the user's words are about that call, and so come after it.
            yield from self._calls_and_results(record, blocks)
            yield from self._prompt(record, texts, kind)
            return
        elif is_main:
            state.turns.pass_by(record.uuid)
        yield from self._calls_and_results(record, blocks)

    def _rewind(self, record: Record, text: str) -> Iterator[Event]:
        turns = self._state.turns
        if record.is_compact_summary or "<command-name>/clear<" in text[:100]:
            turns.begin_anew()
        if text.startswith((prompts.INTERRUPTED, *prompts.NOTIFICATIONS)):  # nobody chose where these go
            turns.pass_by(record.uuid)
        else:
            # Other programs write this format too, and give no parent whenever they add to a file.
            can_rewind = record.parent_uuid or record.version or record.entrypoint
            parent = record.parent_uuid if can_rewind else msgspec.UNSET
            yield from turns.prompt(record.uuid, parent, self._state.time)

    def _calls_and_results(self, record: Record, blocks: list[Block]) -> Iterator[Event]:
        for block in blocks:
            if block.type == "tool_use":
                yield self._tool_call(block)
            elif block.type == "tool_result":
                yield from self._tool_result(record, block)

    def _tool_result(self, record: Record, block: Block) -> Iterator[Event]:
        state = self._state
        call_id = block.tool_use_id
        output = text_in(block.content)
        yield from results.result(call_id, output, state.time, failed=bool(block.is_error))
        if block.is_error and results.is_refusal(output):
            if call_id == state.plan_call:
                yield replies.plan_refused(state.plan_time)
            yield from results.words_of_refusal(output, state.time, call_id)
        elif results.has_answers(output) and call_id in state.question_calls:
            yield from results.answers(output, record.tool_use_result, state.time, call_id)

    def _subagent_id(self, record: Record, session_id: str) -> str:
        """Name a sub-agent by its id, else by its file. One whose records are in its parent's file is "inline"."""
        if record.agent_id:
            return record.agent_id
        if self._file_id == session_id:
            return "inline"
        return self._file_id.removeprefix("agent-") or "inline"

    def _prompt(self, record: Record, texts: list[str], kind: Kind) -> Iterator[Event]:
        time = self._state.time
        uuid = record.uuid or ""
        text = "\n\n".join(texts)
        after_caveat = self._state.after_caveat
        self._state.after_caveat = text.startswith(prompts.CAVEATS)
        yield from attachments.in_prompt(text)
        if record.is_compact_summary or text.startswith(_SUMMARY_OPENING):
            yield Message(Kind.SUMMARY, text, time, uuid)
        elif text.startswith(prompts.NOTIFICATIONS):
            yield from prompts.report_in(text, time, uuid)
        elif field(record.origin, "kind") == "peer" or is_from_another_agent(text):
            yield Message(Kind.DELEGATION, text, time, uuid)
        elif _is_from_a_program(record):
            # The others are files, skills and hooks' output, among them our own.
            if record.type == "attachment":
                yield from prompts.typed(texts, Kind.NOTICE, time, uuid)
        elif text.startswith("<bash-input>"):
            self._state.shell_call = uuid
            yield Message(Kind.COMMAND, prompts.element(text, "bash-input"), time, uuid)
        elif text.startswith(("<bash-stdout>", "<bash-stderr>")):
            output = prompts.element(text, "bash-stdout") + prompts.element(text, "bash-stderr")
            yield ToolResult(self._state.shell_call, output, ok=None)
        elif text.lstrip().startswith("<command-"):
            yield from prompts.slash_command(text, kind, time, uuid, after_caveat=after_caveat)
        else:
            if text == _WARM_UP:
                yield Driven(Driver.AGENT)
            yield from prompts.typed(texts, kind, time, uuid)

    def _tool_call(self, block: Block) -> Message:
        time = self._state.time
        arguments = block.input
        kind = self._tools.kind_in_history(block.name)
        if kind == SHELL:
            return Message(
                Kind.COMMAND, field(arguments, "command"), time, block.id, sandbox_label(arguments)
            )
        if kind == EDIT:
            return Message(
                Kind.EDIT, field(arguments, "file_path", "notebook_path"), time, block.id, block.name
            )
        if kind == TODOS and isinstance(arguments, dict):
            return Message(Kind.TODOS, checklist(arguments.get("todos"), "content"), time, block.id)
        if block.name == "TaskUpdate" and field(arguments, "status"):
            task = checkbox(field(arguments, "subject"), field(arguments, "status"))
            return Message(Kind.TASK, task, time, block.id, label=str(arguments.get("taskId")))
        if block.name == "ExitPlanMode" and field(arguments, "plan"):
            self._state.plan_call = block.id
            self._state.plan_time = time
            return replies.plan(field(arguments, "plan"), time, block.id)
        if block.name.endswith("AskUserQuestion"):  # a wrapper may offer its own, through MCP
            self._state.question_calls = [*self._state.question_calls[-3:], block.id]
        return Message(Kind.TOOL, arguments_in_brief(arguments), time, block.id, block.name)


def _blocks_of(record: Record) -> list[Block]:
    content = decode(_BODY, record.message).content or []
    if isinstance(content, str):
        return [Block("text", content)]
    return [Block("text", block) if isinstance(block, str) else block for block in content]


def _branch_of(record: Record) -> str:
    # "HEAD" is recorded outside a repository as well as on a detached head.
    if record.git_branch == "HEAD":
        return ""
    return record.git_branch or ""


def _is_from_a_program(record: Record) -> bool:
    return (
        record.is_meta
        or record.row_source == "hook"
        or record.prompt_source == "system"
        or field(record.origin, "kind") not in ("", "human")
    )
