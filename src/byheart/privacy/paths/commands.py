"""Finding the paths in a shell line, also in the scripts that it hands to other programs."""

import re
from collections.abc import Iterator

from byheart import folders
from byheart.model import Contact
from byheart.privacy.paths import outputs, written
from byheart.privacy.paths.programs import Call
from byheart.privacy.paths.written import Matching, WrittenPath
from byheart.text import shell

_MAX_DEPTH = 4  # of scripts within scripts
_MOST_ROUNDS = 40  # of a line's loops together

_LOOP = re.compile(r"\bfor (\w+) in ([^;\n]+)")
_CHANGES_FOLDER = ("cd", "pushd", "popd", "chdir", "set-location")
_FOLDER_FLAGS = ("-C", "--chdir", "--cwd", "--directory")
_COPIES_INPUT = ("cat", "tee", "git", "gh", "ssh")  # and doesn't run it here
_SHELLS = ("sh", "bash", "zsh", "dash", "fish", "eval", "pwsh", "powershell")


def in_command(line: str) -> list[WrittenPath]:
    return [path for reading in written.readings(line) for path in _in_line(reading, "", depth=0)]


def in_script(text: str, folder: str = "", depth: int = 0) -> Iterator[WrittenPath]:
    """The paths in a text of unknown language, which may be a shell line or have some in its strings."""
    yield from (WrittenPath(path, folder) for path in written.in_text(text))
    if depth >= _MAX_DEPTH:
        return
    if text.lstrip().startswith(("cd ", "pushd ")):
        yield from _in_line(text, folder, depth + 1)
    for string in written.strings_in(text):
        if "cd " in string:
            yield from _in_line(string, folder, depth + 1)


def _in_line(text: str, start: str, depth: int) -> Iterator[WrittenPath]:
    for variables in _rounds_of(text):
        yield from _Line(text, start, depth).paths(variables)


def _rounds_of(line: str) -> list[dict[str, str]]:
    """The variables of a line's loops, for each round."""
    rounds = []
    for name, values in _LOOP.findall(line):
        for command in shell.parse(values)[-1:]:
            rounds += [{name: value} for value in command.words]
    return rounds[:_MOST_ROUNDS] or [{}]


class _Line:
    """One pass through a shell line, which keeps track of the folder that it is in."""

    def __init__(self, text: str, start: str, depth: int) -> None:
        self._text = text
        self._depth = depth
        self._folders = [start]  # by level of subshell
        self._left_folders: list[str] = []
        self._scripts: dict[str, str] = {}  # that it has written, by the name of their file
        # The shell expands a wildcard only if it has no quotes around it.
        self._unquoted_pieces: set[str] = set()
        if folders.has_wildcards(text):
            self._unquoted_pieces.update(re.split(r"[\s/;|&()<>]", written.outside_quotes(text)))

    def paths(self, variables: dict[str, str]) -> Iterator[WrittenPath]:
        for command in shell.parse(self._text, variables):
            del self._folders[command.level + 1 :]
            self._folders += self._folders[-1:] * (command.level + 1 - len(self._folders))
            folder = self._folders[-1]
            yield from (WrittenPath(path, folder, Contact.EDITED) for path in command.written)
            yield from (WrittenPath(path, folder) for path in command.read)
            if not command.words:
                continue
            call = Call(command.words)
            if call.program in _CHANGES_FOLDER:
                yield from self._change_folder(call)
                continue
            yield from self._in_input(call, command)
            yield from self._in_arguments(call)
            yield from (WrittenPath(remote, how=Contact.CLONED) for remote in call.cloned_remotes())
            if call.asks_for_private_memory():
                yield WrittenPath("", how=Contact.PRIVATE_MEMORY)

    def _change_folder(self, call: Call) -> Iterator[WrittenPath]:
        if call.program == "popd" or "-" in call.arguments:
            self._folders[-1] = self._left_folders.pop() if self._left_folders else ""
            return
        targets = [word for word in call.arguments if not word.startswith("-") and word.lower() != "/d"]
        self._left_folders.append(self._folders[-1])
        self._folders[-1] = _joined(self._folders[-1], targets[0] if targets else "~")
        yield WrittenPath(self._folders[-1], matching=Matching.ANYTHING, is_entered=True)

    def _in_input(self, call: Call, command: shell.Simple) -> Iterator[WrittenPath]:
        folder = self._folders[-1]
        for word in command.words:
            script = self._scripts.get(folders.name(word))
            if script and call.program not in _COPIES_INPUT:
                yield from self._in_program(call, script, folder)
        if not command.stdin:
            return
        if call.program == "patch" or "apply" in call.arguments:
            yield from (path._replace(folder=folder) for path in outputs.sources_of(command.stdin))
        elif "xargs" in command.words:
            yield from in_script(command.stdin, folder, _MAX_DEPTH)
        elif call.program in _COPIES_INPUT:
            self._scripts |= dict.fromkeys(map(folders.name, command.written), command.stdin)
        else:
            yield from self._in_program(call, command.stdin, folder)

    def _in_arguments(self, call: Call) -> Iterator[WrittenPath]:
        folder = self._folders[-1]
        for word in call.assignments + ([call.path] if "/" in call.path else []):
            yield from (WrittenPath(path, folder) for path in written.in_word(word))
        for before, word in call.file_arguments():
            names_a_folder = before in _FOLDER_FLAGS and not word.isdigit()
            how = Contact.EDITED if call.changes(word) else None
            matching = Matching.ANYTHING if names_a_folder else call.matching_of(word)
            if not self._is_expanded(word):
                matching = Matching.NOTHING
            for path in written.in_word(word):
                yield WrittenPath(
                    path, folder, how, matching, may_be_folder=call.takes_folders or names_a_folder
                )
            if call.shows_nameless_text(self._text):
                yield WrittenPath(word, folder, Contact.SEARCHED, matching)
            if not written.WORD.fullmatch(word):
                yield from self._in_program(call, word, folder)
            if names_a_folder:
                folder = _joined(folder, word)

    def _in_program(self, call: Call, text: str, folder: str) -> Iterator[WrittenPath]:
        if self._depth >= _MAX_DEPTH:
            return
        if call.program in _SHELLS:
            yield from _in_line(text, folder, self._depth + 1)
        else:
            yield from in_script(text, folder, self._depth + 1)

    def _is_expanded(self, word: str) -> bool:
        return any(
            folders.has_wildcards(piece) and piece in self._unquoted_pieces for piece in word.split("/")
        )


def _joined(folder: str, path: str) -> str:
    if not folder or path.startswith("~") or folders.normal(path):
        return path
    return f"{folder}/{path}"
