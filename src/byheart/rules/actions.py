"""What a tool call would do: the programs that it runs, once unwrapped, and the files that it changes."""

import os
from itertools import pairwise

from byheart import folders
from byheart.agents.formats.apply_patch import patched_files
from byheart.rules import shell

_KEYWORDS = frozenset("if then else elif do while until ! { } coproc".split())
_SHELLS = frozenset("sh bash zsh dash ksh ash fish pwsh powershell cmd su".split())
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
    (
        "uv run",
        "poetry run",
        "pipenv run",
        "pipx run",
        "pdm run",
        "bundle exec",
        "pnpm exec",
        "npm exec",
        "pnpm dlx",
        "yarn dlx",
    )
)
_RUNNER_FLAGS = frozenset("--with --project --directory --python -p --package --extra --group --spec".split())
_GIT_FLAGS = frozenset("-C -c --git-dir --work-tree --namespace --config-env".split())
_REMOVING = frozenset("rm rmdir mv unlink shred trash".split())
_CHANGING = _REMOVING | frozenset("touch tee truncate chmod chown mkdir patch restore".split())
_COPYING = frozenset("cp ln install rsync".split())


class Run:
    def __init__(self, words: list[str], folder: str) -> None:
        self.program, self.arguments, self.folder = program_of(words[0]), words[1:], folder
        self.settings: list[str] = []  # each "name=value": variables set before it, and git's -c


class Actions:
    def __init__(self, user_home: str) -> None:
        self._variables = {"HOME": user_home}
        self.runs: list[Run] = []
        self.changes: list[tuple[str, bool]] = []  # each absolute path, and whether all below it goes too

    def change(self, path: str, folder: str, *, removes: bool = False) -> None:
        if absolute := self._absolute(path, folder):
            self.changes.append((absolute, removes))

    def patch(self, text: str, folder: str) -> None:
        for path in patched_files(text):
            self.change(path, folder)

    def shell(self, line: str, folder: str, depth: int = 0) -> None:
        places = [folder]  # by level of subshell
        for command in shell.parse(line, self._variables, depth) if depth < shell.MAX_DEPTH else ():
            places = (places + places[-1:] * command.level)[: command.level + 1]
            for target in command.written:
                self.change(target, places[-1])
            places[-1] = self._simple(command.words, command.stdin, places[-1], depth + 1)

    def _absolute(self, path: str, folder: str) -> str:
        path = self._variables["HOME"] + path[1:] if path[:2] in ("~", "~/") else path.replace("$PWD", folder)
        return folders.normal(path) or folders.normal(f"{folder}/{path}")

    def _simple(self, words: list[str], stdin: str, folder: str, depth: int) -> str:
        """Returns the folder that the shell is in afterwards."""
        start, settings = folder, list[str]()
        for _ in range(shell.MAX_DEPTH):
            first = next(
                (
                    at
                    for at, word in enumerate(words)
                    if word not in _KEYWORDS and not ("=" in word and word.partition("=")[0].isidentifier())
                ),
                len(words),
            )
            settings += words[:first]
            if not (words := words[first:]):
                break
            if words[0] in ("cd", "pushd"):
                return (
                    self._absolute(next((each for each in words[1:] if each[:1] != "-"), "~"), folder)
                    or folder
                )
            run = Run(words, folder)
            run.settings = list(settings)
            self.runs.append(run)
            words, folder = self._unwrapped(run, stdin, depth)
        return start

    def _unwrapped(self, run: Run, stdin: str, depth: int) -> tuple[list[str], str]:
        """The command that this one runs in its turn, and where."""
        program, arguments, folder = run.program, run.arguments, run.folder
        if program in _SHELLS or program == "eval":
            flag = next((at for at, each in enumerate(arguments) if _is_script_flag(each)), None)
            script = (
                arguments
                if program == "eval"
                else [stdin]
                if flag is None
                else [each for each in arguments[flag + 1 :] if each != "--"]
            )
            self.shell(
                " ".join(script if program in ("eval", "cmd", "pwsh", "powershell") else script[:1]),
                folder,
                depth,
            )
        elif program == "command" and arguments[:1] in (["-v"], ["-V"]):
            pass
        elif program in _WRAPPERS or f"{program} {''.join(arguments[:1])}" in _RUNNERS:
            wraps = program in _WRAPPERS
            flags, rest = _leading_flags(
                arguments[not wraps :], _WRAPPERS[program] if wraps else _RUNNER_FLAGS
            )
            folder = self._absolute(
                flags.get("--chdir") or (program == "env" and flags.get("-C")) or ".", folder
            )
            rest = rest[program in ("timeout", "flock") :]
            if (
                rest and " " in rest[0] and program in ("env", "watch", "parallel")
            ):  # as in "env -S 'git push'"
                self.shell(" ".join(rest), folder, depth)
            else:
                return [*rest, *(stdin.split() if program == "xargs" else ())], folder
        elif program == "python" and "-m" in arguments[:4]:
            return arguments[arguments.index("-m") + 1 :], folder
        elif program == "find":
            at = next(
                (at for at, each in enumerate(arguments) if each in ("-exec", "-execdir", "-ok")),
                len(arguments),
            )
            if "-delete" in arguments or "rm" in arguments[at + 1 : at + 2]:
                for start in arguments[: next(at for at, each in enumerate(arguments) if each[:1] == "-")]:
                    self.change(start, folder)
            return arguments[at + 1 :], folder
        elif program == "git":
            flags, run.arguments = _leading_flags(arguments, _GIT_FLAGS)
            run.folder = self._absolute(flags.get("-C", "."), folder)
            run.settings += [value for flag, value in pairwise(arguments) if flag == "-c"]
            verb = "".join(run.arguments[:1])
            if verb in ("rm", "mv", "restore") and {"--cached", "--staged"}.isdisjoint(arguments):
                self._note_changes(Run(run.arguments, run.folder))
            elif verb == "checkout" and "--" in arguments:
                self._note_changes(Run(["restore", *arguments[arguments.index("--") + 1 :]], run.folder))
        elif program == "apply_patch":
            self.patch("\n".join([*arguments, stdin]), folder)
        else:
            self._note_changes(run)
        return [], folder

    def _note_changes(self, run: Run) -> None:
        files = [each for each in run.arguments if each and each[0] != "-"]
        in_place = run.program in ("sed", "perl") and any(
            each.startswith("--in-place")
            or (each[:1] == "-" and "i" in each[:4].lstrip("-")[:3] and each[:2] != "--")
            for each in run.arguments
        )
        if run.program in _COPYING or run.program == "mv":
            last = "".join(files[-1:])
            into_folder = files[2:] or last.endswith("/") or os.path.isdir(self._absolute(last, run.folder))
            for source in files[:-1] if into_folder else ():
                self.change(f"{files[-1]}/{folders.name(source)}", run.folder)
            for target in files[-1:]:
                self.change(target, run.folder)
            files = files[:-1] if run.program == "mv" else []
        elif run.program == "dd":
            files = [each[3:] for each in files if each.startswith("of=")]
        elif not (in_place or run.program in _CHANGING):
            return
        for file in files[in_place:]:
            for path in (file.removesuffix("/*"), *self._expanded(file, run.folder)):
                self.change(path, run.folder, removes=run.program in _REMOVING)

    def _expanded(self, file: str, folder: str) -> list[str]:
        """The files that a wildcard in its last part stands for."""
        above, _, name = self._absolute(file, folder).rpartition("/")
        try:
            there = os.listdir(above) if ("*" in name or "?" in name) and len(name) < 100 else []
        except OSError:
            return []
        visible = (each for each in there[:2000] if each[0] != "." or name[0] == ".")
        return [f"{above}/{each}" for each in visible if folders.fits(each, name)]


def program_of(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe").removesuffix(".cmd")
    return (
        name.rstrip("0123456789.") if name.startswith(("python", "pip3")) else name.partition("@")[0] or name
    )


def _is_script_flag(word: str) -> bool:
    return word.lower() in ("-command", "/c") or (
        word[:1] == "-" and word[1:].isalpha() and "c" in word and len(word) < 7
    )


def _leading_flags(arguments: list[str], with_value: frozenset[str]) -> tuple[dict[str, str], list[str]]:
    flags, at = {}, 0
    while at < len(arguments) and arguments[at].startswith("-"):
        name, _, value = arguments[at].partition("=")
        takes = arguments[at] in with_value
        flags[name] = "".join(arguments[at + 1 : at + 2]) if takes else value
        at += 1 + takes
    return flags, arguments[at:]
