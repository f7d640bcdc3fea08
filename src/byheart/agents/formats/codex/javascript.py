"""Finding the tool calls in a script of Codex's code mode, without running it.

It knows what models write to pass an argument: literals, constants, sums of strings, and a loop over a list.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_MAX_DEPTH = 12
_MOST_ROUNDS = 50
_MOST_TOKENS = 20_000
_MAX_TEXT = 1_000_000  # a few lines that add a string to itself could fill the memory

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)
    |"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\]++|\\.)*+`?
    |(?<=[(,=])/(?:[^/\\\n]|\\.){1,200}+/
    |[\w$]+|=>|[=!]==?|\+=|\S""",
    re.DOTALL | re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(u\{[0-9a-fA-F]{1,5}\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_PLACEHOLDER = re.compile(r"(?<!\\)\$\{([^{}]*)\}")
_OPENING = ("(", "[", "{")
_CLOSING = (")", "]", "}")
_DECLARING = ("const", "let", "var")

Value = str | int | list["Value"] | dict[str, "Value"] | None  # None is what only a run could tell
Names = dict[str, Value]


class Call(NamedTuple):
    """A use of ``tools``. Its name is empty if that is computed."""

    name: str
    argument: Value


class _Loop(NamedTuple):
    rounds: list[Names]
    end: int  # the position of the token after it


def tool_calls(script: str) -> list[Call]:
    """List a script's calls in the order in which they are written. One in a loop comes once for each round."""
    tokens = [token for token in _TOKEN.findall(script) if not token.startswith(("//", "/*"))]
    if len(tokens) > _MOST_TOKENS:
        return [Call("", None)]
    return list(_Script(tokens).calls())


class _Script:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens
        self._partners = _partners_of_brackets(tokens)
        self._constants: Names = {}
        self._loop = _Loop([], end=0)

    def calls(self) -> Iterator[Call]:
        for position, token in enumerate(self._tokens):
            following = self._at(position + 1)
            if token == "tools" and self._at(position - 1) != ".":
                yield from self._calls_at(position)
            elif following == "=" and self._at(position - 1) in _DECLARING:
                self._constants[token] = self._value(position + 2, self._constants)
            elif following in ("=", "+=") or (following == "." and self._at(position + 2) == "push"):
                self._constants.pop(token, None)
            elif token in ("map", "forEach") and self._at(position - 1) == "." and following == "(":
                self._enter_callback(position)
            elif token == "for" and following == "(":
                self._enter_for(position)
            elif token.startswith("`") and "${" in token and "await tools" in token:
                yield Call("", None)

    def _calls_at(self, position: int) -> Iterator[Call]:
        if self._at(position + 1) != "." or self._at(position + 3) != "(":
            yield Call("", None)
            return
        rounds = self._loop.rounds if position < self._loop.end else [{}]
        for names in rounds:
            yield Call(self._at(position + 2), self._value(position + 4, self._constants | names))

    def _enter_callback(self, position: int) -> None:
        """Read ``list.map(async (item) => ...)``."""
        list_start = self._partners.get(position - 2, position - 2)
        items, _ = self._primary(list_start, self._constants, depth=0)
        parameter = position + 2
        while self._at(parameter) in ("async", "("):
            parameter += 1
        self._enter_loop(parameter, items, end=self._after(position + 1))

    def _enter_for(self, position: int) -> None:
        """Read ``for (const item of list) ...``."""
        variable = position + 3
        if self._at(self._after(variable)) != "of":
            return
        items = self._value(self._after(variable) + 1, self._constants)
        body = self._after(position + 1)
        end = self._after(body) if self._at(body) == "{" else self._next(";", body, len(self._tokens))
        self._enter_loop(variable, items, end)

    def _enter_loop(self, variable: int, items: Value, end: int) -> None:
        if not isinstance(items, list) or len(items) > _MOST_ROUNDS:
            items = [None]
        if variable >= self._loop.end:  # an inner loop's variables stay unknown
            self._loop = _Loop([self._bound(variable, item) for item in items], end)

    def _bound(self, variable: int, item: Value) -> Names:
        """The names that a loop's variable, or a pattern such as ``[name, cmd]``, gives to an item."""
        opening = self._at(variable)
        if opening not in ("[", "{"):
            return {opening: item}
        names: Names = {}
        for index, start in enumerate(self._members(variable)):
            name = self._at(start)
            names[name] = _part(item, index if opening == "[" else name)
        return names

    def _value(self, position: int, names: Names, depth: int = 0) -> Value:
        """Work out the expression that begins at a position."""
        if depth > _MAX_DEPTH:
            return None
        value, position = self._term(position, names, depth)
        while self._at(position) == "+":
            added, position = self._term(position + 1, names, depth)
            value = _joined([value, added], "")
        following = self._at(position)
        has_ended = following in ("", ",", ";", *_CLOSING) or following.isidentifier()
        return value if has_ended else None

    def _term(self, position: int, names: Names, depth: int) -> tuple[Value, int]:
        value, position = self._primary(position, names, depth)
        while self._at(position) == ".":
            member = self._at(position + 1)
            position += 2
            if self._at(position) != "(":
                value = _part(value, member)
                continue
            separator = self._value(position + 1, names, depth + 1) if member == "join" else None
            value = _joined(value, separator)
            position = self._after(position)
        return value, position

    def _primary(self, position: int, names: Names, depth: int) -> tuple[Value, int]:
        token = self._at(position)
        if self._tokens[position : position + 3] == ["String", ".", "raw"]:
            return _template(self._at(position + 3), names, is_raw=True), position + 4
        value: Value
        if token == "[":
            value = [self._value(start, names, depth + 1) for start in self._members(position)]
        elif token == "{":
            value = self._object(position, names, depth)
        elif token.startswith("`"):
            value = _template(token, names, is_raw=False)
        elif token.startswith(("'", '"')):
            value = _unescaped(token[1:-1])
        elif token.isdecimal() and len(token) < 19:
            value = int(token)
        else:
            value = names.get(token)
        return value, self._after(position)

    def _object(self, position: int, names: Names, depth: int) -> Names | None:
        members: Names = {}
        for start in self._members(position):
            key = self._at(start).strip("'\"")
            if key == ".":
                spread = self._value(start + 3, names, depth + 1)
                if not isinstance(spread, dict):
                    return None
                members |= spread
            elif self._at(start + 1) == ":":
                members[key] = self._value(start + 2, names, depth + 1)
            else:
                members[key] = names.get(key)
        return members

    def _members(self, opening: int) -> Iterator[int]:
        """Yield where each of the things begins that commas separate in a pair of brackets."""
        end = self._partners.get(opening, opening)
        position = opening + 1
        while position < end:
            yield position
            position = self._next(",", position, end) + 1

    def _next(self, token: str, position: int, end: int) -> int:
        """Find a token outside any inner brackets; ``end`` if there is none."""
        while position < end and self._at(position) != token:
            position = self._after(position)
        return position

    def _after(self, position: int) -> int:
        """The position after a token, or after the bracket that closes it."""
        return max(position, self._partners.get(position, position)) + 1

    def _at(self, position: int) -> str:
        return self._tokens[position] if 0 <= position < len(self._tokens) else ""


def _partners_of_brackets(tokens: list[str]) -> dict[int, int]:
    partners = {}
    unclosed = []
    for position, token in enumerate(tokens):
        if token in _OPENING:
            unclosed.append(position)
        elif token in _CLOSING and unclosed:
            opening = unclosed.pop()
            partners[opening] = position
            partners[position] = opening
    return partners


def _part(value: Value, key: str | int) -> Value:
    if isinstance(value, dict) and isinstance(key, str):
        return value.get(key)
    if isinstance(value, list) and isinstance(key, int) and key < len(value):
        return value[key]
    return None


def _joined(parts: Value, separator: Value) -> str | None:
    if not isinstance(parts, list) or not isinstance(separator, str):
        return None
    texts = [str(part) for part in parts if isinstance(part, str | int)]
    if len(texts) < len(parts) or sum(len(text) + len(separator) for text in texts) > _MAX_TEXT:
        return None
    return separator.join(texts)


def _template(token: str, names: Names, *, is_raw: bool) -> str | None:
    parts: list[Value] = []
    for index, piece in enumerate(_PLACEHOLDER.split(token[1:-1])):
        if index % 2:
            parts.append(names.get(piece.strip()))
        else:
            parts.append(piece if is_raw else _unescaped(piece))
    return _joined(parts, "")


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    # JavaScript spells a character beyond the first 65,536 as two escapes.
    units = _ESCAPE.sub(_character, text).encode("utf-16", "surrogatepass")
    return units.decode("utf-16", "replace")


def _character(escape: re.Match[str]) -> str:
    code = escape[1]
    if len(code) == 1:
        return _ESCAPED.get(code, code)
    return chr(int(code[1:].strip("{}"), 16))
