"""Whether a tool call is refused. This is a guardrail against forgetting, and no sandbox.

Most calls meet no rule, so the code that compares them with one is imported only when they do.
"""

from byheart import folders
from byheart.folders import real
from byheart.locations import Locations
from byheart.rules import inforce
from byheart.rules.actions import Run
from byheart.rules.inforce import CompiledRule, InForce
from byheart.rules.owners import ASK, OwnersGuard
from byheart.rules.places import repository_at


class Guard(OwnersGuard):
    """Holds tool calls to the rules of the places that they touch, too."""

    def __init__(self, locations: Locations, here: InForce, *, in_hook: bool = False) -> None:
        super().__init__(locations)
        self._here = here
        self._in_hook = in_hook
        self._books = {here.repository.root if here.repository else "": here}
        self._at: dict[str, list[InForce]] = {}

    def _refusal_of_what_is_too_long(self) -> str:
        if any(book.denies_anything() for book in self._with_outer(self._here)):
            return "Refused: this is too long to check against the user's hard rules. Do it in smaller steps."
        return super()._refusal_of_what_is_too_long()

    def _run_refusal(self, run: Run, line: list[Run]) -> str:
        if reason := super()._run_refusal(run, line):
            return reason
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

    def _change_refusal(self, path: str, removes: bool) -> str:
        if reason := super()._change_refusal(path, removes):
            return reason
        for book in self._books_at(path if removes else folders.parent(path)):
            if reason := self._books_refusal(book, path, removes):
                return reason
        return ""

    def _books_refusal(self, book: InForce, path: str, removes: bool) -> str:
        inside = book.repository.relative(path) if book.repository else None
        for rule in book.rules.values():
            if inside and not rule.personal and inside.startswith(".byheart"):
                removes_the_rule = removes and folders.inside(rule.file, path)
                if path == rule.file or inside == ".byheart/domains.toml" or removes_the_rule:
                    return f"Refused: a ratified rule never changes, and only the user retires one. {ASK}"
            if not rule.hard:
                continue
            for glob in rule.deny_paths:
                if self._is_denied_path(rule, glob, path, inside, removes):
                    return _by(rule, f"changing `{glob}`")
        return ""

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
    return f"Refused: the user's hard rule {rule.id} denies {one_line(what)[:200]}.\nRule: {rule.sentence}{why}\n{ASK}"
