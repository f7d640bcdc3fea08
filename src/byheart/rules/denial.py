"""Whether a tool call is refused. This is a guardrail against forgetting, and no sandbox."""

from byheart import folders
from byheart.locations import Locations
from byheart.rules import globs, inforce, patterns
from byheart.rules.actions import Actions
from byheart.rules.inforce import CompiledRule, InForce
from byheart.rules.places import real, repository_at

_OWNERS_VERBS = {"rules": ("ratify", "retire", "supersede", "trust", "import", "sync"), "task": ("waive",)}
_OWNERS_COMMANDS = ("remember", "edit", "forget", "backup", "restore", "ui", "remote", "member")
_OWNERS_FLAGS = ("--ratify", "--http", "--allow-untrusted")
_ASK = "Don't work around this. If it is needed, ask the user to do it."
_MOST_CHANGES = 300


class Guard:
    def __init__(self, locations: Locations, here: InForce, *, in_hook: bool = False) -> None:
        self._in_hook = in_hook
        self._locations, self._here = locations, here
        self._books = {here.repository.root if here.repository else "": here}
        self._at: dict[str, list[InForce]] = {}

    def refusal(self, actions: Actions) -> str:
        """The reason; empty if the call may go ahead."""
        for run in actions.runs:
            if run.program == "byheart" and _is_the_owners(run.arguments):
                instead = "Call byheart's remember tool." if "remember" in run.arguments[:1] else _ASK
                return f"Refused: that byheart command is the user's alone. {instead}"
            # A rule against a command also holds after a "cd" into its repository, and out to none.
            there = self._books_at(run.folder)
            for book in there if there[0].repository else self._with_outer(self._here):
                for rule in book.rules.values():
                    for pattern in rule.deny_commands if rule.hard else ():
                        if pattern[0] == run.program and patterns.is_denied(pattern, run, actions.runs):
                            return _by(rule, f"the command `{patterns.spelled(pattern)}`")
        for path, removes in list(dict.fromkeys(actions.changes))[:_MOST_CHANGES]:
            for spelling in dict.fromkeys((real(path), f"{real(folders.parent(path))}/{folders.name(path)}")):
                for book in self._books_at(spelling if removes else folders.parent(spelling)):
                    if reason := self._change_refusal(book, spelling, removes):
                        return reason
        return ""

    def _with_outer(self, book: InForce) -> list[InForce]:
        """A submodule is under the rules of the repository that holds it, too."""
        inner = book.repository
        return [book, *(self._books_at(folders.parent(inner.root)) if inner and inner.is_submodule else ())]

    def _books_at(self, folder: str) -> list[InForce]:
        if folder not in self._at:
            repository = repository_at(folder, self._locations)
            root = repository.root if repository else ""
            if root not in self._books:
                self._books[root] = inforce.load(self._locations, repository, in_hook=self._in_hook)
            self._at[folder] = self._with_outer(self._books[root])
        return self._at[folder]

    def _change_refusal(self, book: InForce, path: str, removes: bool) -> str:
        locations = self._locations
        records = [
            *map(
                real,
                (
                    locations.rules,
                    locations.repositories,
                    locations.config,
                    locations.domains,
                    locations.notes,
                    locations.forgotten,
                    locations.remotes,
                ),
            )
        ]
        if any(folders.inside(path, each) for each in records) or (removes and path == real(locations.home)):
            return f"Refused: byheart's settings, notes, rules and contracts are the user's alone. {_ASK}"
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


def _by(rule: CompiledRule, what: str) -> str:
    from byheart.text.quoting import one_line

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
    if not given.isdisjoint(_OWNERS_FLAGS) or "".join(words[:1]) in _OWNERS_COMMANDS:
        return True
    return len(words) > 1 and words[1] in _OWNERS_VERBS.get(words[0], ())
