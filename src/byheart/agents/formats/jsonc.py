"""Editing JSON with comments in place, so that every byte we don't own stays as it was."""

import json
import re
from typing import Any, NamedTuple

from byheart.agents.settings_files import newline_of

_MAX_DEPTH = 100
_GAP = re.compile(r"(?:[\s\ufeff]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)  # white space and comments
_SCALAR = re.compile(r'"(?:[^"\\]++|\\.)*+"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null')
_CLOSERS = {"{": "}", "[": "]"}


class Node(NamedTuple):
    """A JSON value, and where it is in the text."""

    value: Any
    start: int
    end: int
    children: list["Node"]
    key: str = ""  # in an object; ``start`` is then where the key starts
    comma: int | None = None  # where the comma after it is

    def child(self, key: str) -> "Node | None":
        """Find an object's member. As in every JSON reader, the last of two equal keys counts."""
        return next((node for node in reversed(self.children) if node.key == key), None)


# Parsing


def parse(text: str) -> Node:
    """Parse JSON that may have comments and trailing commas. Raises ``ValueError``, which names the line."""
    node = _parse_value(text, _skip_gap(text, 0), depth=0)
    end = _skip_gap(text, node.end)
    if end != len(text):
        raise _error(text, end, "unexpected text after the end")
    return node


def root(text: str) -> Node:
    """Parse a text that has to be one object. Raises ``ValueError``."""
    node = parse(text)
    if not isinstance(node.value, dict):
        raise ValueError("it is not a JSON object")
    return node


def is_blank(text: str) -> bool:
    return not text.strip("\ufeff \t\r\n")


def or_empty_object(text: str) -> str:
    """Give a blank text an empty object, so that there is something to add to."""
    return text + "{}\n" if is_blank(text) else text


def _parse_value(text: str, start: int, depth: int) -> Node:
    closer = _CLOSERS.get(text[start : start + 1])
    if closer is None:
        return _parse_scalar(text, start)
    if depth > _MAX_DEPTH:
        raise _error(text, start, "nested too deeply")

    is_object = closer == "}"
    parse_child = _parse_member if is_object else _parse_value
    children = []
    position = _skip_gap(text, start + 1)
    while not text.startswith(closer, position):
        child = parse_child(text, position, depth + 1)
        position = _skip_gap(text, child.end)
        if text.startswith(",", position):
            child = child._replace(comma=position)
            position = _skip_gap(text, position + 1)
        elif not text.startswith(closer, position):
            raise _error(text, position, f"expected a comma or {closer}")
        children.append(child)

    if is_object:
        return Node({child.key: child.value for child in children}, start, position + 1, children)
    return Node([child.value for child in children], start, position + 1, children)


def _parse_member(text: str, start: int, depth: int) -> Node:
    key = _parse_value(text, start, depth)
    colon = _skip_gap(text, key.end)
    if not isinstance(key.value, str) or not text.startswith(":", colon):
        raise _error(text, start, "expected a key and a colon")
    value = _parse_value(text, _skip_gap(text, colon + 1), depth)
    return value._replace(key=key.value, start=start)


def _parse_scalar(text: str, start: int) -> Node:
    scalar = _SCALAR.match(text, start)
    if not scalar:
        raise _error(text, start, "expected a value")
    try:
        return Node(json.loads(scalar[0]), start, scalar.end(), [])
    except ValueError:
        raise _error(text, start, "expected a value") from None


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _error(text: str, position: int, message: str) -> ValueError:
    line = text.count("\n", 0, position) + 1
    return ValueError(f"{message} on line {line}")


# Editing


def append(text: str, parent: Node, value: object, key: str | None = None) -> str:
    """Add a last item to an array, or with ``key`` to an object, in the layout of its neighbours."""
    addition = _laid_out(text, parent, value, key)
    # After any comment that ends the last item's line, so that the comment stays with it.
    position = len(text[: parent.end - 1].rstrip())
    if not parent.children:
        if "\n" not in text[position : parent.end]:
            addition += newline_of(text) + _indent_at(text, parent.start)
        return text[:position] + addition + text[position:]
    last = parent.children[-1]
    if last.comma is not None:
        return text[:position] + addition + "," + text[position:]
    return text[: last.end] + "," + text[last.end : position] + addition + text[position:]


def _laid_out(text: str, parent: Node, value: object, key: str | None) -> str:
    """Spell a new item of ``parent``, with the white space that goes before it."""
    label = "" if key is None else f"{json.dumps(key)}: "
    if parent.children and "\n" not in text[parent.start : parent.end]:
        return " " + label + json.dumps(value, ensure_ascii=False)

    first_indented = re.search(r'(?m)^([ \t]+)"', text)
    step = first_indented[1] if first_indented else "  "
    if parent.children:
        indent = _indent_at(text, parent.children[-1].start)
    else:
        indent = _indent_at(text, parent.start) + step
    line_break = newline_of(text) + indent
    return line_break + label + json.dumps(value, indent=step, ensure_ascii=False).replace("\n", line_break)


def remove(text: str, parent: Node, child: Node) -> str:
    """Take an item out, with its comma. This undoes ``append``."""
    index = parent.children.index(child)
    comma_before = parent.children[index - 1].comma if index else None
    gap_start = parent.start if comma_before is None else comma_before
    start = len(text[: child.start].rstrip())
    end = child.end if child.comma is None else child.comma + 1

    follows_line_comment = "//" in text[gap_start:start].rpartition("\n")[2]
    ends_its_line = text[end:].lstrip(" \t").startswith(("\r", "\n"))
    if follows_line_comment and not ends_its_line:
        start = child.start  # the line break before the item is what ends that comment
    if comma_before is not None and child.comma is None:
        return text[:comma_before] + text[comma_before + 1 : start] + text[end:]
    return text[:start] + text[end:]


def replace(text: str, item: Node, value: object) -> str:
    """Give an item another value."""
    label = f"{json.dumps(item.key)}: " if item.key else ""
    return text[: item.start] + label + json.dumps(value, ensure_ascii=False) + text[item.end :]


def holds_only(text: str, parent: Node, child: Node) -> bool:
    """Whether ``parent`` has no other item than ``child``, and no comment."""
    around_child = text[parent.start : child.start] + text[child.end : parent.end]
    return len(parent.children) == 1 and "/" not in around_child


def _indent_at(text: str, position: int) -> str:
    line_start = text.rfind("\n", 0, position) + 1
    line = text[line_start:position]
    return line.removesuffix(line.lstrip(" \t"))
