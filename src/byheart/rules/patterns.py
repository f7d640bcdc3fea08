"""A denied command, and whether a shell line runs it."""

from itertools import pairwise

from byheart import folders
from byheart.rules.actions import Run, program_of
from byheart.text import shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# A pattern is a list of words. These can be no word of a shell's.
_THEN, _PIPED, _SETTING = "\0&", "\0|", "\0="
# Flags that mean the same, by program; "" is for all.
_SAME = {
    "": {"--force": "-f", "--recursive": "-r", "--global": "-g", "--yes": "-y"},
    "rm": {"-R": "-r"},
    "chmod": {"--recursive": "-R"},
    "git commit": {"--no-verify": "-n", "--all": "-a"},
    "git push": {"--delete": "-d"},
    "git add": {"--all": "-A", "--update": "-u"},
    "git clean": {"--dry-run": "-n"},
    "docker compose": {"--volumes": "-v"},
    "docker-compose": {"--volumes": "-v"},
    "git branch": {"--delete": "-d"},
    "kubectl": {"--namespace": "-n"},
    "helm": {"--namespace": "-n"},
}
_PRETENDING_WITH_N = ("git clean", "git push", "git add", "git rm")
_SAME_VERBS = {"npm": {"i": "install", "add": "install"}, "pnpm": {"i": "install"}}
# Flags that are known to take a value. Of any other, the word after it may be one.
_VALUED = {
    "git commit": ("-m", "-u", "-F", "-C", "-c", "-S"),
    "kubectl": ("-n", "--context"),
    "helm": ("-n", "--kube-context"),
}


def as_pattern(command: str) -> list[str]:
    """A denied command in words, with its program spelled as a ``Run``'s is."""
    pattern: list[str] = []
    for simple in shell.parse(command):
        words = simple.words
        if not words:
            continue
        settings = []
        while len(words) > 1 and "=" in words[0]:
            settings.append(words.pop(0))
        while len(words) > 2 and words[:2] == ["git", "-c"]:
            settings.append(words.pop(2))
            del words[1]
        if pattern:
            pattern.append(_PIPED if simple.after == "|" else _THEN)
        pattern.append(program_of(words[0]))
        pattern += words[1:]
        pattern += [_SETTING + setting for setting in settings]
    return pattern


def spelled(pattern: list[str]) -> str:
    return " ".join(pattern).replace(_THEN, "&&").replace(_PIPED, "|").replace(_SETTING, "with ")


def is_denied(pattern: list[str], run: Run, line: list[Run]) -> bool:
    """A pattern of several commands needs the others later in the ``line``. In "curl | sh", the first has to feed the second."""
    at = next((at for at, word in enumerate(pattern) if word in (_THEN, _PIPED)), None)
    if at is None:
        return _is_run(pattern, run)
    if not _is_run(pattern[:at], run):
        return False
    position = line.index(run)
    later_runs = [
        later for later in line[position + 1 :] if pattern[at] == _THEN or later.fed_from <= position
    ]
    rest = pattern[at + 1 :]
    return any(is_denied(rest, later, line) for later in later_runs if later.program == rest[0])


def _is_run(pattern: list[str], run: Run) -> bool:
    """Whether a run is the one command of this pattern.

    The pattern's first plain word is the command's, its other words follow in order, and its flags are anywhere.
    """
    if pattern[0] != run.program:
        return False
    settings = [word.removeprefix(_SETTING) for word in pattern if word.startswith(_SETTING)]
    if not all(_any_fits(run.settings, setting) for setting in settings):
        return False
    words = _apart([word for word in pattern[1:] if word != "*" and not word.startswith(_SETTING)])
    verb = next((word for word in words if not word.startswith("-")), "")
    command = f"{run.program} {verb}"
    same = _SAME[""] | _SAME.get(run.program, {}) | _SAME.get(command, {})
    valued = _VALUED.get(command) or _VALUED.get(run.program, ())
    arguments = _apart(run.arguments)
    if run.program == "git" and arguments[:1] == ["push"]:
        arguments = _with_refspecs_spelled_out(arguments)
    given_flags = _flags(arguments, same, valued)
    if (
        words
        and _only_pretends(command, arguments, given_flags)
        and not _only_pretends(command, words, set(words))
    ):
        return False
    wanted = []
    for before, word in pairwise(["", *words]):
        flag_before = same.get(before, before)
        if word.startswith("-"):
            if not all(_any_fits(given_flags, same.get(flag, flag)) for flag in _single_flags(word)):
                return False
        elif flag_before.startswith("-") and _any_fits(_values_of(flag_before, arguments, same), word):
            continue
        elif flag_before in valued:
            return False
        else:
            wanted.append(word)
    return not wanted or _follow(wanted, arguments, _SAME_VERBS.get(run.program, {}))


def _only_pretends(command: str, arguments: list[str], flags: set[str]) -> bool:
    if ("--dry-run", "none") in pairwise(arguments) or ("--dry-run", "false") in pairwise(arguments):
        return False
    return "--dry-run" in flags or ("-n" in flags and command in _PRETENDING_WITH_N)


def _apart(words: list[str]) -> list[str]:
    """The words with "--flag=value" as two."""
    parts = []
    for word in words:
        parts += word.split("=", 1) if word.startswith("--") else [word]
    return parts


def _with_refspecs_spelled_out(arguments: list[str]) -> list[str]:
    """The arguments of a push, with "main" and "-f" as well where they have "+HEAD:main"."""
    targets = [argument.lstrip("+").rpartition(":")[2] or argument for argument in arguments]
    targets = [target.removeprefix("refs/heads/") for target in targets]
    forced = ["-f"] if any(argument.startswith("+") for argument in arguments) else []
    return targets + arguments + forced


def _single_flags(word: str) -> list[str]:
    """A pattern's "-rf" as "-r" and "-f"."""
    if word[1:].isalpha() and len(word) <= 5:
        return [f"-{letter}" for letter in word[1:]]
    return [word]


def _values_of(flag: str, arguments: list[str], same: dict[str, str]) -> list[str]:
    return [value for before, value in pairwise(arguments) if same.get(before, before) == flag]


def _follow(wanted: list[str], arguments: list[str], verbs: dict[str, str]) -> bool:
    """Whether the arguments begin with the first wanted word, and have the others after it in order."""
    for at, word in enumerate(arguments):
        if word.startswith("-"):
            continue
        if _fits(verbs.get(word, word), verbs.get(wanted[0], wanted[0])):
            unread = iter(arguments[at + 1 :])  # each search goes on where the last one ended
            return all(_any_fits(unread, later) for later in wanted[1:])
        # It may be the value of the flag before it, or, where the pattern names a file, another file.
        follows_flag = at > 0 and arguments[at - 1].startswith("-")
        if wanted[0].replace("-", "").isalnum() and not follows_flag:
            return False
    return False


def _any_fits(words: "Iterable[str]", wanted: str) -> bool:
    return any(_fits(word, wanted) for word in words)


def _fits(word: str, wanted: str) -> bool:
    if wanted in (word, word.removeprefix("./")):
        return True
    return len(word) < 500 and "*" in wanted and folders.fits(word, wanted)


def _flags(arguments: list[str], same: dict[str, str], valued: tuple[str, ...]) -> set[str]:
    """The flags among the arguments, in their usual spelling. "-rf" counts as "-r" and "-f" too."""
    found = set()
    for word in arguments:
        if word == "--":
            break
        if not word.startswith("-") or " " in word:
            continue
        found.add(word)
        if not word[1:].isalpha():
            continue
        for letter in word[1:]:
            found.add(f"-{letter}")
            if f"-{letter}" in valued:
                break  # the rest is its value
    return {same.get(flag, flag) for flag in found}
