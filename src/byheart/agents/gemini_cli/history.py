"""Gemini CLI's chats: a change log of JSON lines, or in older releases one JSON document.

Patches and rewinds are passed over, since what was said was said.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from byheart import folders
from byheart.agents.formats import records
from byheart.agents.places import folders_near
from byheart.agents.reading import BadLine, UnknownFormat
from byheart.cards.frame import holds_cards
from byheart.files import UnreadableFile, read_utf8
from byheart.locations import digest
from byheart.model import CardGiven, Event, Kind, Message, Opened, Place, Title, ToolResult

_TOOLS = records.Tools(("run_shell_command",), ("replace", "write_file", "edit"), ("write_todos",))
_ADDED = ("hook_context", "session_context", "loaded_context")
_BLOCKED = "Agent execution blocked: "
_RAN = r"(?s)I ran the following shell command:\n```sh\n(.{0,10000}?)\n```\n\nThis produced the following result:\n```\n(.*?)\n?```\s*"
_AT_ONCE = 200  # milliseconds within which a compression writes its copies of the turns that it keeps
_TOO_SOON = 700  # for a person to have read the answer and typed


def project_root(project: str) -> str:
    """From the marker, else from the hash of its path, which older releases named the folder by."""
    with suppress(UnreadableFile):
        return read_utf8(os.path.join(project, ".project_root")).strip()
    home, name = os.path.dirname(os.path.dirname(project)), os.path.basename(project)
    listed: dict[str, Any] = {}
    for file in ("trustedFolders.json", "projects.json"):
        with suppress(UnreadableFile, BadLine):
            content = records.mapping(records.document(os.path.join(home, file)))
            listed |= records.mapping(content.get("projects", content))
    named = (path for path, short in listed.items() if name in (short, _hashed(path)))
    return next(named, "") or (_near(os.path.dirname(home)).get(name, "") if len(name) == 64 else "")


def _hashed(path: str) -> str:
    return hashlib.sha256(path.encode("utf-8", "replace")).hexdigest()


@lru_cache(maxsize=1)
def _near(user_home: str) -> dict[str, str]:
    return {_hashed(each): each for each in folders_near(user_home)}


class ChatReader:
    def __init__(self, path: str, state: str) -> None:
        self._project, _, inner = path.replace("\\", "/").rpartition("/chats/")
        self._parents = tuple(reversed(inner.split("/")[:-1]))
        saved: dict[str, Any] = json.loads(state) if state else {}
        self._session: str = saved.get("session", "")
        self._folder: str = saved.get("folder", "")
        self._compressed: int = saved.get("compressed", 0)
        self._answered: int = saved.get("answered", 0)
        self._blocked: str = saved.get(
            "blocked", ""
        )  # the digest of a hook's reason for sending the agent back

    def save(self) -> str:
        return json.dumps(
            {
                key: getattr(self, f"_{key}")
                for key in ("session", "folder", "compressed", "answered", "blocked")
            }
        )

    def read(self, line: bytes) -> list[Event]:
        return list(self.events(records.record_of(line)))

    def events(self, record: dict[str, Any]) -> Iterator[Event]:
        if "type" in record and self._session:
            if "content" not in record and "toolCalls" not in record:
                raise BadLine
            yield from self._message(record)
        elif session := records.field(record, "sessionId"):
            if record.get("version", 1) != 1:
                raise UnknownFormat(f"version {record['version']}")
            self._session, self._answered = session, 0
            self._folder = (
                project_root(self._project) or records.text_in(record.get("directories")).partition("\n")[0]
            )
            yield Opened(session, self._parents)
            yield Place(self._folder)
        elif not self._session:
            raise UnknownFormat("it doesn't begin with a sessionId")
        elif not any(key.startswith("$") for key in record):
            raise BadLine
        changed = records.mapping(record.get("$set", record))
        for message in records.mappings(changed.get("messages")):
            yield from self._message(message)
        if title := records.field(changed, "summary"):
            yield Title(self._session, title)

    def _message(self, record: dict[str, Any]) -> Iterator[Event]:
        kind, time, key = (
            record.get("type"),
            records.milliseconds(record.get("timestamp")),
            records.field(record, "id"),
        )
        content = record.get("content")
        whole = records.text_in(
            [each for each in content if not records.mapping(each).get("thought")]
            if isinstance(content, list)
            else content
        )
        if not self._folder:
            yield from self._find_folder(whole, record)
        if kind == "warning" and whole.startswith(_BLOCKED):
            self._blocked = digest(whole.removeprefix(_BLOCKED).strip())
        elif kind == "user" and whole.lstrip().startswith(("<state_snapshot>", "<scratchpad>")):
            self._compressed = time
            yield Message(
                Kind.SUMMARY,
                re.sub(r"</?state_snapshot>", "", records.without_tags(whole, "scratchpad")).strip(),
                time,
                key,
            )
        elif self._compressed and 0 <= time - self._compressed < _AT_ONCE:
            return
        elif kind == "user" and (ran := re.fullmatch(_RAN, whole)):
            yield Message(Kind.COMMAND, ran[1], time, key)
            yield ToolResult(key, ran[2], None)
        elif kind == "user":
            # What was typed, before the files that it names were put in.
            text = records.without_tags(records.text_in(record.get("displayContent")) or whole, *_ADDED)
            text = text.partition("\n--- Content from referenced files ---")[0].strip()
            # Without a terminal nothing marks a hook's reason, but that it comes at once and passes the prompt hook.
            from_hook = digest(text) == self._blocked or (
                "<hook_context>" in whole
                and not holds_cards(whole)
                and 0 <= time - self._answered < _TOO_SOON
            )
            if text and not from_hook:
                yield Message(Kind.DELEGATION if self._parents else Kind.USER, text, time, key)
                if any(map(holds_cards, whole.split("<hook_context>"))):
                    yield CardGiven()
        elif kind == "gemini":
            calls = records.mappings(record.get("toolCalls"))
            self._answered = 0 if calls or not whole else time
            yield Message(Kind.ASSISTANT, whole, time, key)
            for call in calls:
                yield from self._call(call, time)

    def _find_folder(self, text: str, record: dict[str, Any]) -> Iterator[Event]:
        stated = re.search(
            r"Workspace Directories:\*\*\s+- (.+)|currently working in the directory: (.+)", text[:3000]
        )
        paths = [
            records.field(each.get("args"), "file_path", "absolute_path", "path")
            for each in records.mappings(record.get("toolCalls"))
        ]
        above = (each for path in paths for each in folders.lineage(folders.normal(path)))
        self._folder = (
            (stated[1] or stated[2]).strip()
            if stated
            else next((each for each in above if _hashed(each) == folders.name(self._project)), "")
        )
        if self._folder:
            yield Place(self._folder)

    def _call(self, call: dict[str, Any], time: int) -> Iterator[Event]:
        call_id, status = records.field(call, "id"), call.get("status")
        message = _TOOLS.call(records.field(call, "name"), call.get("args"), time, call_id, self._folder)
        yield message
        if status in ("success", "error", "cancelled"):
            responses = (
                records.mapping(each.get("functionResponse")).get("response")
                for each in records.mappings(call.get("result"))
            )
            output = records.without_tags(
                "\n".join(records.field(each, "output", "error") for each in responses), "hook_context"
            )
            code = (
                re.search(r"(?m)^Exit Code: (-?\d{1,9})$", output) if message.kind == Kind.COMMAND else None
            )
            exit_code = int(code[1]) if code else 0 if status == "success" else None
            output = (
                re.sub(r"(?m)</?untrusted_context>\n?|^Process Group PGID: .*\n?", "", output)
                .strip()
                .removeprefix("Output: ")
            )
            yield ToolResult(call_id, output, status == "success" and not exit_code, exit_code)


def read_whole(path: str) -> Iterator[Event]:
    chat = records.mapping(records.document(path))
    if not isinstance(chat.get("messages"), list):
        raise UnknownFormat("it has no list of messages")
    return ChatReader(path, "").events(chat)
