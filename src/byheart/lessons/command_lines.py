"""A shell line as a lesson quotes it: its commands, without redirections, long texts and the project's own path."""

import re
from collections.abc import Collection
from itertools import takewhile
from typing import NamedTuple

from byheart.text import shell
from byheart.text.failure_signs import pieces

ELLIPSIS = "…"
_LONGEST_LINE = 20_000
_LONGEST_TEXT = 32  # characters, of a quoted argument that is kept
_LONGEST_WORD = 100
_MOST_SEGMENTS = 20  # more are a script, and teach nothing
_MOST_WORDS = 16
_MOST_PATHS = 2  # in a row
_MOST_PIECES = 40
_KEYWORDS = frozenset("do then else ! { } time".split())
_WRAPPERS = frozenset("env sudo nice nohup timeout command exec stdbuf".split())
_VERB = re.compile(r"[a-z][a-z:-]*")
_FILE_NAME = re.compile(r"\w\.[a-z]{1,5}$|^\.+$")
_ASSIGNMENT = r"\w+="
_SETTINGS = r"\w+=[\w ,=.-]+.?"  # as in "platform=iOS Simulator,name=iPhone 16"
_WORKTREE = r"(?i)(?:^|/)\.git/|worktrees?/"  # is the project's top by another name

# These only look, or are the shell's own business.
_LOOKING = frozenset(
    """cat bat head tail less more grep egrep fgrep rg ag sed awk nl cut sort uniq tr tac jq yq diff strings find fd
    ls tree wc pwd which type whereis stat file ps pgrep lsof du df date echo printf true false : test [ [[ sleep wait
    exit tee xxd od hexdump md5 md5sum shasum sha256sum basename dirname realpath readlink printenv man column xargs
    cd pushd popd set read if elif fi while until for done case esac byheart
    get-content get-childitem select-string select-object findstr dir""".split()
)
_LOOKING_VERBS = frozenset(
    """status log logs diff show grep blame cat-file reflog view list ls ls-files ls-tree ls-remote rev-parse rev-list
    describe checks ps info inspect version help whoami fsck which why tasks --version --help -h -V""".split()
)
_SENDING_FLAGS = frozenset("-X --method -f -F --field --raw-field --input".split())


class Segment(NamedTuple):
    """One command of a line."""

    all_words: tuple[str, ...]  # without long texts
    program: str  # in lower case, without its folder
    arguments: tuple[str, ...]  # the words after it
    pieces: frozenset[str]  # of all its words, even those that aren't shown
    folder: str  # that the line has changed to; empty if it hasn't
    is_piped: bool  # it reads the output of the one before
    is_fallback: bool  # it comes after "||"
    writes: bool  # a file, by a redirection

    words: tuple[str, ...]  # as they are shown: without long lists too

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def text_beside(self, other: "Segment") -> str:
        """Its text, with the first few words that ``other`` lacks even if they are far down a list."""
        differing = [word for word in self.all_words if word not in other.all_words]
        return " ".join(_shortened(list(self.all_words), differing[:_MOST_PATHS]))

    @property
    def verbs(self) -> tuple[str, ...]:
        """Its subcommand and the one below that, if it seems to have any."""
        return tuple(takewhile(_VERB.fullmatch, self.arguments[:2]))

    @property
    def verb(self) -> str:
        return self.arguments[0] if self.arguments and _VERB.fullmatch(self.arguments[0]) else ""

    def is_a_viewer(self) -> bool:
        return self.program in _LOOKING or not self.program

    def only_looks(self) -> bool:
        if self.verb == "api":
            return _SENDING_FLAGS.isdisjoint(self.arguments)
        return (
            self.is_a_viewer()
            or not _LOOKING_VERBS.isdisjoint(self.arguments[:3])
            or "--help" in self.arguments
        )

    def shape(self) -> str:
        """The command without what changes from one use to the next."""
        shaped = [_shape_of(word) for word in self.words]
        return " ".join(word for at, word in enumerate(shaped) if not at or word != shaped[at - 1])


def segments(line: str, top: str) -> list[Segment]:
    """The commands of a line that was run in the folder ``top``."""
    line = line[:_LONGEST_LINE]
    if len(top) > 1 and top in line:
        line = re.sub(rf"{re.escape(top)}(?:/(?=[\w.@*])|/?(?![\w.-]))", _relative, line)
    parsed = shell.parse(line)
    outermost = min([command.level for command in parsed], default=0)
    found = []
    folder = ""
    for command in parsed:
        spelled = _without_keywords(command.spelled)
        if command.level > outermost or not spelled:
            continue
        if spelled[0] == "cd":
            folder = _folder_after(folder, command.words[-1])
        else:
            found.append(_segment(command, spelled, folder))
    return found[:_MOST_SEGMENTS]


def program_of(word: str) -> str:
    name = word.strip("\"'").replace("\\", "/").rpartition("/")[2].lower()
    return name[:-4] if name.endswith((".exe", ".bat", ".cmd")) else name


def is_a_path(word: str) -> bool:
    bare = word.strip("\"'")
    if bare.startswith("-") or " " in bare:
        return False
    return "/" in bare or "\\" in bare or ("." in bare and bool(_FILE_NAME.search(bare)))


def _relative(top: re.Match[str]) -> str:
    following = top.string[top.end() : top.end() + 1]
    begins_a_path = top[0].endswith("/") and bool(re.match(r"[\w.@*]", following))
    return "" if begins_a_path else "."


def _folder_after(folder: str, target: str) -> str:
    target = target.removeprefix("./").rstrip("/")
    if target == "." or re.search(_WORKTREE, target):
        return ""
    return target if not folder or target.startswith(("/", "~")) else f"{folder}/{target}"


def _without_keywords(spelled: list[str]) -> list[str]:
    while spelled and spelled[0] in _KEYWORDS:
        spelled = spelled[1:]
    return spelled


def _segment(command: shell.Simple, spelled: list[str], folder: str) -> Segment:
    start = _program_position(spelled)
    name = spelled[start].strip("\"'") if start < len(spelled) else ""
    shown = [_shown(word) for word in spelled]
    if command.stdin and command.after != "|":
        shown.append(f"<<{ELLIPSIS}")
    return Segment(
        all_words=tuple(shown),
        words=tuple(_shortened(shown)),
        program=program_of(name),
        arguments=_from_the_verb_on(shown[start + 1 :]),
        pieces=frozenset(pieces(" ".join(spelled[start:] + spelled[:start])[:2000])[:_MOST_PIECES]),
        folder=folder,
        is_piped=command.after == "|",
        is_fallback=command.after == "||",
        writes=any(not target.startswith(("/dev/", "/tmp/", "$")) for target in command.written),
    )


def _from_the_verb_on(arguments: list[str]) -> tuple[str, ...]:
    return tuple(arguments[2:] if arguments[:1] == ["-C"] else arguments)


def _program_position(spelled: list[str]) -> int:
    for position, word in enumerate(spelled):
        follows_a_wrapper = position > 0 and bool(re.match(r"-|[\d.]+[smh]?$", word))
        if not (word in _WRAPPERS or follows_a_wrapper or re.match(_ASSIGNMENT, word)):
            return position
    return len(spelled)


def _shown(word: str) -> str:
    """A message or a script is left out, but how it was passed may be the very trap."""
    is_long = len(word) > _LONGEST_WORD or "\n" in word
    if not is_long and " " not in word:
        return word
    quoted = re.match(r"""(?s)([\w.-]*=)?(["'])(.*)""", word)
    if not quoted:
        # It is cut only after a variable's name or the first folder of a list: part of a hidden name wouldn't be masked.
        assignment = re.match(rf"{_ASSIGNMENT}(?:[^:\s]{{1,{_LONGEST_WORD}}}:)?", word)
        return f"{assignment[0] if assignment else ''}{ELLIPSIS}" if is_long else word
    name, quote, text = quoted.groups(default="")
    if not (is_long or (" " in text and len(text) > _LONGEST_TEXT and not re.fullmatch(_SETTINGS, text))):
        return word
    if re.match(r"\$\(cat +<<", text):
        return f"{name}{quote}$(cat <<{ELLIPSIS}){quote}"
    return f"{name}{quote}{ELLIPSIS}{quote}"


def _shortened(words: list[str], wanted: Collection[str] = ()) -> list[str]:
    kept: list[str] = []
    paths_in_a_row = 0
    for position, word in enumerate(words):
        paths_in_a_row = paths_in_a_row + 1 if position and is_a_path(word) else 0
        if word in wanted or (paths_in_a_row <= _MOST_PATHS and len(kept) < _MOST_WORDS):
            kept.append(word)
        elif kept[-1] != ELLIPSIS:
            kept.append(ELLIPSIS)
    return kept


def _shape_of(word: str) -> str:
    if word == ELLIPSIS or is_a_path(word):
        return "PATH"
    if word.startswith(("'", '"')) and "$(" not in word:
        return "TEXT"
    return re.sub(r"\d+", "0", word)
