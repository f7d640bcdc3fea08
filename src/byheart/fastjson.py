"""JSON for the hook. Importing ``json`` loads ``re``, which costs more than the whole look-up."""

from _json import encode_basestring_ascii, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Options:
    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(text: str) -> "Any":
    """Like ``json.loads``, and raises ``ValueError`` as it does."""
    text = text.strip("\ufeff \t\r\n")
    try:
        value, end = make_scanner(_Options)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except Exception:  # noqa: BLE001 - without the json package the scanner can't build its errors
        pass
    import json

    return json.loads(text, strict=False)


def dumps(value: object) -> str:
    """Compact JSON in ASCII, so that no terminal encoding can spoil it."""
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, dict):
        return "{" + ",".join(f"{dumps(key)}:{dumps(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(dumps, value)) + "]"
    if isinstance(value, bool):
        return "true" if value else "false"
    if value is None:
        return "null"
    return repr(value)
