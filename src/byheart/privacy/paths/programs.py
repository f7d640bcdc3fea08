"""What common programs do with their arguments: which are files, and whether the text of those is shown.

Every argument of a program that isn't known here may be a file.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from byheart import folders
from byheart.privacy.paths.written import Matching


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WRAPPERS = _words(
    "sudo env time nice nohup command exec builtin xargs timeout if then else elif do while until ! {"
)
_LISTERS = _words("ls dir du file stat wc tree find fd test [ [[ basename dirname realpath readlink")
_SEARCHERS = _words("grep egrep fgrep rg ag ack")
_FILTERS = _words("sed awk gawk jq yq tr")  # their first operand is a program
_PRINTERS = _FILTERS | _words(
    "cat head tail less more bat nl cut sort uniq strings xxd diff get-content type"
)
_TAKE_FOLDERS = _LISTERS | _SEARCHERS | _PRINTERS | _words("cp mv rm ln tar zip rsync scp git")
_NAME_NO_FILES = _words("echo printf for select case ssh")  # ssh's are on another machine

# The word after one of these is no file.
_MESSAGE_FLAGS = _words("-m -am --message --title --body --notes")
_OTHER_VALUES = {
    "git": _MESSAGE_FLAGS | _words("-b -B -S -G --grep"),
    "gh": _MESSAGE_FLAGS | _words("-t -b --head --base"),
    "find": _words("-name -iname -path -ipath -wholename -regex"),
    "tree": _words("-I -P"),
    "curl": _words("-H --header"),
}
_SEARCH_VALUES = _words("-A -B -C -m -t -T -e --type --regexp")
_LEAVING_OUT = ("--exclude", "--ignore")
_GIT_WITH_REFS = _words("branch checkout switch merge rebase push pull fetch tag")
_HIDES_NAMES = re.compile(r"-[A-Za-z]*h[A-Za-z]*|--no-filename")
_PRINTS_WHAT_IS_FOUND = re.compile(r"(?:-exec|xargs(?: -\S+)*) (?:cat|sed|awk|jq)\b|\bcat \"?(?:\$\(|`)f")
_IN_PLACE = re.compile(r"-[a-z]*i\S*|--in-place\S*")


class Call:
    """A simple command, without what only wraps it."""

    def __init__(self, words: list[str]) -> None:
        start = 0
        while start < len(words) - 1 and _only_wraps(words[start]):
            start += 1
        self.assignments = [word for word in words[: start + 1] if "=" in word]
        self.path = words[start]
        self.program = folders.name(self.path).lower().removesuffix(".exe")
        self.arguments = words[start + 1 :]
        self.takes_folders = self.program in _TAKE_FOLDERS

    def file_arguments(self) -> Iterator[tuple[str, str]]:
        """Each argument that may name a file, after the word before it."""
        if self.program in _NAME_NO_FILES:
            return
        awaits_pattern = self._begins_with_pattern()
        names_refs = False
        for before, word in pairwise(["", *self.arguments]):
            if self._is_only_mentioned(word, before):
                continue
            if self.program == "git" and word == "grep":
                awaits_pattern = "-e" not in self.arguments
            elif self.program == "git" and word in (*_GIT_WITH_REFS, "--"):
                names_refs = word != "--"
            elif awaits_pattern and not word.startswith("-") and before not in ("-g", "--glob", "-f"):
                awaits_pattern = False
            elif not names_refs or _reaches_out(word):
                yield before, word

    def _begins_with_pattern(self) -> bool:
        has_it_elsewhere = {"-e", "-f", "--regexp", "--files"}.intersection(self.arguments)
        return self.program in _SEARCHERS | _FILTERS and not has_it_elsewhere

    def _is_only_mentioned(self, word: str, before: str) -> bool:
        """Whether a word is the text of a message, is a pattern, or says what to leave out."""
        flags = _OTHER_VALUES.get(self.program, frozenset())
        if self.program in _SEARCHERS:
            flags = _SEARCH_VALUES
        if before in flags and not (before == "-m" and "log" in self.arguments):
            return True
        if word.partition("=")[0] in flags:
            return True
        is_left_out = before.startswith(_LEAVING_OUT) and before.endswith(
            ("exclude", "exclude-dir", "ignore")
        )
        return is_left_out or word.startswith(("!", ":!", ":^", ":(exclude)", *_LEAVING_OUT))

    def matching_of(self, word: str) -> Matching:
        """Which of the things that a wildcard in this argument matches may have their text shown."""
        if self.program in _LISTERS:
            return Matching.NOTHING
        if self.program in _SEARCHERS:  # otherwise its output says which files it shows
            return Matching.ANYTHING if self._hides_names() else Matching.NOTHING
        # A formatter or a linter is often run on all of a project's files, and shows none of them.
        return Matching.FILES if self.program in _PRINTERS or _reaches_out(word) else Matching.NOTHING

    def _hides_names(self) -> bool:
        return any(map(_HIDES_NAMES.fullmatch, self.arguments))

    def shows_nameless_text(self, line: str) -> bool:
        """Whether it finds files below its folders by itself, and the line shows their text but not their names."""
        if self.program in ("find", "fd"):
            return bool(_PRINTS_WHAT_IS_FOUND.search(line))
        return self.program in _SEARCHERS and self._hides_names()

    def changes(self, word: str) -> bool:
        if self.program in ("cp", "mv"):
            return word == self.arguments[-1]
        if self.program in ("sed", "perl"):
            return any(map(_IN_PLACE.fullmatch, self.arguments))
        return self.program == "tee"

    def cloned_remotes(self) -> list[str]:
        if self.program not in ("git", "gh") or "clone" not in self.arguments:
            return []
        sources = [word for word in self.arguments[self.arguments.index("clone") :] if "/" in word]
        if self.program == "gh":
            return [word if ":" in word else f"github.com:{word}" for word in sources[:1]]
        return [word for word in sources if ":" in word[2:]]

    def asks_for_private_memory(self) -> bool:
        words = [self.program, *map(folders.name, self.arguments)]
        asks = re.search(r" --acc\w*[ =]private\b", " ".join(words))
        return "byheart" in words and bool(asks)


def _only_wraps(word: str) -> bool:
    is_assignment = word.partition("=")[0].isidentifier() and "=" in word
    return word in _WRAPPERS or is_assignment or word.startswith("-") or word.rstrip("sm").isdigit()


def _reaches_out(word: str) -> bool:
    return word.startswith(("/", "~", "../")) or word[1:3] == ":/"
