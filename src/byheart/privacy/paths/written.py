"""Finding paths in a word, in a script or in prose, as they are written there.

Nothing here looks at the disk. A path may be relative, begin with "~" or hold wildcards; ``trail`` resolves it.
"""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from byheart import folders
from byheart.model import Contact

MOST_CHARACTERS = 200_000  # of a text that are looked at
_MAX_PATH = 1000
_MOST_SPACES = 6  # in a path that has no quotes around it
_MOST_ALTERNATIVES = 32  # that braces stand for

WORD = re.compile(r"""[^\s"'`;|&<>()\[\]=,]+""")
_QUOTED = re.compile(r""""((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'""")
_HOME = re.compile(
    r"(?i)\$\{?env:(?:USERPROFILE|HOME)\}?|%USERPROFILE%|\$\{(?:[\w.]*\.)?HOME\b[^}\n]{0,80}\}|\$HOME\b"
)
# As in Path.home() / "a" / "b", or join(homedir(), "a", "b").
_BELOW_HOME = re.compile(
    r"""(?i)(?:home(?:dir)?\(\)|["'](?:~|HOME)["'][\])])((?:\s*[/,+]\s*["'][^"'\n]{1,200}["']){1,8})"""
)
_WINDOWS_PATH = re.compile(r"(?:\b[A-Za-z]:|[.~\w])\\\w")
_ABSOLUTE_START = re.compile(r"(?<![^\s=])(?:~?/|[A-Za-z]:/)")
_ADDRESS = re.compile(r"(?:[\w.-]+:\d+|localhost|www\.[\w.-]+)/")  # a URL without its scheme
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_ATTACHED = re.compile(r"""(?<![^\s(])@(?:"([^"\n]+)"|((?:\\ |[^\s#])+))""")


class Matching(Enum):
    """What a path's wildcards stand for."""

    NOTHING = 0  # they are quoted, or only names are listed
    FILES = 1
    ANYTHING = 2


class WrittenPath(NamedTuple):
    path: str
    folder: str = ""  # that the line had changed to; it may be relative too
    how: Contact | None = None  # if the place where it stands says more than its message's kind
    matching: Matching = Matching.NOTHING
    may_be_folder: bool = False  # although it is a mere word, as "secrets" is in "ls secrets"
    is_entered: bool = False


def readings(text: str) -> list[str]:
    """The text with the home as "~". A backslash may be an escape or Windows' separator, so both are tried."""
    text = _HOME.sub("~", text[:MOST_CHARACTERS])
    if "\\" in text and _WINDOWS_PATH.search(text):
        return [text, re.sub(r"\\+(?=[\w.$])", "/", text)]
    return [text]


def in_word(word: str) -> list[str]:
    """A word may be a path, or have one after a flag or among others."""
    if len(word) > _MAX_PATH or "\n" in word:
        return []
    value = word.partition("=")[2] or word
    if value.startswith("file://"):
        return [folders.from_url(value)]
    if "://" in value or _ADDRESS.match(value):
        local_file = value.partition(":///")[2]  # as in a database's URL, where it may be relative
        return [local_file, f"/{local_file}"] if local_file else []
    paths = _without_braces(value.removeprefix("@"))
    if value != word:
        paths.append(word)
    if value.startswith("-"):
        paths = [value[2:]] if "/" in value else []  # as in -I/usr/include
    if ":" in value[2:]:  # a volume, a search path, a revision's file, or a line's number
        paths += [part for part in value.split(":") if "/" in part or "." in part]
    return paths


def _without_braces(word: str) -> list[str]:
    """What a shell makes of "src/{a,b}.py"."""
    words = [word]
    while len(words) <= _MOST_ALTERNATIVES and _BRACES.search(words[0]):
        first = words.pop(0)
        before, alternatives, after = _BRACES.split(first, maxsplit=1)
        words += [f"{before}{alternative}{after}" for alternative in alternatives.split(",")]
    return words


def in_text(text: str) -> Iterator[str]:
    """The paths in a text of unknown language. A word without a slash is taken for none, unless it is quoted."""
    for word in WORD.findall(text):
        if "/" in word:
            yield from in_word(word.rstrip(".:\\") or word)
    yield from _with_spaces(text)
    for string in strings_in(text):
        if ("/" in string or "." in string) and len(string) <= _MAX_PATH and "://" not in string:
            yield string
    for parts in _BELOW_HOME.findall(text):
        yield "/".join(["~", *strings_in(parts)])


def strings_in(text: str) -> list[str]:
    return [double.replace('\\"', '"') or single for double, single in _QUOTED.findall(text)]


def outside_quotes(text: str) -> str:
    return _QUOTED.sub("", text)


def _with_spaces(text: str) -> Iterator[str]:
    """Nothing says where an absolute path with spaces ends, so it may end at each."""
    for start in _ABSOLUTE_START.finditer(text):
        line = text[start.start() : start.start() + _MAX_PATH].partition("\n")[0]
        path, *rest = line.split(" ")
        for word in rest[:_MOST_SPACES]:
            path = f"{path} {word}"
            yield path


def attached_to(prompt: str) -> list[WrittenPath]:
    """The files that a prompt names with "@". The agent hands those to the model without a tool call."""
    if "@" not in prompt:
        return []
    names = [quoted or bare for quoted, bare in _ATTACHED.findall(prompt[:MOST_CHARACTERS])]
    paths = [name.replace("\\ ", " ").replace("\\", "/").rstrip(".,;:?!)") for name in names]
    return [WrittenPath(path, matching=Matching.FILES, may_be_folder=True) for path in paths]


def in_summary(summary: str) -> list[WrittenPath]:
    """The paths in a summary of earlier work, which lists the files that were read."""
    return [WrittenPath(path) for reading in readings(summary) for path in in_text(reading)]
