"""Reading YAML that anyone may have written, within limits that are checked as it streams in."""

import re
from typing import Any

import yaml

MAX_DEPTH = 50
MAX_ALIASED_VALUES = 100_000
MAX_ALIASED_CHARACTERS = 10_000_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_BOOLEANS = {word: word[0] in "tT" for word in ("true", "True", "TRUE", "false", "False", "FALSE")}
_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,30})(\.\d{1,30})?")
_NO_KEY = object()


def load(text: str, *, typed: bool = False) -> Any:
    """The first document as dicts, lists, strings and None. Raises ``ValueError`` with the line.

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


def _build(parser: Any, typed: bool) -> Any:
    outer: list[tuple[Any, Any, str | None, int, int]] = []
    anchors: dict[str, tuple[Any, int, int]] = {}
    container: Any = []
    key: Any = _NO_KEY
    values = characters = aliased_values = aliased_characters = 0
    while True:
        event = parser.get_event()
        kind = type(event)
        if kind is yaml.ScalarEvent:
            value = event.value
            values, characters = values + 1, characters + len(value)
            if event.implicit[0]:
                value = None if value in _NULLS else _typed(value) if typed else value
            if event.anchor:
                anchors[event.anchor] = (value, 1, len(event.value))
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(outer) >= MAX_DEPTH:
                raise ValueError(
                    f"it is nested more than {MAX_DEPTH} deep on line {event.start_mark.line + 1}"
                )
            outer.append((container, key, event.anchor, values, characters))
            container, key, values = {} if kind is yaml.MappingStartEvent else [], _NO_KEY, values + 1
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            value = container
            container, key, anchor, values_before, characters_before = outer.pop()
            if anchor:
                anchors[anchor] = (value, values - values_before, characters - characters_before)
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise ValueError(f"an alias on line {event.start_mark.line + 1} has no anchor before it")
            value, size, length = anchors[event.anchor]
            values, aliased_values = values + size, aliased_values + size
            characters, aliased_characters = characters + length, aliased_characters + length
            if aliased_values > MAX_ALIASED_VALUES or aliased_characters > MAX_ALIASED_CHARACTERS:
                raise ValueError("its aliases expand beyond the limit")
        elif kind is yaml.DocumentEndEvent or kind is yaml.StreamEndEvent:
            return container[0] if container else None
        else:
            continue
        if type(container) is list:
            container.append(value)
        elif key is _NO_KEY:
            key = value if isinstance(value, str) else "" if isinstance(value, dict | list) else str(value)
        else:
            _set(container, key, value)
            key = _NO_KEY


def _set(mapping: dict[str, Any], key: str, value: Any) -> None:
    if key != "<<":
        mapping[key] = value
        return
    for merged in value if isinstance(value, list) else [value]:
        for name, item in merged.items() if isinstance(merged, dict) else ():
            mapping.setdefault(name, item)


def _typed(text: str) -> object:
    if number := _NUMBER.fullmatch(text):
        value = float(text) if number[1] else int(text)
        return value if str(value) == text else text  # 3.10 is not 3.1
    return _BOOLEANS.get(text, text)
