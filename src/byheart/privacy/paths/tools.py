"""Finding the paths in a tool's arguments. The archive has only their texts, joined by spaces, and the tool's name."""

import re

from byheart import folders
from byheart.privacy.paths import commands, written
from byheart.privacy.paths.written import Matching, WrittenPath

_MOST_WORDS = 6  # more are prose or a script

# A tool with one of these words in its name is given prose, which only mentions files.
_TAKES_PROSE = frozenset("web ask question todo plan skill think thinking completion byheart".split())
_KEEPS_TASKS = re.compile(r"(?i)task_?(?:create|update)")
_DELEGATES = frozenset(("task", "agent"))
_SEARCHES = frozenset(("grep", "search"))
_NAMES_WORDS = re.compile(r"[A-Z]?[a-z]+")


def in_arguments(tool: str, text: str) -> list[WrittenPath]:
    name = {word.lower() for word in _NAMES_WORDS.findall(tool)}
    if (name & _TAKES_PROSE or _KEEPS_TASKS.match(tool)) and "file://" not in text:
        return []
    found: list[WrittenPath] = []
    for reading in written.readings(text):
        words = reading.split()
        found += commands.in_script(reading)
        if len(words) <= _MOST_WORDS:
            found += _in_few_words(words, name)
    if name & _DELEGATES:  # a sub-agent's brief is prose, but not every agent records what that one read
        return [named for named in found if "/" in named.path]
    return found


def _in_few_words(words: list[str], name: set[str]) -> list[WrittenPath]:
    """Any of them may be a name in the conversation's folder, or in a folder that another word gives."""
    matching = Matching.FILES if "read" in name else Matching.NOTHING
    names = [" ".join(words), *words]
    if name & _SEARCHES:  # one word is the pattern, and nothing says which. Its output names what it shows.
        names = [word for word in words if "/" in word or "." in word]
    starts = ["", *filter(folders.normal, words)]
    return [
        WrittenPath(path, start, None, matching, may_be_folder=True) for path in names for start in starts
    ]
