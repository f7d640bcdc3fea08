"""Gemini CLI's chats: a change log of JSON lines, or in older releases one JSON document.

Patches are passed over, since what was said was said.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from byheart import folders
from byheart.agents.dialect import ToolTable
from byheart.agents.formats import replies
from byheart.agents.formats.gemini import attachments
from byheart.agents.formats.gemini.projects import path_hash, project_root
from byheart.agents.formats.records import (
    document,
    field,
    mapping,
    mappings,
    milliseconds,
    record_of,
    text_in,
    without_tags,
)
from byheart.agents.formats.tool_calls import ToolCall, call_message, call_places
from byheart.agents.reading import BadLine, UnknownFormat
from byheart.cards.frame import holds_cards
from byheart.locations import digest
from byheart.model import CardGiven, Event, Kind, Message, Opened, Place, Title, ToolResult, Undone

_VERSION = 1
_MOST_PROMPTS = 100  # that a rewind can go back over
_BLOCKED = "Agent execution blocked: "
_PLAN_REFUSED = "Plan rejected. User feedback: "
_USERS_COMMAND = (
    r"(?s)I ran the following shell command:\n```sh\n(?P<command>.{0,10000}?)\n```\n\n"
    r"This produced the following result:\n```\n(?P<output>.*?)\n?```\s*"
)
_STATED_FOLDER = r"Workspace Directories:\*\*\s+- (.+)|currently working in the directory: (.+)"
_OUTPUT_WRAPPING = r"(?m)</?untrusted_context>\n?|^Process Group PGID: .*\n?"
_COPYING_MILLISECONDS = 200  # within which a compression writes its copies of the turns that it keeps
_TYPING_MILLISECONDS = 700  # the least that a person takes to read an answer and reply


class State(msgspec.Struct):
    """What is stored between imports."""

    session: str = ""
    folder: str = ""
    compressed: int = 0  # when the chat was last compressed
    answered: int = 0  # when the model ended its turn, if that was the last thing it did
    blocked: str = ""  # the digest of a hook's reason for sending the agent back
    prompts: dict[str, int] = {}  # the times of the latest, by their ids
    latest: int = 0  # the time of the latest message


def read_document(path: str, tools: ToolTable) -> Iterator[Event]:
    """Read a chat of the older kind, which is a header that holds all its messages."""
    chat = mapping(document(path))
    if not isinstance(chat.get("messages"), list):
        raise UnknownFormat("it has no list of messages")
    return ChatReader(path, "", tools).events(chat)


class ChatReader:
    """Reads ``<project's storage>/chats/<name>.jsonl``. A sub-agent's is in a folder named for its parent."""

    def __init__(self, path: str, state: str, tools: ToolTable) -> None:
        self._tools = tools
        self._is_rewritten = path.endswith(".json")
        self._state = State(**json.loads(state)) if state else State()
        self._storage, _, path_in_chats = path.replace("\\", "/").rpartition("/chats/")
        ancestors = path_in_chats.split("/")[:-1]
        self._parents = tuple(reversed(ancestors))

    def save(self) -> str:
        return json.dumps(msgspec.structs.asdict(self._state))

    def read(self, line: bytes) -> list[Event]:
        return list(self.events(record_of(line)))

    def events(self, record: dict[str, Any]) -> Iterator[Event]:
        """Read a message, a header, or a change such as ``{"$set": {...}}``."""
        if "type" in record and self._state.session:
            if "content" not in record and "toolCalls" not in record:
                raise BadLine
            yield from self._message(record)
        elif field(record, "sessionId"):
            yield from self._open(record)
        elif not self._state.session:
            raise UnknownFormat("it doesn't begin with a sessionId")
        elif not any(key.startswith("$") for key in record):
            raise BadLine

        since = self._state.prompts.get(field(record, "$rewindTo"))
        if since:
            yield Undone(since, self._state.latest + 1)
        chat_fields = mapping(record.get("$set", record))
        for message in mappings(chat_fields.get("messages")):
            yield from self._message(message)
        title = field(chat_fields, "summary")
        if title:
            yield Title(self._state.session, title)

    def _open(self, header: dict[str, Any]) -> Iterator[Event]:
        if header.get("version", _VERSION) != _VERSION:
            raise UnknownFormat(f"version {header['version']}")
        state = self._state
        state.session = field(header, "sessionId")
        state.answered = 0
        first_directory = text_in(header.get("directories")).partition("\n")[0]
        state.folder = project_root(self._storage) or first_directory
        yield Opened(state.session, self._parents)
        yield Place(state.folder)

    def _message(self, record: dict[str, Any]) -> Iterator[Event]:
        state = self._state
        speaker = record.get("type")
        time = milliseconds(record.get("timestamp"))
        text = _text_without_thoughts(record.get("content"))
        if speaker == "user":
            if self._is_rewritten:
                yield from replies.gap_before(time, state.latest)
            state.prompts = dict([*state.prompts.items(), (field(record, "id"), time)][-_MOST_PROMPTS:])
        state.latest = max(state.latest, time)
        if not state.folder:
            state.folder = self._folder_told_by(record, text)
            if state.folder:
                yield Place(state.folder)

        if speaker == "warning" and text.startswith(_BLOCKED):
            state.blocked = digest(text.removeprefix(_BLOCKED).strip())
        elif speaker == "user" and text.lstrip().startswith(("<state_snapshot>", "<scratchpad>")):
            state.compressed = time
            summary = re.sub(r"</?state_snapshot>", "", without_tags(text, "scratchpad"))
            yield Message(Kind.SUMMARY, summary.strip(), time, field(record, "id"))
        elif state.compressed and 0 <= time - state.compressed < _COPYING_MILLISECONDS:
            return
        elif speaker == "user":
            yield from self._prompt(record, text, time)
        elif speaker == "gemini":
            yield from self._answer(record, text, time)

    def _folder_told_by(self, record: dict[str, Any], text: str) -> str:
        """Find the folder in the preamble, or above a tool's file by the hash in the storage's name."""
        stated = re.search(_STATED_FOLDER, text[:3000])
        if stated:
            return (stated[1] or stated[2]).strip()
        for call in mappings(record.get("toolCalls")):
            path = field(call.get("args"), "file_path", "absolute_path", "path")
            for folder in folders.lineage(folders.normal(path)):
                if path_hash(folder) == folders.name(self._storage):
                    return folder
        return ""

    def _prompt(self, record: dict[str, Any], text: str, time: int) -> Iterator[Event]:
        message_id = field(record, "id")
        ran = re.fullmatch(_USERS_COMMAND, text)
        if ran:
            yield Message(Kind.COMMAND, ran["command"], time, message_id)
            yield ToolResult(message_id, ran["output"], ok=None)
            return

        yield from attachments.in_prompt(text)
        typed = _typed(text_in(record.get("displayContent")) or text)
        if not typed or self._is_hooks_reason(typed, text, time):
            return
        yield Message(Kind.DELEGATION if self._parents else Kind.USER, typed, time, message_id)
        if any(holds_cards(context) for context in text.split("<hook_context>")):
            yield CardGiven()

    def _is_hooks_reason(self, typed: str, text: str, time: int) -> bool:
        """Whether a prompt is really a hook's reason for sending the agent back."""
        if digest(typed) == self._state.blocked:
            return True
        # Without a terminal nothing marks it, but that it comes at once and passes the prompt hook.
        came_at_once = 0 <= time - self._state.answered < _TYPING_MILLISECONDS
        return came_at_once and "<hook_context>" in text and not holds_cards(text)

    def _answer(self, record: dict[str, Any], text: str, time: int) -> Iterator[Event]:
        calls = mappings(record.get("toolCalls"))
        ends_the_turn = bool(text) and not calls
        self._state.answered = time if ends_the_turn else 0
        yield Message(Kind.ASSISTANT, text, time, field(record, "id"))
        for call in calls:
            tool_call = ToolCall(field(call, "name"), call.get("args"), field(call, "id"))
            message = call_message(tool_call, self._tools, time, self._state.folder)
            yield from call_places(tool_call, self._tools, self._state.folder)
            yield message
            if call.get("status") in ("success", "error", "cancelled"):
                result = _result(call, message)
                yield result
                yield from _users_words(tool_call, result.output, time)


def _users_words(call: ToolCall, output: str, time: int) -> Iterator[Message]:
    """Read the answers to questions, which go by the questions' numbers, and what was typed to refuse a plan."""
    if call.name == "ask_user":
        answers = mapping(output).get("answers")
        for number, question in enumerate(mappings(mapping(call.arguments).get("questions"))):
            yield from replies.answered(
                field(question, "question"), field(answers, str(number)), time, call.id
            )
    elif call.name == "exit_plan_mode" and output.startswith(_PLAN_REFUSED):
        words, _, _ = output.removeprefix(_PLAN_REFUSED).partition("\n\nThe plan is stored at:")
        yield replies.refusal(words, time, call.id)


def _text_without_thoughts(content: object) -> str:
    if isinstance(content, list):
        return text_in([part for part in content if not mapping(part).get("thought")])
    return text_in(content)


def _typed(prompt: str) -> str:
    """Remove what hooks added to a prompt, and the files that it names, which Gemini appends."""
    prompt = without_tags(prompt, "hook_context", "session_context", "loaded_context")
    return prompt.partition("\n--- Content from referenced files ---")[0].strip()


def _result(call: dict[str, Any], message: Message) -> ToolResult:
    outputs = []
    for part in mappings(call.get("result")):
        response = mapping(part.get("functionResponse")).get("response")
        outputs.append(field(response, "output", "error"))
    output = without_tags("\n".join(outputs), "hook_context")

    succeeded = call.get("status") == "success"
    exit_code = 0 if succeeded else None
    if message.kind == Kind.COMMAND:
        stated = re.search(r"(?m)^Exit Code: (-?\d{1,9})$", output)
        if stated:
            exit_code = int(stated[1])

    output = re.sub(_OUTPUT_WRAPPING, "", output).strip().removeprefix("Output: ")
    return ToolResult(message.id, output, succeeded and not exit_code, exit_code)
