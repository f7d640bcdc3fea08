"""A denied command, and whether a shell line runs it."""

from itertools import pairwise

from byheart import folders
from byheart.rules import shell
from byheart.rules.actions import Run, program_of

# A pattern is a list of words. These can be no word of a shell's.
_THEN, _SETTING = "\0|", "\0="
# Flags that mean the same, by program; "" is for all.
_SAME = {
    "": {"--force": "-f", "--recursive": "-r", "--global": "-g", "--yes": "-y"},
    "rm": {"-R": "-r"},
    "chmod": {"--recursive": "-R"},
    "git commit": {"--no-verify": "-n", "--all": "-a"},
    "git push": {"--delete": "-d"},
    "git branch": {"--delete": "-d"},
    "kubectl": {"--namespace": "-n"},
    "helm": {"--namespace": "-n"},
}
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
    for words in (each.words for each in shell.parse(command) if each.words):
        settings = []
        while words[1:] and "=" in words[0]:
            settings.append(words.pop(0))
        while words[:2] == ["git", "-c"] and words[2:]:
            settings.append(words.pop(2))
            del words[1]
        pattern += [_THEN, program_of(words[0]), *words[1:], *(_SETTING + each for each in settings)]
    return pattern[1:]


def spelled(pattern: list[str]) -> str:
    return " ".join(pattern).replace(_THEN, "|").replace(_SETTING, "with ")


def is_denied(pattern: list[str], run: Run, line: list[Run]) -> bool:
    """A pattern of several commands, as "curl | sh" is, needs the others to be in the ``line`` too."""
    if _THEN not in pattern:
        return _is_run(pattern, run)
    first, rest = pattern[: (at := pattern.index(_THEN))], pattern[at + 1 :]
    later = line[line.index(run) + 1 :][:20]
    return _is_run(first, run) and any(is_denied(rest, each, line) for each in later)


def _is_run(pattern: list[str], run: Run) -> bool:
    """The pattern's first plain word is the command's, its other words follow in order, and its flags are anywhere."""
    if pattern[0] != run.program:
        return False
    for setting in (each.removeprefix(_SETTING) for each in pattern if each.startswith(_SETTING)):
        if not any(_fits(each, setting) for each in run.settings):
            return False
    words = _apart([each for each in pattern[1:] if each != "*" and not each.startswith(_SETTING)])
    command = f"{run.program} {next((each for each in words if each[:1] != '-'), '')}"
    same = _SAME[""] | _SAME.get(run.program, {}) | _SAME.get(command, {})
    valued = _VALUED.get(command) or _VALUED.get(run.program, ())
    arguments = _apart(run.arguments)
    if run.program == "git" and arguments[:1] == ["push"]:
        forced = ["-f"] if any(each[:1] == "+" for each in arguments) else []
        targets = (each.lstrip("+").rpartition(":")[2] or each for each in arguments)
        arguments = [*targets, *arguments, *forced]
    have = _flags(arguments[: arguments.index("--")] if "--" in arguments else arguments, same, valued)
    wanted = []
    for before, word in pairwise(["", *words]):
        flag = same.get(before, before)
        if word[:1] == "-":
            letters = [f"-{each}" for each in word[1:]] if word[1:].isalpha() and len(word) <= 5 else [word]
            if not all(any(_fits(one, same.get(each, each)) for one in have) for each in letters):
                return False
        elif flag[:1] == "-" and any(
            same.get(one, one) == flag and _fits(value, word) for one, value in pairwise(arguments)
        ):
            continue
        elif flag in valued:
            return False
        else:
            wanted.append(word)
    return not wanted or _follow(wanted, arguments, _SAME_VERBS.get(run.program, {}))


def _apart(words: list[str]) -> list[str]:
    """With "--flag=value" as two."""
    return [part for word in words for part in (word.split("=", 1) if word[:2] == "--" else [word])]


def _follow(wanted: list[str], arguments: list[str], verbs: dict[str, str]) -> bool:
    for at, word in enumerate(arguments):
        if word[:1] == "-":
            continue
        if _fits(verbs.get(word, word), verbs.get(wanted[0], wanted[0])):
            rest = iter(arguments[at + 1 :])
            return all(any(_fits(each, one) for each in rest) for one in wanted[1:])
        # It may be the value of the flag before it, or, where the pattern names a file, another file.
        if wanted[0].replace("-", "").isalnum() and not (at and arguments[at - 1][:1] == "-"):
            return False
    return False


def _fits(word: str, wanted: str) -> bool:
    return (
        word == wanted
        or word.removeprefix("./") == wanted
        or (len(word) < 500 and "*" in wanted and folders.fits(word, wanted))
    )


def _flags(arguments: list[str], same: dict[str, str], valued: tuple[str, ...]) -> set[str]:
    found = set()
    for word in (each for each in arguments if each[:1] == "-" and " " not in each):
        found.add(word)
        for letter in word[1:] if word[1:].isalpha() else ():
            found.add(f"-{letter}")
            if f"-{letter}" in valued:
                break
    return {same.get(each, each) for each in found}
