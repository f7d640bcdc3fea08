"""Editing JSON with comments in place, so that every byte we don't own stays as it was."""

import json
import re
from typing import Any, NamedTuple

_MAX_DEPTH = 100
_GAP = re.compile(r"(?:[\s\ufeff]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\]++|\\.)*+"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null')


class Node(NamedTuple):
    value: Any
    start: int
    end: int
    children: list["Node"]
    key: str = ""  # in an object; ``start`` is then where the key starts
    comma: int = -1  # where the comma after it is

    def child(self, key: str) -> "Node | None":
        """As in every JSON reader, the last of two equal keys counts."""
        return next((node for node in reversed(self.children) if node.key == key), None)


def parse(text: str) -> Node:
    """Raises ``ValueError`` with the line. Comments and trailing commas are allowed."""
    node = _value(text, _skip(text, 0), 0)
    if _skip(text, node.end) != len(text):
        raise _error(text, _skip(text, node.end), "unexpected text after the end")
    return node


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _error(text: str, at: int, message: str) -> ValueError:
    line = text.count("\n", 0, at) + 1
    return ValueError(f"{message} on line {line}")


def _value(text: str, start: int, depth: int) -> Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        scalar = _SCALAR.match(text, start)
        try:
            return Node(json.loads(scalar[0] if scalar else ""), start, scalar.end() if scalar else 0, [])
        except ValueError:
            raise _error(text, start, "expected a value") from None
    if depth > _MAX_DEPTH:
        raise _error(text, start, "nested too deeply")
    children = []
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        child = _value(text, at, depth + 1)
        if closer == "}":
            colon = _skip(text, child.end)
            if not isinstance(child.value, str) or not text.startswith(":", colon):
                raise _error(text, at, "expected a key and a colon")
            child = _value(text, _skip(text, colon + 1), depth + 1)._replace(key=child.value, start=at)
        at = _skip(text, child.end)
        if text.startswith(",", at):
            child, at = child._replace(comma=at), _skip(text, at + 1)
        elif not text.startswith(closer, at):
            raise _error(text, at, f"expected a comma or {closer}")
        children.append(child)
    value = (
        {node.key: node.value for node in children} if closer == "}" else [node.value for node in children]
    )
    return Node(value, start, at + 1, children)


def append(text: str, parent: Node, value: object, key: str | None = None) -> str:
    """Add a last item to an array, or with ``key`` to an object, in the layout of its neighbours."""
    newline = "\r\n" if "\r\n" in text else "\n"
    indented = re.search(r'(?m)^([ \t]+)"', text)
    step = indented[1] if indented else "  "
    outer = _indent_at(text, parent.start)
    last = parent.children[-1] if parent.children else None
    inline = last is not None and "\n" not in text[parent.start : parent.end]
    indent = _indent_at(text, last.start) if last else outer + step
    item = json.dumps(value, indent=None if inline else step, ensure_ascii=False).replace(
        "\n", newline + indent
    )
    item = item if key is None else f"{json.dumps(key)}: {item}"
    # After any comment that ends the last item's line, so that the comment stays with it.
    at = len(text[: parent.end - 1].rstrip())
    addition = (" " if inline else newline + indent) + item
    if last is None:
        return text[:at] + addition + ("" if "\n" in text[at : parent.end] else newline + outer) + text[at:]
    if last.comma >= 0:
        return f"{text[:at]}{addition},{text[at:]}"
    return f"{text[: last.end]},{text[last.end : at]}{addition}{text[at:]}"


def remove(text: str, parent: Node, child: Node) -> str:
    """Take an item out, with its comma. This undoes ``append``."""
    start = len(text[: child.start].rstrip())
    end = child.end if child.comma < 0 else child.comma + 1
    before = parent.children[: parent.children.index(child)]
    gap_start = before[-1].comma if before else parent.start
    if "//" in text[gap_start:start].rpartition("\n")[2] and not text[end:].lstrip(" \t").startswith(
        ("\r", "\n")
    ):
        start = child.start  # the line break is what ends that comment
    if before and child.comma < 0:
        return text[:gap_start] + text[gap_start + 1 : start] + text[end:]
    return text[:start] + text[end:]


def replace(text: str, item: Node, value: object) -> str:
    """Put ``value`` in the place of an item's."""
    key = f"{json.dumps(item.key)}: " if item.key else ""
    return text[: item.start] + key + json.dumps(value, ensure_ascii=False) + text[item.end :]


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def or_empty_object(text: str) -> str:
    return text if text.strip("\ufeff \t\r\n") else text + "{}\n"


def root(text: str) -> Node:
    node = parse(text)
    if not isinstance(node.value, dict):
        raise ValueError("it is not a JSON object")
    return node
