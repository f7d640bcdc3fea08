"""Decoding the JSON and the databases that agents write, for their readers."""

import json
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar

import msgspec

from byheart import deadlines, folders
from byheart.agents.formats.apply_patch import patched_files
from byheart.agents.reading import BadLine, UnknownFormat
from byheart.files import UnreadableFile, read_bytes
from byheart.locations import read_only_uri
from byheart.model import Kind, Message

T = TypeVar("T")

NOTHING = msgspec.Raw(b"null")
_MAX_DOCUMENT_BYTES = 256 * 1024 * 1024
_LATEST = 253_402_000_000_000  # late in the year 9999
_SURROGATE = re.compile("[\ud800-\udfff]")


def decode(decoder: msgspec.json.Decoder[T], data: bytes | msgspec.Raw | str) -> T:
    """Raises ``BadLine``. Bad bytes and lone surrogates cost a character, not the record."""
    try:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeError):
            text = data if isinstance(data, str) else bytes(data).decode("utf-8", "replace")
            value = json.loads(text.strip("\ufeff\0\r\n"), strict=False, parse_constant=lambda _: None)
            return decoder.decode(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise BadLine from error


_ANY: msgspec.json.Decoder[Any] = msgspec.json.Decoder()


def value_of(data: msgspec.Raw | str) -> Any:
    return decode(_ANY, data)


def text_in(content: object) -> str:
    """The text of a string, or of a list of content blocks."""
    if isinstance(content, list):
        return "\n".join(texts_in(content))
    return content if isinstance(content, str) else ""


def texts_in(blocks: list[object]) -> list[str]:
    texts = (block.get("text") if isinstance(block, dict) else block for block in blocks)
    return [text for text in texts if isinstance(text, str) and text]


def field(mapping: object, *keys: str) -> str:
    """The first of ``keys`` that holds text."""
    if isinstance(mapping, dict):
        for key in keys:
            if (value := mapping.get(key)) and isinstance(value, str):
                return value
    return ""


def milliseconds(timestamp: object) -> int:
    """An ISO time, or seconds or milliseconds since 1970; 0 for anything else."""
    try:
        if isinstance(timestamp, str):
            moment = datetime.fromisoformat(timestamp)
            value = round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
        elif isinstance(timestamp, int | float):
            value = int(timestamp if timestamp > 1e11 else timestamp * 1000)
        else:
            return 0
    except (ValueError, OverflowError):
        return 0
    return value if 0 < value < _LATEST else 0


def checklist(items: object, *text_keys: str) -> str:
    """A list of to-dos as the archive spells it."""
    rows: Iterable[object] = items if isinstance(items, list) else ()
    return "\n".join(checkbox(text, field(row, "status")) for row in rows if (text := field(row, *text_keys)))


def checkbox(text: str, status: str) -> str:
    closed = status in ("completed", "done", "cancelled", "deleted")
    return f"[{'x' if closed else ' '}] {' '.join(text.split())}"


def arguments_in_brief(arguments: object) -> str:
    """What a tool was called with, for tools that we know nothing more about."""
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    return " ".join(value for value in values if isinstance(value, str))


def document(path: str) -> Any:
    """A whole JSON file. Raises ``BadLine`` or ``UnreadableFile``."""
    return decode(_ANY, read_bytes(path, _MAX_DOCUMENT_BYTES))


def mapping(value: object) -> dict[str, Any]:
    """Some agents keep JSON within JSON."""
    if isinstance(value, str | bytes) and value[:1] in ("{", b"{"):
        with suppress(BadLine):
            value = decode(_ANY, value)
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def record_of(line: bytes) -> dict[str, Any]:
    record = decode(_ANY, line)
    if not isinstance(record, dict):
        raise BadLine
    return record


def without_tags(text: str, *tags: str) -> str:
    """Without these elements, which hold what a program added to the user's words."""
    for tag in tags:
        first, *rest = re.split(rf"<{tag}(?:\s[^<>]*)?>", text)
        text = first + "".join(part.partition(f"</{tag}>")[2] for part in rest)
    return text.strip()


class Tools(NamedTuple):
    """An agent's names for the tools that an episode tells of."""

    shell: tuple[str, ...]
    edit: tuple[str, ...]
    todos: tuple[str, ...] = ()

    def call(self, name: str, arguments: object, time: int, call_id: str, folder: str) -> Message:
        given = mapping(arguments)
        if name in self.shell and (line := field(given, "command") or text_in(given.get("commands"))):
            return Message(Kind.COMMAND, line, time, call_id)
        if name in self.edit:
            patch = arguments if isinstance(arguments, str) else field(given, "patchText", "patch", "input")
            named = field(
                given, "file_path", "filePath", "path", "target_file", "targetFile", "relativeWorkspacePath"
            )
            if files := [named] if named else patched_files(patch):
                absolute = (
                    folders.normal(each) or folders.normal(f"{folder}/{each}") if folder else each
                    for each in files
                )
                return Message(Kind.EDIT, "\n".join(absolute), time, call_id, name)
        if name in self.todos and isinstance(given.get("todos"), list):
            return Message(
                Kind.TODOS, checklist(given["todos"], "content", "description", "title"), time, call_id
            )
        return Message(Kind.TOOL, arguments_in_brief(given or arguments), time, call_id, name)


@contextmanager
def database(path: str) -> Iterator[sqlite3.Connection]:
    """Another program's, read-only and in one snapshot. Raises ``UnknownFormat`` or ``UnreadableFile``."""
    # Without a log beside it nobody has it open, and a plain read-only connection would leave one there.
    idle = not any(os.path.exists(path + suffix) for suffix in ("-wal", "-journal")) and _uses_a_log(path)
    try:
        with closing(
            sqlite3.connect(
                read_only_uri(path) + "&immutable=1" * idle, uri=True, timeout=deadlines.AGENT_DATABASE
            )
        ) as db:
            db.text_factory = lambda data: data.decode("utf-8", "replace")
            db.execute("BEGIN")
            yield db
    except sqlite3.Error as error:
        if str(error).startswith("no such"):
            raise UnknownFormat(error) from error
        raise UnreadableFile(str(error)) from error


def _uses_a_log(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(19)[18:] == b"\2"
