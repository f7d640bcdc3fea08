"""Whether a tool call is refused. This is a guardrail against forgetting, and no sandbox.

Most calls meet no rule, so the code that compares them with one is imported only when they do.
"""

from byheart import folders, log
from byheart.locations import Locations
from byheart.rules import inforce
from byheart.rules.actions import Actions, Run
from byheart.rules.inforce import CompiledRule, InForce
from byheart.rules.places import real, repository_at

_OWNERS_VERBS = {"rules": ("ratify", "retire", "supersede", "trust", "import", "sync"), "task": ("waive",)}
_OWNERS_COMMANDS = ("remember", "edit", "forget", "backup", "restore", "ui", "remote", "member")
_OWNERS_FLAGS = ("--ratify", "--http", "--allow-untrusted")
_CHOOSING_FLAGS = ("--pin", "--dismiss", "--rule")
_ASK = "Don't work around this. If it is needed, ask the user to do it."
_MOST_CHANGES = 5000
_MOST_RUNS = 5000


class Guard:
    """Holds tool calls to the rules of the places that they touch."""

    def __init__(self, locations: Locations, here: InForce, *, in_hook: bool = False) -> None:
        self._locations = locations
        self._here = here
        self._in_hook = in_hook
        self._books = {here.repository.root if here.repository else "": here}
        self._at: dict[str, list[InForce]] = {}

    def refusal(self, actions: Actions) -> str:
        """Why the call is refused; empty if it may go ahead."""
        changes = list(dict.fromkeys(actions.changes))
        is_too_long = actions.is_incomplete or len(changes) > _MOST_CHANGES or len(actions.runs) > _MOST_RUNS
        if is_too_long and (reason := self._refusal_of_what_is_too_long()):
            return reason
        for run in actions.runs[:_MOST_RUNS]:
            if reason := self._run_refusal(run, actions.runs):
                return reason
        for path, removes in changes[:_MOST_CHANGES]:
            # If it is a link: what it leads to, and the link itself.
            for spelling in dict.fromkeys((real(path), f"{real(folders.parent(path))}/{folders.name(path)}")):
                for book in self._books_at(spelling if removes else folders.parent(spelling)):
                    if reason := self._change_refusal(book, spelling, removes):
                        return reason
        return ""

    def _refusal_of_what_is_too_long(self) -> str:
        """Where no rule denies anything, the call goes ahead, and ``doctor`` tells of it."""
        if any(book.denies_anything() for book in self._with_outer(self._here)):
            return "Refused: this is too long to check against the user's hard rules. Do it in smaller steps."
        log.record(self._locations, "hook", "a tool call was too long to check, and went ahead")
        return ""

    def _run_refusal(self, run: Run, line: list[Run]) -> str:
        if run.program == "byheart" and _is_the_owners(run.arguments):
            instead = "Call byheart's remember tool." if run.arguments[0] == "remember" else _ASK
            return f"Refused: that byheart command is the user's alone. {instead}"
        # A rule against a command also holds after a "cd" into its repository, and out to none.
        books = self._books_at(run.folder)
        if not books[0].repository:
            books = self._with_outer(self._here)
        for book in books:
            for rule in book.rules.values():
                if not rule.hard:
                    continue
                for pattern in rule.deny_commands:
                    if pattern[0] == run.program and (reason := _pattern_refusal(rule, pattern, run, line)):
                        return reason
        return ""

    def _with_outer(self, book: InForce) -> list[InForce]:
        """A submodule is under the rules of the repository that holds it, too."""
        repository = book.repository
        if repository and repository.is_submodule:
            return [book, *self._books_at(folders.parent(repository.root))]
        return [book]

    def _books_at(self, folder: str) -> list[InForce]:
        if folder not in self._at:
            repository = repository_at(folder, self._locations)
            root = repository.root if repository else ""
            if root not in self._books:
                self._books[root] = inforce.load(self._locations, repository, in_hook=self._in_hook)
            self._at[folder] = self._with_outer(self._books[root])
        return self._at[folder]

    def _change_refusal(self, book: InForce, path: str, removes: bool) -> str:
        if self._is_the_owners_file(path, removes):
            return f"Refused: byheart's settings, notes, rules and contracts are the user's alone. {_ASK}"
        inside = book.repository.relative(path) if book.repository else None
        for rule in book.rules.values():
            if inside and not rule.personal and inside.startswith(".byheart"):
                removes_the_rule = removes and folders.inside(rule.file, path)
                if path == rule.file or inside == ".byheart/domains.toml" or removes_the_rule:
                    return f"Refused: a ratified rule never changes, and only the user retires one. {_ASK}"
            if not rule.hard:
                continue
            for glob in rule.deny_paths:
                if self._is_denied_path(rule, glob, path, inside, removes):
                    return _by(rule, f"changing `{glob}`")
        return ""

    def _is_the_owners_file(self, path: str, removes: bool) -> bool:
        locations = self._locations
        protected = (
            locations.rules,
            locations.repositories,
            locations.config,
            locations.domains,
            locations.notes,
            locations.forgotten,
            locations.remotes,
        )
        if any(folders.inside(path, real(place)) for place in protected):
            return True
        return removes and path == real(locations.home)

    def _is_denied_path(
        self, rule: CompiledRule, glob: str, path: str, inside: str | None, removes: bool
    ) -> bool:
        """``inside`` is the path from the top of the rule's repository, if it lies there."""
        from byheart.rules import globs

        from_root = path.lstrip("/")
        if glob.startswith("~/"):
            return globs.matches(real(self._locations.user_home) + glob[1:], from_root)
        if inside is None:
            return rule.personal and globs.matches(glob, from_root)
        if globs.matches(glob, inside) or (removes and globs.lies_below(glob, inside)):
            return True
        return glob.startswith("/") and globs.matches(glob, from_root)


def _pattern_refusal(rule: CompiledRule, pattern: list[str], run: Run, line: list[Run]) -> str:
    from byheart.rules import patterns

    if not patterns.is_denied(pattern, run, line):
        return ""
    return _by(rule, f"the command `{patterns.spelled(pattern)}`")


def _by(rule: CompiledRule, what: str) -> str:
    from byheart.text.quoting import one_line  # most calls aren't refused

    why = f"\nWhy: {rule.rationale}" if rule.rationale else ""
    return f"Refused: the user's hard rule {rule.id} denies {one_line(what)[:200]}.\nRule: {rule.sentence}{why}\n{_ASK}"


def _is_the_owners(arguments: list[str]) -> bool:
    """Whether byheart, with these arguments, does something that only the user may."""
    words = [argument for argument in arguments if not argument.startswith("-")]
    spelled = " ".join(arguments).replace("=", " ").lower() + " "
    given = {argument.partition("=")[0] for argument in arguments}
    if not given.isdisjoint(("--help", "-h")) and "--" not in arguments:
        return False
    if "--access" in given and "--access private " in spelled:
        return True
    if not given.isdisjoint(_OWNERS_FLAGS) or (words and words[0] in _OWNERS_COMMANDS):
        return True
    if words[:1] in (["lessons"], ["rules"]) and not given.isdisjoint(_CHOOSING_FLAGS):
        return True
    return len(words) > 1 and words[1] in _OWNERS_VERBS.get(words[0], ())
