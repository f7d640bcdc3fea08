"""Decoding the JSON that agents write. Its shape is theirs to change, so a value of the wrong type counts as missing."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec

from byheart.agents.reading import BadLine
from byheart.files import read_bytes

T = TypeVar("T")

NOTHING = msgspec.Raw(b"null")  # the default for a field that is decoded only when it is needed
_MAX_DOCUMENT_BYTES = 256 * 1024 * 1024
_LATEST_SECONDS = 1e11  # a larger time is in milliseconds
_LATEST_MILLISECONDS = 253_402_000_000_000  # late in the year 9999
_SURROGATE = re.compile("[\ud800-\udfff]")
_ANY: msgspec.json.Decoder[Any] = msgspec.json.Decoder()


def decode(decoder: msgspec.json.Decoder[T], data: bytes | msgspec.Raw | str) -> T:
    """Decode JSON into the decoder's type. Raises ``BadLine``."""
    try:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            raise  # it is sound JSON of another shape, which no repair would help
        except (msgspec.DecodeError, UnicodeError):
            return decoder.decode(_repaired(data))
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise BadLine from error


def _repaired(data: bytes | msgspec.Raw | str) -> str:
    """Rewrite sloppy JSON as strict JSON, so that a bad byte or a lone surrogate costs a character, not the record."""
    text = data if isinstance(data, str) else bytes(data).decode("utf-8", "replace")
    value = json.loads(text.strip("\ufeff\0\r\n"), strict=False, parse_constant=lambda _: None)
    return _SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False))


def value_of(data: msgspec.Raw | str) -> Any:
    """Decode any JSON. Raises ``BadLine``."""
    return decode(_ANY, data)


def record_of(line: bytes) -> dict[str, Any]:
    """Decode a line that has to be an object. Raises ``BadLine``."""
    record = decode(_ANY, line)
    if not isinstance(record, dict):
        raise BadLine
    return record


def document(path: str) -> Any:
    """Decode a whole file. Raises ``BadLine`` or ``UnreadableFile``."""
    return decode(_ANY, read_bytes(path, _MAX_DOCUMENT_BYTES))


def mapping(value: object) -> dict[str, Any]:
    """Return ``value`` if it is an object, else an empty one. JSON within JSON, which some agents keep, is decoded."""
    if isinstance(value, str | bytes) and value[:1] in ("{", b"{"):
        with suppress(BadLine):
            value = decode(_ANY, value)
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[dict[str, Any]]:
    """Return the objects in a list; none, if ``value`` is no list."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def field(record: object, *keys: str) -> str:
    """Return the text under the first of ``keys`` that has any; empty if none does, or ``record`` is no object."""
    if isinstance(record, dict):
        for key in keys:
            value = record.get(key)
            if value and isinstance(value, str):
                return value
    return ""


def text_in(content: object) -> str:
    """Return the text of a string, or of a list of content blocks."""
    if isinstance(content, list):
        return "\n".join(texts_in(content))
    return content if isinstance(content, str) else ""


def texts_in(blocks: list[object]) -> list[str]:
    """Return the text of each content block that has any."""
    texts = []
    for block in blocks:
        text = block.get("text") if isinstance(block, dict) else block
        if text and isinstance(text, str):
            texts.append(text)
    return texts


def milliseconds(timestamp: object) -> int:
    """Convert an ISO time, or seconds or milliseconds since 1970, to milliseconds. Anything else gives 0."""
    try:
        if isinstance(timestamp, str):
            moment = datetime.fromisoformat(timestamp)
            if not moment.tzinfo:
                moment = moment.replace(tzinfo=UTC)
            time = round(moment.timestamp() * 1000)
        elif not isinstance(timestamp, int | float):
            return 0
        elif timestamp > _LATEST_SECONDS:
            time = int(timestamp)
        else:
            time = int(timestamp * 1000)
    except (ValueError, OverflowError):
        return 0
    return time if 0 < time < _LATEST_MILLISECONDS else 0


def without_tags(text: str, *tags: str) -> str:
    """Remove these XML elements, in which a program added something to what was said."""
    for tag in tags:
        before, *elements = re.split(rf"<{tag}(?:\s[^<>]*)?>", text)
        text = before + "".join(element.partition(f"</{tag}>")[2] for element in elements)
    return text.strip()
