"""The front matter of a Markdown file: of a note, a rule, an agent's memory or an instruction file.

It looks like YAML, but people and models write much that YAML refuses, such as ``paths: *.js``. So it is
read line by line. ``Line.values`` takes a value as it was written, and ``as_yaml`` is for notes, whose
values may run over several lines.
"""

import json
import re
from enum import Enum, auto
from typing import Any, NamedTuple

# Editors turn three dashes into a long one.
_FENCED = re.compile(r"(?ms)\A(\s*(?:---|—)[ \t]*\n)(.*?)^((?:---|\.\.\.|—)[ \t]*$\n?)")
_UNCLOSED = re.compile(r"(?s)\A(\s*---[ \t]*\n)([\w-]+ *:.*?(?:\n(?=\n)|\Z))(\n?)")
_FIELD = re.compile(r"""["']?(\w[\w -]*+)["']?\s*+:\s*+(.*)""")
_QUOTED = r"""\s*(?:(?P<double>"(?:[^"\\]|\\.)*")|'(?P<single>(?:[^']|'')*)'|“(?P<curly>[^”]*)”)\s*"""
# In a list, a comma within braces belongs to a glob.
_LIST_ITEM = rf"{_QUOTED}|(?:[^,{{]|\{{[^}}]*\}}?)+"
_FIRST_LINE = 2  # after the fence


class Kind(Enum):
    FIELD = auto()  # key: value
    ITEM = auto()  # - value
    BLANK = auto()  # or a comment
    OTHER = auto()


class Line(NamedTuple):
    """One line of front matter."""

    number: int  # in the file
    source: str  # as it was written, without its newline
    kind: Kind
    key: str = ""  # in lower case, with underscores for spaces and dashes
    written: str = ""  # what follows the colon or the dash

    @property
    def is_indented(self) -> bool:
        return self.source.startswith((" ", "\t"))

    def values(self) -> list[str]:
        """Return the value, or those of a list in brackets, without quotes and comments. None is empty."""
        listed = re.fullmatch(r"\[(.*)\](?:\s+#.*)?", self.written)
        if listed and self.kind is Kind.FIELD:
            items = [item[0].strip() for item in re.finditer(_LIST_ITEM, listed[1])]
        else:
            items = [self.written]
        return [value for value in map(_unquoted, items) if value.strip()]


class Document(NamedTuple):
    """A Markdown file in four parts, which add up to its text. Without front matter, it is all body."""

    opening: str
    header: str
    closing: str
    body: str

    def text(self) -> str:
        return self.opening + self.header + self.closing + self.body

    def lines(self) -> list[Line]:
        """Parse the header."""
        if not self.header:
            return []
        sources = self.header.removesuffix("\n").split("\n")
        return [_parse_line(number, source) for number, source in enumerate(sources, _FIRST_LINE)]

    def field(self, key: str) -> list[Line]:
        """Return the line that states ``key``, with the indented lines and items below it. Empty if none does."""
        found: list[Line] = []
        for line in self.lines():
            if not found:
                if line.key == key and not line.is_indented:
                    found.append(line)
            elif line.is_indented or line.source.startswith("-") or not line.source:
                found.append(line)
            else:
                break
        while found and not found[-1].source:
            found.pop()
        return found

    def as_yaml(self) -> dict[str, Any]:
        """Read the header as YAML, with keys like ``Line.key``. Raises ``ValueError``, with the line."""
        if not self.header.strip():
            return {}
        from byheart import yamltext  # slow to load, and only a changed note needs it

        mended = [_mended_for_yaml(line.source) for line in self.lines()]
        loaded = yamltext.load("\n" + "\n".join(mended) + "\n")  # the first line stands for the fence
        if not isinstance(loaded, dict | None):
            raise ValueError("it is not a list of fields")
        return {_normal_key(key): value for key, value in (loaded or {}).items()}


def split(text: str, *, unclosed: bool = False) -> Document:
    """Find the front matter. With ``unclosed``, one that has no closing fence ends at a blank line."""
    found = _FENCED.match(text)
    if not found and unclosed:
        found = _UNCLOSED.match(text)
    if not found:
        return Document("", "", "", text)
    opening, header, closing = found.groups()
    return Document(opening, header, closing, text[found.end() :])


def _parse_line(number: int, source: str) -> Line:
    text = source.replace("\xa0", " ").strip()
    if not text or text.startswith("#"):
        return Line(number, source, Kind.BLANK)
    if text.startswith("- "):
        return Line(number, source, Kind.ITEM, written=text.removeprefix("- ").strip())
    field = _FIELD.fullmatch(text)
    if field:
        return Line(number, source, Kind.FIELD, _normal_key(field[1]), field[2])
    return Line(number, source, Kind.OTHER)


def _normal_key(key: str) -> str:
    return re.sub("[ -]", "_", key.strip().lower())


def _unquoted(written: str) -> str:
    quoted = re.fullmatch(rf"{_QUOTED}(?:#.*)?", written)
    if not quoted:
        value = re.sub(r"(?:^|\s)#.*", "", written).strip()
        return "" if value in ("null", "~") else value
    if quoted["single"]:
        return quoted["single"].replace("''", "'")
    if not quoted["double"]:
        return quoted["curly"] or ""
    try:
        return str(json.loads(quoted["double"]))
    except ValueError:
        return quoted["double"][1:-1]  # its backslashes are no escapes, as in a Windows path


def _mended_for_yaml(source: str) -> str:
    """Mend tabs, "name:x", "summary: Payouts: daily" and "tags: #work", which YAML rejects or misreads."""
    source = source.replace("\xa0", " ")
    source = re.sub(r"^\t+", lambda tabs: "  " * len(tabs[0]), source)
    source = re.sub(r"^(\w+):(?=[^\s/])", r"\1: ", source)
    needs_quotes = re.fullmatch(r"""(\w+): ++(?!["'\[{|>])([#@`*].*|.*: .*)""", source)
    if not needs_quotes:
        return source
    key, value = needs_quotes.groups()
    escaped = value.strip().replace("'", "''")
    return f"{key}: '{escaped}'"
