"""Finding the paths that a command, a tool call or an output names, as they are written there.

Nothing here looks at the disk. A path may be relative, begin with "~" or hold wildcards; ``privacy.trail`` resolves it.
In doubt a word is a path, since one that leads nowhere restricts nothing.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from byheart import folders
from byheart.text import shell

_MOST_CHARACTERS = 200_000  # of a text that are looked at
_MAX_PATH = 1000
_MAX_DEPTH = 4  # of scripts within scripts
_MOST_SPACES = 6  # in a path that has no quotes around it
_MOST_ALTERNATIVES = 32  # that braces stand for

_HOME = re.compile(r"(?i)\$\{?env:(?:USERPROFILE|HOME)\}?|%USERPROFILE%|\$\{HOME[^}\n]{0,80}\}|\$HOME\b")
_WINDOWS_PATH = re.compile(r"(?:\b[A-Za-z]:|[.~\w])\\\w")
_WORD = re.compile(r"""[^\s"'`;|&<>()\[\]=,]+""")
_QUOTED = re.compile(r""""((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'""")
_ABSOLUTE_START = re.compile(r"(?<![^\s=])(?:~?/|[A-Za-z]:/)")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_ATTACHED = re.compile(r"""(?<!\S)@(?:"([^"\n]+)"|((?:\\ |\S)+))""")
# The lines in which grep, head, diff and ripgrep say which file the text is from.
_SOURCE_OF_TEXT = re.compile(
    r"(?m)^(?:((?:[A-Za-z]:)?[^\s:][^:\n]{0,300}):[^\n]"
    r"|==> (.{1,300}) <==$"
    r"|(?:\+\+\+ b|--- a)/(.{1,300})$"
    r"|([^\s:][^:\n]{0,300})\n\d+[:-])"
)

_CHANGES_FOLDER = frozenset(("cd", "pushd", "chdir", "set-location"))
_FOLDER_FLAGS = frozenset(("-C", "--chdir", "--cwd", "--directory"))
_ONLY_PRINTS = frozenset(("echo", "printf"))
_COPIES_INPUT = frozenset(("cat", "tee", "git", "gh"))  # and doesn't run it
_MESSAGE_FLAGS = frozenset(("-m", "-am", "--message", "--title", "--body", "--notes"))  # of git and gh
_LEAVING_OUT = ("--exclude", "--ignore")
_KEYWORDS = frozenset("if then else elif do while until ! { builtin".split())


class WrittenPath(NamedTuple):
    path: str
    folder: str = ""  # that the line had changed to; it may be relative too
    is_changed: bool = False
    is_entered: bool = False


def in_command(line: str) -> list[WrittenPath]:
    """The paths in a shell line, also in the scripts that it hands to other programs."""
    return [path for text in _readings(line) for path in _in_line(text, "", depth=0)]


def in_arguments(text: str) -> list[WrittenPath]:
    """The paths in a tool's arguments, which are joined by spaces."""
    found: list[WrittenPath] = []
    for reading in _readings(text):
        found += _in_script(reading, "", depth=0)
        words = reading.split()
        if len(words) <= _MOST_SPACES:  # it is no prose, so any word may be a name in the folder
            found += map(WrittenPath, [reading, *words])
    return found


def attached_to(prompt: str) -> list[WrittenPath]:
    """The files that a prompt names with "@". The agent hands those to the model without a tool call."""
    if "@" not in prompt:
        return []
    names = [quoted or bare for quoted, bare in _ATTACHED.findall(prompt[:_MOST_CHARACTERS])]
    return [WrittenPath(name.replace("\\ ", " ").replace("\\", "/").rstrip(".,;:?!)")) for name in names]


def in_summary(text: str) -> list[WrittenPath]:
    """The paths in a summary of earlier work, which lists the files that were read."""
    return [path for reading in _readings(text) for path in _in_script(reading, "", depth=0)]


def quoted_in(output: str) -> list[WrittenPath]:
    """The files whose text an output shows. Those that it only lists, as ls and find do, are left out."""
    names = ["".join(groups) for groups in _SOURCE_OF_TEXT.findall(output[:_MOST_CHARACTERS])]
    paths = [name.replace("\\", "/") for name in dict.fromkeys(names)]
    return [WrittenPath(path) for path in paths if "/" in path]


def _readings(text: str) -> list[str]:
    """The text with the home as "~". A backslash may be an escape or Windows' separator, so both are tried."""
    text = _HOME.sub("~", text[:_MOST_CHARACTERS])
    if "\\" in text and _WINDOWS_PATH.search(text):
        return [text, re.sub(r"\\+(?=[\w.$])", "/", text)]
    return [text]


def _in_line(line: str, start: str, depth: int) -> Iterator[WrittenPath]:
    places = [start]  # by level of subshell
    for command in shell.parse(line):
        del places[command.level + 1 :]
        places += places[-1:] * (command.level + 1 - len(places))
        folder = places[-1]
        yield from (WrittenPath(path, folder, is_changed=True) for path in command.written)
        yield from (WrittenPath(path, folder) for path in command.read)
        words = [word for word in command.words if word not in _KEYWORDS]
        if words and words[0].lower() in _CHANGES_FOLDER:
            places[-1] = _joined(folder, _target_of(words))
            yield WrittenPath(places[-1], is_entered=True)
        elif words:
            yield from _in_simple_command(words, command.stdin, folder, depth)


def _target_of(cd_command: list[str]) -> str:
    targets = [word for word in cd_command[1:] if not word.startswith("-") and word.lower() != "/d"]
    if targets:
        return targets[0]
    return "." if "-" in cd_command else "~"


def _joined(folder: str, path: str) -> str:
    if not folder or path.startswith("~") or folders.normal(path):
        return path
    return f"{folder}/{path}"


def _in_simple_command(words: list[str], stdin: str, folder: str, depth: int) -> Iterator[WrittenPath]:
    program = folders.name(words[0])
    if program in _ONLY_PRINTS:
        return  # what it pipes to another program is that one's input
    if stdin and program not in _COPIES_INPUT:
        yield from _in_word(stdin, folder, depth)
    if "/" in words[0] or "=" in words[0]:
        yield from _in_word(words[0], folder, depth)
    for before, word in pairwise(words):
        if _is_only_mentioned(word, before, program):
            continue
        yield from _in_word(word, folder, depth)
        if before in _FOLDER_FLAGS and not word.isdigit():
            folder = _joined(folder, word)


def _is_only_mentioned(word: str, before: str, program: str) -> bool:
    """Whether a word is the text of a message, or says what to leave out."""
    if program in ("git", "gh") and before in _MESSAGE_FLAGS:
        return True
    is_flags_value = before.startswith(_LEAVING_OUT) and before.endswith(("exclude", "exclude-dir", "ignore"))
    return is_flags_value or word.startswith(("!", *_LEAVING_OUT))


def _in_word(word: str, folder: str, depth: int) -> Iterator[WrittenPath]:
    """A word may be a path, have one after a flag or among others, or be a whole script."""
    for path in _spelled_by(word):
        yield WrittenPath(path, folder)
    if depth < _MAX_DEPTH and not _WORD.fullmatch(word):
        yield from _in_script(word, folder, depth + 1)


def _spelled_by(word: str) -> list[str]:
    if len(word) > _MAX_PATH or "\n" in word:
        return []
    value = word.partition("=")[2] or word
    if "://" in value:
        return [folders.from_url(value)] if value.startswith("file://") else []
    paths = _without_braces(value.removeprefix("@"))
    if value != word:
        paths.append(word)
    if value.startswith("-"):
        paths = [value[2:]] if "/" in value else []  # as in -I/usr/include
    if ":" in value[2:]:  # a volume, a search path, a revision's file, or a line's number
        paths += [part for part in value.split(":") if "/" in part]
    return paths


def _without_braces(word: str) -> list[str]:
    """What a shell makes of "src/{a,b}.py"."""
    words = [word]
    while len(words) <= _MOST_ALTERNATIVES and _BRACES.search(words[0]):
        first = words.pop(0)
        before, alternatives, after = _BRACES.split(first, maxsplit=1)
        words += [f"{before}{alternative}{after}" for alternative in alternatives.split(",")]
    return words


def _in_script(text: str, folder: str, depth: int) -> Iterator[WrittenPath]:
    """The paths in a text of unknown language. A word without a slash is taken for none."""
    if depth < _MAX_DEPTH and text.lstrip().startswith(("cd ", "pushd ")):
        yield from _in_line(text, folder, depth + 1)
    for word in _WORD.findall(text):
        if "/" in word:
            yield from (WrittenPath(path, folder) for path in _spelled_by(word.rstrip(".:\\") or word))
    for path in _with_spaces(text):
        yield WrittenPath(path, folder)
    for double, single in _QUOTED.findall(text):
        string = double.replace('\\"', '"') or single
        if "cd " in string and depth < _MAX_DEPTH:
            yield from _in_line(string, folder, depth + 1)
        elif "/" in string and len(string) <= _MAX_PATH:
            yield WrittenPath(string, folder)


def _with_spaces(text: str) -> Iterator[str]:
    """Nothing says where an absolute path with spaces ends, so it may end at each."""
    for start in _ABSOLUTE_START.finditer(text):
        line = text[start.start() : start.start() + _MAX_PATH].partition("\n")[0]
        path, *rest = line.split(" ")
        for word in rest[:_MOST_SPACES]:
            path = f"{path} {word}"
            yield path
