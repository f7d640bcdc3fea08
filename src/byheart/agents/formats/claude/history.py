"""Claude Code's transcripts. Only the record types named here are read; the rest is bookkeeping."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from byheart.agents.dialect import EDIT, SHELL, TODOS, ToolTable
from byheart.agents.formats.attachments import attached
from byheart.agents.formats.claude import attachments
from byheart.agents.formats.records import NOTHING, decode, field, milliseconds, text_in
from byheart.agents.formats.tool_calls import arguments_in_brief, checkbox, checklist
from byheart.cards.frame import holds_cards
from byheart.model import CardGiven, Event, Kind, Message, Opened, Place, Title, ToolResult
from byheart.privacy.paths.written import attached_to


class Record(msgspec.Struct, rename="camel", gc=False):
    """The fields that we use, of any type of line. Large ones are decoded only when needed."""

    type: str
    message: msgspec.Raw = NOTHING
    attachment: msgspec.Raw = NOTHING
    uuid: str | None = None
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
    content: Any = None


class State(msgspec.Struct, omit_defaults=True):
    """What is stored between imports."""

    session_id: str = ""
    time: int = 0
    shell_call: str = ""  # the user's last "!" command, whose output comes in a record of its own


_RECORD = msgspec.json.Decoder(Record)
_BODY = msgspec.json.Decoder(Body)
_ATTACHMENT = msgspec.json.Decoder(Attachment | None)

# The opening tag of what Claude Code, and not the user, puts into the user's turn.
_ADDED_ELEMENT = re.compile(
    r"<(system[-_]reminder|ide_[a-z_]+|local-command-[a-z]+|task-notification|teammate-message"
    r"|[a-z-]+-hook|user-memory-input|bash-std(?:out|err)|command-[a-z]+)\b[^<>]{0,500}>"
)
_NOT_TYPED = (
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
    "Base directory for this skill:",
)
_EMPTY_ANSWERS = ("No response requested.", "(no content)")
_SUMMARY_OPENING = "This session is being continued from a previous conversation"
# Slash commands whose arguments are a setting and not a request.
_SETTINGS_COMMANDS = (
    "/model",
    "/effort",
    "/config",
    "/resume",
    "/rename",
    "/theme",
    "/mcp",
    "/plugin",
    "/add-dir",
)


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

    def save(self) -> str:
        return msgspec.json.encode(self._state).decode()

    def read(self, line: bytes) -> Iterable[Event]:
        record = decode(_RECORD, line)
        if record.type in ("user", "assistant"):
            return self._turn(record, _blocks_of(record))
        if record.type == "attachment":
            return self._attachment(record, line)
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
            # What the user types while the agent is working is recorded only here.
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
            yield Opened(session_id, parents, forked_from)
        if record.cwd and (record.cwd != self._cwd or record.git_branch != self._branch):
            self._cwd = record.cwd
            self._branch = record.git_branch
            yield Place(record.cwd, _branch_of(record))

    def _is_subagents(self, record: Record) -> bool:
        return bool(record.is_sidechain or self._parent_id)

    def _turn(self, record: Record, blocks: list[Block]) -> Iterator[Event]:
        state = self._state
        yield from self._enter(record)
        state.time = milliseconds(record.timestamp) or state.time

        texts = [block.text for block in blocks if block.type == "text" and block.text]
        if texts and record.type == "assistant":
            answer = "\n\n".join(texts)
            if not record.is_api_error_message and answer not in _EMPTY_ANSWERS:
                yield Message(Kind.ASSISTANT, answer, state.time, record.uuid or "")
        elif texts:
            yield from self._prompt(
                record, texts, Kind.DELEGATION if self._is_subagents(record) else Kind.USER
            )
        for block in blocks:
            if block.type == "tool_use":
                yield self._tool_call(block)
            elif block.type == "tool_result":
                yield from _tool_result(block, state.time)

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
        yield from attachments.in_prompt(text)
        if record.is_compact_summary or text.startswith(_SUMMARY_OPENING):
            yield Message(Kind.SUMMARY, text, time, uuid)
        elif _is_from_a_program(record):
            return
        elif text.startswith("<bash-input>"):
            self._state.shell_call = uuid
            yield Message(Kind.COMMAND, _element(text, "bash-input"), time, uuid)
        elif text.startswith(("<bash-stdout>", "<bash-stderr>")):
            output = _element(text, "bash-stdout") + _element(text, "bash-stderr")
            yield ToolResult(self._state.shell_call, output, ok=None)
        elif text.lstrip().startswith("<command-"):
            command = _element(text, "command-name")
            arguments = _element(text, "command-args")
            if len(arguments.split()) > 1 and command not in _SETTINGS_COMMANDS:
                yield Message(kind, f"{command} {arguments}", time, uuid)
            else:
                yield from attached(written.path for written in attached_to(arguments))
        else:
            typed = [part for part in map(_without_additions, texts) if part]
            if typed:
                yield Message(kind, "\n\n".join(typed), time, uuid)

    def _tool_call(self, block: Block) -> Message:
        time = self._state.time
        arguments = block.input
        kind = self._tools.kind_in_history(block.name)
        if kind == SHELL:
            return Message(Kind.COMMAND, field(arguments, "command"), time, block.id)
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
            return Message(Kind.ASSISTANT, field(arguments, "plan"), time, block.id)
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


def _without_additions(text: str) -> str:
    """Remove what Claude Code added to a prompt, or to a tool's output."""
    if text.startswith(_NOT_TYPED):
        return ""
    kept = []
    position = 0  # all before this has been kept or dropped
    unclosed_tags = set()  # so that the rest of the text is searched only once for each
    for opening in _ADDED_ELEMENT.finditer(text):
        tag = opening[1]
        if opening.start() < position or tag in unclosed_tags:
            continue
        closing = f"</{tag}>"
        closing_start = text.find(closing, opening.end())
        if closing_start < 0:
            unclosed_tags.add(tag)
            continue
        kept.append(text[position : opening.start()])
        position = closing_start + len(closing)
        if tag == "task-notification" and not kept[0].strip():
            return ""  # what follows a notification isn't the user's either
    if not kept:
        return text
    kept.append(text[position:])
    return "".join(kept).strip()


def _element(text: str, tag: str) -> str:
    """Return the content of the first element with this tag."""
    _, _, rest = text.partition(f"<{tag}>")
    content, _, _ = rest.partition(f"</{tag}>")
    return content.strip()


def _tool_result(block: Block, time: int) -> Iterator[Event]:
    call_id = block.tool_use_id
    output = text_in(block.content)
    if "<system-reminder>" in output:
        output = _without_additions(output)
    if block.is_error:
        stated = re.match(r"(?:Error: )?Exit code (-?\d{1,9})\b", output)
        yield ToolResult(call_id, output, ok=False, exit_code=int(stated[1]) if stated else None)
        return
    if output.startswith("Command running in background"):
        yield ToolResult(call_id, output, ok=None)
        return
    yield ToolResult(call_id, output, ok=True, exit_code=0)
    # A new task's id is told only in the result.
    if output.startswith("Task #"):
        created = re.match(r"Task #(?P<id>\w+) created[^:]*: (?P<subject>.+)", output)
        if created:
            task = checkbox(created["subject"], "pending")
            yield Message(Kind.TASK, task, time, f"{call_id}/task", label=created["id"])
