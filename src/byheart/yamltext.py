"""Reading YAML that anyone may have written, within limits that are checked as it streams in."""

import re
from typing import Any, NamedTuple

import yaml

MAX_DEPTH = 50
MAX_ALIASED_VALUES = 100_000
MAX_ALIASED_CHARACTERS = 10_000_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,30})(?P<fraction>\.\d{1,30})?")
_NO_KEY = object()


def load(text: str, *, typed: bool = False) -> Any:
    """Return the first document as dicts, lists, strings and None. Raises ``ValueError`` with the line.

    A project may be called ``2048`` or ``no``, so a scalar stays the text that was written.
    With ``typed``, numbers and booleans become such. Dates always stay text.
    """
    try:
        return _build(_LOADER(text), typed)
    except yaml.MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"it is not valid YAML: {error.problem}{line}") from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise ValueError(f"it is not valid YAML: {' '.join(str(error).split())[:100]}") from error


class _Size(NamedTuple):
    """How much a value holds, with its aliases expanded."""

    values: int
    characters: int


class _Outer(NamedTuple):
    """A list or a mapping that waits for one inside it to end."""

    container: Any
    key: Any
    inner_anchor: str | None
    values_before: int
    characters_before: int


def _build(parser: Any, typed: bool) -> Any:
    """Build the value from the parser's events. It is one loop, as a manifest has millions of them."""
    anchors = _Anchors()
    outers: list[_Outer] = []
    container: Any = []  # at first, a list that takes the document
    key: Any = _NO_KEY  # in a mapping, the key that waits for its value
    values = characters = 0  # so far
    while True:
        event = parser.get_event()
        kind = type(event)
        if kind is yaml.ScalarEvent:
            value = event.value
            values += 1
            characters += len(value)
            is_unquoted = event.implicit[0]
            if is_unquoted and value in _NULLS:
                value = None
            elif is_unquoted and typed:
                value = _typed(value)
            if event.anchor:
                anchors.add(event.anchor, value, _Size(1, len(event.value)))
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(outers) >= MAX_DEPTH:
                raise ValueError(f"it is nested more than {MAX_DEPTH} deep on line {_line(event)}")
            outers.append(_Outer(container, key, event.anchor, values, characters))
            container = {} if kind is yaml.MappingStartEvent else []
            key = _NO_KEY
            values += 1
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            value = container
            container, key, anchor, values_before, characters_before = outers.pop()
            if anchor:
                anchors.add(anchor, value, _Size(values - values_before, characters - characters_before))
        elif kind is yaml.AliasEvent:
            value, size = anchors.expand(event)
            values += size.values
            characters += size.characters
        elif kind is yaml.DocumentEndEvent or kind is yaml.StreamEndEvent:
            return container[0] if container else None
        else:
            continue

        if type(container) is list:
            container.append(value)
        elif key is _NO_KEY:
            key = value if isinstance(value, str) else _as_key(value)
        elif key == "<<":
            _merge(container, value)
            key = _NO_KEY
        else:
            container[key] = value
            key = _NO_KEY


class _Anchors:
    """The values that have an anchor, and how much their aliases have expanded to."""

    def __init__(self) -> None:
        self._by_name: dict[str, tuple[Any, _Size]] = {}
        self._values = 0
        self._characters = 0

    def add(self, name: str, value: Any, size: _Size) -> None:
        self._by_name[name] = (value, size)

    def expand(self, alias: Any) -> tuple[Any, _Size]:
        if alias.anchor not in self._by_name:
            raise ValueError(f"an alias on line {_line(alias)} has no anchor before it")
        value, size = self._by_name[alias.anchor]
        self._values += size.values
        self._characters += size.characters
        if self._values > MAX_ALIASED_VALUES or self._characters > MAX_ALIASED_CHARACTERS:
            raise ValueError("its aliases expand beyond the limit")
        return value, size


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _as_key(value: object) -> str:
    return "" if isinstance(value, dict | list) else str(value)


def _merge(mapping: dict[str, Any], value: Any) -> None:
    """Apply ``<<``, which brings in the fields of one mapping or of several."""
    sources = value if isinstance(value, list) else [value]
    for source in sources:
        if isinstance(source, dict):
            for key, item in source.items():
                mapping.setdefault(key, item)


def _typed(text: str) -> object:
    number = _NUMBER.fullmatch(text)
    if not number:
        return _BOOLEANS.get(text, text)
    value = float(text) if number["fraction"] else int(text)
    return value if str(value) == text else text  # 3.10 is not 3.1
