"""Claude Code's transcripts. Only record types named here are read; the rest is bookkeeping."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from byheart.agents.formats import records
from byheart.agents.formats.records import NOTHING, decode, field
from byheart.cards.frame import holds_cards
from byheart.model import CardGiven, Event, Kind, Message, Opened, Place, Title, ToolResult


class Record(msgspec.Struct, rename="camel", gc=False):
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
    ai_title: Any = None
    custom_title: Any = None
    summary: Any = None


class Block(msgspec.Struct, gc=False):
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
    session_id: str = ""
    time: int = 0
    shell_call: str = ""  # the user's last "!" command, whose output comes in a record of its own


_RECORD = msgspec.json.Decoder(Record)
_BODY = msgspec.json.Decoder(Body)
_ATTACHMENT = msgspec.json.Decoder(Attachment | None)

_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
# What Claude Code puts into the user's turn, and not the user.
_WRAPPED = re.compile(
    r"<(system[-_]reminder|ide_[a-z_]+|local-command-[a-z]+|task-notification|teammate-message"
    r"|[a-z-]+-hook|user-memory-input|bash-std(?:out|err)|command-[a-z]+)\b[^<>]{0,500}>"
)
_NOT_SPOKEN = (
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
    "Base directory for this skill:",
)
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
    def __init__(self, path: str, state: str) -> None:
        self._state = msgspec.json.decode(state, type=State) if state else State()
        self._file_id = os.path.basename(path).removesuffix(".jsonl")
        above, separator, _ = path.replace("\\", "/").rpartition("/subagents/")
        self._parent_id = os.path.basename(above) if separator else ""
        self._place: tuple[str | None, str | None] = (None, None)

    def save(self) -> str:
        return msgspec.json.encode(self._state).decode()

    def read(self, line: bytes) -> Iterable[Event]:
        record = decode(_RECORD, line)
        if record.type in ("user", "assistant"):
            content = decode(_BODY, record.message).content
            blocks = [content] if isinstance(content, str) else content or []
            return self._turn(record, [Block("text", b) if isinstance(b, str) else b for b in blocks])
        if record.type == "attachment":
            # What the user types while the agent is working is recorded only here.
            queued = decode(_ATTACHMENT, record.attachment) if b"queued_command" in line else None
            if queued and queued.type == "queued_command" and queued.command_mode in (None, "prompt"):
                return self._turn(record, [Block("text", records.text_in(queued.prompt))])
            added = decode(_ATTACHMENT, record.attachment) if b"hook_additional_context" in line else None
            if (
                added
                and added.type == "hook_additional_context"
                and holds_cards(records.text_in(added.content))
            ):
                return [CardGiven()]
        elif record.type in ("ai-title", "custom-title", "summary"):
            title = records.text_in(record.ai_title or record.custom_title or record.summary)
            return [Title(record.session_id or self._file_id, title, record.type == "custom-title")]
        return ()

    def _turn(self, record: Record, blocks: list[Block]) -> Iterator[Event]:
        state = self._state
        session_id = record.session_id or self._parent_id or self._file_id
        parents: tuple[str, ...] = ()
        if record.is_sidechain or self._parent_id:
            parents = (self._parent_id or session_id,)
            own_file = self._file_id.removeprefix("agent-") if self._file_id != session_id else ""
            session_id = f"{parents[0]}/agent-{record.agent_id or own_file or 'inline'}"
        if session_id != state.session_id:
            state.session_id, self._place = session_id, (None, None)
            yield Opened(session_id, parents)
        if record.cwd and self._place != (record.cwd, record.git_branch):
            self._place = (record.cwd, record.git_branch)
            # "HEAD" is recorded outside a repository as well as on a detached head.
            yield Place(record.cwd, "" if record.git_branch == "HEAD" else record.git_branch or "")
        time = state.time = records.milliseconds(record.timestamp) or state.time

        texts = [block.text for block in blocks if block.type == "text" and block.text]
        if texts and record.type == "assistant":
            text = "\n\n".join(texts)
            if not record.is_api_error_message and text not in ("No response requested.", "(no content)"):
                yield Message(Kind.ASSISTANT, text, time, record.uuid or "")
        elif texts:
            yield from self._prompt(record, texts, Kind.DELEGATION if parents else Kind.USER)
        for block in blocks:
            if block.type == "tool_use":
                yield _tool_call(block, time)
            elif block.type == "tool_result":
                yield from _tool_result(block, time)

    def _prompt(self, record: Record, texts: list[str], kind: Kind) -> Iterator[Event]:
        time, uuid = self._state.time, record.uuid or ""
        text = "\n\n".join(texts)
        if record.is_compact_summary or text.startswith(_SUMMARY_OPENING):
            yield Message(Kind.SUMMARY, text, time, uuid)
        elif (
            record.is_meta
            or record.row_source == "hook"
            or record.prompt_source == "system"
            or field(record.origin, "kind") not in ("", "human")
        ):
            return
        elif text.startswith("<bash-input>"):
            self._state.shell_call = uuid
            yield Message(Kind.COMMAND, _between(text, "bash-input"), time, uuid)
        elif text.startswith(("<bash-stdout>", "<bash-stderr>")):
            output = _between(text, "bash-stdout") + _between(text, "bash-stderr")
            yield ToolResult(self._state.shell_call, output, None)
        elif text.lstrip().startswith("<command-"):
            command, arguments = _between(text, "command-name"), _between(text, "command-args")
            if len(arguments.split()) > 1 and command not in _SETTINGS_COMMANDS:
                yield Message(kind, f"{command} {arguments}", time, uuid)
        elif words := "\n\n".join(filter(None, map(_spoken, texts))):
            yield Message(kind, words, time, uuid)


def _spoken(text: str) -> str:
    """The part of a prompt that a person typed."""
    if text.startswith(_NOT_SPOKEN):
        return ""
    kept, done = [], 0
    unclosed: set[str] = set()
    for opening in _WRAPPED.finditer(text):
        if opening.start() < done or opening[1] in unclosed:
            continue
        end = text.find(f"</{opening[1]}>", opening.end())
        if end < 0:
            unclosed.add(opening[1])
            continue
        kept.append(text[done : opening.start()])
        done = end + len(opening[1]) + 3
        if opening[1] == "task-notification" and not kept[0].strip():
            return ""
    return ("".join(kept) + text[done:]).strip() if done else text


def _between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _tool_call(block: Block, time: int) -> Message:
    name, arguments = block.name, block.input
    if name in ("Bash", "PowerShell"):
        return Message(Kind.COMMAND, field(arguments, "command"), time, block.id)
    if name in _EDIT_TOOLS:
        return Message(Kind.EDIT, field(arguments, "file_path", "notebook_path"), time, block.id, name)
    if name == "TodoWrite" and isinstance(arguments, dict):
        return Message(Kind.TODOS, records.checklist(arguments.get("todos"), "content"), time, block.id)
    if name == "TaskUpdate" and field(arguments, "status"):
        item = records.checkbox(field(arguments, "subject"), field(arguments, "status"))
        return Message(Kind.TASK, item, time, block.id, str(arguments.get("taskId")))
    if name == "ExitPlanMode" and (plan := field(arguments, "plan")):
        return Message(Kind.ASSISTANT, plan, time, block.id)
    return Message(Kind.TOOL, records.arguments_in_brief(arguments), time, block.id, name)


def _tool_result(block: Block, time: int) -> Iterator[Event]:
    output = records.text_in(block.content)
    if "<system-reminder>" in output:
        output = _spoken(output)
    if block.is_error:
        code = re.match(r"(?:Error: )?Exit code (-?\d{1,9})\b", output)
        yield ToolResult(block.tool_use_id, output, False, int(code[1]) if code else None)
    elif output.startswith("Command running in background"):
        yield ToolResult(block.tool_use_id, output, None)
    else:
        yield ToolResult(block.tool_use_id, output, True, 0)
        # A new task's id is told only in the result.
        if output.startswith("Task #") and (made := re.match(r"Task #(\w+) created[^:]*: (.+)", output)):
            yield Message(
                Kind.TASK, records.checkbox(made[2], ""), time, f"{block.tool_use_id}/task", made[1]
            )
