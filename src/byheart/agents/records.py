"""Decoding the JSON lines that agents write, for their readers."""

import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec

from byheart.agents.base import BadLine

T = TypeVar("T")

NOTHING = msgspec.Raw(b"null")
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
