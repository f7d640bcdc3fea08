"""What a tool call would do: the programs that it runs, once unwrapped, and the files that it changes.

The hook loads this before every tool, so the code for patches and braces is imported only when there are some.
"""

import os
from itertools import dropwhile, pairwise, takewhile

from byheart import folders
from byheart.text import shell

_KEYWORDS = frozenset("if then else elif do while until ! { } coproc".split())
_SHELLS = frozenset("sh bash zsh dash ksh ash fish su".split())
_WINDOWS_SHELLS = ("pwsh", "powershell", "cmd")
# Programs that run the rest of their line, each with its flags that take a value.
_WRAPPERS = {
    name: frozenset(flags.split())
    for names, flags in (
        ("command builtin nohup setsid time busybox caffeinate unbuffer chronic", ""),
        ("exec", "-a"),
        ("env", "-u --unset -C --chdir"),
        ("sudo doas", "-u -g -h -p -C -D -R -T -U --user --group --chdir"),
        ("nice ionice stdbuf watch", "-n -c -i -o -e --adjustment --interval"),
        ("timeout flock", "-s -k -w --signal --kill-after"),
        ("xargs parallel", "-I -n -P -L -d -E -s -a -j"),
        ("npx bunx pnpx uvx corepack", "-p --package --from --with --python"),
    )
    for name in names.split()
}
_RUNNERS = frozenset(
    "uv run,poetry run,pipenv run,pipx run,pdm run,bundle exec,pnpm exec,npm exec,pnpm dlx,yarn dlx".split(
        ","
    )
)
_RUNNER_FLAGS = frozenset("--with --project --directory --python -p --package --extra --group --spec".split())
_GIT_FLAGS = frozenset("-C -c --git-dir --work-tree --namespace --config-env".split())
_REMOVING = frozenset("rm rmdir mv unlink shred trash".split())
_CHANGING = _REMOVING | frozenset("touch tee truncate chmod chown mkdir patch restore".split())
_COPYING = frozenset("cp ln install rsync".split())
_NAMING_THE_TARGET = ("-t", "--target-directory")
_VALUED_IN_COPIES = frozenset("-S --suffix -m --mode -o --owner -g --group".split())
_VALUED_IN_RSYNC = frozenset(
    "--exclude --include --exclude-from --include-from --files-from --filter -f -e --rsh --link-dest --chmod".split()
)
_TOP = "$\0top"
_LONGEST_LINE = 200_000  # characters
_LONGEST_LIST = 4000


class Run:
    """One program that would be run."""

    def __init__(self, words: list[str], folder: str) -> None:
        self.program = program_of(words[0])
        self.arguments = words[1:]
        self.folder = folder
        self.settings: list[str] = []  # each "name=value": variables set before it, and git's -c
        self.fed_from = 0  # the runs of the line from this position up to it feed it their output


class Actions:
    """Collects the runs and the changes of one tool call."""

    def __init__(self, user_home: str) -> None:
        self._variables = {"HOME": user_home, shell.TOP: _TOP}
        self._left: list[str] = []  # the folders that "cd" and "pushd" have left
        self._fed_from = 0
        self._is_for_windows = False  # the line being read is PowerShell's or cmd's
        self.is_incomplete = False  # a line was too long to read whole, or had too many shells within shells
        self.runs: list[Run] = []
        self.changes: list[tuple[str, bool]] = []  # each absolute path, and whether all below it goes too

    def change(self, path: str, folder: str, *, removes: bool = False) -> None:
        absolute = self._absolute(path, folder)
        if absolute:
            self.changes.append((absolute, removes))

    def patch(self, text: str, folder: str) -> None:
        if not text.strip():
            return
        from byheart.agents.formats.apply_patch import patched_files

        for path in patched_files(text):
            self.change(path, folder)

    def windows_shell(self, line: str, folder: str, depth: int = 0) -> None:
        """Read a line of PowerShell or cmd."""
        from byheart.text.powershell import as_posix

        was_for_windows, self._is_for_windows = self._is_for_windows, True
        self.is_incomplete |= len(line) > _LONGEST_LINE
        self.shell(as_posix(line[:_LONGEST_LINE]), folder, depth)
        self._is_for_windows = was_for_windows

    def shell(self, line: str, folder: str, depth: int = 0) -> None:
        if depth >= shell.MAX_DEPTH:
            self.is_incomplete = True
            return
        if len(line) > _LONGEST_LINE:
            self.is_incomplete = True
            line = line[:_LONGEST_LINE]
        places = [folder]  # by level of subshell
        first_runs = []  # the position of each command's
        fed_from_outside = self._fed_from if depth else None
        for command in shell.parse(line, self._variables, depth, keeps_backslashes=folder[1:2] == ":"):
            first_runs.append(len(self.runs))
            self._fed_from = first_runs[min(command.fed_from, len(first_runs) - 1)]
            if fed_from_outside is not None and not command.fed_from:
                self._fed_from = fed_from_outside
            del places[command.level + 1 :]
            while len(places) <= command.level:
                places.append(places[-1])
            for target in _with_braces_expanded(command.written):
                self.change(target, places[-1])
            words = _with_braces_expanded(command.words)
            places[-1] = self._simple(words, command.stdin, places[-1], depth + 1)

    def _absolute(self, path: str, folder: str) -> str:
        """Empty if the line doesn't tell where it is, as with "$TMPDIR/x", or with any file after "cd $TMPDIR"."""
        if path == "~" or path.startswith("~/"):
            path = self._variables["HOME"] + path[1:]
        elif path.startswith(_TOP):
            tops = [above for above in folders.lineage(folder) if os.path.exists(f"{above}/.git")]
            path = path.replace(_TOP, tops[0] if tops else "$?", 1)
        elif folder:
            path = path.replace("$PWD", folder)
        if path.startswith("$") or (path.startswith("%") and path.count("%") > 1):
            return ""
        if folder[1:2] == ":":
            path = folders.from_git_bash(path)
        return folders.normal(path) or (folders.normal(f"{folder}/{path}") if folder else "")

    def _folder_after(self, words: list[str], folder: str) -> str:
        """Follow "cd", "pushd" or "popd"."""
        if words[0] == "popd" or words[1:] == ["-"]:
            return self._left.pop() if self._left else ""
        target = next((word for word in words[1:] if not word.startswith("-")), "~")
        self._left.append(folder)
        return self._absolute(target, folder)

    def _simple(self, words: list[str], stdin: str, folder: str, depth: int) -> str:
        """Note a command and those that it wraps. Returns the folder that the shell is in afterwards."""
        start = folder
        settings: list[str] = []
        for _ in range(shell.MAX_DEPTH):
            first = _program_place(words)
            settings += words[:first]
            words = words[first:]
            if not words:
                break
            unix_words = self._as_unix(words)
            if (unix_words or words)[0] in ("cd", "pushd", "popd"):
                return self._folder_after(unix_words or words, folder)
            run = Run(words, folder)
            run.settings = list(settings)
            run.fed_from = self._fed_from
            self.runs.append(run)
            if unix_words:
                words = unix_words
            else:
                words, folder = self._unwrapped(run, stdin, depth)
        return start

    def _as_unix(self, words: list[str]) -> list[str]:
        """The Unix command that does what a Windows one does; empty for any other."""
        if not (self._is_for_windows or (words[0][:1].isupper() and "-" in words[0])):
            return []
        from byheart.rules.windows_commands import as_unix

        return as_unix(program_of(words[0]), words[1:])

    def _unwrapped(self, run: Run, stdin: str, depth: int) -> tuple[list[str], str]:
        """Note what a run does. Returns the command that it runs in its turn, if any, and where."""
        program, arguments, folder = run.program, run.arguments, run.folder
        if program in _WINDOWS_SHELLS:
            self.windows_shell(_script(run, stdin), folder, depth)
        elif program in _SHELLS or program == "eval":
            self.shell(_script(run, stdin), folder, depth)
        elif program == "command" and arguments[:1] in (["-v"], ["-V"]):
            pass
        elif program in _WRAPPERS or (arguments and f"{program} {arguments[0]}" in _RUNNERS):
            return self._wrapped(run, stdin, depth)
        elif program == "python" and "-m" in arguments[:4]:
            return arguments[arguments.index("-m") + 1 :], folder
        elif program == "find":
            return self._note_find(run), folder
        elif program == "git":
            self._note_git(run)
        elif program == "apply_patch":
            self.patch("\n".join([*arguments, stdin]), folder)
        else:
            self._note_changes(run)
        return [], folder

    def _wrapped(self, run: Run, stdin: str, depth: int) -> tuple[list[str], str]:
        """The command that a wrapper such as sudo or "uv run" runs, and where."""
        program = run.program
        if program in _WRAPPERS:
            flags, words = _leading_flags(run.arguments, _WRAPPERS[program])
        else:
            flags, words = _leading_flags(run.arguments[1:], _RUNNER_FLAGS)
        moved_to = flags.get("--chdir")
        if program == "env" and not moved_to:
            moved_to = flags.get("-C")
        folder = self._absolute(moved_to or ".", run.folder)
        if program in ("timeout", "flock"):
            words = words[1:]  # after the duration, or the lock's file
        if words and " " in words[0] and program in ("env", "watch", "parallel"):  # "env -S 'git push'"
            self.shell(" ".join(words), folder, depth)
            return [], folder
        if program == "xargs":
            words += stdin.split()
        return words, folder

    def _note_find(self, run: Run) -> list[str]:
        """Note what a "find" deletes. Returns the command that it runs on each file."""
        command: list[str] = []
        for at, argument in enumerate(run.arguments):
            if argument in ("-exec", "-execdir", "-ok"):
                command = run.arguments[at + 1 :]
                break
        starts = list(takewhile(lambda word: not word.startswith("-"), run.arguments))
        names = [name for flag, name in pairwise(run.arguments) if flag in ("-name", "-iname")]
        found = [f"{start}/{name}" for start in starts for name in names] or starts
        if "-delete" in run.arguments:
            for path in found:
                self.change(path, run.folder)
        with_files = []
        for word in takewhile(lambda word: word not in (";", "+"), command):
            with_files += found if word == "{}" else [word]
        return with_files

    def _note_git(self, run: Run) -> None:
        """Take git's own flags out of the run's arguments, and note the files that it changes."""
        arguments = run.arguments
        flags, run.arguments = _leading_flags(arguments, _GIT_FLAGS)
        run.folder = self._absolute(flags.get("-C", "."), run.folder)
        run.settings += [value for flag, value in pairwise(arguments) if flag == "-c"]
        verb = run.arguments[0] if run.arguments else ""
        only_stages = not {"--cached", "--staged"}.isdisjoint(arguments) and "--worktree" not in arguments
        if verb in ("rm", "mv", "restore") and not only_stages:
            self._note_changes(Run(run.arguments, run.folder))
        elif verb == "checkout":
            self._note_changes(Run(["restore", *self._checked_out(run)], run.folder))

    def _checked_out(self, run: Run) -> list[str]:
        """The files of a "git checkout". Without "--", a word is one if there is such a file, and else a branch."""
        arguments = run.arguments[1:]
        if "--" in arguments:
            return arguments[arguments.index("--") + 1 :]
        if not {"-b", "-B", "--orphan"}.isdisjoint(arguments):
            return []
        paths = {word: self._absolute(word, run.folder) for word in arguments}
        return [word for word, path in paths.items() if "*" in word or _is_a_file_to_git(path, word)]

    def _note_changes(self, run: Run) -> None:
        files = [argument for argument in run.arguments if argument and not argument.startswith("-")]
        if run.program in _COPYING:
            self._note_destination(_operands(run), run.folder)
            return
        if run.program == "mv":
            operands = _operands(run)
            self._note_destination(operands, run.folder)
            files = operands[:-1]
        elif run.program == "dd":
            files = [file.removeprefix("of=") for file in files if file.startswith("of=")]
        elif run.program in ("sed", "perl") and any(map(_is_in_place_flag, run.arguments)):
            files = files[1:]  # after the script
        elif run.program not in _CHANGING:
            return
        for file in files:
            for path in (file.removesuffix("/*"), *self._expanded(file, run.folder)):
                self.change(path, run.folder, removes=run.program in _REMOVING or run.program == "restore")

    def _note_destination(self, files: list[str], folder: str) -> None:
        """Note what a copy or a move of these files to the last of them would write."""
        if not files:
            return
        sources, target = files[:-1], files[-1]
        if len(sources) > 1 or target.endswith("/") or os.path.isdir(self._absolute(target, folder)):
            for source in sources:
                self.change(f"{target}/{folders.name(source)}", folder)
        self.change(target, folder)

    def _expanded(self, file: str, folder: str) -> list[str]:
        """The files that a wildcard in its last part stands for."""
        above, _, wildcard = self._absolute(file, folder).rpartition("/")
        if ("*" not in wildcard and "?" not in wildcard) or len(wildcard) >= 100:
            return []
        try:
            names = os.listdir(above)[:2000]
        except OSError:
            return []
        if not wildcard.startswith("."):
            names = [name for name in names if not name.startswith(".")]
        return [f"{above}/{name}" for name in names if folders.fits(name, wildcard)]


def _with_braces_expanded(words: list[str]) -> list[str]:
    """ "{a,b}" as two words. One with a space was quoted, and is a script or a message."""
    expanded = []
    for word in words:
        if "{" in word and "," in word and " " not in word and len(word) < _LONGEST_LIST:
            from byheart.rules import globs

            expanded += globs.alternatives(word)
        else:
            expanded.append(word)
    return expanded


def _is_a_file_to_git(path: str, word: str) -> bool:
    """A branch is often called like a folder, such as "docs", and git then takes the branch."""
    return os.path.isfile(path) or (os.path.isdir(path) and (word.startswith(".") or "/" in word))


def _operands(run: Run) -> list[str]:
    """The sources of a copy or a move, and last its target."""
    valued = _VALUED_IN_RSYNC if run.program == "rsync" else _VALUED_IN_COPIES
    files, targets = [], []
    for before, word in pairwise(["", *run.arguments]):
        flag, _, value = word.partition("=")
        if run.program != "rsync" and before in _NAMING_THE_TARGET:
            targets.append(f"{word}/")
        elif flag in _NAMING_THE_TARGET and value:
            targets.append(f"{value}/")
        elif word and not word.startswith("-") and before not in valued:
            files.append(word)
    return files + targets


def program_of(word: str) -> str:
    """A program's name without its folder, its extension and its version."""
    name = word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe").removesuffix(".cmd")
    if name.startswith(("python", "pip3")):
        return name.rstrip("0123456789.")
    return name.partition("@")[0] or name


def _program_place(words: list[str]) -> int:
    """How many keywords and assignments come before a command's program."""
    for at, word in enumerate(words):
        is_assignment = "=" in word and word.partition("=")[0].isidentifier()
        if word not in _KEYWORDS and not is_assignment:
            return at
    return len(words)


def _script(run: Run, stdin: str) -> str:
    """The line that a shell, or "eval", is given to run."""
    if run.program == "eval":
        return " ".join(run.arguments)
    for at, argument in enumerate(run.arguments):
        if _is_script_flag(argument):
            words = [word for word in run.arguments[at + 1 :] if word != "--"]
            if run.program not in _WINDOWS_SHELLS:
                words = words[:1]  # the rest are the script's arguments
            return " ".join(words)
    if (
        run.program == "powershell"
        and not stdin
        and not any(word.lower() == "-file" for word in run.arguments)
    ):
        return " ".join(dropwhile(lambda word: word.startswith("-"), run.arguments))  # it needs no flag
    return stdin


def _is_in_place_flag(word: str) -> bool:
    if word.startswith("--"):
        return word.startswith("--in-place")
    return word.startswith("-") and "i" in word[1:4]


def _is_script_flag(word: str) -> bool:
    if word.lower() in ("-command", "/c", "//c"):  # Git Bash needs the second slash
        return True
    return word.startswith("-") and word[1:].isalpha() and "c" in word and len(word) < 7


def _leading_flags(arguments: list[str], with_value: frozenset[str]) -> tuple[dict[str, str], list[str]]:
    """The flags that the arguments begin with, each with its value; and the arguments after them."""
    flags = {}
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        name, _, value = arguments[at].partition("=")
        if arguments[at] in with_value:
            at += 1
            value = arguments[at] if at < len(arguments) else ""
        flags[name] = value
        at += 1
    return flags, arguments[at:]
