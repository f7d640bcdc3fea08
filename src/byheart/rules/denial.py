"""Whether a tool call is refused. This is a guardrail against forgetting, and no sandbox."""

from byheart import folders
from byheart.locations import Locations
from byheart.rules import globs, inforce
from byheart.rules.actions import Actions, Run, program_of
from byheart.rules.inforce import InForce, Standing
from byheart.rules.places import real, repository_at

# Flags that mean the same, by program; "" is for all.
_SAME = {
    "": {"--force": "-f", "--recursive": "-r", "--global": "-g", "--yes": "-y"},
    "rm": {"-R": "-r"},
    "chmod": {"--recursive": "-R"},
    "git commit": {"--no-verify": "-n", "--all": "-a"},
    "git push": {"--delete": "-d"},
    "git branch": {"--delete": "-d"},
}
_SAME_VERBS = {"npm": {"i": "install", "add": "install"}, "pnpm": {"i": "install"}}
_OWNERS_VERBS = {"rules": ("ratify", "retire", "supersede", "trust", "import", "sync"), "task": ("waive",)}
_OWNERS_FLAGS = ("--ratify", "--allow-untrusted")
_ASK = "Don't work around this. If it is needed, ask the user to do it."
_MOST_CHANGES = 300


class Guard:
    def __init__(self, locations: Locations, here: InForce) -> None:
        self._locations, self._here = locations, here
        self._books = {here.repository.root if here.repository else "": here}
        self._at: dict[str, InForce] = {}

    def refusal(self, actions: Actions) -> str:
        """The reason; empty if the call may go ahead."""
        for run in actions.runs:
            if run.program == "byheart" and _is_the_owners(run.arguments):
                return f"Refused: that byheart command is the user's alone. {_ASK}"
            # A rule against a command also holds after a "cd" out of its repository, and into it.
            for book in dict.fromkeys((self._here, self._book_at(run.folder))):
                for rule in book.rules.values():
                    for pattern in rule.deny_commands if rule.hard else ():
                        if pattern[0] == run.program and is_denied(pattern, run):
                            return _by(rule, f"the command `{' '.join(pattern)}`")
        for path, removes in list(dict.fromkeys(actions.changes))[:_MOST_CHANGES]:
            for spelling in dict.fromkeys((real(path), f"{real(folders.parent(path))}/{folders.name(path)}")):
                if reason := self._change_refusal(spelling, removes):
                    return reason
        return ""

    def _book_at(self, folder: str) -> InForce:
        if folder not in self._at:
            repository = repository_at(folder, self._locations)
            root = repository.root if repository else ""
            if root not in self._books:
                self._books[root] = inforce.load(self._locations, repository)
            self._at[folder] = self._books[root]
        return self._at[folder]

    def _change_refusal(self, path: str, removes: bool) -> str:
        locations, book = self._locations, self._book_at(path if removes else folders.parent(path))
        records = [*map(real, (locations.rules, locations.repositories, locations.config, locations.domains))]
        if any(folders.inside(path, each) for each in records) or (removes and path == real(locations.home)):
            return f"Refused: byheart's settings, rules and contracts are the user's alone. {_ASK}"
        inside = book.repository.relative(path) if book.repository else None
        for rule in book.rules.values():
            if inside and not rule.personal and inside.startswith(".byheart"):
                if (
                    path == rule.file
                    or inside == ".byheart/domains.toml"
                    or (removes and folders.inside(rule.file, path))
                ):
                    return f"Refused: a ratified rule never changes, and only the user retires one. {_ASK}"
            for glob in rule.deny_paths if rule.hard else ():
                if glob.startswith("~/"):
                    denied = globs.matches(real(locations.user_home) + glob[1:], path[1:])
                elif inside is None:
                    denied = rule.personal and globs.matches(glob, path[1:])
                else:
                    denied = globs.matches(glob, inside) or (removes and globs.lies_below(glob, inside))
                    denied = denied or (glob[0] == "/" and globs.matches(glob, path[1:]))
                if denied:
                    return _by(rule, f"changing `{glob}`")
        return ""


def _by(rule: Standing, what: str) -> str:
    from byheart.recognition.frame import one_line

    why = f"\nWhy: {rule.rationale}" if rule.rationale else ""
    return f"Refused: the user's hard rule {rule.id} denies {one_line(what)[:200]}.\nRule: {rule.sentence}{why}\n{_ASK}"


def _is_the_owners(arguments: list[str]) -> bool:
    words = [each for each in arguments if each[:1] != "-"]
    spelled = " ".join(arguments).replace("=", " ").lower() + " "
    given = {each.partition("=")[0] for each in arguments}
    if not given.isdisjoint(("--help", "-h")) and "--" not in arguments:
        return False
    if "--access" in given and "--access private " in spelled:
        return True
    return not given.isdisjoint(_OWNERS_FLAGS) or (
        len(words) > 1 and words[1] in _OWNERS_VERBS.get(words[0], ())
    )


def as_pattern(command: str) -> list[str]:
    """A denied command in words, with its program spelled as a ``Run``'s is."""
    from byheart.rules import shell

    words = next((each.words for each in shell.parse(command) if each.words), [])
    return [program_of(words[0]), *words[1:]] if words else []


def is_denied(pattern: list[str], run: Run) -> bool:
    """The pattern's first plain word is the command's, its other words follow in order, and its flags are anywhere."""
    wanted = [each for each in pattern[1:] if each[:1] != "-" and each != "*"]
    same = _SAME[""] | _SAME.get(run.program, {}) | _SAME.get(f"{run.program} {''.join(wanted[:1])}", {})
    arguments = run.arguments
    if run.program == "git" and arguments[:1] == ["push"]:
        forced = ["-f"] if any(each[:1] == "+" for each in arguments) else []
        arguments = [
            *(each.lstrip("+").rpartition(":")[2] or each for each in arguments),
            *arguments,
            *forced,
        ]
    have = _flags(arguments[: arguments.index("--")] if "--" in arguments else arguments, same)
    for flag in (each for each in pattern[1:] if each[:1] == "-"):
        letters = [f"-{letter}" for letter in flag[1:]] if flag[1:].isalpha() and len(flag) <= 5 else [flag]
        if not all(
            same.get(each, each) in have or ("*" in each and any(folders.fits(one, each) for one in have))
            for each in letters
        ):
            return False
    if not wanted:
        return True
    verbs = _SAME_VERBS.get(run.program, {})
    for at, word in enumerate(arguments):
        if word[:1] == "-":
            continue
        if _fits(verbs.get(word, word), verbs.get(wanted[0], wanted[0])):
            rest = iter(arguments[at + 1 :])
            return all(any(_fits(each, one) for each in rest) for one in wanted[1:])
        # It may be the value of the flag before it, or, where the pattern names a file, another file.
        if wanted[0].replace("-", "").isalnum() and not (
            at and arguments[at - 1][:1] == "-" and "=" not in arguments[at - 1]
        ):
            return False
    return False


def _fits(word: str, wanted: str) -> bool:
    return (
        word == wanted
        or word.removeprefix("./") == wanted
        or (len(word) < 500 and "*" in wanted and folders.fits(word, wanted))
    )


def _flags(arguments: list[str], same: dict[str, str]) -> set[str]:
    found = set()
    for word in (each for each in arguments if each[:1] == "-" and " " not in each.partition("=")[0]):
        found |= {word, word.partition("=")[0]}
        if word[1:].isalpha():
            found.update(f"-{letter}" for letter in word[1:])
    return {same.get(each, each) for each in found}
